//! A linear or logarithmic axis: its range, its label and its ticks.

use plotters::coord::types::RangedCoordf64;
use plotters::prelude::Ranged;

use super::fonts::{FONT, text_width};
use crate::spec::values::Span;

pub(super) const TICK: f64 = 2.5;

#[derive(Clone)]
pub(crate) struct Scale {
    pub label: String,
    pub range: [f64; 2],
    /// Ticks with their text, in place of round numbers.
    pub named: Vec<(f64, String)>,
    pub is_log: bool,
}

impl Scale {
    /// A range of zero width is widened slightly.
    pub fn new(label: impl Into<String>, [low, high]: [f64; 2]) -> Self {
        let margin = if low == 0.0 { 1.0 } else { 0.01 * low.abs() };
        let range = if high - low > 1e-9 * high.abs() {
            [low, high]
        } else {
            [low - margin, high + margin]
        };
        Self { label: label.into(), range, named: Vec::new(), is_log: false }
    }

    /// A scale that covers the finite `values`, with a margin of `spare` times their range at each
    /// end.
    pub fn holding(
        label: impl Into<String>,
        values: impl IntoIterator<Item = f64>,
        spare: f64,
    ) -> Self {
        let widen = |[low, high]: [f64; 2], [value, _]: [f64; 2]| [low.min(value), high.max(value)];
        let finite = values.into_iter().filter(|value| value.is_finite());
        let [low, high] = finite.map(|value| [value; 2]).reduce(widen).unwrap_or([0.0, 1.0]);
        Self::new(label, [low - spare * (high - low), high + spare * (high - low)])
    }

    /// Like [`Self::holding`], but logarithmic if `is_log`.
    pub fn spanning(
        label: &str,
        values: impl IntoIterator<Item = f64>,
        spare: f64,
        is_log: bool,
    ) -> Self {
        if !is_log {
            return Self::holding(label, values, spare);
        }
        let logarithms = Self::holding(label, values.into_iter().map(f64::ln), spare);
        Self { range: logarithms.range.map(f64::exp), is_log, ..logarithms }
    }

    /// The position of `value` along the scale, where the ends are 0 and 1.
    pub fn share(&self, value: f64) -> f64 {
        let [low, high] = self.range;
        if self.is_log {
            (value / low).ln() / (high / low).ln()
        } else {
            (value - low) / (high - low)
        }
    }

    /// The inverse of [`Self::share`].
    pub fn at(&self, share: f64) -> f64 {
        self.span().at(share)
    }

    pub fn span(&self) -> Span {
        Span { ends: self.range, is_log: self.is_log }
    }

    /// Ticks at the powers of ten, and at 2 and 5 times them if there is room. Returns `None` if
    /// fewer than two are in range.
    fn decades(&self, most: usize) -> Option<Vec<(f64, String)>> {
        let [low, high] = self.range.map(|end| end.log10().floor() as i32);
        let ticks = |digits: &[u8]| {
            let all = (low..=high)
                .flat_map(|power| digits.iter().map(move |digit| format!("{digit}e{power}")));
            let values = all.filter_map(|text| text.parse().ok());
            values
                .filter(|&value| (-1e-9..=1.0 + 1e-9).contains(&self.share(value)))
                .collect::<Vec<f64>>()
        };
        let (fine, coarse) = (ticks(&[1, 2, 5]), ticks(&[1]));
        let values = if fine.len() <= most || coarse.len() < 2 { fine } else { coarse };
        let text = |value: f64| match value {
            1e-3..1e6 => value.to_string(),
            _ => format!("{value:e}").replace('-', "−"),
        };
        let thinned = values.iter().step_by(values.len().div_ceil(most.max(3)).max(1));
        (values.len() > 1).then(|| thinned.map(|&value| (value, text(value))).collect())
    }

    /// Returns the ticks with their text. There are at most `most`, unless more are needed to get
    /// at least two.
    pub fn ticks(&self, most: usize) -> Vec<(f64, String)> {
        if !self.named.is_empty() {
            return self
                .named
                .iter()
                .step_by(self.named.len().div_ceil(most.max(2)))
                .cloned()
                .collect();
        }
        if self.is_log
            && let Some(ticks) = self.decades(most)
        {
            return ticks;
        }
        // Plotters finds round numbers reliably only near the order of 1.
        let unit = 10f64.powf((self.range[1] - self.range[0]).log10().floor());
        let scaled = RangedCoordf64::from(self.range[0] / unit..self.range[1] / unit);
        let mut choices = (most.max(3)..most + 10).map(|most| scaled.key_points(most));
        let values = choices.find(|values| values.len() > 1).unwrap_or_default();
        let step = unit * if let [first, second, ..] = values[..] { second - first } else { 1.0 };
        let (place, largest) =
            ((step * 1.001).log10().floor(), self.range[0].abs().max(self.range[1].abs()));
        let text = |value: f64| match value.abs() {
            size if size < step / 1e3 => "0".to_owned(),
            _ if (1e-3..1e6).contains(&largest) => {
                format!("{value:.*}", (-place).max(0.0) as usize)
            }
            size => {
                format!("{value:.*e}", ((size * 1.001).log10().floor() - place).max(0.0) as usize)
            }
        };
        values
            .into_iter()
            .map(|value| (value * unit, text(value * unit).replace('-', "−")))
            .collect()
    }

    pub fn widest_tick(&self) -> f64 {
        let ticks = [3, 6, 10, self.named.len()].into_iter().flat_map(|most| self.ticks(most));
        ticks.map(|(_, text)| text_width(&text) * FONT).fold(0.0, f64::max)
    }

    /// The width that this scale needs to the left of a plot.
    pub fn beside(&self) -> f64 {
        self.widest_tick() + 2.0 * TICK + FONT + 5.0
    }
}
