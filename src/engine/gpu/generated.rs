//! The functions that are generated from a model's equations, for `euler.wgsl` and for `stages.wgsl`.

use super::constants::declare;
use crate::engine::Scheme;
use crate::expression::{Flux, Instructions, Operator, Symbol};

fn listed(outputs: &[usize]) -> String {
    Vec::from_iter(outputs.iter().map(|output| format!("t{output}"))).join(", ")
}

/// Declares `walls` and `rates`.
pub(super) fn for_euler(scheme: &Scheme, rates: &Instructions) -> String {
    let part = |point: &str, species: usize| match scheme.species() {
        1 => point.to_owned(),
        _ => format!("{point}[{species}]"),
    };
    let input = |symbol| match symbol {
        Symbol::Species(species) => part("centre", species),
        Symbol::Operator(Operator::Laplacian, species) => part("curvature", species),
        Symbol::Operator(Operator::Derivative(axis), species) => {
            part(["rise_x", "rise_y", "rise_z"][axis], species)
        }
        _ => unreachable!("any other equations take stages"),
    };
    let constant = |index: usize| format!("cell.constants[{index}]");
    let walls: Vec<_> =
        (0..scheme.species()).map(|it| constant(rates.constants.len() + it)).collect();
    let fixed = [0, 1, 2]
        .map(|axis| (["FIXED_X", "FIXED_Y", "FIXED_Z"][axis], scheme.grid.is_fixed_along(axis)));
    format!(
        "{}fn walls(cell: Coefficients) -> Point {{ return Point({}); }}\n\
         fn rates(cell: Coefficients, centre: Point, curvature: Point, rise_x: Point, rise_y: Point, \
         rise_z: Point, first_profile: u32) -> Point {{\n{}    return Point({});\n}}\n",
        declare(&fixed, ""),
        walls.join(", "),
        rates.wgsl(&rates.outputs, input, constant),
        listed(&rates.outputs)
    )
}

/// Declares `is_odd`, `twice_wall_value`, `take_pass` and `fastest_rates`.
pub(super) fn for_stages(scheme: &Scheme, rates: &Instructions) -> String {
    let input = |symbol| match symbol {
        Symbol::Species(species) => format!("value({species}u)"),
        Symbol::Operator(Operator::Derivative(axis), field) => format!("slope({field}u, {axis}u)"),
        Symbol::Operator(Operator::Second(axis), field) => format!("second({field}u, {axis}u)"),
        Symbol::Operator(_, field) => format!("laplacian({field}u)"),
        Symbol::Flux(Flux { axis: None, is_limited }, [a, b]) => {
            format!("flux({a}u, {b}u, {is_limited})")
        }
        Symbol::Flux(Flux { axis: Some(axis), is_limited }, [a, b]) => {
            format!("flux_along({a}u, {b}u, {is_limited}, {axis}u)")
        }
        Symbol::Random(_, draw) => format!("uniform_number({draw}u)"),
        Symbol::Beside { field, axis, by } => format!("neighbour({field}u, {axis}u, {by})"),
        Symbol::Time => "now()".into(),
        _ => unreachable!("the host works out all that is constant in time"),
    };
    let statements =
        |outputs: &[usize]| rates.wgsl(outputs, input, |index| format!("constant({index}u)"));
    let (passes, species) = (scheme.passes(), scheme.species());
    let pass = |pass: usize| {
        let (put, written): (_, Vec<_>) = match pass + 1 == passes.count() {
            true => ("put_rate", rates.outputs.iter().copied().enumerate().collect()),
            false => (
                "put_auxiliary",
                passes.written_by(pass).map(|it| (species + it, rates.auxiliaries[it])).collect(),
            ),
        };
        let puts: String =
            written.iter().map(|(field, it)| format!("    {put}({field}u, t{it});\n")).collect();
        format!(
            "if number == {pass}u {{\n{}{puts}}}\n",
            statements(&Vec::from_iter(written.iter().map(|it| it.1)))
        )
    };
    let odd = passes.is_odd.iter().enumerate().flat_map(|(field, is_odd)| {
        (0..3)
            .filter(|&axis| is_odd[axis])
            .map(move |axis| format!(" || (field == {field}u && axis == {axis}u)"))
    });
    let counts = [
        ("SPECIES", species),
        ("AUXILIARIES", passes.auxiliaries.len()),
        ("REACH", scheme.reach()),
    ];
    format!(
        "{}fn is_odd(field: u32, axis: u32) -> bool {{ return false{}; }}\n\
         fn twice_wall_value(field: u32) -> Real {{ return constant({}u + field); }}\n\
         fn take_pass(number: u32, first_profile: u32) {{\n{}}}\n\
         fn fastest_rates(first_profile: u32) -> array<Real, SPECIES> {{\n{}    return array<Real, SPECIES>({});\n}}\n",
        declare(&counts, "u"),
        String::from_iter(odd),
        rates.constants.len(),
        String::from_iter((0..passes.count()).map(pass)),
        statements(&rates.fastest_rates),
        listed(&rates.fastest_rates)
    )
}
