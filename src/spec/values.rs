//! Numbers, lists and ranges. Ranges are stepped in decimal arithmetic, so every value is the
//! float nearest to its decimal and `F == 0.018` finds its rows.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde_json::Value;

use super::limits::{MAX_CELLS, MAX_MAGNITUDE, MIN_MAGNITUDE, PARAMETER_MAGNITUDES};
use super::reading::{Read, Setting, items, text};

/// Parses a number that is zero or whose absolute value is within `magnitudes`.
fn number(text: &str, magnitudes: RangeInclusive<f64>) -> Read<f64> {
    let plain = text.trim().replace('−', "-");
    let is_zero = !plain
        .split(['e', 'E'])
        .next()
        .unwrap_or_default()
        .contains(|it| ('1'..='9').contains(&it));
    match plain.parse::<f64>() {
        Ok(0.0) if is_zero => Ok(0.0),
        Ok(value) if magnitudes.contains(&value.abs()) => Ok(value),
        Ok(_) => Err(format!(
            "{text} is out of range; give a value from {:e} to {:e}",
            magnitudes.start(),
            magnitudes.end()
        )),
        Err(_) => Err(format!("\"{text}\" is not a number; write one like 0.035 or 2e-5")),
    }
}

/// Parses the value of a model's parameter.
pub(crate) fn signed(text: &str) -> Read<f64> {
    number(text, PARAMETER_MAGNITUDES)
}

/// Parses the value of a setting such as a time, whose magnitude must suit float32.
pub(crate) fn non_negative(text: &str) -> Read<f64> {
    match number(text, MIN_MAGNITUDE..=MAX_MAGNITUDE)? {
        ..0.0 => Err(format!("{text} is negative; give a value of 0 or more")),
        value => Ok(value),
    }
}

pub(crate) fn positive(text: &str) -> Read<f64> {
    match non_negative(text)? {
        0.0 => Err("0 is not allowed; give a positive value".into()),
        value => Ok(value),
    }
}

/// What a parameter is set to.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Values {
    List(Vec<ListItem>),
    /// Two ends with no step between them.
    Span(Span),
    Formula(String),
}

/// One item of a list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ListItem {
    One(f64),
    Steps { first: Decimal, step: Decimal, decade: Decade, count: usize },
    Logarithmic { span: Span, count: usize },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Span {
    pub ends: [f64; 2],
    pub is_log: bool,
}

impl Span {
    pub fn read(low: &str, high: &str, is_log: bool) -> Read<Self> {
        match [signed(low)?, signed(high)?] {
            [low, _] if is_log && low <= 0.0 => Err("a logarithmic range must lie above 0".into()),
            [low, high] if low >= high => Err("give two different ends, in rising order".into()),
            ends => Ok(Self { ends, is_log }),
        }
    }

    /// Interpolates between the ends, linearly or geometrically, where `share` runs from 0 to 1.
    pub fn at(self, share: f64) -> f64 {
        let [low, high] = self.ends;
        if self.is_log { low * (high / low).powf(share) } else { low + (high - low) * share }
    }

    /// Inverts [`Self::at`].
    pub fn share(self, value: f64) -> f64 {
        let [low, high] = self.ends;
        if self.is_log {
            (value / low).ln() / (high / low).ln()
        } else {
            (value - low) / (high - low)
        }
    }

    /// The share, perhaps outside the span, at which a linear span has the value 0.
    pub fn share_of_zero(self) -> Option<f64> {
        (!self.is_log).then(|| self.share(0.0))
    }

    /// Returns [`Self::at`] rounded to 12 significant digits, so that powers of ten come out
    /// exactly.
    pub fn round_at(self, share: f64) -> f64 {
        format!("{:.11e}", self.at(share)).parse().expect("a float reads back")
    }

    fn text(self) -> String {
        format!("{}{}:{}", if self.is_log { "log:" } else { "" }, self.ends[0], self.ends[1])
    }
}

impl ListItem {
    fn read(item: &str) -> Read<Self> {
        if matches!(item.as_bytes(), [b'0', b'0'..=b'9', ..]) {
            return Err(format!(
                "{item} seems to follow a decimal comma; write 0.02, and put commas only between values"
            ));
        }
        let run = match item.split(':').map(str::trim).collect::<Vec<_>>()[..] {
            [single] => return signed(single).map(Self::One),
            ["log", low, high, count] => match count.parse() {
                Ok(count @ 2..=MAX_CELLS) => {
                    Span::read(low, high, true).map(|span| Self::Logarithmic { span, count })
                }
                _ => Err(format!("the count must be a whole number from 2 to {MAX_CELLS}")),
            },
            [first, last, step] if first != "log" => Self::steps(first, last, step),
            _ => return Err(not_a_range(item)),
        };
        run.map_err(|why| format!("in {item}, {why}"))
    }

    fn steps(first: &str, last: &str, step: &str) -> Read<Self> {
        let step = match signed(step).map_err(|why| format!("the step: {why}"))? {
            ..=0.0 => {
                return Err(format!("the step: {step} is not allowed; give a positive value"));
            }
            step => step,
        };
        let values = [signed(first)?, signed(last)?, step];
        let decade = Decade::of(&values);
        let [first, last, step] = values.map(|value| decade.decimal(value));
        if last < first {
            return Err(
                "the last value is below the first; write first:last:step, in rising order".into(),
            );
        }
        match (last - first).checked_div(step).and_then(|ratio| ratio.floor().to_usize()) {
            Some(intervals @ ..MAX_CELLS) => {
                Ok(Self::Steps { first, step, decade, count: intervals + 1 })
            }
            _ => Err(format!("there are more than {MAX_CELLS} values; use a larger step")),
        }
    }

    fn count(self) -> usize {
        match self {
            Self::One(_) => 1,
            Self::Steps { count, .. } | Self::Logarithmic { count, .. } => count,
        }
    }

    fn value(self, index: usize) -> f64 {
        match self {
            Self::One(value) => value,
            Self::Steps { first, step, decade, .. } => {
                decade.float(first + step * Decimal::from(index)) + 0.0
            }
            Self::Logarithmic { span, count } => span.round_at(index as f64 / (count - 1) as f64),
        }
    }

    fn values(self) -> impl Iterator<Item = f64> {
        (0..self.count()).map(move |index| self.value(index))
    }
}

pub(super) fn not_a_range(item: &str) -> String {
    format!(
        "\"{item}\" is not a range; write first:last:step, like 0.01:0.07:0.002, or log:LOW:HIGH:COUNT. Two ends alone are for --sample"
    )
}

impl Values {
    pub fn one(value: f64) -> Self {
        Self::List(vec![ListItem::One(value)])
    }

    pub fn formula(&self) -> Option<&str> {
        if let Self::Formula(text) = self { Some(text) } else { None }
    }

    fn runs(&self) -> &[ListItem] {
        if let Self::List(runs) = self { runs } else { &[] }
    }

    /// The distinct values of a list.
    pub fn listed(&self) -> Vec<f64> {
        let mut seen = HashSet::new();
        let all = self.runs().iter().flat_map(|run| run.values());
        all.filter(|value| seen.insert(value.to_bits())).collect()
    }

    /// Returns a lower bound on the number of values, without listing them.
    pub(super) fn least_count(&self) -> usize {
        self.runs().iter().map(|run| run.count()).max().unwrap_or(1)
    }

    /// The least value of a list or a span.
    pub fn least(&self) -> Option<f64> {
        match self {
            Self::Span(span) => Some(span.ends[0]),
            _ => self.runs().iter().map(|run| run.value(0)).reduce(f64::min),
        }
    }

    pub fn is_log(&self) -> bool {
        let has_log_run = self.runs().iter().any(|run| matches!(run, ListItem::Logarithmic { .. }));
        matches!(self, Self::Span(Span { is_log: true, .. }))
            || has_log_run && self.least() > Some(0.0)
    }

    /// Reads anything but a formula.
    pub(super) fn read_numbers(value: &Value) -> Read<Self> {
        let items = items(value);
        if let [only] = &items[..] {
            match only.split(':').map(str::trim).collect::<Vec<_>>()[..] {
                ["log", low, high] => return Span::read(low, high, true).map(Self::Span),
                [low, high] => return Span::read(low, high, false).map(Self::Span),
                _ => {}
            }
        }
        if items.is_empty() {
            return Err("the list is empty; give at least one value".into());
        }
        items.iter().map(|item| ListItem::read(item)).collect::<Read<_>>().map(Self::List)
    }
}

impl Setting for Values {
    fn read(value: &Value) -> Read<Self> {
        let written = text(value);
        let is_list = written.contains(':') || written.contains(',') && !written.contains('(');
        let is_number = written.is_empty() || written.replace('−', "-").parse::<f64>().is_ok();
        if value.is_string() && !is_list && !is_number {
            return Ok(Self::Formula(written));
        }
        Self::read_numbers(value)
    }

    fn write(&self) -> Value {
        let written = |run: &ListItem| match *run {
            ListItem::Logarithmic { span, count } => {
                vec![format!("{}:{count}", span.text()).into()]
            }
            other => other.values().map(Value::from).collect(),
        };
        match self {
            Self::List(runs) if self.is_log() => runs.iter().flat_map(written).collect(),
            Self::List(_) => self.listed().into(),
            Self::Span(span) => span.text().into(),
            Self::Formula(text) => text.as_str().into(),
        }
    }
}

/// A power of ten that is factored out of a set of values before decimal arithmetic, because a
/// [`Decimal`] has only 28 digits and no exponent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Decade(i32);

impl Decade {
    pub fn of(values: &[f64]) -> Self {
        let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let fits =
            |value: &f64| *value == 0.0 || (MIN_MAGNITUDE..=MAX_MAGNITUDE).contains(&value.abs());
        Self(if values.iter().all(fits) { 0 } else { largest.log10().floor() as i32 })
    }

    /// Returns the shortest decimal that reads back as `value`, divided by this power of ten.
    pub fn decimal(self, value: f64) -> Decimal {
        let written = format!("{value:e}");
        let (digits, exponent) = written.split_once('e').expect("it has an exponent");
        let exponent = exponent.parse::<i32>().expect("an exponent is whole") - self.0;
        let scaled: f64 = format!("{digits}e{exponent}").parse().expect("a float reads back");
        scaled.to_string().parse().unwrap_or_default()
    }

    pub fn float(self, value: Decimal) -> f64 {
        format!("{value}e{}", self.0).parse().expect("a decimal reads as a float")
    }
}
