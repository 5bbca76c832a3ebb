//! A point's profile as a function: its values anywhere, its size, and the mesh that it needs.

use std::f64::consts::TAU;

use super::equations::REACH;
use super::problem::{Domain, Point, Problem};

pub(super) const FEWEST_POINTS: usize = 24;
pub(super) const MOST_POINTS: usize = 4000;
/// A profile is resolved while its eighth difference is under this share of its height. The
/// Laplacian is then right to about 1e-7.
const ROUGH: f64 = 3e-4;
const EIGHTH_DIFFERENCE: [f64; 9] = [1.0, -8.0, 28.0, -56.0, 70.0, -56.0, 28.0, -8.0, 1.0];
/// An open domain is wide enough while its outer quarter varies by less than this share of the height.
const TAIL: f64 = 1e-4;
/// A mesh or a domain grows by this factor at a time.
pub(super) const GROWTH: f64 = 1.4;
/// A species that varies less than this, in its unit, is flat.
pub(super) const FLAT: f64 = 1e-6;

/// The number of points, and where an open domain is cut off.
pub(super) type Size = (usize, f64);

impl Problem {
    /// One species at a mesh point, which may lie beyond an end. `walls` are those of its setting.
    pub(super) fn continued(
        &self,
        point: &Point,
        walls: &[f64],
        index: isize,
        species: usize,
    ) -> f64 {
        let points = self.points(point) as isize;
        let (mirrored, is_at_wall) = match index {
            ..0 => (-1 - index, self.is_between_walls()),
            _ if index >= points => (2 * points - 1 - index, true),
            _ => (index, false),
        };
        let value = point.values[mirrored as usize * self.species() + species];
        walls.get(species).filter(|_| is_at_wall).map_or(value, |wall| 2.0 * wall - value)
    }

    /// One species at a share of the extent, by a polynomial through eight points.
    fn interpolated(&self, point: &Point, walls: &[f64], share: f64, species: usize) -> f64 {
        let place = share.min(1.0) * self.points(point) as f64 - 0.5;
        let first = place.floor() as isize + 1 - REACH as isize;
        let nodes = first..first + 2 * REACH as isize;
        let term = |node: isize| {
            let others = nodes.clone().filter(|&other| other != node);
            let weight: f64 =
                others.map(|other| (place - other as f64) / (node - other) as f64).product();
            weight * self.continued(point, walls, node, species)
        };
        nodes.clone().map(term).sum()
    }

    /// One species in the model's own units, at these shares of the extent.
    pub fn profile(
        &self,
        point: &Point,
        species: usize,
        shares: impl Iterator<Item = f64>,
    ) -> Vec<f64> {
        let (walls, unit) = (self.setting(point).walls, self.scales.spans[species]);
        shares.map(|share| unit * self.interpolated(point, &walls, share, species)).collect()
    }

    /// A species' least, greatest and mean value, and that at the centre, in the model's own units.
    pub fn levels(&self, point: &Point, species: usize) -> [f64; 4] {
        let centre = if self.is_between_walls() { 0.5 } else { 0.0 };
        let ends = self.profile(point, species, [centre, 0.0, 1.0].into_iter());
        let values = self.values_of(point, species).map(|value| value * self.scales.spans[species]);
        let [min, max] = [f64::min, f64::max]
            .map(|pick| values.clone().chain(ends.clone()).fold(f64::NAN, pick));
        let mean = self.integral(point, values) / self.integral(point, std::iter::repeat(1.0));
        [min, max, mean, ends[0]]
    }

    /// The L2 norm of the watched species: of a lone pattern above its background, and otherwise
    /// as a root mean square.
    pub fn norm(&self, point: &Point) -> f64 {
        let squares = |of: &Point| {
            self.integral(point, self.values_of(of, self.watched).map(|value| value * value))
        };
        let square = match self.domain {
            Domain::Open => squares(&self.departure(point)),
            _ => squares(point) / self.integral(point, std::iter::repeat(1.0)),
        };
        self.scales.spans[self.watched] * square.sqrt()
    }

    /// Over both sides of a line's centre, or over a disc or a ball.
    fn integral(&self, point: &Point, values: impl Iterator<Item = f64>) -> f64 {
        let (setting, power) = (self.setting(point), self.geometry as usize - 1);
        let shell =
            |index| [2.0, TAU, 2.0 * TAU][power] * setting.position(index).powi(power as i32);
        (0..setting.points)
            .zip(values)
            .map(|(index, value)| shell(index) * setting.dx * value)
            .sum()
    }

    /// The same on another mesh. A direction has `walls` of zero.
    pub(super) fn resampled(&self, point: &Point, walls: &[f64], size: Size) -> Point {
        let stretch = if self.domain == Domain::Open { size.1 / point.radius } else { 1.0 };
        self.sampled(point.shares, size, |share, species| {
            self.scales.spans[species] * self.interpolated(point, walls, share * stretch, species)
        })
    }

    pub(super) fn values_of<'a>(
        &self,
        point: &'a Point,
        species: usize,
    ) -> impl Iterator<Item = f64> + Clone + use<'a> {
        point.values.as_slice()[species..].iter().copied().step_by(self.species())
    }

    /// From a species' least value to its greatest.
    pub(super) fn height(&self, point: &Point, species: usize) -> f64 {
        let values = self.values_of(point, species);
        values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
    }

    /// The height of the species that varies most.
    pub(super) fn amplitude(&self, point: &Point) -> f64 {
        (0..self.species()).map(|species| self.height(point, species)).fold(0.0, f64::max)
    }

    /// The pattern alone: less what lies far away in an open domain, and otherwise less the mean.
    pub(super) fn departure(&self, point: &Point) -> Point {
        let level = |species| {
            let values = self.values_of(point, species);
            match self.domain {
                Domain::Open => values.last().unwrap_or_default(),
                _ => values.sum::<f64>() / self.points(point) as f64,
            }
        };
        let levels: Vec<_> = (0..self.species()).map(level).collect();
        let values =
            point.values.map_with_location(|entry, _, value| value - levels[entry % levels.len()]);
        Point { values, shares: [0.0; 2].into(), radius: point.radius }
    }

    /// A finer mesh or a wider domain, if this point needs one.
    pub(super) fn better_size(&self, point: &Point) -> Option<Size> {
        let (points, walls) = (self.points(point), self.setting(point).walls);
        let (mut is_rough, mut is_cramped) = (false, false);
        for species in 0..self.species() {
            let height = self.height(point, species).max(FLAT);
            let at = |index: usize| {
                self.continued(point, &walls, index as isize - REACH as isize, species)
            };
            let difference = |first: usize| {
                EIGHTH_DIFFERENCE
                    .iter()
                    .zip(first..)
                    .map(|(weight, index)| weight * at(index))
                    .sum::<f64>()
            };
            is_rough |= (0..points).any(|first| difference(first).abs() > ROUGH * height);
            let departs =
                |index: usize| (at(index + REACH) - at(points - 1 + REACH)).abs() > TAIL * height;
            is_cramped |= self.domain == Domain::Open && (3 * points / 4..points).any(departs);
        }
        let [finer, wider] = [is_rough, is_cramped].map(|grows| if grows { GROWTH } else { 1.0 });
        (is_rough || is_cramped)
            .then_some(((points as f64 * finer * wider) as usize, point.radius * wider))
    }
}
