//! A descriptor of a single image that does not depend on its scale, its contrast or its cropping.

use std::f64::consts::TAU;

use image::imageops::{FilterType, resize};
use image::{ImageBuffer, Luma};

use super::{Analyser, MESH_NOISE, Peaks, Shape, mean_and_std, range};
use crate::domain::{Boundary, Mesh};

/// An image is resampled to this many points per wavelength, which smooths its pixels and its
/// noise.
const POINTS_PER_WAVELENGTH: f64 = 14.0;
/// The longer side of the resampled image stays between these two limits.
const MIN_SIDE: f64 = 96.0;
const MAX_SIDE: f64 = 512.0;
/// The quantiles of the standardised values that enter the descriptor.
const QUANTILES: [f64; 7] = [0.03, 0.15, 0.35, 0.5, 0.65, 0.85, 0.97];
/// The quantiles at whose level sets the Euler characteristic enters the descriptor.
const EULER_QUANTILES: [f64; 5] = [0.15, 0.3, 0.5, 0.7, 0.85];

/// An image that is not flat, resampled to a standard scale, with its values between 0 and 1.
pub(crate) struct NormalisedImage {
    values: Vec<f32>,
    mesh: Mesh,
    pub shape: Shape,
}

/// A feature vector, weighted so that all components matter about equally to a Euclidean distance.
pub(crate) struct ImageDescriptor(pub Vec<f64>);

impl NormalisedImage {
    /// The spots of the pattern must be the high `values`. The width of the image is `length`.
    pub fn new(values: &[f32], mesh: Mesh, length: f64) -> Self {
        let [low, high] = range(values);
        let values: Vec<_> =
            values.iter().map(|&it| ((f64::from(it) - low) / (high - low)) as f32).collect();
        let rings = Analyser::new(mesh, 1.0, Boundary::Periodic.into()).periodic.rings(&values);
        let longest = mesh.nx.max(mesh.ny) as f64;
        let zoom = match rings.mesh_noise() > MESH_NOISE {
            true => 1.0,
            false => {
                (longest * POINTS_PER_WAVELENGTH / rings.peak().0).clamp(MIN_SIDE, MAX_SIDE)
                    / longest
            }
        };
        let [nx, ny] = [mesh.nx, mesh.ny]
            .map(|len| if len > 1 { (len as f64 * zoom).ceil() as usize } else { 1 });
        let image = ImageBuffer::<Luma<f32>, _>::from_raw(mesh.nx as u32, mesh.ny as u32, values);
        let image = image.expect("it has a value for each point");
        let values = resize(&image, nx as u32, ny as u32, FilterType::CatmullRom).into_raw();
        // Components and outlines end at the edges of the image, but its spectrum is computed as if
        // it were periodic.
        let mut analyser =
            Analyser::new(Mesh::plane(nx, ny), length / nx as f64, Boundary::Periodic.into());
        analyser.space.boundary = Boundary::Neumann.into();
        Self { shape: analyser.shape(Peaks::High, &values), values, mesh: Mesh::plane(nx, ny) }
    }

    /// Returns `None` if the image is only noise, or is one-dimensional.
    pub fn descriptor(&self) -> Option<ImageDescriptor> {
        let shape = &self.shape;
        let (mean, std) = mean_and_std(self.values.iter().copied().map(f64::from));
        let mut sorted = self.values.clone();
        sorted.sort_unstable_by(f32::total_cmp);
        let quantile = |share: f64| sorted[(share * sorted.len() as f64) as usize];
        let slopes = self
            .squares()
            .map(|[a, b, c, d]| f64::from((b + d - a - c).hypot(c + d - a - b) / 2.0));
        let (mean_slope, slope_spread) = mean_and_std(slopes);
        let wavelength = TAU * std / mean_slope.hypot(slope_spread);

        let mut numbers = vec![
            shape.spot_share?,
            shape.hole_share?,
            shape.flat_share?,
            slope_spread / mean_slope,
            0.5 * shape.stripe_order?,
            0.5 * shape.sharpness?,
        ];
        numbers.extend(QUANTILES.map(|share| (f64::from(quantile(share)) - mean) / std));
        numbers.extend(
            EULER_QUANTILES
                .map(|share| self.euler_density(quantile(share)) * wavelength * wavelength),
        );
        Some(ImageDescriptor(numbers))
    }

    /// The values at the corners of each square of the mesh: the lower two, and then the upper two.
    fn squares(&self) -> impl Iterator<Item = [f32; 4]> + Clone {
        let Mesh { nx, ny, .. } = self.mesh;
        let corners = (0..ny - 1).flat_map(move |y| (0..nx - 1).map(move |x| y * nx + x));
        corners.map(move |first| [0, 1, nx, nx + 1].map(|offset| self.values[first + offset]))
    }

    /// The Euler characteristic (components minus holes) of the set above `level`, per square of
    /// the mesh. It is counted from 2 by 2 neighbourhoods (Gray, IEEE Trans. Comput. C-20, 551,
    /// 1971), so a component that the edge cuts counts in part.
    fn euler_density(&self, level: f32) -> f64 {
        let turn = |corners: [f32; 4]| match corners.iter().filter(|&&value| value > level).count()
        {
            1 => 0.25,
            3 => -0.25,
            _ => 0.0,
        };
        mean_and_std(self.squares().map(turn)).0
    }
}

impl ImageDescriptor {
    pub fn distance(&self, other: &Self) -> f64 {
        self.0.iter().zip(&other.0).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
    }
}
