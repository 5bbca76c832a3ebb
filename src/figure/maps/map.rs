//! What all maps share: a sheet of panels, cells painted at their places, and the curves.

use std::iter::repeat;

use super::layout::{Layout, Panel};
use super::place::Place;
use crate::error::Result;
use crate::figure::Style;
use crate::figure::canvas::key::{Key, Mark};
use crate::figure::canvas::page::{Page, Pen, Rect};
use crate::figure::canvas::page_layout::{PageLayout, lettered};
use crate::figure::canvas::palette::{BLACK, BLANK, Colour, WHITE, ink_on};
use crate::figure::canvas::plot::Plot;

/// With more off-grid points than this, each is drawn as a small square without a letter.
const LETTERED_POINTS: usize = 1500;

/// A disc of this radius holds a letter of 5 points.
const LEAST_RADIUS: f64 = 3.4;

/// How a place looks.
#[derive(Clone, Copy)]
pub(crate) struct Paint {
    pub colour: Colour,
    pub hatched: bool,
    /// The letter is shown only on a point that is off the grid.
    pub letter: &'static str,
}

impl Paint {
    pub fn plain(colour: Colour) -> Self {
        Self { colour, hatched: false, letter: "" }
    }
}

impl<'a> Layout<'a> {
    pub(crate) fn sheet(&self, title: impl Into<String>, mut key: Key, note: String) -> PageLayout {
        self.panels.iter().for_each(|panel| panel.curves.explain(&mut key));
        let sheet = PageLayout::new(title, key, &self.scales);
        PageLayout {
            note,
            panels: self.panels.len(),
            has_headings: self.panels.len() > 1 || !self.panels[0].heading.is_empty(),
            aspect: self.aspect(),
            shares_axes: true,
            ..sheet
        }
    }

    /// Draws `sheet`, with `content` in each panel.
    pub(crate) fn draw(
        &self,
        sheet: &PageLayout,
        style: &Style,
        content: impl Fn(&Plot, &Panel<'a>) -> Result<()>,
    ) -> Result<Page> {
        let (page, rects) = sheet.begin(style)?;
        for (index, (&rect, panel)) in rects.iter().zip(&self.panels).enumerate() {
            let mut outcome = Ok(());
            Plot { page: &page, rect, scales: &self.scales }.draw_among(
                &rects,
                &lettered(index, rects.len(), &panel.heading),
                |plot| outcome = content(plot, panel),
            );
            outcome?;
        }
        Ok(page)
    }
}

impl Plot<'_> {
    pub(crate) fn rect_of(&self, place: &Place) -> Option<Rect> {
        place.corners.map(|[from, to]| Rect::spanning(self.at(from), self.at(to)))
    }

    /// Returns the rectangles that a place covers: its cell of the grid, or its territory.
    pub(crate) fn ground_of(&self, place: &Place) -> impl Iterator<Item = Rect> {
        let all = place.corners.iter().chain(&place.territory);
        all.map(|&[from, to]| Rect::spanning(self.at(from), self.at(to)))
    }

    /// Paints a panel's places, with its curves.
    pub(crate) fn paint(&self, panel: &Panel, paint: impl Fn(&Place) -> Paint) {
        self.paint_cells(&panel.places, &paint);
        panel.curves.draw(self);
        self.paint_points(&panel.places, paint);
    }

    /// Fills the area of each place that has a cell of the grid or a territory.
    pub(crate) fn paint_cells(&self, places: &[Place], paint: impl Fn(&Place) -> Paint) {
        self.page.fill(
            self.rect,
            if places.iter().any(|place| place.corners.is_some()) { BLANK } else { WHITE },
        );
        for level in places.chunk_by(|a, b| a.level == b.level) {
            let mut cells: Vec<_> = level
                .iter()
                .flat_map(|place| repeat(paint(place)).zip(self.ground_of(place)))
                .collect();
            // Consecutive rectangles of one colour are merged into one path, which keeps the file
            // small.
            cells.sort_by_key(|cell| cell.0.colour);
            cells.iter().for_each(|&(paint, rect)| self.page.fill(rect, paint.colour));
            cells.iter().filter(|cell| cell.0.hatched).for_each(|cell| self.page.hatch(cell.1));
        }
    }

    /// Returns the radius of the disc that marks a point, on a plot of `count` points.
    pub(crate) fn disc_radius(&self, count: usize) -> f64 {
        let side = self.rect.size()[0].min(self.rect.size()[1] * 2.0);
        (side / 88.0)
            .max(LEAST_RADIUS)
            .max(side / (12.0 * count as f64).max(40.0))
            .min(side / (3.0 * (count as f64).sqrt()))
    }

    /// Paints the places that are off the grid, or only marks them if they have territories.
    pub(crate) fn paint_points(&self, places: &[Place], paint: impl Fn(&Place) -> Paint) {
        if places.iter().any(|place| !place.territory.is_empty()) {
            let dotted = places.iter().filter(|_| places.len() <= LETTERED_POINTS);
            return dotted.for_each(|place| {
                self.page.disc(self.at(place.at), 0.7, ink_on(paint(place).colour))
            });
        }
        let mut points: Vec<_> = places
            .iter()
            .filter(|place| place.corners.is_none())
            .map(|place| (paint(place), self.at(place.at)))
            .collect();
        let (radius, lettered) = (self.disc_radius(points.len()), points.len() <= LETTERED_POINTS);
        points.sort_by_key(|point| point.0.colour);
        for &(paint, at) in &points {
            if lettered {
                Mark::Disc(paint.colour, paint.letter).draw(self.page, at, radius);
            } else {
                self.page.fill(Rect::around(at, [radius; 2]), paint.colour);
            }
        }
        let doubtful = points.iter().filter(|point| point.0.hatched);
        doubtful.for_each(|point| {
            if lettered {
                DOUBT.draw(self.page, point.1, radius)
            } else {
                self.page.hatch(Rect::around(point.1, [radius; 2]))
            }
        });
    }
}

/// Marks a doubtful label on a disc, in place of hatching.
pub(crate) const DOUBT: Mark = Mark::Ring(Pen::solid(BLACK, 0.6).dashed(0.8, 0.9));
