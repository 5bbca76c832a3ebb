//! Raster images, resampling and PNG encoding. The first row of a field is the bottom row of its
//! picture.

use std::io;

use super::palette::{BLACK, Colour, ColourMap};
use crate::domain::{Boundary, Field, Mesh, Region};

/// An RGB image whose first row is the top one.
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

/// For each pixel along one axis, the indices and weights of the mesh points in its triangular
/// filter.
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
pub(crate) struct FieldStyle {
    /// The species that gives the colour, with its name and the values that the colours span.
    pub species: usize,
    pub name: String,
    pub range: [f64; 2],
    pub colours: ColourMap,
    /// Whether the colours begin at the highest value.
    pub is_reversed: bool,
    /// The species that is shaded as a height field, if any.
    pub relief: Option<usize>,
    /// Whether NaN marks the outside of a shape. Otherwise it marks a field that has diverged.
    pub has_shape: bool,
}

impl FieldStyle {
    /// The points inside the shape of a stored field.
    pub fn region(&self, field: &Field) -> Option<Region> {
        self.has_shape.then(|| Region::of_stored(field, Boundary::Neumann.into())).flatten()
    }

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
