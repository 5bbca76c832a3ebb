//! The curves of a continuation, as they are laid over a run's map.

use std::path::Path;

use polars::prelude::{DataFrame, PolarsResult};
use serde::{Deserialize, Serialize};

use super::branch::{BranchManifest, CURVES};
use crate::continuation::{Continuation, Event, EventKind};
use crate::error::{Result, WithPath, bad_input};
use crate::spec::Spec;
use crate::store::Ledger;
use crate::store::tables::table;

/// The relative tolerance within which two values of a parameter count as equal.
const SAME: f64 = 1e-9;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Trace {
    /// A name such as "spot: fold".
    pub name: String,
    pub kind: EventKind,
    pub points: Vec<[f64; 2]>,
}

/// The folds, and the curves that border a stable range.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Traces {
    /// The indices of the two parameters among a spec's axes.
    pub plane: [usize; 2],
    /// The indices and the values of the other parameters.
    pub fixed: Vec<(usize, f64)>,
    pub lines: Vec<Trace>,
}

impl Traces {
    pub fn shows(event: &Event) -> bool {
        event.bounds_stability || event.kind == EventKind::Fold
    }

    /// Reads the curves in `dir`, and refuses them unless they lie in a plane that `spec` sweeps.
    pub fn open(dir: &Path, spec: &Spec) -> Result<Self> {
        let ledger = Ledger::of_results(dir);
        let (manifest, name, path) =
            (BranchManifest::read(&ledger)?, dir.display(), dir.join(CURVES));
        let [first, second] = &manifest.ranges[..] else {
            return Err(bad_input!(
                "--curves: {name} has none; run `feedkill continue` with --trace"
            ));
        };
        if !manifest.model().has_equations_of(&spec.model.file) {
            return Err(bad_input!("--curves: {name} is of other equations than this run"));
        }
        let axis = |name: &String| spec.free_axes().find(|&axis| spec.axes[axis].name == *name);
        let is_swept = |&axis: &usize| spec.values_of(axis).len() > 1;
        let [Some(across), Some(up)] = [first, second].map(|name| axis(name).filter(is_swept))
        else {
            return Err(bad_input!(
                "--curves: {name} lies in the plane of {first} and {second}, which this run does not sweep"
            ));
        };
        let fixed: Vec<_> = manifest
            .fixed
            .iter()
            .filter_map(|(name, value)| Some((axis(name)?, value.as_f64()?)))
            .collect();
        let is_absent = |(axis, value): &&(usize, f64)| {
            !spec.values_of(*axis).iter().any(|other| is_same(*value, *other))
        };
        if let Some((axis, value)) = fixed.iter().find(is_absent) {
            let parameter = &spec.axes[*axis].name;
            return Err(bad_input!(
                "--curves: {name} has {parameter} = {value}, and no cell of this run has; continue with the run's value"
            ));
        }
        let lines = lines(&table::read_whole(&ledger, &path)?, &manifest).reading_input(&path)?;
        Ok(Self { plane: [across, up], fixed, lines })
    }

    /// Takes the curves of a continuation, assuming that its other parameters match the map's.
    pub fn of(found: &Continuation, plane: [usize; 2]) -> Self {
        let line = |curve: &crate::continuation::EventCurve| Trace {
            name: format!("{}: {}", found.problem.subject(), curve.event.words()),
            kind: curve.event.kind,
            points: curve.points.iter().map(|&(at, _)| at).collect(),
        };
        Self { plane, fixed: Vec::new(), lines: found.curves.iter().map(line).collect() }
    }

    /// Returns whether a cell with these parameters lies in the plane of the curves.
    pub fn holds_for(&self, values: &[f64]) -> bool {
        self.fixed.iter().all(|&(axis, value)| is_same(value, values[axis]))
    }
}

fn is_same(a: f64, b: f64) -> bool {
    (a - b).abs() <= SAME * a.abs()
}

fn lines(table: &DataFrame, manifest: &BranchManifest) -> PolarsResult<Vec<Trace>> {
    let (numbers, bounds) =
        (table.column("curve")?.i64()?, table.column("bounds_stability")?.bool()?);
    let (kinds, words) = (table.column("kind")?.str()?, table.column("description")?.str()?);
    let (across, up) =
        (table.column(&manifest.ranges[0])?.f64()?, table.column(&manifest.ranges[1])?.f64()?);
    let line = |rows: &[usize]| {
        let kind = kinds.get(rows[0])?.parse().ok()?;
        let points =
            rows.iter().filter_map(|&row| Some([across.get(row)?, up.get(row)?])).collect();
        let name = format!("{}: {}", manifest.subject, words.get(rows[0])?);
        (kind == EventKind::Fold || bounds.get(rows[0])?).then_some(Trace { name, kind, points })
    };
    let rows: Vec<_> = (0..table.height()).collect();
    Ok(rows.chunk_by(|&a, &b| numbers.get(a) == numbers.get(b)).filter_map(line).collect())
}
