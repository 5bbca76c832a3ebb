//! Every engine in three dimensions.

use std::f64::consts::{PI, TAU};

use serde_json::json;

use super::cpu::InstructionSet;
use super::equation_tests::{BOUNDARIES, Case, cpu_engines};
use super::tests::{assert_engines_match_reference, engines, random_field, scheme};
use super::*;
use crate::domain::{Boundary, Grid, Integrator, Mesh, Plane, Precision, Stencil};
use crate::gray_scott::pearson;
use crate::model::tests::typed;

fn solid(sides: [usize; 3], dx: f64, boundary: Boundary) -> Grid {
    Grid {
        mesh: sides.into(),
        length: sides[0] as f64 * dx,
        stencil: Stencil::Seven,
        boundary: boundary.into(),
    }
}

/// Three species that diffuse into one another, and are carried and fed differently along each axis.
fn tangle(sides: [usize; 3], boundary: Boundary) -> Case {
    let equations = json!({
        "u": "lap(u) + 0.2*lap(w) - 0.7*d_dz(u) + 0.3*d_dy(v) + u*v - u^3 + sin(3*z/Lz)*x/Lx",
        "v": "(1 + z/Lz/3)*lap(v) + 0.5*d_dx(w) - 0.4*d_dy(v) - u*v + y/Ly",
        "w": "0.5*lap(w) + 0.6*d_dz(v) + u - w",
    });
    let model = typed(json!({"equations": equations})).unwrap();
    Case {
        scheme: Scheme::new(model.into(), solid(sides, 1.0, boundary), 0),
        parameters: Parameters {
            walls: [0.9, 0.1, -0.3, 0.0, 0.0, 0.0, 0.0, 0.0],
            ..Parameters::new(Vec::new(), 0.05)
        },
        levels: vec![0.5; 3],
    }
}

#[test]
fn gray_scott_matches_the_reference_on_odd_meshes() {
    for (sides, dt) in
        [([19, 13, 11], 1.0), ([67, 21, 5], 0.5), ([2, 3, 2], 1.0), ([8, 4, 37], 0.5)]
    {
        for boundary in BOUNDARIES {
            assert_engines_match_reference(&solid(sides, 0.013, boundary), dt, 137);
        }
    }
}

#[test]
fn any_equations_match_the_reference_at_every_boundary_in_both_precisions() {
    for sides in [[19, 13, 11], [37, 35, 3], [2, 2, 2], [5, 3, 29]] {
        for boundary in BOUNDARIES {
            for case in [tangle(sides, boundary), tangle(sides, boundary).doubled()] {
                case.assert_matched_by(engines(&case.scheme), 43);
            }
        }
    }
    let long_rows = tangle([531, 3, 4], Boundary::Dirichlet);
    long_rows.assert_matched_by(cpu_engines(&long_rows.scheme), 13);
}

#[test]
fn cpu_bits_do_not_depend_on_threads() {
    for boundary in BOUNDARIES {
        let tangle = tangle([37, 33, 50], boundary);
        let gray_scott = scheme(&solid([37, 33, 50], 0.013, boundary));
        for (scheme, parameters, start) in [
            (&tangle.scheme, &tangle.parameters, tangle.start()),
            (&gray_scott, &pearson(0.03, 0.06), random_field(gray_scott.grid.mesh, 3)),
        ] {
            let [alone, shared] = [1, 3].map(|threads| {
                let mut engine = InstructionSet::best().engine(scheme, threads);
                advance_alone(&mut *engine, parameters, &start, 21).unwrap()
            });
            assert!(alone.is_finite() && alone == shared, "{boundary}");
        }
    }
}

#[test]
fn a_field_that_is_constant_along_z_gives_the_plane_result() {
    for (boundary, integrator) in [Boundary::Periodic, Boundary::Neumann]
        .into_iter()
        .flat_map(|boundary| [Integrator::Euler, Integrator::Etdrk4].map(|it| (boundary, it)))
    {
        let grid = solid([33, 18, 5], 0.013, boundary);
        let flat = Grid { mesh: Mesh::plane(33, 18), stencil: Stencil::Five, ..grid };
        let [solid, plane] = [grid, flat].map(|grid| Scheme { integrator, ..scheme(&grid) });
        let (start, parameters) = (random_field(flat.mesh, 2), pearson(0.037, 0.06));
        let mut engine = InstructionSet::best().engine(&plane, 1);
        let expected = advance_alone(&mut *engine, &parameters, &start, 100).unwrap();
        let all =
            if integrator == Integrator::Euler { engines(&solid) } else { cpu_engines(&solid) };
        for (name, mut engine) in all {
            let end = advance_alone(&mut *engine, &parameters, &start.upsampled(grid.mesh), 100);
            let pairs = end.unwrap().values.into_iter().zip(expected.upsampled(grid.mesh).values);
            assert!(
                pairs.map(|(a, b)| (a - b).abs()).all(|gap| gap < 2e-5),
                "{name}, {integrator}"
            );
        }
    }
}

#[test]
fn etdrk4_follows_an_exact_wave_along_all_three_axes() {
    let sides = [12, 7, 10];
    for (boundary, turn, speeds) in
        [(Boundary::Periodic, TAU, [0.5, -0.3, 0.8]), (Boundary::Neumann, PI, [0.0; 3])]
    {
        let [east, north, up] = speeds;
        let text = format!("0.3*lap(u) + {east}*d_dx(u) + {north}*d_dy(u) + {up}*d_dz(u) - 0.2*u");
        let model = typed(json!({"equations": {"u": text}})).unwrap();
        let grid = solid(sides, 1.0, boundary);
        let scheme = Scheme {
            integrator: Integrator::Etdrk4,
            precision: Precision::Double,
            ..Scheme::new(model.into(), grid, 0)
        };
        let q = [0, 1, 2].map(|axis| turn * [2.0, 1.0, 3.0][axis] / sides[axis] as f64);
        let exact = |time: f64| {
            let factor = |at: [f64; 3], axis: usize| {
                (q[axis] * (at[axis] + speeds[axis] * time)).cos()
                    * (-0.3 * q[axis].powi(2) * time).exp()
            };
            let value =
                |at| (0..3).map(|axis| factor(at, axis)).product::<f64>() * (-0.2 * time).exp();
            let values = (0..grid.mesh.points()).map(|point| value(grid.position(point)));
            Field { mesh: grid.mesh, values: values.collect() }
        };
        for (name, mut engine) in cpu_engines(&scheme) {
            let parameters = Parameters::new(Vec::new(), 0.01);
            let end = advance_alone(&mut *engine, &parameters, &exact(0.0), 100).unwrap();
            let mut pairs = end.values.iter().zip(exact(1.0).values);
            assert!(pairs.all(|(found, exact)| (found - exact).abs() < 1e-8), "{name}, {boundary}");
        }
    }
}

#[test]
fn several_solids_share_a_dispatch_and_are_tallied_on_their_lattice() {
    let grid = solid([50, 48, 52], 0.013, Boundary::Periodic);
    let (start, lattice) = (random_field(grid.mesh, 6), Tally::lattice(grid.mesh));
    assert_eq!(lattice.sides(), [25, 24, 26]);
    for (name, mut engine) in engines(&scheme(&grid)) {
        let slots = 0..engine.slots().min(2);
        let parameters = |slot: usize| pearson(0.02 + 0.02 * slot as f64, 0.05);
        slots.clone().for_each(|slot| engine.load(slot, &parameters(slot), &start, None).unwrap());
        let order = |slot| Order {
            first_sample: Some(0),
            probe: true,
            fetch_field: true,
            fetch_tally: true,
            ..Order::advance(slot, 3)
        };
        let replies = engine.run(&slots.map(order).collect::<Vec<_>>()).unwrap();
        for (slot, reply) in replies.into_iter().enumerate() {
            let (field, tally) = (reply.field.unwrap(), reply.tally.unwrap());
            assert!(field == advance_alone(&mut *engine, &parameters(slot), &start, 3).unwrap());
            let mut expected = Tally::new(grid.mesh, &start.narrow(0));
            expected.add(0, &field.narrow(0));
            assert!(tally.plane(Plane::Latest) == expected.plane(Plane::Latest), "{name}");
            assert_eq!(tally.rows(1), expected.rows(1), "{name}");
            let found = tally.plane(Plane::First)[lattice.point([3, 5, 7])];
            assert_eq!(found, field.narrow(0)[grid.mesh.point([6, 10, 14])], "{name}");
            let exact = expected.probe([0, 1].map(|species| field.narrow(species)).into_iter(), 0);
            let probe = reply.probe.unwrap();
            assert!(
                probe.ranges == exact.ranges && (probe.change - exact.change).abs() < 1e-6,
                "{name}"
            );
        }
    }
}
