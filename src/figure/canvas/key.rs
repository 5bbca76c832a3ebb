//! Legends and colour bars, and the marks that they explain.

use std::collections::HashMap;
use std::f64::consts::TAU;

use plotters::style::text_anchor::HPos;

use serde_json::json;

use super::fonts::{FONT, text_width};
use super::page::{Page, PagePoint, Pen, Rect};
use super::palette::{BLACK, Colour, ColourMap, GREY, WHITE, hex, ink_on, outcome_colour};
use super::plot::FRAME;
use super::raster::{FieldStyle, Raster};
use super::scale::Scale;
use crate::classify::Outcome;
use crate::domain::Mesh;

const ROW: f64 = 11.5;
const SYMBOL: f64 = 19.0;
const SIZE: f64 = FONT - 0.5;
/// The text size, the symbol width and the line height of a compact legend.
const COMPACT_SIZE: f64 = FONT - 1.5;
const COMPACT_SYMBOL: f64 = 11.0;
const COMPACT_ROW: f64 = 9.5;
/// The height reserved for a colour bar below the plots.
const BAR_HEIGHT: f64 = 34.0;

#[derive(Clone, Copy)]
pub(crate) enum Mark {
    Swatch(Colour, &'static str),
    Hatched,
    Line(Pen),
    /// A white polygon with this many corners, the first at this share of a turn from the top.
    Marker(u32, f64),
    /// A black triangle that points up the page for -1, and down for 1.
    Pointer(f64),
    Disc(Colour, &'static str),
    Ring(Pen),
}

impl Mark {
    pub fn draw(self, page: &Page, centre: PagePoint, radius: f64) {
        page.mark(centre, || self.draw_parts(page, centre, radius));
    }

    fn draw_parts(self, page: &Page, [x, y]: PagePoint, radius: f64) {
        let swatch = Rect::around([x, y], [1.7 * radius, 1.26 * radius]);
        let edge = Pen::solid(GREY, 0.3);
        let letter = |letter: &str, size, ground| {
            if !letter.is_empty() {
                page.text([x, y - 0.06 * size], letter, size, ink_on(ground), HPos::Center);
            }
        };
        match self {
            Self::Swatch(colour, text) => {
                page.fill(swatch, colour);
                page.outline(swatch, edge);
                letter(text, 2.0 * radius, colour);
            }
            Self::Hatched => {
                Self::Swatch([0xbb; 3], "").draw(page, [x, y], radius);
                page.hatch(swatch);
            }
            Self::Line(pen) => page.line([[swatch.left, y], [swatch.right, y]], pen),
            Self::Marker(corners, turn) => {
                let angles = (0..=corners)
                    .map(|corner| TAU * (turn + f64::from(corner) / f64::from(corners)));
                let corners =
                    angles.map(|angle| [x + radius * angle.sin(), y - radius * angle.cos()]);
                page.polygon(corners.clone(), WHITE);
                page.line(corners, Pen::solid(BLACK, 0.8_f64.min(0.3 * radius)));
            }
            Self::Pointer(way) => {
                let (tip, base) = (y + way * radius, y - way * radius / 2.0);
                let corners = [[x, tip], [x + radius, base], [x - radius, base], [x, tip]];
                page.polygon(corners, BLACK);
                page.line(corners, Pen::solid(WHITE, 0.3));
            }
            Self::Disc(colour, text) => {
                page.disc([x, y], radius, colour);
                page.ring([x, y], radius, Pen::solid(BLACK, 0.35));
                letter(text, 1.5 * radius, colour);
            }
            Self::Ring(pen) => page.ring([x, y], radius + 1.0, pen),
        }
    }
}

#[derive(Default)]
pub(crate) struct Key {
    pub entries: Vec<(Mark, String)>,
    /// The colour bar's scale, its colour map, and whether the map is reversed.
    pub bar: Option<(Scale, ColourMap, bool)>,
    /// The short form of each entry's text, for a compact legend. An entry whose short form is
    /// empty shares the text of the next entry.
    pub brief: HashMap<String, String>,
}

/// A legend's entries, each with its position relative to the legend's top left corner.
#[derive(Default)]
pub(crate) struct Entries {
    placed: Vec<(PagePoint, Mark, String)>,
    pub height: f64,
    is_compact: bool,
}

impl Entries {
    pub fn draw(&self, page: &Page, [left, top]: PagePoint) {
        let (room, radius, size) = match self.is_compact {
            true => (COMPACT_SYMBOL, 3.0, COMPACT_SIZE),
            false => (SYMBOL - 3.0, 3.8, SIZE),
        };
        for ([x, y], symbol, text) in &self.placed {
            let [x, y] = [left + x, top + y];
            let (centre, text) = ([x + room / 2.0, y], &page.naming.in_text(text));
            let parts = page.parts(centre, || symbol.draw(page, centre, radius));
            page.with_record(|record| record.legend.push(json!({"text": text, "parts": parts})));
            if !text.is_empty() {
                page.text([x + room + size / 3.0, y], text, size, BLACK, HPos::Left);
            }
        }
    }
}

impl Key {
    /// A swatch for each of `outcomes`, with families together.
    pub fn of_outcomes(outcomes: impl IntoIterator<Item = Outcome>) -> Self {
        let order = |outcome: Outcome| match outcome {
            Outcome::Regime(regime) if outcome.is_classified() => regime.family() as u8,
            _ => u8::MAX,
        };
        let sorted: std::collections::BTreeSet<_> =
            outcomes.into_iter().map(|outcome| (order(outcome), outcome)).collect();
        let (mut key, mut sorted) = (Self::default(), sorted.into_iter().peekable());
        while let Some((family, outcome)) = sorted.next() {
            let is_last = sorted.peek().is_none_or(|(next, _)| *next != family);
            let brief = match outcome {
                Outcome::Regime(regime) if outcome.is_classified() && is_last => {
                    regime.family().to_string()
                }
                Outcome::Regime(_) if outcome.is_classified() => String::new(),
                _ => outcome.words().to_owned(),
            };
            let swatch = Mark::Swatch(outcome_colour(outcome), outcome.letter());
            key.add_with_brief(swatch, outcome.words(), &brief);
        }
        key
    }

    pub fn of_fields(look: &FieldStyle) -> Self {
        let bar = (Scale::new(&look.name, look.range), look.colours, look.is_reversed);
        Self { bar: Some(bar), ..Self::default() }
    }

    pub fn add(&mut self, symbol: Mark, text: impl Into<String>) {
        self.entries.push((symbol, text.into()));
    }

    pub fn add_with_brief(&mut self, symbol: Mark, text: &str, brief: &str) {
        self.add(symbol, text);
        self.brief.insert(text.into(), brief.into());
    }

    fn column_width(&self) -> f64 {
        self.entries
            .iter()
            .map(|entry| SYMBOL + text_width(&entry.1) * SIZE + 6.0)
            .fold(0.0, f64::max)
    }

    /// The width of the entries when they stand beside the plots, and the height that they need.
    pub fn upright_size(&self) -> PagePoint {
        [self.column_width(), self.entries.len() as f64 * ROW]
    }

    /// The entries in as many columns as `width` has room for.
    pub fn in_columns(&self, width: f64) -> Entries {
        let column_width = self.column_width();
        let columns = ((width / column_width) as usize).clamp(1, self.entries.len().max(1));
        let rows = self.entries.len().div_ceil(columns);
        let place = |(index, (symbol, text)): (usize, &(Mark, String))| {
            let at = [(index / rows) as f64 * column_width, ((index % rows) as f64 + 0.45) * ROW];
            (at, *symbol, text.clone())
        };
        let placed = self.entries.iter().enumerate().map(place).collect();
        Entries { placed, height: rows as f64 * ROW, is_compact: false }
    }

    /// The entries one after another in their brief forms, in lines of this `width`.
    pub fn in_lines(&self, width: f64) -> Entries {
        let brief = |(symbol, text): &(Mark, String)| {
            (*symbol, self.brief.get(text).unwrap_or(text).clone())
        };
        let entries: Vec<_> = self.entries.iter().map(brief).collect();
        let mut lines = Entries { is_compact: true, ..Entries::default() };
        let mut x = f64::INFINITY;
        for group in entries.split_inclusive(|(_, text)| !text.is_empty()) {
            let words = (text_width(&group[group.len() - 1].1) + 0.4) * COMPACT_SIZE;
            if x + group.len() as f64 * COMPACT_SYMBOL + words > width {
                x = 0.0;
                lines.height += COMPACT_ROW;
            }
            for (symbol, text) in group {
                lines.placed.push(([x, lines.height - COMPACT_ROW / 2.0], *symbol, text.clone()));
                x += COMPACT_SYMBOL;
            }
            x += words + 4.0;
        }
        lines
    }

    /// The space that the colour bar needs: its width if it is beside the plots, and its height if
    /// it is below them.
    pub fn bar_room(&self) -> PagePoint {
        self.bar.as_ref().map_or([0.0; 2], |(scale, ..)| [scale.widest_tick() + 25.0, BAR_HEIGHT])
    }

    /// Draws the colour bar in `rect`, vertically if that is taller than it is wide.
    pub fn draw_bar(&self, page: &Page, rect: Rect) {
        let Some((scale, colours, backwards)) = &self.bar else { return };
        let [width, height] = rect.size();
        let upright = height > width;
        let (mut pixels, label) = (colours.table().to_vec(), &page.naming.of_scale(&scale.label));
        page.with_record(|record| {
            record.bar = scale.to_json(label);
            record.bar["colours"] =
                (0..256).map(|it| hex(pixels[if *backwards { 255 - it } else { it }])).collect();
        });
        if *backwards != upright {
            pixels.reverse();
        }
        page.image(
            rect,
            &Raster {
                size: if upright { Mesh::plane(1, 256) } else { Mesh::plane(256, 1) },
                pixels,
            },
        );
        page.outline(rect, FRAME);
        for (value, text) in scale.ticks(if upright { 6 } else { 5 }) {
            if upright {
                let y = rect.bottom - height * scale.share(value);
                page.line([[rect.right, y], [rect.right + 2.5, y]], FRAME);
                page.text([rect.right + 4.5, y], &text, SIZE, BLACK, HPos::Left);
            } else {
                let x = rect.left + width * scale.share(value);
                page.line([[x, rect.bottom], [x, rect.bottom + 2.5]], FRAME);
                page.text([x, rect.bottom + 8.0], &text, SIZE, BLACK, HPos::Center);
            }
        }
        if upright {
            page.upright_text([rect.right + scale.widest_tick() + 11.0, rect.centre()[1]], label);
        } else {
            page.text([rect.centre()[0], rect.bottom + 19.0], label, FONT, BLACK, HPos::Center);
        }
    }
}
