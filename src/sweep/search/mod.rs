//! The search for patterns that only a large disturbance starts.
//!
//! Bumps are tried on every stable uniform state, on a line and on a radius, where a trial has a
//! few hundred points. What survives there becomes a [`Nucleus`], from which the cell is run in full.
//! The result depends only on the cell's equations and parameters.

mod disturbances;
mod fronts;
mod line;
mod looks;
mod medium;
mod nuclei;
mod profile;
pub(super) mod progress;
mod trial;

use std::sync::Arc;

use parking_lot::Mutex;

use crate::error::Result;
use crate::model::{Model, Parameters};
use crate::spec::{Nucleus, Spec};
use crate::stability::State;
use line::Lines;
use medium::Medium;
use trial::Trials;

/// Searches the cells of one sweep, and keeps its engines from cell to cell.
pub(crate) struct Searcher<'a> {
    spec: &'a Spec,
    idle: Mutex<Vec<Lines>>,
}

/// What the trials of one cell have found.
#[derive(Default)]
struct Findings {
    /// The starts to run in full, the most promising first.
    pub nuclei: Vec<Nucleus>,
    /// The velocity of the front between the `winner` and the state that resists it best. It is
    /// positive if the one with more of the watched species advances.
    pub front_velocity: Option<f64>,
    /// Of several stable states, the one that no other invades.
    pub winner: Option<Vec<f64>>,
    /// Whether some disturbance could not be followed.
    pub is_in_doubt: bool,
}

impl<'a> Searcher<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        Self { spec, idle: Mutex::default() }
    }

    fn search(&self, parameters: &Parameters) -> Result<Findings> {
        let (spec, scales) = (self.spec, self.spec.scales(&parameters.values));
        let medium = &Medium::new(spec, parameters, &scales);
        let dimensions = spec.grid.mesh.dimensions();
        // A medium that oscillates may still hold a stationary lattice.
        let oscillator = scales.base.as_ref().filter(|base| base.is_oscillating());
        let mut grounds: Vec<_> = medium.stable.iter().copied().chain(oscillator).collect();
        if grounds.is_empty() || dimensions == 0 || !spec.model.is_autonomous() {
            return Ok(Findings::default());
        }
        let model =
            |advects: bool| Arc::new(Model::on_a_line(&spec.model, &medium.inputs, advects));
        let idle = self.idle.lock().pop();
        let mut lines = idle.unwrap_or_else(|| Lines::new([false, true].map(model)));
        let mut findings = self.contest(&mut lines, medium)?;
        grounds.sort_by_key(|it| findings.winner.as_ref() != Some(&it.values));
        for ground in grounds {
            let Some([length, time]) = medium.finest_scales(ground) else { continue };
            let is_invadable = findings.winner.as_ref().is_some_and(|it| *it != ground.values);
            let decay_time = (-ground.peak().growth).max(0.0).recip();
            let mut trials = Trials {
                lines: &mut lines,
                medium,
                ground,
                length,
                time,
                decay_time,
                is_invadable,
                haste: None,
                is_in_doubt: false,
                lingering: None,
            };
            findings.nuclei.extend(trials.nuclei(dimensions)?);
            findings.is_in_doubt |= trials.is_in_doubt;
        }
        self.idle.lock().push(lines);
        Ok(findings)
    }

    /// Finds which of several stable states wins. With a conserved sum a front changes the states
    /// beside it as it moves, and so has no velocity of its own.
    fn contest(&self, lines: &mut Lines, medium: &Medium) -> Result<Findings> {
        let (states, watched) = (&medium.stable, self.spec.watched);
        if states.len() < 2 || !medium.totals.is_empty() || self.spec.model.varies_in_space() {
            return Ok(Findings::default());
        }
        // For each state, its slowest advance into another, and that other.
        let mut advances: Vec<Option<(f64, &State)>> = vec![None; states.len()];
        for (first, second) in
            (0..states.len()).flat_map(|second| (0..second).map(move |first| (first, second)))
        {
            let Some(velocity) = fronts::velocity(lines, medium, [states[first], states[second]])?
            else {
                continue;
            };
            for (own, other, velocity) in [(first, second, velocity), (second, first, -velocity)] {
                if advances[own].is_none_or(|(slowest, _)| velocity < slowest) {
                    advances[own] = Some((velocity, states[other]));
                }
            }
        }
        let each = states.iter().zip(advances).filter_map(|(own, advance)| Some((own, advance?)));
        let Some((winner, (speed, other))) = each.max_by(|a, b| a.1.0.total_cmp(&b.1.0)) else {
            return Ok(Findings::default());
        };
        let sign = if winner.values[watched] >= other.values[watched] { 1.0 } else { -1.0 };
        // No front brings a negative state into a field of concentrations.
        let can_win = speed > 0.0 && !(medium.keeps_sign && winner.is_negative());
        Ok(Findings {
            front_velocity: Some(sign * speed + 0.0),
            winner: can_win.then(|| winner.values.clone()),
            ..Findings::default()
        })
    }
}
