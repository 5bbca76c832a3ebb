//! Shows a picture beside the cells that resemble it most, above a map of each cell's distance from
//! it.

use std::collections::HashMap;

use super::place::Place;
use crate::domain::{Field, Mesh};
use crate::error::Result;
use crate::figure::canvas::key::{Key, Mark};
use crate::figure::canvas::page::{Page, Pen};
use crate::figure::canvas::page_layout::{Inset, PageLayout};
use crate::figure::canvas::palette::{BLANK, Colour, ColourMap};
use crate::figure::canvas::raster::{FieldStyle, Raster, WHOLE};
use crate::figure::canvas::scale::Scale;
use crate::figure::{Drawing, MapAxis};
use crate::lookalikes::{MAX_SIMILAR_DISTANCE, Match, fitting};
use crate::measure::range;
use crate::spec::picture::Picture;

const SHOWN: usize = 4;
/// The side of each inset, in pixels.
const SIDE: usize = 400;
const MARK: Colour = [0xd4, 0x11, 0x59];
const BEST: Mark = Mark::Disc(MARK, "1");
const FITS: Mark = Mark::Ring(Pen::solid(MARK, 0.9));

pub(crate) struct Query<'a> {
    /// The values that were searched for, and the picture that they were read from.
    pub field: Field,
    pub picture: Option<&'a Picture>,
    pub matches: &'a [Match<'a>],
}

/// The largest size of this shape that fits a square of [`SIDE`].
fn fitted(mesh: Mesh) -> Mesh {
    let [nx, ny] = [mesh.nx, mesh.ny].map(|len| (len * SIDE).div_ceil(mesh.nx.max(mesh.ny)));
    Mesh::plane(nx, ny)
}

fn in_grey(field: &Field, species: usize) -> Raster {
    let look = FieldStyle {
        species,
        name: String::new(),
        range: range(&field.narrow(species)),
        colours: ColourMap::Grey,
        is_reversed: false,
        relief: None,
        has_shape: !field.is_finite(),
    };
    Raster::of_field(field, &look, WHOLE, fitted(field.mesh))
}

fn as_it_is(picture: &Picture) -> Raster {
    let size = fitted(picture.mesh());
    let colours = picture.resized(size).colours();
    let from_top = colours.chunks(size.nx).rev().flatten();
    Raster { size, pixels: from_top.map(|colour| colour.map(|it| (255.0 * it) as u8)).collect() }
}

impl Drawing<'_> {
    pub(crate) fn match_map(&self, Query { field, picture, matches }: &Query) -> Result<Page> {
        let raster = picture.map_or_else(|| in_grey(field, 0), as_it_is);
        let mut insets = vec![Inset { raster, lines: ["the picture".into(), String::new()] }];
        for (Match { row, species, distance }, rank) in matches.iter().take(SHOWN).zip(1..) {
            let name = &self.run.spec.model.species[*species];
            insets.push(Inset {
                raster: in_grey(&self.run.field_of(row)?, *species),
                lines: [
                    format!("{rank}. {name}, at distance {distance:.2}"),
                    self.whereabouts(row),
                ],
            });
        }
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
        let title = format!("Where the {} model looks like the picture", self.model_name());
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
