//! The row of small pictures in which a user's picture stands beside the fields that resemble it most.

use super::Drawing;
use super::canvas::page_layout::Inset;
use super::canvas::palette::ColourMap;
use super::canvas::raster::{FieldStyle, Raster, WHOLE};
use crate::domain::{Field, Mesh};
use crate::error::Result;
use crate::lookalikes::Match;
use crate::measure::range;
use crate::spec::picture::Picture;

const SHOWN: usize = 4;
/// The side of each inset, in pixels.
const SIDE: usize = 400;

pub(crate) struct Query<'a> {
    /// The values that were searched for, and the picture that they were read from.
    pub field: &'a Field,
    pub picture: Option<&'a Picture>,
    pub matches: &'a [Match<'a>],
}

/// The largest size of this shape that fits a square of [`SIDE`].
fn fitted(mesh: Mesh) -> Mesh {
    let [nx, ny] = [mesh.nx, mesh.ny].map(|len| (len * SIDE).div_ceil(mesh.nx.max(mesh.ny)));
    Mesh::plane(nx, ny)
}

fn in_grey(field: &Field, species: usize, is_reversed: bool) -> Raster {
    let look = FieldStyle {
        species,
        name: String::new(),
        range: range(&field.narrow(species)),
        colours: ColourMap::Grey,
        is_reversed,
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
    pub(super) fn insets(&self, &Query { field, picture, matches }: &Query) -> Result<Vec<Inset>> {
        let raster = picture.map_or_else(|| in_grey(field, 0, false), as_it_is);
        let mut insets = vec![Inset { raster, lines: vec!["the picture".into()] }];
        for (found, rank) in matches.iter().take(SHOWN).zip(1..) {
            let sign = if found.is_inverted { "−" } else { "" };
            let name = &self.run.spec.model.species[found.species];
            let heading = format!("{rank}. {sign}{name}, at distance {:.2}", found.distance);
            let stated = self.placing(found.row);
            insets.push(Inset {
                raster: in_grey(&self.run.field_of(found.row)?, found.species, found.is_inverted),
                lines: [heading]
                    .into_iter()
                    .chain(stated.chunks(2).map(|it| it.join(", ")))
                    .collect(),
            });
        }
        Ok(insets)
    }
}
