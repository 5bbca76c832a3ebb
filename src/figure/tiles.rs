//! Small pictures of cells: a final field in a plane or a solid, or a line against time.

use super::Drawing;
use super::canvas::key::Key;
use super::canvas::palette::WHITE;
use super::canvas::raster::{FieldStyle, Raster, WHOLE};
use super::canvas::scale::Scale;
use crate::domain::{Field, Mesh};
use crate::error::Result;
use crate::store::{FieldReader, Row, SpaceTimes};

/// Each tile gets its own colour scale if the median range of a pattern is below this fraction of
/// the common scale.
const FAINT: f64 = 0.4;

pub(super) struct Tiles {
    fields: FieldReader,
    space_times: Option<SpaceTimes>,
    look: FieldStyle,
    has_own_scales: bool,
    is_solid: bool,
}

fn extremes(row: &Row) -> Option<[f64; 2]> {
    Some([row.features.u_min?, row.features.u_max?])
}

fn is_patterned(row: &Row) -> bool {
    row.features.shape.mesh_noise.is_some()
}

impl Drawing<'_> {
    pub(super) fn tiles(&self) -> Result<Tiles> {
        let spec = &self.run.spec;
        let shows_measured = spec.watched == spec.measured();
        let ends = |row: &Row| match shows_measured {
            true => extremes(row),
            false => Some([0.0, row.levels[spec.watched].max?]),
        };
        let look = self.look(self.rows.iter().filter_map(ends).flatten());
        let patterned = self.rows.iter().filter(|row| is_patterned(row)).filter_map(extremes);
        let mut spans: Vec<_> = patterned.map(|[low, high]| high - low).collect();
        spans.sort_by(f64::total_cmp);
        let is_faint = |span: &f64| *span < FAINT * (look.range[1] - look.range[0]);
        Ok(Tiles {
            fields: self.run.fields()?,
            space_times: SpaceTimes::open(self.run).filter(|_| shows_measured),
            has_own_scales: spec.profile.is_none()
                && spans.get(spans.len() / 2).is_some_and(is_faint),
            look,
            is_solid: spec.grid.mesh.is_solid(),
        })
    }
}

impl Tiles {
    pub fn key(&self) -> Key {
        let mut key = Key::of_fields(&self.look);
        if let Some((scale, ..)) = key.bar.as_mut().filter(|_| self.has_own_scales) {
            let named = vec![(0.0, "least".into()), (0.5, "flat".into()), (1.0, "most".into())];
            *scale = Scale {
                named,
                ..Scale::new(format!("{} in each tile", self.look.name), [0.0, 1.0])
            };
        }
        key
    }

    /// Returns the sentence that explains the tiles in a caption.
    pub fn note(&self) -> &'static str {
        match self.space_times {
            Some(_) => {
                " In a tile, space runs across, and the time for which the cell was watched runs up."
            }
            None if self.is_solid => {
                " A tile shows the lesser phase of its domain, or a block if it is uniform."
            }
            None => "",
        }
    }

    pub fn show_time(&self) -> bool {
        self.space_times.is_some()
    }

    /// Draws a cell's tile of `size` pixels. A 2D field is cropped to the central fraction `share`
    /// of its side, and further if its aspect ratio differs from the tile's.
    pub fn of(&self, row: &Row, share: f64, size: Mesh) -> Result<Raster> {
        let mut look = self.look.clone();
        if let Some(own) = extremes(row).filter(|_| self.has_own_scales) {
            if !is_patterned(row) {
                let mesh = if self.is_solid { row.numerics.grid.mesh } else { Mesh::square(1) };
                let look = FieldStyle { species: 0, range: [-1.0, 1.0], relief: None, ..look };
                let mut flat = Field::uniform(mesh, &[0.0]);
                if look.has_shape {
                    flat = self.fields.field(&[row.cell])?;
                    flat.values.iter_mut().for_each(|value| *value *= 0.0);
                }
                return Ok(Raster::of_field(&flat, &look, WHOLE, size));
            }
            look.range = own;
        }
        if let Some(field) = self.space_times.as_ref().map_or(Ok(None), |all| all.of(row))? {
            let look = FieldStyle { species: 0, relief: None, ..look };
            return Ok(Raster::of_field(&field, &look, WHOLE, size));
        }
        let field = self.fields.field(&[row.cell])?;
        let excess = (size.ny * field.mesh.nx) as f64 / (size.nx * field.mesh.ny) as f64;
        // A shape is shown whole.
        if look.has_shape && field.mesh.dimensions() == 2 {
            let fitted = |len: usize, share: f64| ((len as f64 * share.min(1.0)) as usize).max(1);
            let own = Mesh::plane(fitted(size.nx, excess), fitted(size.ny, excess.recip()));
            let mut tile = Raster::filled(size, WHITE);
            tile.paste(
                &Raster::of_field(&field, &look, WHOLE, own),
                (size.nx - own.nx) / 2,
                (size.ny - own.ny) / 2,
            );
            return Ok(tile);
        }
        let crop = match field.mesh.dimensions() {
            2 => [share * excess.recip().min(1.0), share * excess.min(1.0)],
            _ => WHOLE,
        };
        Ok(Raster::of_field(&field, &look, crop, size))
    }
}
