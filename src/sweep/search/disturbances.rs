//! The shapes in which a uniform state is disturbed on a line or a radius.

use std::f64::consts::{FRAC_PI_2, PI};

use super::line::{LineKind, POINTS_PER_LENGTH};
use super::profile::LineProfile;
use super::trial::Trials;
use crate::domain::Field;

/// The phase q x at which the envelope of a wave packet has fallen to 1/e.
const PACKET_PHASE: f64 = 10.0;

impl Trials<'_> {
    /// A bump with a flat `top` and this half-width, in finest lengths, at the start of a short line
    /// or in the middle of a ring.
    pub fn bump(&self, kind: LineKind, top: &[f64], width: f64) -> LineProfile {
        let (mesh, dx) = (kind.mesh(), self.length / POINTS_PER_LENGTH);
        let centre = if kind == LineKind::Ring { mesh.nx as f64 / 2.0 } else { 0.0 };
        let share = |point: usize| {
            let distance = (point as f64 + 0.5 - centre).abs() * dx / self.length;
            0.5 + 0.5 * ((width - distance) / (0.5 * width).min(1.5)).tanh()
        };
        let reached =
            |point: &usize| (*point as f64 - centre).abs() < POINTS_PER_LENGTH * (width + 15.0);
        let mut field = Field::uniform(mesh, &self.ground.values);
        for point in (0..mesh.nx).filter(reached) {
            let share = share(point);
            for (values, top) in field.each_species_mut().zip(top) {
                values[point] += share * (top - values[point]);
            }
        }
        LineProfile::new(field, dx)
    }

    /// A few periods of the wavenumber `q` in the watched species, which rises by `height` at the centre.
    pub fn wave_packet(&self, q: f64, height: f64) -> LineProfile {
        let mut line = self.bump(LineKind::Short, &self.ground.values, 1.0);
        for (point, value) in line.field.species_mut(self.medium.watched).iter_mut().enumerate() {
            let phase = q * (point as f64 + 0.5) * line.dx;
            *value += height * phase.cos() * (-(phase / PACKET_PHASE).powi(4)).exp();
        }
        line
    }

    /// A bump with this `top` in one cell of a lattice, which has this `radius`.
    pub fn peak(&self, top: &[f64], radius: f64) -> LineProfile {
        let mesh = LineKind::Cell.mesh();
        let mut field = Field::uniform(mesh, &self.ground.values);
        for (values, top) in field.each_species_mut().zip(top) {
            for (point, value) in values.iter_mut().enumerate() {
                *value += (top - *value)
                    * (FRAC_PI_2 * (point as f64 + 0.5) / mesh.nx as f64).cos().powi(4);
            }
        }
        LineProfile::new(field, radius / mesh.nx as f64)
    }

    /// Half a period of a cosine in the watched species, with this `amplitude`, in a cell of this `radius`.
    pub fn ripple(&self, amplitude: f64, radius: f64) -> LineProfile {
        let mut line = self.peak(&self.ground.values, radius);
        let points = line.points() as f64;
        for (point, value) in line.field.species_mut(self.medium.watched).iter_mut().enumerate() {
            *value += amplitude * (PI * (point as f64 + 0.5) / points).cos();
        }
        line
    }
}
