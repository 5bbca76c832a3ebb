//! Shapes in three dimensions: the Minkowski functionals of the phases, and their anisotropy.
//!
//! Integrals over the interface are sums over the mesh edges that cross it. A unit area with normal
//! n is crossed by `|n_i|` edges along axis i. Each crossing gets the weight `|n_i|`, so the
//! weights add up to `sum n_i^2 = 1` in any orientation. Curvatures come from the derivatives of
//! the field at the crossing (Goldman, Comput. Aided Geom. Des. 22, 632, 2005).

use std::f64::consts::PI;

use nalgebra::{Matrix3, Vector3};

use super::features::finite;
use super::phases::Phases;
use super::space::along;
use super::{Shape, Space};

/// A component is round if `K S / H^2` exceeds this, where S is its surface area and H and K are
/// the integrals of the mean and the Gaussian curvature. It is then less than three times as long
/// as it is wide.
const MIN_SPHERICITY: f64 = 0.8;
/// A round component must also have `K r^2 / S` above this, with `r = 3 V / S` for a volume V. This
/// excludes hollow shells.
const MIN_FULLNESS: f64 = 0.5;

/// The derivatives at a point use values up to this many mesh spacings away.
const STENCIL_RADIUS: usize = 2;
/// Roundness is also tested on the surface away from the faces of the box, if that is more than
/// this fraction of the whole surface.
const MIN_INTERIOR_SURFACE: f64 = 0.4;

/// The Minkowski functionals of a component or of a whole phase, with lengths in mesh spacings.
/// Walls do not count as surface.
#[derive(Clone, Copy, Default)]
struct Functionals {
    volume: f64,
    surface: f64,
    /// The integrals of the mean and the Gaussian curvature.
    mean: f64,
    gaussian: f64,
}

impl Functionals {
    /// Tests roundness with the curvatures of this `part` of the surface. Both ratios are 1 for a
    /// ball, and for a half, quarter or eighth of a ball at walls.
    fn is_round_by(&self, part: &Self) -> bool {
        let radius = 3.0 * self.volume / self.surface;
        part.mean > 0.0
            && part.gaussian * part.surface > MIN_SPHERICITY * part.mean.powi(2)
            && part.gaussian * radius.powi(2) > MIN_FULLNESS * part.surface
    }

    fn plus(self, other: &Self) -> Self {
        Self {
            volume: self.volume + other.volume,
            surface: self.surface + other.surface,
            mean: self.mean + other.mean,
            gaussian: self.gaussian + other.gaussian,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Piece {
    whole: Functionals,
    /// The same without the surface that lies near a face of the box.
    interior: Functionals,
}

impl Piece {
    /// A ball that the box cuts off centre has a crease where it meets its mirror image or the
    /// opposite face. The second test leaves that crease out.
    fn is_round(&self) -> bool {
        let Self { whole, interior } = self;
        whole.is_round_by(whole)
            || interior.surface > MIN_INTERIOR_SURFACE * whole.surface
                && whole.is_round_by(interior)
    }
}

pub(super) fn add(
    space: &Space,
    u: &[f32],
    phases: &Phases,
    gradient: &[[f32; 3]],
    shape: Shape,
) -> Shape {
    let pieces = pieces(space, u, phases);
    let of_phase = |blue: bool| {
        let all = pieces.iter().zip(&phases.components);
        all.filter(move |(_, part)| part.blue == blue).map(|(piece, _)| piece)
    };
    let [blue, red] = [true, false].map(|blue| {
        of_phase(blue).fold(Functionals::default(), |sum, piece| sum.plus(&piece.whole))
    });
    let round = |blue| {
        of_phase(blue)
            .filter(|piece| piece.is_round())
            .fold(0.0, |sum, piece| sum + piece.whole.volume)
    };
    let largest = |blue| of_phase(blue).map(|piece| piece.whole.volume).fold(0.0, f64::max);
    let [blue_width, red_width] = [blue, red].map(|phase| 2.0 * phase.volume / blue.surface);
    let dx = space.dx;
    Shape {
        blue_largest: finite(largest(true) / blue.volume),
        red_largest: finite(largest(false) / red.volume),
        blue_width: finite(blue_width * dx),
        red_width: finite(red_width * dx),
        spot_share: finite(round(true) / blue.volume),
        hole_share: finite(round(false) / red.volume),
        outline: finite(blue.surface / (space.select(u).len() as f64).powf(2.0 / 3.0)),
        plateau: shape.edge_points.and_then(|edge| finite(blue_width.min(red_width) / edge)),
        minkowski_volume: Some(blue.volume * dx.powi(3)),
        minkowski_surface: finite(blue.surface * dx.powi(2)),
        minkowski_curvature: finite(blue.mean * dx),
        minkowski_euler: finite(blue.gaussian / (4.0 * PI)),
        anisotropy: finite(anisotropy(gradient)),
        ..shape
    }
}

/// The functionals of each component.
fn pieces(space: &Space, u: &[f32], phases: &Phases) -> Vec<Piece> {
    // Noise must not look like curvature.
    let (smooth, is_deep) = (space.smoothed(u), space.deeper_than(STENCIL_RADIUS as u32));
    let slopes = space.gradient(&smooth);
    let mut pieces: Vec<_> = (phases.components.iter())
        .map(|part| Functionals { volume: part.area, ..Functionals::default() })
        .map(|whole| Piece { whole, ..Piece::default() })
        .collect();
    for (point, place) in space.mesh.places().enumerate().filter(|it| space.is_inside(it.0)) {
        for axis in 0..3 {
            let is_across = |&next: &usize| phases.owners[next] != phases.owners[point];
            let Some(next) = space.neighbour(place, along(axis, 1)).filter(is_across) else {
                continue;
            };
            let share = f64::from((phases.threshold - u[point]) / (u[next] - u[point]));
            let [here, there] = [point, next].map(|end| derivatives(space, &smooth, &slopes, end));
            let slope = here.0.lerp(&there.0, share);
            let Some(normal) = slope.try_normalize(0.0) else { continue };
            let hessian = here.1 + (there.1 - here.1) * share;
            let [mean, gaussian] = curvatures(&normal, &(hessian / slope.norm()));
            let area = normal[axis].abs();
            let is_interior = is_deep(point)
                && (0..3).all(|side| {
                    place[side] >= STENCIL_RADIUS
                        && place[side] + usize::from(side == axis) + STENCIL_RADIUS
                            < space.mesh.sides()[side]
                });
            for end in [point, next] {
                let outward = if u[end] < phases.threshold { 1.0 } else { -1.0 };
                let piece = &mut pieces[phases.owners[end] as usize];
                let patch = Functionals {
                    volume: 0.0,
                    surface: area,
                    mean: area * outward * mean,
                    gaussian: area * gaussian,
                };
                piece.whole = piece.whole.plus(&patch);
                if is_interior {
                    piece.interior = piece.interior.plus(&patch);
                }
            }
        }
    }
    pieces
}

/// The gradient and the Hessian at a point, by central differences.
fn derivatives(
    space: &Space,
    u: &[f32],
    slopes: &[[f32; 3]],
    point: usize,
) -> (Vector3<f64>, Matrix3<f64>) {
    let place = space.mesh.place(point);
    let second = |first: usize, second: usize| {
        if first == second {
            let [before, after] = space.either_side(u, place, first);
            return (before - u[point]) + (after - u[point]);
        }
        let slope = |by| slopes[space.neighbour(place, along(first, by)).unwrap_or(point)][second];
        (slope(1) - slope(-1)) / 2.0
    };
    (Vector3::from(slopes[point]).cast(), Matrix3::from_fn(second).cast())
}

/// The mean and the Gaussian curvature of a level set, from its normal and `Hessian / |gradient|`.
/// The mesh cannot resolve a radius below one spacing, so the principal curvatures are clamped to
/// that.
fn curvatures(normal: &Vector3<f64>, scaled_hessian: &Matrix3<f64>) -> [f64; 2] {
    let onto_surface = Matrix3::identity() - normal * normal.transpose();
    let operator = onto_surface * scaled_hessian * onto_surface;
    let mean = operator.trace() / 2.0;
    let spread = (operator.norm_squared() / 2.0 - mean * mean).max(0.0).sqrt();
    let [most, least] = [mean + spread, mean - spread].map(|curvature| curvature.clamp(-1.0, 1.0));
    [most.midpoint(least), most * least]
}

/// Returns `(3 m / trace(M) - 1) / 2`, where m is the largest eigenvalue of the structure tensor
/// `M = sum grad(u) grad(u)^T`. It is 1 for lamellae, 1/4 for parallel cylinders, and 0 for an
/// isotropic pattern.
fn anisotropy(gradient: &[[f32; 3]]) -> f64 {
    let slopes = gradient.iter().map(|&slope| Vector3::from(slope).cast::<f64>());
    let moments: Matrix3<f64> = slopes.map(|slope| slope * slope.transpose()).sum();
    (3.0 * moments.symmetric_eigenvalues().max() / moments.trace() - 1.0) / 2.0
}
