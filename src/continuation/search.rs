//! The first steady state, when no start gives it: from bumps, or from a Turing point.

use std::f64::consts::{PI, TAU};

use nalgebra::Vector2;

use super::equations::{Equations, Symmetry};
use super::modes::Mode;
use super::newton::Metric;
use super::problem::{Domain, Point, Problem};
use super::profile::{FEWEST_POINTS, Size};
use super::walk::root;
use crate::expression::Inputs;
use crate::stability::{
    Bifurcation, Stability, State, base_state, eigenvalues, thresholds, uniform_states,
};

/// Of the bumps: in the model's own length, and in the watched species' unit.
const WIDTHS: [f64; 4] = [0.125, 0.25, 0.06, 0.5];
const HEIGHTS: [f64; 5] = [10.0, 3.0, 1.0, 30.0, -0.9];
/// A bump may also go this share of the way to another uniform state.
const WAYS: [f64; 3] = [1.0, 0.5, 1.5];
/// The first mesh has this many points in the model's own length, and no more than the second in all.
const POINTS_PER_LENGTH: f64 = 32.0;
const MOST_FIRST_POINTS: usize = 800;
/// An open domain first reaches as far as its background takes to decay by this many powers of e.
const DECAYS: f64 = 12.0;
/// A step in time may change the pattern by this share of its height.
const LARGEST_CHANGE: f64 = 0.2;
const MOST_TIME_STEPS: usize = 150;
/// The stable twin of an unstable pulse is looked for within this factor of its parameter.
const BEYOND: f64 = 1.5;
/// Anything lower than this, in the units of its species, is no pattern.
pub(super) const FAINTEST: f64 = 1e-3;
/// The height of the first wave beside a Turing point, and the places at which one is looked for.
const RIPPLE: f64 = 0.02;
const SAMPLES: u32 = 100;

impl Problem {
    pub(super) fn states(&self, shares: Vector2<f64>) -> Vec<State> {
        let (parameters, length) = self.at(shares);
        let middle = Inputs {
            position: [length / 2.0, 0.0, 0.0],
            sides: [length; 3],
            ..Inputs::of(&parameters)
        };
        uniform_states(&self.model.frozen_at(&middle), &parameters)
    }

    /// A mesh for a pattern that is not yet known, on this `background`.
    pub(super) fn first_size(&self, shares: Vector2<f64>, background: Option<&State>) -> Size {
        let diffusion = self.model.transport(&Inputs::of(&self.at(shares).0)).diffusion;
        let spreads = background.and_then(|state| state.jacobian.clone().lu().solve(&-diffusion));
        // Each is one over the square of a rate of decay in space.
        let decay = |spread: nalgebra::Complex<f64>| {
            let size = spread.re.hypot(spread.im);
            size / ((size + spread.re) / 2.0).sqrt()
        };
        let decays =
            spreads.iter().flat_map(eigenvalues).map(decay).filter(|length| length.is_finite());
        let radius =
            decays.fold(2.0 * self.scales.length, |radius, length| radius.max(DECAYS * length));
        let extent = self.extent(&self.sampled(shares, (0, radius), |_, _| 0.0));
        let points = (POINTS_PER_LENGTH * extent / self.scales.length) as usize;
        (points.clamp(FEWEST_POINTS, MOST_FIRST_POINTS), radius)
    }

    /// A single pulse or spot: the first that has the fewest growing modes of its own symmetry.
    pub(super) fn pulse_from_bumps(&self, shares: Vector2<f64>) -> Option<Point> {
        let mut states = self.states(shares);
        states
            .sort_by(|a, b| a.values[self.watched].abs().total_cmp(&b.values[self.watched].abs()));
        let transport = self.model.transport(&Inputs::of(&self.at(shares).0));
        let can_surround = |state: &&State| {
            self.domain != Domain::Open || state.stability(&transport) == Stability::Stable
        };
        let (mut best, mut fewest) = (None, usize::MAX);
        for bump in
            states.iter().filter(can_surround).flat_map(|state| self.bumps(shares, state, &states))
        {
            // Time leads only to stable ones, and Newton's method to any.
            let relaxed = self.relaxed(bump.clone());
            let direct = (fewest > 1).then(|| self.damped(bump)).flatten();
            for found in relaxed.into_iter().chain(direct).filter(|found| self.is_single(found)) {
                let unstable = Equations::new(self, &found).read(Mode::OWN).spectrum.unstable;
                if unstable < fewest
                    && let Some(found) = self.resolved(found).filter(|found| self.is_single(found))
                {
                    (best, fewest) = (Some(found), unstable);
                }
            }
            if fewest == 0 {
                break;
            }
        }
        best.map(|best| if fewest > 0 { self.stable_twin(&best).unwrap_or(best) } else { best })
    }

    /// A stable pattern at the same values as `point`, beyond a fold that may lie outside the range.
    fn stable_twin(&self, point: &Point) -> Option<Point> {
        let (mut wide, span) = (self.clone(), self.ranges[0].span);
        let value = span.at(point.shares[0]);
        let reached = [span.ends[0], span.ends[1], value / BEYOND, value * BEYOND].into_iter();
        let ends = [f64::min, f64::max].map(|pick| reached.clone().fold(f64::NAN, pick));
        wide.ranges[0].span.ends = ends;
        let share = wide.ranges[0].span.share(value);
        let start = Point { shares: [share, point.shares[1]].into(), ..point.clone() };
        let legs =
            wide.walks_from(&start).into_iter().flat_map(|walk| walk.legs.into_iter().skip(1));
        let mut crossing = legs
            .filter(|leg| (leg.from.point.shares[0] < share) != (leg.to.point.shares[0] < share));
        crossing.find_map(|leg| {
            let twin =
                self.resolved(self.damped(Point { shares: point.shares, ..leg.to.point })?)?;
            let is_stable = Equations::new(self, &twin).read(Mode::OWN).spectrum.unstable == 0;
            (is_stable && self.is_single(&twin)).then_some(twin)
        })
    }

    fn bumps(&self, shares: Vector2<f64>, background: &State, states: &[State]) -> Vec<Point> {
        let kick = |height: f64| {
            let mut rises = vec![0.0; self.species()];
            rises[self.watched] = height * self.scales.spans[self.watched];
            rises
        };
        let mut tops = HEIGHTS.map(kick).to_vec();
        for other in states.iter().filter(|other| other.values != background.values).take(3) {
            let pairs = || other.values.iter().zip(&background.values);
            tops.extend(
                WAYS.map(|way| pairs().map(|(top, ground)| way * (top - ground)).collect()),
            );
        }
        let size = self.first_size(shares, Some(background));
        let extent = self.extent(&self.sampled(shares, size, |_, _| 0.0));
        let centre = if self.is_between_walls() { 0.5 } else { 0.0 };
        let bump = |rises: &Vec<f64>, width: f64| {
            let width = (width * self.scales.length / extent).min(0.4);
            self.sampled(shares, size, |place, species| {
                background.values[species]
                    + rises[species] * (-((place - centre) / width).powi(2)).exp()
            })
        };
        WIDTHS.iter().flat_map(|&width| tops.iter().map(move |rises| bump(rises, width))).collect()
    }

    /// Whether the watched species stands out in one piece, about the centre.
    fn is_single(&self, point: &Point) -> bool {
        let values: Vec<_> = self.values_of(point, self.watched).collect();
        let half = &values[if self.is_between_walls() { values.len() / 2 } else { 0 }..];
        let (far, height) = (half[half.len() - 1], self.height(point, self.watched));
        let stands_out = |value: &f64| (value - far).abs() > 0.5 * height;
        let width = half.iter().take_while(|value| stands_out(value)).count();
        let has_room = self.domain != Domain::Open || 2 * width < half.len();
        height > FAINTEST && width > 0 && has_room && !half[width..].iter().any(stands_out)
    }

    /// Follows the equations in time, by implicit steps that grow until they are Newton's.
    pub(super) fn relaxed(&self, mut point: Point) -> Option<Point> {
        let mut dt = 0.2 / self.rate();
        for _ in 0..MOST_TIME_STEPS {
            let equations = Equations::new(self, &point);
            let factors = equations.matrix(Symmetry::Angular(0), 0.0, dt.recip()).factorise();
            let change = Point {
                values: -factors.solve(equations.rates()),
                shares: Vector2::zeros(),
                ..point
            };
            let share = |species| {
                let largest = self.values_of(&change, species).map(f64::abs).fold(0.0, f64::max);
                largest / self.height(&point, species).max(0.3)
            };
            let share = (0..self.species()).map(share).fold(0.0, f64::max) / LARGEST_CHANGE;
            if share > 1.0 || !change.dot(&change).is_finite() {
                dt /= 3.0;
                continue;
            }
            point = point.plus(1.0, &change);
            dt *= (0.7 / share).min(2.0);
            if dt * self.rate() > 1e4 || self.amplitude(&point) < FAINTEST {
                break;
            }
        }
        self.damped(point)
    }

    /// Whether `found` has about the shape and the height of `guess`, in the watched species.
    pub(super) fn resembles(&self, guess: &Point, found: &Point) -> bool {
        let size = (self.points(guess), guess.radius);
        let found = self.resampled(found, &self.setting(found).walls, size);
        let [guess, found] = [guess, &found].map(|point| {
            nalgebra::DVector::from_iterator(
                size.0,
                self.values_of(&self.departure(point), self.watched),
            )
        });
        let ratio = found.norm() / guess.norm();
        guess.dot(&found) > 0.7 * guess.norm() * found.norm() && (0.2..5.0).contains(&ratio)
    }

    /// The wavenumber of the Turing point that is nearest to `shares`.
    pub(super) fn critical_wavenumber(&self, shares: Vector2<f64>) -> Option<f64> {
        let found = thresholds(&self.model, &|[share, _]| self.at([share, shares[1]].into()).0);
        let turing = found.iter().filter(|threshold| threshold.kind == Bifurcation::Turing);
        turing
            .min_by(|a, b| {
                (a.place[0] - shares[0]).abs().total_cmp(&(b.place[0] - shares[0]).abs())
            })?
            .q
    }

    /// A faint row, beside the place nearest to `shares` at which its wavenumber begins to grow.
    pub(super) fn row_from_turing_point(&self, shares: Vector2<f64>) -> Option<Point> {
        let at = |share: f64| {
            let shares = Vector2::new(share, shares[1]);
            let (parameters, length) = self.at(shares);
            let state = base_state(&self.states(shares), self.watched)?.clone();
            let diffusion = self.model.transport(&Inputs::of(&parameters)).diffusion;
            let damped = &state.jacobian - diffusion * (TAU * self.peaks() as f64 / length).powi(2);
            Some((damped.determinant(), (shares, state, damped)))
        };
        let sample = |index: u32| {
            let share = f64::from(index) / f64::from(SAMPLES);
            (share, at(share).map_or(f64::NAN, |(determinant, _)| determinant))
        };
        let samples: Vec<_> = (0..=SAMPLES).map(sample).collect();
        let mut brackets: Vec<_> =
            samples.array_windows().filter(|[a, b]| a.1 * b.1 < 0.0).collect();
        brackets.sort_by(|a, b| (a[0].0 - shares[0]).abs().total_cmp(&(b[0].0 - shares[0]).abs()));
        brackets.into_iter().find_map(|&bracket| {
            let (_, (shares, state, damped)) = root(bracket, at)?;
            let units = &self.scales.spans;
            let scaled =
                damped.map_with_location(|row, column, entry| entry * units[column] / units[row]);
            let singular = scaled.svd(false, true);
            let null = singular.v_t?.row(singular.singular_values.imin()).into_owned();
            let height = RIPPLE * null[self.watched].signum();
            let size = self.first_size(shares, None);
            let ripple = self.sampled(Vector2::zeros(), size, |place, species| {
                height * null[species] * units[species] * (PI * place).cos()
            });
            let guess =
                self.sampled(shares, size, |_, species| state.values[species]).plus(1.0, &ripple);
            let held = [Metric::at(self, &guess).dual(&ripple)];
            self.corrected(guess, &held)
        })
    }
}
