//! Every engine against the reference, on equations with nested operators, fluxes, time, noise and driven walls.

use std::sync::Arc;

use serde_json::{Value, json};

use super::equation_tests::{BOUNDARIES, Case, cpu_engines};
use super::*;
use crate::domain::{Boundary, Grid, Integrator, Mesh, Precision, Random, Stencil};
use crate::model::tests::{defaults, pick, random_expression, typed};
use crate::model::{Changes, Model, Table};

const TERMS: [&str; 13] = [
    "lap(A)",
    "d_dx(A)*d_dy(B)",
    "div(A*grad(B) + grad(A))",
    "-div(OWN*grad(B))",
    "dot(grad(A), grad(B))",
    "-lap(lap(A))/8",
    "lap(B*lap(lap(A)))/60",
    "d_dx(A*d_dx(B)) + d_dz(d_dz(A))",
    "d_dy(d_dx(A)) + d_dz(lap(B))/3",
    "tanh(lap(A))",
    "sin(3*t)*A + cos(x - 2*t)",
    "0.1*B*noise()",
    "0.1*d_dx(noise()) + sinh(A) + atan(3*B)",
];

pub(super) fn random_case(seed: usize, mesh: [usize; 3]) -> Case {
    let mut random = Random::new(seed as u64, 1);
    let names: Vec<_> = (0..[1, 2, 3, 5, 8][seed % 5]).map(|it| format!("s{it}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let equation = |(index, own): (usize, &&str)| {
        let terms = (0..3usize.div_ceil(names.len())).map(|turn| {
            let form = if turn == 0 {
                TERMS[(seed + index) % TERMS.len()]
            } else {
                pick(&mut random, &TERMS)
            };
            let [a, b] =
                [(); 2].map(|()| format!("({})", random_expression(&mut random, &names, 1)));
            form.replace("OWN", own).replace('A', &a).replace('B', &b)
        });
        (
            (*own).to_owned(),
            Value::from(format!("lap({own}) + 0.1*({})", Vec::from_iter(terms).join(" + "))),
        )
    };
    let equations: Table = names.iter().enumerate().map(equation).collect();
    let model = typed(json!({"equations": equations, "parameters": {"p": 0.7, "n": 3}})).unwrap();
    let mut walls = Table::new();
    if BOUNDARIES[seed % 3] == Boundary::Dirichlet && seed % 4 < 2 {
        walls.insert("s0".into(), "0.6 + 0.4*p*sin(9*t)".into());
    }
    let model = Model::new(
        model.file,
        &Changes {
            walls,
            boundary: BOUNDARIES[seed % 3].into(),
            mesh: Some(mesh.into()),
            ..Changes::default()
        },
    )
    .unwrap();
    let mesh = Mesh::from(mesh);
    let grid = Grid {
        mesh,
        length: mesh.nx as f64,
        stencil: Stencil::Five.on(mesh),
        boundary: BOUNDARIES[seed % 3].into(),
    };
    let parameters = Parameters {
        walls: [0.9, 0.1, 0.3, 0.6, 0.5, 0.4, 0.7, 0.2],
        first_step: 17,
        seed: seed as u64,
        ..Parameters::new(defaults(&model), 0.02)
    };
    Case {
        levels: vec![0.5; names.len()],
        scheme: Scheme::new(Arc::new(model), grid, 0),
        parameters,
    }
}

const MESHES: [[usize; 3]; 7] =
    [[45, 31, 1], [101, 1, 1], [9, 7, 6], [3, 2, 1], [1, 20, 1], [33, 4, 5], [150, 9, 1]];

#[test]
fn random_equations_with_every_operator_match_the_reference_on_every_engine() {
    for seed in 0..26 {
        let case = random_case(seed, MESHES[seed % MESHES.len()]);
        let case = if seed % 2 == 1 { case.doubled() } else { case };
        case.assert_matched_by(tests::engines(&case.scheme), 9);
    }
}

#[test]
fn the_cpu_matches_the_reference_at_either_order_of_the_differences() {
    for seed in 26..130 {
        let mut case = random_case(seed, MESHES[seed % MESHES.len()]).doubled();
        case.assert_matched_by(cpu_engines(&case.scheme), 9);
        case.scheme.integrator = Integrator::Adaptive;
        let stages = cpu::InstructionSet::best().stages(&case.scheme, 1);
        case.assert_matched_by(vec![("stages".into(), Box::new(stages))], 9);
    }
}

#[test]
fn noise_and_time_depend_neither_on_threads_nor_on_where_a_run_is_cut() {
    for seed in [10, 11, 12] {
        let Case { scheme, parameters, levels } = random_case(seed, [200, 190, 1]);
        let start = Case { scheme: scheme.clone(), parameters: parameters.clone(), levels }.start();
        let after = |threads, first_step, field: &Field, steps| {
            let parameters = Parameters { first_step, ..parameters.clone() };
            advance_alone(
                &mut *cpu::InstructionSet::best().engine(&scheme, threads),
                &parameters,
                field,
                steps,
            )
            .unwrap()
        };
        let whole = after(1, 0, &start, 20);
        assert!(whole.is_finite() && whole == after(2, 7, &after(1, 0, &start, 7), 13), "{seed}");
        assert!(whole != after(1, 1, &start, 20), "{seed}");
    }
}

/// The rate of v at a smooth u, from one short step.
fn rates(
    rate: &str,
    points: usize,
    boundary: Boundary,
    integrator: Integrator,
    exact: &str,
) -> f64 {
    let model = typed(json!({"equations": {"u": "0", "v": rate}})).unwrap();
    let grid = Grid {
        mesh: Mesh::square(points),
        length: std::f64::consts::TAU,
        stencil: Stencil::Five,
        boundary: boundary.into(),
    };
    let scheme = Scheme {
        integrator,
        precision: Precision::Double,
        ..Scheme::new(Arc::new(model), grid, 0)
    };
    // An operator on an expression of the place alone is applied exactly.
    let tables = json!({"equations": {"v": "u", "w": exact}, "let": {"u": "2 + cos(x)*cos(2*y)/2 + cos(2*x)/4"}});
    let known = typed(tables).unwrap();
    let at = |which: usize| {
        let value = |point| {
            known.react(&crate::expression::Inputs {
                species: &[0.0; 2],
                position: grid.position(point),
                ..Default::default()
            })[which]
        };
        Vec::from_iter((0..grid.mesh.points()).map(value))
    };
    let start = Field { mesh: grid.mesh, values: [at(0), vec![0.0; grid.mesh.points()]].concat() };
    let mut engine = cpu::InstructionSet::best().stages(&scheme, 1);
    let end = advance_alone(&mut engine, &Parameters::new(Vec::new(), 1.0), &start, 1).unwrap();
    end.species(1).iter().zip(at(1)).map(|(found, exact)| (found - exact).abs()).fold(0.0, f64::max)
}

#[test]
fn every_operator_converges_to_its_exact_value_at_second_order_or_faster() {
    for (rate, exact) in [
        ("lap(u^3 - u - lap(u))", None),
        ("lap(lap(lap(u)))", None),
        ("div(u^2*grad(lap(u)))", Some("u^2*lap(lap(u)) + 2*u*dot(grad(u), grad(lap(u)))")),
        ("d_dx(u*d_dx(u)) + u_yy", None),
        ("dot(grad(u), grad(u^2))", None),
        ("d_dx(u*d_dy(u)) + lap(d_dx(u))", None),
    ] {
        let exact = exact.unwrap_or(rate);
        for boundary in [Boundary::Periodic, Boundary::Neumann] {
            for integrator in [Integrator::Euler, Integrator::Adaptive] {
                let [coarse, fine] =
                    [48, 96].map(|points| rates(rate, points, boundary, integrator, exact));
                assert!(
                    (coarse / fine).log2() > 1.95,
                    "{rate}, {boundary}, {integrator}: {coarse} and {fine}"
                );
            }
            if boundary == Boundary::Periodic || !rate.contains("d_d") && !rate.contains("dot") {
                let error = rates(rate, 32, boundary, Integrator::Etdrk4, exact);
                assert!(error < 1e-6, "{rate}, {boundary}: {error}");
            }
        }
    }
}
