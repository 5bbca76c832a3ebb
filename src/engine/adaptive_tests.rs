//! The adaptive scheme on every engine: its stages against the reference, its errors against exact
//! solutions, and its steps against whatever must not change them.

use std::f64::consts::{SQRT_2, TAU};

use super::cpu::InstructionSet;
use super::equation_tests::{BOUNDARIES, Case};
use super::*;
use crate::discretise::Method;
use crate::domain::{Boundary, Grid, Integrator, Mesh, Precision, Random, Stencil};
use crate::model::Model;
use crate::model::tests::{built_in, defaults, random_model};

const PRECISIONS: [Precision; 2] = [Precision::Single, Precision::Double];

fn scheme(
    model: Model,
    mesh: Mesh,
    length: f64,
    boundary: Boundary,
    precision: Precision,
) -> Scheme {
    let grid = Grid { mesh, length, stencil: Stencil::Five.on(mesh), boundary: boundary.into() };
    Scheme { integrator: Integrator::Adaptive, precision, ..Scheme::new(model.into(), grid, 0) }
}

fn gpu(scheme: &Scheme, slots: usize) -> Option<impl StageEngine + use<>> {
    let kernels = gpu::tests::one_of_each_family(&gpu::tests::adapter()?, scheme).remove(0);
    Some(kernels.engine(slots).unwrap())
}

/// The CPU and the GPU, under error control.
fn engines(scheme: &Scheme) -> Vec<Box<dyn Engine>> {
    let gpu = gpu(scheme, 3).map(|stages| controlled(stages, scheme));
    [InstructionSet::best().engine(scheme, 1)].into_iter().chain(gpu).collect()
}

fn with_tolerance(values: &[f64], tick: f64, tolerance: f64) -> Parameters {
    Parameters { tolerance: Some(tolerance), ..Parameters::new(values.into(), tick) }
}

fn field_of(scheme: &Scheme, at: impl Fn([f64; 3]) -> Vec<f64>) -> Field {
    let (grid, at) = (&scheme.grid, &at);
    let species =
        |it: usize| (0..grid.mesh.points()).map(move |point| at(grid.position(point))[it]);
    Field { mesh: grid.mesh, values: (0..scheme.species()).flat_map(species).collect() }
}

fn distance(a: &Field, b: &Field) -> f64 {
    assert!(a.is_finite() && b.is_finite());
    a.values.iter().zip(&b.values).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

/// Advances slot 0 by `ticks`, with the next landing `more` ticks after that.
fn advance(engine: &mut dyn Engine, ticks: u32, more: u64) -> (Field, Clock) {
    let order = Order { fetch_field: true, steps_to_landing: more, ..Order::advance(0, ticks) };
    let reply = engine.run(&[order]).unwrap().remove(0);
    (reply.field.unwrap(), reply.clock.unwrap())
}

#[test]
fn stages_match_the_reference_on_random_equations() {
    let meshes = [
        [37, 21, 1],
        [1, 9, 1],
        [70, 1, 1],
        [2, 3, 1],
        [17, 2, 1],
        [19, 6, 5],
        [3, 2, 2],
        [531, 5, 1],
        [160, 210, 1],
    ];
    let cases = meshes.into_iter().flat_map(|sides| BOUNDARIES.map(|boundary| (sides, boundary)));
    for (seed, (sides, boundary)) in cases.enumerate() {
        let (model, precision) =
            (random_model(seed as u64, 1 + seed % 4), PRECISIONS[seed / 2 % 2]);
        let scheme = scheme(model, sides.into(), sides[0] as f64, boundary, precision);
        let walls = [0.9, 0.1, -0.3, 0.6, 0.0, 0.0, 0.0, 0.0];
        let parameters = Parameters { walls, ..Parameters::new(defaults(&scheme.model), 0.03) };
        let mut engines: Vec<(String, Box<dyn Engine>)> = Vec::new();
        for (set, threads) in InstructionSet::available().into_iter().zip([2, 1, 1]) {
            engines.push((set.name.into(), Box::new(set.stages(&scheme, threads))));
        }
        engines
            .extend(gpu(&scheme, 1).map(|it| ("the GPU".into(), Box::new(it) as Box<dyn Engine>)));
        Case { levels: vec![0.5; scheme.species()], scheme, parameters }
            .assert_matched_by(engines, 9);
    }
}

/// Ginzburg-Landau on a mesh with this `spacing`, and a plane wave at any time, which is exact on that mesh.
fn plane_wave(precision: Precision, spacing: f64) -> (Scheme, impl Fn(f64) -> Field) {
    let length = 32.0;
    let mesh = Mesh::plane((length / spacing) as usize, 1);
    let scheme = scheme(built_in("ginzburg-landau"), mesh, length, Boundary::Periodic, precision);
    let (q, cosine) = (TAU / length, (TAU / length * spacing).cos());
    let power = 1.0 - (1.0 - cosine) * (7.0 - cosine) / (3.0 * spacing * spacing);
    (scheme.clone(), move |time: f64| {
        field_of(&scheme, |[x, ..]| {
            let (sin, cos) = (q * x - WAVE[1] * power * time).sin_cos();
            [cos, sin].map(|part| part * power.sqrt()).into()
        })
    })
}

/// The parameters alpha and beta of that wave.
const WAVE: [f64; 2] = [0.0, 0.5];

#[test]
fn the_observed_orders_in_time_are_two_and_four() {
    for precision in PRECISIONS {
        let (scheme, exact) = plane_wave(precision, 2.0);
        let cpu: Box<dyn StageEngine> = Box::new(InstructionSet::best().stages(&scheme, 1));
        for mut engine in [cpu].into_iter().chain(gpu(&scheme, 1).map(|it| Box::new(it) as _)) {
            for (method, steps, expected) in
                [(Method::Legendre(9), 100, 2.0), (Method::CarpenterKennedy, 14, 4.0)]
            {
                let [coarse, fine] = [steps, 2 * steps].map(|steps| {
                    engine.load(0, &with_tolerance(&WAVE, 1.0, 1.0), &exact(0.0), None).unwrap();
                    for _ in 0..steps {
                        let step = method.step(0.0, 8.0 / f64::from(steps));
                        engine.attempt(&[Attempt { slot: 0, is_retry: false, step }]).unwrap();
                    }
                    engine.show(&[(0, 1.0)]).unwrap();
                    let fetch = Order { fetch_field: true, ..Order::default() };
                    distance(&engine.run(&[fetch]).unwrap().remove(0).field.unwrap(), &exact(8.0))
                });
                let order = (coarse / fine).log2();
                println!("float{precision}, {method:?}: {coarse:e}, {fine:e}, order {order}");
                assert!((order - expected).abs() < 0.15, "{method:?}: {coarse}, {fine}");
            }
        }
    }
}

#[test]
fn the_phase_of_a_wave_is_right_to_the_tolerance() {
    // The spacing decides whether diffusion is stiff, and so which family of methods is taken.
    for (precision, spacing) in PRECISIONS.into_iter().flat_map(|it| [(it, 0.1), (it, 2.0)]) {
        let (scheme, exact) = plane_wave(precision, spacing);
        for mut engine in engines(&scheme) {
            for tolerance in [4e-3, 1e-4] {
                engine.load(0, &with_tolerance(&WAVE, 1.0, tolerance), &exact(0.0), None).unwrap();
                // The wave turns through 20 radians.
                let error = distance(&advance(&mut *engine, 40, 0).0, &exact(40.0));
                assert!(error < 20.0 * tolerance, "{error} at {tolerance}");
            }
        }
    }
}

#[test]
fn the_observed_order_in_space_is_four_and_a_front_has_its_speed() {
    let errors = |nx: usize, precision, tolerance| {
        let scheme =
            scheme(built_in("nagumo"), Mesh::plane(nx, 1), 100.0, Boundary::Neumann, precision);
        let exact = |time: f64| {
            field_of(&scheme, |[x, ..]| {
                vec![1.0 / (1.0 + ((x - 35.0 - 0.2 * SQRT_2 * time) / SQRT_2).exp())]
            })
        };
        let run = |mut engine: Box<dyn Engine>| {
            engine
                .load(0, &with_tolerance(&[0.3, 1.0], 1.0, tolerance), &exact(0.0), None)
                .unwrap();
            distance(&advance(&mut *engine, 100, 0).0, &exact(100.0))
        };
        engines(&scheme).into_iter().map(run).collect::<Vec<_>>()
    };
    let [coarse, fine] = [100, 200].map(|nx| errors(nx, Precision::Double, 1e-7));
    for (coarse, fine) in coarse.into_iter().zip(fine) {
        println!("errors {coarse}, {fine}, order {}", (coarse / fine).log2());
        assert!(((coarse / fine).log2() - 4.0).abs() < 0.15, "{coarse}, {fine}");
    }
    // The front travels 28.3, and its greatest slope is 0.177.
    for error in PRECISIONS.into_iter().flat_map(|precision| errors(400, precision, 0.004)) {
        println!("speed off by {}", error / 0.177 / 28.3);
        assert!(error < 0.01 * 28.3 * 0.177, "{error}");
    }
}

fn noisy_brusselator(mesh: Mesh, boundary: Boundary) -> (Scheme, Parameters, Field) {
    let scheme =
        scheme(built_in("brusselator"), mesh, mesh.nx as f64 / 2.0, boundary, Precision::Single);
    let parameters = with_tolerance(&defaults(&scheme.model), 0.01, 0.004);
    let mut start = Field::uniform(mesh, &[4.5, 1.8]);
    Random::new(3, 0).add_noise(&mut start, 0.3);
    (scheme, Parameters { walls: [4.0, 2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], ..parameters }, start)
}

#[test]
fn neither_observing_nor_resuming_changes_a_bit() {
    for (sides, boundary) in [([20, 12, 1], Boundary::Periodic), ([9, 5, 4], Boundary::Dirichlet)] {
        let (scheme, parameters, start) = noisy_brusselator(sides.into(), boundary);
        for mut engine in engines(&scheme) {
            engine.load(0, &parameters, &start, None).unwrap();
            let unbroken = [200, 200].map(|ticks| advance(&mut *engine, ticks, 0));
            engine.load(0, &parameters, &start, None).unwrap();
            for (ticks, more) in [(1, 199), (70, 129), (129, 0), (33, 167), (1, 166), (166, 0)] {
                advance(&mut *engine, ticks, more);
                let order = Order { fetch_field: true, is_checkpoint: true, ..Order::default() };
                let Reply { field, clock, .. } = engine.run(&[order]).unwrap().remove(0);
                engine.load(0, &parameters, &field.unwrap(), None).unwrap();
                engine.set_pace(0, Pace::Resume(clock.unwrap()));
            }
            assert!(unbroken[1].1.steps > 10 && distance(&unbroken[0].0, &unbroken[1].0) > 1e-3);
            assert_eq!(advance(&mut *engine, 0, 0), unbroken[1]);
        }
    }
}

#[test]
fn an_interpolated_field_is_as_accurate_as_one_at_the_end_of_a_step() {
    let (scheme, parameters, start) = noisy_brusselator(Mesh::plane(20, 12), Boundary::Neumann);
    let tight = Parameters { tolerance: Some(1e-5), ..parameters.clone() };
    for mut engine in engines(&scheme) {
        let exact = advance_alone(&mut *engine, &tight, &start, 137).unwrap();
        engine.load(0, &parameters, &start, None).unwrap();
        let error = distance(&advance(&mut *engine, 137, 500).0, &exact);
        assert!(error < 0.01 * distance(&exact, &start), "{error}");
    }
}

#[test]
fn neither_the_batch_nor_the_threads_change_a_bit() {
    let (scheme, parameters, start) = noisy_brusselator(Mesh::plane(200, 170), Boundary::Neumann);
    let on = |threads| {
        advance_alone(
            &mut *InstructionSet::best().engine(&scheme, threads),
            &parameters,
            &start,
            50,
        )
    };
    assert_eq!(on(1).unwrap(), on(2).unwrap());

    let (scheme, parameters, start) = noisy_brusselator(Mesh::plane(20, 12), Boundary::Periodic);
    let Some(mut engine) = gpu(&scheme, 3).map(|stages| controlled(stages, &scheme)) else {
        return;
    };
    let alone = advance_alone(&mut *engine, &parameters, &start, 200).unwrap();
    let diverging = Field::uniform(start.mesh, &[1e30, 1e30]);
    let stiffer = Parameters { length: Some(2.0), ..parameters.clone() };
    for (slot, (own, field)) in
        [(&stiffer, &start), (&parameters, &diverging), (&parameters, &start)]
            .into_iter()
            .enumerate()
    {
        engine.load(slot, own, field, None).unwrap();
    }
    let orders = [(0, 90), (1, 200), (2, 200)]
        .map(|(slot, ticks)| Order { fetch_field: true, ..Order::advance(slot, ticks) });
    let replies = engine.run(&orders).unwrap();
    assert!(!replies[1].field.as_ref().unwrap().is_finite());
    assert_eq!(replies[2].field, Some(alone));
}
