//! Finding the first steady state from a field that the user gives.

use nalgebra::Vector2;

use super::problem::{DomainKind, Problem, StateVector};
use super::search::MIN_PATTERN_HEIGHT;
use crate::domain::{Field, Grid};

/// Beyond the end of the ray, the guess decays exponentially to the background. The decay length is
/// this fraction of the ray's length.
const TAIL_DECAY_FRACTION: f64 = 0.3;

/// Returns whether the peaks of a species are maxima rather than minima, and the midrange value
/// that separates them from the background.
fn peaks_of(values: &[f64]) -> (bool, f64) {
    let [low, high] = [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick));
    let level = low.midpoint(high);
    // The peaks are the maxima unless at least 60% of the values are high, so a sine wave has
    // maxima.
    (5 * values.iter().filter(|&&value| value > level).count() < 3 * values.len(), level)
}

/// The number of peaks around a periodic line.
pub(super) fn count_peaks(values: &[f64]) -> usize {
    let (_, level) = peaks_of(values);
    let next = values.iter().cycle().skip(1);
    values.iter().zip(next).filter(|&(&before, &after)| before <= level && after > level).count()
}

/// A ray from the centre of the pattern, along one axis of a field.
struct Ray<'a> {
    field: &'a Field,
    grid: &'a Grid,
    /// The origin of the ray, in mesh spacings.
    centre: [f64; 3],
    axis: usize,
}

impl Ray<'_> {
    /// The value at a distance along the ray. Interpolation is linear along the ray, and takes the
    /// nearest mesh point across it.
    fn value(&self, distance: f64, species: usize) -> f64 {
        let (mesh, along) = (self.field.mesh, self.centre[self.axis] + distance / self.grid.dx());
        let at = |index: f64| {
            let mut place = self.centre.map(f64::round);
            place[self.axis] = index;
            let fold = |axis: usize| {
                self.grid.boundary[axis].fold(place[axis] as isize, mesh.sides()[axis])
            };
            self.field.species(species)[mesh.point([0, 1, 2].map(fold))]
        };
        at(along.floor()) + (along - along.floor()) * (at(along.floor() + 1.0) - at(along.floor()))
    }

    /// The distance from the centre over which `holds` is true of the species' value, up to half of
    /// the domain. The `direction` is 1 or -1.
    fn reach(&self, direction: f64, species: usize, mut holds: impl FnMut(f64) -> bool) -> f64 {
        let distances =
            (1..=self.field.mesh.sides()[self.axis] / 2).map(|step| step as f64 * self.grid.dx());
        distances
            .take_while(|&distance| holds(self.value(direction * distance, species)))
            .last()
            .unwrap_or(0.0)
    }
}

impl Problem {
    /// The steady state that is near `field`, if one is.
    pub(super) fn near_field(
        &self,
        field: &Field,
        grid: &Grid,
        shares: Vector2<f64>,
    ) -> Option<StateVector> {
        let guess = self.guess(field, grid, shares);
        let is_flat = self.height(&guess, self.watched) < MIN_PATTERN_HEIGHT;
        let may_be_flat = is_flat && self.domain != DomainKind::Open;
        let is_near =
            |found: &StateVector| may_be_flat || !is_flat && self.resembles(&guess, found);
        let found = self.damped_newton(guess.clone()).filter(is_near);
        self.refine_until_resolved(
            found.or_else(|| self.pseudo_transient(guess.clone()).filter(is_near))?,
        )
    }

    fn guess(&self, field: &Field, grid: &Grid, shares: Vector2<f64>) -> StateVector {
        let values = field.species(self.watched);
        let (are_high, level) = peaks_of(values);
        let excess = |value: f64| if are_high { value - level } else { level - value };
        let top =
            (0..values.len()).max_by(|&a, &b| excess(values[a]).total_cmp(&excess(values[b])));
        let mut ray = Ray {
            field,
            grid,
            centre: field.mesh.place(top.unwrap_or(0)).map(|index| index as f64),
            axis: 0,
        };
        // Find the centre of the highest peak, and the axis along which that peak is narrowest.
        let mut widths = [f64::INFINITY; 3];
        for axis in (0..3).filter(|&axis| field.mesh.sides()[axis] > 1) {
            ray.axis = axis;
            let [back, forth] = [-1.0, 1.0]
                .map(|direction| ray.reach(direction, self.watched, |value| excess(value) > 0.0));
            ray.centre[axis] += (forth - back) / 2.0 / grid.dx();
            widths[axis] = back + forth;
        }
        ray.axis = (0..3).min_by(|&a, &b| widths[a].total_cmp(&widths[b])).unwrap_or(0);
        if self.is_between_walls() {
            ray.centre[ray.axis] = -0.5;
        }

        let end = self.trough(&ray, excess);
        let states = self.states(shares);
        let distance = |values: &[f64]| {
            let gap = |species: usize| {
                (values[species] - ray.value(end, species)) / self.scales.spans[species]
            };
            // Between closely spaced spots only the watched species comes near its background
            // value, so it gets most of the weight.
            (0..values.len())
                .map(|species| {
                    gap(species).abs() * if species == self.watched { 100.0 } else { 1.0 }
                })
                .sum::<f64>()
        };
        let background =
            states.iter().min_by(|a, b| distance(&a.values).total_cmp(&distance(&b.values)));
        let (points, radius) = self.initial_mesh_size(shares, background);
        let radius = radius.max(2.0 * widths[ray.axis].min(end));
        let extent = self.extent(&self.sampled(shares, (0, radius), |_, _| 0.0));
        let size = (points.max((extent / grid.dx()).min(600.0) as usize), radius);
        // A row or a line between walls is stretched to the length that was asked for.
        let own_extent = match self.domain {
            _ if self.is_between_walls() => grid.sides()[ray.axis],
            DomainKind::Row(peaks) => grid.sides()[ray.axis] / (2 * peaks) as f64,
            _ => extent,
        };
        self.sampled(shares, size, |place, species| {
            let distance = place * own_extent;
            match background.filter(|_| self.domain == DomainKind::Open && distance > end) {
                Some(state) => {
                    let left = (-(distance - end) / (TAIL_DECAY_FRACTION * end)).exp();
                    state.values[species] + left * (ray.value(end, species) - state.values[species])
                }
                None => ray.value(distance, species),
            }
        })
    }

    /// The distance from the centre of the peak to the first trough outside it.
    fn trough(&self, ray: &Ray, excess: impl Fn(f64) -> f64) -> f64 {
        let mut lowest = f64::INFINITY;
        ray.reach(1.0, self.watched, |value| {
            let is_falling = excess(value) <= lowest || lowest > 0.0;
            lowest = lowest.min(excess(value));
            is_falling
        })
    }
}
