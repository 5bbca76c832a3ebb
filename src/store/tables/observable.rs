//! The quantities that `--track` records against time.

use super::column::Column;
use super::row_columns::frame_columns;
use crate::error::{Error, Result, bad_input, nearest};
use crate::expression::{Formulas, is_name};
use crate::model::Role;
use crate::spec::Spec;
use crate::store::Row;

pub(crate) const CELL: &str = "cell";

pub(crate) const TIME: &str = "t";

#[derive(Clone)]
pub(crate) struct Observable {
    pub name: String,
    pub source: Source,
}

#[derive(Clone)]
pub(crate) enum Source {
    /// A statistic of the values of one species, such as its maximum.
    Level(Column<Row>),
    /// A feature of the shapes in the measured species.
    Shape(Column<Row>),
    /// The spatial mean of an expression.
    Mean(Formulas),
}

impl Observable {
    /// Returns the observables that `spec` tracks.
    pub(crate) fn all(spec: &Spec) -> Result<Vec<Self>> {
        let mut all: Vec<Self> = Vec::new();
        for item in &spec.track {
            let (name, text) = item.split_once('=').unwrap_or((item, item));
            let name = name.trim().to_owned();
            if ["", CELL, TIME].contains(&&name[..]) || all.iter().any(|other| other.name == name) {
                return Err(bad_input!(
                    "--track: the column \"{name}\" is taken; name this one, as in other={text}"
                ));
            }
            all.push(Self { name, source: Source::read(spec, text.trim())? });
        }
        Ok(all)
    }
}

impl Source {
    fn read(spec: &Spec, text: &str) -> Result<Self> {
        let [levels, shapes] = frame_columns(spec);
        let named = |columns: &[Column<Row>]| columns.iter().find(|it| it.name == text).cloned();
        if let Some(feature) = named(&levels).map(Self::Level).or(named(&shapes).map(Self::Shape)) {
            return Ok(feature);
        }
        let unknown = |error: Error| {
            if !is_name(text) {
                return error;
            }
            let known: Vec<_> = levels.iter().chain(&shapes).map(|it| &it.name[..]).collect();
            let guess = nearest(text, &known).map(|near| format!("did you mean \"{near}\"? "));
            bad_input!(
                "--track: \"{text}\" is no feature of a single frame, and no name of the model; {}Give an expression such as {}^2, or one of: {}",
                guess.unwrap_or_default(),
                spec.model.species[0],
                known.join(", ")
            )
        };
        spec.model.formula(Role::Series, "--track", text).map(Self::Mean).map_err(unknown)
    }
}
