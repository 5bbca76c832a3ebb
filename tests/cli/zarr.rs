//! Reads a Zarr 3 array as the specification says, with no code of feedkill's. The Python tests
//! read the same arrays with the `zarr` package.

use std::path::Path;

use serde_json::Value;

/// The shape and the values of the array in `folder`, with NaN for a chunk that was not stored.
pub fn read(folder: &Path) -> (Vec<u64>, Vec<f64>) {
    let metadata: Value =
        serde_json::from_slice(&std::fs::read(folder.join("zarr.json")).unwrap()).unwrap();
    let lengths = |list: &Value| serde_json::from_value::<Vec<usize>>(list.clone()).unwrap();
    let shape = lengths(&metadata["shape"]);
    let file_shape = lengths(&metadata["chunk_grid"]["configuration"]["chunk_shape"]);
    let inner = metadata["codecs"][0]["configuration"].get("chunk_shape").map(lengths);
    let chunk_shape = inner.as_ref().unwrap_or(&file_shape);

    // Only the leading axes are divided, so each chunk is a contiguous part of the whole array.
    let mut values = Vec::new();
    let counts: Vec<_> = shape.iter().zip(chunk_shape).map(|(all, part)| all / part).collect();
    for mut number in 0..counts.iter().product() {
        let (mut name, mut entry, mut stride) = (String::new(), 0, 1);
        for axis in (0..shape.len()).rev() {
            let (index, per_file) = (number % counts[axis], file_shape[axis] / chunk_shape[axis]);
            name = format!(".{}{name}", index / per_file);
            entry += stride * (index % per_file);
            (number, stride) = (number / counts[axis], stride * per_file);
        }
        let file = std::fs::read(folder.join(format!("c{name}"))).ok();
        let chunk =
            file.and_then(|it| if inner.is_some() { in_shard(&it, entry) } else { Some(it) });
        match chunk {
            Some(chunk) => values.extend(decoded(&chunk, metadata["data_type"].as_str().unwrap())),
            None => values.extend(std::iter::repeat_n(f64::NAN, chunk_shape.iter().product())),
        }
    }
    assert_eq!(values.len(), shape.iter().product::<usize>());
    (shape.into_iter().map(|len| len as u64).collect(), values)
}

/// A shard begins with an offset and a length for each chunk, and a chunk ends with its CRC-32C.
fn in_shard(shard: &[u8], entry: usize) -> Option<Vec<u8>> {
    let words = shard.as_chunks().0;
    let [offset, len] = [0, 1].map(|word| usize::from_le_bytes(words[2 * entry + word]));
    let (body, checksum) = shard.get(offset..)?[..len].split_at(len - 4);
    assert_eq!(crc32c::crc32c(body).to_le_bytes(), checksum);
    Some(body.to_vec())
}

fn decoded(chunk: &[u8], data_type: &str) -> Vec<f64> {
    let bytes = zstd::decode_all(chunk).unwrap();
    match data_type {
        "float32" => bytes.as_chunks().0.iter().map(|&it| f32::from_le_bytes(it).into()).collect(),
        "float64" => bytes.as_chunks().0.iter().map(|&it| f64::from_le_bytes(it)).collect(),
        "int64" => bytes.as_chunks().0.iter().map(|&it| i64::from_le_bytes(it) as f64).collect(),
        other => panic!("{other} is no type of a field or a coordinate"),
    }
}
