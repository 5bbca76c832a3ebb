//! The bytes of one Zarr shard: an index, and then chunks in the order in which they were written.
//!
//! A chunk is appended and then its entry in the index is written, so a kill spoils nothing that
//! was stored. For that reason the index cannot have a checksum. Instead each chunk ends with its
//! own, and follows a label that names its shard and its entry. Other Zarr readers skip the labels,
//! since no entry points at them. Format 2 wrote none.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};

use serde::{Deserialize, Serialize};

use crate::store::ownership::checksums::sha256;
use crate::store::ownership::files::append;

const ENTRY_BYTES: u64 = 16;
const LABEL_BYTES: u64 = 16;

/// Where a chunk lies in its file.
#[derive(Clone, Copy, PartialEq)]
struct Extent {
    offset: u64,
    len: u64,
}

/// The entry of a chunk that has not been stored.
const EMPTY: Extent = Extent { offset: u64::MAX, len: u64::MAX };

/// What must be known of a shard to read it and to tell whether it has been changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ShardFile {
    /// The numbers of cells and, if there are frames, of frames that the shard has room for.
    pub span: Vec<usize>,
    /// This is written in each chunk's label, to tell it from the chunks of any other shard.
    id: u64,
    /// The chunks before this offset have no labels.
    labelled_from: u64,
    /// The final size and index digest, or `None` while chunks are being appended.
    pub closed: Option<Closed>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Closed {
    pub size: u64,
    index_sha256: String,
}

impl ShardFile {
    /// Describes a new shard, all of whose chunks will have labels. `name` must be unique to it.
    pub fn new(span: &[usize], name: &str) -> Self {
        let id = u64::from_le_bytes(blake3::hash(name.as_bytes()).as_bytes().as_chunks().0[0]);
        Self { span: span.into(), id, labelled_from: 0, closed: None }
    }

    /// Describes an existing shard of `size` bytes, whose labels are unknown or absent.
    pub fn unlabelled(span: &[usize], name: &str, size: u64) -> Self {
        Self { labelled_from: size, ..Self::new(span, name) }
    }

    fn index_bytes(&self) -> u64 {
        self.span.iter().fold(ENTRY_BYTES, |bytes, &len| bytes.saturating_mul(len as u64))
    }

    pub fn empty_index(&self) -> Vec<u8> {
        vec![0xff; self.index_bytes() as usize]
    }

    fn label(&self, entry: u64, len: u64) -> [u8; LABEL_BYTES as usize] {
        bytemuck::cast([self.id, entry << 32 | len].map(u64::to_le))
    }

    /// Stores `body` under `entry`, and returns the new size of the file.
    pub fn append(&self, file: &mut File, entry: u64, body: &[u8]) -> io::Result<u64> {
        let checksum = crc32c::crc32c(body).to_le_bytes();
        let len = (body.len() + checksum.len()) as u64;
        let labelled = [&self.label(entry, len), body, &checksum].concat();
        let offset = append(file, &labelled)? + LABEL_BYTES;
        file.seek(SeekFrom::Start(entry * ENTRY_BYTES))?;
        file.write_all([offset, len].map(u64::to_le_bytes).as_flattened())?;
        Ok(offset + len)
    }

    /// Returns the body that was stored under `entry`, if any. A wrong label or checksum is an
    /// error.
    pub fn read(&self, file: &mut File, entry: u64) -> io::Result<Option<Vec<u8>>> {
        let extent = extents(&bytes_at(file, entry * ENTRY_BYTES, ENTRY_BYTES)?)[0];
        if extent == EMPTY {
            return Ok(None);
        }
        if extent.offset >= self.labelled_from {
            let label = bytes_at(file, extent.offset.saturating_sub(LABEL_BYTES), LABEL_BYTES)?;
            if label != self.label(entry, extent.len) {
                return Err(io::Error::other(
                    "its index points at the field of another cell, or of another run",
                ));
            }
        }
        without_checksum(bytes_at(file, extent.offset, extent.len)?).map(Some)
    }

    fn index(&self, file: &mut File) -> io::Result<Vec<Extent>> {
        Ok(extents(&bytes_at(file, 0, self.index_bytes())?))
    }

    /// The entries that point at the same unlabelled chunk as another. None of them can be trusted.
    pub fn ambiguous_entries(&self, file: &mut File) -> io::Result<HashSet<u64>> {
        let mut entries_at = HashMap::<_, Vec<_>>::new();
        if self.labelled_from > 0 {
            let index = (0..).zip(self.index(file)?);
            for (entry, extent) in index.filter(|(_, it)| it.offset < self.labelled_from) {
                entries_at.entry(extent.offset).or_default().push(entry);
            }
        }
        Ok(entries_at.into_values().filter(|entries| entries.len() > 1).flatten().collect())
    }

    /// Returns the file's current size and the digest of its index.
    pub fn measure(&self, file: &mut File) -> io::Result<Closed> {
        let index_sha256 = sha256(&bytes_at(file, 0, self.index_bytes())?[..])?;
        Ok(Closed { size: file.metadata()?.len(), index_sha256 })
    }

    /// Whether the file holds all that was stored in it, and nothing else.
    pub fn is_intact(&self, file: &mut File) -> io::Result<bool> {
        let now = self.measure(file)?;
        if self.closed.as_ref().is_some_and(|closed| *closed != now)
            || !self.ambiguous_entries(file)?.is_empty()
        {
            return Ok(false);
        }
        let labelled = self.labelled_chunks(file, now.size)?;
        let mut end = if labelled.is_empty() { self.index_bytes() } else { now.size };
        for (entry, extent) in (0..).zip(self.index(file)?).filter(|&(_, it)| it != EMPTY) {
            if extent.offset < self.labelled_from {
                self.read(file, entry)?;
                end = end.max(extent.offset + extent.len);
            } else if labelled.get(&extent.offset) != Some(&self.label(entry, extent.len)) {
                return Ok(false);
            }
        }
        Ok(end == now.size)
    }

    /// Checks every labelled chunk in turn, even those that later ones have replaced, and returns
    /// their labels by their offsets.
    fn labelled_chunks(&self, file: &mut File, size: u64) -> io::Result<HashMap<u64, [u8; 16]>> {
        let mut offset = self.labelled_from.max(self.index_bytes());
        file.seek(SeekFrom::Start(offset))?;
        let (mut reader, mut labels) = (BufReader::new(file), HashMap::new());
        while offset < size {
            let mut label = [0; LABEL_BYTES as usize];
            reader.read_exact(&mut label)?;
            let [id, rest] = bytemuck::cast::<_, [u64; 2]>(label).map(u64::from_le);
            if id != self.id {
                return Err(io::Error::other("a field has no label"));
            }
            let len = u64::from(rest as u32);
            without_checksum(next_bytes(&mut reader, len)?)?;
            labels.insert(offset + LABEL_BYTES, label);
            offset += LABEL_BYTES + len;
        }
        Ok(labels)
    }

    /// This shard as [`Self::salvage`] leaves it.
    pub fn salvaged(&self) -> Self {
        Self { labelled_from: 0, closed: None, ..self.clone() }
    }

    /// Fills the empty file `to` with those chunks of the damaged file `from` that pass every check.
    pub fn salvage(&self, from: &mut File, to: &mut File) -> io::Result<()> {
        to.write_all(&self.empty_index())?;
        let Ok(now) = self.measure(from) else { return Ok(()) };
        // Nothing but the index says to which cell an unlabelled chunk belongs.
        let has_its_index =
            self.closed.as_ref().is_none_or(|it| it.index_sha256 == now.index_sha256);
        let (reader, writer) =
            (if has_its_index { self } else { &self.salvaged() }, self.salvaged());
        let ambiguous = self.ambiguous_entries(from)?;
        for entry in (0..self.index_bytes() / ENTRY_BYTES).filter(|it| !ambiguous.contains(it)) {
            if let Ok(Some(body)) = reader.read(from, entry) {
                writer.append(to, entry, &body)?;
            }
        }
        Ok(())
    }
}

fn extents(index: &[u8]) -> Vec<Extent> {
    let extent = |entry: &[u8; ENTRY_BYTES as usize]| {
        let [offset, len] = bytemuck::cast::<_, [u64; 2]>(*entry).map(u64::from_le);
        Extent { offset, len }
    };
    index.as_chunks().0.iter().map(extent).collect()
}

fn bytes_at(file: &mut File, offset: u64, len: u64) -> io::Result<Vec<u8>> {
    file.seek(SeekFrom::Start(offset))?;
    next_bytes(file, len)
}

/// Reads `len` bytes. `len` may come from a damaged file, so memory is allocated as bytes arrive.
fn next_bytes(reader: impl Read, len: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(len.min(1 << 20) as usize);
    match reader.take(len).read_to_end(&mut bytes)? as u64 == len {
        true => Ok(bytes),
        false => Err(io::Error::other("it is cut short")),
    }
}

fn without_checksum(mut chunk: Vec<u8>) -> io::Result<Vec<u8>> {
    match chunk.split_last_chunk() {
        Some((body, &checksum)) if crc32c::crc32c(body) == u32::from_le_bytes(checksum) => {
            chunk.truncate(body.len());
            Ok(chunk)
        }
        _ => Err(io::Error::other("a field fails its checksum")),
    }
}
