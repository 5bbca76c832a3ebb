//! Evening out the lighting of a photograph.
//!
//! The darkest and the brightest values are taken in windows of a wavelength or more, and a polynomial is fitted to each.
//! Unlike a local mean, these envelopes do not depend on how dense the pattern is.

use nalgebra::{DMatrix, DVector};

use super::spectrum::FieldTransform;
use super::statistics::{MESH_NOISE, range};
use crate::domain::{Boundary, Mesh};

/// The least side of a window, in wavelengths, and the number of windows along each axis.
const WINDOW: f64 = 1.4;
const WINDOWS: usize = 7;
/// The share of a window's values that lie beyond each envelope.
const TAIL: f64 = 0.02;
/// A window is empty if it has less than this share of the greatest contrast. With more than the second share of them empty,
/// the pattern itself is uneven, and is left as it is.
const EMPTY: [f64; 2] = [0.2, 0.15];

/// What is left without the trend is only its rounding if its root mean square is below this share of the range.
const FAINTEST: f64 = 0.01;

/// A polynomial in the position, which runs from -1 to 1 along each axis.
struct Surface {
    powers: Vec<[i32; 2]>,
    weights: DVector<f64>,
}

impl Surface {
    fn fitted(samples: &[([f64; 2], f64)], degree: i32) -> Option<Self> {
        let powers =
            Vec::from_iter((0..=degree).flat_map(|i| (0..=degree - i).map(move |j| [i, j])));
        let term = |row: usize, column: usize| {
            (0..2).map(|it| samples[row].0[it].powi(powers[column][it])).product::<f64>()
        };
        let terms = DMatrix::from_fn(samples.len(), powers.len(), term);
        let right =
            terms.tr_mul(&DVector::from_iterator(samples.len(), samples.iter().map(|it| it.1)));
        Some(Self { weights: terms.tr_mul(&terms).cholesky()?.solve(&right), powers })
    }

    /// Its value at each point of a mesh.
    fn on(&self, mesh: Mesh) -> impl Iterator<Item = f64> {
        (0..mesh.ny).flat_map(move |row| {
            let mut along = [0.0; 5];
            for (&[i, j], weight) in self.powers.iter().zip(&self.weights) {
                along[i as usize] += weight * centred(row as f64 + 0.5, mesh.ny).powi(j);
            }
            (0..mesh.nx).map(move |x| {
                along.iter().rfold(0.0, |sum, it| sum * centred(x as f64 + 0.5, mesh.nx) + it)
            })
        })
    }
}

fn centred(place: f64, len: usize) -> f64 {
    2.0 * place / len as f64 - 1.0
}

/// The wavelength in mesh spacings of what is left of a plane without its quadratic trend, unless that is noise or next to nothing.
pub(crate) fn wavelength_without_trend(values: &[f32], mesh: Mesh) -> Option<f64> {
    let sample = |point: usize| {
        let [x, y, _] = mesh.place(point);
        (
            [centred(x as f64 + 0.5, mesh.nx), centred(y as f64 + 0.5, mesh.ny)],
            f64::from(values[point]),
        )
    };
    let trend = Surface::fitted(
        &Vec::from_iter((0..values.len()).step_by(values.len() / 3000 * 2 + 1).map(sample)),
        2,
    )?;
    let rest = Vec::from_iter(
        values.iter().zip(trend.on(mesh)).map(|(value, trend)| value - trend as f32),
    );
    let rings = FieldTransform::new(mesh, Boundary::Periodic.into()).rings(&rest);
    let [low, high] = range(values);
    let is_pattern = rings.power.iter().sum::<f64>().sqrt() > FAINTEST * (high - low);
    (is_pattern && rings.mesh_noise() <= MESH_NOISE).then(|| rings.peak().0)
}

/// The values as shares of the way from the lower envelope to the upper. Returns `None` if the picture has too few
/// wavelengths to tell its lighting from its pattern, or if the pattern leaves much of it empty.
pub(crate) fn evenly_lit(values: &[f32], mesh: Mesh, wavelength: f64) -> Option<Vec<f32>> {
    let sides =
        [mesh.nx, mesh.ny].map(|len| ((WINDOW * wavelength) as usize).max(len / WINDOWS).max(2));
    let degree = match (mesh.nx as f64 / sides[0] as f64).min(mesh.ny as f64 / sides[1] as f64) {
        ..2.4 => return None,
        ..5.5 => 2,
        _ => 4,
    };
    let window = |index: usize| {
        let first = [(index % WINDOWS, 0), (index / WINDOWS, 1)]
            .map(|(it, axis)| it * (mesh.sides()[axis] - sides[axis]) / (WINDOWS - 1));
        let [columns, rows] =
            [0, 1].map(|it| (first[it]..first[it] + sides[it]).step_by(sides[it].div_ceil(40)));
        let mut own = Vec::from_iter(
            rows.flat_map(|y| columns.clone().map(move |x| values[y * mesh.nx + x])),
        );
        let tail = (TAIL * own.len() as f64) as usize;
        let ends = [tail, own.len() - 1 - tail]
            .map(|rank| f64::from(*own.select_nth_unstable_by(rank, f32::total_cmp).1));
        (
            [0, 1].map(|it| centred(first[it] as f64 + sides[it] as f64 / 2.0, mesh.sides()[it])),
            ends,
        )
    };
    let mut windows = Vec::from_iter((0..WINDOWS * WINDOWS).map(window));
    let greatest = windows.iter().map(|(_, [low, high])| high - low).fold(0.0, f64::max);
    windows.retain(|(_, [low, high])| high - low > EMPTY[0] * greatest);
    if (windows.len() as f64) < (1.0 - EMPTY[1]) * (WINDOWS * WINDOWS) as f64 {
        return None;
    }
    // The logarithm of the contrast is fitted, so that it stays positive out to the corners.
    let lower =
        Surface::fitted(&Vec::from_iter(windows.iter().map(|&(at, [low, _])| (at, low))), degree)?;
    let contrast = Surface::fitted(
        &Vec::from_iter(windows.iter().map(|&(at, [low, high])| (at, (high - low).ln()))),
        degree,
    )?;
    let even = values.iter().zip(lower.on(mesh).zip(contrast.on(mesh)));
    Some(
        even.map(|(value, (low, contrast))| (value - low as f32) / (contrast as f32).exp())
            .collect(),
    )
}
