//! The metadata and the coordinates of a Zarr 3 group, laid out for xarray.

use std::collections::HashMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zarrs::array::codec::{Crc32cCodec, ShardingCodecBuilder, ShardingIndexLocation, ZstdCodec};
use zarrs::array::{
    Array, ArrayBuilder, ArrayMetadataOptions, ChunkKeySeparator, FillValue, data_type,
};
use zarrs::group::GroupBuilder;
use zarrs::metadata_ext::group::consolidated_metadata::ConsolidatedMetadata;
use zarrs::node::NodeMetadata;
use zarrs::storage::{
    Bytes, OffsetBytesIterator, StorageError, StoreKey, StorePrefix, WritableStorageTraits,
};

use super::chunks::ZSTD_LEVEL;
use super::fields::{Coordinates, Group};
use super::ledger::Ledger;
use super::record::Proof;
use crate::domain::{Mesh, Precision};
use crate::error::{Result, WithPath, bad_input};

pub(super) const METADATA: &str = "zarr.json";

/// Declares the arrays of `group`, over `cells` and then `axes`. Those of its mesh make a chunk.
pub(super) fn declare(
    ledger: &Arc<Ledger>,
    root: &Path,
    group: &Group,
    cells: usize,
    axes: impl Iterator<Item = Coordinates>,
    shard: Option<&[usize]>,
) -> Result<()> {
    let mut declared = Declared::new(ledger, root);
    let sides = chunk_sides(group.mesh);
    let mut dimensions = vec![("cell", cells as u64)];
    for (name, values) in axes {
        dimensions.push((name, values.len() as u64));
        declared.reals(name, &[(name, values.len())], values)?;
    }
    declared.numbers("cell", cells)?;

    let (dimensions, shape): (Vec<_>, Vec<_>) = dimensions.into_iter().unzip();
    let with_mesh = |spans: &[usize]| -> Vec<u64> {
        spans.iter().chain(&sides).map(|&len| len as u64).collect()
    };
    let chunk = with_mesh(&vec![1; shape.len() - sides.len()]);
    let file = shard.map_or(chunk.clone(), with_mesh);
    let (kind, missing) = match group.precision {
        Precision::Single => (data_type::float32(), FillValue::from(f32::NAN)),
        Precision::Double => (data_type::float64(), FillValue::from(f64::NAN)),
    };
    let mut builder = ArrayBuilder::new(shape, file, kind.clone(), missing);
    if shard.is_some() {
        let chunk = chunk.into_iter().filter_map(NonZero::new).collect();
        let mut sharding = ShardingCodecBuilder::new(chunk, &kind);
        sharding.bytes_to_bytes_codecs(vec![zstd(), Arc::new(Crc32cCodec::new())]);
        sharding.index_location(ShardingIndexLocation::Start).index_bytes_to_bytes_codecs(vec![]);
        builder.array_to_bytes_codec(sharding.build_arc());
    } else {
        builder.bytes_to_bytes_codecs(vec![zstd()]);
    }
    for name in &group.arrays {
        declared.array(name, &mut builder, &dimensions)?;
    }
    declared.finish()
}

fn zstd() -> Arc<ZstdCodec> {
    Arc::new(ZstdCodec::new(ZSTD_LEVEL, true))
}

/// A group while its arrays are being declared.
pub(super) struct Declared<'a> {
    root: &'a Path,
    store: Arc<WholeFiles>,
    nodes: HashMap<String, NodeMetadata>,
}

impl<'a> Declared<'a> {
    pub fn new(ledger: &Arc<Ledger>, root: &'a Path) -> Self {
        let store = Arc::new(WholeFiles { root: root.to_owned(), ledger: ledger.clone() });
        Self { root, store, nodes: HashMap::new() }
    }

    fn array(
        &mut self,
        name: &str,
        builder: &mut ArrayBuilder,
        dimensions: &[&str],
    ) -> Result<Array<WholeFiles>> {
        builder.dimension_names(Some(dimensions.iter().copied()));
        // With slashes, every file would cost two directories.
        builder.chunk_key_encoding_default_separator(ChunkKeySeparator::Dot);
        let array = builder.build(self.store.clone(), &format!("/{name}")).writing(self.root)?;
        // The library's note on itself is an attribute that NetCDF cannot hold.
        let options = ArrayMetadataOptions::default().with_include_zarrs_metadata(false);
        array.store_metadata_opt(&options).writing(self.root)?;
        self.nodes.insert(name.to_owned(), NodeMetadata::Array(array.metadata().clone()));
        Ok(array)
    }

    /// Writes a whole array as one chunk. `dimensions` have their lengths.
    pub fn reals(
        &mut self,
        name: &str,
        dimensions: &[(&str, usize)],
        values: Vec<f64>,
    ) -> Result<()> {
        let (names, shape): (Vec<_>, Vec<_>) =
            dimensions.iter().map(|&(name, len)| (name, len as u64)).unzip();
        let mut builder = ArrayBuilder::new(shape.clone(), shape, data_type::float64(), f64::NAN);
        builder.bytes_to_bytes_codecs(vec![zstd()]);
        self.array(name, &mut builder, &names)?
            .store_chunk(&vec![0; names.len()], values)
            .writing(self.root)
    }

    /// Writes a coordinate that counts from 0.
    pub fn numbers(&mut self, name: &str, count: usize) -> Result<()> {
        let shape = vec![count as u64];
        let mut builder = ArrayBuilder::new(shape.clone(), shape, data_type::int64(), -1i64);
        builder.bytes_to_bytes_codecs(vec![zstd()]);
        let numbers: Vec<i64> = (0..count as i64).collect();
        self.array(name, &mut builder, &[name])?.store_chunk(&[0], numbers).writing(self.root)
    }

    pub fn finish(self) -> Result<()> {
        let mut group = GroupBuilder::new().build(self.store, "/").writing(self.root)?;
        group.set_consolidated_metadata(Some(ConsolidatedMetadata {
            metadata: self.nodes,
            ..Default::default()
        }));
        group.store_metadata().writing(self.root)?;
        Ok(())
    }
}

fn chunk_sides(mesh: Mesh) -> Vec<usize> {
    (0..=mesh.outer_axis()).rev().map(|axis| mesh.sides()[axis]).collect()
}

/// How many cells, and frames if there are any, one shard of a species' array spans. The record has
/// that as soon as there is a shard, so it outlives the array's metadata.
pub(super) fn file_span(
    ledger: &Ledger,
    root: &Path,
    species: &str,
    mesh: Mesh,
) -> Result<Vec<usize>> {
    let (folder, paths) = (root.join(species), ledger.paths());
    for path in paths.iter().filter(|path| path.starts_with(&folder)) {
        if let Some(Proof::Shard(shard)) = ledger.proof(path) {
            return Ok(shard.span);
        }
    }
    let path = folder.join(METADATA);
    let metadata: serde_json::Value =
        serde_json::from_slice(&ledger.read_checked(&path)?).reading_input(&path)?;
    let shape = metadata["chunk_grid"]["configuration"]["chunk_shape"].clone();
    let shape: Vec<usize> = serde_json::from_value(shape).reading_input(&path)?;
    let is_sound =
        |span: &&[usize]| !span.is_empty() && span.iter().all(|len| (1..=1 << 16).contains(len));
    let span = shape.strip_suffix(&chunk_sides(mesh)[..]).filter(is_sound);
    span.map(Vec::from).ok_or_else(|| bad_input!("{} is not that of this run", path.display()))
}

/// A Zarr store whose files appear whole or not at all. It only ever adds or replaces them.
struct WholeFiles {
    root: PathBuf,
    ledger: Arc<Ledger>,
}

impl WritableStorageTraits for WholeFiles {
    fn set(&self, key: &StoreKey, value: Bytes) -> std::result::Result<(), StorageError> {
        self.ledger
            .write_bytes(&self.root.join(key.as_str()), &value)
            .map_err(|error| StorageError::Other(error.to_string()))
    }

    /// Asked of a chunk that holds only the fill value, which a missing file already stands for.
    fn erase(&self, _: &StoreKey) -> std::result::Result<(), StorageError> {
        Ok(())
    }

    fn erase_prefix(&self, _: &StorePrefix) -> std::result::Result<(), StorageError> {
        Err(StorageError::Unsupported("erasing".into()))
    }

    fn set_partial_many(
        &self,
        _: &StoreKey,
        _: OffsetBytesIterator,
    ) -> std::result::Result<(), StorageError> {
        Err(StorageError::Unsupported("partial writes".into()))
    }

    fn supports_set_partial(&self) -> bool {
        false
    }
}
