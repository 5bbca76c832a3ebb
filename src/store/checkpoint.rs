//! The state of a cell in mid-run: one line of JSON, then raw words.

use std::io::Write;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::ownership::ledger::{Ledger, Standing};
use crate::error::{Result, WithPath};

pub(crate) struct Checkpoint<P> {
    /// How far the cell has come.
    pub position: P,
    /// The field in the cell's precision, followed by its tally or by the field of its twin run.
    pub values: Vec<u32>,
}

/// The first line.
#[derive(Serialize, Deserialize)]
struct Header<P> {
    #[serde(flatten)]
    position: P,
    /// Absent from the checkpoints of the first release.
    checksum: Option<String>,
}

impl<P: Clone + Serialize + DeserializeOwned> Checkpoint<P> {
    fn checksum(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        hasher.update(serde_json::json!(self.position).to_string().as_bytes());
        hasher.update(bytemuck::cast_slice(&self.values)).finalize().to_string()
    }

    pub(super) fn write(&self, ledger: &Ledger, path: &Path) -> Result<()> {
        ledger.write(path, |file| {
            let header =
                Header { position: self.position.clone(), checksum: Some(self.checksum()) };
            serde_json::to_writer(&mut *file, &header)?;
            file.write_all(b"\n")?;
            file.write_all(bytemuck::cast_slice(&self.values))
        })
    }

    /// Returns `None` unless `bytes` are a checkpoint that passes its checksum.
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let (header, body) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n')? + 1);
        let Header { position, checksum } = serde_json::from_slice(header).ok()?;
        let state = (body.len() % size_of::<u32>() == 0)
            .then(|| Self { position, values: bytemuck::pod_collect_to_vec(body) })?;
        checksum.is_none_or(|checksum| checksum == state.checksum()).then_some(state)
    }

    /// Returns `None` unless there is an intact checkpoint, of `len` values if that is given. The cell then starts
    /// again.
    pub(super) fn read(ledger: &Ledger, path: &Path, len: Option<usize>) -> Result<Option<Self>> {
        let state = match ledger.standing(path) {
            Standing::Intact => Self::parse(&std::fs::read(path).reading(path)?),
            _ if path.exists() => None,
            _ => return Ok(None),
        };
        let state = state.filter(|state| len.is_none_or(|len| state.values.len() == len));
        if state.is_none() {
            log::warn!("the checkpoint {} is damaged; that cell starts again", path.display());
        }
        Ok(state)
    }
}
