//! Linear theory on a bounded domain, where a perturbation is a sum of the Laplacian's eigenfunctions.

use std::f64::consts::PI;

use super::{Peak, Stability, State};
use crate::domain::{Grid, Random, Rim, Side};
use crate::model::Model;

/// A shape's eigenvalues are found on a mesh of at most this many points, up to this number of them.
const MOST_POINTS: usize = 1 << 16;
const MOST_MODES: usize = 160;
/// The Lanczos steps for each point along the longest side.
const STEPS_PER_POINT: usize = 10;
/// A Ritz value has converged if the last tenth of the steps has moved it by less than this share.
const CONVERGED: f64 = 1e-5;

impl Model {
    /// For each side, whether it fixes the perturbation of every species that diffuses, or else closes it.
    /// It is `None` if they differ or have other conditions, since they then share no eigenfunctions.
    pub fn fixed_sides(&self) -> Option<[bool; 7]> {
        let mut are_fixed = [false; 7];
        for &side in &self.walls.sides {
            let mut kinds =
                (0..self.species.len()).filter(|&it| self.walls.orders[it] > 0).map(|species| {
                    let condition = self.walls.condition(species, side);
                    let across = side.end().map_or(0..3, |(axis, _)| axis..axis + 1);
                    let is_carried = self.linear[species]
                        .keys()
                        .any(|(powers, _)| across.clone().any(|it| powers.along[it] % 2 == 1));
                    match condition.value {
                        _ if is_carried => None,
                        Some(_) => condition.slope.is_none().then_some(true),
                        None => condition.is_closed(&self.graph).then_some(false),
                    }
                });
            let first = kinds.next().unwrap_or(Some(false))?;
            are_fixed[side as usize] = kinds.all(|it| it == Some(first)).then_some(first)?;
        }
        Some(are_fixed)
    }

    /// The wavenumbers q, in rising order, for which -q^2 is an eigenvalue of the Laplacian on a cell's
    /// domain. They include the lowest, and for a box all up to `highest`.
    pub fn wavenumbers_on(
        &self,
        grid: &Grid,
        parameters: &[f64],
        highest: f64,
    ) -> Option<Vec<f64>> {
        let are_fixed = self.fixed_sides()?;
        if self.shape.is_some() {
            let mut meshes = [grid.mesh].into_iter().chain(grid.mesh.smaller());
            let grid = &Grid { mesh: meshes.find(|it| it.points() <= MOST_POINTS)?, ..*grid };
            let geometry = self.geometry(grid, parameters)?;
            let values =
                geometry.eigenvalues.get_or_init(|| lowest_eigenvalues(&geometry.rim, are_fixed));
            return Some(values.iter().map(|value| value.sqrt() / grid.dx()).collect());
        }
        let mut squares = vec![0.0];
        for axis in (0..3).filter(|&axis| grid.mesh.sides()[axis] > 1) {
            // Between walls, half a wave fits, or a quarter if only one of them is fixed.
            let step =
                PI / grid.sides()[axis] * if grid.boundary[axis].has_walls() { 1.0 } else { 2.0 };
            let first = (f64::from(are_fixed[2 * axis]) + f64::from(are_fixed[2 * axis + 1])) / 2.0;
            let own = Vec::from_iter(
                (0..(highest / step) as u32 + 2).map(|it| (first + f64::from(it)) * step),
            );
            squares = squares.iter().flat_map(|sum| own.iter().map(move |q| sum + q * q)).collect();
        }
        squares.sort_by(f64::total_cmp);
        squares.dedup();
        Some(squares.into_iter().map(f64::sqrt).collect())
    }
}

/// The lowest distinct eigenvalues of minus the discrete Laplacian of a shape, times dx^2, by the method
/// of Lanczos. Without reorthogonalisation it makes spurious values too, which never converge (Cullum
/// and Willoughby, J. Comput. Phys. 44, 329, 1981).
fn lowest_eigenvalues(rim: &Rim, are_fixed: [bool; 7]) -> Vec<f64> {
    let sides = rim.region.mesh.sides();
    let at_wall = |(axis, by): (usize, isize)| {
        2.0 * f64::from(sides[axis] > 1 && are_fixed[2 * axis + usize::from(by > 0)])
    };
    let rows = rim.laplacian(are_fixed[Side::Rim as usize], at_wall);
    let mut random = Random::new(0, 0);
    let (mut before, mut now) =
        (vec![0.0; rows.len()], Vec::from_iter(rows.iter().map(|_| random.normal())));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    // Each entry has a diagonal element of the tridiagonal matrix, and the element that precedes it.
    let mut tridiagonal = Vec::new();
    let (mut norm, steps) = (dot(&now, &now).sqrt(), STEPS_PER_POINT * rim.region.mesh.longest());
    while tridiagonal.len() < steps && norm > 1e-10 {
        now.iter_mut().for_each(|it| *it /= norm);
        for (((diagonal, neighbours), own), next) in rows.iter().zip(&now).zip(&mut before) {
            let others =
                neighbours.iter().map(|&(at, weight)| f64::from(weight) * now[at as usize]);
            *next = diagonal * own - others.sum::<f64>() - norm * *next;
        }
        let along = dot(&before, &now);
        before.iter_mut().zip(&now).for_each(|(next, own)| *next -= along * own);
        tridiagonal.push([along, if tridiagonal.is_empty() { 0.0 } else { norm }]);
        std::mem::swap(&mut before, &mut now);
        norm = dot(&now, &now).sqrt();
    }
    let earlier = if tridiagonal.len() < steps {
        &tridiagonal[..]
    } else {
        &tridiagonal[..steps - steps / 10]
    };
    let has_converged = |value: &f64| {
        let margin = CONVERGED * value.abs() + 1e-11;
        count_below(earlier, value + margin) > count_below(earlier, value - margin)
    };
    let nth = |index: usize| {
        let halved = |[low, high]: [f64; 2], _| match low.midpoint(high) {
            middle if count_below(&tridiagonal, middle) > index => [low, middle],
            middle => [middle, high],
        };
        (0..48).fold([-1.0, 63.0], halved)[0]
    };
    let values = (0..MOST_MODES.min(tridiagonal.len())).map(nth).filter(has_converged);
    let mut values = Vec::from_iter(values.map(|value| if value < 1e-11 { 0.0 } else { value }));
    values.dedup_by(|later, first| *later - *first <= CONVERGED * *first);
    values
}

/// How many eigenvalues of a symmetric tridiagonal matrix are below `bound`, by its Sturm sequence.
fn count_below(matrix: &[[f64; 2]], bound: f64) -> usize {
    let pivots = matrix.iter().scan(1.0, |pivot: &mut f64, [diagonal, beside]| {
        *pivot = diagonal - bound - beside * beside / *pivot;
        Some(*pivot)
    });
    pivots.filter(|pivot| *pivot < 0.0).count()
}

impl State {
    /// The stability and the fastest-growing mode, if only these `wavenumbers` fit the domain.
    pub fn on_modes(&self, wavenumbers: &[f64]) -> (Stability, Peak) {
        let (unbounded, whole) = (self.stability(), self.peak());
        let at = |&q: &f64| match self.peak_at(q) {
            peak if q == 0.0 && self.conserved > 0 && unbounded.is_stable_without_transport() => {
                Peak { growth: 0.0, ..peak }
            }
            peak => peak,
        };
        // Growth that rises with q for ever is reached by modes beyond any list.
        let peaks =
            Vec::from_iter(wavenumbers.iter().map(at).chain(whole.q.is_none().then_some(whole)));
        let best =
            peaks.iter().copied().max_by(|a, b| a.growth.total_cmp(&b.growth)).unwrap_or(whole);
        let has_stationary =
            peaks.iter().any(|it| it.growth > 0.0 && it.frequency <= 1e-9 * it.growth);
        let stability = match unbounded {
            Stability::Stable | Stability::Neutral if best.growth >= whole.growth => unbounded,
            _ if best.growth < 0.0 => Stability::Stable,
            _ if best.growth == 0.0 => Stability::Neutral,
            Stability::TuringHopf if !has_stationary => Stability::Hopf,
            other => other,
        };
        (stability, best)
    }
}
