//! The figure of a fit: the picture beside the best fields, and below them the distribution of each parameter.

use std::path::PathBuf;

use super::canvas::key::{Key, Mark};
use super::canvas::page::{Pen, Rect};
use super::canvas::page_layout::PageLayout;
use super::canvas::palette::{BLACK, Colour, LINES};
use super::canvas::plot::Plot;
use super::canvas::scale::Scale;
use super::drawing::{Drawing, View};
use super::insets::Query;
use super::style::Style;
use crate::error::Result;
use crate::fit::{Estimate, Fit};

const INTERVAL: Colour = [0xcf, 0xe4, 0xf3];
const DENSITY: Pen = Pen::solid(LINES[0], 1.2);
const BEST: Pen = Pen::solid(LINES[1], 1.2);
const SIMULATED: Pen = Pen::solid(BLACK, 0.3);

pub(crate) fn draw_fit(fit: &Fit, query: &Query, style: &Style) -> Result<Vec<PathBuf>> {
    let view = View::default();
    let drawing = Drawing::new(&fit.run, &fit.rows, style, &view);
    let scales = |it: &Estimate| {
        [
            Scale::spanning(&it.name, it.span.ends, 0.0, it.span.is_log),
            Scale::new("relative probability", [0.0, 1.08]),
        ]
    };
    let mut key = Key::default();
    key.add(Mark::Swatch(INTERVAL, ""), "90% interval");
    key.add(Mark::Line(BEST), "best cell");
    key.add(Mark::Line(SIMULATED), "simulated cells");
    let title = match fit.resembles {
        true => format!(
            "The parameters at which the {} model comes nearest to the picture",
            drawing.model_name()
        ),
        false => format!(
            "In these ranges the {} model makes nothing like the picture",
            drawing.model_name()
        ),
    };
    let layout = PageLayout {
        insets: drawing.insets(query)?,
        note: drawing.method(),
        panels: fit.estimates.len(),
        has_headings: true,
        aspect: if fit.estimates.len() == 1 { 0.3 } else { 0.55 },
        ..PageLayout::new(title, key, &scales(&fit.estimates[0]))
    };
    let (page, rects) = layout.begin(style)?;
    for (rect, estimate) in rects.into_iter().zip(&fit.estimates) {
        let Estimate { name, span, best, interval: [low, high], is_constrained, marginal } =
            estimate;
        let heading =
            if *is_constrained { name.clone() } else { format!("{name} is not constrained") };
        Plot { page: &page, rect, scales: &scales(estimate) }.draw(&heading, |plot| {
            page.fill(Rect::spanning(plot.at([*low, 0.0]), plot.at([*high, 2.0])), INTERVAL);
            if let Some(bins) = marginal.as_ref().map(|it| &it.bins) {
                // The mean of five bins hides the scatter of the points that fill them.
                let mean = |bin: usize| {
                    let near = &bins[bin.saturating_sub(2)..bins.len().min(bin + 3)];
                    near.iter().sum::<f64>() / near.len() as f64
                };
                let greatest = (0..bins.len()).map(mean).fold(0.0, f64::max);
                plot.line(
                    (0..bins.len()).map(|it| {
                        [span.at((it as f64 + 0.5) / bins.len() as f64), mean(it) / greatest]
                    }),
                    DENSITY,
                );
            }
            let axis = fit.run.spec.axes.iter().position(|it| it.name == *name);
            for value in fit.rows.iter().filter_map(|row| Some(row.parameters.values[axis?])) {
                plot.line([[value, 0.0], [value, 0.05]], SIMULATED);
            }
            best.iter().for_each(|&best| plot.line([[best, 0.0], [best, 2.0]], BEST));
        });
    }
    page.save(&drawing.dir, "fit", style)
}
