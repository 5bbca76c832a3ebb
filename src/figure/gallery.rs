//! A typical field of each outcome.

use plotters::style::text_anchor::HPos;

use super::Drawing;
use super::axis::MapAxis;
use super::canvas::fonts::{FONT, text_width};
use super::canvas::page::Page;
use super::canvas::page_layout::{PAGE_WIDTH, PageLayout};
use super::canvas::palette::{BLACK, GREY};
use super::canvas::plot::FRAME;
use crate::classify::Outcome;
use crate::error::Result;
use crate::store::Row;

impl Drawing<'_> {
    /// Returns `None` if no cell has a classified outcome.
    pub(super) fn gallery(&self) -> Result<Option<Page>> {
        let named = Outcome::all().filter(|outcome| outcome.is_classified());
        let examples: Vec<_> =
            named.filter_map(|outcome| Some((outcome, typical(self.rows, outcome)?))).collect();
        if examples.is_empty() {
            return Ok(None);
        }
        let (spec, tiles) = (&self.run.spec, self.tiles()?);
        let shape = spec.grid.mesh.ny as f64 / spec.grid.mesh.nx as f64;
        let sheet = PageLayout {
            insets: Vec::new(),
            title: format!("A typical field of each {}", self.outcome_word()),
            note: self.method() + tiles.note(),
            key: tiles.key(),
            panels: examples.len(),
            aspect: if tiles.show_time() || spec.grid.mesh.is_solid() {
                1.0
            } else {
                shape.clamp(0.4, 1.5)
            },
            width: PAGE_WIDTH.min(1.0 + 2.4 * examples.len() as f64),
            gutters: [0.0, 22.0],
            shares_axes: false,
            has_headings: true,
            columns: Some(if examples.len() > 12 { 5 } else { 4 }),
        };
        let (page, rects) = sheet.begin(self.style)?;
        for (rect, (outcome, row)) in rects.into_iter().zip(examples) {
            let rect = rect.fitted(sheet.aspect);
            page.image(rect, &tiles.of(row, 1.0, page.pixels(rect))?);
            page.outline(rect, FRAME);
            let others = MapAxis::all(spec)
                .into_iter()
                .filter(|axis| !axis.is_in_plane(spec) && axis.values(spec).len() > 1)
                .map(|axis| match axis {
                    MapAxis::Start | MapAxis::Direction => axis.text(axis.of(row, spec), spec),
                    _ => format!("{} {}", axis.name(spec), axis.text(axis.of(row, spec), spec)),
                });
            for (y, text, size, colour) in [
                (rect.top - 6.0, format!("{}  {}", outcome.letter(), outcome.words()), FONT, BLACK),
                (rect.bottom + 6.0, self.whereabouts(row), FONT - 1.5, GREY),
                (rect.bottom + 14.0, others.collect::<Vec<_>>().join(", "), FONT - 1.5, GREY),
            ] {
                page.text(
                    [rect.centre()[0], y],
                    &text,
                    size.min((rect.size()[0] + 8.0) / text_width(&text)),
                    colour,
                    HPos::Center,
                );
            }
        }
        Ok(Some(page))
    }
}

/// Picks a typical cell of an outcome. Among the cells within 0.1 of the best confidence, it is the
/// cell whose features are nearest to their mean in the 1-norm.
fn typical(rows: &[Row], outcome: Outcome) -> Option<&Row> {
    let (own, confidence) =
        (rows.iter().filter(|row| row.drawn_outcome() == outcome), |row: &Row| {
            row.label().confidence.unwrap_or(0.0)
        });
    let best = own.clone().map(confidence).reduce(f64::max)?;
    let surest: Vec<_> = own.filter(|row| confidence(row) >= best - 0.1).collect();
    let looks = |row: &Row| {
        let shape = &row.features.shape;
        [row.features.u_mean, shape.flat_share, shape.spot_share, shape.hole_share]
            .map(Option::unwrap_or_default)
    };
    let total = |sum: [f64; 4], row: &&Row| std::array::from_fn(|at| sum[at] + looks(row)[at]);
    let mean = surest.iter().fold([0.0; 4], total).map(|sum| sum / surest.len() as f64);
    let distance =
        |row: &Row| looks(row).iter().zip(mean).map(|(own, mean)| (own - mean).abs()).sum::<f64>();
    surest.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))
}
