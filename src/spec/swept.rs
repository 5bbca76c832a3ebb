//! The settings that can be axes of a sweep: the length, the time and the noise. One that has several
//! values joins the model's parameters under its own name, though no equation holds it.

use serde_json::Value;

use super::Spec;
use super::reading::{Setting, items};
use super::settings::{Request, invalid};
use super::values::Values;
use crate::domain::Grid;
use crate::error::Result;

pub(crate) const SWEEPABLE: [&str; 3] = ["length", "time", "noise"];

impl Request {
    /// Reads any setting, and notes it if it is a list or a range.
    pub(super) fn read_or_sweep(&mut self, key: &str, value: &Value) -> Result<()> {
        let all = items(value);
        if !SWEEPABLE.contains(&key) || all.len() == 1 && !all[0].contains(':') {
            let only = value.as_array().filter(|_| SWEEPABLE.contains(&key)).map(|list| &list[0]);
            return self.read(key, only.unwrap_or(value));
        }
        let values = Values::read_numbers(value).map_err(|why| invalid(key, why))?;
        let mut all =
            if let Values::Span(span) = &values { span.ends.into() } else { values.listed() };
        all.sort_by(f64::total_cmp);
        let (Some(least), Some(most)) = (all.first(), all.last()) else {
            return Err(invalid(key, "the list is empty; give a value"));
        };
        self.read(key, &(*least).into())?;
        self.read(key, &(*most).into())?;
        self.swept.0.extend((least < most).then(|| (key.into(), values)));
        Ok(())
    }

    /// Takes the swept settings of the request `below`, where this one gives no value of its own.
    pub(super) fn adopt_swept(&mut self, below: &mut Self) {
        let is_open = [self.length.is_none(), self.time.is_none(), self.noise.is_none()];
        for (key, _) in SWEEPABLE.into_iter().zip(is_open).filter(|it| it.1) {
            self.swept.0.extend(below.swept.remove(key).map(|values| (key.into(), values)));
        }
    }

    pub(super) fn swept_entries(&self) -> impl Iterator<Item = (String, Value)> + '_ {
        self.swept.0.iter().map(|(key, values)| (key.clone(), values.write()))
    }
}

impl Spec {
    /// The axis of this setting, if it is swept.
    pub fn swept_axis(&self, key: &str) -> Option<usize> {
        self.settings.swept.get(key)?;
        self.axes.iter().position(|axis| axis.name == key)
    }

    /// Whether this axis is a setting, and no parameter of the equations.
    pub fn is_setting(&self, axis: usize) -> bool {
        self.settings.swept.get(&self.axes[axis].name).is_some()
    }

    /// The sweep's grid, with the length of the cell that has these `values`.
    pub fn grid_at(&self, values: &[f64]) -> Grid {
        self.swept_axis("length")
            .map_or(self.grid, |axis| Grid { length: values[axis], ..self.grid })
    }

    pub fn time_at(&self, values: &[f64]) -> f64 {
        self.swept_axis("time").map_or(self.time, |axis| values[axis])
    }

    pub fn noise_at(&self, values: &[f64]) -> Option<f64> {
        self.swept_axis("noise").map(|axis| values[axis]).or(self.noise)
    }

    /// Whether the cells may differ in their length.
    pub fn has_many_lengths(&self) -> bool {
        self.automatic.length || self.swept_axis("length").is_some()
    }
}
