//! The phase diagram, and Pearson's Figure 3 beside ours.

use super::axis::{Axis, KILL_AND_FEED, rate_scales};
use super::canvas::key::{Key, Symbol};
use super::canvas::page::{Page, Pen};
use super::canvas::palette::{GREY, WHITE, outcome_colour};
use super::canvas::plot::Plot;
use super::canvas::sheet::Sheet;
use super::curves::Curves;
use super::layout::Place;
use super::map::{DOUBT, Paint};
use super::{Drawing, letters};
use crate::classify::{Counts, Outcome, Pattern, Regime};
use crate::error::Result;
use crate::gray_scott::{Diffusion, Rates, figure_3};

/// Below this, a label is shown as doubtful.
const CONFIDENT: f64 = 0.7;
const MISS: Symbol = Symbol::Ring(Pen::solid([0xd4, 0x11, 0x59], 1.4));
const DISPUTED: Symbol = Symbol::Ring(Pen::solid([0x1a; 3], 1.0).dashed(1.6, 1.0));

/// The commonest regime, hatched by the mean confidence with which all the runs there name it.
fn paint(place: &Place) -> Paint {
    let outcome = place.drawn_outcome();
    let agreeing = place.rows.iter().filter(|row| row.drawn_outcome() == outcome);
    let confidence = agreeing.map(|row| row.label().confidence.unwrap_or(1.0)).sum::<f64>()
        / place.rows.len() as f64;
    Paint {
        colour: outcome_colour(outcome),
        hatched: confidence < CONFIDENT && outcome != Outcome::Pattern(Pattern::Unclassified),
        letter: outcome.letter(),
    }
}

impl Drawing<'_> {
    pub(super) fn phase_diagram(&self) -> Result<Page> {
        let layout = self.layout(&[Axis::Replicate])?;
        let has_cells = layout.places().any(|place| place.corners.is_some());
        let with_marks = layout.axes == KILL_AND_FEED && self.is_pearsons;
        let marks = if with_marks { figure_3::points() } else { &[] };

        let mut key = Key::of_outcomes(layout.places().map(Place::drawn_outcome));
        if layout.places().any(|place| paint(place).hatched) {
            key.add(
                if has_cells || layout.has_territories() { Symbol::Hatched } else { DOUBT },
                format!("confidence below {CONFIDENT}"),
            );
        }
        if with_marks {
            key.add(
                if has_cells {
                    Symbol::Disc(outcome_colour(Outcome::Regime(Regime::Alpha)), "α")
                } else {
                    Symbol::Swatch(WHITE, "α")
                },
                "Pearson's own letter",
            );
        }
        let pooling = self.pooling(&layout, &format!("the commonest {}", self.outcome_word()));
        let marking = match (with_marks, has_cells) {
            (false, _) => "",
            (true, true) => " A disc has Pearson's letter on the colour of our label at his point.",
            (true, false) => " His letter stands beside each of ours.",
        };
        let sheet = layout.sheet(
            format!(
                "{} of the {} model",
                if self.run.schema.blank.has_letters { "Regimes" } else { "Patterns" },
                self.model_name()
            ),
            key,
            format!("{}{pooling}{marking}", self.method()),
        );
        layout.draw(&sheet, self.style, |plot, panel| {
            let curves = &panel.curves;
            plot.paint_cells(&panel.places, paint);
            let radius = plot.disc_radius(marks.len().max(1));
            curves.draw_under(plot, marks, radius);
            plot.paint_points(&panel.places, paint);
            for mark in marks {
                let place = panel
                    .places
                    .iter()
                    .find(|place| place.at == [mark.rates.kill, mark.rates.feed]);
                let Some((ours, [x, y])) = place.map(|place| (paint(place), plot.at(place.at)))
                else {
                    continue;
                };
                if has_cells {
                    Symbol::Disc(ours.colour, mark.label.letter()).draw(plot.page, [x, y], radius);
                } else {
                    plot.page.rimmed_text(
                        [x + 1.45 * radius, y - 1.3 * radius],
                        mark.label.letter(),
                        1.3 * radius,
                        GREY,
                        WHITE,
                    );
                }
            }
            let discs = marks.iter().map(|mark| [mark.rates.kill, mark.rates.feed]);
            let discs = discs.chain(
                panel
                    .places
                    .iter()
                    .filter(|place| place.corners.is_none() && place.territory.is_empty())
                    .map(|place| place.at)
                    .take(500),
            );
            let discs: Vec<_> = discs.map(|at| plot.at(at)).collect();
            letters::draw(plot, &panel.places, &discs, curves.obstacles(plot));
            Ok(())
        })
    }

    pub(super) fn comparison(&self) -> Result<Page> {
        let points = figure_3::points();
        let counts_at = |point: &figure_3::Point| {
            let there = self.rows.iter().filter(|row| Rates::of(&row.parameters) == point.rates);
            Counts::of(there.map(|row| row.outcome()))
        };
        let at_points: Vec<_> = points.iter().map(counts_at).collect();
        let ours: Vec<_> = at_points.iter().map(Counts::commonest).collect();
        let theirs: Vec<_> = points.iter().map(|point| Outcome::Regime(point.label)).collect();
        let scales = rate_scales([0.038, 0.069], [0.001, 0.073]);
        let curves = Curves::of_gray_scott(1, &scales, Diffusion::of(&self.rows[0].parameters));
        let mut key = Key::of_outcomes(ours.iter().chain(&theirs).copied());
        key.add(MISS, "disagreement");
        key.add(DISPUTED, "differs, but is disputed");
        curves.explain(&mut key);
        let accepted =
            points.iter().zip(&ours).filter(|(point, ours)| point.accepts(**ours)).count();
        let same = ours.iter().zip(&theirs).filter(|(ours, theirs)| ours == theirs).count();
        let pooling = if at_points.iter().any(|counts| counts.runs() > 1) {
            " Ours is the commonest regime at each point."
        } else {
            ""
        };
        let note = format!(
            "{same} of {} points have Pearson's own label, and {accepted} an accepted one. {}{pooling}",
            points.len(),
            self.method()
        );
        let sheet = Sheet {
            note,
            panels: 2,
            has_headings: true,
            aspect: 1.3,
            ..Sheet::new("Pearson's Figure 3, and ours", key, &scales)
        };
        let (page, rects) = sheet.begin(self.style)?;
        for (rect, (heading, labels)) in
            rects.into_iter().zip([("Pearson (1993)", &theirs), ("feedkill", &ours)])
        {
            Plot { page: &page, rect, scales: &scales }.draw(heading, |plot| {
                let radius = rect.size()[0] / 60.0;
                let at = |point: &figure_3::Point| plot.at([point.rates.kill, point.rates.feed]);
                curves.draw_under(plot, points, radius);
                for (point, &label) in points.iter().zip(labels) {
                    Symbol::Disc(outcome_colour(label), label.letter()).draw(
                        &page,
                        at(point),
                        radius,
                    );
                }
                for (point, &label) in points
                    .iter()
                    .zip(&ours)
                    .filter(|(point, label)| **label != Outcome::Regime(point.label))
                {
                    if point.accepts(label) { DISPUTED } else { MISS }.draw(
                        &page,
                        at(point),
                        radius + 0.6,
                    );
                }
            });
        }
        Ok(page)
    }
}
