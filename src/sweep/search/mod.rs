//! The search for patterns that only a large disturbance starts.
//!
//! Bumps are tried on every stable uniform state, on a line and on a radius, where a trial costs
//! about a thousandth of a full run. What survives there becomes a [`Nucleus`], from which the cell is
//! run in full. The result depends only on the cell's equations and parameters.

mod fronts;
mod line;
mod medium;
mod profile;
pub(super) mod progress;
mod trial;

use std::sync::Arc;

use parking_lot::Mutex;

use crate::error::Result;
use crate::model::{Model, Parameters};
use crate::spec::{FoundFrom, Layout, Nucleus, Spec, Structure};
use crate::stability::State;
use line::{LineKind, Lines};
use medium::{Medium, Top};
use trial::{Fate, Trials};

/// The half-widths of the bumps in the medium's finest lengths, on a radius and on a line.
const RADIAL_WIDTHS: [f64; 2] = [3.0, 10.0];
const PLANAR_WIDTHS: [f64; 2] = [2.0, 12.0];

/// The factor by which the other species are hastened, to find a steady state of the watched one.
const HASTE: f64 = 5.0;
/// The last structure is tried once more with a spacing that is finer by this factor.
const FINER: f64 = 1.9;
/// Lattices are tried if the dispersion relation has a peak whose mode decays by less than this in the
/// medium's finest time.
const NEAR_ONSET: f64 = 0.05;
/// The values of q r at the first extremum beyond 0 of cos(q r), J_0(q r) and sin(q r) / (q r).
const FIRST_EXTREMA: [f64; 3] = [std::f64::consts::PI, 3.8317, 4.4934];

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
}

impl<'a> Searcher<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        Self { spec, idle: Mutex::default() }
    }

    fn search(&self, parameters: &Parameters) -> Result<Findings> {
        let (spec, scales) = (self.spec, self.spec.scales(&parameters.values));
        let medium = &Medium::new(spec, parameters, &scales);
        let dimensions = spec.grid.mesh.dimensions();
        if medium.stable.is_empty() || dimensions == 0 {
            return Ok(Findings::default());
        }
        let model = |advects: bool| {
            Arc::new(Model::on_a_line(&spec.model, &medium.inputs, advects, medium.watched))
        };
        let idle = self.idle.lock().pop();
        let mut lines = idle.unwrap_or_else(|| Lines::new([false, true].map(model)));
        let mut findings = self.contest(&mut lines, medium)?;
        let mut grounds = medium.stable.clone();
        grounds.sort_by_key(|it| findings.winner.as_ref() != Some(&it.values));
        for ground in grounds {
            let Some([length, time]) = medium.finest_scales(ground) else { continue };
            let is_invadable = findings.winner.as_ref().is_some_and(|it| *it != ground.values);
            let decay_time = (-ground.peak(&medium.transport).growth).max(0.0).recip();
            let trials = Trials {
                lines: &mut lines,
                medium,
                ground,
                length,
                time,
                decay_time,
                is_invadable,
                haste: 1.0,
                lingering: None,
            };
            findings.nuclei.extend(trials.nuclei(dimensions)?);
        }
        if std::env::var("FKT").is_ok() {
            for n in &findings.nuclei {
                let s = n.structure.as_ref().unwrap();
                eprintln!(
                    "\nNUC {} {:?} {:?} L {} dx {} interval {}",
                    n.found_from, n.background, s.layout, s.length, s.spacing, s.interval
                );
            }
        } // TRACE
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
            nuclei: Vec::new(),
        })
    }
}

impl Trials<'_> {
    /// The starts that the bumps on this state give in a domain of these `dimensions`.
    fn nuclei(mut self, dimensions: usize) -> Result<Vec<Nucleus>> {
        let (medium, ground) = (self.medium, self.ground);
        let tops = medium.tops(ground);
        let mut found: Vec<(FoundFrom, Structure)> = Vec::new();
        if medium.transport.advects_along(0)
            && let Some((found_from, Fate::Stays(line))) =
                self.first_survivor(&tops, LineKind::Ring, 1)?
        {
            found.push((found_from, line.on_a_ring(medium, ground)));
        }
        found.extend(self.lattice(&tops, dimensions)?.map(|lattice| (FoundFrom::Bump, lattice)));
        let mut radial = if dimensions > 1 { self.survivor(&tops, dimensions)? } else { None };
        // A wide spot is nearly a band, so bands are tried only in a medium that has shown some life.
        let is_lively = radial.is_some()
            || self.lingering.is_some()
            || tops.iter().any(|top| top.is_plateau || top.is_past_threshold);
        let planar = if dimensions == 1 || is_lively { self.survivor(&tops, 1)? } else { None };
        if let (2.., None, Some((found_from, Fate::Stays(stripe)))) = (dimensions, &radial, &planar)
        {
            // Curvature makes a spot wider than the stripe of the same medium.
            let mut wider = stripe.resampled(stripe.points(), stripe.dx / 1.5);
            wider.dx = stripe.dx;
            radial = Some((*found_from, self.fate(LineKind::Short, dimensions, wider)?));
        }
        let (mut wave, mut last_resort) = (None, None);
        for (survivor, layout) in [(radial, Layout::Spots), (planar, Layout::Band)] {
            match survivor {
                None | Some((_, Fate::Gone)) => {}
                Some((found_from, Fate::Stays(line))) => {
                    found.push((found_from, line.at_rest(medium, ground, layout)))
                }
                Some((_, Fate::Travels(line, speed))) => {
                    wave = Some(line.travelling(medium, ground, speed))
                }
                Some((found_from, Fate::Invades([early, last], speed))) => {
                    if layout == Layout::Spots || found.is_empty() {
                        found.push((found_from, early.at_rest(medium, ground, layout)));
                    }
                    last_resort = (speed > 0.0)
                        .then(|| last.travelling(medium, ground, speed))
                        .or(last_resort);
                }
            }
        }
        // A wave whose free ends retract can still circle a periodic domain whole.
        if let Some(broken) = wave {
            found.push((FoundFrom::Wave, Structure { layout: Layout::Band, ..broken.clone() }));
            found.splice(0..0, (dimensions > 1).then_some((FoundFrom::Wave, broken)));
        } else {
            found.extend(last_resort.map(|broken| (FoundFrom::Wave, broken)));
        }
        // Near the edge of its existence, a structure may be lost to the error of the mesh.
        let finer = |(found_from, it): (FoundFrom, Structure)| {
            (found_from, Structure { spacing: it.spacing / FINER, ..it })
        };
        found.extend(found.last().cloned().map(finer));
        if let Some(lingering) = self.lingering.take().filter(|_| !self.is_invadable) {
            found.push((
                FoundFrom::Bump,
                lingering.young.scattered(medium, ground, lingering.reach),
            ));
        }
        let nucleus = |(found_from, structure)| Nucleus {
            found_from,
            background: ground.values.clone(),
            structure: Some(structure),
        };
        Ok(found.into_iter().map(nucleus).collect())
    }

    /// Near a subcritical Turing bifurcation, peaks can hold each other up where none survives alone.
    /// One cell of such a lattice is tried as a disc or a ball with no flux through its rim, and then as
    /// half of a stripe's period.
    fn lattice(&mut self, tops: &[Top], dimensions: usize) -> Result<Option<Structure>> {
        let (medium, ground) = (self.medium, self.ground);
        let peak = ground
            .dispersion_peak(&medium.transport)
            .filter(|peak| -peak.growth * self.time < NEAR_ONSET);
        let Some(q) = peak.and_then(|peak| peak.q) else { return Ok(None) };
        let kinds = (dimensions > 1)
            .then_some((dimensions, Layout::Lattice))
            .into_iter()
            .chain([(1, Layout::Stripes)]);
        for (dimensions, layout) in kinds {
            for top in tops.iter().filter(|top| {
                top.suits_width[1] && top.values[medium.watched] != ground.values[medium.watched]
            }) {
                let start = self.peak(&top.values, FIRST_EXTREMA[dimensions - 1] / q);
                if let Fate::Stays(line) = self.fate(LineKind::Cell, dimensions, start)? {
                    return Ok(Some(line.repeated(medium, ground, layout)));
                }
            }
        }
        Ok(None)
    }

    /// A stable spot may attract only what is close to it, because a bump overshoots and starves before
    /// its slow substrate or inhibitor has settled. Hastening those species damps that oscillation and
    /// changes no steady state. What comes to rest so is then tried under the true equations.
    fn survivor(&mut self, tops: &[Top], dimensions: usize) -> Result<Option<(FoundFrom, Fate)>> {
        let found = self.first_survivor(tops, LineKind::Short, dimensions)?;
        if found.is_some() || self.ground.values.len() == 1 || self.is_invadable {
            return Ok(found);
        }
        for top in tops.iter().filter(|top| top.is_past_threshold) {
            self.haste = HASTE;
            let hastened = self.fate(
                LineKind::Short,
                dimensions,
                self.bump(LineKind::Short, &top.values, PLANAR_WIDTHS[0]),
            );
            self.haste = 1.0;
            if let Fate::Stays(steady) = hastened? {
                let fate = self.fate(LineKind::Short, dimensions, steady)?;
                return Ok((!matches!(fate, Fate::Gone)).then_some((FoundFrom::Bump, fate)));
            }
        }
        Ok(None)
    }

    fn first_survivor(
        &mut self,
        tops: &[Top],
        kind: LineKind,
        dimensions: usize,
    ) -> Result<Option<(FoundFrom, Fate)>> {
        let widths = if dimensions > 1 { RADIAL_WIDTHS } else { PLANAR_WIDTHS };
        for (index, width) in widths.into_iter().enumerate() {
            for top in tops.iter().filter(|top| top.suits_width[index]) {
                match self.fate(kind, dimensions, self.bump(kind, &top.values, width))? {
                    Fate::Gone => {}
                    fate => return Ok(Some((top.found_from, fate))),
                }
            }
        }
        Ok(None)
    }
}
