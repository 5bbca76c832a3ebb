//! Finding the first steady state when the user gives no starting field: from Gaussian bumps, or
//! from a Turing point.

use std::f64::consts::{PI, TAU};

use nalgebra::Vector2;

use super::arclength::illinois_root;
use super::equations::{Equations, Symmetry};
use super::modes::Mode;
use super::newton::Metric;
use super::problem::{DomainKind, Problem, StateVector};
use super::profile::{MIN_POINTS, MeshSize};
use crate::expression::Inputs;
use crate::model::ModeSymbols;
use crate::stability::{
    Bifurcation, Stability, State, base_state, eigenvalues, thresholds, uniform_states,
};

/// The widths of the trial bumps, in units of the model's length scale.
const BUMP_WIDTHS: [f64; 4] = [0.125, 0.25, 0.06, 0.5];
/// The heights of the trial bumps in the watched species, in scaled units.
const BUMP_HEIGHTS: [f64; 5] = [10.0, 3.0, 1.0, 30.0, -0.9];
/// Further trial bumps rise by these fractions of the difference to another uniform state.
const BUMP_FRACTIONS: [f64; 3] = [1.0, 0.5, 1.5];
/// The initial mesh has this many points per length scale of the model, up to the limit below.
const POINTS_PER_LENGTH: f64 = 32.0;
const MAX_INITIAL_POINTS: usize = 800;
/// An unbounded domain is first truncated at this many decay lengths of its background.
const DECAY_LENGTHS: f64 = 12.0;
/// A pseudo-time step may change a species by at most this fraction of its height.
const MAX_RELATIVE_CHANGE: f64 = 0.2;
const MAX_TIME_STEPS: usize = 150;
/// The search for a stable counterpart of an unstable pulse widens the range to include this factor
/// on each side of the parameter's value.
const WIDENING_FACTOR: f64 = 1.5;
/// A profile whose height is below this, in scaled units, does not count as a pattern.
pub(super) const MIN_PATTERN_HEIGHT: f64 = 1e-3;
/// The amplitude, in scaled units, of the first solution beside a Turing point.
const ONSET_AMPLITUDE: f64 = 0.02;
/// The range is divided into this many intervals to bracket a Turing point.
const TURING_INTERVALS: u32 = 100;

impl Problem {
    /// The uniform steady states at these shares of the ranges.
    pub(super) fn states(&self, shares: Vector2<f64>) -> Vec<State> {
        let (parameters, length) = self.at(shares);
        let middle = Inputs {
            position: [length / 2.0, 0.0, 0.0],
            sides: [length; 3],
            ..Inputs::of(&parameters)
        };
        uniform_states(&self.model.frozen_at(&middle), &parameters)
    }

    /// The initial mesh for a pattern on this `background`, before the pattern itself is known.
    pub(super) fn initial_mesh_size(
        &self,
        shares: Vector2<f64>,
        background: Option<&State>,
    ) -> MeshSize {
        let decay_matrix = background
            .and_then(|state| state.jacobian.clone().lu().solve(&-&state.transport.diffusion));
        // A tail `exp(-mu x)` needs `det(J + mu^2 D) = 0`, so each eigenvalue of `-J^-1 D` is
        // `1 / mu^2`. The decay length is `1 / Re(mu)`.
        let decay_length = |eigenvalue: nalgebra::Complex<f64>| {
            let size = eigenvalue.re.hypot(eigenvalue.im);
            size / ((size + eigenvalue.re) / 2.0).sqrt()
        };
        let decays = decay_matrix
            .iter()
            .flat_map(eigenvalues)
            .map(decay_length)
            .filter(|length| length.is_finite());
        let radius = decays
            .fold(2.0 * self.scales.length, |radius, length| radius.max(DECAY_LENGTHS * length));
        let extent = self.extent(&self.sampled(shares, (0, radius), |_, _| 0.0));
        let points = (POINTS_PER_LENGTH * extent / self.scales.length) as usize;
        (points.clamp(MIN_POINTS, MAX_INITIAL_POINTS), radius)
    }

    /// Searches for a single pulse or spot from the trial bumps. It returns the first of those with
    /// the fewest unstable eigenvalues of the pattern's own symmetry.
    pub(super) fn pulse_from_bumps(&self, shares: Vector2<f64>) -> Option<StateVector> {
        let mut states = self.states(shares);
        states
            .sort_by(|a, b| a.values[self.watched].abs().total_cmp(&b.values[self.watched].abs()));
        let can_surround = |state: &&State| {
            let is_physical = !state.is_negative() || !self.has_concentrations();
            is_physical
                && (self.domain != DomainKind::Open || state.stability() == Stability::Stable)
        };
        let (mut best, mut fewest) = (None, usize::MAX);
        for bump in
            states.iter().filter(can_surround).flat_map(|state| self.bumps(shares, state, &states))
        {
            let bump = self.with_totals(bump);
            // Time stepping tends to find stable states, while Newton's method also finds unstable
            // ones.
            let evolved = self.pseudo_transient(bump.clone());
            let direct = (fewest > 1).then(|| self.damped_newton(bump)).flatten();
            for found in evolved
                .into_iter()
                .chain(direct)
                .filter(|found| self.is_single(found) && self.is_physical(found))
            {
                let unstable =
                    Equations::new(self, &found).spectrum_of(Mode::OWN).spectrum.unstable;
                if unstable < fewest
                    && let Some(found) =
                        self.refine_until_resolved(found).filter(|found| self.is_single(found))
                {
                    (best, fewest) = (Some(found), unstable);
                }
            }
            if fewest == 0 {
                break;
            }
        }
        best.map(
            |best| if fewest > 0 { self.stable_counterpart(&best).unwrap_or(best) } else { best },
        )
    }

    /// Whether the species are concentrations: there are several, and the reaction makes none negative.
    fn has_concentrations(&self) -> bool {
        self.species() > 1
            && self.scales.are_concentrations(&self.model, &Inputs::of(&self.parameters))
    }

    fn is_physical(&self, point: &StateVector) -> bool {
        !self.has_concentrations() || point.values.min() > -MIN_PATTERN_HEIGHT
    }

    /// Looks for a stable pattern at the same parameters as `point`, by following its branch around
    /// a fold that may lie outside the range.
    fn stable_counterpart(&self, point: &StateVector) -> Option<StateVector> {
        let (mut wide, span) = (self.clone(), self.ranges[0].span);
        let value = span.at(point.shares[0]);
        let reached =
            [span.ends[0], span.ends[1], value / WIDENING_FACTOR, value * WIDENING_FACTOR]
                .into_iter();
        let ends = [f64::min, f64::max].map(|pick| reached.clone().fold(f64::NAN, pick));
        wide.ranges[0].span.ends = ends;
        let share = wide.ranges[0].span.share(value);
        let start = StateVector { shares: [share, point.shares[1]].into(), ..point.clone() };
        let steps =
            wide.follow_branch(&start).into_iter().flat_map(|path| path.steps.into_iter().skip(1));
        let mut crossing = steps.filter(|step| {
            (step.from.point.shares[0] < share) != (step.to.point.shares[0] < share)
        });
        crossing.find_map(|step| {
            let counterpart = self.refine_until_resolved(
                self.damped_newton(StateVector { shares: point.shares, ..step.to.point })?,
            )?;
            let is_stable =
                Equations::new(self, &counterpart).spectrum_of(Mode::OWN).spectrum.unstable == 0;
            (is_stable && self.is_single(&counterpart)).then_some(counterpart)
        })
    }

    fn bumps(
        &self,
        shares: Vector2<f64>,
        background: &State,
        states: &[State],
    ) -> Vec<StateVector> {
        let kick = |height: f64| {
            let mut rises = vec![0.0; self.species()];
            rises[self.watched] = height * self.scales.spans[self.watched];
            rises
        };
        let mut tops = BUMP_HEIGHTS.map(kick).to_vec();
        for other in states.iter().filter(|other| other.values != background.values).take(3) {
            let pairs = || other.values.iter().zip(&background.values);
            tops.extend(
                BUMP_FRACTIONS.map(|fraction| {
                    pairs().map(|(top, ground)| fraction * (top - ground)).collect()
                }),
            );
        }
        let size = self.initial_mesh_size(shares, Some(background));
        let extent = self.extent(&self.sampled(shares, size, |_, _| 0.0));
        let centre = if self.is_between_walls() { 0.5 } else { 0.0 };
        let bump = |rises: &Vec<f64>, width: f64| {
            let width = (width * self.scales.length / extent).min(0.4);
            self.sampled(shares, size, |place, species| {
                background.values[species]
                    + rises[species] * (-((place - centre) / width).powi(2)).exp()
            })
        };
        BUMP_WIDTHS
            .iter()
            .flat_map(|&width| tops.iter().map(move |rises| bump(rises, width)))
            .collect()
    }

    /// Whether the watched species has exactly one peak or dip, and that lies at the centre.
    fn is_single(&self, point: &StateVector) -> bool {
        let values: Vec<_> = self.values_of(point, self.watched).collect();
        let half = &values[if self.is_between_walls() { values.len() / 2 } else { 0 }..];
        let (far, height) = (half[half.len() - 1], self.height(point, self.watched));
        let stands_out = |value: &f64| (value - far).abs() > 0.5 * height;
        let width = half.iter().take_while(|value| stands_out(value)).count();
        let has_room = self.domain != DomainKind::Open || 2 * width < half.len();
        height > MIN_PATTERN_HEIGHT
            && width > 0
            && has_room
            && !half[width..].iter().any(stands_out)
    }

    /// Pseudo-transient continuation (Kelley and Keyes, SIAM J. Numer. Anal. 35, 508, 1998):
    /// linearly implicit Euler steps of growing length, followed by the damped Newton method.
    pub(super) fn pseudo_transient(&self, mut point: StateVector) -> Option<StateVector> {
        let mut dt = 0.2 / self.rate_scale();
        for _ in 0..MAX_TIME_STEPS {
            let equations = Equations::new(self, &point);
            let factors = equations.matrix(Symmetry::Angular(0), 0.0, dt.recip()).factorise();
            let change = StateVector {
                values: -factors.solve(equations.rates()),
                shares: Vector2::zeros(),
                ..point
            };
            let share = |species| {
                let largest = self.values_of(&change, species).map(f64::abs).fold(0.0, f64::max);
                largest / self.height(&point, species).max(0.3)
            };
            let share = (0..self.species()).map(share).fold(0.0, f64::max) / MAX_RELATIVE_CHANGE;
            if share > 1.0 || !change.dot(&change).is_finite() {
                dt /= 3.0;
                continue;
            }
            point = point.plus(1.0, &change);
            dt *= (0.7 / share).min(2.0);
            if dt * self.rate_scale() > 1e4 || self.amplitude(&point) < MIN_PATTERN_HEIGHT {
                break;
            }
        }
        self.damped_newton(point)
    }

    /// Whether `found` has about the shape and the height of `guess`, in the watched species.
    pub(super) fn resembles(&self, guess: &StateVector, found: &StateVector) -> bool {
        let size = (self.points(guess), guess.radius);
        let found = self.resampled(found, &self.discretisation(found).walls, size);
        let [guess, found] = [guess, &found].map(|point| {
            nalgebra::DVector::from_iterator(
                size.0,
                self.values_of(&self.deviation(point), self.watched),
            )
        });
        let ratio = found.norm() / guess.norm();
        guess.dot(&found) > 0.7 * guess.norm() * found.norm() && (0.2..5.0).contains(&ratio)
    }

    /// The wavenumber of the Turing point that is nearest to `shares`.
    pub(super) fn critical_wavenumber(&self, shares: Vector2<f64>) -> Option<f64> {
        let found = thresholds(
            &self.model,
            &|[share, _]| self.at([share, shares[1]].into()).0,
            self.ranges[0].span.share_of_zero(),
        );
        let turing = found.iter().filter(|threshold| threshold.kind == Bifurcation::Turing);
        turing
            .min_by(|a, b| {
                (a.place[0] - shares[0]).abs().total_cmp(&(b.place[0] - shares[0]).abs())
            })?
            .q
    }

    /// A row of small amplitude beside the Turing point of its wavenumber q, where
    /// `det L(q) = 0`. The Turing points nearest to `shares` are tried first.
    pub(super) fn row_from_turing_point(&self, shares: Vector2<f64>) -> Option<StateVector> {
        let at = |share: f64| {
            let shares = Vector2::new(share, shares[1]);
            let q = TAU * self.peaks() as f64 / self.at(shares).1;
            let state = base_state(&self.states(shares), self.watched)?.clone();
            let [linearised, _] =
                state.transport.matrix(&state.jacobian, &ModeSymbols::exact([q, 0.0, 0.0]));
            Some((linearised.determinant(), (shares, state, linearised)))
        };
        let sample = |index: u32| {
            let share = f64::from(index) / f64::from(TURING_INTERVALS);
            (share, at(share).map_or(f64::NAN, |(determinant, _)| determinant))
        };
        let samples: Vec<_> = (0..=TURING_INTERVALS).map(sample).collect();
        let mut brackets: Vec<_> =
            samples.array_windows().filter(|[a, b]| a.1 * b.1 < 0.0).collect();
        brackets.sort_by(|a, b| (a[0].0 - shares[0]).abs().total_cmp(&(b[0].0 - shares[0]).abs()));
        brackets.into_iter().find_map(|&bracket| {
            let (_, (shares, state, linearised)) = illinois_root(bracket, at)?;
            let units = &self.scales.spans;
            let scaled = linearised
                .map_with_location(|row, column, entry| entry * units[column] / units[row]);
            let singular = scaled.svd(false, true);
            let null = singular.v_t?.row(singular.singular_values.imin()).into_owned();
            let height = ONSET_AMPLITUDE * null[self.watched].signum();
            let size = self.initial_mesh_size(shares, None);
            let ripple = self.sampled(Vector2::zeros(), size, |place, species| {
                height * null[species] * units[species] * (PI * place).cos()
            });
            let guess =
                self.sampled(shares, size, |_, species| state.values[species]).plus(1.0, &ripple);
            let constraints = [Metric::at(self, &guess).dual(&ripple)];
            self.corrected(guess, &constraints)
        })
    }
}
