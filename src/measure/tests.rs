//! Synthetic fields whose features are known.

use std::f64::consts::{PI, TAU};

use super::*;

/// The side of the domain, unless a test says otherwise.
const LENGTH: f64 = 2.0;
const RADIUS: f64 = 0.035;

/// A field that is given at every place and time.
pub(crate) struct Scene<F> {
    pub side: usize,
    pub length: f64,
    pub boundary: Boundary,
    pub u: F,
}

pub(crate) fn scene<F: Fn(f64, f64, f64) -> f64>(u: F) -> Scene<F> {
    Scene { side: 200, length: LENGTH, boundary: Boundary::Periodic, u }
}

impl<F: Fn(f64, f64, f64) -> f64> Scene<F> {
    fn frame(&self, time: f64) -> Vec<f32> {
        let place = |index: usize| (index as f64 + 0.5) * self.length / self.side as f64;
        let value = |point| (self.u)(place(point % self.side), place(point / self.side), time);
        (0..self.side.pow(2)).map(|point| value(point) as f32).collect()
    }

    /// The features of frames that lie 20 apart, up to `span`.
    pub fn watched(&self, span: usize) -> Features {
        let mesh = Mesh::square(self.side);
        let frames: Vec<_> = (0..=span).step_by(20).flat_map(|t| self.frame(t as f64)).collect();
        let last = &frames[frames.len() - mesh.points()..];
        Analyser::new(mesh, self.length / self.side as f64, self.boundary.into())
            .measure(last, &History::of_frames(&frames, mesh, 20.0, 20.0))
    }

    fn shape(&self) -> Shape {
        self.watched(0).shape
    }
}

/// A profile that is blue where `depth` is positive and red where it is negative, with a tanh edge.
pub(crate) fn blue_within(depth: f64) -> f64 {
    0.65 - 0.35 * (depth / 0.012).tanh()
}

/// The distance from the nearest multiple of `period`.
pub(crate) fn wrapped(offset: f64, period: f64) -> f64 {
    (offset - period * (offset / period).round()).abs()
}

/// The distance from the nearest site of a lattice of 14 by 16 that is hexagonal to 1%.
pub(crate) fn from_lattice(x: f64, y: f64) -> f64 {
    let (across, up) = (LENGTH / 14.0, LENGTH / 8.0);
    let from_rectangular = |x, y| wrapped(x, across).hypot(wrapped(y, up));
    from_rectangular(x, y).min(from_rectangular(x + across / 2.0, y + up / 2.0))
}

/// The distance from a line of this `length` that leaves the origin at this `angle`.
fn from_arm(x: f64, y: f64, angle: f64, length: f64) -> f64 {
    let along = (x * angle.cos() + y * angle.sin()).clamp(0.0, length);
    (x - along * angle.cos()).hypot(y - along * angle.sin())
}

/// The radius at which a soft shape of [`RADIUS`] crosses the level between the two phases.
fn cut_radius(shape: &Shape) -> f64 {
    let level = shape.blue_level.unwrap().midpoint(shape.red_level.unwrap());
    RADIUS + 0.012 * ((level - 0.65) / 0.35).atanh()
}

#[track_caller]
fn assert_near(value: Option<f64>, expected: f64, tolerance: f64) {
    let value = value.unwrap();
    assert!((value - expected).abs() <= tolerance, "{value} is not {expected} +- {tolerance}");
}

#[test]
fn a_plane_wave_has_its_wavelength_and_perfect_stripe_order() {
    let features = scene(|x, y, _| 0.6 + 0.2 * (PI * (12.0 * x + 5.0 * y)).sin()).watched(0);
    assert_near(features.u_mean, 0.6, 1e-6);
    assert_near(features.u_std, 0.2 / 2f64.sqrt(), 1e-6);
    let shape = features.shape;
    assert_near(shape.wavelength, LENGTH / 13.0, 1e-4);
    assert_near(shape.sharpness, 1.0, 1e-4);
    assert_near(shape.stripe_order, 1.0, 1e-3);
    assert_near(shape.blue_fraction, 0.5, 0.01);
    assert_near(shape.blue_level, 0.6 - 0.4 / PI, 0.003);
    assert_near(shape.red_level, 0.6 + 0.4 / PI, 0.003);
    assert_near(shape.blue_width, LENGTH / 26.0, 1e-3);
    assert_near(shape.red_width, LENGTH / 26.0, 1e-3);
    assert_near(shape.mesh_noise, 0.0, 1e-6);
    // Finite differences make a wavelength of 15 spacings appear 0.5% longer.
    assert_near(shape.detail_points, 1.005 * 200.0 / 13.0, 0.05);
    // The wave winds around the torus as one band, which has no ends.
    assert_eq!([shape.blue_components, shape.blue_euler, shape.tips], [1.0, 0.0, 0.0].map(Some));
}

#[test]
fn two_equal_waves_an_octave_apart_are_half_sharp() {
    let waves = scene(|x, y, _| 0.6 + 0.1 * ((8.0 * PI * x).sin() + (16.0 * PI * y).sin()));
    assert_near(waves.shape().sharpness, 0.5, 1e-4);
}

#[test]
fn a_lattice_of_spots_is_counted_across_the_wrap() {
    let shape = scene(|x, y, _| blue_within(RADIUS - from_lattice(x, y))).shape();
    assert_eq!([shape.blue_components, shape.blue_euler], [Some(224.0); 2]);
    assert_eq!([shape.red_components, shape.red_euler], [Some(1.0), Some(-224.0)]);
    assert_eq!([shape.spot_share, shape.hole_share, shape.tips], [1.0, 0.0, 0.0].map(Some));
    assert_near(shape.blue_largest, 1.0 / 224.0, 5e-4);
    assert_near(shape.red_largest, 1.0, 0.0);
    assert_near(shape.blue_fraction, 224.0 * PI * (cut_radius(&shape) / LENGTH).powi(2), 0.01);
    assert_near(shape.elongation, 1.0, 0.05);
    assert_near(shape.hex_order, 1.0, 0.02);
    assert_near(shape.stripe_order, 0.0, 0.1);
    assert_near(shape.wavelength, LENGTH / 16.0, 0.002);
}

#[test]
fn holes_mirror_spots_and_a_square_lattice_has_little_hexagonal_order() {
    let holes = scene(|x, y, _| blue_within(from_lattice(x, y) - RADIUS)).shape();
    assert_eq!([holes.red_components, holes.hole_share], [Some(224.0), Some(1.0)]);
    assert_eq!([holes.blue_components, holes.blue_euler], [Some(1.0), Some(-224.0)]);
    assert_near(holes.hex_order, 1.0, 0.02);
    let square = scene(|x, y, _| blue_within(RADIUS - wrapped(x, 0.2).hypot(wrapped(y, 0.2))));
    assert!(square.shape().hex_order.unwrap() < 0.4);
}

#[test]
fn walls_cut_what_the_wrap_joins() {
    let corner = |x, y, _| blue_within(0.2 - wrapped(x, LENGTH).hypot(wrapped(y, LENGTH)));
    assert_eq!(scene(corner).shape().blue_components, Some(1.0));
    let walled = Scene { boundary: Boundary::Neumann, ..scene(corner) }.shape();
    assert_eq!([walled.blue_components, walled.blue_euler], [Some(4.0); 2]);
}

#[test]
fn worms_forks_and_loops_have_their_tips_and_junctions_at_any_angle() {
    for turn in [0.0, 0.4, PI / 4.0] {
        let star = |arms: u32| {
            let arm = move |x: f64, y: f64, index| {
                from_arm(x - 1.0, y - 1.0, turn + TAU * f64::from(index) / f64::from(arms), 0.5)
            };
            let nearest = move |x, y| (0..arms).map(|index| arm(x, y, index)).fold(9.0, f64::min);
            scene(move |x, y, _| blue_within(RADIUS - nearest(x, y))).shape()
        };
        let (worm, fork) = (star(2), star(3));
        assert_eq!([worm.tips, worm.junctions, worm.spot_share], [2.0, 0.0, 0.0].map(Some));
        assert_eq!([fork.tips, fork.junctions], [3.0, 1.0].map(Some));
        let radius = cut_radius(&worm);
        let (perimeter, area) = (2.0 + TAU * radius, 2.0 * radius + PI * radius * radius);
        let widths = perimeter.powi(2) / (4.0 * area);
        assert_near(worm.elongation, widths / PI, 0.4);
        assert_near(worm.tip_rate, 2.0 / widths, 0.015);
        assert_near(worm.euler_rate, 1.0 / widths, 0.008);
        assert_near(fork.junction_rate, 1.0 / (1.5 * widths), 0.006);
    }
    let ring = scene(|x, y, _| blue_within(RADIUS - ((x - 1.0).hypot(y - 1.0) - 0.5).abs()));
    let ring = ring.shape();
    assert_eq!([ring.tips, ring.junctions, ring.blue_euler], [Some(0.0); 3]);
    assert_eq!(ring.red_components, Some(2.0));
}

#[test]
fn an_edge_has_its_width_and_leaves_the_rest_flat() {
    let shape = Scene { side: 400, ..scene(|x, _, _| blue_within(0.5 - (x - 1.0).abs())) }.shape();
    // For a tanh of scale s, the step over the slope weighted by its square is 2.5 s.
    assert_near(shape.edge_width, 2.5 * 0.012, 0.002);
    assert_near(shape.edge_points, 6.0, 0.4);
    assert_near(shape.domain_edges, LENGTH / 0.03, 4.0);
    assert_near(shape.flat_share, 0.955, 0.01);
}

#[test]
fn shapes_do_not_depend_on_the_mesh_or_the_domain() {
    let spots = |x, y, _| blue_within(RADIUS - from_lattice(x, y));
    let values = |shape: Shape| {
        let Shape { wavelength, sharpness, blue_fraction, blue_width, edge_width, .. } = shape;
        [wavelength, sharpness, blue_fraction, blue_width, edge_width, shape.hex_order]
    };
    let base = values(Scene { side: 300, ..scene(spots) }.shape());
    for (side, length) in [(500, LENGTH), (450, 1.5 * LENGTH)] {
        let other = values(Scene { side, length, ..scene(spots) }.shape());
        for (other, base) in other.into_iter().zip(base.map(Option::unwrap)) {
            assert_near(other, base, 0.05 * base);
        }
    }
}

#[test]
fn a_flat_field_has_no_shape_and_a_checkerboard_is_mesh_noise() {
    assert_eq!(scene(|x, _, _| 0.4 + 0.001 * x).shape(), Shape::default());
    let board = scene(|x, y, _| 0.4 + 0.1 * (100.0 * PI * x).sin() * (100.0 * PI * y).sin());
    let board = board.shape();
    assert_near(board.mesh_noise, 1.0, 1e-6);
    assert_eq!(board.wavelength, None);
}

#[test]
fn an_oscillation_has_its_period_and_activity() {
    let beat = |_, _, time: f64| 0.4 + 0.1 * (TAU * time / 310.0).sin();
    let motion = Scene { side: 32, ..scene(beat) }.watched(5000).motion;
    assert_eq!(motion.observed_time, Some(5000.0));
    assert_near(motion.period, 310.0, 3.0);
    assert_near(motion.periodicity, 1.0, 0.03);
    assert_near(motion.recurrence, 1.0, 0.01);
    assert_near(motion.activity, 0.4 / 310.0, 3e-5);
    assert_near(motion.u_time_mean, 0.4, 0.002);
    assert_near(motion.fluctuation, 1.0, 0.01);
    assert_near(motion.persistence, 0.0, 1e-6);
    assert_near(motion.retracing, 5000.0 * 0.4 / 310.0 / (beat(0.0, 0.0, 5000.0) - 0.4), 2.0);
}

#[test]
fn shares_of_the_domain_that_are_active_and_bare() {
    let thirds = |x: f64, _, time: f64| match x {
        ..0.5 => 0.5 + 0.2 * (time / 40.0).sin(),
        ..1.5 => 0.3,
        _ => 1.0,
    };
    let motion = Scene { side: 32, ..scene(thirds) }.watched(2000).motion;
    assert_eq!([motion.active_share, motion.bare_share], [Some(0.25); 2]);
}

#[test]
fn steady_growth_is_not_fluctuation() {
    let growing = |x: f64, _, time: f64| 0.6 + (0.1 + 2e-5 * time) * (8.0 * PI * x).sin();
    let motion = Scene { side: 64, ..scene(growing) }.watched(5000).motion;
    assert_near(motion.spread_rate, 4f64.ln() / 5000.0, 1e-7);
    assert_near(motion.retracing, 1.0, 1e-3);
    assert_near(motion.fluctuation, 0.0, 0.01);
    assert_near(motion.turnover, 0.1 / (0.07f64 / 3.0).sqrt(), 0.005);
    assert_near(motion.persistence, 0.0225 / (0.07 / 3.0), 0.005);
    assert_eq!(motion.drift_speed, None);
}

#[test]
fn a_rigid_drift_has_its_speed_in_any_direction_however_slow_or_far() {
    for (speed, angle) in [(1e-6, 0.0f64), (1.5e-5, 0.7), (1.5e-5, PI), (2e-3, 4.0)] {
        let glider = move |x: f64, y: f64, time: f64| {
            let [x, y] = [x - speed * time * angle.cos(), y - speed * time * angle.sin()];
            0.3 + 0.5 * (-(wrapped(x, 2.0) / 0.2).powi(2) - (wrapped(y, 2.0) / 0.1).powi(2)).exp()
        };
        let motion = Scene { side: 64, ..scene(glider) }.watched(2000).motion;
        assert_near(motion.drift_speed, speed, 0.01 * speed);
        assert_near(motion.rigidity, 1.0, 0.01);
    }
}
