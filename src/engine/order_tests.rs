//! The order of each scheme in time and in space, observed against exact solutions.

use std::f64::consts::{SQRT_2, TAU};

use super::cpu::InstructionSet;
use super::*;
use crate::domain::{Boundary, Grid, Integrator, Mesh, Precision, Stencil};
use crate::model::tests::built_in;

/// The largest error at t = 2, from the start that `exact` gives at t = 0.
fn error(
    (model, values): (&str, &[f64]),
    grid: Grid,
    integrator: Integrator,
    steps: u32,
    exact: impl Fn([f64; 3], f64) -> Vec<f64>,
) -> f64 {
    let scheme = Scheme {
        integrator,
        precision: Precision::Double,
        ..Scheme::new(built_in(model).into(), grid, 0)
    };
    let field = |time: f64| {
        let points = || (0..grid.mesh.points()).map(|point| exact(grid.position(point), time));
        let values =
            (0..scheme.species()).flat_map(|species| points().map(move |values| values[species]));
        Field { mesh: grid.mesh, values: values.collect() }
    };
    let parameters = Parameters::new(values.into(), 2.0 / f64::from(steps));
    let mut engine = InstructionSet::best().engine(&scheme, 1);
    let end = advance_alone(&mut *engine, &parameters, &field(0.0), steps).unwrap();
    assert!(end.is_finite());
    end.values
        .iter()
        .zip(field(2.0).values)
        .map(|(found, exact)| (found - exact).abs())
        .fold(0.0, f64::max)
}

/// An oblique plane wave of Ginzburg-Landau, whose diffusion is a full matrix. With the mesh's own
/// wavenumber it is exact in space too.
fn wave_error(integrator: Integrator, steps: u32) -> f64 {
    let grid = Grid {
        mesh: Mesh::square(24),
        length: 24.0,
        stencil: Stencil::Five,
        boundary: Boundary::Periodic.into(),
    };
    let (q, [alpha, beta]) = ([TAU / 24.0, TAU / 12.0], [0.5, 1.3]);
    let q_squared = match integrator {
        Integrator::Euler => grid.q_squared([q[0], q[1], 0.0]),
        _ => q[0] * q[0] + q[1] * q[1],
    };
    let frequency = alpha * q_squared + beta * (1.0 - q_squared);
    error(("ginzburg-landau", &[alpha, beta]), grid, integrator, steps, |[x, y, _], time| {
        let (sin, cos) = (q[0] * x + q[1] * y - frequency * time).sin_cos();
        [cos, sin].map(|part| part * (1.0 - q_squared).sqrt()).into()
    })
}

/// Nagumo's front, far from both walls.
fn front_error(integrator: Integrator, nx: usize, steps: u32) -> f64 {
    let grid = Grid {
        mesh: Mesh::plane(nx, 1),
        length: 100.0,
        stencil: Stencil::Five,
        boundary: Boundary::Neumann.into(),
    };
    error(("nagumo", &[0.3, 1.0]), grid, integrator, steps, |[x, ..], time| {
        vec![1.0 / (1.0 + ((x - 50.0 - 0.2 * SQRT_2 * time) / SQRT_2).exp())]
    })
}

/// The order between each error and the next, which has half the spacing or the step.
fn orders<const N: usize>(errors: [f64; N]) -> Vec<f64> {
    errors.windows(2).map(|pair| (pair[0] / pair[1]).log2()).collect()
}

#[track_caller]
fn assert_order<const N: usize>(errors: [f64; N], expected: f64) {
    let found = orders(errors);
    println!("errors {errors:?}, orders {found:?}");
    assert!(found.iter().all(|order| (order - expected).abs() < 0.1), "{errors:?}: {found:?}");
}

#[test]
fn euler_is_of_first_order_in_time() {
    assert_order([100, 200, 400, 800].map(|steps| wave_error(Integrator::Euler, steps)), 1.0);
}

#[test]
fn euler_is_of_second_order_in_space() {
    assert_order([200, 400, 800].map(|nx| front_error(Integrator::Euler, nx, 400_000)), 2.0);
}

#[test]
fn etdrk4_is_of_fourth_order_in_time() {
    assert_order([40, 80, 160, 320].map(|steps| wave_error(Integrator::Etdrk4, steps)), 4.0);
}

#[test]
fn etdrk4_is_spectral_in_space() {
    let errors = [25, 50, 100, 200].map(|nx| front_error(Integrator::Etdrk4, nx, 1000));
    let found = orders(errors);
    println!("errors {errors:?}, orders {found:?}");
    // An error that falls exponentially doubles its order each time, until it is only rounding.
    assert!(found[1] > 2.0 * found[0] && found[1] > 10.0 && errors[3] < 1e-12, "{errors:?}");
}
