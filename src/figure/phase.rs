//! The phase diagram, and Pearson's Figure 3 beside ours.

use super::axis::Axis;
use super::curves::Curves;
use super::key::{Key, Symbol, letter_of};
use super::layout::Place;
use super::map::{DOUBT, Paint};
use super::page::{Page, Pen};
use super::palette::{GREY, WHITE, regime_colour};
use super::plot::{Plot, Scale};
use super::sheet::Sheet;
use super::{Drawing, letters};
use crate::classify::Regime;
use crate::error::Result;
use crate::pearson;
use crate::store::Census;

/// Below this, a label is shown as doubtful.
const CONFIDENT: f64 = 0.7;
const MISS: Symbol = Symbol::Ring(Pen::solid([0xd4, 0x11, 0x59], 1.4));
const DISPUTED: Symbol = Symbol::Ring(Pen::solid([0x1a; 3], 1.0).dashed(1.6, 1.0));

/// The commonest regime, hatched by the mean confidence with which all the runs there name it.
fn paint(place: &Place) -> Paint {
    let outcome = place.census().commonest();
    let agreeing = place.rows.iter().filter(|row| row.label.regime == outcome);
    let confidence = agreeing.map(|row| row.label.confidence.unwrap_or(1.0)).sum::<f64>()
        / place.rows.len() as f64;
    Paint {
        colour: regime_colour(outcome),
        hatched: confidence < CONFIDENT,
        letter: letter_of(outcome),
    }
}

impl Drawing<'_> {
    pub(super) fn phase_diagram(&self) -> Result<Page> {
        let layout = self.layout(&[Axis::Replicate])?;
        let has_cells = layout.places().any(|place| place.corners.is_some());
        let with_marks = layout.axes == [Axis::Kill, Axis::Feed] && self.is_pearsons;
        let marks = if with_marks { pearson::figure_3() } else { &[] };

        let mut key = Key::of_regimes(layout.places().map(|place| place.census().commonest()));
        if layout.places().any(|place| paint(place).hatched) {
            key.add(
                if has_cells { Symbol::Hatched } else { DOUBT },
                format!("confidence below {CONFIDENT}"),
            );
        }
        if with_marks {
            key.add(
                if has_cells {
                    Symbol::Disc(regime_colour(Some(Regime::Alpha)), "α")
                } else {
                    Symbol::Swatch(WHITE, "α")
                },
                "Pearson's own letter",
            );
        }
        let pooling = self.pooling(&layout, "the commonest regime");
        let marking = match (with_marks, has_cells) {
            (false, _) => "",
            (true, true) => " A disc has Pearson's letter on the colour of our label at his point.",
            (true, false) => " His letter stands beside each of ours.",
        };
        let sheet = layout.sheet(
            "Regimes of the Gray-Scott model",
            key,
            format!("{}{pooling}{marking}", self.method()),
        );
        layout.draw(&sheet, self.style, |plot, panel| {
            let curves = layout.curves(panel);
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
                    .filter(|place| place.corners.is_none())
                    .map(|place| place.at)
                    .take(500),
            );
            let discs: Vec<_> = discs.map(|at| plot.at(at)).collect();
            letters::draw(plot, &panel.places, &discs, curves.obstacles(plot));
            Ok(())
        })
    }

    pub(super) fn comparison(&self) -> Result<Page> {
        let (points, found) = (pearson::figure_3(), pearson::matches(self.rows));
        let ours: Vec<_> = (points.iter())
            .map(|point| {
                Census::of(
                    found
                        .iter()
                        .filter(|pair| pair.0.rates == point.rates)
                        .map(|pair| pair.1.label.regime),
                )
                .commonest()
            })
            .collect();
        let theirs: Vec<_> = points.iter().map(|point| Some(point.label)).collect();
        let scales = [
            Scale::new(Axis::Kill.label(), [0.038, 0.069]),
            Scale::new(Axis::Feed.label(), [0.001, 0.073]),
        ];
        let curves = Curves::new([Axis::Kill, Axis::Feed], &scales, self.rows[0].diffusion());
        let mut key = Key::of_regimes(ours.iter().chain(&theirs).copied());
        key.add(MISS, "disagreement");
        key.add(DISPUTED, "differs, but is disputed");
        curves.explain(&mut key);
        let accepted =
            points.iter().zip(&ours).filter(|(point, ours)| point.accepts(**ours)).count();
        let same = ours.iter().zip(&theirs).filter(|(ours, theirs)| ours == theirs).count();
        let pooling = if found.len() > points.len() {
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
                let at = |point: &pearson::Point| plot.at([point.rates.kill, point.rates.feed]);
                curves.draw_under(plot, points, radius);
                for (point, &label) in points.iter().zip(labels) {
                    Symbol::Disc(regime_colour(label), letter_of(label)).draw(
                        &page,
                        at(point),
                        radius,
                    );
                }
                for (point, &label) in
                    points.iter().zip(&ours).filter(|(point, label)| **label != Some(point.label))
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
