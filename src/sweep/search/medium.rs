//! What the equations of one cell say about the disturbances that are worth trying, in any units.

use std::ops::Range;

use crate::expression::Inputs;
use crate::model::{Model, Parameters, Total};
use crate::spec::{FoundFrom, LARGEST_SIDE, Spec};
use crate::stability::{Peak, Scales, State, sensitivity};

/// A scan first moves one species by this fraction of its span.
const SCAN_START: f64 = 0.01;
/// Each further step multiplies that distance by this ratio.
const SCAN_RATIO: f64 = 1.35;
/// The scan for roots of the reaction has this many steps, and so reaches 1e3 spans.
const ROOT_STEPS: i32 = 40;
/// The scan for the least stable value has this many steps, and so reaches 1e6 spans.
const STABILITY_STEPS: i32 = 62;
/// Where a species amplifies itself without limit beyond a threshold, it is raised by these
/// multiples of the threshold.
const BEYOND_THRESHOLD: [f64; 2] = [4.0, 12.0];
/// It is also raised by these multiples of its span, since feedback may pass through other species.
const OF_SPAN: [f64; 2] = [2.0, 10.0];
/// If its least effective change is between these numbers of spans, it is moved by these multiples of
/// that too. Beyond them, it has no effect at the ground state.
const EFFECTIVE_SPANS: Range<f64> = 3.0..1e3;
const OF_EFFECTIVE: [f64; 3] = [0.4, 1.5, 6.0];
/// A concentration is lowered by this fraction of its value.
const DEPLETION: f64 = 0.95;
/// A species is absent from a bump below the first fraction of its span, and is then given the second.
const ABSENT: f64 = 1e-6;
const TRACE: f64 = 0.01;
/// Two rises of one species count as the same if their ratio is under this.
const ALIKE: f64 = 1.7;
/// The largest automatic mesh is stretched to at most this many of the spacings that a structure needs.
const MOST_SPACINGS: f64 = 640.0;
/// A bump rises this many times as far as that value lies.
const BEYOND_LEAST_STABLE: f64 = 2.3;
/// An excited level is never reached if another species reacts this many times as fast there.
const OUTRUN: f64 = 10.0;

/// A cell's equations, with their stable uniform states.
pub(super) struct Medium<'a> {
    pub model: &'a Model,
    pub inputs: Inputs<'a>,
    pub scales: &'a Scales,
    pub watched: usize,
    /// The most mesh points that the domain can have along x, and the most spacings that they are
    /// stretched over.
    pub most_points: f64,
    pub most_spacings: f64,
    pub totals: Vec<Total>,
    pub stable: Vec<&'a State>,
    /// Whether the reaction keeps species that are not negative so.
    pub keeps_sign: bool,
}

/// The values at the top of a bump.
pub(super) struct Top {
    pub values: Vec<f64>,
    pub found_from: FoundFrom,
    /// Whether some reaction is at rest there, so that a wide bump can last for a while.
    pub is_plateau: bool,
    /// The species that has been raised past a threshold and amplifies itself, if one has.
    pub excited_species: Option<usize>,
    /// Whether it is worth trying as a narrow bump, and as a wide one.
    pub suits_width: [bool; 2],
}

/// The value of one species at which the equations, with their coefficients frozen, are least stable.
struct LeastStable {
    /// A distance from the ground state that reaches well past it. If waves grow ever faster with the
    /// distance, it reaches well past the value at which they begin to.
    top: f64,
    /// The wave that grows fastest there, if any grows.
    wave: Option<Peak>,
}

/// Each species of `ground` with each sign.
fn directions(ground: &State) -> impl Iterator<Item = (usize, f64)> {
    (0..ground.values.len()).flat_map(|species| [(species, 1.0), (species, -1.0)])
}

impl<'a> Medium<'a> {
    pub fn new(spec: &'a Spec, parameters: &'a Parameters, scales: &'a Scales) -> Self {
        let (model, inputs) = (&*spec.model, spec.inputs(&parameters.values));
        let keeps_sign = scales.are_concentrations(model, &inputs);
        let fits_walls = |state: &State| scales.fits_walls(model, state, parameters);
        // With one species, `u - u^3 + h` keeps its sign for h > 0, and is still no concentration.
        let is_physical =
            |state: &State| !keeps_sign || state.values.len() == 1 || !state.is_negative();
        let stable = scales
            .nearby_states()
            .filter(|it| it.is_attracting() && is_physical(it) && fits_walls(it));
        let given_side = (!spec.automatic.size).then(|| spec.grid.mesh.longest() as f64);
        Self {
            model,
            inputs,
            scales,
            watched: spec.activator(),
            most_points: given_side.unwrap_or(LARGEST_SIDE as f64),
            most_spacings: given_side.unwrap_or(MOST_SPACINGS),
            totals: model.totals(&inputs),
            stable: stable.collect(),
            keeps_sign,
        }
    }

    /// The stable states other than `ground`.
    pub fn others(&self, ground: &State) -> impl Iterator<Item = &'a State> {
        self.stable.iter().copied().filter(|it| it.values != ground.values)
    }

    /// The linearisation at `ground` with one species raised by `rise`.
    fn raised(&self, ground: &State, species: usize, rise: f64) -> State {
        let mut values = ground.values.clone();
        values[species] += rise;
        self.state_at(values)
    }

    pub fn state_at(&self, values: Vec<f64>) -> State {
        State::at(self.model, &self.inputs, values)
    }

    /// The tops of the bumps to try on the stable state `ground`: towards each other state, and up
    /// and down in each species.
    pub fn tops(&self, ground: &State) -> Vec<Top> {
        let mut tops = Vec::new();
        let others = self.scales.nearby_states().filter(|it| it.values != ground.values);
        for other in
            others.filter(|it| !self.keeps_sign || it.is_negative() == ground.is_negative()).take(4)
        {
            let found_from = if other.is_attracting() { FoundFrom::Front } else { FoundFrom::Bump };
            tops.push(Top {
                values: other.values.clone(),
                found_from,
                is_plateau: true,
                excited_species: None,
                suits_width: [true; 2],
            });
        }
        for (species, sign) in directions(ground) {
            tops.extend(self.tops_along(ground, species, sign));
        }
        // A species that is exactly zero stays zero, so it gets a trace. A predator can then follow its prey.
        for top in tops.iter_mut().filter(|_| self.keeps_sign) {
            for (value, span) in top.values.iter_mut().zip(&self.scales.spans) {
                if value.abs() < ABSENT * span {
                    *value = TRACE * span;
                }
            }
        }
        if self.model.transport_depends_on_field() {
            tops.retain(|top| !self.state_at(top.values.clone()).is_ill_posed());
        }
        tops
    }

    /// The tops that differ from `ground` in one species, in the direction `sign`.
    fn tops_along(&self, ground: &State, species: usize, sign: f64) -> Vec<Top> {
        let (span, [threshold, excited]) =
            (self.scales.spans[species], self.own_roots(ground, species, sign));
        let mut sizes = match (threshold, excited) {
            (_, Some(excited)) => vec![(excited, [true; 2])],
            (Some(threshold), None) => {
                BEYOND_THRESHOLD.map(|it| (it * threshold, [true; 2])).into()
            }
            (None, None) => Vec::new(),
        };
        // A narrow bump of a species that diffuses fast is gone before it has acted. That of the slowest
        // species must be high instead of wide.
        let is_slow = species == self.watched || threshold.is_some();
        sizes.push((OF_SPAN[0] * span, [is_slow, true]));
        sizes.extend((sign > 0.0).then_some((OF_SPAN[1] * span, [is_slow, !is_slow])));
        if let Some(change) = self.least_effective_change(ground, species)
            && EFFECTIVE_SPANS.contains(&(change / span))
        {
            sizes.extend(OF_EFFECTIVE.map(|it| (it * change, [false, true])));
        }
        sizes.extend(self.least_stable(ground, species, sign).map(|it| (it.top, [true; 2])));
        let mut distinct: Vec<(f64, [bool; 2])> = Vec::new();
        for (size, suits_width) in sizes {
            let size = size.min(self.room(ground, species, sign));
            if size > 0.0
                && distinct.iter().all(|(other, _)| (size / other).max(other / size) > ALIKE)
            {
                distinct.push((size, suits_width));
            }
        }
        let top = |(size, suits_width): (f64, [bool; 2])| {
            let mut values = ground.values.clone();
            values[species] += sign * size;
            Top {
                values,
                found_from: FoundFrom::Bump,
                is_plateau: excited == Some(size),
                excited_species: threshold.filter(|&it| size > it).map(|_| species),
                suits_width,
            }
        };
        distinct.into_iter().map(top).collect()
    }

    /// The least change in a species that matters at `ground`. It alters the Jacobian J, or it drives
    /// another species i through its span, which takes `span_i |J_ii / J_ij|`. For a species that is nearly
    /// absent, or that enters linearly, this can be far more than its own span.
    fn least_effective_change(&self, ground: &State, species: usize) -> Option<f64> {
        let (jacobian, spans) = (&ground.jacobian, &self.scales.spans);
        let others = (0..spans.len()).filter(|&it| it != species);
        let drives =
            others.map(|it| spans[it] * (jacobian[(it, it)] / jacobian[(it, species)]).abs());
        let own = sensitivity(self.model, &self.inputs, ground, species);
        drives.chain(own).filter(|it| it.is_normal()).reduce(f64::min)
    }

    /// How far a species may be moved in the direction `sign` without a concentration changing its sign.
    fn room(&self, ground: &State, species: usize, sign: f64) -> f64 {
        let is_bounded = self.keeps_sign && sign < 0.0 && !ground.is_negative();
        if is_bounded { DEPLETION * ground.values[species] } else { f64::INFINITY }
    }

    /// At most `steps` ever greater distances by which a species may be moved in the direction `sign`.
    fn scan(
        &self,
        ground: &State,
        species: usize,
        sign: f64,
        steps: i32,
    ) -> impl Iterator<Item = f64> {
        let (first, room) =
            (SCAN_START * self.scales.spans[species], self.room(ground, species, sign));
        (0..steps).map(move |step| first * SCAN_RATIO.powi(step)).take_while(move |&it| it < room)
    }

    /// Moves one species from `ground` in the direction `sign`, with the others held. Returns the
    /// distance at which its reaction begins to push it further, and that at which this ends. They
    /// are the threshold and the excited level of a local perturbation analysis (Holmes, Mata and
    /// Edelstein-Keshet, Biophys. J. 108, 230, 2015).
    fn own_roots(&self, ground: &State, species: usize, sign: f64) -> [Option<f64>; 2] {
        let mut values = ground.values.clone();
        let mut is_pushed = |size: f64| {
            values[species] = ground.values[species] + sign * size;
            sign * self.model.react(&Inputs { species: &values, ..self.inputs })[species] > 0.0
        };
        let mut sizes = self.scan(ground, species, sign, ROOT_STEPS);
        let threshold = sizes.find(|&size| is_pushed(size));
        let excited = threshold.and_then(|_| sizes.find(|&size| !is_pushed(size)));
        let bisected = excited.map(|above| {
            let halved = |above: f64, halving: i32| {
                let middle = above / SCAN_RATIO.powf(0.5_f64.powi(halving));
                if is_pushed(middle) { above } else { middle }
            };
            (1..6).fold(above, halved)
        });
        let is_reached = |size: &f64| {
            let rates = self.raised(ground, species, sign * size).jacobian.diagonal();
            rates.amax() < OUTRUN * rates[species].abs()
        };
        // A species that amplifies even its smallest rise has no threshold to take a size from.
        [
            threshold.filter(|&it| it > SCAN_START * self.scales.spans[species]),
            bisected.filter(is_reached),
        ]
    }

    /// Moves one species from `ground` in the direction `sign`, and finds where a wave would grow fastest if
    /// the whole field had that value. With nonlinear transport, that may be far from any root of the
    /// reaction. In a mixture it is the middle of the spinodal region, which a droplet must cross.
    fn least_stable(&self, ground: &State, species: usize, sign: f64) -> Option<LeastStable> {
        if !self.model.transport_depends_on_field() {
            return None;
        }
        let sizes = self.scan(ground, species, sign, STABILITY_STEPS);
        let peaks = Vec::from_iter(sizes.filter_map(|size| {
            let peak = self.raised(ground, species, sign * size).dispersion_peak()?;
            peak.q.map(|_| (size, peak))
        }));
        let &(size, peak) = peaks.iter().max_by(|a, b| a.1.growth.total_cmp(&b.1.growth))?;
        if size < peaks.last()?.0 {
            let wave = Some(peak).filter(|it| it.growth > 0.0);
            return Some(LeastStable { top: BEYOND_LEAST_STABLE * size, wave });
        }
        let (threshold, _) = peaks.iter().find(|it| it.1.growth > 0.0)?;
        Some(LeastStable { top: BEYOND_THRESHOLD[0] * threshold, wave: None })
    }

    /// The shortest distance over which a species diffuses while it reacts, `sqrt(D_ii / |J_ii|)`, at any
    /// uniform state and at the excited levels of `ground`. Also returns that reaction's time `1 / |J_ii|`.
    /// The wave of a [`LeastStable`] value counts too, with 1 / q and the inverse of its growth rate.
    /// Returns `None` if nothing diffuses.
    pub fn finest_scales(&self, ground: &State) -> Option<[f64; 2]> {
        let excited = directions(ground).filter_map(|(species, sign)| {
            Some(self.raised(ground, species, sign * self.own_roots(ground, species, sign)[1]?))
        });
        let waves = directions(ground).filter_map(|(species, sign)| {
            let fastest = self.least_stable(ground, species, sign)?.wave?;
            Some([fastest.q?.recip(), fastest.growth.recip()])
        });
        let states = self.scales.nearby_states().filter(|it| !self.keeps_sign || !it.is_negative());
        let states: Vec<_> = states.chain([ground]).cloned().chain(excited).collect();
        let of_species = |species: usize| {
            let own = |state: &State| state.jacobian[(species, species)].abs();
            let rate = states.iter().map(own).fold(0.5 / ground.sampling_interval(), f64::max);
            [self.scales.typical.transport.spread(species, rate), rate.recip()]
        };
        (0..ground.values.len())
            .map(of_species)
            .chain(waves)
            .filter(|[length, _]| length.is_normal())
            .min_by(|a, b| a[0].total_cmp(&b[0]))
    }
}
