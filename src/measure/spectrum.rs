//! Fourier transforms of a field, and its wavelength.

use std::f64::consts::TAU;
use std::sync::Arc;

use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftDirection, FftPlanner};

use crate::domain::{Boundaries, Mesh};

/// The band around a wavenumber q runs from q divided by this to q multiplied by this.
const BAND_RATIO: f64 = 1.2;

/// A discrete Fourier transform along every axis. A field between walls is first extended by
/// reflection to twice its size.
pub(super) struct FieldTransform {
    mesh: Mesh,
    boundary: Boundaries,
    pub modes: Mesh,
    along: [Arc<dyn Fft<f32>>; 3],
}

/// The radial power spectrum: a field's variance, binned into rings of wavenumber that are `step`
/// radians per mesh spacing apart.
pub(super) struct Rings {
    pub step: f64,
    pub power: Vec<f64>,
    /// For each ring, the sum over its modes of power times wavenumber.
    moment: Vec<f64>,
}

impl FieldTransform {
    pub fn new(mesh: Mesh, boundary: Boundaries) -> Self {
        let modes = Mesh::from([0, 1, 2].map(|axis| match mesh.sides()[axis] {
            len if len > 1 && boundary[axis].has_walls() => 2 * len,
            len => len,
        }));
        let mut planner = FftPlanner::new();
        let along = modes.sides().map(|len| planner.plan_fft(len, FftDirection::Forward));
        Self { mesh, boundary, modes, along }
    }

    /// The Fourier coefficients of `u` minus its mean, in the order of [`Self::wavevectors`].
    pub fn of(&self, u: &[f32]) -> Vec<Complex32> {
        let mean = (u.iter().copied().map(f64::from).sum::<f64>() / u.len() as f64) as f32;
        let columns: Vec<_> =
            (0..self.modes.nx).map(|x| self.boundary[0].fold(x as isize, self.mesh.nx)).collect();
        let mut values = Vec::with_capacity(self.modes.points());
        for [_, y, z] in (Mesh { nx: 1, ..self.modes }).places() {
            let [y, z] = [(y, 1), (z, 2)].map(|(index, axis)| {
                self.boundary[axis].fold(index as isize, self.mesh.sides()[axis])
            });
            let row = &u[self.mesh.point([0, y, z])..];
            values.extend(columns.iter().map(|&x| Complex32::from(row[x] - mean)));
        }
        self.apply(values)
    }

    /// The forward transform. Both the input and the output are in row-major order.
    pub fn apply(&self, mut values: Vec<Complex32>) -> Vec<Complex32> {
        let mut turned = values.clone();
        for fft in self.along.iter().filter(|fft| fft.len() > 1) {
            fft.process(&mut values);
            transpose::transpose(&values, &mut turned, fft.len(), values.len() / fft.len());
            std::mem::swap(&mut values, &mut turned);
        }
        values
    }

    /// The wavenumbers along each axis, in radians per mesh spacing.
    fn wavenumbers(&self) -> [Vec<f64>; 3] {
        let along = |len| (0..len).map(|index| TAU * signed(index, len) / len as f64).collect();
        self.modes.sides().map(along)
    }

    pub fn wavevectors(&self) -> impl Iterator<Item = [f64; 3]> + use<> {
        let [qx, qy, qz] = self.wavenumbers();
        self.modes.places().map(move |[x, y, z]| [qx[x], qy[y], qz[z]])
    }

    pub fn rings(&self, u: &[f32]) -> Rings {
        let side = self.modes.longest();
        let (step, empty) = (TAU / side as f64, vec![0.0; side / 2 + 1]);
        let mut rings = Rings { step, power: empty.clone(), moment: empty };
        let scale = (self.modes.points() as f64).powi(-2);
        let ([along_x, along_y, along_z], modes) = (self.wavenumbers(), self.of(u));
        for ([_, y, z], row) in
            (Mesh { nx: 1, ..self.modes }).places().zip(modes.chunks(along_x.len()))
        {
            let across = along_y[y].powi(2) + along_z[z].powi(2);
            // The modes at qx and -qx share a ring.
            for (x, qx) in along_x.iter().enumerate().take(row.len() / 2 + 1) {
                let has_twin = x > 0 && 2 * x < row.len();
                let twin = if has_twin { row[row.len() - x].norm_sqr() } else { 0.0 };
                let power = (f64::from(row[x].norm_sqr()) + f64::from(twin)) * scale;
                let q = (qx * qx + across).sqrt();
                let ring = ((q / step + 0.5) as usize).min(side / 2);
                rings.power[ring] += power;
                rings.moment[ring] += power * q;
            }
        }
        rings
    }
}

/// Maps an index on a periodic axis to its equivalent in `(-len / 2, len / 2]`.
pub(super) fn signed(index: usize, len: usize) -> f64 {
    index as f64 - if 2 * index > len { len as f64 } else { 0.0 }
}

impl Rings {
    /// The share of the variance at wavelengths below three mesh spacings.
    pub fn mesh_noise(&self) -> f64 {
        let fine = self.power.iter().skip((TAU / 3.0 / self.step) as usize + 1);
        fine.fold(0.0, |sum, power| sum + power) / self.power.iter().sum::<f64>()
    }

    /// The wavelength of the strongest band in mesh spacings, and that band's share of the variance.
    pub fn peak(&self) -> (f64, f64) {
        let band = |ring: usize| {
            let (low, high) =
                ((ring as f64 / BAND_RATIO).round(), (ring as f64 * BAND_RATIO).round());
            low as usize..self.power.len().min(high as usize + 1)
        };
        let total = |values: &[f64], ring| values[band(ring)].iter().sum::<f64>();
        let by_power =
            |&a: &usize, &b: &usize| total(&self.power, a).total_cmp(&total(&self.power, b));
        let ring = (1..self.power.len()).max_by(by_power).unwrap_or(0);
        let power = total(&self.power, ring);
        (TAU * power / total(&self.moment, ring), power / self.power.iter().sum::<f64>())
    }
}
