//! Numbers, lists and ranges. Ranges are stepped in decimal arithmetic, so every value is the
//! float nearest to its decimal and `F == 0.018` finds its rows.

use std::collections::HashSet;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde_json::Value;

use super::limits::{MAX_CELLS, MAX_MAGNITUDE, MIN_MAGNITUDE};
use super::request::items;

/// A number that is zero or positive, and of a size that float32 can work with.
pub(crate) fn non_negative(text: &str) -> Result<f64, String> {
    match text.trim().parse::<f64>() {
        Ok(0.0) => Ok(0.0),
        Ok(value) if (MIN_MAGNITUDE..=MAX_MAGNITUDE).contains(&value) => Ok(value),
        Ok(value) if value < 0.0 => Err(format!("{text} is negative; give a value of 0 or more")),
        Ok(_) => Err(format!(
            "{text} is out of range; give a value from {MIN_MAGNITUDE:e} to {MAX_MAGNITUDE:e}"
        )),
        Err(_) => Err(format!("\"{text}\" is not a number; write one like 0.035 or 2e-5")),
    }
}

pub(crate) fn positive(text: &str) -> Result<f64, String> {
    non_negative(text).and_then(|value| {
        if value > 0.0 { Ok(value) } else { Err("0 is not allowed; give a positive value".into()) }
    })
}

/// The distinct values of a number, an inclusive range `first:last:step`, or a list of those.
pub(super) fn values(value: &Value) -> Result<Vec<f64>, String> {
    let mut all = Vec::new();
    for item in items(value) {
        if matches!(item.as_bytes(), [b'0', b'0'..=b'9', ..]) {
            return Err(format!(
                "{value} seems to use a decimal comma; write 0.02, and put commas only between values"
            ));
        }
        match item.split(':').collect::<Vec<_>>()[..] {
            [single] => all.push(non_negative(single)?),
            [first, last, step] => {
                all.extend(range(first, last, step).map_err(|why| format!("in {item}, {why}"))?)
            }
            _ => {
                return Err(format!(
                    "\"{item}\" is not a range; write first:last:step, like 0.01:0.07:0.002"
                ));
            }
        }
    }
    let mut seen = HashSet::new();
    all.retain(|value| seen.insert(value.to_bits()));
    if all.is_empty() { Err("the list is empty; give at least one value".into()) } else { Ok(all) }
}

/// A number of values that an axis has at least: that of its longest range.
pub(super) fn least_count(value: &Value) -> usize {
    let count = |item: &String| match item.split(':').collect::<Vec<_>>()[..] {
        [first, last, step] => range(first, last, step).ok().map(|values| values.len()),
        _ => None,
    };
    items(value).iter().filter_map(count).max().unwrap_or(1)
}

fn range(
    first: &str,
    last: &str,
    step: &str,
) -> Result<impl ExactSizeIterator<Item = f64> + use<>, String> {
    let step = decimal(positive(step).map_err(|why| format!("the step: {why}"))?);
    let (first, last) = (decimal(non_negative(first)?), decimal(non_negative(last)?));
    if last < first {
        return Err(
            "the last value is below the first; write first:last:step, in rising order".into()
        );
    }
    let intervals = (last - first).checked_div(step).and_then(|ratio| ratio.floor().to_usize());
    match intervals.filter(|&intervals| intervals < MAX_CELLS) {
        Some(intervals) => {
            Ok((0..intervals + 1).map(move |index| float(first + step * Decimal::from(index))))
        }
        None => Err(format!("there are more than {MAX_CELLS} values; use a larger step")),
    }
}

/// The shortest decimal that reads back as `value`, which [`non_negative`] has let through.
pub(crate) fn decimal(value: f64) -> Decimal {
    value.to_string().parse().expect("a checked magnitude fits a decimal")
}

pub(crate) fn float(value: Decimal) -> f64 {
    value.to_string().parse().expect("a decimal reads as a float")
}
