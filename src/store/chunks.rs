//! Where the bytes of one species of one field lie on the disk.
//!
//! In format 1 each has a file. In format 2 many share a Zarr shard, whose index comes first. A
//! chunk is appended and then its entry is written, so a kill spoils nothing that was stored. For
//! that reason the index has no checksum of its own: a wrong entry fails the checksum of its chunk.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::files::write_whole;
use crate::domain::Mesh;

const ENTRY_BYTES: usize = 16;
const EMPTY: [u64; 2] = [u64::MAX; 2];
/// An array has about this many shards, unless they would have too few chunks or too long an index.
const SHARDS: usize = 64;
const CHUNKS_PER_SHARD: [usize; 2] = [64, 1 << 16];
pub(super) const ZSTD_LEVEL: i32 = 1;

/// The chunks of one array.
pub(super) struct Chunks {
    pub folder: PathBuf,
    /// How many cells, and frames if there are any, a shard spans. `None` in format 1.
    pub shard: Option<Vec<usize>>,
    /// The dimensions of a field, which a chunk spans whole.
    dimensions: usize,
    /// The shards whose index is known to be sound. Its lock is held while any is written.
    checked: Mutex<HashSet<PathBuf>>,
}

/// The shard for an array of this many cells, and of frames if there are any.
pub(super) fn shard_for(cells: usize, frames: usize) -> Vec<usize> {
    let [least, most] = CHUNKS_PER_SHARD;
    let chunks = cells.saturating_mul(frames.max(1)).div_ceil(SHARDS).clamp(least, most);
    match frames {
        0 => vec![chunks.min(cells)],
        _ => vec![(chunks / frames).clamp(1, cells), frames.min(chunks)],
    }
}

impl Chunks {
    pub fn new(folder: PathBuf, shard: Option<Vec<usize>>, mesh: Mesh) -> Self {
        Self { folder, shard, dimensions: mesh.outer_axis() + 1, checked: Mutex::default() }
    }

    /// The file of the chunk at `place`, and the offset of its entry in that file's index.
    fn locate(&self, place: &[usize]) -> (PathBuf, u64) {
        let ones = vec![1; place.len()];
        let spans = place.iter().zip(self.shard.as_ref().unwrap_or(&ones));
        let name: String =
            spans.clone().map(|(index, span)| format!(".{}", index / span)).collect();
        let entry = spans.fold(0, |entry, (index, span)| entry * span + index % span);
        (
            self.folder.join(format!("c{name}{}", ".0".repeat(self.dimensions))),
            (entry * ENTRY_BYTES) as u64,
        )
    }

    pub fn write(&self, place: &[usize], values: &[u32], scratch: &Path) -> io::Result<()> {
        let mut compressor = zstd::bulk::Compressor::new(ZSTD_LEVEL)?;
        compressor.include_checksum(true)?;
        let mut bytes = compressor.compress(bytemuck::cast_slice(values))?;
        let (path, entry) = self.locate(place);
        let Some(shard) = &self.shard else {
            return write_whole(&path, scratch, |file| file.write_all(&bytes))
                .map_err(io::Error::other);
        };
        bytes.extend(crc32c::crc32c(&bytes).to_le_bytes());

        let mut checked = self.checked.lock().expect("no holder panics");
        if !checked.contains(&path) {
            mend_index(&path, shard.iter().product(), scratch)?;
            checked.insert(path.clone());
        }
        let mut file = File::options().write(true).open(&path)?;
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(&bytes)?;
        file.seek(SeekFrom::Start(entry))?;
        file.write_all([offset, bytes.len() as u64].map(u64::to_le_bytes).as_flattened())
    }

    /// The `len` words at `place`, or `None` if none were stored.
    pub fn read(&self, place: &[usize], len: usize) -> io::Result<Option<Vec<u32>>> {
        let (path, entry) = self.locate(place);
        let stored = if self.shard.is_some() { read_entry(&path, entry) } else { fs::read(&path) };
        let bytes = match stored {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other?,
        };
        let mut values = vec![0_u32; len];
        let filled =
            zstd::bulk::decompress_to_buffer(&bytes, bytemuck::cast_slice_mut(&mut values))?;
        if filled < size_of_val(&values[..]) {
            return Err(io::Error::other(
                "a field is cut short, or is not on the mesh of run.json",
            ));
        }
        Ok(Some(values))
    }
}

fn parse_entry(bytes: &[u8; ENTRY_BYTES]) -> [u64; 2] {
    let halves = bytes.as_chunks().0;
    [halves[0], halves[1]].map(u64::from_le_bytes)
}

fn read_entry(path: &Path, entry: u64) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let mut bytes = [0; ENTRY_BYTES];
    file.seek(SeekFrom::Start(entry))?;
    file.read_exact(&mut bytes)?;
    let [offset, len] = match parse_entry(&bytes) {
        EMPTY => return Err(ErrorKind::NotFound.into()),
        found => found,
    };
    let mut chunk = Vec::new();
    file.seek(SeekFrom::Start(offset))?;
    file.take(len).read_to_end(&mut chunk)?;
    match chunk.split_last_chunk() {
        Some((body, &checksum)) if crc32c::crc32c(body) == u32::from_le_bytes(checksum) => {
            Ok(body.into())
        }
        _ => Err(io::Error::other("a field fails its checksum")),
    }
}

/// Makes the shard if there is none, and empties every entry that points outside it.
fn mend_index(path: &Path, entries: usize, scratch: &Path) -> io::Result<()> {
    let mut index = vec![0xff; entries * ENTRY_BYTES];
    let size = fs::metadata(path).map_or(0, |metadata| metadata.len());
    let first = index.len() as u64;
    if size < first {
        return write_whole(path, scratch, |file| file.write_all(&index)).map_err(io::Error::other);
    }
    let mut file = File::options().read(true).write(true).open(path)?;
    file.read_exact(&mut index)?;
    for entry in index.as_chunks_mut().0 {
        let [offset, len] = parse_entry(entry);
        if offset < first || len == 0 || offset.saturating_add(len) > size {
            entry.fill(0xff);
        }
    }
    file.rewind()?;
    file.write_all(&index)
}
