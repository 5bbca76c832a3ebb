//! Shows a picture beside the cells that resemble it most, above a map of each cell's distance from
//! it.

use std::collections::HashMap;

use super::place::Place;
use crate::error::Result;
use crate::figure::canvas::key::{Key, Mark};
use crate::figure::canvas::page::{Page, Pen};
use crate::figure::canvas::page_layout::PageLayout;
use crate::figure::canvas::palette::{BLANK, Colour};
use crate::figure::canvas::scale::Scale;
use crate::figure::insets::Query;
use crate::figure::{Drawing, MapAxis};
use crate::lookalikes::{MAX_SIMILAR_DISTANCE, fitting};

const MARK: Colour = [0xd4, 0x11, 0x59];
const BEST: Mark = Mark::Disc(MARK, "1");
const FITS: Mark = Mark::Ring(Pen::solid(MARK, 0.9));

impl Drawing<'_> {
    pub(crate) fn match_map(&self, query: &Query) -> Result<Page> {
        let (insets, matches) = (self.insets(query)?, query.matches);
        let layout = self.layout(&[MapAxis::Start, MapAxis::Replicate])?;
        let distances: HashMap<_, _> =
            matches.iter().map(|it| (it.row.cell, it.distance)).collect();
        let distance = |place: &Place| {
            place.rows.iter().filter_map(|row| distances.get(&row.cell).copied()).reduce(f64::min)
        };
        let (best, fitting) = (matches[0].distance, fitting(matches));
        let scale =
            Scale::new("distance from the picture", [0.0, 2.0 * MAX_SIMILAR_DISTANCE.max(best)]);
        let mut key = Key { bar: Some((scale.clone(), self.style.heat(), true)), ..Key::default() };
        key.add(BEST, "best fit");
        key.add(FITS, "fits about as well");
        key.add(Mark::Swatch(BLANK, ""), "no pattern");
        let title = match best < MAX_SIMILAR_DISTANCE {
            true => format!("Where the {} model looks like the picture", self.model_name()),
            false => {
                format!("No cell of the {} model looks much like the picture", self.model_name())
            }
        };
        let sheet = layout.sheet(title, key, self.method() + &self.pooling(&layout, "the nearest"));
        let sheet = PageLayout { insets, aspect: 0.75 * sheet.aspect, ..sheet };
        layout.draw(&sheet, self.style, |plot, panel| {
            self.shade(plot, panel, |place| Some(1.0 - scale.share(distance(place)?)));
            let radius = 0.6 * plot.disc_radius(panel.places.len());
            for place in &panel.places {
                match distance(place) {
                    Some(own) if own == best => {
                        BEST.draw(plot.page, plot.at(place.at), radius + 1.5)
                    }
                    Some(own) if own <= fitting[fitting.len() - 1].distance => {
                        FITS.draw(plot.page, plot.at(place.at), radius - 0.5);
                    }
                    _ => {}
                }
            }
            Ok(())
        })
    }
}
