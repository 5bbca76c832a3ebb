//! Tests of the patterns of synthetic fields. Simulated fields are tested through the command line.

use std::f64::consts::TAU;

use super::Dynamics::*;
use super::Pattern::*;
use super::*;
use crate::domain::{Boundary, Mesh};
use crate::measure::tests::{from_lattice, wrapped};
use crate::measure::{Analyser, History, Peaks, range, unit_of};

const PLANE: Mesh = Mesh::plane(160, 160);
const LINE: Mesh = Mesh::plane(400, 1);
const SAMPLES: usize = 60;

type Scene = fn(f64, f64, f64) -> f64;

/// Measures and labels a scene on a domain of side 2, observed for a time of 60. Lengths, times and
/// values are all multiplied by `unit`. Unless that is 1, the values are also shifted by `10 *
/// unit`.
fn watched(mesh: Mesh, boundary: Boundary, unit: f64, u: Scene) -> (Features, Label) {
    let place = |index: usize| (index as f64 + 0.5) * 2.0 / mesh.nx as f64;
    let value = |index: usize| {
        let (point, time) = (index % mesh.points(), index / mesh.points());
        let value = u(place(point % mesh.nx), place(point / mesh.nx), time as f64);
        (unit * (value + if unit == 1.0 { 0.0 } else { 10.0 })) as f32
    };
    let frames: Vec<_> = (0..(SAMPLES + 1) * mesh.points()).map(value).collect();
    let (last, [low, high]) = (&frames[SAMPLES * mesh.points()..], range(&frames));
    let size = unit_of(range(last), high - low);
    let history = History::of_last(&frames, mesh, unit, 1, SAMPLES);
    let analyser = Analyser::new(mesh, 2.0 * unit / mesh.nx as f64, boundary.into());
    let features = analyser.measure_in(size, Peaks::High, last, &history);
    let label = label(&features, size, FieldExtent { is_wanted: false, mesh, length: 2.0 * unit });
    (features, label)
}

fn assert_named(mesh: Mesh, boundary: Boundary, cases: &[(Pattern, Dynamics, Scene)]) {
    for &(pattern, dynamics, scene) in cases {
        for unit in [1.0, 1e-6, 1e3] {
            let (_, label) = watched(mesh, boundary, unit, scene);
            assert_eq!(
                (label.name, label.dynamics),
                (Some(pattern), Some(dynamics)),
                "{unit}: {label:?}"
            );
        }
    }
}

fn within(depth: f64) -> f64 {
    (depth / 0.018).tanh()
}

fn spiral(x: f64, y: f64, time: f64) -> f64 {
    let (radius, angle) = ((x - 1.0).hypot(y - 1.0), (y - 1.0).atan2(x - 1.0));
    (radius / 0.05).tanh() * (angle + TAU * (radius / 0.25 - time / 12.3)).sin()
}

#[test]
fn lasting_patterns_in_a_plane() {
    assert_named(
        PLANE,
        Boundary::Periodic,
        &[
            (Spots, Steady, |x, y, _| within(0.04 - from_lattice(x, y))),
            (Holes, Steady, |x, y, _| within(from_lattice(x, y) - 0.04)),
            (Stripes, Steady, |x, y, _| (TAU * (3.0 * x + 4.0 * y)).sin()),
            (Mixed, Steady, |x, y, _| {
                within(if y < 1.0 {
                    0.045 - from_lattice(x, y)
                } else {
                    0.03 - wrapped(x, 1.0 / 6.0)
                })
            }),
            (Foam, Steady, |x, y, _| within(0.025 - wrapped(x, 0.5).min(wrapped(y, 0.5)))),
            (Localised, Steady, |x, y, _| within(0.05 - (x - 1.0).hypot(y - 1.0))),
            (Spots, Moving, |x, y, time| within(0.04 - from_lattice(x - 0.005 * time, y))),
            (Spots, Oscillating, |x, y, time| {
                within(0.04 + 0.005 * (time / 2.0).sin() - from_lattice(x, y))
            }),
            (Front, Moving, |x, y, time| within(0.4 + 0.002 * time - (x - 1.0).hypot(y - 1.0))),
        ],
    );
}

#[test]
fn flat_fields_and_waves() {
    assert_named(
        PLANE,
        Boundary::Neumann,
        &[
            (Uniform, Steady, |_, _, _| 3.0),
            (Uniform, Oscillating, |_, _, time| (time / 2.0).sin()),
            (Uniform, Oscillating, |x, _, time| (time / 2.0 + 0.1 * (TAU * x).cos()).sin()),
            (Uniform, Unsettled, |_, _, time| time),
            (Waves, Moving, spiral),
            (Waves, Oscillating, |x, _, time| (TAU * 3.0 * x).cos() * (time / 2.0).sin()),
            (Unclassified, Unsettled, |x, _, time| (TAU * 3.0 * x).cos() * (time / 60.0).exp()),
        ],
    );
}

#[test]
fn patterns_on_a_line() {
    assert_named(
        LINE,
        Boundary::Periodic,
        &[
            (Periodic, Steady, |x, _, _| within(0.03 - wrapped(x, 0.2))),
            (Periodic, Oscillating, |x, _, time| {
                within(0.04 + 0.005 * (time / 2.0).sin() - wrapped(x, 0.2))
            }),
            (Localised, Steady, |x, _, _| within(0.03 - wrapped(x - 1.0, 2.0))),
            (Localised, Moving, |x, _, time| within(0.03 - wrapped(x - 0.01 * time, 2.0))),
            (Waves, Moving, |x, _, time| (TAU * (4.0 * x - time / 11.0)).sin()),
        ],
    );
    assert_named(
        LINE,
        Boundary::Neumann,
        &[(Front, Moving, |x, _, time| within(0.5 + 0.01 * time - x))],
    );
}

#[test]
fn tips_are_counted_and_speeds_measured() {
    let motion = |mesh, scene| watched(mesh, Boundary::Neumann, 1.0, scene).0.motion;
    let (one, ring) = (
        motion(PLANE, spiral),
        motion(PLANE, |x, y, time| (TAU * ((x - 1.0).hypot(y - 1.0) / 0.25 - time / 12.3)).sin()),
    );
    assert_eq!([one.spiral_tips, ring.spiral_tips], [Some(1.0), Some(0.0)]);
    let front = motion(LINE, |x, _, time| within(0.5 + 0.01 * time - x));
    for (speed, exact, tolerance) in
        [(ring.wave_speed, 0.25 / 12.3, 0.02), (front.wave_speed, 0.01, 1e-4)]
    {
        assert!((speed.unwrap() / exact - 1.0).abs() < tolerance, "{speed:?} is not {exact}");
    }
}
