//! A profile as a function of position: interpolation, norms, and the choice of its mesh.

use std::f64::consts::TAU;

use super::problem::{DomainKind, Problem, StateVector};

/// The number of points on each side of the centre of a finite-difference stencil.
pub(super) const STENCIL_RADIUS: usize = 4;
pub(super) const MIN_POINTS: usize = 24;
pub(super) const MAX_POINTS: usize = 4000;
/// A profile is resolved if its eighth difference is below this fraction of its height. The
/// Laplacian is then accurate to about 1e-7.
const RESOLUTION_TOLERANCE: f64 = 3e-4;
/// Near a general wall the error is of second order. There, the second difference is brought below this
/// fraction of the height, while the mesh has fewer points than the next number.
const WALL_TOLERANCE: f64 = 1e-4;
const MOST_POINTS_FOR_WALLS: usize = 1000;
const EIGHTH_DIFFERENCE: [f64; 9] = [1.0, -8.0, 28.0, -56.0, 70.0, -56.0, 28.0, -8.0, 1.0];
/// An unbounded domain is wide enough if the profile varies by less than this fraction of its
/// height over the outer quarter.
const TAIL_TOLERANCE: f64 = 1e-4;
/// A mesh or a domain grows by this factor at a time.
pub(super) const REFINEMENT_FACTOR: f64 = 1.4;
/// A species is flat if its height is below this, in scaled units.
pub(super) const FLAT_HEIGHT: f64 = 1e-6;

/// The number of mesh points, and the radius at which an unbounded domain is truncated.
pub(super) type MeshSize = (usize, f64);

impl Problem {
    /// The value of one species at a mesh point or a ghost point. Ghost values are even
    /// reflections, or odd reflections about the Dirichlet values `walls` if there are any.
    pub(super) fn value_or_ghost(
        &self,
        point: &StateVector,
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

    /// The value of one species at `x = share * extent`, by Lagrange interpolation through the
    /// eight nearest points.
    fn interpolated(&self, point: &StateVector, walls: &[f64], share: f64, species: usize) -> f64 {
        let place = share.min(1.0) * self.points(point) as f64 - 0.5;
        let first = place.floor() as isize + 1 - STENCIL_RADIUS as isize;
        // No reflection is smooth across a general wall, so the nodes then stay inside.
        let last_first = (self.points(point) - 2 * STENCIL_RADIUS) as isize;
        let first = if self.has_general_walls() { first.clamp(0, last_first) } else { first };
        let nodes = first..first + 2 * STENCIL_RADIUS as isize;
        let term = |node: isize| {
            let others = nodes.clone().filter(|&other| other != node);
            let weight: f64 =
                others.map(|other| (place - other as f64) / (node - other) as f64).product();
            weight * self.value_or_ghost(point, walls, node, species)
        };
        nodes.clone().map(term).sum()
    }

    /// The values of one species, in the model's units, at `x = share * extent` for each of
    /// `shares`.
    pub fn profile(
        &self,
        point: &StateVector,
        species: usize,
        shares: impl Iterator<Item = f64>,
    ) -> Vec<f64> {
        let (walls, unit) = (self.discretisation(point).walls, self.scales.spans[species]);
        shares.map(|share| unit * self.interpolated(point, &walls, share, species)).collect()
    }

    /// The minimum, maximum, mean and central value of a species, in the model's units.
    pub fn levels(&self, point: &StateVector, species: usize) -> [f64; 4] {
        let centre = if self.is_between_walls() { 0.5 } else { 0.0 };
        let ends = self.profile(point, species, [centre, 0.0, 1.0].into_iter());
        let values = self.values_of(point, species).map(|value| value * self.scales.spans[species]);
        let [min, max] = [f64::min, f64::max]
            .map(|pick| values.clone().chain(ends.clone()).fold(f64::NAN, pick));
        let mean = self.integral(point, values) / self.integral(point, std::iter::repeat(1.0));
        [min, max, mean, ends[0]]
    }

    /// In an unbounded domain, the L2 norm of the watched species minus its far-field value. In any
    /// other, the root mean square of that species.
    pub fn norm(&self, point: &StateVector) -> f64 {
        let squares = |of: &StateVector| {
            self.integral(point, self.values_of(of, self.watched).map(|value| value * value))
        };
        let square = match self.domain {
            DomainKind::Open => squares(&self.deviation(point)),
            _ => squares(point) / self.integral(point, std::iter::repeat(1.0)),
        };
        self.scales.spans[self.watched] * square.sqrt()
    }

    /// Integrates by the midpoint rule, with the volume element `2 dx`, `2 pi r dr` or
    /// `4 pi r^2 dr`.
    fn integral(&self, point: &StateVector, values: impl Iterator<Item = f64>) -> f64 {
        let (discretisation, power) = (self.discretisation(point), self.geometry as usize - 1);
        let shell = |index| {
            [2.0, TAU, 2.0 * TAU][power] * discretisation.position(index).powi(power as i32)
        };
        (0..discretisation.points)
            .zip(values)
            .map(|(index, value)| shell(index) * discretisation.dx * value)
            .sum()
    }

    /// Interpolates `point` onto another mesh. For a direction, pass zeros as `walls`.
    pub(super) fn resampled(
        &self,
        point: &StateVector,
        walls: &[f64],
        size: MeshSize,
    ) -> StateVector {
        let stretch = if self.domain == DomainKind::Open { size.1 / point.radius } else { 1.0 };
        self.sampled(point.shares, size, |share, species| {
            self.scales.spans[species] * self.interpolated(point, walls, share * stretch, species)
        })
    }

    pub(super) fn values_of<'a>(
        &self,
        point: &'a StateVector,
        species: usize,
    ) -> impl Iterator<Item = f64> + Clone + use<'a> {
        point.values.as_slice()[species..].iter().copied().step_by(self.species())
    }

    /// The maximum of a species minus its minimum, in scaled units.
    pub(super) fn height(&self, point: &StateVector, species: usize) -> f64 {
        let values = self.values_of(point, species);
        values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
    }

    /// The height of the species that varies most.
    pub(super) fn amplitude(&self, point: &StateVector) -> f64 {
        (0..self.species()).map(|species| self.height(point, species)).fold(0.0, f64::max)
    }

    /// The profile minus its background, which is the far-field value in an unbounded domain and
    /// the mean in any other.
    pub(super) fn deviation(&self, point: &StateVector) -> StateVector {
        let level = |species| {
            let values = self.values_of(point, species);
            match self.domain {
                DomainKind::Open => values.last().unwrap_or_default(),
                _ => values.sum::<f64>() / self.points(point) as f64,
            }
        };
        let levels: Vec<_> = (0..self.species()).map(level).collect();
        let values =
            point.values.map_with_location(|entry, _, value| value - levels[entry % levels.len()]);
        StateVector { values, shares: [0.0; 2].into(), radius: point.radius }
    }

    /// A finer mesh or a wider domain, if this point needs one.
    pub(super) fn refined_size(&self, point: &StateVector) -> Option<MeshSize> {
        let (points, walls) = (self.points(point), self.discretisation(point).walls);
        let (mut is_underresolved, mut is_too_narrow) = (false, false);
        for species in 0..self.species() {
            let height = self.height(point, species).max(FLAT_HEIGHT);
            let at = |index: usize| {
                self.value_or_ghost(
                    point,
                    &walls,
                    index as isize - STENCIL_RADIUS as isize,
                    species,
                )
            };
            let difference = |first: usize| {
                EIGHTH_DIFFERENCE
                    .iter()
                    .zip(first..)
                    .map(|(weight, index)| weight * at(index))
                    .sum::<f64>()
            };
            let margin = if self.has_general_walls() { 2 * STENCIL_RADIUS } else { 0 };
            is_underresolved |= (margin..points - margin)
                .any(|first| difference(first).abs() > RESOLUTION_TOLERANCE * height);
            let bends = |first: usize| {
                (at(first) - 2.0 * at(first + 1) + at(first + 2)).abs() > WALL_TOLERANCE * height
            };
            let mut near_walls =
                (0..margin).flat_map(|it| [it, points - 3 - it]).map(|it| it + STENCIL_RADIUS);
            is_underresolved |= points < MOST_POINTS_FOR_WALLS && near_walls.any(bends);
            let departs = |index: usize| {
                (at(index + STENCIL_RADIUS) - at(points - 1 + STENCIL_RADIUS)).abs()
                    > TAIL_TOLERANCE * height
            };
            is_too_narrow |=
                self.domain == DomainKind::Open && (3 * points / 4..points).any(departs);
        }
        let [finer, wider] = [is_underresolved, is_too_narrow]
            .map(|grows| if grows { REFINEMENT_FACTOR } else { 1.0 });
        (is_underresolved || is_too_narrow)
            .then_some(((points as f64 * finer * wider) as usize, point.radius * wider))
    }
}
