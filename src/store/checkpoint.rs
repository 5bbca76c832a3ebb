//! The state of a cell in mid-run: one line of JSON, then its u, v and tally as raw float32.

use std::io::{ErrorKind, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::files::write_whole;
use crate::engine::Tally;
use crate::error::{Result, WithPath};
use crate::model::{Field, Mesh};

/// How far a cell has come.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Position {
    pub step: u64,
    /// Its distance from the blue state at the latest check.
    pub blue_distance: Option<f64>,
}

pub(crate) struct Checkpoint {
    pub position: Position,
    pub field: Field,
    pub tally: Tally,
}

impl Checkpoint {
    pub(super) fn write(&self, path: &Path, scratch: &Path) -> Result<()> {
        write_whole(path, scratch, |file| {
            serde_json::to_writer(&mut *file, &self.position)?;
            file.write_all(b"\n")?;
            let planes = [&self.field.u, &self.field.v, self.tally.values()];
            planes.into_iter().try_for_each(|values| file.write_all(bytemuck::cast_slice(values)))
        })
    }

    /// `None` if there is none that fits `mesh`, in which case the cell simply starts again.
    pub(super) fn read(path: &Path, mesh: Mesh) -> Result<Option<Self>> {
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.reading(path)?,
        };
        let parse = || {
            let (header, body) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n')? + 1);
            let position = serde_json::from_slice(header).ok()?;
            (body.len() == size_of::<f32>() * (2 * mesh.points() + Tally::len(mesh))).then_some(())?;
            let mut u: Vec<f32> = bytemuck::pod_collect_to_vec(body);
            let tally = Tally::from_values(mesh, u.split_off(2 * mesh.points()));
            let v = u.split_off(mesh.points());
            Some(Self { position, field: Field { mesh, u, v }, tally })
        };
        Ok(parse())
    }
}
