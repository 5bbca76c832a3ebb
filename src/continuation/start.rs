//! The first steady state, from a field that the user gives.

use nalgebra::Vector2;

use super::problem::{Domain, Point, Problem};
use super::profile::FEWEST_POINTS;
use super::search::FAINTEST;
use crate::domain::{Field, Grid};

/// Beyond a cut, the pattern fades into the background over this share of the cut's length.
const FADING: f64 = 0.3;

/// Whether a species' peaks are its high values, and the level that parts them from the rest.
fn peaks_of(values: &[f64]) -> (bool, f64) {
    let [low, high] = [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick));
    let level = low.midpoint(high);
    // A wave that is about even is taken by its crests.
    (5 * values.iter().filter(|&&value| value > level).count() < 3 * values.len(), level)
}

/// The number of peaks around a periodic line.
pub(super) fn count_peaks(values: &[f64]) -> usize {
    let (_, level) = peaks_of(values);
    let next = values.iter().cycle().skip(1);
    values.iter().zip(next).filter(|&(&before, &after)| before <= level && after > level).count()
}

/// A ray from the centre of the pattern, along one axis of a field.
struct Cut<'a> {
    field: &'a Field,
    grid: &'a Grid,
    /// In mesh spacings.
    centre: [f64; 3],
    axis: usize,
}

impl Cut<'_> {
    /// Interpolated linearly along the ray, which goes to the nearest points across it.
    fn value(&self, distance: f64, species: usize) -> f64 {
        let (mesh, along) = (self.field.mesh, self.centre[self.axis] + distance / self.grid.dx());
        let at = |index: f64| {
            let mut place = self.centre.map(f64::round);
            place[self.axis] = index;
            let fold =
                |axis: usize| self.grid.boundary.fold(place[axis] as isize, mesh.sides()[axis]);
            self.field.species(species)[mesh.point([0, 1, 2].map(fold))]
        };
        at(along.floor()) + (along - along.floor()) * (at(along.floor() + 1.0) - at(along.floor()))
    }

    /// How far the ray goes from the centre, forwards or backwards, until `holds` fails of its value.
    fn reach(&self, way: f64, species: usize, mut holds: impl FnMut(f64) -> bool) -> f64 {
        let distances =
            (1..=self.field.mesh.sides()[self.axis] / 2).map(|step| step as f64 * self.grid.dx());
        distances
            .take_while(|&distance| holds(self.value(way * distance, species)))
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
    ) -> Option<Point> {
        let guess = self.guess(field, grid, shares);
        let is_flat = self.height(&guess, self.watched) < FAINTEST;
        let may_be_flat = is_flat && self.domain != Domain::Open;
        let is_near = |found: &Point| may_be_flat || !is_flat && self.resembles(&guess, found);
        let found = self.damped(guess.clone()).filter(is_near);
        self.resolved(found.or_else(|| self.relaxed(guess.clone()).filter(is_near))?)
    }

    fn guess(&self, field: &Field, grid: &Grid, shares: Vector2<f64>) -> Point {
        let values = field.species(self.watched);
        let (are_high, level) = peaks_of(values);
        let excess = |value: f64| if are_high { value - level } else { level - value };
        let top =
            (0..values.len()).max_by(|&a, &b| excess(values[a]).total_cmp(&excess(values[b])));
        let mut cut = Cut {
            field,
            grid,
            centre: field.mesh.place(top.unwrap_or(0)).map(|index| index as f64),
            axis: 0,
        };
        // The middle of the highest piece, and the axis along which it is narrowest.
        let mut widths = [f64::INFINITY; 3];
        for axis in (0..3).filter(|&axis| field.mesh.sides()[axis] > 1) {
            cut.axis = axis;
            let [back, forth] =
                [-1.0, 1.0].map(|way| cut.reach(way, self.watched, |value| excess(value) > 0.0));
            cut.centre[axis] += (forth - back) / 2.0 / grid.dx();
            widths[axis] = back + forth;
        }
        cut.axis = (0..3).min_by(|&a, &b| widths[a].total_cmp(&widths[b])).unwrap_or(0);
        if self.is_between_walls() {
            cut.centre[cut.axis] = -0.5;
        }

        let end = self.trough(&cut, excess);
        let states = self.states(shares);
        let distance = |values: &[f64]| {
            let gap = |species: usize| {
                (values[species] - cut.value(end, species)) / self.scales.spans[species]
            };
            // Between crowded spots only the watched species comes near its background.
            (0..values.len())
                .map(|species| {
                    gap(species).abs() * if species == self.watched { 100.0 } else { 1.0 }
                })
                .sum::<f64>()
        };
        let background =
            states.iter().min_by(|a, b| distance(&a.values).total_cmp(&distance(&b.values)));
        let (points, radius) = self.first_size(shares, background);
        let radius = radius.max(2.0 * widths[cut.axis].min(end));
        let extent = self.extent(&self.sampled(shares, (0, radius), |_, _| 0.0));
        let size =
            (points.max(FEWEST_POINTS).max((extent / grid.dx()).min(600.0) as usize), radius);
        // A row or a line between walls is stretched to the length that was asked for.
        let own_extent = match self.domain {
            _ if self.is_between_walls() => grid.sides()[cut.axis],
            Domain::Row(peaks) => grid.sides()[cut.axis] / (2 * peaks) as f64,
            _ => extent,
        };
        self.sampled(shares, size, |place, species| {
            let distance = place * own_extent;
            match background.filter(|_| self.domain == Domain::Open && distance > end) {
                Some(state) => {
                    let left = (-(distance - end) / (FADING * end)).exp();
                    state.values[species] + left * (cut.value(end, species) - state.values[species])
                }
                None => cut.value(distance, species),
            }
        })
    }

    /// How far the pattern falls from its centre before the next one rises.
    fn trough(&self, cut: &Cut, excess: impl Fn(f64) -> f64) -> f64 {
        let mut lowest = f64::INFINITY;
        cut.reach(1.0, self.watched, |value| {
            let is_falling = excess(value) <= lowest || lowest > 0.0;
            lowest = lowest.min(excess(value));
            is_falling
        })
    }
}
