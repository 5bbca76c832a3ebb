//! Follows one disturbance of a stable state on a line or a radius, until its fate is clear.

use super::fronts;
use super::line::{Haste, LineKind, LineSetup, Lines, POINTS_PER_LENGTH, ticks_to_next_look};
use super::looks::{Look, has_come_to_rest, is_fading, is_growing, is_shrinking};
use super::medium::Medium;
use super::profile::{LineProfile, RECOVERED};
use crate::error::Result;
use crate::stability::State;

/// Only survival is asked, so the steps may be rough.
const TOLERANCE: f64 = 0.06;
/// A trial that diverges is repeated with this tolerance, on lines that are finer by these factors.
const CAREFUL: (f64, [f64; 3]) = (0.004, [2.0, 3.0, 5.0]);
/// A disturbance has died when every range is below this fraction of its span, and shrinking.
const DEAD: f64 = 0.1;
/// It is blowing up when its amplitude has grown by this factor, and is this many spans.
const RUNAWAY: f64 = 1e4;
/// It has spread when its edge has passed this fraction of the line.
const SPREAD: f64 = 0.6;
/// It is followed for between these multiples of the background's slowest time.
const LIFETIMES: [f64; 2] = [20.0, 300.0];
/// One whose fate is still undecided then is followed up to this many times as long.
const PROLONGED: f64 = 8.0;
/// The same for a droplet under a conserved sum, which dissolves by diffusion alone.
const DISSOLVING: f64 = 100.0;
/// It is at rest when it changes by under this fraction between two looks, twice in a row.
const AT_REST: f64 = 0.004;
/// It is alive while each species keeps this fraction of the range that it had at the first look, and
/// it has lingered if it stays so for this many decay times of the background's slowest mode.
const ALIVE: f64 = 0.3;
const LINGERING: f64 = 3.0;
/// An activator is still excited while it keeps this fraction of its initial range.
const EXCITED: f64 = 0.5;
/// Its inside is another state if it departs from that by under this fraction of each range.
const FILLED: f64 = 0.06;
/// The same where other signs already point to that state.
const NEARLY_FILLED: f64 = 0.25;
/// A band at rest is held there if a lone front would have moved by this fraction of its half-width.
const HELD: f64 = 5.0 * AT_REST;
/// A band is narrowed by this factor at a time, to find whether its fronts repel each other.
const NARROWER: f64 = 0.75;
/// A survivor whose steepest slope has fewer points than this is followed again on a finer line.
const RESOLVED: f64 = 2.5;

pub(super) enum Fate {
    /// It died out, grew without bound, or handed the line to another stable state.
    Gone,
    /// Its values ceased to be finite, as when the error of the mesh carries a species across a pole.
    Diverged,
    /// It stays where it is, or in a ring it lasts.
    Stays(LineProfile),
    /// It is a domain of another stable state, and nothing is seen to hold its fronts in place.
    Domain(LineProfile),
    /// It moves outwards at this speed, and the background recovers behind it.
    Travels(LineProfile, f64),
    /// It spreads, and leaves a pattern behind. The profiles are an early one and the last.
    Invades([LineProfile; 2], f64),
}

impl Fate {
    pub fn is_survival(&self) -> bool {
        matches!(self, Self::Stays(_) | Self::Travels(..) | Self::Invades(..))
    }
}

/// A disturbance that died only after a long time. In the domain its pieces may split or curl before that.
pub(super) struct Lingering {
    /// The profile at the first look.
    pub young: LineProfile,
    /// For how long it was alive, and how far it reached in that time.
    pub lifetime: f64,
    pub reach: f64,
}

/// The trials on one stable state.
pub(super) struct Trials<'a> {
    pub lines: &'a mut Lines,
    pub medium: &'a Medium<'a>,
    pub ground: &'a State,
    /// The medium's finest length and time.
    pub length: f64,
    pub time: f64,
    /// The time in which the slowest mode of `ground` decays by a factor of e.
    pub decay_time: f64,
    /// Whether a front into `ground` is known to hand the line to another state.
    pub is_invadable: bool,
    /// The factor on the rate of each species, unless all are 1.
    pub haste: Option<Haste>,
    /// Whether some trial has diverged even on the finest line, or was too sharp for its line.
    pub is_in_doubt: bool,
    /// Of the trials on a radius that are not taken as they end, the one that lingered longest.
    pub lingering: Option<Lingering>,
}

impl<'a> Trials<'a> {
    /// Under a conserved sum, a front between two states stalls once it has changed them enough. That may
    /// take a domain far longer than the finest length, so ever coarser lines are tried.
    pub fn stalled_front(&mut self, other: &State) -> Result<Option<LineProfile>> {
        let half = LineKind::Short.mesh().nx as f64 / POINTS_PER_LENGTH / 2.0;
        for coarser in [1.0, 4.0, 16.0] {
            let mut step = self.bump(LineKind::Short, &other.values, half);
            step.dx *= coarser;
            if let Fate::Stays(line) = self.follow(LineKind::Short, 1, step)? {
                return Ok((line.slope_points(self.medium) > RESOLVED / 2.0).then_some(line));
            }
        }
        Ok(None)
    }

    /// Two fronts that hardly move may repel each other only when they are close. So a flat `band` of
    /// another state is narrowed step by step, until it collapses or widens again as a stripe.
    pub fn squeezed(&mut self, band: LineProfile) -> Result<Option<LineProfile>> {
        let spans = &self.medium.scales.spans;
        let (mut fate, mut squeezed_to) = (self.follow(LineKind::Short, 1, band)?, None);
        while let Fate::Domain(band) = fate {
            let edge = band.edge(spans);
            if squeezed_to.is_some_and(|start| edge > start + 1) {
                return Ok(Some(band));
            }
            let narrower = (NARROWER * edge.min(squeezed_to.unwrap_or(edge)) as f64) as usize;
            if narrower == 0 {
                return Ok(None);
            }
            fate = self.follow(LineKind::Short, 1, band.without_first(edge - narrower))?;
            squeezed_to = Some(narrower);
        }
        Ok(if let Fate::Stays(stripe) = fate { Some(stripe) } else { None })
    }

    /// The fate of `start` in this many `dimensions`, on a line that resolves what survives.
    pub fn fate(&mut self, kind: LineKind, dimensions: usize, start: LineProfile) -> Result<Fate> {
        let mut fate = self.follow(kind, dimensions, start.clone())?;
        for finer in CAREFUL.1 {
            if let (Fate::Diverged, LineKind::Short) = (&fate, kind) {
                let line = start.resampled(start.points(), start.dx / finer);
                let line = LineProfile { safe_spacing: line.dx, has_diverged: true, ..line };
                fate = self.follow(kind, dimensions, line)?;
            }
        }
        self.is_in_doubt |= matches!(fate, Fate::Diverged) && self.haste.is_none();
        for finer in [2.0, 4.0] {
            let (Fate::Stays(last) | Fate::Travels(last, _) | Fate::Invades([_, last], _)) = &fate
            else {
                break;
            };
            if last.slope_points(self.medium) > RESOLVED
                || last.safe_spacing.is_finite()
                || kind != LineKind::Short
            {
                break;
            }
            fate =
                self.follow(kind, dimensions, start.resampled(start.points(), start.dx / finer))?;
        }
        Ok(fate)
    }

    /// The last profile in which the `activator` is still excited, unless it has relaxed by the first look.
    pub fn last_excited(
        &mut self,
        dimensions: usize,
        mut line: LineProfile,
        activator: usize,
    ) -> Result<Option<LineProfile>> {
        self.lines.load(LineKind::Short, &self.setup(dimensions, &line), &line.field)?;
        let (mut time, height, mut last) = (0.0, line.ranges()[activator], None);
        while time * self.time < LIFETIMES[0] * self.ground.slowest_time() {
            let ticks = ticks_to_next_look(time);
            line.field = self.lines.advance(LineKind::Short, ticks)?;
            time += f64::from(ticks);
            if !line.field.is_finite() || line.ranges()[activator] < EXCITED * height {
                break;
            }
            last = Some(line.clone());
        }
        Ok(last)
    }

    fn setup(&self, dimensions: usize, line: &LineProfile) -> LineSetup<'a> {
        LineSetup {
            parameters: self.medium.inputs.parameters,
            dimensions,
            haste: self.haste,
            dx: line.dx,
            tick: self.time,
            tolerance: if line.safe_spacing.is_finite() { CAREFUL.0 } else { TOLERANCE },
        }
    }

    fn follow(
        &mut self,
        mut kind: LineKind,
        dimensions: usize,
        mut line: LineProfile,
    ) -> Result<Fate> {
        let (medium, spans) = (self.medium, &self.medium.scales.spans[..]);
        let is_periodic = kind.is_periodic();
        let radial_weight = |point: usize| (point as f64 + 0.5).powi(dimensions as i32 - 1);
        line.field.fit_totals(&medium.totals, &vec![true; spans.len()], radial_weight);
        let setup = self.setup(dimensions, &line);
        self.lines.load(kind, &setup, &line.field)?;
        let [shortest, longest] =
            LIFETIMES.map(|it| it * self.ground.slowest_time().max(self.time) / self.time);
        let mut looks = vec![Look {
            time: 0.0,
            amplitude: line.amplitude(spans),
            edge: 0.0,
            is_at_rest: false,
        }];
        let (mut early, mut life) = (line.clone(), None::<Lingering>);
        loop {
            let before = &looks[looks.len() - 1];
            let ticks = ticks_to_next_look(before.time);
            let previous = std::mem::replace(&mut line.field, self.lines.advance(kind, ticks)?);
            let amplitude = line.amplitude(spans);
            if !line.field.values.iter().all(|it| it.is_finite()) {
                return Ok(Fate::Diverged);
            }
            if amplitude > RUNAWAY * looks[0].amplitude.max(1.0) {
                return Ok(Fate::Gone);
            }
            if amplitude < DEAD.min(before.amplitude) {
                self.note_life(life.filter(|_| dimensions > 1 && !is_periodic));
                return Ok(Fate::Gone);
            }
            let edge = if is_periodic { 0 } else { line.edge(spans) };
            let is_at_rest = line.change_since(&previous, spans) < AT_REST;
            let look = Look {
                time: before.time + f64::from(ticks),
                amplitude,
                edge: edge as f64 * line.dx,
                is_at_rest,
            };
            let speed = (look.edge - before.edge) / (f64::from(ticks) * self.time);
            let time = look.time;
            let so_far = life.get_or_insert_with(|| Lingering {
                young: line.clone(),
                lifetime: 0.0,
                reach: 0.0,
            });
            if line
                .ranges()
                .into_iter()
                .zip(so_far.young.ranges())
                .all(|(now, young)| now >= ALIVE * young)
            {
                (so_far.lifetime, so_far.reach) = (time * self.time, so_far.reach.max(look.edge));
            }
            looks.push(look);
            let has_spread = edge as f64 > SPREAD * LineKind::Short.mesh().nx as f64;
            // Under a conserved sum a front may yet stall, but a pulse goes on.
            if has_spread && (medium.totals.is_empty() || line.has_left_centre(spans, edge)) {
                if let Some(fate) = self.fate_by_wake(&line, edge, speed) {
                    return Ok(fate);
                }
                if edge as f64 > SPREAD * line.points() as f64 || time > longest {
                    kind = match kind {
                        LineKind::Short => LineKind::Long,
                        LineKind::Long if time < longest && line.is_single(spans) => {
                            LineKind::VeryLong
                        }
                        _ => return Ok(Fate::Invades([early, line], speed)),
                    };
                    line = line.resampled(kind.mesh().nx, line.dx);
                    self.lines.load(kind, &setup, &line.field)?;
                }
                continue;
            }
            if edge < LineKind::Short.mesh().nx / 10 || looks.len() == 2 {
                early = line.clone();
            }
            if (time > longest || time > shortest && has_come_to_rest(&looks))
                && let Some(fate) =
                    self.fate_in_place(&line, &looks, (kind, dimensions), longest)?
            {
                // The size of a structure under a conserved sum depends on the domain's, so it is also tried young.
                if !medium.totals.is_empty() && dimensions > 1 && !is_periodic {
                    self.note_life(life);
                }
                return Ok(fate);
            }
        }
    }

    /// The fate of a disturbance that has come to rest or outlasted the time `longest`, unless it is still
    /// on its way to another.
    fn fate_in_place(
        &mut self,
        line: &LineProfile,
        looks: &[Look],
        (kind, dimensions): (LineKind, usize),
        longest: f64,
    ) -> Result<Option<Fate>> {
        let is_conserved = !self.medium.totals.is_empty();
        let inside = self
            .state_that_fills(line, 1, NEARLY_FILLED)
            .filter(|_| !is_conserved && !kind.is_periodic());
        let [.., before, last] = looks else { return Ok(None) };
        if !has_come_to_rest(looks) {
            let (is_undecided, patience) = match inside {
                Some(_) => (is_growing(looks) && !self.is_invadable, PROLONGED),
                None if is_conserved => (is_shrinking(looks) && !is_fading(looks), DISSOLVING),
                None => (is_shrinking(looks), PROLONGED),
            };
            return Ok(match inside {
                _ if is_undecided && last.time < patience * longest => None,
                Some(_) => Some(Fate::Domain(line.clone())),
                None if is_fading(looks) => Some(Fate::Gone),
                None => Some(Fate::Stays(line.clone())),
            });
        }
        // Flat fronts between equally stable states hardly move, so rest alone does not make a stripe.
        if let (Some(inside), 1) = (inside, dimensions) {
            let velocity = fronts::velocity(self.lines, self.medium, [inside, self.ground])?;
            let distance = velocity.unwrap_or(0.0).abs() * (last.time - before.time) * self.time;
            if distance <= HELD * last.edge {
                return Ok(Some(Fate::Domain(line.clone())));
            }
        }
        Ok(Some(Fate::Stays(line.clone())))
    }

    /// The fate of a disturbance that has spread to the point `edge`, if what it has left behind tells.
    fn fate_by_wake(&self, line: &LineProfile, edge: usize, speed: f64) -> Option<Fate> {
        let (medium, spans) = (self.medium, &self.medium.scales.spans);
        let within = if self.is_invadable { NEARLY_FILLED } else { FILLED };
        if let Some(inside) = self.state_that_fills(line, edge / 2, within) {
            // Where fronts can advance either way (Bloch fronts), one follows the other as in a pulse.
            let is_bloch = !self.is_invadable && spans.len() > 1 && speed > 0.0;
            return Some(match is_bloch {
                true => Fate::Travels(line.with_a_back(spans, self.ground, inside), speed),
                false => Fate::Gone,
            });
        }
        let wake = line.departure(spans, &line.ahead(medium, self.ground), edge / 4);
        (speed > 0.0 && wake < RECOVERED).then(|| Fate::Travels(line.clone(), speed))
    }

    fn note_life(&mut self, life: Option<Lingering>) {
        let least = self.lingering.as_ref().map_or(LINGERING * self.decay_time, |it| it.lifetime);
        self.lingering =
            life.filter(|it| it.lifetime > least && self.haste.is_none()).or(self.lingering.take());
    }

    /// Another stable state, if the first `points` points lie `within` this fraction of each range of it.
    fn state_that_fills(
        &self,
        line: &LineProfile,
        points: usize,
        within: f64,
    ) -> Option<&'a State> {
        let spans = &self.medium.scales.spans;
        self.medium
            .others(self.ground)
            .find(|it| line.departure(spans, &it.values, points) < within)
    }
}
