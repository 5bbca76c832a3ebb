//! The state of a cell in mid-run: one line of JSON, then raw float32.

use std::io::{ErrorKind, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::files::write_whole;
use crate::error::{Result, WithPath};

/// How far a cell has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Position {
    pub step: u64,
    /// Its distance from the blue state at the latest check.
    pub blue_distance: Option<f64>,
    /// The logarithm of each stretching of a twin run so far.
    pub stretches: Vec<f64>,
}

pub(crate) struct Checkpoint {
    pub position: Position,
    /// The field, then its tally or its twin.
    pub values: Vec<f32>,
}

impl Checkpoint {
    pub(super) fn write(&self, path: &Path, scratch: &Path) -> Result<()> {
        write_whole(path, scratch, |file| {
            serde_json::to_writer(&mut *file, &self.position)?;
            file.write_all(b"\n")?;
            file.write_all(bytemuck::cast_slice(&self.values))
        })
    }

    /// `None` if there is none of `len` values, in which case the cell simply starts again.
    pub(super) fn read(path: &Path, len: usize) -> Result<Option<Self>> {
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.reading(path)?,
        };
        let parse = || {
            let (header, body) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n')? + 1);
            let position = serde_json::from_slice(header).ok()?;
            (body.len() == size_of::<f32>() * len)
                .then(|| Self { position, values: bytemuck::pod_collect_to_vec(body) })
        };
        Ok(parse())
    }
}
