//! The shapes in a solid: the Minkowski functionals of its phases, and how they are aligned.
//!
//! The surface between the phases is summed over the links of the mesh that cross it. Links along
//! an axis cross a unit of area |n| times, with n the normal's part along that axis. So a weight of
//! |n| for each crossing adds up to the area, in any orientation. Curvatures come from the field's
//! own derivatives there (Goldman, Comput. Aided Geom. Des. 22, 632, 2005).

use std::f64::consts::PI;

use nalgebra::{Matrix3, Vector3};

use super::phases::Phases;
use super::shape::finite;
use super::space::along;
use super::{Shape, Space};

/// A piece is round if its surface is this nearly a sphere's: under three times as long as wide.
const ROUND: f64 = 0.8;
/// It must also fill this much of what such a surface could hold, which a hollow shell does not.
const FULL: f64 = 0.5;

/// The derivatives at a point reach this many spacings.
const REACH: usize = 2;
/// A piece is also judged by its surface away from the faces of the box, if that is this share of it.
const CLEAR: f64 = 0.4;

/// Those of one piece or of a whole phase, in mesh spacings. A wall is no part of the surface.
#[derive(Clone, Copy, Default)]
struct Functionals {
    volume: f64,
    surface: f64,
    /// The integrals of the mean and the Gaussian curvature.
    mean: f64,
    gaussian: f64,
}

impl Functionals {
    /// Judged by the curvature of this `part` of its surface. Both ratios are 1 for a ball, and for
    /// the part of one that walls leave.
    fn is_round_by(&self, part: &Self) -> bool {
        let radius = 3.0 * self.volume / self.surface;
        part.mean > 0.0
            && part.gaussian * part.surface > ROUND * part.mean.powi(2)
            && part.gaussian * radius.powi(2) > FULL * part.surface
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
    /// Without what lies beside a face of the box.
    clear: Functionals,
}

impl Piece {
    /// A ball that the box cuts off its centre has a crease where it meets its mirror image, or
    /// whatever lies at the opposite face.
    fn is_round(&self) -> bool {
        let Self { whole, clear } = self;
        whole.is_round_by(whole)
            || clear.surface > CLEAR * whole.surface && whole.is_round_by(clear)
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
        outline: finite(blue.surface / (u.len() as f64).powf(2.0 / 3.0)),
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
    let smooth = smoothed(space, u);
    let slopes = space.gradient(&smooth);
    let mut pieces: Vec<_> = (phases.components.iter())
        .map(|part| Functionals { volume: part.area, ..Functionals::default() })
        .map(|whole| Piece { whole, ..Piece::default() })
        .collect();
    for (point, place) in space.mesh.places().enumerate() {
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
            let is_clear = (0..3).all(|side| {
                place[side] >= REACH
                    && place[side] + usize::from(side == axis) + REACH < space.mesh.sides()[side]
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
                if is_clear {
                    piece.clear = piece.clear.plus(&patch);
                }
            }
        }
    }
    pieces
}

/// With the weights 1, 2, 1 along each axis, so that noise does not pass for curvature.
fn smoothed(space: &Space, u: &[f32]) -> Vec<f32> {
    (0..3).fold(u.to_vec(), |values, axis| {
        let blend = |(place, own): ([usize; 3], &f32)| {
            let [before, after] = space.either_side(&values, place, axis);
            own.midpoint(before.midpoint(after))
        };
        space.mesh.places().zip(&values).map(blend).collect()
    })
}

/// The gradient and the second derivatives at a point.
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

/// The mean and the Gaussian curvature of a level set, given its Hessian over its slope. The mesh
/// cannot show a radius under one spacing, so a neck that is about to break counts as no sharper.
fn curvatures(normal: &Vector3<f64>, bending: &Matrix3<f64>) -> [f64; 2] {
    let onto_surface = Matrix3::identity() - normal * normal.transpose();
    let operator = onto_surface * bending * onto_surface;
    let mean = operator.trace() / 2.0;
    let spread = (operator.norm_squared() / 2.0 - mean * mean).max(0.0).sqrt();
    let [most, least] = [mean + spread, mean - spread].map(|curvature| curvature.clamp(-1.0, 1.0));
    [most.midpoint(least), most * least]
}

/// From the second moments of the structure factor, which are those of the gradient: 1 for parallel
/// sheets, 1/4 for parallel tubes, and 0 where no direction stands out.
fn anisotropy(gradient: &[[f32; 3]]) -> f64 {
    let slopes = gradient.iter().map(|&slope| Vector3::from(slope).cast::<f64>());
    let moments: Matrix3<f64> = slopes.map(|slope| slope * slope.transpose()).sum();
    (3.0 * moments.symmetric_eigenvalues().max() / moments.trace() - 1.0) / 2.0
}
