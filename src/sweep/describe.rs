//! From a finished cell to its row.

use std::time::Instant;

use super::Sweep;
use super::task::Finished;
use crate::domain::{Grid, narrowed};
use crate::gray_scott::{self, Diffusion, Rates};
use crate::measure::{Analyser, Features, Level, range, unit_of};
use crate::spec::{Cell, Flaw, Spec};
use crate::stability::{Analysis, Peak, Stability, State};
use crate::store::{Attempts, Direction, Linear, Row, Status, peaks};

impl Sweep<'_> {
    fn measure(&self, grid: &Grid, finished: &Finished) -> Features {
        if finished.status == Status::Diverged {
            return Features::default();
        }
        let started = Instant::now();
        let values = &finished.field.narrow(self.spec.measured());
        let [least, most] = finished.extremes;
        let unit = match finished.status {
            _ if self.spec.is_gray_scott() => 1.0,
            Status::StoppedEarly => f64::INFINITY,
            _ => unit_of(range(values), most - least),
        };
        let mut features =
            Analyser::on(grid).measure_in(unit, peaks(self.spec), values, &finished.history);
        features.motion.travel = Some(finished.travel);
        features.motion.excursion = Some(most - least);
        features.motion.excursion_low = Some(least);
        self.timings.lock().expect("no holder panics").measure_seconds +=
            started.elapsed().as_secs_f64();
        features
    }

    pub fn describe(&self, cell: &Cell, finished: &Finished) -> Row {
        let spec = self.spec;
        let features = self.measure(&cell.numerics.grid, finished);
        let point = spec.point_of(cell.id);
        let is_forth = 2 * point < self.rounds.points.len();
        let mut row = Row {
            cell: cell.id,
            linear: linear(spec, cell),
            parameters: cell.parameters.clone(),
            numerics: cell.numerics,
            attempts: attempts(spec, cell),
            start: spec.starts[cell.start].to_string(),
            seed: cell.seed,
            replicate: cell.replicate as usize,
            status: finished.status,
            t_end: finished.t_end,
            features,
            series: finished.series.clone(),
            refine_level: (spec.refinements() > 0).then(|| self.rounds.levels[point]),
            path_stop: spec.is_path().then_some(point),
            direction: spec.is_path().then_some(if is_forth {
                Direction::Forth
            } else {
                Direction::Back
            }),
            ..self.writer.run.schema.blank.clone()
        };
        for (species, values) in finished.field.each_species().enumerate() {
            if species != spec.measured() && finished.status != Status::Diverged {
                row.levels[species] = Level::of(&narrowed(values));
            }
        }
        row.relabel(spec);
        row
    }
}

fn attempts(spec: &Spec, cell: &Cell) -> Attempts {
    let source = if cell.scales.has_wavelength { "wavelength" } else { "diffusion" };
    let mut flaws: Vec<_> = cell.retries.flaws.iter().map(Flaw::to_string).collect();
    flaws.dedup();
    Attempts {
        length_from: spec.automatic.length.then(|| source.into()),
        attempts: Some(cell.retries.attempts + 1),
        retried: (!flaws.is_empty()).then(|| flaws.join(", ")),
        flaw: None,
    }
}

fn linear(spec: &Spec, Cell { parameters, scales, .. }: &Cell) -> Linear {
    if spec.is_gray_scott() {
        let (rates, diffusion) = (Rates::of(parameters), Diffusion::of(parameters));
        let blue = gray_scott::blue_state(rates);
        let blue = blue.map(|blue| of_state(&blue, gray_scott::peak(&blue, diffusion)));
        let region = Some(gray_scott::region(rates, diffusion).to_string());
        return Linear { region, ..blue.unwrap_or_default() };
    }
    if spec.model.varies_in_space() {
        return Linear::default();
    }
    let transport = spec.model.transport(&spec.inputs(&parameters.values));
    let is_stable = |state: &&State| state.stability(&transport) == Stability::Stable;
    let base = scales.base.as_ref();
    Linear {
        region: Some(
            base.map_or(Analysis::NO_STATE.into(), |base| base.stability(&transport).to_string()),
        ),
        states: Some(scales.states.len()),
        stable_states: Some(scales.states.iter().filter(is_stable).count()),
        ..base.map(|base| of_state(base, base.peak(&transport))).unwrap_or_default()
    }
}

fn of_state(state: &State, peak: Peak) -> Linear {
    let leading = state.eigenvalues()[0];
    Linear {
        state: std::array::from_fn(|species| state.values.get(species).copied()),
        eig_re: Some(leading.re),
        eig_im: Some(leading.im),
        q_max: peak.q,
        growth_max: Some(peak.growth),
        ..Linear::default()
    }
}
