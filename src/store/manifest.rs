//! The manifest `run.json`: what was asked for, where it ran, and how long it took.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Result, bad_input};
use crate::spec::Numbering;

pub(super) const FORMAT_VERSION: u32 = 3;

/// The content of `run.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format_version: u32,
    /// The release that began the run.
    pub version: String,
    pub complete: bool,
    #[serde(flatten)]
    pub hardware: Hardware,
    /// Any other hardware that worked on the run, before it was resumed or on other shards.
    pub other_hardware: Vec<Hardware>,
    pub timings: Timings,
    /// A digest of each stored field that the spec names as a start.
    pub start_digests: Vec<String>,
    pub spec: Value,
    #[serde(default, skip_serializing_if = "Numbering::is_plain")]
    pub numbering: Numbering,
}

impl Manifest {
    pub(super) fn text(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }
}

/// Refuses the manifest at `path` if it is of a later format than `known`, whose files this release
/// might take for damaged.
pub(super) fn refuse_later_format(path: &Path, known: u32) -> Result<()> {
    let json: Option<Value> =
        std::fs::read(path).ok().and_then(|it| serde_json::from_slice(&it).ok());
    match json.and_then(|json| json["format_version"].as_u64()) {
        Some(version) if version > known.into() => Err(bad_input!(
            "{} has format version {version}, and this release reads up to {known}; upgrade feedkill",
            path.display()
        )),
        _ => Ok(()),
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hardware {
    /// `cpu` or `gpu`.
    pub backend: String,
    /// The name of the GPU or the processor.
    pub adapter: String,
    /// The GPU kernels or the instruction set.
    pub kernel: String,
}

impl Hardware {
    /// The separator between the names, and between the kernels, of several GPUs.
    pub const JOINT: &str = " + ";

    /// Reads the hardware from `path`, if that is a readable `run.json`.
    pub fn recorded_in(path: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(path).ok()?).ok()
    }

    /// The kernels that ran on the GPU or processor of this name, if it took part.
    pub fn kernels_on(&self, name: &str) -> Option<Vec<String>> {
        let mut parts = self.adapter.split(Self::JOINT).zip(self.kernel.split(Self::JOINT));
        let (_, kernels) = parts.find(|(adapter, _)| *adapter == name)?;
        Some(kernels.split(',').map(String::from).collect())
    }
}

impl std::fmt::Display for Hardware {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} ({}, {})", self.adapter, self.backend, self.kernel)
    }
}

/// Totals over all invocations of the sweep, except any that were killed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Timings {
    pub wall_seconds: f64,
    /// The time spent measuring and labelling, summed over threads.
    pub measure_seconds: f64,
    /// Mesh points times time steps.
    pub updates: f64,
}

impl std::ops::AddAssign for Timings {
    fn add_assign(&mut self, other: Self) {
        self.wall_seconds += other.wall_seconds;
        self.measure_seconds += other.measure_seconds;
        self.updates += other.updates;
    }
}
