//! One axis of a sweep.

use super::values::{Span, Values};

/// The values of one parameter, or of dt.
#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub name: String,
    /// This is empty if the parameter is derived or automatic, or if every point has its own value.
    pub values: Vec<f64>,
    /// The setting as the request gave it.
    pub given: Option<Values>,
    /// Whether the values of listed points are spread evenly over decades, rather than over their range.
    pub spans_decades: bool,
}

impl Axis {
    pub fn is_log(&self) -> bool {
        self.spans_decades || self.given.as_ref().is_some_and(Values::is_log)
    }

    /// Takes note of how the `values` of listed points are spread. They span decades if there are many, the greatest is over ten times
    /// the least, and their median is nearer to the middle of a logarithmic axis than to that of a linear one.
    pub(super) fn note_spread(&mut self, mut values: Vec<f64>) {
        values.sort_by(f64::total_cmp);
        values.dedup();
        let ([low, .., high], 8..) = (&values[..], values.len()) else { return };
        let miss = |is_log: bool| {
            (Span { ends: [*low, *high], is_log }.share(values[values.len() / 2]) - 0.5).abs()
        };
        self.spans_decades = *low > 0.0 && *high > 10.0 * low && miss(true) < miss(false);
    }
}
