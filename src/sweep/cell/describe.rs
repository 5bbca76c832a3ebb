//! Measures and labels a finished cell to make its row.

use std::time::Instant;

use super::bounded::Modes;
use super::noise;
use super::stopping::{UniformStates, ranges_of};
use super::task::Finished;
use crate::domain::narrowed;
use crate::measure::{Features, Level, range, unit_of};
use crate::spec::{Cell, Flaw, Spec};
use crate::stability::{Analysis, NamedState, Stability, State, states_with};
use crate::store::{Attempts, Direction, LinearTheory, Row, Status, peaks};
use crate::sweep::RunningSweep;

impl RunningSweep<'_> {
    fn measure(&self, cell: &Cell, finished: &Finished) -> Features {
        if finished.status == Status::Diverged {
            return Features::default();
        }
        let started = Instant::now();
        let values = &finished.field.narrow(self.spec.measured());
        let [least, most] = finished.position.extremes.unwrap_or_default();
        let unit = match finished.status {
            _ if let Some(profile) = self.spec.profile => profile.unit,
            Status::StoppedEarly if finished.position.early_end.is_none() => f64::INFINITY,
            _ => unit_of(range(values), most - least),
        };
        let (analyser, peaks) = (cell.analyser(self.spec, finished.t_end), peaks(self.spec));
        let mut features = analyser.measure_in(unit, peaks, values, &finished.history);
        if self.spec.model.is_noisy() {
            let (frame, history) = noise::pattern_under(self.spec, cell, finished, &features);
            let under = analyser.measure_in(
                unit,
                peaks,
                &frame,
                history.as_ref().unwrap_or(&finished.history),
            );
            (features.shape, features.motion) = (under.shape, under.motion);
            if history.is_some() && features.motion.spread_rate.is_some() {
                features.motion.spread_rate = noise::coarsening_rate(self.spec, cell, finished);
            }
        }
        features.motion.travel = Some(finished.position.travel);
        features.motion.excursion = Some(most - least);
        features.motion.excursion_low = Some(least);
        self.timings.lock().measure_seconds += started.elapsed().as_secs_f64();
        features
    }

    pub fn describe(&self, cell: &Cell, finished: &Finished) -> Row {
        let spec = self.spec;
        let features = self.measure(cell, finished);
        let point = spec.point_of(cell.id);
        let is_forth = 2 * point < self.rounds.points.len();
        let mut row = Row {
            cell: cell.id,
            linear: linear(spec, cell, finished),
            extinct: extinct(spec, cell, finished),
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
        if let Some(clock) = finished.position.clock.filter(|clock| clock.steps > 0) {
            row.parameters.dt = finished.t_end / clock.steps as f64;
        }
        for (species, values) in
            finished.field.within(cell.region(spec).as_deref()).each_species().enumerate()
        {
            if species != spec.measured() && finished.status != Status::Diverged {
                row.levels[species] = Level::of(&narrowed(values));
            }
        }
        row.relabel(spec);
        row
    }
}

fn attempts(spec: &Spec, cell: &Cell) -> Attempts {
    let source = match cell.scales.has_wavelength {
        _ if cell.retries.has_structure() => "search",
        true => "wavelength",
        false => "diffusion",
    };
    let mut flaws: Vec<_> = cell.retries.flaws.iter().map(Flaw::to_string).collect();
    flaws.dedup();
    Attempts {
        length_from: spec.automatic.length.then(|| source.into()),
        attempts: Some(cell.retries.attempts + 1),
        retried: (!flaws.is_empty()).then(|| flaws.join(", ")),
        flaw: None,
    }
}

/// Names the concentrations that have died out, or that are zero in the state at which the cell stopped.
fn extinct(
    spec: &Spec,
    cell: &Cell,
    Finished { status, field, position, .. }: &Finished,
) -> Option<String> {
    let inputs = spec.inputs(&cell.parameters.values);
    if *status == Status::Diverged || !cell.scales.are_concentrations(&spec.model, &inputs) {
        return None;
    }
    let uniform = UniformStates::new(spec, cell);
    let has_stopped = *status == Status::StoppedEarly && position.early_end.is_none();
    let nearest =
        uniform.nearest(&ranges_of(field)).filter(|&(_, distance)| has_stopped && distance < 0.1);
    let is_extinct = |species: &usize| {
        nearest.is_some_and(|(state, _)| state.values[*species] == 0.0)
            || position
                .abundances
                .get(*species)
                .is_some_and(|it| it.is_absent(cell.scales.spans[*species]))
    };
    let names: Vec<_> = (0..spec.model.species.len())
        .filter(is_extinct)
        .map(|it| &spec.model.species[it][..])
        .collect();
    (!names.is_empty()).then(|| names.join(","))
}

fn linear(
    spec: &Spec,
    cell @ Cell { parameters, scales, .. }: &Cell,
    finished: &Finished,
) -> LinearTheory {
    let modes = cell.modes(spec, finished.t_end);
    // In a large domain, the bulk can be near a state that the walls rule out. In a small one it cannot.
    let is_possible = |state: &State| {
        matches!(modes, Modes::All) || scales.fits_walls(&spec.model, state, parameters)
    };
    let analysis = match spec.profile {
        Some(profile) => profile.theory.analysis(&parameters.values),
        None if !spec.model.is_homogeneous() => return LinearTheory::default(),
        None => {
            let (model, inputs) = (&spec.model, spec.inputs(&parameters.values));
            // Unless they were given, the totals are those of this cell's own field.
            let is_implied = spec.settings.total.is_none() && !model.has_open_walls();
            let own = is_implied.then(|| {
                model.totals_of(&inputs, || {
                    finished.field.within(cell.region(spec).as_deref()).means()
                })
            });
            let mut states = match own.filter(|totals| !totals.is_empty()) {
                Some(totals) => states_with(model, &parameters.values, totals),
                None => scales.states.clone(),
            };
            if states.iter().any(is_possible) {
                states.retain(is_possible);
            }
            Analysis::of_states(states, spec.watched)
        }
    };
    let Analysis { mut states, base, mut region, .. } = analysis;
    if let Modes::Only(wavenumbers) = &modes {
        for (index, it) in states.iter_mut().enumerate() {
            let before = it.stability;
            (it.stability, it.peak) = it.state.on_modes(wavenumbers);
            // A profile names its regions in its own way.
            if Some(index) == base && it.stability != before && spec.profile.is_none() {
                region = it.stability.to_string();
            }
        }
    }
    let is_known = !matches!(modes, Modes::Unknown)
        && base.is_none_or(|base| is_possible(&states[base].state));
    let counts = LinearTheory {
        region: is_known.then_some(region),
        states: Some(states.len()),
        stable_states: Some(
            states
                .iter()
                .filter(|it| is_possible(&it.state))
                .filter(|it| {
                    it.stability == Stability::Stable
                        || it.state.conserved > 0 && it.state.is_attracting()
                })
                .count(),
        ),
        ..LinearTheory::default()
    };
    let Some(NamedState { state, peak, .. }) = base.map(|base| &states[base]) else {
        return counts;
    };
    let leading = state.eigenvalues()[0];
    LinearTheory {
        state: std::array::from_fn(|species| state.values.get(species).copied()),
        eig_re: Some(leading.re),
        eig_im: Some(leading.im),
        q_max: peak.q.filter(|_| is_known),
        growth_max: is_known.then_some(peak.growth),
        ..counts
    }
}
