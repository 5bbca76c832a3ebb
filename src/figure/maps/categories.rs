//! Maps of a column of text.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::heat::no_value;
use super::map::Paint;
use super::place::Place;
use crate::classify::Outcome;
use crate::error::Result;
use crate::figure::Drawing;
use crate::figure::canvas::key::{Key, Mark};
use crate::figure::canvas::page::Page;
use crate::figure::canvas::palette::{BLANK, CATEGORIES, Colour, GREY, outcome_colour};
use crate::store::{Column, Row};

/// The most characters of a value that a legend shows.
const LONGEST: usize = 32;

/// Returns the distinct values of `texts`, commonest first.
fn ranked<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut counts = BTreeMap::<&str, usize>::new();
    texts.for_each(|text| *counts.entry(text).or_default() += 1);
    let mut ranked: Vec<_> = counts.keys().copied().collect();
    ranked.sort_by_key(|text| Reverse(counts[text]));
    ranked
}

/// Assigns colours to values. If all are names of outcomes, they keep their usual colours.
/// Otherwise the commonest values get one colour each, as far as the palette goes.
fn colours<'a>(ranked: &[&'a str]) -> Vec<(&'a str, Colour)> {
    let usual = |&text: &&'a str| {
        Some((text, outcome_colour(Outcome::all().find(|outcome| outcome.name() == text)?)))
    };
    let labels: Option<Vec<_>> = ranked.iter().map(usual).collect();
    let mut colours = labels.unwrap_or_else(|| ranked.iter().copied().zip(CATEGORIES).collect());
    colours.sort_unstable();
    colours
}

impl Drawing<'_> {
    pub(crate) fn category_map(&self, column: &Column<Row>) -> Result<Page> {
        let layout = self.plain_layout()?;
        let text = |row: &Row| match column.get(row) {
            Value::Null => None,
            Value::String(text) => Some((row.cell, text)),
            other => Some((row.cell, other.to_string())),
        };
        let texts: HashMap<_, _> = self.rows.iter().filter_map(text).collect();
        let commonest = |place: &Place| {
            let own = place.rows.iter().filter_map(|row| texts.get(&row.cell));
            ranked(own.map(String::as_str)).first().copied()
        };
        let found = ranked(layout.places().filter_map(commonest));
        if found.is_empty() {
            return Err(no_value(&column.name));
        }
        let colours = colours(&found);
        let mut key = Key::default();
        for &(text, colour) in &colours {
            let ending = if text.chars().count() > LONGEST { "…" } else { "" };
            key.add(
                Mark::Swatch(colour, ""),
                text.chars().take(LONGEST).collect::<String>() + ending,
            );
        }
        if found.len() > colours.len() {
            key.add(Mark::Swatch(GREY, ""), format!("{} others", found.len() - colours.len()));
        }
        if layout.places().any(|place| commonest(place).is_none()) {
            key.add(Mark::Swatch(BLANK, ""), "no value");
        }
        let colour_of =
            |text| colours.iter().find(|entry| entry.0 == text).map_or(GREY, |entry| entry.1);
        let note = self.method() + &self.pooling(&layout, "the commonest value");
        let sheet = layout.sheet(format!("Map of {}", column.name), key, note);
        layout.draw(&sheet, self.style, |plot, panel| {
            plot.paint(panel, |place| Paint::plain(commonest(place).map_or(BLANK, colour_of)));
            Ok(())
        })
    }
}
