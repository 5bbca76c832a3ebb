//! The final field of one solid: an isosurface and three slices.

use plotters::style::text_anchor::HPos;

use super::canvas::fonts::FONT;
use super::canvas::isosurface::Isosurface;
use super::canvas::key::Key;
use super::canvas::page::Page;
use super::canvas::page_layout::{PageLayout, lettered};
use super::canvas::palette::BLACK;
use super::canvas::plot::Plot;
use super::canvas::raster::{FieldStyle, Raster, WHOLE};
use super::canvas::scale::Scale;
use super::single::Single;
use crate::domain::Field;
use crate::error::Result;

const AXES: [&str; 3] = ["x", "y", "z"];

impl Single<'_> {
    pub(super) fn solid(&self, field: &Field, look: &FieldStyle) -> Result<Page> {
        let (grid, surface) =
            (self.row.final_grid(&self.drawing.run.spec), Isosurface::of(field, look));
        let scale = |axis: usize| Scale::new(AXES[axis], [0.0, grid.sides()[axis]]);
        let note = self.method()
            + " In the first panel x runs along the front, y into the depth and z up.";
        let sheet =
            PageLayout::new(self.titled("Final field"), Key::of_fields(look), &[0, 1].map(scale));
        let (page, rects) = PageLayout {
            note,
            panels: 4,
            columns: Some(2),
            aspect: 1.0,
            has_headings: true,
            ..sheet
        }
        .begin(self.drawing.style)?;

        page.image(rects[0], &surface.draw(page.pixels(rects[0])));
        let heading = match surface.level {
            Some(level) => {
                let side = if surface.is_low { "<" } else { ">" };
                format!("Where {} {side} {}", look.name, rounded(level.into()))
            }
            None => "No surface".to_owned(),
        };
        let heading = lettered(0, rects.len(), &heading);
        page.text([rects[0].left, rects[0].top - 6.5], &heading, FONT, BLACK, HPos::Left);

        for (rect, (across, others)) in
            rects[1..].iter().zip([(2, [0, 1]), (1, [0, 2]), (0, [1, 2])])
        {
            let index = field.mesh.sides()[across] / 2;
            let slice = field.slice(across, index);
            let rect = rect.fitted((slice.mesh.ny as f64 / slice.mesh.nx as f64).clamp(0.1, 10.0));
            let heading =
                format!("{} = {}", AXES[across], rounded((index as f64 + 0.5) * grid.dx()));
            Plot { page: &page, rect, scales: &others.map(scale) }.draw(
                &lettered(3 - across, rects.len(), &heading),
                |_| {
                    page.image(rect, &Raster::of_field(&slice, look, WHOLE, page.pixels(rect)));
                },
            );
        }
        Ok(page)
    }
}

/// Rounds to four significant digits.
fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}
