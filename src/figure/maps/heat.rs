//! Maps of a number: any column, an ensemble's entropy, or the share of each regime in it.

use std::collections::HashMap;

use rayon::prelude::*;

use super::layout::{Layout, Panel};
use super::map::Paint;
use super::place::Place;
use crate::classify::Counts;
use crate::error::{Error, Result, advice, bad_input};
use crate::figure::Drawing;
use crate::figure::axis::MapAxis;
use crate::figure::canvas::key::{Key, Mark};
use crate::figure::canvas::page::Page;
use crate::figure::canvas::page_layout::{PageLayout, lettered};
use crate::figure::canvas::palette::BLANK;
use crate::figure::canvas::plot::Plot;
use crate::figure::canvas::scale::Scale;
use crate::store::{Column, Row, Run};

const ENSEMBLE: [MapAxis; 2] = [MapAxis::Start, MapAxis::Replicate];
/// The share of the values at each end that may be outliers. The explorer has the same rule.
const TAIL: f64 = 0.05;
/// Among fewer values than this, none is an outlier.
const FEWEST: usize = 8;

/// The marks of a value that is off the colour bar.
const ABOVE: (&str, Mark) = ("above", Mark::Pointer(-1.0));
const BELOW: (&str, Mark) = ("below", Mark::Pointer(1.0));

/// Drops the values outside `[low - w, high + w]`, where `low` and `high` are the `TAIL` and
/// `1 - TAIL` quantiles and `w = high - low`.
fn without_outliers(mut values: Vec<f64>) -> Vec<f64> {
    if values.len() < FEWEST {
        return values;
    }
    values.sort_by(f64::total_cmp);
    let tail = (TAIL * values.len() as f64).ceil() as usize;
    let (low, high) = (values[tail], values[values.len() - 1 - tail]);
    let reach = if high > low { high - low } else { f64::INFINITY };
    values.retain(|value| (low - reach..=high + reach).contains(value));
    values
}

pub(crate) fn column_named<'a>(run: &'a Run, name: &str) -> Result<&'a Column<Row>> {
    run.schema.column(name).ok_or_else(|| {
        let known: Vec<_> = run.schema.columns.iter().map(|column| &column.name[..]).collect();
        bad_input!("the column \"{name}\" is unknown; {}", advice(name, &known))
    })
}

pub(crate) fn no_value(column: &str) -> Error {
    bad_input!("no cell of this run has a value of {column}; choose another column")
}

impl Drawing<'_> {
    pub(crate) fn heat_map(&self, source: &Column<Row>) -> Result<Page> {
        let (layout, column) = (self.plain_layout()?, &source.name);
        let values: HashMap<_, _> = self
            .rows
            .par_iter()
            .filter_map(|row| Some((row.cell, source.get(row).as_f64()?)))
            .collect();
        if values.is_empty() {
            return Err(no_value(column));
        }
        let mean = |place: &Place| {
            let known = place.rows.iter().filter_map(|row| values.get(&row.cell));
            Some(known.clone().sum::<f64>() / known.count() as f64).filter(|mean| mean.is_finite())
        };
        let means = layout.places().filter_map(mean).collect();
        let scale = self.view.range.map_or_else(
            || Scale::holding(column, without_outliers(means), 0.0),
            |range| Scale::new(column, range),
        );
        let note = self.pooling(&layout, "the mean");
        self.shaded(&layout, &format!("Map of {column}"), scale, note, mean)
    }

    pub(crate) fn entropy_map(&self) -> Result<Page> {
        let layout = self.layout(&ENSEMBLE)?;
        let entropy = |place: &Place| Some(place.counts().entropy());
        let scale = Scale::holding(
            "entropy (bits)",
            layout.places().filter_map(entropy).chain([0.0, 1.0]),
            0.0,
        );
        self.shaded(
            &layout,
            &format!("Multistability: the entropy of the {}s reached", self.outcome_word()),
            scale,
            self.pooling(&layout, "the entropy"),
            entropy,
        )
    }

    fn shaded(
        &self,
        layout: &Layout,
        title: &str,
        scale: Scale,
        note: String,
        value: impl Fn(&Place) -> Option<f64>,
    ) -> Result<Page> {
        let mut key =
            Key { bar: Some((scale.clone(), self.style.heat(), false)), ..Key::default() };
        if layout.places().any(|place| value(place).is_none()) {
            key.add(Mark::Swatch(BLANK, ""), "no value");
        }
        let clip_mark = |place: &Place| match value(place)? {
            value if value > scale.range[1] => Some(ABOVE),
            value if value < scale.range[0] => Some(BELOW),
            _ => None,
        };
        for (side, symbol) in [ABOVE, BELOW] {
            let marks = layout.places().filter_map(clip_mark);
            match marks.filter(|mark| mark.0 == side).count() {
                0 => {}
                count => key.add(symbol, format!("{count} {side} the colour bar")),
            }
        }
        layout.draw(&layout.sheet(title, key, self.method() + &note), self.style, |plot, panel| {
            self.shade(plot, panel, |place| value(place).map(|value| scale.share(value)));
            let radius = 0.7 * plot.disc_radius(panel.places.len());
            for place in &panel.places {
                if let Some((_, symbol)) = clip_mark(place) {
                    symbol.draw(plot.page, plot.at(place.at), radius);
                }
            }
            Ok(())
        })
    }

    pub(crate) fn shade(&self, plot: &Plot, panel: &Panel, share: impl Fn(&Place) -> Option<f64>) {
        plot.paint(panel, |place| {
            Paint::plain(share(place).map_or(BLANK, |share| self.style.heat().at(share)))
        });
    }

    /// A page for each value of any third axis, with a panel for each regime that was reached.
    pub(crate) fn probability_maps(&self) -> Result<Vec<Page>> {
        let layout = self.layout(&ENSEMBLE)?;
        let page = |panel: &Panel| {
            let counts = Counts::of(
                panel.places.iter().flat_map(|place| &place.rows).map(|row| row.outcome()),
            );
            let outcomes: Vec<_> = counts.outcomes().collect();
            let key = Key {
                bar: Some((Scale::new("share of the runs", [0.0, 1.0]), self.style.heat(), false)),
                ..Key::default()
            };
            let title = format!(
                "How often each {} is reached{}{}",
                self.outcome_word(),
                if panel.heading.is_empty() { "" } else { ", at " },
                panel.heading.replace(" = ", "\u{a0}=\u{a0}")
            );
            let sheet =
                layout.sheet(title, key, self.method() + &self.pooling(&layout, "the share"));
            let (page, rects) = PageLayout { panels: outcomes.len(), has_headings: true, ..sheet }
                .begin(self.style)?;
            for (index, (&rect, outcome)) in rects.iter().zip(outcomes).enumerate() {
                let heading = format!("{}: {}", outcome.letter(), outcome.words());
                let share = |place: &Place| Some(place.counts().share(outcome));
                Plot { page: &page, rect, scales: &layout.scales }.draw_among(
                    &rects,
                    &lettered(index, rects.len(), &heading),
                    |plot| self.shade(plot, panel, share),
                );
            }
            Ok(page)
        };
        layout.panels.iter().map(page).collect()
    }
}
