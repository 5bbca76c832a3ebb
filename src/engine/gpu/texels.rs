//! The layout of a cell in a texture, and in the buffer that it is read back through.

use super::programs::Programs;
use crate::domain::{Field, Mesh, Tally};

/// Copies into a buffer start at multiples of this.
pub(super) const COPY_ALIGNMENT: u64 = 512;

#[derive(Clone, Copy)]
pub(super) struct Texels {
    pub mesh: Mesh,
    pub species: usize,
    channels: usize,
    /// The float32 fields whose sum is one cell.
    parts: usize,
}

impl Texels {
    pub fn of(programs: &Programs) -> Self {
        let model = &programs.model;
        Self {
            mesh: programs.grid.mesh,
            species: model.scheme.species(),
            channels: model.channels(),
            parts: model.layers(),
        }
    }

    pub fn on(self, mesh: Mesh) -> Self {
        Self { mesh, ..self }
    }

    /// Those of one cell.
    pub fn layers(self) -> usize {
        self.parts * self.mesh.nz
    }

    /// What one cell takes of the device's memory.
    pub fn slot_bytes(self) -> u64 {
        let texels = 2 * self.parts * self.mesh.points();
        (texels * self.channels * size_of::<f32>()) as u64 + tally_bytes(self.mesh)
    }

    pub fn tight_row_bytes(self) -> u32 {
        (self.mesh.nx * self.channels * size_of::<f32>()) as u32
    }

    pub fn row_bytes(self) -> u32 {
        self.tight_row_bytes().next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
    }

    /// Where a cell's tally starts in its place in the read-back buffer, and the size of that place.
    pub fn place_bytes(self) -> [u64; 2] {
        let field = u64::from(self.row_bytes()) * (self.layers() * self.mesh.ny) as u64;
        [field, (field + tally_bytes(self.mesh)).next_multiple_of(COPY_ALIGNMENT)]
    }

    pub fn interleave(self, field: &Field) -> Vec<f32> {
        let len = self.channels * self.mesh.points();
        let mut texels = vec![0.0; self.parts * len];
        for (channel, values) in field.each_species().enumerate() {
            for (point, mut rest) in values.iter().copied().enumerate() {
                for part in 0..self.parts {
                    texels[part * len + point * self.channels + channel] = rest as f32;
                    rest -= f64::from(rest as f32);
                }
            }
        }
        texels
    }

    /// Splits a buffer's rows of texels into the species.
    pub fn separate(self, rows: &[f32]) -> Field {
        let Self { mesh, species, channels, .. } = self;
        // Adding to minus zero changes no bit.
        let mut field = Field::uniform(mesh, &vec![-0.0; species]);
        let rows = rows.chunks(self.row_bytes() as usize / size_of::<f32>());
        for (index, row) in rows.take(self.layers() * mesh.ny).enumerate() {
            for (channel, values) in field.each_species_mut().enumerate() {
                let values = &mut values[index % (mesh.ny * mesh.nz) * mesh.nx..][..mesh.nx];
                for (value, texel) in values.iter_mut().zip(row.chunks_exact(channels)) {
                    *value += f64::from(texel[channel]);
                }
            }
        }
        field
    }
}

/// The bytes of one slot's tally.
pub(super) fn tally_bytes(mesh: Mesh) -> u64 {
    (Tally::len(mesh) * size_of::<f32>()) as u64
}
