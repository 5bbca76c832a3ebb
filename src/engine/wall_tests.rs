//! Every engine against the reference, with conditions for each side, shapes and growth.

use std::sync::Arc;

use serde_json::{Value, json};

use super::equation_tests::{Case, cpu_engines};
use super::operator_tests::random_case;
use super::reference::Reference;
use super::*;
use crate::domain::{Boundaries, Boundary, Grid, Mesh, Random, Side, Stencil};
use crate::model::tests::{pick, typed};
use crate::model::{Changes, Model, Outline, Table};

const MESHES: [[usize; 3]; 5] = [[45, 31, 1], [101, 1, 1], [9, 7, 6], [150, 9, 1], [33, 4, 5]];
const CONDITIONS: [&str; 6] = [
    "0.4",
    "0.5 + 0.1*sin(x + y - 3*t)",
    "flux(0)",
    "flux(0.2*cos(t))",
    "flux(-2*OWN)",
    "flux(p*s0 - OWN^2*y/Ly)",
];
const SHAPE: &str = "0.9 - ((2*x/Lx - 0.8)^2 + (2*y/Ly - 1)^2 + (z/Lz - 0.5)^2)";

fn with_domain(mut case: Case, changes: Changes) -> Option<Case> {
    case.scheme.grid.boundary = changes.boundary;
    let changes = Changes { mesh: Some(case.scheme.grid.mesh), ..changes };
    case.scheme.model = Arc::new(Model::new(case.scheme.model.file.clone(), &changes).ok()?);
    Some(case)
}

/// Random equations in a random domain, unless they are of too high an order for its conditions.
fn random_domain(seed: usize) -> Option<Case> {
    let (case, mut random) = (random_case(seed, MESHES[seed / 2 % 5]), Random::new(seed as u64, 2));
    let (mesh, model) = (case.scheme.grid.mesh, case.scheme.model.clone());
    let kinds = [
        "neumann",
        "dirichlet",
        "neumann,periodic",
        "periodic,dirichlet,neumann",
        "dirichlet,neumann",
    ];
    let boundary = pick(&mut random, &kinds).parse::<Boundaries>().unwrap().on(mesh);
    let shape = (!seed.is_multiple_of(3) && mesh.dimensions() > 1)
        .then(|| Outline::Expression(SHAPE.to_owned()));
    let sides =
        Grid { boundary, ..case.scheme.grid }.walls().chain(shape.as_ref().map(|_| Side::Rim));
    let mut walls = Table::new();
    for side in sides.filter(|_| !seed.is_multiple_of(7)) {
        for (own, name) in model.species.iter().enumerate().take(2) {
            walls.insert(
                format!("{name}@{side}"),
                pick(&mut random, &CONDITIONS).replace("OWN", name).into(),
            );
            if model.walls.orders[own] > 2 {
                walls.insert(format!("d_dn({name})@{side}"), 0.1.into());
            }
        }
    }
    let growth = (seed % 4 == 1).then(|| "1 + p*t".to_owned());
    with_domain(case, Changes { walls, boundary, shape, growth, ..Changes::default() })
}

impl Case {
    /// The same as [`Self::assert_matched_by`], at the points inside its shape.
    fn assert_matched_inside(&self, engines: Vec<(String, Box<dyn Engine>)>) {
        let (scheme, parameters) = (&self.scheme, &self.parameters);
        let (mut start, geometry) = (self.start(), scheme.geometry(parameters));
        geometry.iter().for_each(|it| it.rim.region.blank(&mut start.values, 0.0));
        let reference = Reference::after(scheme, parameters, &start, 9);
        assert!(reference.distance(&start) > 1e-3);
        let tolerance = if scheme.precision.words() == 1 { 1e-4 } else { 1e-11 };
        for (name, mut engine) in engines {
            let mut end = advance_alone(&mut *engine, parameters, &start, 9).unwrap();
            geometry.iter().for_each(|it| it.rim.region.blank(&mut end.values, 0.0));
            let error = reference.distance(&end);
            assert!(
                error < tolerance,
                "{name} is off by {error:e} on {:?} in {:?}",
                scheme.grid,
                scheme.model.file
            );
        }
    }
}

#[test]
fn random_walls_shapes_and_growth_match_the_reference_on_every_engine() {
    let cases = Vec::from_iter((0..90).filter_map(random_domain));
    assert!(cases.len() > 60);
    for (number, mut case) in cases.into_iter().enumerate() {
        case.parameters.dt = 0.002;
        let case = if number % 2 == 1 { case.doubled() } else { case };
        let engines = if number < 14 { tests::engines } else { cpu_engines };
        case.assert_matched_inside(engines(&case.scheme));
    }
}

#[test]
fn a_closed_shape_conserves_its_mass_to_rounding() {
    let closed = |rates: Value, mesh: [usize; 3]| {
        let model = typed(json!({"equations": rates})).unwrap();
        let mesh = Mesh::from(mesh);
        let grid = Grid {
            mesh,
            length: mesh.nx as f64,
            stencil: Stencil::Five.on(mesh),
            ..Grid::default()
        };
        let case = Case {
            scheme: Scheme::new(Arc::new(model), grid, 0),
            parameters: Parameters::new(Vec::new(), 0.002),
            levels: vec![0.5; 2],
        };
        let walls = json!({"u": "flux(0)", "v@rim": "1 + x/Lx", "v@left": "flux(-v)"})
            .as_object()
            .unwrap()
            .clone();
        let shape = Some(Outline::Expression(SHAPE.into()));
        with_domain(
            case.doubled(),
            Changes { walls, shape, boundary: Boundary::Neumann.into(), ..Changes::default() },
        )
        .unwrap()
    };
    for rate in [
        "lap(u)",
        "div(grad(u) - 3*u*grad(v))",
        "lap(u^2) - d_dx(u) + d_dy(x*u/Lx)",
        "lap(u^3 - u - lap(u))",
        "lap(u + v)",
    ] {
        for mesh in [[37, 29, 1], [12, 11, 10]] {
            let case = closed(json!({"u": rate, "v": "lap(v) - v"}), mesh);
            let region = case.scheme.geometry(&case.parameters).unwrap().rim.region.clone();
            let (start, (_, mut engine)) = (case.start(), cpu_engines(&case.scheme).remove(0));
            let end = advance_alone(&mut *engine, &case.parameters, &start, 200).unwrap();
            let [before, after] = [&start, &end].map(|it| it.within(Some(&region)).means());
            assert!((after[0] - before[0]).abs() < 1e-14, "{rate}: {before:?} and {after:?}");
            assert!((after[1] - before[1]).abs() > 1e-3 && end.species(0) != start.species(0));
        }
    }
}
