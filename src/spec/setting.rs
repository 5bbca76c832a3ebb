//! The types of a spec's settings, each read as a flag or a file gives it, and written back.

use std::path::Path;
use std::str::FromStr;

use serde_json::Value;
use strum::VariantNames;

use super::reading::{Read, Setting, items, text};
use super::values::{self, Values};
use super::{Shard, start};
use crate::domain::{Boundaries, Integrator, Mesh, Precision, Stencil};
use crate::error::advice;
use crate::expression::plain_name;
use crate::model::{ModelFile, Table};
use crate::profile::{Preset, Protocol};
use crate::profiles;

/// Implements [`Setting`] for each type, given a function that parses it and one that writes it.
macro_rules! from_text {
    ($($kind:ty: $read:expr, $write:expr;)*) => {$(
        impl Setting for $kind {
            fn read(value: &Value) -> Read<Self> {
                let read: fn(&str) -> Read<Self> = $read;
                read(&text(value))
            }

            fn write(&self) -> Value {
                let write: fn(&Self) -> Value = $write;
                write(self)
            }
        }
    )*};
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Positive(pub f64);

#[derive(Clone, Copy, Debug)]
pub(crate) struct NonNegative(pub f64);

/// An expression or a path, just as it was typed.
#[derive(Clone, Debug)]
pub(crate) struct Text(pub String);

const WHOLE_NUMBER: &str = "a whole number of 0 or more";

from_text! {
    bool: |text| parsed(text, "true or false"), |&truth| truth.into();
    u32: count, |&number| number.into();
    u64: |text| parsed(text, WHOLE_NUMBER), |&number| number.into();
    String: |text| Ok(plain_name(text)), |name| name.as_str().into();
    Positive: |text| values::positive(text).map(Self), |number| number.0.into();
    NonNegative: |text| values::non_negative(text).map(Self), |number| number.0.into();
    Stencil: choice, |&stencil| (stencil as u8).into();
    Text: |text| Ok(Self(text.into())), |text| text.0.as_str().into();
    Integrator: choice, |integrator| integrator.to_string().into();
    Precision: |text| choice(text.trim_start_matches("float")), |&precision| (precision as u8).into();
    &'static Protocol: |name| profiles::find(name, |it| it.protocols, |it| it.name), |protocol| protocol.name.into();
    &'static Preset: |name| profiles::find(name, |it| it.presets, |it| it.name), |preset| preset.name.into();
    Shard: |text| parsed(text, "I/N with I from 0 to N - 1, such as 0/4"), |shard| shard.to_string().into();
}

/// The value that lets each cell choose a setting for itself.
pub(super) const AUTOMATIC: &str = "auto";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum OrAuto<T> {
    Auto,
    Given(T),
}

impl<T> OrAuto<T> {
    pub fn unless(is_automatic: bool, value: T) -> Option<Self> {
        Some(if is_automatic { Self::Auto } else { Self::Given(value) })
    }

    pub fn given(self) -> Option<T> {
        if let Self::Given(value) = self { Some(value) } else { None }
    }
}

/// Wraps `value` as a setting that was given explicitly.
pub(crate) fn given<T>(value: T) -> Option<OrAuto<T>> {
    Some(OrAuto::Given(value))
}

impl<T: Setting> Setting for OrAuto<T> {
    fn read(value: &Value) -> Read<Self> {
        match text(value).eq_ignore_ascii_case(AUTOMATIC) {
            true => Ok(Self::Auto),
            false => T::read(value).map(Self::Given),
        }
    }

    fn write(&self) -> Value {
        if let Self::Given(value) = self { value.write() } else { AUTOMATIC.into() }
    }
}

impl Setting for Value {
    fn read(value: &Value) -> Read<Self> {
        Ok(value.clone())
    }

    fn write(&self) -> Value {
        self.clone()
    }
}

impl Setting for Boundaries {
    fn read(value: &Value) -> Read<Self> {
        items(value).join(",").parse()
    }

    fn write(&self) -> Value {
        self.to_string().into()
    }
}

impl Setting for Mesh {
    fn read(value: &Value) -> Read<Self> {
        let text = items(value).join("x");
        let sides: Option<Vec<usize>> =
            text.split(['x', 'X']).map(|side| side.trim().parse().ok()).collect();
        match sides.as_deref() {
            Some(&[side]) if side > 0 => Ok(Self::square(side)),
            Some(&[nx, ny] | &[nx, ny, 1]) if nx > 0 && ny > 0 => Ok(Self::plane(nx, ny)),
            Some(&[nx, ny, nz]) if nx > 1 && ny > 1 && nz > 1 => Ok(Self { nx, ny, nz }),
            Some(&[1, len, nz @ (2..)] | &[len, 1, nz @ (2..)]) if len > 0 => Err(format!(
                "{value} is flat; put its long sides first, as in {}",
                Self::plane(len.max(nz), len.min(nz))
            )),
            _ => Err(format!(
                "{value} is not a mesh; write 256, nx by ny as 128x64, or nx by ny by nz as 64x64x64"
            )),
        }
    }

    fn write(&self) -> Value {
        self.to_string().into()
    }
}

/// Names of starts or of parameters.
impl Setting for Vec<String> {
    fn read(value: &Value) -> Read<Self> {
        Ok(start::names(value))
    }

    fn write(&self) -> Value {
        self.as_slice().into()
    }
}

/// Features and expressions, each perhaps with `NAME=` before it.
#[derive(Clone, Debug)]
pub(crate) struct Tracked(pub Vec<String>);

impl Setting for Tracked {
    fn read(value: &Value) -> Read<Self> {
        let list = match value {
            Value::Object(named) => {
                named.iter().map(|(name, value)| format!("{name}={}", text(value))).collect()
            }
            Value::Array(items) => items.iter().map(text).collect(),
            one => vec![text(one)],
        };
        let mut depth = 0;
        let is_separator = |letter: char| {
            depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
            letter == ',' && depth == 0
        };
        let all = list.join(",");
        let items = all.split(is_separator).map(str::trim).filter(|item| !item.is_empty());
        Ok(Self(items.map(String::from).collect()))
    }

    fn write(&self) -> Value {
        self.0.as_slice().into()
    }
}

/// An object, or one or more texts of the form `NAME=...`.
fn assignments(value: &Value) -> Read<Table> {
    let assignment = |item: &Value| match text(item).split_once('=') {
        Some((name, value)) => Ok((name.to_owned(), Value::from(value.trim()))),
        None => Err(format!("{item} has no =; write NAME=..., such as u=1, or a+b=2 for a total")),
    };
    let entries = match value {
        Value::Object(entries) => entries.clone().into_iter().collect(),
        Value::Array(items) => items.iter().map(assignment).collect::<Read<_>>()?,
        one => vec![assignment(one)?],
    };
    let mut table = Table::new();
    for (name, value) in entries {
        if table.insert(plain_name(&name), value).is_some() {
            return Err(format!("{} is given twice; remove one", name.trim()));
        }
    }
    Ok(table)
}

/// Expressions by species. A number is the same as its text.
impl Setting for Table {
    fn read(value: &Value) -> Read<Self> {
        let mut table = assignments(value)?;
        for value in table.values_mut() {
            if let Ok(number) = values::signed(&text(value)) {
                *value = number.into();
            }
        }
        Ok(table)
    }

    fn write(&self) -> Value {
        Value::Object(self.clone())
    }
}

/// Parameters by name, each with what it is set to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Assignments(pub Vec<(String, Values)>);

impl Assignments {
    pub fn get(&self, name: &str) -> Option<&Values> {
        self.0.iter().find(|entry| entry.0 == name).map(|entry| &entry.1)
    }

    pub fn remove(&mut self, name: &str) -> Option<Values> {
        Some(self.0.remove(self.0.iter().position(|entry| entry.0 == name)?).1)
    }

    /// Sets a parameter unless it is set already.
    pub fn suggest(&mut self, name: &str, values: Values) {
        if self.get(name).is_none() {
            self.0.push((name.to_owned(), values));
        }
    }
}

impl Setting for Assignments {
    fn read(value: &Value) -> Read<Self> {
        let entry = |(name, value): (String, Value)| match Values::read(&value) {
            Ok(values) => Ok((name, values)),
            Err(problem) => Err(format!("for {name}, {problem}")),
        };
        assignments(value)?.into_iter().map(entry).collect::<Read<_>>().map(Self)
    }

    fn write(&self) -> Value {
        self.0.iter().map(|(name, values)| (name.clone(), values.write())).collect()
    }
}

#[derive(Clone, Debug)]
pub(crate) enum ModelSource {
    /// A built-in model, or a file.
    Named(String),
    Inline(Box<ModelFile>),
}

impl ModelSource {
    pub(super) fn is_path(name: &str) -> bool {
        Path::new(name).extension().is_some() || name.contains(['/', '\\'])
    }
}

impl Setting for ModelSource {
    fn read(value: &Value) -> Read<Self> {
        match value {
            Value::String(name) => Ok(Self::Named(name.trim().to_owned())),
            tables => match serde_json::from_value(tables.clone()) {
                Ok(file) => Ok(Self::Inline(file)),
                Err(error) => Err(error.to_string()),
            },
        }
    }

    fn write(&self) -> Value {
        match self {
            Self::Named(name) => name.as_str().into(),
            Self::Inline(file) => serde_json::json!(file),
        }
    }
}

/// Reads a whole number, which may be written as 1e6.
fn count(text: &str) -> Read<u32> {
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() && number > f64::from(u32::MAX) => {
            Err(format!("{text} is over the limit; give a smaller number"))
        }
        Ok(number) if text.contains('e') && number >= 0.0 && number.fract() == 0.0 => {
            Ok(number as u32)
        }
        _ => parsed(text, WHOLE_NUMBER),
    }
}

fn parsed<T: FromStr>(text: &str, expected: &str) -> Read<T> {
    text.parse().map_err(|_| format!("\"{text}\" is not {expected}"))
}

/// Parses one of a fixed set of names.
pub(crate) fn choice<T: FromStr + VariantNames>(name: &str) -> Read<T> {
    name.parse().map_err(|_| format!("\"{name}\" is unknown; {}", advice(name, T::VARIANTS)))
}
