//! The phase diagram.

use super::layout::Layout;
use super::map::{DOUBT, Paint};
use super::place::Place;
use super::{letters, origins, smooth, squares};
use crate::classify::{Outcome, Pattern, Regime};
use crate::error::Result;
use crate::figure::Drawing;
use crate::figure::axis::{MAP_PLANE, MapAxis};
use crate::figure::canvas::key::{Key, Mark};
use crate::figure::canvas::page::Page;
use crate::figure::canvas::page_layout::PAGE_WIDTH;
use crate::figure::canvas::palette::{GREY, WHITE, outcome_colour};
use crate::profile::PublishedPoint;

/// A label whose confidence is below this is shown as doubtful.
const CONFIDENT: f64 = 0.7;
/// A refined map is smoothed on a lattice of at most this many nodes a side.
const MOST_SMOOTHED: usize = 1025;

/// Colours a place by its commonest outcome. It is hatched if the mean confidence of its runs is
/// below `CONFIDENT`, where a run with another outcome, or with a caveat, counts as 0.
fn paint(place: &Place) -> Paint {
    let outcome = place.drawn_outcome();
    let agreeing = place.rows.iter().filter(|row| row.drawn_outcome() == outcome);
    let sound = agreeing.map(|row| row.label()).filter(|label| label.caveat.is_none());
    let confidence =
        sound.map(|label| label.confidence.unwrap_or(1.0)).sum::<f64>() / place.rows.len() as f64;
    Paint {
        colour: outcome_colour(outcome),
        hatched: confidence < CONFIDENT && outcome != Outcome::Pattern(Pattern::Unclassified),
        letter: outcome.letter(),
    }
}

impl Drawing<'_> {
    fn phase_title(&self) -> String {
        let subject = if self.run.schema.blank.has_letters { "Regimes" } else { "Patterns" };
        format!("{subject} of the {} model", self.model_name())
    }

    /// The phase diagram of points that also differ in parameters which are not on its axes.
    fn share_diagram(&self, layout: &Layout) -> Result<Page> {
        let key = Key::of_outcomes(
            layout.places().flat_map(|it| &it.rows).map(|row| row.drawn_outcome()),
        );
        let pooling = self.pooling(layout, &format!("the share of each {}", self.outcome_word()));
        layout.draw(
            &layout.sheet(
                self.phase_title(),
                key,
                self.method() + &pooling + " A disc's area is its number of points.",
            ),
            self.style,
            |plot, panel| {
                squares::draw_shares(plot, &panel.places);
                Ok(())
            },
        )
    }

    pub(crate) fn phase_diagram(&self) -> Result<Page> {
        let mut layout = self.layout(&[MapAxis::Replicate])?;
        if !layout.hidden.is_empty() {
            return self.share_diagram(&layout);
        }
        let has_cells = layout.places().any(|place| place.corners.is_some());
        // At the width of one journal column, Pearson's letters would be too small to read.
        let has_room = self.style.has_letters && !self.style.is_narrow(PAGE_WIDTH);
        let published = self.published.filter(|_| layout.axes == MAP_PLANE);
        let has_his_points = published.is_some();
        let with_marks = has_his_points && has_room;
        if !has_room {
            layout = self.without_published_points(layout);
        }
        let is_smooth =
            self.style.is_smooth && has_cells && layout.grids.iter().all(|it| it.len() > 1);
        if is_smooth {
            layout = self.on_lattice(layout, [MOST_SMOOTHED; 2])?;
        }
        let marks = published.filter(|_| with_marks).map_or(&[][..], |it| (it.published)());

        let mut key = Key::of_outcomes(layout.places().map(Place::drawn_outcome));
        if layout.places().any(|place| paint(place).hatched) {
            key.add_with_brief(
                if has_cells || layout.has_territories() { Mark::Hatched } else { DOUBT },
                &format!("confidence below {CONFIDENT}, or a caveat"),
                "doubtful",
            );
        }
        origins::explain(layout.places(), &mut key);
        if with_marks {
            key.add_with_brief(
                if has_cells {
                    Mark::Disc(outcome_colour(Outcome::Regime(Regime::Alpha)), "α")
                } else {
                    Mark::Swatch(WHITE, "α")
                },
                "Pearson's own letter",
                "Pearson's",
            );
        }
        let pooling = self.pooling(&layout, &format!("the commonest {}", self.outcome_word()));
        let marking = match (with_marks, has_cells) {
            (false, _) => "",
            (true, true) => " A disc has Pearson's letter on the colour of our label at his point.",
            (true, false) => " His letter stands beside each of ours.",
        };
        let marking = marking.to_owned()
            + if is_smooth { " The borders are interpolated between the cells." } else { "" };
        let sheet =
            layout.sheet(self.phase_title(), key, format!("{}{pooling}{marking}", self.method()));
        layout.draw(&sheet, self.style, |plot, panel| {
            let curves = &panel.curves;
            if is_smooth {
                smooth::paint(plot, &layout.grids, &panel.places);
                let doubtful = panel.places.iter().filter(|place| paint(place).hatched);
                doubtful
                    .filter_map(|place| plot.rect_of(place))
                    .for_each(|rect| plot.page.hatch(rect));
            } else {
                plot.paint_cells(&panel.places, paint);
            }
            let radius = plot.disc_radius(marks.len().max(1));
            curves.draw_under(plot, marks, radius);
            let lettered = |place: &Place| {
                if self.style.has_letters {
                    paint(place)
                } else {
                    Paint { letter: "", ..paint(place) }
                }
            };
            plot.paint_points(&panel.places, lettered);
            origins::draw(plot, &panel.places);
            if !self.style.has_letters {
                return Ok(());
            }
            for mark in marks {
                let place = panel.places.iter().find(|place| place.at == mark.drawn_at());
                let Some((ours, [x, y])) = place.map(|place| (paint(place), plot.at(place.at)))
                else {
                    continue;
                };
                if has_cells {
                    Mark::Disc(ours.colour, mark.label.letter()).draw(plot.page, [x, y], radius);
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
            let discs = marks.iter().map(PublishedPoint::drawn_at);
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
}
