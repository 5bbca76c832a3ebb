//! The condition that each species has at each side of the domain.

use std::str::FromStr;

use strum::VariantNames;

use super::definitions::{Definitions, Role, text_of};
use super::{Changes, Model};
use crate::domain::{Boundary, Side};
use crate::error::{Result, advice, bad_input};
use crate::expression::{
    Formulas, Graph, Id, Inputs, LinearForm, Node, Powers, Symbol, Uses, plain_name,
};

/// What holds for one species at one side. With none of these, the species has no slope across it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Condition {
    pub value: Option<Id>,
    /// The amount that enters for each unit of area and time.
    pub flux: Option<Id>,
    /// The derivative along the outward normal.
    pub slope: Option<Id>,
    pub laplacian: Option<Id>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Walls {
    /// For each species, its condition at each of [`Side::ALL`], and the same as the user would write it.
    conditions: Vec<[(Condition, Vec<String>); 7]>,
    /// The sides that are walls.
    pub sides: Vec<Side>,
    /// For each species, the value that was given for all walls, if it is the same at all places and times.
    pub values: Vec<Option<Formulas>>,
    /// Whether the conditions go beyond one kind of boundary for each axis, with one constant value for
    /// each species. `discretise/walls/` then writes them into the rates.
    pub are_general: bool,
    /// For each species, the highest order of derivative that acts on it in any equation.
    pub orders: Vec<u32>,
    /// For each species, whether a derivative of second or higher order acts on it in its own equation.
    pub diffuses: Vec<bool>,
}

#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    Value,
    Flux,
    Slope,
    Laplacian,
}

/// One entry of `--wall`.
pub(super) struct Given {
    species: usize,
    side: Option<Side>,
    quantity: Quantity,
    expression: Id,
    /// The two sides of its equation, without the name of the wall.
    text: [String; 2],
}

/// Splits a key of `--wall`, such as `u@left`, into what has the condition and the side, if it names one.
pub(crate) fn split_wall_key(key: &str) -> Result<(&str, Option<Side>)> {
    let Some((left, side)) = key.split_once('@') else { return Ok((key.trim(), None)) };
    let side = side.trim();
    let unknown =
        |_| bad_input!("--wall: there is no side \"{side}\"; {}", advice(side, Side::VARIANTS));
    Ok((left.trim(), Some(Side::from_str(side).map_err(unknown)?)))
}

/// The text between the brackets, if `text` is one call of this `function`.
fn argument<'a>(function: &str, text: &'a str) -> Option<&'a str> {
    let inner =
        text.trim().strip_prefix(function)?.trim_start().strip_prefix('(')?.strip_suffix(')')?;
    let mut depths = inner.chars().scan(0, |depth, letter| {
        *depth += i32::from(letter == '(') - i32::from(letter == ')');
        Some(*depth)
    });
    depths.all(|depth| depth >= 0).then_some(inner)
}

/// The expression of a wall's condition, without any `flux(...)` around it.
pub(crate) fn wall_expression(text: &str) -> &str {
    argument("flux", text).unwrap_or(text)
}

pub(super) fn read(
    changes: &Changes,
    species: &[String],
    names: &mut Definitions,
) -> Result<Vec<Given>> {
    let mut all: Vec<Given> = Vec::new();
    for (key, value) in &changes.walls {
        let ((left, side), right) = (split_wall_key(key)?, text_of(key, value)?);
        let (quantity, name, text) = match (argument("d_dn", left), argument("lap", left)) {
            (Some(name), _) => (Quantity::Slope, name, &right[..]),
            (_, Some(name)) => (Quantity::Laplacian, name, &right[..]),
            _ if let Some(text) = argument("flux", &right) => (Quantity::Flux, left, text),
            _ => (Quantity::Value, left, &right[..]),
        };
        if text.replace(' ', "").contains("flux(") {
            return Err(bad_input!(
                "--wall: flux(...) must be the whole right side of a species' condition, as in '{name}=flux(-2*{name})'"
            ));
        }
        let Some(index) = species.iter().position(|known| *known == plain_name(name)) else {
            if name.contains('(') {
                return Err(bad_input!(
                    "--wall: {name} can have no condition; give a species' value or its flux(...), its slope along the outward normal as d_dn(u), or lap(u)"
                ));
            }
            let known: Vec<_> = species.iter().map(String::as_str).collect();
            return Err(bad_input!(
                "a wall is given for \"{name}\", which is no species; {}",
                advice(name, &known)
            ));
        };
        if all.iter().any(|it| (it.species, it.side) == (index, side) && it.text[0] == left) {
            return Err(bad_input!("--wall: {key} is given twice; remove one"));
        }
        let is_fixed = matches!(quantity, Quantity::Value | Quantity::Laplacian);
        let expression = names.read(if is_fixed { Role::Wall } else { Role::Flux }, key, text)?;
        all.push(Given {
            species: index,
            side,
            quantity,
            expression,
            text: [
                left.into(),
                right.strip_suffix(".0").filter(|_| value.is_number()).unwrap_or(&right).into(),
            ],
        });
    }
    Ok(all)
}

impl Walls {
    /// `linear` has the linearised `rates`.
    pub(super) fn new(
        graph: &mut Graph,
        given: &[Given],
        changes: &Changes,
        species: &[String],
        (rates, linear): (&[Id], &[LinearForm]),
    ) -> Result<Self> {
        let kind = |side: Side| match side.end() {
            Some((axis, _)) if changes.mesh.is_some_and(|it| it.sides()[axis] == 1) => {
                Boundary::Periodic
            }
            Some((axis, _)) => changes.boundary[axis],
            None if changes.shape.is_none() => Boundary::Periodic,
            None if changes.boundary.are_all(Boundary::Dirichlet) => Boundary::Dirichlet,
            None => Boundary::Neumann,
        };
        if let Some(stray) = given.iter().find(|it| {
            !Side::ALL
                .into_iter()
                .any(|side| it.side.is_none_or(|own| own == side) && kind(side).has_walls())
        }) {
            return Err(bad_input!("--wall: {}", why_no_wall(stray.side, changes)));
        }
        let order_in = |form: &LinearForm, own: usize| {
            form.keys()
                .filter(|key| key.1 == own)
                .map(|(powers, _)| Powers::order(*powers))
                .max()
                .unwrap_or(0)
        };
        let is_plain = |it: &&Given| {
            it.side.is_none()
                && it.quantity == Quantity::Value
                && graph.uses(it.expression).is_constant()
        };
        let value = |own: usize| {
            let found = given.iter().filter(is_plain).find(|it| it.species == own)?;
            Some(graph.formulas(&[found.expression]))
        };
        let each = 0..species.len();
        let mut walls = Self {
            conditions: Vec::new(),
            sides: Side::ALL.into_iter().filter(|&side| kind(side).has_walls()).collect(),
            values: each.clone().map(value).collect(),
            are_general: changes.shape.is_some()
                || !given.iter().all(|it| is_plain(&it))
                || !given.is_empty()
                    && Side::ALL.into_iter().any(|it| kind(it) == Boundary::Neumann)
                || changes.boundary.any(Boundary::Dirichlet) && outgrows_ghost_points(graph, rates),
            orders: each
                .clone()
                .map(|own| linear.iter().map(|form| order_in(form, own)).max().unwrap_or(0))
                .collect(),
            diffuses: each.map(|own| order_in(&linear[own], own) > 1).collect(),
        };
        for (own, name) in species.iter().enumerate() {
            let mut conditions: [(Condition, Vec<String>); 7] = Default::default();
            for &side in &walls.sides {
                let chosen = chosen(given, own, side, walls.orders[own]);
                let of =
                    |quantity| Some(chosen.iter().find(|it| it.quantity == quantity)?.expression);
                let mut condition = Condition {
                    value: of(Quantity::Value),
                    flux: of(Quantity::Flux),
                    slope: of(Quantity::Slope),
                    laplacian: of(Quantity::Laplacian),
                };
                let mut words = Vec::from_iter(chosen.iter().map(|it| it.text.join(" = ")));
                let is_open = condition.value.or(condition.flux).is_none()
                    && (condition.slope.is_none() || walls.orders[own] > 2);
                if is_open && kind(side) == Boundary::Dirichlet {
                    condition.value = Some(graph.symbol(Symbol::WallValue(own)));
                    words.insert(0, format!("{name} = {BACKGROUND}"));
                } else if is_open && side == Side::Rim && walls.diffuses[own] {
                    condition.flux = Some(graph.number(0.0));
                    words.insert(0, format!("{name} = flux(0)"));
                } else if words.is_empty() {
                    words.push(format!("d_dn({name}) = 0"));
                }
                // A Dirichlet boundary has lap(u) = 0 as its second condition.
                let is_complete = kind(side) == Boundary::Dirichlet && condition.value.is_some();
                let is_moved = graph.uses(rates[own]).any(Uses::OPERATOR) || walls.orders[own] > 0;
                if let Some(problem) =
                    condition.fault(graph, walls.orders[own], is_complete, is_moved)
                {
                    let at = if chosen.iter().all(|it| it.side.is_none()) {
                        String::new()
                    } else {
                        format!("@{side}")
                    };
                    return Err(bad_input!(
                        "--wall: {}",
                        problem.replace("{at}", &at).replace("{u}", name)
                    ));
                }
                conditions[side as usize] = (condition, words);
            }
            walls.conditions.push(conditions);
        }
        Ok(walls)
    }

    pub fn condition(&self, species: usize, side: Side) -> Condition {
        self.conditions[species][side as usize].0
    }

    /// The conditions of a species at a side, as equations.
    pub fn words(&self, species: usize, side: Side) -> &[String] {
        &self.conditions[species][side as usize].1
    }

    /// The condition of every species at every wall.
    pub fn all(&self) -> impl Iterator<Item = (usize, Condition)> + '_ {
        let each = move |own| self.sides.iter().map(move |&side| (own, self.condition(own, side)));
        (0..self.conditions.len()).flat_map(each)
    }

    pub(super) fn expressions(&self) -> impl Iterator<Item = Id> + '_ {
        self.all().flat_map(|(_, it)| [it.value, it.flux, it.slope, it.laplacian]).flatten()
    }
}

/// Says why a condition for this `side`, or for every side, has no wall to apply to.
fn why_no_wall(side: Option<Side>, changes: &Changes) -> String {
    let Some(side) = side else {
        return "a periodic domain has no walls; leave out --boundary, or give neumann or dirichlet".into();
    };
    match (side.end(), changes.mesh) {
        (None, _) => {
            "there is no rim without a --shape; name a side of the box, such as left".into()
        }
        (Some((axis, _)), Some(mesh)) if mesh.sides()[axis] == 1 => {
            let own = Side::ALL
                .into_iter()
                .filter(|it| it.end().is_some_and(|end| mesh.sides()[end.0] > 1));
            let own = Vec::from_iter(own.map(|it| it.to_string())).join(", ");
            format!(
                "a mesh of {mesh} has no side {side}, since it has one point along {}; its sides are: {own}",
                ["x", "y", "z"][axis]
            )
        }
        (Some((axis, _)), _) => {
            let mut cure = changes.boundary;
            cure.0[axis] = Boundary::Neumann;
            let cure = changes.mesh.map_or(cure, |mesh| cure.on(mesh));
            format!(
                "the side {side} cannot be both periodic and a wall; give --boundary {cure}, or leave the condition out"
            )
        }
    }
}

/// What stands in [`Walls::words`] for a value that was not given.
pub(crate) const BACKGROUND: &str = "the start's background";

/// The entries that apply to a species at a side. One that names the side replaces one of its kind that
/// does not. An equation of second order has one condition, and a higher one has a second kind.
fn chosen(given: &[Given], species: usize, side: Side, order: u32) -> Vec<&Given> {
    let is_second =
        |it: &Given| order > 2 && matches!(it.quantity, Quantity::Slope | Quantity::Laplacian);
    let own = || given.iter().filter(|it| it.species == species);
    let is_replaced = |general: &Given| {
        own().any(|it| it.side == Some(side) && is_second(it) == is_second(general))
    };
    own().filter(|it| it.side.map_or(!is_replaced(it), |own| own == side)).collect()
}

/// Whether ghost points cannot stand for Dirichlet walls. They cannot if an operand's value at the wall
/// differs from place to place or from time to time, as in `lap(x u)`. Nor can they if a flux has a
/// coefficient that depends on the species: with u = 0 at the wall, `div(u grad(u))` would pass nothing.
fn outgrows_ghost_points(graph: &Graph, rates: &[Id]) -> bool {
    graph.reachable(rates, |_| false).into_iter().any(|id| match graph.node(id) {
        Node::Flux(_, coefficient, _) if graph.uses(coefficient).any(Uses::FIELD) => true,
        Node::Operator(_, operand) | Node::Flux(_, _, operand) => {
            graph.uses(operand).any(Uses::SPACE | Uses::TIME)
        }
        _ => false,
    })
}

impl Condition {
    /// Says why this does not suit a species on which derivatives up to this `order` act. It `is_complete`
    /// if its boundary supplies the further conditions.
    fn fault(
        &self,
        graph: &Graph,
        order: u32,
        is_complete: bool,
        is_moved: bool,
    ) -> Option<&'static str> {
        let lets_through = self.flux.is_some_and(|it| graph.value(it) != Some(0.0));
        let seconds = self.slope.iter().chain(&self.laplacian).count();
        let lacks_second = (self.value.is_some() || lets_through) && !is_complete && seconds == 0;
        Some(match order {
            _ if lets_through && !is_moved => {
                "no term moves {u}, so nothing can carry it through a wall"
            }
            ..=2 if self.laplacian.is_some() => {
                "lap({u}) can be given only for an equation of fourth order; give {u} or its flux"
            }
            ..=2 if seconds > 0 && self.value.or(self.flux).is_some() => {
                "{u} has two conditions at one side, and an equation of second order takes one; remove one"
            }
            ..=2 => return None,
            5.. if lacks_second || seconds > 0 => {
                "an equation of sixth order in {u} needs three conditions at each side, which only --boundary neumann, --boundary dirichlet and flux(0) give"
            }
            _ if seconds > 1 => {
                "{u} has three conditions at one side, and an equation of fourth order takes two; remove d_dn({u}) or lap({u})"
            }
            _ if self.laplacian.is_some() && self.value.is_none() => {
                "lap({u}) can be given only beside a fixed value of {u}; beside a flux, give d_dn({u})"
            }
            _ if lacks_second && lets_through => {
                "an equation of fourth order in {u} needs two conditions at each side, and a flux is one; add the slope along the outward normal, as in --wall 'd_dn({u}){at}=0'"
            }
            _ if lacks_second => {
                "an equation of fourth order in {u} needs two conditions at each side, and a fixed value is one; add --wall 'd_dn({u}){at}=0' for a clamped wall, or --wall 'lap({u}){at}=0' for a hinged one"
            }
            _ => return None,
        })
    }

    /// Whether nothing passes the wall but what advection carries across it.
    pub fn is_closed(&self, graph: &Graph) -> bool {
        let is_zero = |it: Id| graph.value(it) == Some(0.0);
        self.value.is_none() && self.flux.or(self.slope).is_none_or(is_zero)
    }
}

impl Model {
    /// Whether some wall holds a species at a value, or lets it through.
    pub fn has_open_walls(&self) -> bool {
        let is_closed = |own: usize, it: Condition| {
            it.is_closed(&self.graph)
                || self.walls.orders[own] > 2 && it.value.or(it.flux).is_none()
        };
        !self.walls.all().all(|(own, it)| is_closed(own, it))
    }

    /// Whether the uniform state in `inputs` meets every condition. A value may be off by `margins`, and a
    /// flux or a slope by as much as a change of the species within those margins would make.
    pub fn walls_admit(&self, inputs: &Inputs, margins: &[f64]) -> bool {
        let admits = |(own, condition): (usize, Condition)| {
            let at =
                |id: Id, species: &[f64]| match self.graph.uses(id).any(Uses::SPACE | Uses::TIME) {
                    true => f64::NAN,
                    false => self.graph.formulas(&[id]).at(&Inputs { species, ..*inputs })[0],
                };
            let vanishes = |id: Id| {
                let change = |index: usize| {
                    let mut shifted = inputs.species.to_vec();
                    shifted[index] += margins[index];
                    (at(id, &shifted) - at(id, inputs.species)).abs()
                };
                at(id, inputs.species).abs() <= (0..margins.len()).map(change).sum()
            };
            // A wall that stops advection heaps up what is carried.
            let is_dammed = condition.flux.is_some()
                && inputs.species[own] != 0.0
                && self.transport(inputs).advection.iter().any(|it| it[(own, own)] != 0.0);
            condition.value.is_none_or(|id| {
                (at(id, inputs.species) - inputs.species[own]).abs() < margins[own]
            }) && [condition.flux, condition.slope, condition.laplacian]
                .into_iter()
                .flatten()
                .all(vanishes)
                && !is_dammed
        };
        self.walls.all().all(admits)
    }
}
