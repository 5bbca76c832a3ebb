//! Which disturbances are tried on one uniform state, and which starts their fates give.

use super::line::LineKind;
use super::medium::Top;
use super::profile::LineProfile;
use super::trial::{Fate, Lingering, Trials};
use crate::error::Result;
use crate::spec::{FoundFrom, Layout, Nucleus, Structure};
use crate::stability::State;

/// The half-widths of the bumps in the medium's finest lengths, on a radius and on a line.
const RADIAL_WIDTHS: [f64; 2] = [3.0, 10.0];
const PLANAR_WIDTHS: [f64; 2] = [2.0, 12.0];
/// The half-widths of the flat bands of another stable state, also in finest lengths.
const BAND_WIDTHS: [f64; 2] = [12.0, 6.0];
/// The heights of the wave packets, in spans of the watched species.
const PACKET_HEIGHTS: [f64; 4] = [8.0, -8.0, 32.0, -32.0];

/// The factor by which the other species are hastened, to find a steady spot of an activator.
const HASTE: f64 = 5.0;
/// A broken wave that has died is tried again in a domain that is up to this many times as wide.
const WIDER: f64 = 2.0;
/// The last structure is tried once more with a spacing that is finer by this factor.
const FINER: f64 = 1.9;
/// Curvature makes a spot about this many times as wide as the stripe of the same medium.
const SPOT_TO_STRIPE: f64 = 1.5;
/// At the top of a flame, the reaction is this many times as fast as its line resolves.
const UNRESOLVED: f64 = 2000.0;
/// There it is also this many times as fast as at a quarter of the height.
const STEEP: f64 = 100.0;
/// Lattices are tried if the dispersion relation has a peak whose mode decays by less than this in the
/// medium's finest time.
const NEAR_ONSET: f64 = 0.05;
/// The amplitude of a ripple, in spans of the watched species.
const RIPPLE: f64 = 0.4;
/// The values of q r at the first extremum beyond 0 of cos(q r), J_0(q r) and sin(q r) / (q r).
const FIRST_EXTREMA: [f64; 3] = [std::f64::consts::PI, 3.8317, 4.4934];

type Start = (FoundFrom, Structure);

/// What has survived in one geometry.
#[derive(Default)]
struct Survivors {
    /// A structure that stays in place, or an early profile of one that spreads.
    standing: Option<(FoundFrom, LineProfile)>,
    spreading: Option<(FoundFrom, LineProfile)>,
    /// A pulse, or else the head of a spreading pattern, as a broken wave.
    pulse: Option<Structure>,
    head: Option<Structure>,
}

impl Survivors {
    fn is_empty(&self) -> bool {
        self.standing.is_none() && self.spreading.is_none() && self.pulse.is_none()
    }
}

impl Trials<'_> {
    /// The starts that the bumps on this state give in a domain of these `dimensions`, the best first.
    pub fn nuclei(&mut self, dimensions: usize) -> Result<Vec<Nucleus>> {
        let (tops, background) = (self.medium.tops(self.ground), &self.ground.values);
        let found = match self.ground.is_oscillating() {
            true => {
                Vec::from_iter(self.lattice(&tops, dimensions)?.map(|it| (FoundFrom::Bump, it)))
            }
            false => self.structures(&tops, dimensions)?,
        };
        let nucleus = |(found_from, structure)| Nucleus {
            found_from,
            background: background.clone(),
            structure: Some(structure),
        };
        Ok(found.into_iter().map(nucleus).collect())
    }

    fn structures(&mut self, tops: &[Top], dimensions: usize) -> Result<Vec<Start>> {
        let (medium, ground) = (self.medium, self.ground);
        let mut starts = Vec::new();
        if medium.scales.typical.transport.advects_along(0)
            && let Some((found_from, Fate::Stays(line))) =
                self.first_survivor(tops, LineKind::Ring, 1)?
        {
            starts.push((found_from, line.on_a_ring(medium, ground)));
        }
        starts.extend(self.lattice(tops, dimensions)?.map(|lattice| (FoundFrom::Bump, lattice)));
        let mut radial =
            if dimensions > 1 { self.survivors(tops, dimensions)? } else { Survivors::default() };
        let radial_has_died = dimensions > 1 && radial.is_empty();
        let planar = self.planar_survivors(tops, radial_has_died)?;
        if let (2.., None, Some((found_from, stripe))) =
            (dimensions, &radial.standing, &planar.standing)
        {
            radial.standing = self.spot_like(stripe, dimensions)?.map(|spot| (*found_from, spot));
        }
        starts = self.ranked(starts, radial, planar, dimensions);

        // The last starts are guesses, which have not survived on a line or a radius.
        if let Some(Lingering { young, reach, .. }) = self.lingering.take()
            && !self.is_invadable
        {
            starts.push((FoundFrom::Bump, young.scattered(medium, ground, reach)));
        }
        if radial_has_died && !self.is_invadable {
            starts.extend(self.moving_spot(tops, dimensions)?.map(|it| (FoundFrom::Bump, it)));
        }
        Ok(starts)
    }

    /// What survives on a line. A wide spot is nearly a band, so if every spot has died, bands are tried
    /// only in a medium that has shown some life.
    fn planar_survivors(&mut self, tops: &[Top], radial_has_died: bool) -> Result<Survivors> {
        let medium = self.medium;
        let is_lively = !radial_has_died
            || self.lingering.is_some()
            || medium.model.order() > 2
            || tops.iter().any(|top| top.is_plateau || top.excited_species.is_some());
        let mut planar = if is_lively { self.survivors(tops, 1)? } else { Survivors::default() };
        // By the maximum principle, the fronts of a single species of second order only attract each other.
        let may_repel = self.ground.values.len() > 1 || medium.model.order() > 2;
        for other in medium.others(self.ground) {
            let stripe = match medium.totals.is_empty() {
                false if planar.standing.is_none() => self.stalled_front(other)?,
                true if planar.is_empty() && may_repel && !self.is_invadable => {
                    self.held_band(other)?
                }
                _ => continue,
            };
            planar.standing = stripe.map(|line| (FoundFrom::Front, line));
        }
        Ok(planar)
    }

    /// A band of the state `other` whose fronts hold each other apart. The fronts of a wide band may
    /// overshoot their equilibrium distance and annihilate, so a narrower band is tried too.
    fn held_band(&mut self, other: &State) -> Result<Option<LineProfile>> {
        for width in BAND_WIDTHS {
            if let Some(stripe) = self.squeezed(self.bump(LineKind::Short, &other.values, width))? {
                return Ok(Some(stripe));
            }
        }
        Ok(None)
    }

    /// The spot that the profile of a `stripe` settles to on a radius, if it does.
    fn spot_like(
        &mut self,
        stripe: &LineProfile,
        dimensions: usize,
    ) -> Result<Option<LineProfile>> {
        let stretched = stripe.resampled(stripe.points(), stripe.dx / SPOT_TO_STRIPE);
        let start = LineProfile { dx: stripe.dx, ..stretched };
        let Fate::Stays(spot) = self.fate(LineKind::Short, dimensions, start)? else {
            return Ok(None);
        };
        Ok(Some(spot))
    }

    /// Adds the survivors to `starts`, in the order in which they are to be run, and then second chances
    /// for those that the domain or the mesh may have killed.
    fn ranked(
        &self,
        mut starts: Vec<Start>,
        radial: Survivors,
        planar: Survivors,
        dimensions: usize,
    ) -> Vec<Start> {
        let (medium, ground) = (self.medium, self.ground);
        // A ring also moves where a flat band stands still, but only because it is curved.
        let pulse = planar.pulse.or(radial.pulse.filter(|_| planar.standing.is_none()));
        starts
            .splice(..0, pulse.clone().filter(|_| dimensions > 1).map(|it| (FoundFrom::Wave, it)));
        let band = planar.standing.or(planar.spreading.filter(|_| radial.spreading.is_none()));
        for (survivor, layout) in [
            (radial.spreading, Layout::Spots),
            (radial.standing, Layout::Spots),
            (band, Layout::Band),
        ] {
            starts.extend(
                survivor
                    .map(|(found_from, line)| (found_from, line.at_rest(medium, ground, layout))),
            );
        }
        // A wave whose free ends retract can still circle a periodic domain whole.
        let whole = pulse.clone().map(|broken| Structure { layout: Layout::Band, ..broken });
        starts.extend(whole.or(planar.head).or(radial.head).map(|wave| (FoundFrom::Wave, wave)));

        // In a narrow domain, a wave may run into its own refractory tail.
        let wider = pulse.and_then(|broken| {
            let length = (WIDER * broken.length).min(medium.most_points * broken.spacing);
            (length > WIDER.sqrt() * broken.length)
                .then_some((FoundFrom::Wave, Structure { length, ..broken }))
        });
        // Near the edge of its existence, a structure may be lost to the error of the mesh.
        let finer = starts.last().cloned().map(|(found_from, it)| {
            let spacing =
                (it.spacing / FINER).max(it.length / medium.most_spacings).min(it.spacing);
            (found_from, Structure { spacing, ..it })
        });
        starts.into_iter().chain(wider).chain(finer).collect()
    }

    /// Near a subcritical Turing bifurcation, peaks can hold each other up where none survives alone.
    /// One cell of such a lattice is tried as a disc or a ball with no flux through its rim, and then as
    /// half of a stripe's period.
    fn lattice(&mut self, tops: &[Top], dimensions: usize) -> Result<Option<Structure>> {
        let (medium, ground) = (self.medium, self.ground);
        let peak = ground.dispersion_peak().filter(|peak| -peak.growth * self.time < NEAR_ONSET);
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
        // In an oscillating medium a peak sets off the oscillation, and a ripple of zero mean does not.
        if !ground.is_oscillating() {
            return Ok(None);
        }
        let start = self.ripple(RIPPLE * medium.scales.spans[medium.watched], FIRST_EXTREMA[0] / q);
        let Fate::Stays(line) = self.fate(LineKind::Cell, 1, start)? else { return Ok(None) };
        Ok(Some(line.repeated(medium, ground, Layout::Stripes)))
    }

    fn survivors(&mut self, tops: &[Top], dimensions: usize) -> Result<Survivors> {
        let (medium, ground, mut found) = (self.medium, self.ground, Survivors::default());
        match self.first_survivor(tops, LineKind::Short, dimensions)? {
            Some((found_from, Fate::Stays(line))) => found.standing = Some((found_from, line)),
            Some((_, Fate::Travels(line, speed))) => {
                found.pulse = Some(line.travelling(medium, ground, speed))
            }
            Some((found_from, Fate::Invades([early, last], speed))) => {
                found.spreading = Some((found_from, early));
                found.head = (speed > 0.0).then(|| last.travelling(medium, ground, speed));
            }
            _ if dimensions == 1 => self.is_in_doubt |= tops.iter().any(|it| self.is_flame(it)),
            _ => {}
        }
        if found.standing.is_none() && !self.is_invadable && (dimensions > 1 || found.is_empty()) {
            found.standing = self.frail_spot(tops, dimensions)?.map(|line| (FoundFrom::Bump, line));
        }
        Ok(found)
    }

    /// A stable spot may attract only what is close to it, because a bump overshoots and starves before
    /// its slow substrate or inhibitor has settled. Hastening those species damps that oscillation and
    /// changes no steady state. What comes to rest so is then tried under the true equations.
    fn frail_spot(&mut self, tops: &[Top], dimensions: usize) -> Result<Option<LineProfile>> {
        for top in tops.iter().filter(|top| top.values.len() > 1) {
            let Some(activator) = top.excited_species else { continue };
            self.haste = Some(std::array::from_fn(|it| if it == activator { 1.0 } else { HASTE }));
            let start = self.bump(LineKind::Short, &top.values, PLANAR_WIDTHS[0]);
            let hastened = self.fate(LineKind::Short, dimensions, start);
            self.haste = None;
            if let Fate::Stays(steady) = hastened? {
                let Fate::Stays(spot) = self.fate(LineKind::Short, dimensions, steady)? else {
                    break;
                };
                return Ok(Some(spot));
            }
        }
        Ok(None)
    }

    /// With a slow inhibitor and another of long range, a spot may live only as long as it outruns the
    /// first (Schenk, Or-Guil, Bode and Purwins, Phys. Rev. Lett. 78, 3781, 1997). No trial on a radius
    /// can show that. So an excited bump is taken shortly before it dies, with its inhibitors displaced.
    fn moving_spot(&mut self, tops: &[Top], dimensions: usize) -> Result<Option<Structure>> {
        let excited =
            tops.iter().find_map(|it| Some(it).filter(|it| it.is_plateau).zip(it.excited_species));
        let Some((top, activator)) = excited.filter(|_| self.ground.values.len() > 2) else {
            return Ok(None);
        };
        let start = self.bump(LineKind::Short, &top.values, RADIAL_WIDTHS[1]);
        let aged = self.last_excited(dimensions, start, activator)?;
        Ok(aged.map(|line| line.displaced(self.medium, self.ground, activator)))
    }

    /// Whether the reaction at the top of a bump is far faster than its line resolves, and rises more
    /// steeply than any low power. The death of such a bump shows nothing.
    fn is_flame(&self, top: &Top) -> bool {
        let rate = |share: f64| {
            let ends = self.ground.values.iter().zip(&top.values);
            let values = ends.map(|(ground, top)| ground + share * (top - ground)).collect();
            self.medium.state_at(values).fastest_rate()
        };
        top.excited_species.is_some()
            && !top.is_plateau
            && rate(1.0) > (UNRESOLVED / self.time).max(STEEP * rate(0.25))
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
                let fate = self.fate(kind, dimensions, self.bump(kind, &top.values, width))?;
                if fate.is_survival() {
                    return Ok(Some((top.found_from, fate)));
                }
            }
        }
        // Where the transport itself selects a wavelength, it damps most of a bump at once.
        let peak = self.ground.dispersion_peak().filter(|_| self.medium.model.order() > 2);
        if let (Some(q), LineKind::Short) = (peak.and_then(|peak| peak.q), kind) {
            for height in PACKET_HEIGHTS {
                let span = self.medium.scales.spans[self.medium.watched];
                let fate = self.fate(kind, dimensions, self.wave_packet(q, height * span))?;
                if fate.is_survival() {
                    return Ok(Some((FoundFrom::Bump, fate)));
                }
            }
        }
        if dimensions > 1 || kind != LineKind::Short {
            return Ok(None);
        }
        for top in tops.iter().filter(|top| top.excited_species.is_some() && top.is_plateau) {
            // A pulse near the limit of propagation fails on a rough line.
            for width in PLANAR_WIDTHS.into_iter().rev() {
                let rough = self.bump(kind, &top.values, width);
                let fine = rough.resampled(rough.points(), rough.dx / FINER);
                if let fate @ Fate::Travels(..) =
                    self.fate(kind, 1, LineProfile { safe_spacing: rough.dx, ..fine })?
                {
                    return Ok(Some((top.found_from, fate)));
                }
            }
        }
        Ok(None)
    }
}
