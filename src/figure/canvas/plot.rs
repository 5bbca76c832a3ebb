//! A pair of axes on a page.

use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint};
use plotters::prelude::{ChartBuilder, Ranged};
use plotters::style::text_anchor::HPos;

use serde_json::json;

use super::fonts::{FONT, text_width};
use super::page::{Page, PagePoint, Pen, Rect, UNITS, font, units};
use super::palette::BLACK;
use super::scale::{Scale, TICK};

pub(crate) const FRAME: Pen = Pen::solid(BLACK, 0.6);
/// The height reserved below a plot for its ticks and label.
pub(crate) const BELOW: f64 = 27.0;

/// A scale with its ticks chosen, as plotters takes it.
struct Ticked<'a>(&'a Scale, Vec<(f64, String)>);

impl Ranged for Ticked<'_> {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        from + (self.0.share(*value) * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.1.iter().map(|tick| tick.0).collect()
    }

    fn range(&self) -> Range<f64> {
        self.0.range[0]..self.0.range[1]
    }
}

pub(crate) struct Plot<'a> {
    pub page: &'a Page,
    pub rect: Rect,
    pub scales: &'a [Scale; 2],
}

impl Plot<'_> {
    pub fn at(&self, [x, y]: [f64; 2]) -> PagePoint {
        let (Rect { left, bottom, .. }, [width, height]) = (self.rect, self.rect.size());
        [left + width * self.scales[0].share(x), bottom - height * self.scales[1].share(y)]
    }

    pub fn line(&self, values: impl IntoIterator<Item = [f64; 2]>, pen: Pen) {
        let finite = values.into_iter().filter(|point| point.iter().all(|value| value.is_finite()));
        self.page.line(finite.map(|point| self.at(point)), pen);
    }

    /// Has `content` draw within the frame, then draws the frame, the axes and a heading.
    pub fn draw(&self, heading: &str, content: impl FnOnce(&Self)) {
        self.draw_among(&[], heading, content);
    }

    /// Like [`Self::draw`], but only the bottom row and the left column of `panels` get axis
    /// labels.
    pub fn draw_among(&self, panels: &[Rect], heading: &str, content: impl FnOnce(&Self)) {
        let Self { page, rect, scales: [x, y] } = *self;
        let is_lowest = !panels.iter().any(|other| other.left == rect.left && other.top > rect.top);
        let is_leftmost = panels.iter().all(|other| other.left >= rect.left);
        let labels = [0, 1].map(|side| page.axis_label(side, &self.scales[side].label));
        let heading = &page.naming.in_text(heading);
        page.with_record(|record| record.open_plot(rect.diagonal(), self.scales));
        page.clipped(rect, || content(self));
        page.with_record(|record| {
            let (items, aspect) = (record.close(), rect.size()[1] / rect.size()[0]);
            let [x, y] = [0, 1].map(|side| self.scales[side].to_json(&labels[side]));
            record.panels.push(
                json!({"heading": heading, "x": x, "y": y, "aspect": aspect, "items": items}),
            );
        });
        let [width, height] = rect.size();
        let (across, up) = (
            x.ticks((width / (x.widest_tick() + 7.0)).min(10.0) as usize),
            y.ticks((height / 20.0).min(10.0) as usize),
        );
        let text = |ticks: &[(f64, String)], value: f64, is_written: bool| {
            let tick = ticks.iter().find(|tick| is_written && tick.0 == value);
            tick.map(|tick| tick.1.clone()).unwrap_or_default()
        };
        let ((beside, below), (wide, high)) =
            (units([y.beside(), BELOW - 3.0]), units(rect.size()));
        let area = page
            .root
            .clone()
            .shrink(units([rect.left - y.beside(), rect.top]), (beside + wide, high + below));
        let mut builder = ChartBuilder::on(&area);
        builder.y_label_area_size(beside).x_label_area_size(below);
        let drawn = builder
            .build_cartesian_2d(Ticked(x, across.clone()), Ticked(y, up.clone()))
            .and_then(|mut chart| {
                (chart.configure_mesh().disable_mesh())
                    .axis_style(FRAME.style())
                    .set_all_tick_mark_size((TICK * UNITS) as i32)
                    .label_style(font(FONT - 0.5, BLACK))
                    .axis_desc_style(font(FONT, BLACK))
                    .x_label_formatter(&|&value| text(&across, value, is_lowest))
                    .y_label_formatter(&|&value| text(&up, value, is_leftmost))
                    .x_desc(if is_lowest { &labels[0] } else { "" })
                    .y_desc(if is_leftmost { &labels[1] } else { "" })
                    .draw()
            });
        drawn.expect("drawing into a string cannot fail");
        page.outline(rect, FRAME);
        if !heading.is_empty() {
            let size = FONT.min((width + 10.0) / text_width(heading));
            page.text([rect.left, rect.top - 6.5], heading, size, BLACK, HPos::Left);
        }
    }
}
