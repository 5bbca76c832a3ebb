//! Small pictures of the patterned cells. A flat cell needs none: its mean tells all.

use base64::prelude::{BASE64_STANDARD, Engine};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::domain::{Field, Mesh};
use crate::error::{Result, WithPath};
use crate::figure::{Raster, Style, WHOLE, png, resample};
use crate::measure::range;
use crate::store::{Row, Run, SpaceTimes};

/// The pixels of all thumbnails together. Each costs about a byte of the page.
const PIXELS: usize = 6_000_000;
/// Rather than make thumbnails smaller than this, some cells go without.
const LEAST_SIDE: usize = 32;
const GREATEST_SIDE: usize = 512;
const LINE_SIDE: usize = 128;
const SOLID_SIDE: usize = 256;

/// `{width, height, stride, images}`, where `images` holds under a cell's number a grey PNG of its place
/// in the palette, which is transparent outside a shape. That of a line runs up in time, and that of a solid is an isosurface in colour.
pub(super) fn of(run: &Run, rows: &[Row]) -> Result<Value> {
    let (spec, fields, space_times) = (&run.spec, run.fields()?, SpaceTimes::open(run));
    let mesh = match spec.grid.mesh {
        _ if space_times.is_some() => Mesh::square(LINE_SIDE),
        solid if solid.is_solid() => Mesh::square(SOLID_SIDE),
        flat => flat,
    };
    let patterned: Vec<_> =
        rows.iter().filter(|row| row.features.shape.edge_width.is_some()).collect();
    let side = (PIXELS / patterned.len().max(1)).isqrt().clamp(LEAST_SIDE, GREATEST_SIDE);
    let longest = mesh.nx.max(mesh.ny);
    let [nx, ny] = [mesh.nx, mesh.ny].map(|len| (len * side.min(longest)).div_ceil(longest));
    let size = Mesh::plane(nx, ny);
    let stride = (patterned.len() * size.points().max(LEAST_SIDE.pow(2))).div_ceil(PIXELS).max(1);
    // Thinned in a scattered order, since a plain stride could fall in step with an axis.
    let mut chosen = patterned;
    chosen.sort_by_key(|row| (row.cell as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    chosen.truncate(chosen.len().div_ceil(stride));
    let image = |row: &&Row| {
        let field = match space_times.as_ref().map_or(Ok(None), |all| all.of(row))? {
            Some(field) => field,
            None => Field {
                mesh: spec.grid.mesh,
                values: fields.species(spec.measured(), &[row.cell])?,
            },
        };
        let values = field.narrow(0);
        let bytes = if field.mesh.is_solid() {
            let mut look = Style::default().look(spec, spec.measured(), range(&values));
            // It is the only one that was read.
            look.species = 0;
            Raster::of_field(&field, &look, WHOLE, size).png(None)
        } else {
            let [first, last] = spec
                .profile
                .map_or_else(|| range(&values), |it| [it.colour_range[1], it.colour_range[0]]);
            let grey =
                |value: f32| (255.0 * (f64::from(value) - first) / (last - first) + 0.5) as u8;
            let greys = resample(&field.clone().extended().narrow(0), field.mesh, WHOLE, size)
                .into_iter()
                .map(grey);
            if spec.model.shape.is_some() {
                let mask = Vec::from_iter(values.iter().map(|value| f32::from(!value.is_nan())));
                let mut pairs = Vec::new();
                for (grey, opacity) in greys.zip(resample(&mask, field.mesh, WHOLE, size)) {
                    pairs.push(grey);
                    pairs.push(if opacity > 0.5 { u8::MAX } else { 0 });
                }
                png(&pairs, size, png::ColorType::GrayscaleAlpha, None)
            } else {
                png(&Vec::from_iter(greys), size, png::ColorType::Grayscale, None)
            }
        };
        let bytes = bytes.writing(&run.dir)?;
        Ok((row.cell.to_string(), BASE64_STANDARD.encode(bytes).into()))
    };
    let images: Vec<(String, Value)> = chosen.par_iter().map(image).collect::<Result<_>>()?;
    Ok(json!({"width": nx, "height": ny, "stride": stride, "images": Value::from_iter(images)}))
}
