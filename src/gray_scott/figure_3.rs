//! The 63 labelled points of Pearson's Figure 3, and how a run compares with them.

use std::sync::LazyLock;

use super::Rates;
use crate::classify::{Outcome, Regime};

pub(crate) struct Point {
    pub rates: Rates,
    /// Pearson's own.
    pub label: Regime,
    /// The labels that can be defended, which differ from his only at disputed points.
    pub accept: Vec<Regime>,
}

pub(crate) fn points() -> &'static [Point] {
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
        let lines = include_str!("../../data/pearson_fig3.csv").lines().skip(1);
        lines.map(|line| point(line).expect("the embedded table is well formed")).collect()
    });
    &POINTS
}

/// The point that has these rates, if one has.
pub(crate) fn at(rates: Rates) -> Option<&'static Point> {
    points().iter().find(|point| point.rates == rates)
}

/// Whether every point is among `run`.
pub(crate) fn is_covered(run: impl Iterator<Item = Rates> + Clone) -> bool {
    points().iter().all(|point| run.clone().any(|rates| rates == point.rates))
}

impl Point {
    pub fn accepts(&self, outcome: Outcome) -> bool {
        matches!(outcome, Outcome::Regime(regime) if self.accept.contains(&regime))
    }
}
