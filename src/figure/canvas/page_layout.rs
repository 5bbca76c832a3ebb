//! The layout of a figure: its title, panels, legend and footnote.

use plotters::style::text_anchor::HPos;

use super::fonts::{FONT, text_width};
use super::key::{Entries, Key};
use super::page::{Page, Rect};
use super::palette::{BLACK, GREY};
use super::plot::{BELOW, FRAME, Plot};
use super::raster::Raster;
use super::scale::Scale;
use crate::error::{Error, Result};
use crate::figure::{Legend, Style};

/// Two columns of a journal's page, in inches.
pub(crate) const PAGE_WIDTH: f64 = 7.2;
const MARGIN: f64 = 6.0;
const GAP: f64 = 12.0;
/// The space to the left of and below a panel that shares its axes with others.
const INNER_GUTTERS: [f64; 2] = [7.0, 6.0];
const HEADING: f64 = 13.0;
const NOTE_SIZE: f64 = FONT - 1.0;
/// The sizes of the title and of the note: on a wide page, and on a narrow one.
const SIZES: [[f64; 2]; 2] = [[FONT + 2.0, NOTE_SIZE], [FONT + 0.5, FONT - 2.5]];
/// The line spacing of the title and the note, as a multiple of the font size.
const LEADING: f64 = 1.3;
/// The row of insets is wide enough for `INSETS` of them, and each line of their captions takes `INSET_LINE` points.
const INSETS: f64 = 5.0;
const INSET_LINE: f64 = 8.5;
const MIN_PANEL_SIDE: f64 = 24.0;

/// A small picture in the row above the panels, with the lines below it.
pub(crate) struct Inset {
    pub raster: Raster,
    pub lines: Vec<String>,
}

pub(crate) struct PageLayout {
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
    /// Whether only the outer panels have axis labels, so that only they need the `gutters`.
    pub shares_axes: bool,
    pub has_headings: bool,
    pub columns: Option<usize>,
}

impl PageLayout {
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

    /// Draws a page of one panel, whose `content` lies within axes of these `scales`.
    pub fn plot(
        &self,
        style: &Style,
        scales: &[Scale; 2],
        content: impl FnOnce(&Plot),
    ) -> Result<Page> {
        let (page, rects) = self.begin(style)?;
        Plot { page: &page, rect: rects[0], scales }.draw("", content);
        Ok(page)
    }

    /// Draws everything but the panels, and returns their places.
    pub fn begin(&self, style: &Style) -> Result<(Page, Vec<Rect>)> {
        let (width, is_narrow) =
            (style.points(style.width.unwrap_or(self.width)), style.is_narrow(self.width));
        let (inner, given_height) = (width - 2.0 * MARGIN, style.height.map(|it| style.points(it)));
        let [title_size, note_size] = SIZES[usize::from(is_narrow)];
        let title = wrapped(
            &style.title.clone().unwrap_or_else(|| style.naming.in_text(&self.title)),
            inner / title_size,
        );
        let note = wrapped(
            &style.naming.in_text(if style.has_caption { &self.note } else { "" }),
            inner / note_size,
        );
        let heading = if self.has_headings { HEADING } else { 3.0 };
        let below_title = MARGIN + LEADING * title_size * title.len() as f64;
        let inset_side = inner / INSETS;
        let inset_lines = self.insets.iter().map(|it| it.lines.len() as f64).reduce(f64::max);
        let top =
            below_title + inset_lines.map_or(0.0, |lines| inset_side + 7.0 + INSET_LINE * lines);
        let foot = MARGIN / 2.0 + LEADING * note_size * note.len() as f64;

        let [key_width, key_height] = self.key.upright_size();
        let [bar_width, bar_height] = self.key.bar_room();
        let bar_beside = !is_narrow;
        let key_beside = matches!(style.legend, Legend::Auto | Legend::Full)
            && !is_narrow
            && self.panels == 1
            && self.key.bar.is_none()
            && given_height.is_none_or(|height| height >= top + heading + key_height + foot);
        let entries = match style.legend {
            Legend::None => Entries::default(),
            Legend::Compact => self.key.in_lines(inner),
            Legend::Auto if is_narrow => self.key.in_lines(inner),
            _ => self.key.in_columns(if key_beside { key_width } else { inner }),
        };
        let right = MARGIN
            + if key_beside { key_width } else { 0.0 }
            + if bar_beside { bar_width } else { 0.0 };
        let bar_below = if bar_beside { 0.0 } else { bar_height };
        let below = bar_below + if key_beside { 0.0 } else { entries.height + 2.0 };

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
        let height = given_height.unwrap_or(top + natural + below + foot);
        let [inches_across, inches_up] = [width, height].map(|points| points / style.points(1.0));
        let step_y = (height - top - below - foot - outer[1]) / rows;
        if panel_width.min(step_y - trim) < MIN_PANEL_SIDE {
            let [across, up] = [inches_across, inches_up].map(|inches| 25.4 * inches);
            return Err(Error::Cramped(format!(
                "{across:.0} by {up:.0} mm leave no room for the plots; raise --width or --height, lower --font-size, or give --no-caption, --no-legend or a shorter --title"
            )));
        }
        style.check(inches_across, inches_up)?;

        let page = Page::new([width, height], style);
        page.with_record(|record| {
            (record.title, record.caption) = (title.join(" "), note.join(" "))
        });
        for (lines, top, size, colour) in
            [(title, MARGIN - 1.0, title_size, BLACK), (note, height - foot, note_size, GREY)]
        {
            for (line, text) in lines.iter().enumerate() {
                let y = top + LEADING * size * (line as f64 + 0.5);
                page.text([MARGIN, y], text, size, colour, HPos::Left);
            }
        }
        for (index, inset) in self.insets.iter().enumerate() {
            let centre =
                [MARGIN + (index as f64 + 0.5) * inset_side, below_title + inset_side / 2.0];
            inset.draw(&page, Rect::around(centre, [inset_side / 2.0 - 3.0; 2]));
        }
        let base = height - below - foot;
        if key_beside {
            entries.draw(&page, [width - MARGIN - key_width, top + heading]);
        } else {
            entries.draw(&page, [MARGIN, base + bar_below]);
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
        for (text, below) in
            self.lines.iter().zip((0..).map(|line| 7.0 + INSET_LINE * f64::from(line)))
        {
            let text = &page.naming.in_text(text);
            let size = NOTE_SIZE.min(square.size()[0] / text_width(text));
            page.text([square.centre()[0], square.bottom + below], text, size, BLACK, HPos::Center);
        }
    }
}

/// The heading of panel number `index` of `panels`, with its letter if there are several.
pub(crate) fn lettered(index: usize, panels: usize, heading: &str) -> String {
    let letter = char::from(b'a' + (index % 26) as u8).to_string().repeat(1 + index / 26);
    if panels > 1 { format!("({letter}) {heading}").trim_end().into() } else { heading.into() }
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
