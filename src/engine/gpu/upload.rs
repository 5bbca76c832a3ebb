//! Copying to the device in pieces.
//!
//! An upload waits in a staging buffer until the device has carried it out. On a discrete card
//! without Resizable BAR those buffers come from a heap of about 250 MiB, which other programs share,
//! and the device is lost if it fills. So only a few pieces are ever under way.

use super::adapter::Gpu;
use crate::error::{Error, Result};

const PIECE_BYTES: usize = 2 << 20;
/// An engine waits for the device rather than stage more than this.
const MOST_STAGED_BYTES: usize = 8 << 20;

pub(super) struct Uploader {
    gpu: Gpu,
    staged_bytes: usize,
}

impl Uploader {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), staged_bytes: 0 }
    }

    pub fn buffer(&mut self, buffer: &wgpu::Buffer, offset: u64, bytes: &[u8]) -> Result<()> {
        for (index, piece) in bytes.chunks(PIECE_BYTES).enumerate() {
            self.make_room(piece.len())?;
            self.gpu.queue.write_buffer(buffer, offset + (index * PIECE_BYTES) as u64, piece);
        }
        Ok(())
    }

    /// Fills whole layers of `texture`, from `first_layer` on, with rows of `row_bytes` each.
    pub fn layers(
        &mut self,
        texture: &wgpu::Texture,
        first_layer: usize,
        row_bytes: usize,
        bytes: &[u8],
    ) -> Result<()> {
        // A staging buffer pads each row.
        let padded = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
        let (height, rows) = (texture.height() as usize, bytes.len() / row_bytes);
        let (most, mut row) = ((PIECE_BYTES / padded).max(1), 0);
        while row < rows {
            // A piece is either several whole layers or a band of one.
            let layers = (most.min(rows - row) / height).max(1);
            let band = most.min(height - row % height);
            self.make_room(layers * band * padded)?;
            let origin = wgpu::Origin3d {
                x: 0,
                y: (row % height) as u32,
                z: (first_layer + row / height) as u32,
            };
            self.gpu.queue.write_texture(
                wgpu::TexelCopyTextureInfo { origin, ..texture.as_image_copy() },
                &bytes[row * row_bytes..][..layers * band * row_bytes],
                wgpu::TexelCopyBufferLayout {
                    offset: 0,
                    bytes_per_row: Some(row_bytes as u32),
                    rows_per_image: Some(band as u32),
                },
                wgpu::Extent3d {
                    width: texture.width(),
                    height: band as u32,
                    depth_or_array_layers: layers as u32,
                },
            );
            row += layers * band;
        }
        Ok(())
    }

    /// Notes that the caller has waited for the device, and so for every upload.
    pub fn note_finished(&mut self) {
        self.staged_bytes = 0;
    }

    fn make_room(&mut self, bytes: usize) -> Result<()> {
        if self.staged_bytes + bytes > MOST_STAGED_BYTES {
            let submission_index = self.gpu.queue.submit([self.gpu.encoder().finish()]);
            let waited =
                self.gpu.device.poll(wgpu::PollType::Wait { submission_index, timeout: None });
            waited.map_err(|error| Error::Gpu(format!("cannot upload a cell: {error}")))?;
            self.note_finished();
        }
        self.staged_bytes += bytes;
        Ok(())
    }
}
