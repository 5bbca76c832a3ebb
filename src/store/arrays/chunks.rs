//! Locates, reads and writes chunks. A chunk holds one species of one field.
//!
//! In format 1 each chunk has a file of its own. In later formats many chunks share a [`ShardFile`].

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::shard::ShardFile;
use crate::domain::Mesh;
use crate::error::{Result, WithPath};
use crate::store::ownership::files::is_shared;
use crate::store::ownership::ledger::Ledger;
use crate::store::ownership::record::Proof;

/// An array has about this many shards, unless they would have too few chunks or too long an index.
const SHARDS: usize = 64;
const CHUNKS_PER_SHARD: [usize; 2] = [64, 1 << 16];
pub(crate) const ZSTD_LEVEL: i32 = 1;

/// Compresses `bytes` into one zstd frame, which ends with their checksum.
pub(crate) fn compressed(bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(ZSTD_LEVEL)?;
    compressor.include_checksum(true)?;
    compressor.compress(bytes)
}

/// The chunks of one array.
pub(crate) struct Chunks {
    pub folder: PathBuf,
    ledger: Arc<Ledger>,
    /// How many cells, and frames if there are any, a shard spans. It is `None` in format 1.
    span: Option<Vec<usize>>,
    /// The number of spatial dimensions, each of which a chunk spans completely.
    dimensions: usize,
    /// The entries that cannot be trusted, in each shard that has been read.
    ambiguous: Mutex<HashMap<PathBuf, HashSet<u64>>>,
}

/// Returns the number of cells per shard and, if there are frames, the number of frames per shard.
pub(crate) fn span_for(cells: usize, frames: usize) -> Vec<usize> {
    let [least, most] = CHUNKS_PER_SHARD;
    let chunks = cells.saturating_mul(frames.max(1)).div_ceil(SHARDS).clamp(least, most);
    match frames {
        0 => vec![chunks.min(cells)],
        _ => vec![(chunks / frames).clamp(1, cells), frames.min(chunks)],
    }
}

impl Chunks {
    pub fn new(
        folder: PathBuf,
        ledger: &Arc<Ledger>,
        span: Option<Vec<usize>>,
        mesh: Mesh,
    ) -> Self {
        let dimensions = mesh.outer_axis() + 1;
        Self { folder, ledger: ledger.clone(), span, dimensions, ambiguous: Mutex::default() }
    }

    /// The file of the chunk at `place`, and the number of its entry in that file's index.
    fn locate(&self, place: &[usize]) -> (PathBuf, u64) {
        let ones = vec![1; place.len()];
        let spans = place.iter().zip(self.span.as_ref().unwrap_or(&ones));
        let name: String =
            spans.clone().map(|(index, span)| format!(".{}", index / span)).collect();
        let entry = spans.fold(0, |entry, (index, span)| entry * span + index % span);
        (self.folder.join(format!("c{name}{}", ".0".repeat(self.dimensions))), entry as u64)
    }

    pub fn write(&self, place: &[usize], values: &[u32], shards: &OpenShards) -> Result<()> {
        let (path, entry) = self.locate(place);
        let bytes = compressed(bytemuck::cast_slice(values)).writing(&path)?;
        match &self.span {
            Some(span) => shards.append(&path, span, entry, &bytes),
            None => self.ledger.write_bytes(&path, &bytes),
        }
    }

    /// The `len` words at `place`, or `None` if none were stored.
    pub fn read(&self, place: &[usize], len: usize) -> Result<Option<Vec<u32>>> {
        let (path, entry) = self.locate(place);
        let decompress = |bytes: Vec<u8>| {
            let mut values = vec![0_u32; len];
            let buffer = bytemuck::cast_slice_mut(&mut values);
            match zstd::bulk::decompress_to_buffer(&bytes, buffer)? == buffer.len() {
                true => Ok(values),
                false => Err(io::Error::other("a field is not on the mesh of run.json")),
            }
        };
        let values = self.stored(&path, entry).and_then(|it| it.map(decompress).transpose());
        let advice = "run the sweep's command again to mend it";
        values.map_err(|error| format!("{error}; {advice}")).reading_input(&path)
    }

    fn stored(&self, path: &Path, entry: u64) -> io::Result<Option<Vec<u8>>> {
        let proof = self.ledger.proof(path);
        let mut file = match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound && proof.is_none() => {
                return Ok(None);
            }
            other => other?,
        };
        let shard = match (proof, &self.span) {
            (Some(Proof::Shard(shard)), _) => shard,
            (_, Some(span)) => ShardFile::unlabelled(span, "", u64::MAX),
            (_, None) => return fs::read(path).map(Some),
        };
        let mut ambiguous = self.ambiguous.lock();
        if !ambiguous.contains_key(path) {
            ambiguous.insert(path.to_owned(), shard.ambiguous_entries(&mut file)?);
        }
        if ambiguous[path].contains(&entry) {
            return Err(io::Error::other("its index gives two cells the same field"));
        }
        drop(ambiguous);
        shard.read(&mut file, entry)
    }
}

/// A shard that is being appended to.
struct OpenShard {
    shard: ShardFile,
    /// The size that its file should have.
    size: u64,
}

/// The shards that a run's writer appends to. The writer has already verified every shard on
/// record.
pub(crate) struct OpenShards {
    ledger: Arc<Ledger>,
    /// Tells the shards of this run from those of another.
    run_name: String,
    open: Mutex<BTreeMap<PathBuf, Arc<Mutex<OpenShard>>>>,
}

impl OpenShards {
    pub fn new(ledger: &Arc<Ledger>, run_name: String) -> Self {
        Self { ledger: ledger.clone(), run_name, open: Mutex::default() }
    }

    /// Replaces a damaged or edited shard by a new shard that holds its intact chunks.
    pub fn salvage(&self, path: &Path, shard: &ShardFile) -> Result<()> {
        self.ledger.begin(path, Proof::Shard(shard.salvaged()), |to| match File::open(path) {
            Ok(mut from) => shard.salvage(&mut from, to.get_mut()),
            Err(_) => to.write_all(&shard.empty_index()),
        })
    }

    fn append(&self, path: &Path, span: &[usize], entry: u64, body: &[u8]) -> Result<()> {
        let mut all = self.open.lock();
        if !all.contains_key(path) {
            all.insert(path.to_owned(), Arc::new(self.reopen(path, span)?.into()));
        }
        let open = all[path].clone();
        drop(all);
        let OpenShard { shard, size } = &mut *open.lock();
        let mut file = File::options().write(true).open(path).writing(path)?;
        check_size(&file, *size).writing(path)?;
        *size = shard.append(&mut file, entry, body).writing(path)?;
        Ok(())
    }

    /// Opens a shard for appending. It is created if it is missing, and first replaced by a private
    /// copy if it has other links.
    fn reopen(&self, path: &Path, span: &[usize]) -> Result<OpenShard> {
        let shard = match self.ledger.proof(path) {
            Some(Proof::Shard(mut shard)) => {
                shard.closed = None;
                let proof = Proof::Shard(shard.clone());
                match is_shared(path) {
                    true => self
                        .ledger
                        .begin(path, proof, |to| io::copy(&mut File::open(path)?, to).map(drop))?,
                    false => self.ledger.note(path, Some(proof))?,
                }
                shard
            }
            _ => {
                let shard = ShardFile::new(span, &(self.ledger.name(path) + &self.run_name));
                let index = shard.empty_index();
                self.ledger.begin(path, Proof::Shard(shard.clone()), |to| to.write_all(&index))?;
                shard
            }
        };
        Ok(OpenShard { shard, size: fs::metadata(path).reading(path)?.len() })
    }

    /// Returns once every shard that has been appended to is on the disk, and records its size and
    /// its index. That includes the shards which a killed process left open.
    pub fn close(&self) -> Result<()> {
        let open = std::mem::take(&mut *self.open.lock());
        self.ledger.paths().par_iter().try_for_each(|path| {
            let Some(Proof::Shard(mut shard)) = self.ledger.proof(path) else { return Ok(()) };
            if shard.closed.is_some() {
                return Ok(());
            }
            let close = || {
                let mut file = File::options().read(true).write(cfg!(windows)).open(path)?;
                file.sync_all()?;
                let size = open.get(path).map(|it| it.lock().size);
                size.map(|size| check_size(&file, size)).transpose()?;
                shard.measure(&mut file)
            };
            shard.closed = Some(close().writing(path)?);
            self.ledger.note(path, Some(Proof::Shard(shard)))
        })
    }
}

/// Checks the size of a file, because a network file system may accept a write and then drop it
/// when the file is closed.
fn check_size(file: &File, expected: u64) -> io::Result<()> {
    match file.metadata()?.len() {
        found if found == expected => Ok(()),
        found => Err(io::Error::other(format!(
            "it has {found} bytes after {expected} were written, as may happen over a quota"
        ))),
    }
}
