//! From a model's tables to its graph.

use super::definitions::{Definitions, Role, text_of};
use super::{Changes, MAX_SPECIES, Model, ModelFile, Parameter, Table, Totals};
use crate::error::{Result, advice, bad_input};
use crate::expression::{Formulas, Graph, Id, Operator, Symbol, Uses, plain_name};

const OPERATORS: [Operator; 4] = [
    Operator::Laplacian,
    Operator::Derivative(0),
    Operator::Derivative(1),
    Operator::Derivative(2),
];

impl Model {
    pub fn new(file: ModelFile, changes: &Changes) -> Result<Self> {
        let species = species_of(&file)?;
        let (mut names, mut parameters) = define(&file, changes, &species)?;
        let mut rates = Vec::new();
        for (name, value) in species.iter().zip(file.equations.values()) {
            rates.push(names.read(Role::Equation, name, &text_of(name, value)?)?);
        }
        let starts = for_species(Role::Start, &[&file.init, &changes.init], &species, &mut names)?;
        let walls = for_species(Role::Wall, &[&changes.walls], &species, &mut names)?;
        let totals = totals(&changes.totals, species.len(), &mut names)?;
        for parameter in &mut parameters {
            parameter.is_used = names.is_used(&parameter.name);
        }
        let mut derivations = Vec::new();
        for parameter in &parameters {
            derivations.extend(names.meaning(&parameter.name)?);
        }
        for name in file.shared.keys() {
            names.meaning(&plain_name(name))?;
        }

        let mut graph = names.graph;
        let factors = transport(&mut graph, &rates);
        Ok(Self {
            reactions: reactions(&mut graph, &rates),
            transport_varies: factors.iter().any(|&factor| graph.uses(factor).any(Uses::SPACE)),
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
    let species = file.species();
    match species.get(MAX_SPECIES) {
        Some(extra) => Err(bad_input!(
            "{extra} is a fifth species, and the limit is {MAX_SPECIES}; an expression that has no equation of its own belongs under [let]"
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

/// Each species' expression in the last of `tables` that has one.
fn for_species(
    role: Role,
    tables: &[&Table],
    species: &[String],
    names: &mut Definitions,
) -> Result<Vec<Option<Formulas>>> {
    let mut formulas = vec![None; species.len()];
    for (name, value) in tables.iter().copied().flatten() {
        let Some(index) = species.iter().position(|known| *known == plain_name(name)) else {
            let known: Vec<_> = species.iter().map(String::as_str).collect();
            return Err(bad_input!(
                "a {role} is given for \"{name}\", which is no species; {}",
                advice(name, &known)
            ));
        };
        let id = names.read(role, name, &text_of(name, value)?)?;
        formulas[index] = Some(names.graph.formulas(&[id]));
    }
    Ok(formulas)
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
    let without_operators = |graph: &mut Graph, symbol| {
        matches!(symbol, Symbol::Operator(..)).then(|| graph.number(0.0))
    };
    let mut outputs: Vec<_> =
        rates.iter().map(|&rate| graph.substituted(rate, without_operators)).collect();
    for row in 0..rates.len() {
        for column in 0..rates.len() {
            outputs.push(graph.derivative(outputs[row], Symbol::Species(column)));
        }
    }
    graph.formulas(&outputs)
}

fn transport(graph: &mut Graph, rates: &[Id]) -> Vec<Id> {
    let mut factors = Vec::new();
    for operator in OPERATORS {
        for &rate in rates {
            for species in 0..rates.len() {
                factors.push(graph.derivative(rate, Symbol::Operator(operator, species)));
            }
        }
    }
    factors
}
