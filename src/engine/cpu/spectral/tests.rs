use std::f64::consts::{PI, TAU};

use serde_json::{Value, json};

use crate::domain::{Boundary, Field, Grid, Integrator, Precision, Random, Stencil};
use crate::engine::cpu::InstructionSet;
use crate::engine::equation_tests::on_lattice;
use crate::engine::{Engine, Scheme, advance_alone};
use crate::model::Parameters;
use crate::model::tests::typed;

fn scheme(equations: Value, mesh: [usize; 2], boundary: Boundary, precision: Precision) -> Scheme {
    let model = typed(json!({"equations": equations})).unwrap();
    Scheme {
        integrator: Integrator::Etdrk4,
        precision,
        ..on_lattice(model, mesh, Stencil::Five, boundary)
    }
}

fn field(grid: &Grid, species: usize, at: impl Fn(usize, [f64; 3]) -> f64) -> Field {
    let points = grid.mesh.points();
    let values =
        (0..species * points).map(|index| at(index / points, grid.position(index % points)));
    Field { mesh: grid.mesh, values: values.collect() }
}

/// Asserts that every instruction set matches `exact(species, position, time)` at t = 1.
#[track_caller]
fn assert_follows(scheme: &Scheme, steps: u32, exact: impl Fn(usize, [f64; 3], f64) -> f64) {
    let at = |time| {
        field(&scheme.grid, scheme.species(), |species, position| exact(species, position, time))
    };
    let tolerance = if scheme.precision == Precision::Single { 2e-5 } else { 1e-9 };
    for set in InstructionSet::available() {
        let parameters = Parameters::new(Vec::new(), 1.0 / f64::from(steps));
        let end = advance_alone(&mut *set.engine(scheme, 1), &parameters, &at(0.0), steps).unwrap();
        let is_near = end
            .values
            .iter()
            .zip(at(1.0).values)
            .all(|(found, exact)| (found - exact).abs() < tolerance);
        assert!(is_near, "{} on {:?} in float{}", set.name, scheme.grid, scheme.precision);
    }
}

#[test]
fn one_step_diffuses_every_mode_exactly_on_any_mesh() {
    let equations = json!({"u": "0.3*lap(u) - 0.2*lap(v)", "v": "0.3*lap(v) + 0.2*lap(u)"});
    let meshes = [[32, 32], [48, 20], [37, 29], [1, 50], [105, 1], [2, 3], [1, 1], [66, 49]];
    for ([nx, ny], precision) in meshes
        .into_iter()
        .flat_map(|mesh| [Precision::Single, Precision::Double].map(|it| (mesh, it)))
    {
        for boundary in [Boundary::Periodic, Boundary::Neumann] {
            let mut random = Random::new(nx as u64, 0);
            // A wavenumber and a phase.
            let mut mode = |len: usize| match boundary {
                Boundary::Periodic => [
                    TAU / len as f64 * random.between(0.0, (len / 2 + 1) as f64).floor(),
                    random.between(0.0, TAU),
                ],
                _ => [PI / len as f64 * random.between(0.0, len as f64).floor(), 0.0],
            };
            let modes: Vec<_> = (0..6).map(|_| [mode(nx), mode(ny)]).collect();
            assert_follows(
                &scheme(equations.clone(), [nx, ny], boundary, precision),
                1,
                |species, [x, y, _], time| {
                    let part = |[[qx, east], [qy, north]]: [[f64; 2]; 2]| {
                        let spent = (qx * qx + qy * qy) * time;
                        let turn = [(0.2 * spent).cos(), -(0.2 * spent).sin()][species];
                        (qx * x + east).cos() * (qy * y + north).cos() * (-0.3 * spent).exp() * turn
                    };
                    modes.iter().copied().map(part).sum()
                },
            );
        }
    }
}

#[test]
fn advection_carries_a_wave_along_both_axes() {
    let equations = json!({"u": "0.1*lap(u) + 2*d_dx(u) - d_dy(u)", "v": "d_dx(u)"});
    let [qx, qy] = [3.0 * TAU / 36.0, 2.0 * TAU / 21.0];
    let rate = nalgebra::Complex::new(-0.1 * (qx * qx + qy * qy), 2.0 * qx - qy);
    assert_follows(
        &scheme(equations, [36, 21], Boundary::Periodic, Precision::Double),
        100,
        |species, [x, y, _], time| {
            let phase = qx * x + qy * y + rate.im * time;
            let size = (rate.re * time).exp();
            let of_v = qx * (rate.im * phase.cos() - rate.re * phase.sin())
                / (rate.re.powi(2) + rate.im.powi(2));
            size * [phase.cos(), of_v][species]
        },
    );
}

#[test]
fn a_source_that_varies_in_space_lies_where_it_should_and_the_padding_spoils_nothing() {
    // At the zeros of the padding, the logarithm is infinite.
    let equations = json!({"u": "lap(u) + cos(pi*x/Lx)*cos(2*pi*y/Ly)", "v": "-log(v)*v"});
    let q_squared = (PI / 35.0).powi(2) + (TAU / 19.0).powi(2);
    for precision in [Precision::Single, Precision::Double] {
        assert_follows(
            &scheme(equations.clone(), [35, 19], Boundary::Neumann, precision),
            100,
            |species, [x, y, _], time| {
                let source = (PI * x / 35.0).cos() * (TAU * y / 19.0).cos();
                [source * (1.0 - (-q_squared * time).exp()) / q_squared, (-time).exp().exp()]
                    [species]
            },
        );
    }
}

#[test]
fn bits_depend_neither_on_the_instruction_set_nor_on_the_cell_before() {
    let equations = json!({"u": "lap(u) + 0.1 - u + u^2*v", "v": "9*lap(v) + 0.9 - u^2*v"});
    for precision in [Precision::Single, Precision::Double] {
        let scheme = scheme(equations.clone(), [45, 40], Boundary::Periodic, precision);
        let mut start = Field::uniform(scheme.grid.mesh, &[1.0, 0.9]);
        Random::new(0, 0).add_noise(&mut start, 0.5);
        let run = |engine: &mut dyn Engine, dt| {
            advance_alone(engine, &Parameters::new(Vec::new(), dt), &start, 30).unwrap()
        };
        let fresh = run(&mut *InstructionSet::best().engine(&scheme, 1), 0.1);
        for set in InstructionSet::available()
            .into_iter()
            .filter(|set| set.name != InstructionSet::PORTABLE)
        {
            let mut engine = set.engine(&scheme, 1);
            assert!(!run(&mut *engine, 50.0).is_finite());
            assert!(run(&mut *engine, 0.1) == fresh, "{}", set.name);
        }
    }
}
