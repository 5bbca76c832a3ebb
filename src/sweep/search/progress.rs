//! Decides, after each full run of a cell under `--start search`, whether the cell is done.

use serde::{Deserialize, Serialize};

use super::Searcher;
use crate::classify::{Dynamics, Pattern};
use crate::domain::Field;
use crate::error::Result;
use crate::spec::{Cell, Flaw, FoundFrom, Nucleus, Structure};
use crate::store::{Discovery, Row, Status};
use crate::sweep::cell::stopping::{UniformStates, ranges_of};

/// A pattern has crossed the domain if the mean point has changed by this many times its range in all.
const CROSSED: f64 = 0.8;

/// How far the search of one cell has come, once noise has left it uniform.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SearchProgress {
    /// The starts to run in turn. The last gives the cell's field if no other makes a pattern.
    starts: Vec<Nucleus>,
    /// The index of the one that is being run.
    number: usize,
    front_velocity: Option<f64>,
    oscillates_from_noise: bool,
    /// Why the cell is in doubt if no start makes a pattern.
    doubt: Option<Flaw>,
}

fn oscillates(row: &Row) -> bool {
    matches!(row.pattern.dynamics, Some(Dynamics::Oscillating | Dynamics::Chaotic))
}

impl Searcher<'_> {
    /// Returns the start that `cell` is run from next, after a run that gave `row` and `field`. If
    /// there is none, the row gets the search's columns.
    pub fn next_start(
        &self,
        cell: &Cell,
        progress: &mut SearchProgress,
        row: &mut Row,
        field: &Field,
    ) -> Result<Option<Nucleus>> {
        let is_uniform = row.pattern.name == Some(Pattern::Uniform);
        let ends_at = |state: &[f64]| {
            let states = UniformStates::new(self.spec, cell);
            states.nearest(&ranges_of(field)).is_none_or(|(nearest, _)| nearest.values == state)
        };
        let Some(nucleus) = &cell.retries.nucleus else {
            let found_from = Some(FoundFrom::Noise);
            row.discovery = Discovery {
                found_from,
                pattern_from_noise: row.pattern.name,
                ..Discovery::default()
            };
            if !is_uniform {
                return Ok(None);
            }
            let findings = self.search(&cell.parameters)?;
            row.discovery.front_velocity = findings.front_velocity;
            let doubt = findings.is_in_doubt.then_some(Flaw::SearchDiverged);
            let (found_from, background) = match findings.winner {
                Some(winner) if !oscillates(row) && !ends_at(&winner) => (FoundFrom::Front, winner),
                _ if findings.nuclei.is_empty() => {
                    row.attempts.flaw = row.attempts.flaw.or(doubt);
                    return Ok(None);
                }
                _ => (FoundFrom::Noise, cell.scales.background().to_vec()),
            };
            let fallback = Nucleus { found_from, background, structure: None };
            *progress = SearchProgress {
                starts: findings.nuclei.into_iter().chain([fallback]).collect(),
                number: 0,
                front_velocity: findings.front_velocity,
                oscillates_from_noise: oscillates(row),
                doubt,
            };
            return Ok(progress.starts.first().cloned());
        };
        let is_new = !is_uniform || oscillates(row) && !progress.oscillates_from_noise;
        let has_failed =
            row.status == Status::Diverged || row.attempts.flaw == Some(Flaw::Negative);
        if nucleus.structure.is_some() && (!is_new || has_failed) {
            // The death of a tentative start casts doubt only if it first spread.
            let is_tentative = nucleus.structure.as_ref().is_some_and(Structure::is_tentative);
            // If the state that wins at a lone front is taken over, fronts can advance either way, and
            // may form pulses.
            let is_on_winner = progress.front_velocity.is_some_and(|it| it != 0.0)
                && progress.starts.last().is_some_and(|it| it.background == nucleus.background);
            let is_mere_takeover =
                is_uniform && !ends_at(&nucleus.background) && (is_tentative || !is_on_winner);
            let motion = &row.features.motion;
            let is_expected =
                is_tentative && motion.travel < motion.excursion.map(|range| CROSSED * range);
            if !is_mere_takeover && !oscillates(row) && !is_expected {
                progress.doubt = Some(Flaw::DiedOut);
            }
            progress.number += 1;
            return Ok(progress.starts.get(progress.number).cloned());
        }
        row.discovery = Discovery {
            found_from: Some(nucleus.found_from),
            pattern_from_noise: Some(Pattern::Uniform),
            front_velocity: progress.front_velocity,
            nucleus: nucleus.structure.is_some().then_some(progress.number),
        };
        if nucleus.structure.is_none() {
            row.attempts.flaw = row.attempts.flaw.or(progress.doubt);
        }
        Ok(None)
    }

    /// Finds again the start that gave `row`, unless that is noise.
    pub fn start_of(&self, row: &Row) -> Result<Option<Nucleus>> {
        let discovery = &row.discovery;
        let Some(found_from) = discovery.found_from.filter(|&it| it != FoundFrom::Noise) else {
            return Ok(None);
        };
        let findings = self.search(&row.parameters)?;
        Ok(match discovery.nucleus {
            Some(number) => findings.nuclei.into_iter().nth(number),
            None => findings.winner.map(|background| Nucleus {
                found_from,
                background,
                structure: None,
            }),
        })
    }
}
