//! Small pictures of the patterned cells. A flat cell needs none: its mean tells all.

use base64::prelude::{BASE64_STANDARD, Engine};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::domain::{Mesh, narrowed};
use crate::error::{Result, WithPath};
use crate::figure::{WHOLE, png, resample};
use crate::store::{Row, Run};

/// The pixels of all thumbnails together. Each costs about a byte of the page.
const PIXELS: usize = 6_000_000;
/// Rather than make thumbnails smaller than this, some cells go without.
const LEAST_SIDE: usize = 32;
const GREATEST_SIDE: usize = 512;

/// `{width, height, stride, images}`, where `images` holds under a cell's number a grey PNG of 255 u.
pub(super) fn of(run: &Run, rows: &[Row]) -> Result<Value> {
    let (mesh, fields) = (run.spec.grid.mesh, run.fields()?);
    let patterned: Vec<_> = rows
        .iter()
        .filter(|row| row.features.shape.edge_width.is_some())
        .map(|row| row.cell)
        .collect();
    let side = (PIXELS / patterned.len().max(1)).isqrt().clamp(LEAST_SIDE, GREATEST_SIDE);
    let longest = mesh.nx.max(mesh.ny);
    let [nx, ny] = [mesh.nx, mesh.ny].map(|len| (len * side.min(longest)).div_ceil(longest));
    let size = Mesh { nx, ny };
    let stride = (patterned.len() * size.points().max(LEAST_SIDE.pow(2))).div_ceil(PIXELS).max(1);
    // Thinned in a scattered order, since a plain stride could fall in step with an axis.
    let mut chosen = patterned;
    chosen.sort_by_key(|&cell| (cell as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    chosen.truncate(chosen.len().div_ceil(stride));
    let image = |&cell: &usize| {
        let greys: Vec<_> = resample(&narrowed(&fields.species(0, &[cell])?), mesh, WHOLE, size)
            .iter()
            .map(|u| (u * 255.0 + 0.5) as u8)
            .collect();
        let bytes = png(&greys, size, png::ColorType::Grayscale, None).writing(&run.dir)?;
        Ok((cell.to_string(), BASE64_STANDARD.encode(bytes).into()))
    };
    let images: Vec<(String, Value)> = chosen.par_iter().map(image).collect::<Result<_>>()?;
    Ok(json!({"width": nx, "height": ny, "stride": stride, "images": Value::from_iter(images)}))
}
