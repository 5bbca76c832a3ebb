//! From a model's tables to its graph.

use std::collections::BTreeSet;

use super::definitions::{Definitions, Role, text_of};
use super::transport::usual_powers;
use super::{
    Changes, MAX_SPECIES, Model, ModelFile, Outline, Parameter, Shape, Table, Totals, Walls, walls,
};
use crate::error::{Result, advice, bad_input};
use crate::expression::{Formulas, Graph, Id, LinearForm, Node, Symbol, Uses, plain_name};

/// The most operands of operators, other than single species, that the equations may have.
const MAX_OPERANDS: usize = 32;

impl Model {
    pub fn new(mut file: ModelFile, changes: &Changes) -> Result<Self> {
        let species = species_of(&file)?;
        let (mut names, mut parameters) = define(&file, changes, &species)?;
        file.equations = file.rates();
        let mut rates = Vec::new();
        for (index, (name, value)) in species.iter().zip(file.equations.values()).enumerate() {
            let rate = names.read(Role::Equation, name, &text_of(name, value)?)?;
            check_operands(&names.graph, &[&rates[..], &[rate]].concat())?;
            rates.push(names.graph.with_limited_fluxes(rate, index));
        }
        let starts = starts(&[&file.init, &changes.init], &species, &mut names)?;
        let given = walls::read(changes, &species, &mut names)?;
        let shape = changes.shape.as_ref().map(|it| shape(it, &mut names)).transpose()?;
        let growth = changes.growth.as_ref().map(|it| names.read(Role::Growth, "--growth", it));
        let growth = growth.transpose()?;
        let totals = totals(&changes.totals, species.len(), &mut names)?;
        for parameter in &mut parameters {
            parameter.is_used = names.is_used(&parameter.name);
        }
        let mut derivations = Vec::new();
        for parameter in &parameters {
            derivations.extend(names.meaning(&parameter.name)?.map(|value| value.parts()[0]));
        }
        for name in file.shared.keys() {
            names.meaning(&plain_name(name))?;
        }

        let mut graph = names.graph;
        let linear: Vec<_> = rates.iter().map(|&rate| graph.linearised(rate)).collect();
        let mut powers = usual_powers();
        for &(own, _) in linear.iter().flat_map(LinearForm::keys) {
            if own.order() > 0 && !powers.contains(&own) {
                powers.push(own);
            }
        }
        let (zero, mut factors) = (graph.number(0.0), Vec::new());
        for &own in &powers {
            for form in &linear {
                factors.extend((0..species.len()).map(|it| *form.get(&(own, it)).unwrap_or(&zero)));
            }
        }
        let starts = starts.into_iter().map(|id| Some(graph.formulas(&[id?]))).collect();
        let walls = Walls::new(&mut graph, &given, changes, &species, (&rates, &linear))?;
        Ok(Self {
            shape,
            growth,
            linear,
            reactions: reactions(&mut graph, &rates),
            transport_uses: factors.iter().fold(Uses::default(), |uses, &it| uses | graph.uses(it)),
            powers,
            transport: graph.formulas(&factors),
            constants: graph.formulas(&graph.constant_operands(&rates)),
            derivations: graph.formulas(&derivations),
            file,
            changes: changes.clone(),
            species,
            parameters,
            graph,
            rates,
            starts,
            walls,
            totals,
        })
    }

    /// A further expression in this model's names, which the flag `owner` gives.
    pub fn formula(&self, role: Role, owner: &str, text: &str) -> Result<Formulas> {
        let (mut names, _) = define(&self.file, &self.changes, &self.species)?;
        let id = names.read(role, owner, text)?;
        Ok(names.graph.formulas(&[id]))
    }
}

fn define(
    file: &ModelFile,
    changes: &Changes,
    species: &[String],
) -> Result<(Definitions, Vec<Parameter>)> {
    let mut names = Definitions::default();
    for (index, name) in species.iter().enumerate() {
        names.define_symbol(name, Symbol::Species(index))?;
    }
    let parameters = define_parameters(file, changes, &mut names)?;
    for (name, value) in &file.shared {
        names.define_text(name, Role::Let, text_of(name, value)?)?;
    }
    Ok((names, parameters))
}

fn species_of(file: &ModelFile) -> Result<Vec<String>> {
    let (species, mentions) = (file.species(), file.mentions());
    let stem = |name: &str| {
        name.strip_suffix("_tt")
            .map(String::from)
            .filter(|it| mentions.contains(it) && !species.contains(it))
    };
    if let Some(u) = species
        .iter()
        .find_map(|name| stem(name))
        .filter(|it| !file.parameters.contains_key(it) && !file.shared.contains_key(it))
    {
        return Err(bad_input!(
            "{u}_tt is a second derivative in time; write two equations of first order, {u}=w and w=..., in which w stands for {u}_t"
        ));
    }
    if species.iter().any(|name| name == "0") {
        return Err(bad_input!(
            "every equation must give a rate, so 0=... cannot stand; let the species relax quickly instead, as in v=100*(lap(v) + u - v)"
        ));
    }
    match species.get(MAX_SPECIES) {
        Some(extra) => Err(bad_input!(
            "{extra} is a ninth species, and the limit is {MAX_SPECIES}; an expression that has no equation of its own belongs under [let]"
        )),
        None if species.is_empty() => Err(bad_input!("the model has no equations")),
        None => Ok(species),
    }
}

fn define_parameters(
    file: &ModelFile,
    changes: &Changes,
    names: &mut Definitions,
) -> Result<Vec<Parameter>> {
    // Each parameter's name, its default, and its expression.
    let mut entries = Vec::new();
    for (name, value) in &file.parameters {
        let text = text_of(name, value)?;
        let default = plain_number(&text);
        entries.push((plain_name(name), default, Some(text).filter(|_| default.is_none())));
    }
    // Sorted, so that the order of the flags does not renumber the cells.
    let mut changed = changes.parameters.clone();
    changed.sort_by_key(|(name, _)| (name.to_lowercase(), name.clone()));
    for (name, expression) in changed {
        match entries.iter_mut().find(|entry| entry.0 == name) {
            Some(entry) => entry.2 = expression,
            None => entries.push((name, None, expression)),
        }
    }
    let mut parameters = Vec::new();
    for (index, (name, default, expression)) in entries.into_iter().enumerate() {
        let is_free = expression.is_none();
        match expression {
            Some(text) => names.define_text(&name, Role::Parameter, text)?,
            None => names.define_symbol(&name, Symbol::Parameter(index))?,
        }
        parameters.push(Parameter { name, is_free, default, is_used: false });
    }
    Ok(parameters)
}

/// The value of an expression that names nothing, such as 1/3.
fn plain_number(text: &str) -> Option<f64> {
    let mut names = Definitions::default();
    let id = names.read(Role::Parameter, "", text).ok()?;
    names.graph.value(id)
}

fn shape(outline: &Outline<String>, names: &mut Definitions) -> Result<Shape> {
    Ok(Shape::new(match outline {
        Outline::Disc => Outline::Disc,
        Outline::Picture(mesh, inside) => Outline::Picture(*mesh, inside.clone()),
        Outline::Expression(text) => {
            let level = names.read(Role::Shape, "--shape", text)?;
            Outline::Expression(names.graph.formulas(&[level]))
        }
    }))
}

/// Each species' start in the last of `tables` that has one.
fn starts(
    tables: &[&Table],
    species: &[String],
    names: &mut Definitions,
) -> Result<Vec<Option<Id>>> {
    let mut expressions = vec![None; species.len()];
    for (name, value) in tables.iter().copied().flatten() {
        let Some(index) = species.iter().position(|known| *known == plain_name(name)) else {
            let known: Vec<_> = species.iter().map(String::as_str).collect();
            return Err(bad_input!(
                "a start is given for \"{name}\", which is no species; {}",
                advice(name, &known)
            ));
        };
        expressions[index] = Some(names.read(Role::Start, name, &text_of(name, value)?)?);
    }
    Ok(expressions)
}

fn totals(table: &Table, species: usize, names: &mut Definitions) -> Result<Totals> {
    let mut given = Vec::new();
    for (sum, value) in table {
        let left = names.read(Role::Sum, sum, sum)?;
        let right = names.read(Role::Total, sum, &text_of(sum, value)?)?;
        let graph = &mut names.graph;
        let weights: Vec<_> =
            (0..species).map(|it| graph.derivative(left, Symbol::Species(it))).collect();
        let has_species = |id: &Id| graph.uses(*id).any(Uses::SPECIES);
        if !has_species(&left) || weights.iter().any(has_species) {
            return Err(bad_input!(
                "--total: {sum} is no sum of species; write one like 'a+2*b=1.5'"
            ));
        }
        let excess = graph.difference(left, right);
        given.push(graph.formulas(&[vec![excess], weights].concat()));
    }
    Ok(if given.is_empty() { Totals::Unknown } else { Totals::Given(given) })
}

fn reactions(graph: &mut Graph, rates: &[Id]) -> Formulas {
    let mut outputs: Vec<_> = rates.iter().map(|&rate| graph.when_uniform(rate)).collect();
    for row in 0..rates.len() {
        for column in 0..rates.len() {
            outputs.push(graph.derivative(outputs[row], Symbol::Species(column)));
        }
    }
    graph.formulas(&outputs)
}

fn check_operands(graph: &Graph, rates: &[Id]) -> Result<()> {
    let operands = |id: Id| match graph.node(id) {
        Node::Operator(_, operand) => vec![operand],
        Node::Flux(_, coefficient, potential) => vec![coefficient, potential],
        _ => Vec::new(),
    };
    let mut all: BTreeSet<_> =
        graph.reachable(rates, |_| false).into_iter().flat_map(operands).collect();
    all.retain(|&id| !matches!(graph.node(id), Node::Symbol(Symbol::Species(_))));
    if all.len() > MAX_OPERANDS {
        return Err(bad_input!(
            "operators act on more than {MAX_OPERANDS} different expressions, which is the limit; write lap(a) + lap(b) as lap(a + b)"
        ));
    }
    Ok(())
}
