//! One typed column of a table whose rows are `T`.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::classify::{Caveat, Dynamics, Family, Pattern, Regime};
use crate::domain::{Integrator, Precision};
use crate::spec::{Flaw, FoundFrom};
use crate::store::{Direction, Status};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Signed,
    Unsigned,
    Truth,
    Text,
    Real,
}

impl Kind {
    /// Infers the kind of a column from one of its values. A column of only nulls is real.
    pub(crate) fn like(example: Option<&Value>) -> Self {
        match example {
            Some(Value::String(_)) => Self::Text,
            Some(Value::Bool(_)) => Self::Truth,
            Some(number) if number.is_i64() => Self::Signed,
            _ => Self::Real,
        }
    }

    pub fn is_numeric(self) -> bool {
        !matches!(self, Self::Text | Self::Truth)
    }
}

/// A type that a column can hold.
pub(crate) trait Typed: Serialize + DeserializeOwned + 'static {
    const KIND: Kind;
}

macro_rules! kinds {
    ($($kind:ident: $($name:ty),*;)*) => {$($(
        impl Typed for $name {
            const KIND: Kind = Kind::$kind;
        }
    )*)*};
}

kinds! {
    Signed: usize, u32, Precision;
    Unsigned: u64;
    Truth: bool;
    Real: f64;
    Text: String, Status, Direction, Regime, Family, Dynamics, Caveat, Pattern, Integrator, Flaw, FoundFrom;
}

impl<T: Typed> Typed for Option<T> {
    const KIND: Kind = T::KIND;
}

type Setter<T> = dyn Fn(&mut T, Value) -> serde_json::Result<()> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Column<T> {
    pub name: String,
    pub kind: Kind,
    get: Arc<dyn Fn(&T) -> Value + Send + Sync>,
    set: Arc<Setter<T>>,
}

impl<T: 'static> Column<T> {
    /// A column that is not read back, since its values follow from others.
    pub(crate) fn derived(
        name: impl Into<String>,
        kind: Kind,
        get: impl Fn(&T) -> Value + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), kind, get: Arc::new(get), set: Arc::new(|_, _| Ok(())) }
    }

    pub(crate) fn field<F: Typed>(
        name: impl Into<String>,
        get: impl Fn(&T) -> &F + Send + Sync + 'static,
        get_mut: impl Fn(&mut T) -> &mut F + Send + Sync + 'static,
    ) -> Self {
        let set = move |row: &mut T, value| {
            serde_json::from_value(value).map(|value| *get_mut(row) = value)
        };
        Self {
            set: Arc::new(set),
            ..Self::derived(name, F::KIND, move |row| serde_json::json!(get(row)))
        }
    }

    /// A number that is null in the table where it is not finite.
    pub(crate) fn real(
        name: impl Into<String>,
        get: impl Fn(&T) -> f64 + Send + Sync + 'static,
        set: impl Fn(&mut T, f64) + Send + Sync + 'static,
    ) -> Self {
        let set = move |row: &mut T, value: Value| {
            set(row, value.as_f64().unwrap_or(f64::NAN));
            Ok(())
        };
        Self { set: Arc::new(set), ..Self::derived(name, Kind::Real, move |row| get(row).into()) }
    }

    pub(crate) fn renamed(self, name: String) -> Self {
        Self { name, ..self }
    }

    /// Returns this column, changed so that reading a null leaves the row unchanged.
    pub(crate) fn optional(self) -> Self {
        let own = self.set;
        let set =
            move |row: &mut T, value: Value| if value.is_null() { Ok(()) } else { own(row, value) };
        Self { set: Arc::new(set), ..self }
    }

    pub fn get(&self, row: &T) -> Value {
        (self.get)(row)
    }

    pub(crate) fn set(&self, row: &mut T, value: Value) -> serde_json::Result<()> {
        (self.set)(row, value)
    }
}
