//! Tests on three-dimensional shapes whose names and Minkowski functionals are known.

use std::f64::consts::{PI, TAU};

use nalgebra::{Rotation3, Vector3};

use super::Pattern::*;
use super::*;
use crate::domain::{Boundary, Mesh};
use crate::measure::{Analyser, History, Peaks};

const SIDE: usize = 48;
/// In mesh spacings.
const PERIOD: f64 = 14.0;

type Vec3d = Vector3<f64>;

fn measured(boundary: Boundary, dx: f64, value: impl Fn(Vec3d) -> f64) -> Features {
    let mesh = Mesh::from([SIDE; 3]);
    let at =
        |place: [usize; 3]| Vec3d::from(place.map(|index| index as f64 + 0.5 - SIDE as f64 / 2.0));
    let values: Vec<_> = mesh.places().map(|place| value(at(place)) as f32).collect();
    Analyser::new(mesh, dx, boundary.into()).measure_in(1.0, Peaks::High, &values, &History::None)
}

/// The function is odd, so each phase fills half of the box even if the box does not hold a whole
/// number of periods.
fn lamellae(at: Vec3d) -> f64 {
    at[0].sin()
}

fn cylinders(at: Vec3d) -> f64 {
    let across = at[1] * 3f64.sqrt() / 2.0;
    at[0].cos() + (across - at[0] / 2.0).cos() + (across + at[0] / 2.0).cos()
}

fn bcc(at: Vec3d) -> f64 {
    let [x, y, z] = [0, 1, 2].map(|axis| (at[axis] / 2f64.sqrt()).cos());
    (x * y + y * z + z * x).exp()
}

fn gyroid(at: Vec3d) -> f64 {
    (0..3).map(|axis| (0.7 * at[axis]).sin() * (0.7 * at[(axis + 1) % 3]).cos()).sum()
}

#[test]
fn shapes_get_their_names_and_phases_in_any_orientation() {
    let domain = FieldExtent { is_wanted: false, mesh: [SIDE; 3].into(), length: 1.0 };
    let shapes = [
        (lamellae as fn(Vec3d) -> f64, Lamellae),
        (cylinders, Tubes),
        (bcc, Spheres),
        (gyroid, Network),
    ];
    for (shape, expected) in shapes {
        for (turn, sign) in [([0.0; 3], 1.0), ([0.3, 0.9, -0.5], -1.0), ([1.2, 0.6, 0.8], 1.0)] {
            // A tilted shape is discontinuous across periodic boundaries, and is mirrored at walls.
            for boundary in [Boundary::Neumann, Boundary::Periodic] {
                let rotation = Rotation3::from_euler_angles(turn[0], turn[1], turn[2]);
                let features =
                    measured(boundary, 1.0, |at| sign * shape(rotation * at * TAU / PERIOD));
                let label = of_single_frame(&features, domain);
                assert_eq!(label.name, Some(expected), "{turn:?}, {boundary}: {label:?}");
                let phase = match expected {
                    Lamellae | Network => Phase::Both,
                    _ if sign > 0.0 => Phase::High,
                    _ => Phase::Low,
                };
                assert_eq!(Phase::of(expected, &features, Peaks::High), Some(phase), "{expected}");
            }
        }
    }
}

#[test]
fn the_functionals_of_a_ball_and_a_ring_are_those_of_geometry() {
    let (dx, radius, tube) = (0.5, 13.0, 6.0);
    let ball = measured(Boundary::Periodic, dx, |at| (radius - at.norm()).tanh());
    let ring = measured(Boundary::Periodic, dx, |at| {
        let at = Rotation3::from_euler_angles(0.4, 0.7, 0.0) * at;
        (tube - (at.xy().norm() - radius).hypot(at[2])).tanh()
    });
    let (r, a) = (radius * dx, tube * dx);
    for (shape, expected, euler) in [
        (ball.shape, [4.0 / 3.0 * PI * r.powi(3), 4.0 * PI * r * r, 4.0 * PI * r], 1.0),
        (ring.shape, [2.0 * PI * PI * r * a * a, 4.0 * PI * PI * r * a, 2.0 * PI * PI * r], 0.0),
    ] {
        let found = [shape.minkowski_volume, shape.minkowski_surface, shape.minkowski_curvature];
        for (found, expected) in found.into_iter().zip(expected) {
            assert!((found.unwrap() / expected - 1.0).abs() < 0.04, "{found:?} for {expected}");
        }
        assert!((shape.minkowski_euler.unwrap() - euler).abs() < 0.1, "{shape:?}");
        assert_eq!((shape.blue_euler, shape.blue_components), (Some(euler), Some(1.0)));
    }
}
