//! The characteristic scales of time, length and concentration of one cell, from linear theory.

use std::f64::consts::TAU;

use nalgebra::DMatrix;

use super::cycle;
use super::dispersion::Peak;
use super::linearisation::State;
use super::states::{base_state, is_remote, uniform_states};
use crate::expression::Inputs;
use crate::model::Parameters;
use crate::model::{ModeSymbols, Model};

/// A species is taken to have an offset, as an absolute temperature has, if its value exceeds its
/// sensitivity scale by this factor.
const OFFSET_RATIO: f64 = 50.0;

/// A species that moves is taken to be at zero, as a voltage is that is measured from rest, if its
/// sensitivity scale exceeds its value by this factor.
const NEGLIGIBLE: f64 = 1e3;

/// A state counts as the value at Dirichlet walls within this fraction of each span.
const AT_WALLS: f64 = 1e-4;

/// With more samples in a period than this, too few periods would fit into the sampling window.
const MOST_SAMPLES_PER_PERIOD: f64 = 55.0;

#[derive(Clone, Debug)]
pub(crate) struct Scales {
    /// The sampling interval, which is 0.5 over the geometric mean of the moduli of the base
    /// state's eigenvalues. That gives about 12 samples per period of an oscillation at this rate.
    /// It is longer if the reaction has a relaxation cycle, or an unstable wave, that is much slower.
    pub time: f64,
    /// The same for the smallest of those moduli that is not 0.
    pub slowest_time: f64,
    /// The wavelength 2 pi / q at the peak of the dispersion relation. Without a peak it is 4 pi
    /// sqrt(D / r), where r is that geometric mean.
    pub length: f64,
    pub has_wavelength: bool,
    /// The width of the sharpest front, which is the minimum of sqrt(D_ii / J_ii) over the species
    /// that activate themselves (J_ii > 0), if any does.
    pub front: Option<f64>,
    /// The absolute value of the largest growth rate of any mode of the base state, if there is
    /// one.
    pub growth: Option<f64>,
    /// The fastest reaction rate at any non-negative steady state that is not remote, or at the typical `levels`.
    pub stiffness: f64,
    /// A typical value of each species, which is never 0.
    pub levels: Vec<f64>,
    /// The range over which each species is expected to vary. It equals the level, unless the
    /// species has an offset.
    pub spans: Vec<f64>,
    pub states: Vec<State>,
    pub base: Option<State>,
    /// The equations linearised at the typical levels.
    pub typical: State,
}

impl Scales {
    /// A scale that the model does not determine is set to 1. Coefficients that vary in space are
    /// frozen at the position in `inputs`.
    pub fn new(model: &Model, inputs: &Inputs, watched: usize) -> Self {
        let states = match model.varies_in_space() {
            true => uniform_states(&model.frozen_at(inputs), inputs.parameters),
            false => uniform_states(model, inputs.parameters),
        };
        let base = base_state(&states, watched).cloned();
        let size = |species: usize| {
            // A negative state may be far from any field that has none of its negative values.
            let others = states
                .iter()
                .filter(|it| !it.is_negative() || base.as_ref().is_some_and(State::is_negative));
            first_usable(base.iter().chain(others).map(|state| state.values[species].abs()))
        };
        let sizes: Vec<_> = (0..model.species.len()).map(size).collect();
        let mut levels: Vec<_> = match &base {
            Some(base) => sensitivity_scales(model, inputs, base, sizes),
            None => sizes,
        }
        .into_iter()
        .map(|size| size.unwrap_or(1.0))
        .collect();
        let mut spans = levels.clone();
        if let Some(base) = &base {
            let sensitivities = sensitivity_scales(model, inputs, base, vec![None; levels.len()]);
            for (species, (&value, size)) in base.values.iter().zip(sensitivities).enumerate() {
                if let Some(size) = size.filter(|size| OFFSET_RATIO * size < value.abs()) {
                    levels[species] = value;
                    spans[species] = 2.0 * size;
                } else if let Some(size) =
                    size.filter(|&size| model.order() > 2 && size > levels[species])
                {
                    // Such a field may change its sign, so a mean near zero says nothing of its range.
                    (levels[species], spans[species]) = (size, size);
                } else if let Some(size) = size.filter(|&size| size > NEGLIGIBLE * levels[species])
                    && base.transport.spread(species, 1.0) > 0.0
                {
                    (levels[species], spans[species]) = (size, size);
                }
            }
        }
        let typical = State::at(model, inputs, levels.clone());
        let rate =
            first_usable(base.iter().chain([&typical]).map(|it| 0.5 / it.sampling_interval()))
                .unwrap_or(1.0);
        let visited =
            states.iter().filter(|state| !state.is_negative() && !is_remote(*state, &states));
        let visited: Vec<_> = visited.chain([&typical]).collect();
        let stiffness = visited.iter().map(|state| state.fastest_rate()).fold(rate, f64::max);

        let peak = base.as_ref().and_then(State::dispersion_peak);
        let wavelength = peak.and_then(|peak| peak.q).map(|q| TAU / q);
        let width = |state: &State, species| match state.jacobian[(species, species)] {
            rate if rate > 0.0 => state.transport.spread(species, rate),
            _ => f64::NAN,
        };
        let fronts = visited.iter().copied().chain(&base).flat_map(|state| {
            (0..levels.len()).map(move |species| (width(state, species), species))
        });
        let front = fronts.filter(|front| front.0.is_normal()).min_by(|a, b| a.0.total_cmp(&b.0));
        let spreads = [
            typical.transport.spread(front.map_or(watched, |front| front.1), rate),
            (typical.transport.diffusion.amax() / rate).sqrt(),
            (0..levels.len()).map(|it| typical.transport.spread(it, rate)).fold(0.0, f64::max),
        ];
        let diffusion_lengths = spreads.map(|spread| 2.0 * TAU * spread);
        let is_unstable =
            |base: &&State| base.free_eigenvalues().first().is_some_and(|it| it.re > 0.0);
        let oscillator = base.as_ref().filter(is_unstable).filter(|_| levels.len() > 1);
        let period =
            oscillator.and_then(|base| cycle::period(model, inputs, base, &spans, watched));
        // A mode that merely drifts is recognised without a whole period.
        let is_wave = |peak: &Peak| {
            peak.growth > 0.0
                && peak.frequency > peak.growth
                && (0..3).all(|axis| !typical.transport.is_directed_along(axis))
        };
        let period = period.or(peak.filter(is_wave).map(|peak| TAU / peak.frequency));
        // The zero eigenvalue of a conserved sum sets no time scale.
        let growth = |base: &State| match base.is_attracting() && base.conserved > 0 {
            true => base.free_eigenvalues().first().map_or(rate, |it| it.re.abs()),
            false => base.peak().growth.abs(),
        };
        Self {
            time: (0.5 / rate).max(period.unwrap_or(0.0) / MOST_SAMPLES_PER_PERIOD),
            slowest_time: 0.5
                * first_usable(base.as_ref().map(State::slowest_time)).unwrap_or(rate.recip()),
            length: first_usable(wavelength.into_iter().chain(diffusion_lengths)).unwrap_or(1.0),
            has_wavelength: first_usable(wavelength).is_some(),
            front: front.map(|front| front.0),
            growth: base.as_ref().map(growth),
            stiffness,
            levels,
            spans,
            states,
            base,
            typical,
        }
    }

    /// Shortens the time scales, so that they resolve a forcing that has this one.
    pub fn resolve(&mut self, time: f64) {
        (self.time, self.slowest_time) = (self.time.min(time), self.slowest_time.min(time));
        self.stiffness = self.stiffness.max(0.5 / time);
    }

    /// Whether the species are concentrations: the base state is not negative, and the reaction drives
    /// no species below zero, at a tenth of the typical levels or at ten times them.
    pub fn are_concentrations(&self, model: &Model, inputs: &Inputs) -> bool {
        let crosses_zero = |factor: f64| {
            let species: Vec<_> = self.levels.iter().map(|level| factor * level.abs()).collect();
            model.crosses_zero(&Inputs { species: &species, ..*inputs })
        };
        !self.base.as_ref().is_some_and(State::is_negative)
            && ![0.1, 1.0, 10.0].into_iter().any(crosses_zero)
    }

    /// Whether `state` meets the conditions at the walls of a cell.
    pub fn fits_walls(&self, model: &Model, state: &State, parameters: &Parameters) -> bool {
        let inputs = Inputs {
            species: &state.values,
            wall_values: &parameters.walls,
            ..Inputs::of(&parameters.values)
        };
        model.walls_admit(&inputs, &Vec::from_iter(self.spans.iter().map(|span| AT_WALLS * span)))
    }

    /// The uniform states that a pattern may visit.
    pub fn nearby_states(&self) -> impl Iterator<Item = &State> {
        self.states.iter().filter(|state| !is_remote(*state, &self.states))
    }

    /// Returns the background values, and the same values with one species raised by its span.
    pub fn background_and_perturbation(&self, species: usize) -> [Vec<f64>; 2] {
        let mut perturbed = self.background().to_vec();
        perturbed[species] += self.spans[species];
        [self.background().to_vec(), perturbed]
    }

    /// The values that an initial condition perturbs: the base state, or else the typical levels.
    pub fn background(&self) -> &[f64] {
        self.base.as_ref().map_or(&self.levels, |base| &base.values)
    }
}

fn first_usable(candidates: impl IntoIterator<Item = f64>) -> Option<f64> {
    candidates.into_iter().find(|size| (1e-18..1e18).contains(size))
}

/// How much the Jacobian J at `values` differs from that of the `base` state, as a rate. If the transport
/// depends on the field and sets a wavenumber of its own, the matrix L(q) there stands for J.
pub(crate) fn change_of_rates(model: &Model, inputs: &Inputs, base: &State, values: &[f64]) -> f64 {
    let inputs = Inputs { species: values, ..*inputs };
    let (mut own, mut usual) = (model.jacobian(&inputs), base.jacobian.clone());
    if let Some([_, q]) = base.transport.balance().filter(|_| model.transport_depends_on_field()) {
        let mode = ModeSymbols::exact([q, 0.0, 0.0]);
        for (matrix, transport) in
            [(&mut own, &model.transport(&inputs)), (&mut usual, &base.transport)]
        {
            transport.terms().for_each(|(powers, factors)| *matrix += factors * mode.of(powers));
        }
    }
    // The products J_ij J_ji, like the diagonal entries, do not depend on the species' units.
    let couplings = |jacobian: &DMatrix<f64>| jacobian.component_mul(&jacobian.transpose());
    (own.diagonal() - usual.diagonal())
        .amax()
        .max((couplings(&own) - couplings(&usual)).amax().sqrt())
}

/// The smallest increase in a `species` that changes the Jacobian of the `base` state by half of its
/// fastest rate, if any does.
pub(crate) fn sensitivity(
    model: &Model,
    inputs: &Inputs,
    base: &State,
    species: usize,
) -> Option<f64> {
    let rate = base.fastest_rate();
    let changes_rates = |size: f64| {
        let mut values = base.values.clone();
        values[species] += size;
        change_of_rates(model, inputs, base, &values) > rate / 2.0
    };
    let above = (-18..18).map(|power| 10_f64.powi(power)).find(|&size| changes_rates(size));
    first_usable(above.filter(|_| rate > 0.0).map(|above| {
        let halves = (1..40).map(|halving| 10_f64.powf(0.5_f64.powi(halving)));
        halves.fold(above, |size, by| if changes_rates(size / by) { size / by } else { size })
    }))
}

/// Fills in the missing `sizes`. The size of species i is its [`sensitivity`]. If it has none, it is
/// |J_ij| size_j / r, which is the amount that another species j produces in the fastest time 1/r.
fn sensitivity_scales(
    model: &Model,
    inputs: &Inputs,
    base: &State,
    mut sizes: Vec<Option<f64>>,
) -> Vec<Option<f64>> {
    let rate = base.fastest_rate();
    for (species, size) in sizes.iter_mut().enumerate().filter(|(_, size)| size.is_none()) {
        *size = sensitivity(model, inputs, base, species);
    }
    for species in 0..sizes.len() {
        let made = |(source, size): (usize, &Option<f64>)| {
            Some(base.jacobian[(species, source)].abs() * (*size)? / rate)
        };
        sizes[species] = sizes[species].or(first_usable(sizes.iter().enumerate().filter_map(made)));
    }
    sizes
}
