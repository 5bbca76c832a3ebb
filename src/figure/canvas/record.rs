//! A figure as data, from which another library can draw it. `docs/figures.md` describes the format.
//!
//! What is drawn within a pair of axes is noted in the coordinates of their data. A mark keeps its size in any
//! axes, so its parts are noted in points from its centre.

use serde_json::{Value, json};

use super::scale::Scale;

/// A position on the page, in points from its top left corner.
type PagePoint = [f64; 2];

/// The coordinates in which positions are being noted.
enum Frame {
    /// Those of the data, in a plot with these lower left and upper right corners.
    Data([PagePoint; 2], [Scale; 2]),
    /// Points to the right of this centre, and above it.
    Around(PagePoint),
}

#[derive(Default)]
pub(super) struct Record {
    /// The frames that are open, of which the last is the innermost, each with what has been drawn in it.
    open: Vec<(Frame, Vec<Value>)>,
    pub panels: Vec<Value>,
    pub legend: Vec<Value>,
    pub bar: Value,
    pub title: String,
    pub caption: String,
}

impl Scale {
    pub(super) fn to_json(&self, label: &str) -> Value {
        json!({"label": label, "range": self.range, "log": self.is_log, "ticks": self.named})
    }
}

impl Record {
    pub fn open_plot(&mut self, corners: [PagePoint; 2], scales: &[Scale; 2]) {
        self.open.push((Frame::Data(corners, scales.clone()), Vec::new()));
    }

    pub fn open_mark(&mut self, centre: PagePoint) {
        self.open.push((Frame::Around(centre), Vec::new()));
    }

    /// Closes the innermost frame, and returns what was drawn in it.
    pub fn close(&mut self) -> Vec<Value> {
        self.open.pop().map(|it| it.1).unwrap_or_default()
    }

    pub fn is_in_mark(&self) -> bool {
        matches!(self.open.last(), Some((Frame::Around(_), _)))
    }

    /// Notes an `item` at these `points`, unless no frame is open.
    pub fn add(&mut self, mut item: Value, points: &[PagePoint]) {
        let Some((frame, items)) = self.open.last_mut() else { return };
        let converted = points.iter().map(|point| match frame {
            Frame::Data([from, to], scales) => {
                [0, 1].map(|it| scales[it].at((point[it] - from[it]) / (to[it] - from[it])))
            }
            Frame::Around([x, y]) => [point[0] - *x, *y - point[1]],
        });
        item["points"] = json!(Vec::from_iter(converted));
        items.push(item);
    }

    pub fn to_json(&self) -> Value {
        json!({"title": self.title, "caption": self.caption, "panels": self.panels, "legend": self.legend, "bar": self.bar})
    }
}
