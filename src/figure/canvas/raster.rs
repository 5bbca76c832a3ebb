//! Pictures of fields. The first row of a field is the bottom row of its picture.

use std::io;

use super::isosurface::Isosurface;
use super::palette::{BLACK, Colour, ColourMap};
use crate::domain::{Field, Mesh};

/// How high the relief stands: the slope at which its steepest flanks lean.
const RELIEF_SLOPE: f32 = 1.6;

/// Rows run from the top.
pub(crate) struct Raster {
    pub size: Mesh,
    pub pixels: Vec<Colour>,
}

/// The part of a field that a picture shows, as a share of its width and height about its centre.
pub(crate) type Crop = [f64; 2];
pub(crate) const WHOLE: Crop = [1.0; 2];

/// A field's values at the pixels of a picture: averaged where it shrinks, interpolated where it grows.
pub(crate) fn resample(values: &[f32], mesh: Mesh, crop: Crop, size: Mesh) -> Vec<f32> {
    let (columns, rows) = (taps(mesh.nx, crop[0], size.nx), taps(mesh.ny, crop[1], size.ny));
    let (mut result, mut line) = (Vec::with_capacity(size.points()), vec![0.0; mesh.nx]);
    for row in rows.iter().rev() {
        line.fill(0.0);
        for &(y, weight) in row {
            line.iter_mut()
                .zip(&values[y * mesh.nx..])
                .for_each(|(sum, value)| *sum += weight * value);
        }
        result.extend(
            columns
                .iter()
                .map(|column| column.iter().map(|&(x, weight)| weight * line[x]).sum::<f32>()),
        );
    }
    result
}

/// For each pixel along one direction, the mesh points under a tent about it and their weights.
fn taps(len: usize, crop: f64, pixels: usize) -> Vec<Vec<(usize, f32)>> {
    let step = len as f64 * crop / pixels as f64;
    let reach = (0.75 * step).max(1.0);
    let tent = |pixel: usize| {
        let centre = len as f64 * (1.0 - crop) / 2.0 + (pixel as f64 + 0.5) * step - 0.5;
        let near =
            (centre - reach).ceil().max(0.0) as usize..len.min((centre + reach) as usize + 1);
        let weights = near.map(|index| (index, 1.0 - (index as f64 - centre).abs() / reach));
        let total: f64 = weights.clone().map(|(_, weight)| weight).sum();
        weights.map(|(index, weight)| (index, (weight / total) as f32)).collect()
    };
    (0..pixels).map(tent).collect()
}

/// How fields are coloured.
#[derive(Clone)]
pub(crate) struct Look {
    /// The species that gives the colour, with its name and the values that the colours span.
    pub species: usize,
    pub name: String,
    pub range: [f64; 2],
    pub colours: ColourMap,
    /// Whether the colours begin at the highest value.
    pub is_reversed: bool,
    /// The species that is lit as a landscape, if one is.
    pub relief: Option<usize>,
}

impl Look {
    pub fn colour(&self, value: f32) -> Colour {
        let [low, high] = self.range;
        let rise = if self.is_reversed { high - f64::from(value) } else { f64::from(value) - low };
        if value.is_finite() { self.colours.at(rise / (high - low)) } else { BLACK }
    }
}

impl Raster {
    pub fn filled(size: Mesh, colour: Colour) -> Self {
        Self { size, pixels: vec![colour; size.points()] }
    }

    /// A solid is shown whole, as an isosurface.
    pub fn of_field(field: &Field, look: &Look, crop: Crop, size: Mesh) -> Self {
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

    /// Copies `other` in with its top left corner at (x, y), as far as it fits.
    pub fn paste(&mut self, other: &Self, x: usize, y: usize) {
        for (target, source) in
            self.pixels.chunks_mut(self.size.nx).skip(y).zip(other.pixels.chunks(other.size.nx))
        {
            target.iter_mut().skip(x).zip(source).for_each(|(target, source)| *target = *source);
        }
    }

    pub fn png(&self, dpi: Option<f64>) -> io::Result<Vec<u8>> {
        png(self.pixels.as_flattened(), self.size, png::ColorType::Rgb, dpi)
    }
}

pub(crate) fn png(
    samples: &[u8],
    size: Mesh,
    colour: png::ColorType,
    dpi: Option<f64>,
) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, size.nx as u32, size.ny as u32);
    encoder.set_color(colour);
    encoder.set_compression(png::Compression::Default);
    encoder.set_adaptive_filter(png::AdaptiveFilterType::Adaptive);
    let per_metre = dpi.map(|dpi| (dpi / 0.0254).round() as u32);
    encoder.set_pixel_dims(per_metre.map(|dots| png::PixelDimensions {
        xppu: dots,
        yppu: dots,
        unit: png::Unit::Meter,
    }));
    encoder.write_header()?.write_image_data(samples)?;
    Ok(bytes)
}

/// The slopes of `v` along x and y by central differences, scaled so that relief looks alike on any mesh.
fn slopes(mesh: Mesh, v: &[f32], span: f32) -> [Vec<f32>; 2] {
    let difference = |point: usize, index: usize, len: usize, stride: usize| {
        v[point + stride * usize::from(index + 1 < len)]
            - v[point - stride * usize::from(index > 0)]
    };
    let east: Vec<_> =
        (0..v.len()).map(|point| difference(point, point % mesh.nx, mesh.nx, 1)).collect();
    let north: Vec<_> =
        (0..v.len()).map(|point| difference(point, point / mesh.nx, mesh.ny, mesh.nx)).collect();
    // The floor keeps the ripples of a flat field from being raised into mountains.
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
