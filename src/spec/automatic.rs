//! The settings that a model's own scales supply where nothing else gives them.

use super::Spec;
use super::limits::{MAX_MAGNITUDE, MIN_MAGNITUDE};
use crate::domain::Grid;
use crate::expression::Inputs;
use crate::model::Transport;
use crate::stability::{Scales, dt_limit};

/// The side of the mesh.
pub(super) const SIDE: usize = 128;
const POINTS_PER_WAVELENGTH: f64 = 16.0;
/// A run lasts this many of the model's sampling intervals.
const INTERVALS: f64 = 2000.0;
/// A step takes at most this share of the limit that transport sets.
const TRANSPORT_SHARE: f64 = 0.8;
/// The steps in which the reaction's fastest rate acts once. A pattern's peaks are stiffer than any
/// uniform state, and Euler's bias to an oscillation's growth is its frequency over twice this.
const REACTION_STEPS: f64 = 40.0;
/// Each divides a power of ten, so that round times are whole numbers of steps.
const ROUND_NUMBERS: [f64; 7] = [8.0, 5.0, 4.0, 2.5, 2.0, 1.25, 1.0];
/// Transport that varies in space is looked at on this many points along each side.
const PROBES: usize = 33;

/// The largest round number that is no more than `value`.
pub(super) fn round_down(value: f64) -> f64 {
    let value = value.clamp(MIN_MAGNITUDE, MAX_MAGNITUDE);
    let power = value.log10().floor();
    let candidates =
        ROUND_NUMBERS.map(|digits| format!("{digits}e{power}").parse().unwrap_or(value));
    candidates.into_iter().find(|&round| round <= value).unwrap_or(value)
}

pub(super) fn length(scales: &Scales, nx: usize) -> f64 {
    let length = scales.length * nx as f64 / POINTS_PER_WAVELENGTH;
    format!("{length:.1e}").parse().unwrap_or(length).clamp(MIN_MAGNITUDE, MAX_MAGNITUDE)
}

pub(super) fn time(scales: &Scales) -> f64 {
    round_down(INTERVALS * scales.time)
}

impl Spec {
    /// A cell's transport at each place where it may differ.
    pub(super) fn transports(&self, parameters: &[f64]) -> Vec<Transport> {
        let inputs = self.inputs(parameters);
        if !self.model.transport_varies() {
            return vec![self.model.transport(&inputs)];
        }
        let at = |position| self.model.transport(&Inputs { position, ..inputs });
        probes(&self.grid).map(at).collect()
    }

    /// The time step from which a cell's transport is unstable.
    pub(super) fn transport_limit(&self, parameters: &[f64]) -> f64 {
        let transports = self.transports(parameters).into_iter();
        transports.map(|transport| dt_limit(&self.grid, &transport)).fold(f64::INFINITY, f64::min)
    }

    /// A stable step for this cell, of which the time between frames, or the whole run, is a multiple.
    pub(super) fn automatic_dt(&self, parameters: &[f64]) -> f64 {
        let transport = 1.0 / (TRANSPORT_SHARE * self.transport_limit(parameters));
        let stiffness = self.scales(parameters).stiffness;
        let dt = round_down(1.0 / (transport + stiffness).max(REACTION_STEPS * stiffness));
        let span = self.save_every.unwrap_or(self.time);
        let steps = (span / dt * (1.0 - 1e-12)).ceil();
        let is_whole = (steps * dt - span).abs() <= 1e-9 * span;
        if is_whole { dt } else { span / steps }
    }
}

fn probes(grid: &Grid) -> impl Iterator<Item = [f64; 3]> {
    let along = |len: usize| {
        let count = len.min(PROBES);
        (0..count).map(move |probe| probe * (len - 1) / (count - 1).max(1))
    };
    let mesh = grid.mesh;
    along(mesh.ny).flat_map(move |y| along(mesh.nx).map(move |x| grid.position(y * mesh.nx + x)))
}
