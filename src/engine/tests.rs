//! One suite for every engine, instruction set and kernel.

use super::cpu::InstructionSet;
use super::gpu::{self, Card};
use super::reference::Reference;
use super::*;
use crate::domain::{Boundary, Grid, Mesh, Plane, Precision, Random, Stencil};
use crate::gray_scott::{self, pearson};
use crate::model::tests::built_in;

const SLOTS: usize = 5;

/// A grid with Pearson's spacing.
pub(crate) fn grid(nx: usize, ny: usize, stencil: Stencil, boundary: Boundary) -> Grid {
    Grid {
        mesh: Mesh::plane(nx, ny),
        length: nx as f64 * 2.5 / 256.0,
        stencil,
        boundary: boundary.into(),
    }
}

pub(crate) fn random_field(mesh: Mesh, seed: u64) -> Field {
    let mut random = Random::new(seed, 0);
    let tops = [1.0, 0.5].into_iter().flat_map(|top| std::iter::repeat_n(top, mesh.points()));
    Field { mesh, values: tops.map(|top| f64::from(random.between(0.0, top) as f32)).collect() }
}

/// Gray-Scott on this grid.
pub(crate) fn scheme(grid: &Grid) -> Scheme {
    Scheme::new(built_in(gray_scott::PROFILE.name).into(), *grid, 0)
}

pub(super) fn engines(scheme: &Scheme) -> Vec<(String, Box<dyn Engine>)> {
    let mut engines = Vec::new();
    for set in InstructionSet::available() {
        engines.push((set.name.to_owned(), set.engine(scheme, 1)));
    }
    engines.push(("three bands".to_owned(), InstructionSet::best().engine(scheme, 3)));
    if let Some(adapter) = gpu::tests::adapter() {
        for kernels in gpu::tests::one_of_each_family(&adapter, scheme) {
            engines.push((kernels.kernels(), Box::new(kernels.engine(SLOTS).unwrap())));
        }
    }
    engines
}

fn each_grid(nx: usize, ny: usize) -> impl Iterator<Item = Grid> {
    [Stencil::Five, Stencil::Nine].into_iter().flat_map(move |stencil| {
        [Boundary::Periodic, Boundary::Neumann].map(|boundary| grid(nx, ny, stencil, boundary))
    })
}

pub(super) fn assert_engines_match_reference(grid: &Grid, dt: f64, steps: u32) {
    let parameters = Parameters { dt, ..pearson(0.037, 0.06) };
    let start = random_field(grid.mesh, 1);
    let reference = Reference::after(&scheme(grid), &parameters, &start, steps);
    for (name, mut engine) in engines(&scheme(grid)) {
        let result = advance_alone(&mut *engine, &parameters, &start, steps).unwrap();
        let error = reference.distance(&result);
        assert!(error < 1e-4, "{name} is off by {error:e} on {grid:?} with dt = {dt}");
    }
}

#[test]
fn engines_match_the_reference_on_pearsons_mesh() {
    each_grid(256, 256).for_each(|grid| assert_engines_match_reference(&grid, 1.0, 137));
}

#[test]
fn engines_match_the_reference_on_odd_tiny_and_thin_meshes() {
    for (nx, ny) in [(67, 45), (64, 32), (17, 301), (3, 2), (1, 1), (100, 1), (1, 50)] {
        each_grid(nx, ny).for_each(|grid| assert_engines_match_reference(&grid, 1.0, 137));
    }
}

#[test]
fn engines_match_the_reference_on_long_rows() {
    for dt in [1.0, 0.5] {
        each_grid(531, 70).for_each(|grid| assert_engines_match_reference(&grid, dt, 37));
    }
}

#[test]
fn engines_match_the_reference_at_small_time_steps() {
    each_grid(35, 20).for_each(|grid| assert_engines_match_reference(&grid, 0.5, 137));
    assert_engines_match_reference(&grid(35, 20, Stencil::Five, Boundary::Periodic), 0.01, 10_000);
}

#[test]
fn in_float64_engines_match_the_reference_to_rounding() {
    for (nx, ny, dt) in [(67, 45, 1.0), (64, 32, 0.5), (100, 1, 0.01), (3, 2, 1.0)] {
        for grid in each_grid(nx, ny) {
            let scheme = Scheme { precision: Precision::Double, ..scheme(&grid) };
            let (parameters, start) =
                (Parameters { dt, ..pearson(0.037, 0.06) }, random_field(grid.mesh, 1));
            let reference = Reference::after(&scheme, &parameters, &start, 137);
            for (name, mut engine) in engines(&scheme) {
                let error = reference
                    .distance(&advance_alone(&mut *engine, &parameters, &start, 137).unwrap());
                assert!(error < 1e-12, "{name} is off by {error:e} on {grid:?}");
            }
        }
    }
}

#[test]
fn the_cpu_matches_the_reference_at_every_width() {
    let parameters = pearson(0.037, 0.06);
    for grid in (1..=50).flat_map(|nx| each_grid(nx, 1 + nx * 7 % 40)) {
        let start = random_field(grid.mesh, 2);
        let reference = Reference::after(&scheme(&grid), &parameters, &start, 23);
        for set in InstructionSet::available() {
            let result =
                advance_alone(&mut *set.engine(&scheme(&grid), 1), &parameters, &start, 23)
                    .unwrap();
            assert!(reference.distance(&result) < 1e-5, "{} on {grid:?}", set.name);
        }
    }
}

#[test]
fn one_step_of_a_uniform_field() {
    let grid = grid(8, 8, Stencil::Five, Boundary::Periodic);
    let (start, parameters) = (Field::uniform(grid.mesh, &[0.5, 0.25]), pearson(0.04, 0.06));
    let reference = Reference::after(&scheme(&grid), &parameters, &start, 1);
    assert!(
        (reference.species[0][0] - 0.48875).abs() < 1e-15
            && (reference.species[1][0] - 0.25625).abs() < 1e-15
    );
    for (name, mut engine) in engines(&scheme(&grid)) {
        let result = advance_alone(&mut *engine, &parameters, &start, 1).unwrap();
        assert!(reference.distance(&result) < 1e-7, "{name}");
    }
}

#[test]
fn a_uniform_field_follows_the_ode_to_first_order_in_dt() {
    let rate = |(u, v): (f64, f64)| (0.05 * (1.0 - u) - u * v * v, u * v * v - 0.1 * v);
    let mut exact = (0.5, 0.25);
    for _ in 0..100_000 {
        let slope = rate(exact);
        let slope = rate((exact.0 + 5e-4 * slope.0, exact.1 + 5e-4 * slope.1));
        exact = (exact.0 + 1e-3 * slope.0, exact.1 + 1e-3 * slope.1);
    }
    let grid = grid(8, 8, Stencil::Nine, Boundary::Neumann);
    for (name, mut engine) in engines(&scheme(&grid)) {
        let errors = [1.0, 0.5, 0.25, 0.125].map(|dt| {
            let parameters = Parameters { dt, ..pearson(0.05, 0.05) };
            let start = Field::uniform(grid.mesh, &[0.5, 0.25]);
            let end =
                advance_alone(&mut *engine, &parameters, &start, (100.0 / dt) as u32).unwrap();
            (end.species(0)[9] - exact.0).hypot(end.species(1)[9] - exact.1)
        });
        assert!(errors[0] < 0.01, "{name}: {errors:?}");
        // The ratio is 2 plus a term of first order in dt.
        for (pair, dt) in errors.windows(2).zip([1.0, 0.5, 0.25]) {
            assert!((pair[0] / pair[1] - 2.0).abs() < 0.2 * dt, "{name}: {errors:?}");
        }
    }
}

#[test]
fn a_dying_cell_never_reaches_denormal_numbers() {
    let grid = grid(16, 8, Stencil::Five, Boundary::Periodic);
    let start = random_field(grid.mesh, 4);
    for (name, mut engine) in engines(&scheme(&grid)) {
        let end = advance_alone(&mut *engine, &pearson(0.03, 0.1), &start, 900).unwrap();
        assert!(
            end.species(1).iter().all(|v| ((v * v) as f32).is_normal() && *v < 1e-15),
            "{name}"
        );
    }
}

#[test]
fn cpu_bits_do_not_depend_on_threads_or_on_how_steps_are_grouped() {
    let parameters = pearson(0.02, 0.055);
    for grid in each_grid(250, 203) {
        let (start, set) = (random_field(grid.mesh, 5), InstructionSet::best());
        let whole =
            advance_alone(&mut *set.engine(&scheme(&grid), 1), &parameters, &start, 100).unwrap();
        let mut banded = set.engine(&scheme(&grid), 3);
        let part = advance_alone(&mut *banded, &parameters, &start, 37).unwrap();
        assert!(whole == advance_alone(&mut *banded, &parameters, &part, 63).unwrap());
    }
}

#[test]
fn a_cell_has_the_same_bits_alone_and_beside_others_that_differ_or_diverge() {
    let grid = grid(40, 33, Stencil::Nine, Boundary::Periodic);
    let cell = |index: usize| {
        let dt = if index.is_multiple_of(2) { 1.0 } else { 0.5 };
        let parameters = Parameters { dt, ..pearson(0.02 + 0.005 * index as f64, 0.055) };
        let field = if index == 2 {
            Field::uniform(grid.mesh, &[9.0, 9.0])
        } else {
            random_field(grid.mesh, index as u64)
        };
        (parameters, field, 30 + 17 * index as u32)
    };
    for (name, mut engine) in
        engines(&scheme(&grid)).into_iter().filter(|(_, engine)| engine.slots() == SLOTS)
    {
        let mut orders = Vec::new();
        for (index, slot) in [3, 0, 4, 1, 2].into_iter().enumerate() {
            let (parameters, field, steps) = cell(index);
            engine.load(slot, &parameters, &field, None).unwrap();
            orders.push(Order { probe: true, fetch_field: true, ..Order::advance(slot, steps) });
        }
        for (index, reply) in engine.run(&orders).unwrap().into_iter().enumerate() {
            assert_eq!(reply.probe.unwrap().finite, index != 2, "{name}");
            let (parameters, field, steps) = cell(index);
            let alone = advance_alone(&mut *engine, &parameters, &field, steps).unwrap();
            assert!(index == 2 || reply.field.unwrap() == alone, "{name}, cell {index}");
        }
    }
}

#[test]
fn tallies_and_probes_describe_the_frames() {
    let grid = grid(150, 130, Stencil::Five, Boundary::Periodic);
    let (start, parameters) = (random_field(grid.mesh, 6), pearson(0.02, 0.05));
    for (name, mut engine) in engines(&scheme(&grid)) {
        let mut frames = vec![start.clone()];
        for _ in 0..4 {
            frames
                .push(advance_alone(&mut *engine, &parameters, frames.last().unwrap(), 7).unwrap());
        }
        let sampling = |first| Order {
            legs: 2,
            first_sample: Some(first),
            fetch_tally: true,
            ..Order::advance(0, 7)
        };
        engine.load(0, &parameters, &start, None).unwrap();
        let halfway = engine.run(&[sampling(0)]).unwrap().remove(0).tally;
        engine.load(0, &parameters, &frames[2], halfway.as_ref()).unwrap();
        let reply = engine.run(&[Order { probe: true, ..sampling(2) }]).unwrap().remove(0);
        let (tally, probe) = (reply.tally.unwrap(), reply.probe.unwrap());

        for point in [0, 777, grid.mesh.points() - 1] {
            let u: Vec<f32> =
                frames[1..].iter().map(|frame| frame.species(0)[point] as f32).collect();
            let total = |term: &dyn Fn(usize) -> f32| (1..4).map(term).sum::<f32>();
            for (plane, expected) in [
                (Plane::First, u[0]),
                (Plane::Latest, u[3]),
                (Plane::Path, total(&|n| (u[n] - u[n - 1]).abs())),
                (Plane::Sum, total(&|n| u[n] - u[0])),
                (Plane::SumSquares, total(&|n| (u[n] - u[0]).powi(2))),
                (Plane::SumTimed, total(&|n| n as f32 * (u[n] - u[0]))),
            ] {
                assert!((tally.plane(plane)[point] - expected).abs() < 1e-6, "{name}");
            }
        }
        let site = 8 * 150 + 2 * 9;
        let history: Vec<f32> =
            frames[1..].iter().map(|frame| frame.species(0)[site] as f32).collect();
        assert_eq!(tally.histories(4).nth(16 + 2).unwrap(), history, "{name}");

        let end = &frames[4];
        let range = |values: &[f64]| {
            [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap() as f32)
        };
        assert_eq!(probe.ranges, Vec::from_iter(end.each_species().map(range)), "{name}");
        let change: f64 =
            end.species(0).iter().zip(start.species(0)).map(|(a, b)| (a - b).abs()).sum();
        assert!((probe.change - change / end.species(0).len() as f64).abs() < 1e-6, "{name}");
    }
}
