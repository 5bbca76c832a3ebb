//! The values of every species on a mesh.

use std::borrow::Cow;
use std::slice::{ChunksExact, ChunksExactMut};

use nalgebra::{DMatrix, DVector};

use super::{Mesh, Precision, Region};
use crate::model::Total;

/// Converts values to float32, the precision in which fields are measured and drawn.
pub(crate) fn narrowed(values: &[f64]) -> Vec<f32> {
    values.iter().map(|&value| value as f32).collect()
}

/// The values of every species on a mesh. They are kept in float64, which represents a field of
/// either precision exactly.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    pub mesh: Mesh,
    /// One species after another, each in row-major order.
    pub values: Vec<f64>,
}

impl Field {
    /// A field in which species i has the value `levels[i]` everywhere.
    pub fn uniform(mesh: Mesh, levels: &[f64]) -> Self {
        let mut values = Vec::with_capacity(levels.len() * mesh.points());
        levels.iter().for_each(|&level| values.resize(values.len() + mesh.points(), level));
        Self { mesh, values }
    }

    pub fn species(&self, index: usize) -> &[f64] {
        &self.values[index * self.mesh.points()..][..self.mesh.points()]
    }

    pub fn species_mut(&mut self, index: usize) -> &mut [f64] {
        &mut self.values[index * self.mesh.points()..][..self.mesh.points()]
    }

    pub fn each_species(&self) -> ChunksExact<'_, f64> {
        self.values.chunks_exact(self.mesh.points())
    }

    pub fn each_species_mut(&mut self) -> ChunksExactMut<'_, f64> {
        self.values.chunks_exact_mut(self.mesh.points())
    }

    /// The values at the points inside a `region`, as a field on a line.
    pub fn within(&self, region: Option<&Region>) -> Cow<'_, Self> {
        let Some(region) = region else { return Cow::Borrowed(self) };
        let values = self.each_species().flat_map(|values| region.select(values)).collect();
        Cow::Owned(Self { mesh: Mesh::plane(region.count, 1), values })
    }

    pub fn means(&self) -> Vec<f64> {
        self.each_species().map(|values| values.iter().sum::<f64>() / values.len() as f64).collect()
    }

    /// Gives the conserved sums their `totals`, where a point stands for the volume `volume(point)`.
    /// Each species that `is_free` changes by `|u| sum over k of λ_k c_k`, where c_k is the sign of its
    /// weight in sum k. So what is zero stays zero, and one sum of concentrations is simply scaled.
    pub fn fit_totals(
        &mut self,
        totals: &[Total],
        is_free: &[bool],
        volume: impl Fn(usize) -> f64,
    ) {
        if totals.is_empty() {
            return;
        }
        let volumes: Vec<_> = (0..self.mesh.points()).map(volume).collect();
        let mean = |values: &[f64], of: fn(f64) -> f64| {
            values.iter().zip(&volumes).map(|(value, volume)| of(*value) * volume).sum::<f64>()
                / volumes.iter().sum::<f64>()
        };
        let count = is_free.len();
        let weights =
            DMatrix::from_fn(totals.len(), count, |sum, species| totals[sum].weights[species]);
        let means = DVector::from_fn(count, |species, _| mean(self.species(species), |it| it));
        let sizes = DVector::from_fn(count, |it, _| {
            f64::from(is_free[it]) * mean(self.species(it), f64::abs)
        });
        let shares = DMatrix::from_fn(count, totals.len(), |it, sum| match weights[(sum, it)] {
            0.0 => 0.0,
            weight => f64::from(is_free[it]) * weight.signum(),
        });
        let lacks = DVector::from_fn(totals.len(), |sum, _| totals[sum].value) - &weights * means;
        let Some(factors) = (weights * DMatrix::from_diagonal(&sizes) * &shares).lu().solve(&lacks)
        else {
            return;
        };
        for (values, factor) in self.each_species_mut().zip(&(shares * factors)) {
            values.iter_mut().for_each(|value| *value += factor * value.abs());
        }
    }

    /// One species in float32.
    pub fn narrow(&self, species: usize) -> Vec<f32> {
        narrowed(self.species(species))
    }

    /// A value that float32 cannot hold counts as infinite.
    pub fn is_finite(&self) -> bool {
        self.values.iter().all(|&value| (value as f32).is_finite())
    }

    pub fn round(&mut self, precision: Precision) {
        self.values.iter_mut().for_each(|value| *value = precision.round(*value));
    }

    /// The two-dimensional slice of a three-dimensional field at `index` along `axis`. The slice's
    /// axes are the other two, in their order.
    pub fn slice(&self, axis: usize, index: usize) -> Self {
        let mut sides = self.mesh.sides();
        sides[axis] = 1;
        let point = |mut place: [usize; 3]| {
            place[axis] = index;
            self.mesh.point(place)
        };
        let points: Vec<_> = Mesh::from(sides).places().map(point).collect();
        let values = self.each_species().flat_map(|all| points.iter().map(|&point| all[point]));
        sides[axis..].rotate_left(1);
        Self { mesh: sides.into(), values: values.collect() }
    }

    /// Interpolates the field linearly onto another mesh of the same domain.
    pub fn resampled(&self, mesh: Mesh) -> Self {
        // For each new point, this gives the two old points around it and the weight of the second.
        let beside = |new: usize, old: usize| -> Vec<(usize, usize, f64)> {
            let places = (0..new).map(|index| (index as f64 + 0.5) * old as f64 / new as f64 - 0.5);
            let between = |place: f64| {
                let before = place as usize;
                (before, (before + 1).min(old - 1), place.max(0.0).fract())
            };
            places.map(between).collect()
        };
        let [columns, rows, slices] =
            [0, 1, 2].map(|axis| beside(mesh.sides()[axis], self.mesh.sides()[axis]));
        let blend = |(before, after, weight): (usize, usize, f64), at: &dyn Fn(usize) -> f64| {
            let first = at(before);
            if weight == 0.0 { first } else { first + weight * (at(after) - first) }
        };
        let mut values = Vec::new();
        for old in self.each_species() {
            let in_column = |x, y, z| blend(slices[z], &|z| old[self.mesh.point([x, y, z])]);
            let value = |[x, y, z]: [usize; 3]| {
                blend(columns[x], &|x| blend(rows[y], &|y| in_column(x, y, z)))
            };
            values.extend(mesh.places().map(value));
        }
        Self { mesh, values }
    }

    /// Repeats each value (nearest-neighbour interpolation) to fill a mesh whose sides are
    /// multiples of this one's.
    pub fn upsampled(&self, mesh: Mesh) -> Self {
        let (old, new) = (self.mesh.sides(), mesh.sides());
        let source = |place: [usize; 3]| {
            self.mesh.point([0, 1, 2].map(|axis| place[axis] * old[axis] / new[axis]))
        };
        let each = self.each_species();
        let values = each.flat_map(|values| mesh.places().map(|place| values[source(place)]));
        Self { mesh, values: values.collect() }
    }
}
