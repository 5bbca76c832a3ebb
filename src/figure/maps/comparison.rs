//! Pearson's Figure 3 beside feedkill's labels at the same points. A narrow page overlays the two
//! in one panel.

use std::f64::consts::TAU;

use super::letters::clearance;
use crate::classify::{Counts, Outcome};
use crate::error::Result;
use crate::figure::Drawing;
use crate::figure::axis::map_scales;
use crate::figure::canvas::key::{Key, Mark};
use crate::figure::canvas::page::{Page, PagePoint, Pen};
use crate::figure::canvas::page_layout::{PAGE_WIDTH, PageLayout, lettered};
use crate::figure::canvas::palette::{BLACK, WHITE, outcome_colour};
use crate::figure::canvas::plot::Plot;
use crate::profile::{Profile, PublishedPoint};

const MISS: Mark = Mark::Ring(Pen::solid([0xd4, 0x11, 0x59], 1.4));
const DISPUTED: Mark = Mark::Ring(Pen::solid([0x1a; 3], 1.0).dashed(1.6, 1.0));
/// A smaller disc has no room for a letter that can be read.
const LEAST_RADIUS: f64 = 3.8;

impl Drawing<'_> {
    pub(crate) fn comparison(&self, profile: &Profile) -> Result<Page> {
        let (points, is_single) = ((profile.published)(), self.style.is_narrow(PAGE_WIDTH));
        let counts_at = |point: &PublishedPoint| {
            let there =
                self.rows.iter().filter(|row| row.parameters.values.starts_with(&point.place));
            Counts::of(there.map(|row| row.outcome()))
        };
        let at_points: Vec<_> = points.iter().map(counts_at).collect();
        let ours: Vec<_> = at_points.iter().map(Counts::commonest).collect();
        let theirs: Vec<_> = points.iter().map(|point| Outcome::Regime(point.label)).collect();
        let differing =
            points.iter().zip(&ours).filter(|(point, ours)| **ours != point.label.into());
        let differing: Vec<_> = differing.collect();
        let misses = differing.iter().filter(|(point, ours)| !point.accepts(**ours)).count();

        let scales = self.view.limited(map_scales(profile, profile.published_range))?;
        let curves = self.map_curves(&scales);
        let mut key = Key::of_outcomes(ours.iter().chain(&theirs).copied());
        key.add(MISS, "disagreement");
        key.add_with_brief(DISPUTED, "differs, but is disputed", "disputed");
        curves.explain(&mut key);
        let [all, same, accepted] = [0, differing.len(), misses].map(|less| points.len() - less);
        let mut note = format!(
            "{same} of {all} points have Pearson's own label, and {accepted} an accepted one. {}",
            self.method()
        );
        if at_points.iter().any(|counts| counts.runs() > 1) {
            note += " Ours is the commonest regime at each point.";
        }
        let panels = match is_single {
            true => vec![("Pearson's letters, and ours beside a ring", &theirs)],
            false => vec![("Pearson (1993)", &theirs), ("feedkill", &ours)],
        };
        let sheet = PageLayout::new("Pearson's Figure 3, and ours", key, &scales);
        let sheet =
            PageLayout { note, panels: panels.len(), has_headings: true, aspect: 1.3, ..sheet };
        let (page, rects) = sheet.begin(self.style)?;
        for (index, (&rect, (heading, labels))) in rects.iter().zip(panels).enumerate() {
            let plot = Plot { page: &page, rect, scales: &scales };
            plot.draw(&lettered(index, rects.len(), heading), |plot| {
                let radius = LEAST_RADIUS.max(rect.size()[0] / 60.0);
                let at = |point: &PublishedPoint| plot.at(point.drawn_at());
                curves.draw_under(plot, points, radius);
                for (point, &label) in points.iter().zip(labels) {
                    Mark::Disc(outcome_colour(label), label.letter()).draw(
                        &page,
                        at(point),
                        radius,
                    );
                }
                let mut taken: Vec<_> = points.iter().map(at).collect();
                for &(point, &label) in &differing {
                    let ring = if point.accepts(label) { DISPUTED } else { MISS };
                    ring.draw(&page, at(point), radius + 0.6);
                    if is_single {
                        taken.push(annotate(&page, at(point), radius, label.letter(), &taken));
                    }
                }
            });
        }
        Ok(page)
    }
}

/// Writes a letter beside a ring, joined to it by a line, in the direction that is farthest from
/// the points in `taken`. Returns the letter's position.
fn annotate(
    page: &Page,
    [x, y]: PagePoint,
    radius: f64,
    letter: &str,
    taken: &[PagePoint],
) -> PagePoint {
    let towards = |angle: f64, radii: f64| {
        [x + radii * radius * angle.cos(), y + radii * radius * angle.sin()]
    };
    let room = |angle: &f64| clearance(towards(*angle, 2.9), taken, 4.0 * radius);
    let angles = (0..16).map(|step| TAU * f64::from(step) / 16.0);
    let angle = angles.max_by(|a, b| room(a).total_cmp(&room(b))).unwrap_or_default();
    page.line([1.4, 2.2].map(|radii| towards(angle, radii)), Pen::solid(BLACK, 0.6));
    page.rimmed_text(towards(angle, 2.9), letter, 1.9 * radius, BLACK, WHITE);
    towards(angle, 2.9)
}
