//! Decides, after each full run of a cell under `--start search`, whether the cell is done.

use serde::{Deserialize, Serialize};

use super::Searcher;
use crate::classify::{Dynamics, Pattern};
use crate::domain::Field;
use crate::error::Result;
use crate::spec::{Cell, Flaw, FoundFrom, Layout, Nucleus};
use crate::store::{Discovery, Row, Status};

/// A pattern has crossed the domain if the mean point has changed by this many times its range in all.
const CROSSED: f64 = 0.8;

/// How far the search of one cell has come, once noise has left it uniform.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct SearchProgress {
    /// The nuclei that are still to be run, and the number of the one that is being run.
    waiting: Vec<Nucleus>,
    number: usize,
    /// The start that gives the cell's field if no nucleus makes a pattern.
    fallback: Option<Nucleus>,
    front_velocity: Option<f64>,
    oscillates_from_noise: bool,
    /// Whether something that survived on a line or a radius has died out in the domain.
    has_died_out: bool,
}

fn oscillates(row: &Row) -> bool {
    matches!(row.pattern.dynamics, Some(Dynamics::Oscillating | Dynamics::Chaotic))
}

/// The stable state that is nearest to the mean of a uniform `field`.
fn state_of<'a>(cell: &'a Cell, field: &Field) -> Option<&'a Vec<f64>> {
    let means = field.means();
    let distance = |values: &Vec<f64>| {
        let gaps = values.iter().zip(&means).zip(&cell.scales.spans);
        gaps.map(|((value, mean), span)| (value - mean).abs() / span).sum::<f64>()
    };
    cell.scales
        .states
        .iter()
        .map(|state| &state.values)
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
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
            let winner = findings
                .winner
                .filter(|winner| !oscillates(row) && Some(winner) != state_of(cell, field));
            let (found_from, background) = match winner {
                None if findings.nuclei.is_empty() => {
                    row.attempts.flaw =
                        row.attempts.flaw.or(findings.has_diverged.then_some(Flaw::SearchDiverged));
                    return Ok(None);
                }
                None => (FoundFrom::Noise, cell.scales.background().to_vec()),
                Some(winner) => (FoundFrom::Front, winner),
            };
            *progress = SearchProgress {
                waiting: findings.nuclei,
                fallback: Some(Nucleus { found_from, background, structure: None }),
                front_velocity: findings.front_velocity,
                oscillates_from_noise: oscillates(row),
                ..SearchProgress::default()
            };
            return Ok(progress.take_next());
        };
        let is_new = !is_uniform || oscillates(row) && !progress.oscillates_from_noise;
        if nucleus.structure.is_some() && (!is_new || row.status == Status::Diverged) {
            let has_taken_over = is_uniform && state_of(cell, field) != Some(&nucleus.background);
            // Scattered spots had died on a radius too, so their death casts doubt only if they first spread.
            let is_scatter =
                nucleus.structure.as_ref().is_some_and(|it| it.layout == Layout::Scatter);
            let motion = &row.features.motion;
            let is_expected =
                is_scatter && motion.travel < motion.excursion.map(|range| CROSSED * range);
            progress.has_died_out |= !has_taken_over && !oscillates(row) && !is_expected;
            progress.number += 1;
            return Ok(progress.take_next());
        }
        row.discovery = Discovery {
            found_from: Some(nucleus.found_from),
            pattern_from_noise: Some(Pattern::Uniform),
            front_velocity: progress.front_velocity,
            nucleus: nucleus.structure.is_some().then_some(progress.number),
        };
        if progress.has_died_out && nucleus.structure.is_none() {
            row.attempts.flaw = row.attempts.flaw.or(Some(Flaw::DiedOut));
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

impl SearchProgress {
    fn take_next(&mut self) -> Option<Nucleus> {
        if self.waiting.is_empty() { self.fallback.take() } else { Some(self.waiting.remove(0)) }
    }
}
