//! Laying out a figure: its title, its panels, its key and a note at its foot.

use plotters::style::text_anchor::HPos;

use super::key::Key;
use super::page::{FONT, Page, Rect};
use super::palette::{BLACK, GREY};
use super::plot::{BELOW, FRAME, Scale};
use super::raster::Raster;
use super::svg::text_width;
use crate::error::{Result, bad_input};
use crate::figure::Style;

/// Two columns of a journal's page, in inches.
pub(crate) const PAGE_WIDTH: f64 = 7.2;
const MARGIN: f64 = 6.0;
const GAP: f64 = 12.0;
/// To the left of and below a panel that shares its axes.
const INNER_GUTTERS: [f64; 2] = [7.0, 6.0];
const HEADING: f64 = 13.0;
const TITLE_SIZE: f64 = 10.0;
const NOTE_SIZE: f64 = FONT - 1.0;
/// On a page narrower than this, in points, the key goes below the plots.
const NARROW: f64 = 380.0;
/// The row of insets has room for this many, and this much for the lines below them.
const INSETS: f64 = 5.0;
const INSET_LINES: f64 = 24.0;
const LEAST_PANEL: f64 = 24.0;

/// A small picture in the row above the panels, with the two lines below it.
pub(crate) struct Inset {
    pub raster: Raster,
    pub lines: [String; 2],
}

pub(crate) struct Sheet {
    pub insets: Vec<Inset>,
    pub title: String,
    pub note: String,
    pub key: Key,
    pub panels: usize,
    /// A panel's height over its width.
    pub aspect: f64,
    /// In inches, unless the style gives another.
    pub width: f64,
    /// The room that a panel needs to its left and below it.
    pub gutters: [f64; 2],
    /// Only the outer panels have axes written out, so only they need that room.
    pub shares_axes: bool,
    pub has_headings: bool,
    pub columns: Option<usize>,
}

impl Sheet {
    /// One panel with these axes.
    pub fn new(title: impl Into<String>, key: Key, scales: &[Scale; 2]) -> Self {
        Self {
            insets: Vec::new(),
            title: title.into(),
            note: String::new(),
            key,
            panels: 1,
            aspect: 0.62,
            width: PAGE_WIDTH,
            gutters: [scales[1].beside(), BELOW],
            shares_axes: false,
            has_headings: false,
            columns: None,
        }
    }

    /// Draws everything but the panels, and returns their places.
    pub fn begin(&self, style: &Style) -> Result<(Page, Vec<Rect>)> {
        let width = 72.0 * style.width.unwrap_or(self.width);
        let inner = width - 2.0 * MARGIN;
        let title = wrapped(style.title.as_deref().unwrap_or(&self.title), inner / TITLE_SIZE);
        let note = wrapped(&self.note, inner / NOTE_SIZE);
        let heading = if self.has_headings { HEADING } else { 3.0 };
        let (below_title, inset_side) = (MARGIN + 14.0 * title.len() as f64, inner / INSETS);
        let top = below_title + if self.insets.is_empty() { 0.0 } else { inset_side + INSET_LINES };
        let foot = MARGIN + 9.5 * note.len() as f64;

        let ([key_width, key_height], [bar_width, bar_height]) =
            (self.key.upright_size(), self.key.bar_room());
        let fits_beside =
            style.height.is_none_or(|height| 72.0 * height >= top + heading + key_height + foot);
        let (key_beside, bar_beside) = (
            width >= NARROW && self.panels == 1 && self.key.bar.is_none() && fits_beside,
            width >= NARROW,
        );
        let right = MARGIN
            + if key_beside { key_width } else { 0.0 }
            + if bar_beside { bar_width } else { 0.0 };
        let bar_below = if bar_beside { 0.0 } else { bar_height };
        let below = bar_below
            + if key_beside || self.key.entries.is_empty() {
                0.0
            } else {
                self.key.entries_height(inner) + 5.0
            };

        let gutters = if self.shares_axes { INNER_GUTTERS } else { self.gutters };
        let outer = [0, 1].map(|side| self.gutters[side] - gutters[side]);
        let most = ((width - right - outer[0]) / (gutters[0] + 70.0)).max(1.0) as usize;
        let columns = self.columns.unwrap_or(if self.panels <= 3 {
            self.panels
        } else {
            (self.panels as f64).sqrt().ceil() as usize
        });
        let columns = columns.clamp(1, most.min(self.panels));
        let rows = self.panels.div_ceil(columns) as f64;
        let step_x = (width - MARGIN - right - outer[0]) / columns as f64;
        let (panel_width, trim) = (step_x - gutters[0] - GAP, heading + gutters[1]);
        let natural = (rows * (panel_width * self.aspect + trim) + outer[1]).max(if key_beside {
            heading + key_height
        } else {
            0.0
        });
        let height = style.height.map_or(top + natural + below + foot, |height| 72.0 * height);
        let step_y = (height - top - below - foot - outer[1]) / rows;
        if panel_width.min(step_y - trim) < LEAST_PANEL {
            return Err(bad_input!(
                "{:.1} by {:.1} inches leave no room for the plots; raise --width or --height, or shorten --title",
                width / 72.0,
                height / 72.0
            ));
        }
        style.check(width / 72.0, height / 72.0)?;

        let page = Page::new([width, height], style.dpi);
        for (line, text) in title.iter().enumerate() {
            page.text(
                [MARGIN, MARGIN + 5.0 + 14.0 * line as f64],
                text,
                TITLE_SIZE,
                BLACK,
                HPos::Left,
            );
        }
        for (line, text) in note.iter().enumerate() {
            page.text(
                [MARGIN, height - foot + 6.0 + 9.5 * line as f64],
                text,
                NOTE_SIZE,
                GREY,
                HPos::Left,
            );
        }
        for (index, inset) in self.insets.iter().enumerate() {
            let centre =
                [MARGIN + (index as f64 + 0.5) * inset_side, below_title + inset_side / 2.0];
            inset.draw(&page, Rect::around(centre, [inset_side / 2.0 - 3.0; 2]));
        }
        let base = height - below - foot;
        if key_beside {
            self.key.draw_entries(&page, [width - MARGIN - key_width, top + heading], key_width);
        } else {
            self.key.draw_entries(&page, [MARGIN, base + bar_below + 3.0], inner);
        }
        let bar = if bar_beside {
            Rect::spanning(
                [width - right, top + heading],
                [width - right + 8.0, (base - self.gutters[1]).min(top + 320.0)],
            )
        } else {
            Rect::spanning([0.2 * width, base + 3.0], [0.8 * width, base + 10.0])
        };
        self.key.draw_bar(&page, bar);
        let place = |index: usize| {
            let left = MARGIN + (index % columns) as f64 * step_x + self.gutters[0];
            let top = top + (index / columns) as f64 * step_y + heading;
            Rect::spanning([left, top], [left + panel_width, top + step_y - trim])
        };
        Ok((page, (0..self.panels).map(place).collect()))
    }
}

impl Inset {
    fn draw(&self, page: &Page, square: Rect) {
        let rect = square.fitted(self.raster.size.ny as f64 / self.raster.size.nx as f64);
        page.image(rect, &self.raster);
        page.outline(rect, FRAME);
        for (text, below) in self.lines.iter().zip([7.0, 15.5]) {
            let size = NOTE_SIZE.min(square.size()[0] / text_width(text));
            page.text([square.centre()[0], square.bottom + below], text, size, BLACK, HPos::Center);
        }
    }
}

/// Breaks `text` between words into lines no wider than `width` times the font's size.
fn wrapped(text: &str, width: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_ascii_whitespace() {
        match lines.last_mut() {
            Some(line) if text_width(line) + text_width(" ") + text_width(word) <= width => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}
