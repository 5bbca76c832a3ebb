//! Every engine against the reference, on equations other than Gray-Scott's.

use std::sync::Arc;

use serde_json::json;

use super::cpu::InstructionSet;
use super::reference::Reference;
use super::tests::engines;
use super::*;
use crate::domain::{Boundary, Grid, Mesh, Precision, Random, Stencil};
use crate::model::tests::{defaults, random_model, typed};
use crate::model::{BUILT_IN, Model};
use crate::spec::Spec;

pub(super) const BOUNDARIES: [Boundary; 3] =
    [Boundary::Periodic, Boundary::Neumann, Boundary::Dirichlet];

/// A model on a grid whose spacing is 1.
pub(crate) fn on_lattice(
    model: Model,
    [nx, ny]: [usize; 2],
    stencil: Stencil,
    boundary: Boundary,
) -> Scheme {
    Scheme::new(
        Arc::new(model),
        Grid { mesh: Mesh::plane(nx, ny), length: nx as f64, stencil, boundary: boundary.into() },
        0,
    )
}

pub(super) struct Case {
    pub scheme: Scheme,
    pub parameters: Parameters,
    pub levels: Vec<f64>,
}

impl Case {
    fn random(seed: usize, mesh: [usize; 2], boundary: Boundary) -> Self {
        let stencil = [Stencil::Five, Stencil::Nine][seed / 3 % 2];
        let scheme =
            on_lattice(random_model(seed as u64, 1 + seed / 2 % 4), mesh, stencil, boundary);
        let parameters = Parameters {
            walls: [0.9, 0.1, -0.3, 0.6, 0.0, 0.0, 0.0, 0.0],
            ..Parameters::new(defaults(&scheme.model), 0.05)
        };
        Self { levels: vec![0.5; scheme.species()], scheme, parameters }
    }

    /// In float64, and on a domain whose length is not the engine's.
    pub fn doubled(mut self) -> Self {
        self.scheme.precision = Precision::Double;
        self.parameters.length = Some(1.1 * self.scheme.grid.length);
        self
    }

    pub fn start(&self) -> Field {
        let mut start = Field::uniform(self.scheme.grid.mesh, &self.levels);
        Random::new(1, 0).add_noise(&mut start, 0.5);
        start
    }

    pub fn assert_matched_by(&self, engines: Vec<(String, Box<dyn Engine>)>, steps: u32) {
        let (start, Self { scheme, parameters, levels }) = (self.start(), self);
        let reference = Reference::after(scheme, parameters, &start, steps);
        let worst = |field: &Field| reference.errors(field, levels).into_iter().fold(0.0, f64::max);
        assert!(worst(&start) > 1e-3, "nothing happens in {:?}", scheme.model.file);
        let tolerance = if scheme.precision == Precision::Single { 1e-4 } else { 1e-11 };
        for (name, mut engine) in engines {
            let error = worst(&advance_alone(&mut *engine, parameters, &start, steps).unwrap());
            assert!(
                error < tolerance,
                "{name} is off by {error:e} on {:?} in {:?}",
                scheme.grid,
                scheme.model.file
            );
        }
    }
}

pub(super) fn cpu_engines(scheme: &Scheme) -> Vec<(String, Box<dyn Engine>)> {
    let sets = InstructionSet::available().into_iter();
    sets.map(|set| (set.name.to_owned(), set.engine(scheme, 1))).collect()
}

#[test]
fn every_built_in_model_matches_the_reference_at_every_boundary() {
    for (name, _) in BUILT_IN {
        // The reference takes Euler's steps, so the mesh and the step are chosen for that scheme.
        let euler = json!({"model": name, "scheme": "euler", "precision": 32});
        let usual = Spec::from_json(&euler).unwrap().some_cells(1).remove(0);
        let usual_dx = usual.numerics.grid.dx();
        for boundary in BOUNDARIES {
            let grid = json!({"model": name, "scheme": "euler", "precision": 32, "size": "37x29", "length": 37.0 * usual_dx, "boundary": boundary.to_string()});
            let spec = Spec::from_json(&grid).unwrap();
            let mut parameters = spec.some_cells(1).remove(0).parameters;
            let levels = if spec.profile.is_some() {
                vec![0.5, 0.25]
            } else {
                spec.scales(&parameters.values).levels
            };
            parameters.walls.iter_mut().zip(&levels).for_each(|(wall, level)| *wall = 0.8 * level);
            let case = Case { scheme: Scheme::of(&spec), parameters, levels };
            case.assert_matched_by(engines(&case.scheme), 137);
        }
    }
}

#[test]
fn random_equations_match_the_reference_on_every_engine() {
    let meshes = [[45, 31], [64, 32], [3, 2], [101, 1], [1, 50], [17, 43], [1, 1]];
    for seed in 0..30 {
        let case = Case::random(seed, meshes[seed % meshes.len()], BOUNDARIES[seed % 3]);
        case.assert_matched_by(engines(&case.scheme), 43);
        let case = case.doubled();
        case.assert_matched_by(engines(&case.scheme), 43);
    }
}

#[test]
fn the_cpu_matches_the_reference_at_every_width() {
    for (seed, nx) in (1..=140).chain([255, 256, 257, 1000, 2049]).enumerate() {
        let case = Case::random(seed, [nx, 1 + nx * 7 % 19], BOUNDARIES[seed % 3]);
        let case = if seed % 4 == 1 { case.doubled() } else { case };
        case.assert_matched_by(cpu_engines(&case.scheme), 13);
    }
}

#[test]
fn cpu_bits_depend_neither_on_threads_nor_on_the_width_of_vectors() {
    for seed in 0..6 {
        let case = Case::random(seed, [250, 203], BOUNDARIES[seed % 3]);
        let case = if seed % 2 == 1 { case.doubled() } else { case };
        let end = |set: InstructionSet, threads| {
            advance_alone(
                &mut *set.engine(&case.scheme, threads),
                &case.parameters,
                &case.start(),
                30,
            )
            .unwrap()
        };
        let alone = end(InstructionSet::best(), 1);
        assert!(alone.is_finite());
        for set in InstructionSet::available()
            .into_iter()
            .filter(|set| set.name != InstructionSet::PORTABLE)
        {
            assert!(end(set, 3) == alone, "{} with seed {seed}", set.name);
        }
    }
}

/// Each function is right to a few roundings.
fn assert_functions_are_right(precision: Precision) {
    let sizes = (-300..300).map(|tenth| f64::from(10_f32.powf(tenth as f32 / 20.0)));
    let arguments: Vec<f64> = sizes.flat_map(|size| [size, -size]).chain([0.0]).collect();
    let scale = precision.epsilon() / f64::from(f32::EPSILON);
    let count = arguments.len();
    for (call, reach) in [
        ("exp(u)", 1e15),
        ("log(u)", 1e15),
        ("sqrt(u)", 1e15),
        ("tanh(u)", 1e15),
        ("cosh(u)", 88.0),
        ("step(u)", 1e15),
        ("sin(u)", 1e3),
        ("cos(u)", 1e3),
        ("u^2.5", 1e3),
        ("u^n", 1e3),
    ] {
        let model =
            typed(json!({"equations": {"u": "0", "v": call}, "parameters": {"n": 3}})).unwrap();
        let scheme = Scheme {
            precision,
            ..on_lattice(model, [count, 1], Stencil::Five, Boundary::Periodic)
        };
        let start = Field {
            mesh: scheme.grid.mesh,
            values: [arguments.clone(), vec![0.0; count]].concat(),
        };
        let parameters = Parameters::new(vec![3.0], 1.0);
        let exact = Reference::after(&scheme, &parameters, &start, 1).species.remove(1);
        for (name, mut engine) in cpu_engines(&scheme) {
            let end = advance_alone(&mut *engine, &parameters, &start, 1).unwrap();
            for ((&found, &exact), &u) in end.species(1).iter().zip(&exact).zip(&arguments) {
                let exact = precision.round(exact);
                // A power's error grows with its logarithm, and a sine's zeros are known only so well.
                let slack = match &call[..2] {
                    "u^" => 1e-5 * exact.abs(),
                    "si" | "lo" if u.abs() > 0.5 => 4e-7 * exact.abs().max(1.0),
                    _ if call == "cos(u)" => 4e-7,
                    _ => 5e-7 * exact.abs(),
                };
                let is_right = found == exact
                    || (found - exact).abs() <= slack * scale + 1e-37
                    || found.is_nan() && exact.is_nan();
                assert!(
                    is_right || u.abs() > reach,
                    "{name}: {call} at {u} is {found}, not {exact}"
                );
            }
        }
    }
}

#[test]
fn the_cpus_functions_are_right_over_their_whole_range() {
    assert_functions_are_right(Precision::Single);
    assert_functions_are_right(Precision::Double);
}

/// One step of dv/dt = `rate` from v = 0, at these values of u, on every engine.
fn rates_on_every_engine(
    rate: &str,
    precision: Precision,
    arguments: &[f64],
) -> Vec<(String, Vec<f64>)> {
    let model = typed(json!({"equations": {"u": "0", "v": rate}})).unwrap();
    let lattice = on_lattice(model, [arguments.len(), 1], Stencil::Five, Boundary::Periodic);
    let scheme = Scheme { precision, ..lattice };
    let values = [arguments.to_vec(), vec![0.0; arguments.len()]].concat();
    let start = Field { mesh: scheme.grid.mesh, values };
    let rates = |(name, mut engine): (String, Box<dyn Engine>)| {
        let end =
            advance_alone(&mut *engine, &Parameters::new(Vec::new(), 1.0), &start, 1).unwrap();
        (name, end.species(1).to_vec())
    };
    engines(&scheme).into_iter().map(rates).collect()
}

#[test]
fn every_engine_treats_nan_and_infinity_as_the_host_does() {
    const NAN: f64 = f64::NAN;
    // At u = 1 the square root is NaN, and at u = 3 it is 1. At u = 9 and 20, cosh(100 u) overflows.
    for (rate, arguments, expected) in [
        ("max(0, sqrt(u - 2))", [1.0, 3.0], [NAN, 1.0]),
        ("max(sqrt(u - 2), 0)", [1.0, 3.0], [NAN, 1.0]),
        ("min(0.5, sqrt(u - 2))", [1.0, 3.0], [NAN, 0.5]),
        ("min(sqrt(u - 2), 0.5)", [1.0, 3.0], [NAN, 0.5]),
        ("step(-sqrt(u - 2)) + 2*step(sqrt(u - 2))", [1.0, 3.0], [0.0, 2.0]),
        ("tanh(sqrt(u - 2))", [1.0, 3.0], [NAN, 1_f64.tanh()]),
        ("exp(sqrt(u - 2))", [1.0, 3.0], [NAN, 1_f64.exp()]),
        ("log(u - 2)", [1.0, 2.0], [NAN, f64::NEG_INFINITY]),
        ("sqrt(u - 2)^2.5", [1.0, 2.0], [NAN, 0.0]),
        ("sin(1/u)", [0.0, 1.0], [NAN, 1_f64.sin()]),
        ("1/cosh(100*u)^2.5", [0.0, 9.0], [1.0, 0.0]),
        ("1/log(cosh(100*u)) + tanh(cosh(100*u))", [9.0, 20.0], [1.0, 1.0]),
    ] {
        for precision in [Precision::Single, Precision::Double] {
            for (name, found) in rates_on_every_engine(rate, precision, &arguments) {
                let agrees = |(found, expected): (&f64, f64)| {
                    *found == expected
                        || (found - expected).abs() < 1e-4
                        || found.is_nan() && expected.is_nan()
                };
                assert!(
                    found.iter().zip(expected).all(agrees),
                    "{name}, float{precision}: {rate} is {found:?}"
                );
            }
        }
    }
}

/// The function of the standard library that an expression is compared with.
type Exact = fn(f64) -> f64;

#[test]
fn float64_has_its_whole_range_on_every_engine() {
    let sizes = [1e-300, 3.3e-150, 7.1e-40, 0.9, 1.0 + 1e-9, 5.7e40, 1e150, 1.7e308];
    let exponents = [-700.0, -300.5, -1e-3, 0.3, 171.0, 700.0];
    let cases: [(&str, &[f64], Exact); 4] = [
        ("u", &sizes, |u| u),
        ("log(u)", &sizes, f64::ln),
        ("u^0.25", &sizes, |u| u.powf(0.25)),
        ("exp(u)", &exponents, f64::exp),
    ];
    for (rate, arguments, exact) in cases {
        for (name, found) in rates_on_every_engine(rate, Precision::Double, arguments) {
            for (found, &u) in found.iter().zip(arguments) {
                assert!(
                    (found / exact(u) - 1.0).abs() < 1e-13,
                    "{name}: {rate} at {u:e} is {found:e}"
                );
            }
        }
    }
}

#[test]
fn functions_keep_their_digits_near_their_zeros_on_every_engine() {
    let small = [1e-20, -3e-8, 1e-4, 0.01, -0.3, 0.59, 0.61];
    let cases: [(&str, Exact, [f64; 7]); 4] = [
        ("tanh(u)", f64::tanh, small),
        ("sin(u)", f64::sin, small),
        ("cos(u)", f64::cos, [0.0, 1.5, 1.6, -4.7, 100.0, 1e3, 3e3]),
        ("log(u)", f64::ln, [1.000001, 0.99999, 1.01, 0.71, 1.39, 0.69, 1.41]),
    ];
    for (rate, exact, arguments) in cases {
        let arguments = arguments.map(|u| Precision::Single.round(u));
        for (name, found) in rates_on_every_engine(rate, Precision::Single, &arguments) {
            for (found, u) in found.into_iter().zip(arguments) {
                assert!(
                    (found / exact(u) - 1.0).abs() < 3e-6,
                    "{name}: {rate} at {u:e} is {found:e}"
                );
            }
        }
    }
}

#[test]
fn a_term_of_position_alone_is_computed_in_float64_for_every_engine() {
    let sigmoid = "exp(x - Lx/2)/(1 + exp(x - Lx/2))";
    for (name, found) in rates_on_every_engine(sigmoid, Precision::Single, &[0.0; 256]) {
        for (point, found) in found.into_iter().enumerate() {
            let exact = 1.0 / (1.0 + (127.5 - point as f64).exp());
            assert!((found - exact).abs() < 1e-7, "{name} has {found} at {point}");
        }
    }
}

#[test]
fn a_division_by_zero_marks_its_own_cell_alone() {
    let model =
        typed(json!({"equations": {"u": "lap(u) + (1 - u)/a"}, "parameters": {"a": 1}})).unwrap();
    let scheme = on_lattice(model, [20, 20], Stencil::Five, Boundary::Periodic);
    let start = Field::uniform(scheme.grid.mesh, &[0.5]);
    for (name, mut engine) in engines(&scheme) {
        for divisors in [1.0, 0.0, 2.0].chunks(engine.slots()) {
            let mut orders = Vec::new();
            for (slot, &a) in divisors.iter().enumerate() {
                engine.load(slot, &Parameters::new(vec![a], 0.1), &start, None).unwrap();
                orders.push(Order { probe: true, ..Order::advance(slot, 25) });
            }
            for (reply, &a) in engine.run(&orders).unwrap().into_iter().zip(divisors) {
                assert_eq!(reply.probe.unwrap().finite, a != 0.0, "{name}");
            }
        }
    }
}
