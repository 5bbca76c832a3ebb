//! Finds the pattern under the noise of a stochastic run. What is measured and labelled is that pattern.
//!
//! A pattern that stays in place shows in the mean over the sampling window. One that moves shows in
//! the final field, once its grain is smoothed away. Fluctuations that fade when the noise stops are
//! no pattern.

use super::task::Finished;
use crate::domain::{Field, Grid, Plane, Tally, narrowed};
use crate::engine::cpu::InstructionSet;
use crate::engine::{Scheme, advance_alone};
use crate::measure::{Analyser, Features, History, Level};
use crate::model::Parameters;
use crate::spec::{Cell, Spec};

/// A pattern stays in place if its mean over time has this share of the variance.
const LASTING: f64 = 0.4;
/// A fluctuation has faded once its standard deviation has fallen to this fraction. It is looked at
/// after each of this many sampling intervals.
const FADED: f64 = 0.1;
const INTERVALS_PER_LOOK: usize = 10;
/// The long waves of a conserved field fade only as a power of the time. They count as fading if they
/// fall at every look, and to this fraction during the second half of the looks.
const STILL_FADING: f64 = 0.97;
/// Noise alone changes the logarithm of a pattern's gradient energy by less than this.
const BEYOND_NOISE: f64 = 0.08;
/// A uniform field oscillates if its `periodicity` and its `synchrony` both exceed this.
const COHERENT: f64 = 0.6;

/// The frame to measure in place of the final one, and its history unless that is the run's own.
/// `raw` are the features of the noisy field itself.
pub(super) fn pattern_under(
    spec: &Spec,
    cell: &Cell,
    finished: &Finished,
    raw: &Features,
) -> (Vec<f32>, Option<History>) {
    let (analyser, mesh) = (cell.analyser(spec, finished.t_end), finished.field.mesh);
    let (last, motion) = (finished.field.narrow(spec.measured()), &raw.motion);
    let History::Sampled { tally, samples, interval } = &finished.history else {
        return (last, None);
    };
    let at_rest = |frame: Vec<f32>| {
        let mut tally = Tally::new(mesh, &frame);
        (0..*samples).for_each(|sample| tally.add(sample, &frame));
        (frame, Some(History::Sampled { tally, samples: *samples, interval: *interval }))
    };
    if motion.persistence > Some(LASTING) {
        let mean = tally.mean(*samples).into_iter().map(f64::from).collect();
        let mean = Field { mesh: Tally::lattice(mesh), values: mean }.resampled(mesh);
        return at_rest(analyser.without_grain(narrowed(&mean.values)));
    }
    if !fades_without_noise(spec, cell, &finished.field, *samples) {
        return (analyser.without_grain(last), None);
    }
    let flat = vec![raw.u_mean.unwrap_or_default() as f32; mesh.points()];
    if motion.periodicity > Some(COHERENT) && motion.synchrony > Some(COHERENT) {
        (flat, None)
    } else {
        at_rest(flat)
    }
}

fn fades_without_noise(spec: &Spec, cell: &Cell, field: &Field, intervals: usize) -> bool {
    let scheme = Scheme {
        model: spec.model.without_noise().into(),
        ..Scheme::of(&spec.alike(&cell.numerics))
    };
    let mut engine = InstructionSet::best().engine(&scheme, 1);
    let spread = |field: &Field| Level::of(&field.narrow(spec.measured())).std.unwrap_or_default();
    let steps =
        (INTERVALS_PER_LOOK as f64 * cell.numerics.interval / cell.parameters.dt).ceil() as u32;
    let (mut quiet, mut spreads) = (field.clone(), vec![spread(field)]);
    let has_faded = (0..intervals.div_ceil(INTERVALS_PER_LOOK) as u64).any(|look| {
        let parameters = Parameters {
            first_step: cell.steps() as u64 + look * u64::from(steps),
            ..cell.for_engine()
        };
        quiet =
            advance_alone(&mut *engine, &parameters, &quiet, steps).expect("the CPU does not fail");
        spreads.push(spread(&quiet));
        spreads[spreads.len() - 1] < FADED * spreads[0]
    });
    has_faded
        || spreads.is_sorted_by(|before, after| after < before)
            && spreads[spreads.len() - 1] < STILL_FADING * spreads[spreads.len() / 2]
}

/// The `spread_rate` of a pattern that stays in place, from the first and the last frame without their
/// grain. It is 0 unless the interfaces have shrunk by more than the noise could account for.
pub(super) fn coarsening_rate(spec: &Spec, cell: &Cell, finished: &Finished) -> Option<f64> {
    let History::Sampled { tally, samples, interval } = &finished.history else { return None };
    let (grid, last) = (&cell.numerics.grid, finished.field.narrow(spec.measured()));
    let analyser = Analyser::on(&Grid { mesh: Tally::lattice(grid.mesh), ..*grid });
    let analyser = analyser
        .within(cell.region(spec).map(|it| Tally::regions(&it)).map(|[lattice, _]| lattice.into()));
    let [first, last] = [tally.plane(Plane::First), &Tally::on_lattice(grid.mesh, &last)]
        .map(|frame| analyser.gradient_energy(&analyser.without_grain(frame.into())));
    let change = (last / first).ln();
    Some(if change < -BEYOND_NOISE { change / (*samples as f64 * interval) } else { 0.0 })
}
