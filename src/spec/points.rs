//! Points that are given one by one: in a spec, in a JSON list or in a CSV.

use std::path::Path;

use serde_json::{Map, Value, json};
use strum::{Display, VariantArray};

use super::axis::non_negative;
use super::request::{invalid, text};
use super::{read_text, sheet};
use crate::error::{Result, bad_input};
use crate::model::Rates;

/// Files that people keep points in, and that are not text.
const UNREAD_FORMATS: [&str; 9] =
    ["xlsx", "xls", "ods", "parquet", "npy", "npz", "mat", "h5", "pkl"];

const ADVICE: &str =
    r#"give a list like [[0.03, 0.06]] or [{"F": 0.03, "k": 0.06}], or a CSV file"#;

/// A point, with whatever else its row gives.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Listed {
    pub rates: Rates,
    pub du: Option<f64>,
    pub dv: Option<f64>,
    pub dt: Option<f64>,
    /// The other columns, which go into the table. Every point of a list has the same ones.
    pub notes: Map<String, Value>,
}

impl Listed {
    /// Whether it is F and k and no more.
    pub fn is_plain(&self) -> bool {
        self.du.or(self.dv).or(self.dt).is_none() && self.notes.is_empty()
    }

    pub(super) fn own(&self, parameter: Parameter) -> Option<f64> {
        match parameter {
            Parameter::Feed => Some(self.rates.feed),
            Parameter::Kill => Some(self.rates.kill),
            Parameter::Du => self.du,
            Parameter::Dv => self.dv,
            Parameter::Dt => self.dt,
        }
    }

    pub(super) fn to_json(&self) -> Value {
        if self.is_plain() {
            return json!([self.rates.feed, self.rates.kill]);
        }
        let own = Parameter::VARIANTS
            .iter()
            .filter_map(|&parameter| Some((parameter.to_string(), self.own(parameter)?.into())));
        Value::Object(own.chain(self.notes.clone()).collect())
    }
}

/// What may differ from point to point. It displays as its column's name.
#[derive(Clone, Copy, Debug, PartialEq, Display, VariantArray)]
pub(crate) enum Parameter {
    #[strum(to_string = "F")]
    Feed,
    #[strum(to_string = "k")]
    Kill,
    Du,
    Dv,
    #[strum(to_string = "dt")]
    Dt,
}

impl Parameter {
    /// Those that a point may leave to the spec.
    pub(super) const OPTIONAL: [Self; 3] = [Self::Du, Self::Dv, Self::Dt];

    /// Its key in a spec, which is also its flag.
    pub(super) fn key(self) -> &'static str {
        ["feed", "kill", "du", "dv", "dt"][self as usize]
    }

    /// The one that a heading names, in any case and perhaps with "rate" or a unit after it.
    pub(super) fn headed(heading: &str) -> Option<Self> {
        let heading = heading.to_lowercase();
        let name = heading.split(['(', '[']).next().unwrap_or_default().trim_matches(['#', ' ']);
        match &name.trim_end_matches("rate").replace([' ', '_', '-'], "")[..] {
            "f" | "feed" => Some(Self::Feed),
            "k" | "kill" => Some(Self::Kill),
            "du" => Some(Self::Du),
            "dv" => Some(Self::Dv),
            "dt" => Some(Self::Dt),
            _ => None,
        }
    }
}

/// Points as they were written, before their columns have a meaning.
pub(super) struct Table {
    pub header: Vec<String>,
    pub header_place: String,
    pub records: Vec<Record>,
    /// If numbers are written as text, as in a CSV, the mark that they may have for a point.
    pub decimal_mark: Option<char>,
}

pub(super) struct Record {
    /// Where it stands, for messages.
    pub place: String,
    pub values: Vec<Value>,
}

/// The value of the `points` key: a file's name, or a list. A column of one of the parameters that
/// are `set_elsewhere` is only a note.
pub(super) fn from_value(value: &Value, set_elsewhere: &[Parameter]) -> Result<Vec<Listed>> {
    let Value::String(name) = value else {
        let points = Table::of_list(value).and_then(|table| table.points(set_elsewhere));
        return points.map_err(|problem| invalid("points", problem));
    };
    let path = Path::new(name);
    let format = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let table = match &format[..] {
        "json" => serde_json::from_str(&read_text(path)?)
            .map_err(|error| format!("{error}; {ADVICE}"))
            .and_then(|list| Table::of_list(&list)),
        format if UNREAD_FORMATS.contains(&format) => {
            Err(format!(".{format} files are not read; save the points as a CSV"))
        }
        _ => sheet::parse(&read_text(path)?),
    };
    let points = table.and_then(|table| table.points(set_elsewhere));
    points.map_err(|problem| bad_input!("{name}: {problem}"))
}

impl Table {
    /// Of a JSON list whose items are pairs or objects.
    fn of_list(list: &Value) -> std::result::Result<Self, String> {
        let items = list.as_array().ok_or_else(|| format!("this is not a list; {ADVICE}"))?;
        let mut objects = Vec::new();
        for item in items {
            objects.push(match item {
                Value::Object(entries) => entries.clone(),
                Value::Array(pair) if pair.len() == 2 => {
                    ["F", "k"].map(String::from).into_iter().zip(pair.clone()).collect()
                }
                _ => return Err(format!("{item} is not a point; {ADVICE}")),
            });
        }
        let names: Map<_, _> =
            objects.iter().flat_map(Map::keys).map(|name| (name.clone(), Value::Null)).collect();
        let header: Vec<_> = names.into_iter().map(|(name, _)| name).collect();
        let record = |(index, mut object): (usize, Map<String, Value>)| Record {
            place: format!("item {}", index + 1),
            values: header.iter().map(|name| object.remove(name).unwrap_or_default()).collect(),
        };
        let records = objects.into_iter().enumerate().map(record).collect();
        Ok(Self { header, header_place: "the list".into(), records, decimal_mark: None })
    }

    fn points(&self, set_elsewhere: &[Parameter]) -> std::result::Result<Vec<Listed>, String> {
        let mut columns = [None; Parameter::VARIANTS.len()];
        let mut notes: Vec<(String, Vec<Value>)> = Vec::new();
        for (column, heading) in self.header.iter().enumerate() {
            match Parameter::headed(heading).filter(|found| !set_elsewhere.contains(found)) {
                Some(parameter) if columns[parameter as usize].is_some() => {
                    return Err(format!(
                        "{}: more than one column could be {}; rename the others",
                        self.header_place,
                        parameter.key()
                    ));
                }
                Some(parameter) => columns[parameter as usize] = Some(column),
                // This is how pandas heads its index.
                None if heading.is_empty() && column == 0 => {}
                None => {
                    let values = self.notes_in(column);
                    if !heading.is_empty() || values.iter().any(|value| !value.is_null()) {
                        let is_taken = |name: &str| notes.iter().any(|note| note.0 == name);
                        notes.push((free_name(heading, is_taken), values));
                    }
                }
            }
        }
        let point = |(row, record): (usize, &Record)| {
            let optional = |parameter: Parameter| {
                let column = columns[parameter as usize];
                column.map_or(Ok(None), |column| self.number(record, column))
            };
            let required = |parameter: Parameter| {
                let heading = columns[parameter as usize].map(|column| self.header[column].clone());
                optional(parameter)?.ok_or_else(|| {
                    format!(
                        "{}, column {}: the value is missing; fill it in or remove the row",
                        record.place,
                        heading.unwrap_or(parameter.to_string())
                    )
                })
            };
            Ok(Listed {
                rates: Rates { feed: required(Parameter::Feed)?, kill: required(Parameter::Kill)? },
                du: optional(Parameter::Du)?,
                dv: optional(Parameter::Dv)?,
                dt: optional(Parameter::Dt)?,
                notes: notes.iter().map(|note| (note.0.clone(), note.1[row].clone())).collect(),
            })
        };
        self.records.iter().enumerate().map(point).collect()
    }

    fn number(&self, record: &Record, column: usize) -> std::result::Result<Option<f64>, String> {
        let value = Some(&record.values[column]).filter(|value| !value.is_null());
        let number = value.map(|value| non_negative(&text(value).replacen(',', ".", 1)));
        let place = || format!("{}, column {}", record.place, self.header[column]);
        number.transpose().map_err(|why| format!("{}: {why}", place()))
    }

    /// A column as values of one type: whole numbers, real ones, truths, or else text.
    fn notes_in(&self, column: usize) -> Vec<Value> {
        let all_as = |convert: &dyn Fn(&Value) -> Option<Value>| {
            let values = self.records.iter().map(|record| match &record.values[column] {
                Value::Null => Some(Value::Null),
                value => convert(value),
            });
            values.collect::<Option<Vec<_>>>()
        };
        let number = |value: &Value| match value {
            // By JSON's rules, so that a label such as 007 stays as it is.
            Value::String(text) => text.replacen(self.decimal_mark?, ".", 1).parse().ok(),
            other => other.as_number().cloned(),
        };
        let words = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        all_as(&|value| number(value)?.as_i64().map(Value::from))
            .or_else(|| all_as(&|value| number(value)?.as_f64().map(Value::from)))
            .or_else(|| all_as(&|value| value.as_bool().map(Value::from)))
            .or_else(|| all_as(&|value| Some(words(value).into())))
            .unwrap_or_default()
    }
}

/// `name`, with `point_` before it as often as it takes to make it a name of its own.
pub(crate) fn free_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = name.to_owned();
    while name.is_empty() || is_taken(&name) {
        name.insert_str(0, "point_");
    }
    name
}
