//! The 63 labelled points of Pearson's Figure 3.

use std::sync::LazyLock;

use crate::profile::PublishedPoint;

pub(super) fn points() -> &'static [PublishedPoint] {
    static POINTS: LazyLock<Vec<PublishedPoint>> = LazyLock::new(|| {
        let point = |line: &str| {
            let [feed, kill, label, accepted, ..] = line.split(',').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some(PublishedPoint {
                place: [feed.parse().ok()?, kill.parse().ok()?],
                label: label.parse().ok()?,
                accepted: accepted
                    .split('|')
                    .map(|name| name.parse().ok())
                    .collect::<Option<_>>()?,
            })
        };
        let lines = include_str!("../../data/pearson_fig3.csv").lines().skip(1);
        lines.map(|line| point(line).expect("the embedded table is well formed")).collect()
    });
    &POINTS
}
