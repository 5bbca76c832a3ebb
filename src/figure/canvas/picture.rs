//! Draws a field as a raster image: in flat colours, as a shaded relief, or as an isosurface.

use super::isosurface::Isosurface;
use super::palette::Colour;
use super::raster::{Crop, FieldStyle, Raster, resample};
use crate::domain::{Field, Mesh};

/// The relief is scaled so that its steepest slope is this.
const RELIEF_SLOPE: f32 = 1.6;

impl Raster {
    /// A three-dimensional field is drawn whole, as an isosurface, and `crop` is ignored.
    pub fn of_field(field: &Field, look: &FieldStyle, crop: Crop, size: Mesh) -> Self {
        if field.mesh.is_solid() {
            return Isosurface::of(field, look).draw(size);
        }
        let values = resample(&field.narrow(look.species), field.mesh, crop, size);
        let colours = values.into_iter().map(|value| look.colour(value));
        let Some(height) = look.relief else { return Self { size, pixels: colours.collect() } };
        let slopes =
            slopes(field.mesh, &field.narrow(height), (look.range[1] - look.range[0]) as f32);
        let [east, north] = slopes.map(|slopes| resample(&slopes, field.mesh, crop, size));
        let pixels = colours
            .zip(east.into_iter().zip(north))
            .map(|(colour, (east, north))| lit(colour, east, north));
        Self { size, pixels: pixels.collect() }
    }
}

/// The slopes of `v` along x and y by central differences. They are normalised, so that the relief
/// looks the same on any mesh.
fn slopes(mesh: Mesh, v: &[f32], span: f32) -> [Vec<f32>; 2] {
    let difference = |point: usize, index: usize, len: usize, stride: usize| {
        v[point + stride * usize::from(index + 1 < len)]
            - v[point - stride * usize::from(index > 0)]
    };
    let east: Vec<_> =
        (0..v.len()).map(|point| difference(point, point % mesh.nx, mesh.nx, 1)).collect();
    let north: Vec<_> =
        (0..v.len()).map(|point| difference(point, point / mesh.nx, mesh.ny, mesh.nx)).collect();
    // The floor stops the small ripples of a nearly uniform field from being exaggerated.
    let steepest = east
        .iter()
        .chain(&north)
        .fold(0.02 * span, |steepest: f32, slope| steepest.max(slope.abs()));
    [east, north]
        .map(|slopes| slopes.into_iter().map(|slope| slope * RELIEF_SLOPE / steepest).collect())
}

/// Blinn-Phong under a lamp at the upper left, with a rim light where the surface turns away.
fn lit(colour: Colour, east: f32, north: f32) -> Colour {
    let unit = |vector: [f32; 3]| {
        vector.map(|part| part / vector.iter().map(|part| part * part).sum::<f32>().sqrt())
    };
    let (normal, lamp) = (unit([-east, -north, 1.0]), unit([-0.5, 0.6, 0.65]));
    let facing =
        |towards: [f32; 3]| normal.iter().zip(towards).map(|(a, b)| a * b).sum::<f32>().max(0.0);
    let highlight = facing(unit([lamp[0], lamp[1], lamp[2] + 1.0])).powi(48);
    let (diffuse, rim) = (0.4 + 0.8 * facing(lamp), (1.0 - normal[2]).powi(2));
    colour.map(|channel| {
        (f32::from(channel) * diffuse + 255.0 * (0.55 * highlight + 0.5 * rim)) as u8
    })
}
