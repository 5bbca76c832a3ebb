//! The metadata and the coordinates of a Zarr 3 group, laid out for xarray.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::chunks::{ZSTD_LEVEL, compressed};
use super::group::{Coordinates, Group};
use crate::domain::{Mesh, Precision};
use crate::error::{Result, WithPath, bad_input};
use crate::store::ownership::ledger::Ledger;
use crate::store::ownership::record::Proof;

pub(crate) const METADATA: &str = "zarr.json";

/// Declares the arrays of `group`, whose dimensions are `cells` and then `axes`. A chunk spans the
/// group's mesh.
pub(crate) fn declare(
    ledger: &Ledger,
    root: &Path,
    group: &Group,
    cells: usize,
    axes: impl Iterator<Item = Coordinates>,
    shard: Option<&[usize]>,
) -> Result<()> {
    let mut declared = Declared::new(ledger, root);
    let mut dimensions = vec![("cell", cells)];
    for (name, values) in axes {
        dimensions.push((name, values.len()));
        declared.reals(name, &[(name, values.len())], values)?;
    }
    declared.numbers("cell", cells)?;

    let sides = chunk_sides(group.mesh);
    let chunk = [&vec![1; dimensions.len() - sides.len()][..], &sides].concat();
    let (file, codecs) = match shard {
        None => (chunk, plain_codecs().into()),
        Some(span) => {
            let [bytes, zstd] = plain_codecs();
            let sharding = json!({
                "chunk_shape": chunk,
                "codecs": [bytes, zstd, {"name": "crc32c"}],
                "index_codecs": [bytes],
                "index_location": "start",
            });
            (
                [span, &sides].concat(),
                vec![json!({"name": "sharding_indexed", "configuration": sharding})],
            )
        }
    };
    let data_type = if group.precision == Precision::Single { "float32" } else { "float64" };
    for name in &group.arrays {
        declared.array(name, &dimensions, data_type, &file, &codecs)?;
    }
    declared.finish()
}

fn plain_codecs() -> [Value; 2] {
    [
        json!({"name": "bytes", "configuration": {"endian": "little"}}),
        json!({"name": "zstd", "configuration": {"level": ZSTD_LEVEL, "checksum": true}}),
    ]
}

/// A group while its arrays are being declared. Dimensions are given with their lengths.
pub(crate) struct Declared<'a> {
    ledger: &'a Ledger,
    root: &'a Path,
    arrays: Map<String, Value>,
}

impl<'a> Declared<'a> {
    pub fn new(ledger: &'a Ledger, root: &'a Path) -> Self {
        Self { ledger, root, arrays: Map::new() }
    }

    /// Writes the metadata of an array, each of whose files holds a block of the shape `file`.
    fn array(
        &mut self,
        name: &str,
        dimensions: &[(&str, usize)],
        data_type: &str,
        file: &[usize],
        codecs: &[Value],
    ) -> Result<()> {
        let (names, shape): (Vec<_>, Vec<_>) = dimensions.iter().copied().unzip();
        let metadata = json!({
            "zarr_format": 3,
            "node_type": "array",
            "shape": shape,
            "data_type": data_type,
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": file}},
            // With slashes, every file would cost two directories.
            "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
            "fill_value": if data_type == "int64" { json!(-1) } else { json!("NaN") },
            "codecs": codecs,
            "dimension_names": names,
        });
        let path = self.root.join(name).join(METADATA);
        self.ledger.write_bytes(&path, format!("{metadata:#}").as_bytes())?;
        self.arrays.insert(name.into(), metadata);
        Ok(())
    }

    /// Writes a whole array as one chunk.
    fn whole(
        &mut self,
        name: &str,
        dimensions: &[(&str, usize)],
        data_type: &str,
        values: impl Iterator<Item = [u8; 8]>,
    ) -> Result<()> {
        let shape: Vec<_> = dimensions.iter().map(|&(_, len)| len).collect();
        self.array(name, dimensions, data_type, &shape, &plain_codecs())?;
        let path = self.root.join(name).join(format!("c{}", ".0".repeat(shape.len())));
        let bytes = compressed(&values.flatten().collect::<Vec<_>>()).writing(&path)?;
        self.ledger.write_bytes(&path, &bytes)
    }

    pub fn reals(
        &mut self,
        name: &str,
        dimensions: &[(&str, usize)],
        values: Vec<f64>,
    ) -> Result<()> {
        self.whole(name, dimensions, "float64", values.into_iter().map(f64::to_le_bytes))
    }

    /// Writes a coordinate that counts from 0.
    pub fn numbers(&mut self, name: &str, count: usize) -> Result<()> {
        self.whole(name, &[(name, count)], "int64", (0..count as i64).map(i64::to_le_bytes))
    }

    /// Writes the group's metadata, with the consolidated metadata of its arrays for xarray.
    pub fn finish(self) -> Result<()> {
        let copies = json!({"must_understand": false, "metadata": self.arrays, "kind": "inline"});
        let metadata =
            json!({"zarr_format": 3, "node_type": "group", "consolidated_metadata": copies});
        self.ledger.write_bytes(&self.root.join(METADATA), format!("{metadata:#}").as_bytes())
    }
}

fn chunk_sides(mesh: Mesh) -> Vec<usize> {
    (0..=mesh.outer_axis()).rev().map(|axis| mesh.sides()[axis]).collect()
}

/// Returns the numbers of cells and, if there are frames, of frames per shard of a species' array.
/// The ledger is consulted first, so that this works even if the array's metadata is lost.
pub(crate) fn file_span(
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
