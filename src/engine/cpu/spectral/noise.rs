//! Additive white noise under ETDRK4.
//!
//! The noise is held through the four stages of a step h. That alone would give a mode that decays at the
//! rate λ only `tanh(s) / s` of its variance, where s = λ h / 2. So the noise of each mode is multiplied by
//! `sqrt(s / tanh(s))`, which makes the step exact for the linear terms, however stiff they are.

use std::f32::consts::TAU;

use nalgebra::DMatrix;
use pulp::Simd;

use super::Spectral;
use super::axes::Axes;
use super::strips::{Strips, width};
use super::transform::Transform;
use crate::domain::{noise_key, uniform_number};
use crate::engine::cpu::vector::Real;
use crate::model::{ModeSymbols, Transport};

/// The factor of each mode of a noise that drives this `species`. It includes `1 / sqrt(h dx^dimensions)`.
pub(super) fn gains<S, T: Real>(
    (jacobian, even): (&DMatrix<f64>, &Transport),
    species: usize,
    axes: &Axes<S, T>,
    [dx, dt]: [f64; 2],
) -> Strips<T> {
    let (mesh, own) = (axes.mesh, (species, species));
    let mut gains = Strips::new(mesh.nx, mesh.ny * mesh.nz, 1);
    for mode @ [x, y, z] in mesh.places() {
        let symbols =
            ModeSymbols::exact([0, 1, 2].map(|axis| axes.along[axis].angles[mode[axis]] / dx));
        let transport: f64 = even.terms().map(|(powers, it)| it[own] * symbols.of(powers)).sum();
        let s = ((jacobian[own] + transport).abs() * dt / 2.0).max(f64::EPSILON);
        let variance = s / s.tanh() / (dt * dx.powi(mesh.dimensions() as i32));
        gains.set(0, x, z * mesh.ny + y, variance.sqrt());
    }
    gains
}

impl<S: Simd, T: Real> Spectral<S, T> {
    /// Puts this step's values of one noise among the profiles. It uses the arrays of the stages as scratch.
    pub(super) fn draw_noise(&mut self, number: usize) {
        let (mesh, stride, width) = (self.axes.mesh, self.values.stride, width::<T>());
        let seed = self.splitting.as_ref().map_or(0, |it| it.parameters.seed);
        let key = noise_key(seed, self.steps);
        for strip in 0..self.field.count {
            for (index, value) in self.reactions.all_mut()[..mesh.nx * width].iter_mut().enumerate()
            {
                let point = (strip * width + index % width) * mesh.nx + index / width;
                let [first, second] =
                    [0, 1].map(|it| uniform_number(key, point as u32, 2 * number as u32 + it));
                *value = T::of(((-2.0 * first.ln()).sqrt() * (TAU * second).cos()).into());
            }
            self.store_modes(strip, 0);
        }
        let splitting = self.splitting.as_ref().expect("a cell is loaded before it is stepped");
        for strip in 0..self.mixed.count {
            let gains = splitting.gains[number].strip(strip);
            let modes = &mut self.mixed.strip_mut(strip)[..gains.len()];
            self.axes.across(modes, Transform::to_modes);
            modes.iter_mut().zip(gains).for_each(|(mode, &gain)| *mode = *mode * gain);
            self.axes.across(modes, Transform::to_points);
        }
        let channel = self.reaction.rates.profiles.len() + number;
        for strip in 0..self.field.count {
            self.load_points(strip, 0..1);
            self.profiles.strip_mut(strip)[channel * stride..][..stride]
                .copy_from_slice(&self.values.all()[..stride]);
        }
    }
}
