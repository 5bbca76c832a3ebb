//! Simulated photographs of a field, which show how much a picture's features vary by chance.

use image::imageops::{FilterType, blur, crop_imm, resize};
use image::{ImageBuffer, Luma};

use crate::domain::{Field, Mesh, Random};
use crate::measure::{NormalisedImage, evenly_lit, range, wavelength_without_trend};

/// The number of views of each field.
const VIEWS: usize = 6;
/// A view has this many points in a wavelength, and at most this many wavelengths along a side.
const POINTS_PER_WAVELENGTH: f64 = 14.0;
const MOST_WAVELENGTHS: f64 = 9.0;
/// The greatest width of the Gaussian blur in wavelengths, the greatest noise as a share of the range, and the greatest
/// factor by which the exponent of the camera's response differs from 1.
const BLUR: f64 = 0.1;
const NOISE: f64 = 0.02;
const GAMMA: f64 = 1.15;

/// What is known of the picture that the views imitate.
#[derive(Clone, Copy)]
pub(super) struct Camera {
    /// Its width and its height, in wavelengths.
    pub extent: [f64; 2],
    /// Whether its width is known, so that the logarithm of the wavelength is a last feature.
    pub has_scale: bool,
}

impl Camera {
    /// The features of some views of one species, each cropped, blurred and grained at random. `length` is the field's width.
    pub fn views(
        &self,
        field: &Field,
        species: usize,
        length: f64,
        mut random: Random,
    ) -> Option<Vec<Vec<f64>>> {
        let (mesh, values) = (field.mesh, field.narrow(species));
        let [low, high] = range(&values);
        let shares =
            Vec::from_iter(values.iter().map(|&it| ((f64::from(it) - low) / (high - low)) as f32));
        let zoom = POINTS_PER_WAVELENGTH / wavelength_without_trend(&shares, mesh)?;
        let whole = [mesh.nx, mesh.ny].map(|len| ((len as f64 * zoom) as u32).max(16));
        let image = ImageBuffer::<Luma<f32>, _>::from_raw(mesh.nx as u32, mesh.ny as u32, shares)?;
        let image = resize(&image, whole[0], whole[1], FilterType::CatmullRom);
        let sides = [0, 1].map(|it| {
            whole[it]
                .min((self.extent[it].clamp(2.5, MOST_WAVELENGTHS) * POINTS_PER_WAVELENGTH) as u32)
        });
        let (view_mesh, width) = (
            Mesh::plane(sides[0] as usize, sides[1] as usize),
            length * f64::from(sides[0]) / f64::from(whole[0]),
        );
        let view = |index: usize| {
            let [left, top] =
                [0, 1].map(|it| random.between(0.0, f64::from(whole[it] - sides[it])) as u32);
            let (gamma, noise) =
                (GAMMA.powf(random.between(-1.0, 1.0)) as f32, random.between(0.0, NOISE));
            let sigma = BLUR * POINTS_PER_WAVELENGTH * (index as f64 + 0.5) / VIEWS as f64;
            let blurred =
                blur(&crop_imm(&image, left, top, sides[0], sides[1]).to_image(), sigma as f32);
            let seen = Vec::from_iter(
                blurred
                    .iter()
                    .map(|it| it.abs().powf(gamma) + (noise * random.between(-1.7, 1.7)) as f32),
            );
            let even = evenly_lit(&seen, view_mesh, POINTS_PER_WAVELENGTH).unwrap_or(seen);
            let image = NormalisedImage::new(&even, view_mesh, width);
            let wavelength = image.shape.wavelength.unwrap_or(width).ln();
            Some(
                image
                    .descriptor()?
                    .0
                    .into_iter()
                    .chain(self.has_scale.then_some(wavelength))
                    .collect(),
            )
        };
        Some(Vec::from_iter((0..VIEWS).filter_map(view)))
            .filter(|views: &Vec<Vec<f64>>| views.len() > VIEWS / 2)
    }
}
