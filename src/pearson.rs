//! The 63 labelled points of Pearson's Figure 3, and how a run compares with them.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::classify::Regime;
use crate::model::Rates;
use crate::store::Row;

pub(crate) struct Point {
    pub rates: Rates,
    /// Pearson's own.
    pub label: Regime,
    /// The labels that can be defended, which differ from his only at disputed points.
    pub accept: Vec<Regime>,
}

pub(crate) fn figure_3() -> &'static [Point] {
    static POINTS: LazyLock<Vec<Point>> = LazyLock::new(|| {
        let point = |line: &str| {
            let [feed, kill, label, accept, ..] = line.split(',').collect::<Vec<_>>()[..] else {
                return None;
            };
            let accept = accept.split('|').map(|name| name.parse().ok()).collect::<Option<_>>()?;
            Some(Point {
                rates: Rates { feed: feed.parse().ok()?, kill: kill.parse().ok()? },
                label: label.parse().ok()?,
                accept,
            })
        };
        let lines = include_str!("../data/pearson_fig3.csv").lines().skip(1);
        lines.map(|line| point(line).expect("the embedded table is well formed")).collect()
    });
    &POINTS
}

/// The rows that lie on one of the points, each with its point.
pub(crate) fn matches(rows: &[Row]) -> Vec<(&'static Point, &Row)> {
    let points: HashMap<_, _> = figure_3().iter().map(|point| (point.rates.key(), point)).collect();
    rows.iter().filter_map(|row| Some((*points.get(&row.rates().key())?, row))).collect()
}

/// Whether every point has been run.
pub(crate) fn covers(rows: &[Row]) -> bool {
    let found = matches(rows);
    figure_3().iter().all(|point| found.iter().any(|(other, _)| other.rates == point.rates))
}

impl Point {
    pub fn accepts(&self, regime: Option<Regime>) -> bool {
        regime.is_some_and(|regime| self.accept.contains(&regime))
    }
}
