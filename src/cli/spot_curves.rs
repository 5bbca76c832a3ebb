//! The bifurcation curves of a single spot, drawn over Pearson's map of the (F, k)
//! plane.

use std::path::PathBuf;

use crate::continuation::{BranchSetup, Continuation, Geometry, Origin, Quantity, Range};
use crate::error::Result;
use crate::figure::{self, Style, View};
use crate::profile::MAP_AXES;
use crate::spec::values::Span;
use crate::store::{Run, Traces};

const FEED: usize = MAP_AXES[0];
const KILL: usize = MAP_AXES[1];
/// Each entry holds a parameter's index, its starting value and its range for the continuation.
/// With Pearson's diffusion coefficients, a spot is stable at the starting point. The ranges cover
/// his map and the spot's fold.
const START: [(usize, f64, [f64; 2]); 2] =
    [(KILL, 0.066, [0.03, 0.08]), (FEED, 0.03, [0.0025, 0.082])];

/// Traces the folds and stability boundaries of a radially symmetric spot. The result is empty if
/// the diffusion coefficients vary between the run's cells, or if no spot is found.
pub(super) fn trace(run: &Run) -> Vec<Traces> {
    let spec = &run.spec;
    let mut parameters = spec.some_cells(1).remove(0).parameters.values;
    if spec.free_axes().any(|axis| axis > KILL && spec.values_of(axis).len() > 1) {
        return Vec::new();
    }
    let ranges = START.map(|(axis, value, ends)| {
        parameters[axis] = value;
        Range {
            name: spec.axes[axis].name.clone(),
            quantity: Quantity::Parameter(axis),
            span: Span { ends, is_log: false },
        }
    });
    let setup = BranchSetup {
        spec: spec.clone(),
        parameters,
        geometry: Geometry::Disc,
        length: None,
        boundary: None,
        peaks: None,
        ranges: ranges.into(),
        origin: Origin::Search,
    };
    let traced = |mut found: Continuation| {
        found.trace(Traces::shows);
        Traces::of(&found, [KILL, FEED])
    };
    Continuation::of_branch(&setup).map(traced).into_iter().collect()
}

pub(super) fn draw(run: &Run, traces: &[Traces], style: &Style) -> Result<Vec<PathBuf>> {
    let view = View { traces: traces.to_vec(), ..View::default() };
    if traces.is_empty() {
        Ok(Vec::new())
    } else {
        figure::draw_phase_diagram(run, style, &view, "spot_curves")
    }
}
