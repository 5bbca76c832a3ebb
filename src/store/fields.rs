//! `fields.zarr` and `trajectories.zarr`: Zarr 3 groups, laid out for xarray, with one chunk per
//! field and species. A field's place is `[cell]` in the first and `[cell, frame]` in the second.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zarrs::array::codec::ZstdCodec;
use zarrs::array::{
    Array, ArrayBuilder, ArrayMetadataOptions, ChunkKeySeparator, CodecOptions, data_type,
};
use zarrs::filesystem::FilesystemStore;
use zarrs::group::GroupBuilder;
use zarrs::metadata_ext::group::consolidated_metadata::ConsolidatedMetadata;
use zarrs::node::NodeMetadata;
use zarrs::storage::{
    Bytes, OffsetBytesIterator, StorageError, StoreKey, StorePrefix, WritableStorageTraits,
};

use super::files::write_whole;
use crate::error::{Result, WithPath};
use crate::model::{Field, Grid, Mesh};

const SPECIES: [&str; 2] = ["/u", "/v"];

pub(super) struct FieldWriter {
    root: PathBuf,
    species: [Array<WholeFiles>; 2],
}

impl FieldWriter {
    /// Declares arrays of `cells` fields, at each of `times` if there are any. Fields already
    /// stored are kept, and missing ones read as NaN.
    pub fn new(
        root: &Path,
        scratch: &Path,
        grid: &Grid,
        cells: usize,
        times: &[f64],
    ) -> Result<Self> {
        let store = Arc::new(WholeFiles { root: root.to_owned(), scratch: scratch.to_owned() });
        let (ny, nx) = (grid.mesh.ny as u64, grid.mesh.nx as u64);
        let mut nodes = HashMap::new();
        let mut declare = |name: &str, builder: &mut ArrayBuilder, dimensions: &[&str]| {
            builder.dimension_names(Some(dimensions.iter().copied()));
            builder.bytes_to_bytes_codecs(vec![Arc::new(ZstdCodec::new(1, true))]);
            // With slashes, every field would cost two directories.
            builder.chunk_key_encoding_default_separator(ChunkKeySeparator::Dot);
            let array = builder.build(store.clone(), name).writing(root)?;
            // The library's note on itself is an attribute that NetCDF cannot hold.
            let options = ArrayMetadataOptions::default().with_include_zarrs_metadata(false);
            array.store_metadata_opt(&options).writing(root)?;
            nodes.insert(name[1..].to_owned(), NodeMetadata::Array(array.metadata().clone()));
            Result::Ok(array)
        };

        let centres =
            |len| (0..len).map(|index| (index as f64 + 0.5) * grid.dx()).collect::<Vec<_>>();
        let axes = [("/time", times.to_vec()), ("/y", centres(ny)), ("/x", centres(nx))];
        let mut dimensions = vec![("cell", cells as u64)];
        for (name, values) in axes.into_iter().filter(|(_, values)| !values.is_empty()) {
            let len = values.len() as u64;
            let mut builder =
                ArrayBuilder::new(vec![len], vec![len], data_type::float64(), f64::NAN);
            declare(name, &mut builder, &[&name[1..]])?.store_chunk(&[0], values).writing(root)?;
            dimensions.push((&name[1..], len));
        }
        let shape = vec![cells as u64];
        let mut builder = ArrayBuilder::new(shape.clone(), shape, data_type::int64(), -1i64);
        let numbers: Vec<i64> = (0..cells as i64).collect();
        declare("/cell", &mut builder, &["cell"])?.store_chunk(&[0], numbers).writing(root)?;
        let (dimensions, shape): (Vec<_>, Vec<_>) = dimensions.into_iter().unzip();
        let chunk = [vec![1; shape.len() - 2], vec![ny, nx]].concat();
        let [u, v] = SPECIES.map(|name| {
            declare(
                name,
                &mut ArrayBuilder::new(
                    shape.clone(),
                    chunk.clone(),
                    data_type::float32(),
                    f32::NAN,
                ),
                &dimensions,
            )
        });
        let species = [u?, v?];

        let mut group = GroupBuilder::new().build(store, "/").writing(root)?;
        group.set_consolidated_metadata(Some(ConsolidatedMetadata {
            metadata: nodes,
            ..Default::default()
        }));
        group.store_metadata().writing(root)?;
        Ok(Self { root: root.to_owned(), species })
    }

    pub fn write(&self, place: &[usize], field: &Field) -> Result<()> {
        // Even a field of NaN gets its file, so that a missing file always means damage.
        let options = CodecOptions::default().with_store_empty_chunks(true);
        for (array, values) in self.species.iter().zip([&field.u, &field.v]) {
            array
                .store_chunk_opt(&chunk_at(place), values.as_slice(), &options)
                .writing(&self.root)?;
        }
        Ok(())
    }
}

pub(crate) struct FieldReader {
    root: PathBuf,
    species: [Array<FilesystemStore>; 2],
    mesh: Mesh,
}

impl FieldReader {
    pub(super) fn open(root: &Path, mesh: Mesh) -> Result<Self> {
        let store = Arc::new(FilesystemStore::new(root).reading(root)?);
        let [u, v] = SPECIES.map(|name| Array::open(store.clone(), name).reading(root));
        Ok(Self { root: root.to_owned(), species: [u?, v?], mesh })
    }

    pub fn u(&self, place: &[usize]) -> Result<Vec<f32>> {
        self.plane(0, place)
    }

    pub fn field(&self, place: &[usize]) -> Result<Field> {
        Ok(Field { mesh: self.mesh, u: self.plane(0, place)?, v: self.plane(1, place)? })
    }

    /// Whether both species have their files. One that cannot be read whole is an error.
    pub(super) fn is_stored(&self, place: &[usize]) -> Result<bool> {
        let read = |array: &Array<_>| {
            array.retrieve_chunk_if_exists::<Vec<f32>>(&chunk_at(place)).reading(&self.root)
        };
        let [u, v] = self.species.each_ref().map(read);
        Ok(u?.and(v?).is_some())
    }

    fn plane(&self, species: usize, place: &[usize]) -> Result<Vec<f32>> {
        let values: Vec<f32> =
            self.species[species].retrieve_chunk(&chunk_at(place)).reading(&self.root)?;
        let whole = values.len() == self.mesh.points();
        whole
            .then_some(values)
            .ok_or("its fields are not on the mesh of run.json")
            .reading(&self.root)
    }
}

fn chunk_at(place: &[usize]) -> Vec<u64> {
    place.iter().map(|&index| index as u64).chain([0, 0]).collect()
}

/// A Zarr store whose files appear whole or not at all. It only ever adds or replaces them.
struct WholeFiles {
    root: PathBuf,
    scratch: PathBuf,
}

impl WritableStorageTraits for WholeFiles {
    fn set(&self, key: &StoreKey, value: Bytes) -> std::result::Result<(), StorageError> {
        write_whole(&self.root.join(key.as_str()), &self.scratch, |file| file.write_all(&value))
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
