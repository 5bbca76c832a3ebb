//! Measures a field on a line, and turns one that has survived into the start of a full run.

use super::medium::Medium;
use crate::domain::{Field, Mesh};
use crate::spec::{Layout, Structure};
use crate::stability::State;

/// A species takes part in a disturbance if its range exceeds this fraction of its span.
const TAKES_PART: f64 = 0.05;
/// A full run has this many mesh spacings across the steepest slope of its start, `range / max |u'|`.
const SPACINGS_PER_SLOPE: f64 = 2.4;
/// A slope counts among the steepest if it is at most this many times as wide as that.
const AS_STEEP: f64 = 2.0;
/// No slope counts as wider than this many points of the line.
const MOST_SLOPE_POINTS: f64 = 32.0;
/// A profile is kept as far as it departs from the background by this fraction of its height.
const TAIL: f64 = 0.02;
/// A pulse has passed once every species is back within this fraction of its height.
pub(super) const RECOVERED: f64 = 0.12;
/// The domain is this many times as long as a pulse.
const PULSES_PER_DOMAIN: f64 = 3.5;
/// For a very long pulse, it is made larger than usual to be at least this many times as long.
const FEWEST_PULSES: f64 = 1.2;
/// It is this many times the radius of a spot or a stripe.
const RADII_PER_DOMAIN: f64 = 20.0;
/// It has between this many of those spacings.
const SPACINGS_PER_DOMAIN: [f64; 2] = [128.0, 256.0];
/// In a spot that is set in motion, the inhibitors lag by this many radii.
const LAG: f64 = 1.0;
/// Under nonlinear transport, the sampling interval is at most this many of a structure's fastest times.
const LONGEST_INTERVAL: f64 = 10.0;
/// A pulse is sampled this many times while it passes a point.
const SAMPLES_PER_PULSE: f64 = 14.0;

/// A field on a line whose points are `dx` apart.
#[derive(Clone)]
pub(super) struct LineProfile {
    pub field: Field,
    pub dx: f64,
    /// The widest spacing that a full run may have, where a wider one has diverged or lost the pulse.
    pub safe_spacing: f64,
    /// Whether the same trial has diverged on a line with a wider spacing.
    pub has_diverged: bool,
}

fn range(values: &[f64]) -> f64 {
    let [low, high] =
        values.iter().fold([f64::MAX, f64::MIN], |[low, high], &it| [low.min(it), high.max(it)]);
    high - low
}

/// The width `range / max |u'|` of the steepest slope, in points.
fn slope_width(values: &[f64], range: f64) -> f64 {
    range / values.array_windows().map(|[a, b]| (b - a).abs()).fold(0.0, f64::max)
}

impl LineProfile {
    pub fn new(field: Field, dx: f64) -> Self {
        Self { field, dx, safe_spacing: f64::INFINITY, has_diverged: false }
    }

    pub fn points(&self) -> usize {
        self.field.mesh.nx
    }

    /// The greatest range of any species, as a fraction of its span.
    pub fn amplitude(&self, spans: &[f64]) -> f64 {
        self.field
            .each_species()
            .zip(spans)
            .map(|(values, span)| range(values) / span)
            .fold(0.0, f64::max)
    }

    pub fn ranges(&self) -> Vec<f64> {
        self.field.each_species().map(range).collect()
    }

    /// The sum of |change| since the profile `before`, over that of the departure from the far end.
    pub fn change_since(&self, before: &Field, spans: &[f64]) -> f64 {
        let of_species = |(species, values, _): (usize, &[f64], f64)| {
            let change: f64 =
                values.iter().zip(before.species(species)).map(|(a, b)| (a - b).abs()).sum();
            change / values.iter().map(|it| (it - values[values.len() - 1]).abs()).sum::<f64>()
        };
        self.parts(spans).map(of_species).fold(0.0, f64::max)
    }

    /// The number, the values and the range of each species that takes part.
    fn parts<'a>(&'a self, spans: &'a [f64]) -> impl Iterator<Item = (usize, &'a [f64], f64)> {
        let least = TAKES_PART * self.amplitude(spans).min(1.0);
        let all =
            self.field.each_species().enumerate().map(|(species, it)| (species, it, range(it)));
        all.filter(move |&(species, _, range)| range > least * spans[species])
    }

    /// For each species that takes part, the last point at which it differs from its value at the far
    /// end by half of its range.
    fn edges<'a>(&'a self, spans: &'a [f64]) -> impl Iterator<Item = usize> {
        self.parts(spans).map(|(_, values, range)| {
            let far = values[values.len() - 1];
            values.iter().rposition(|value| (value - far).abs() >= 0.5 * range).unwrap_or(0)
        })
    }

    /// How far the disturbance reaches, in points. Only the species with the steepest slopes count, since
    /// one that diffuses fast may reach much further.
    pub fn edge(&self, spans: &[f64]) -> usize {
        let widths: Vec<_> =
            self.parts(spans).map(|(_, values, range)| slope_width(values, range)).collect();
        let steepest = widths.iter().copied().fold(f64::INFINITY, f64::min);
        let sharp = self.edges(spans).zip(widths).filter(|&(_, width)| width < AS_STEEP * steepest);
        sharp.map(|(edge, _)| edge).max().unwrap_or(0)
    }

    /// Whether no species crosses the middle of its range more often than in a single pulse.
    pub fn is_single(&self, spans: &[f64]) -> bool {
        self.parts(spans).all(|(_, values, range)| {
            let is_out = |value: &f64| (value - values[values.len() - 1]).abs() > 0.5 * range;
            values.array_windows().filter(|[a, b]| is_out(a) != is_out(b)).count() <= 2
        })
    }

    /// The greatest difference of any species from `state` at this point, as a fraction of its range.
    fn departures<'a>(&'a self, spans: &'a [f64], state: &'a [f64]) -> impl Fn(usize) -> f64 {
        let parts: Vec<_> = self.parts(spans).collect();
        move |point| {
            let gaps = parts
                .iter()
                .map(|(species, values, range)| (values[point] - state[*species]).abs() / range);
            gaps.fold(0.0, f64::max)
        }
    }

    /// The greatest of those over the first `points` points.
    pub fn departure(&self, spans: &[f64], state: &[f64], points: usize) -> f64 {
        (0..points.max(1)).map(self.departures(spans, state)).fold(0.0, f64::max)
    }

    /// The values ahead of a disturbance of `ground`. Under a conserved sum they differ from `ground`,
    /// because the disturbance holds part of the total.
    pub fn ahead(&self, medium: &Medium, ground: &State) -> Vec<f64> {
        match medium.totals.is_empty() {
            true => ground.values.clone(),
            false => self.field.each_species().map(|it| it[it.len() - 1]).collect(),
        }
    }

    /// Whether some species has reached the point `edge`, and has fallen back at the centre.
    pub fn has_left_centre(&self, spans: &[f64], edge: usize) -> bool {
        self.parts(spans).zip(self.edges(spans)).any(|((_, values, range), own_edge)| {
            own_edge >= edge && (values[0] - values[values.len() - 1]).abs() < RECOVERED * range
        })
    }

    /// Turns a front by which `inside` advances into `ground` into a pulse. Its back is the same front
    /// with the two states exchanged, so each species lags as it must for the back to follow.
    pub fn with_a_back(&self, spans: &[f64], ground: &State, inside: &State) -> Self {
        let edge = self.edge(spans);
        let [behind, ahead] = [inside, ground].map(|it| self.departures(spans, &it.values));
        let tail = (0..edge).rposition(|point| behind(point) < TAIL).unwrap_or(edge / 2);
        let head = (edge..self.points()).find(|&it| ahead(it) < TAIL).unwrap_or(self.points());
        let each = self.field.each_species().enumerate().flat_map(|(species, values)| {
            let [low, high] = [ground, inside].map(|it| it.values[species]);
            let back = values[tail..head]
                .iter()
                .map(move |value| (low + high - value).clamp(low.min(high), low.max(high)));
            back.chain(values[tail..].iter().copied())
        });
        let mesh = Mesh::plane(head + self.points() - 2 * tail, 1);
        Self { field: Field { mesh, values: each.collect() }, ..*self }
    }

    /// The least [`slope_width`] of any species that diffuses.
    pub fn slope_points(&self, medium: &Medium) -> f64 {
        let diffusing = self
            .parts(&medium.scales.spans)
            .filter(|&(species, ..)| medium.scales.typical.transport.spread(species, 1.0) > 0.0);
        diffusing
            .map(|(_, values, range)| slope_width(values, range))
            .fold(MOST_SLOPE_POINTS, f64::min)
    }

    /// The same profile, continued with its last values or cut off to `points` points, each `dx` apart.
    pub fn resampled(&self, points: usize, dx: f64) -> Self {
        let last = self.points() - 1;
        let each = self.field.each_species().flat_map(|values| {
            (0..points).map(move |point| {
                let place = ((point as f64 + 0.5) * dx / self.dx - 0.5).clamp(0.0, last as f64);
                let before = place as usize;
                values[before] + place.fract() * (values[(before + 1).min(last)] - values[before])
            })
        });
        Self { field: Field { mesh: Mesh::plane(points, 1), values: each.collect() }, dx, ..*self }
    }

    /// The same profile, moved towards the centre by this many `points`.
    pub fn without_first(mut self, points: usize) -> Self {
        for values in self.field.each_species_mut() {
            let last = values.len() - 1;
            (0..=last).for_each(|point| values[point] = values[(point + points).min(last)]);
        }
        self
    }

    /// A profile about the centre at x = 0, as spots or, with its mirror image, as a band.
    pub fn at_rest(&self, medium: &Medium, ground: &State, layout: Layout) -> Structure {
        let spans = &medium.scales.spans;
        let departure = self.departures(spans, &ground.values);
        let end = (0..self.points()).rposition(|point| departure(point) > TAIL).unwrap_or(0);
        let mirrored = (0..=end).rev().filter(|_| layout == Layout::Band);
        let radius = (self.edge(spans) + 1) as f64 * self.dx;
        let widest = (self.edges(spans).max().unwrap_or(0) + 1) as f64 * self.dx;
        let room = RADII_PER_DOMAIN * radius.max(widest / 2.0);
        Structure {
            radius,
            ..self.structure(medium, ground, layout, mirrored.chain(0..=end).collect(), room)
        }
    }

    /// The same as scattered spots, in a domain with room for something that reaches this far.
    pub fn scattered(&self, medium: &Medium, ground: &State, reach: f64) -> Structure {
        let spots = self.at_rest(medium, ground, Layout::Scatter);
        Structure {
            length: spots
                .length
                .max(RADII_PER_DOMAIN * reach / 2.0)
                .min(SPACINGS_PER_DOMAIN[1] * spots.spacing),
            ..spots
        }
    }

    /// The same as a spot in which every species lags behind the `activator`, so that it sets off along x.
    pub fn displaced(&self, medium: &Medium, ground: &State, activator: usize) -> Structure {
        let spot = self.at_rest(medium, ground, Layout::MovingSpot);
        let lag = |species: usize| if species == activator { 0.0 } else { LAG * spot.radius };
        Structure { lags: (0..ground.values.len()).map(lag).collect(), ..spot }
    }

    /// A profile in one cell of a lattice, as that lattice.
    pub fn repeated(&self, medium: &Medium, ground: &State, layout: Layout) -> Structure {
        let radius = self.points() as f64 * self.dx;
        let lattice = self.structure(
            medium,
            ground,
            layout,
            (0..self.points()).collect(),
            RADII_PER_DOMAIN * radius,
        );
        let length = lattice
            .length
            .min(RADII_PER_DOMAIN * radius)
            .min(SPACINGS_PER_DOMAIN[0] * lattice.spacing);
        Structure { radius, length: length.max(RADII_PER_DOMAIN * radius / 1.5), ..lattice }
    }

    /// A profile on a ring, as a band with its highest point in the middle.
    pub fn on_a_ring(&self, medium: &Medium, ground: &State) -> Structure {
        let (departure, count) =
            (self.departures(&medium.scales.spans, &ground.values), self.points());
        let top = (0..count).max_by(|&a, &b| departure(a).total_cmp(&departure(b))).unwrap_or(0);
        let points = (0..count).map(|point| (point + top + count / 2) % count).collect();
        self.structure(medium, ground, Layout::Band, points, count as f64 * self.dx)
    }

    /// The outermost pulse, which travels at this `speed`, from where it has passed to ahead of its front.
    pub fn travelling(&self, medium: &Medium, ground: &State, speed: f64) -> Structure {
        let (spans, ahead) = (&medium.scales.spans, self.ahead(medium, ground));
        let (departure, edge) = (self.departures(spans, &ahead), self.edge(spans));
        let head = (edge..self.points())
            .find(|&point| departure(point) < TAIL)
            .unwrap_or(self.points() - 1);
        let tail = (0..edge).rposition(|point| departure(point) < RECOVERED).unwrap_or(edge / 2);
        let extent = (head - tail) as f64 * self.dx;
        // A line diverges where its error carries a concentration across a pole. Forward Euler keeps it
        // positive on any mesh, so a pulse that is too long for the safe spacing is run with that scheme.
        if self.has_diverged
            && medium.keeps_sign
            && FEWEST_PULSES * extent > medium.most_points * self.safe_spacing
        {
            let pulse = Self::new(self.field.clone(), self.dx).travelling(medium, ground, speed);
            return Structure { needs_euler: true, ..pulse };
        }
        let mut pulse = self.structure(
            medium,
            ground,
            Layout::BrokenBand,
            (tail..=head).collect(),
            PULSES_PER_DOMAIN * extent,
        );
        let fading = (head - tail).div_ceil(10);
        for rises in &mut pulse.profile {
            (0..fading).for_each(|point| rises[point] *= point as f64 / fading as f64);
        }
        // A mesh is not stretched beyond a spacing that has been found to be necessary.
        let most =
            if self.safe_spacing.is_finite() { medium.most_points } else { medium.most_spacings };
        let length = pulse.length.max((FEWEST_PULSES * extent).min(most * pulse.spacing));
        let interval = extent.min(length / PULSES_PER_DOMAIN) / speed / SAMPLES_PER_PULSE;
        // A pulse that hardly moves must not stretch the run beyond the time scales of the reaction.
        Structure { is_wave: true, length, interval: interval.min(ground.slowest_time()), ..pulse }
    }

    /// The structure that is made of these `points`, and whose pattern needs a domain of `room`.
    fn structure(
        &self,
        medium: &Medium,
        ground: &State,
        layout: Layout,
        points: Vec<usize>,
        room: f64,
    ) -> Structure {
        let spacing = self.slope_points(medium) * self.dx / SPACINGS_PER_SLOPE;
        let spacing = spacing.min(self.safe_spacing);
        let rises = |(values, own): (&[f64], &f64)| {
            points.iter().map(|&point| values[point] - own).collect()
        };
        let rate = |&point: &usize| {
            medium.state_at(self.field.each_species().map(|it| it[point]).collect()).fastest_rate()
        };
        let stiffness = points.iter().step_by(4).map(rate).fold(0.0, f64::max);
        // Near a spinodal, the rates of the uniform state vanish, and those of a droplet do not.
        let longest = match medium.model.transport_depends_on_field() {
            true => LONGEST_INTERVAL / stiffness,
            false => f64::INFINITY,
        };
        Structure {
            layout,
            is_wave: false,
            needs_euler: false,
            profile: self.field.each_species().zip(&ground.values).map(rises).collect(),
            lags: Vec::new(),
            step: self.dx,
            radius: 0.0,
            spacing,
            length: room.clamp(SPACINGS_PER_DOMAIN[0] * spacing, SPACINGS_PER_DOMAIN[1] * spacing),
            interval: ground.sampling_interval().min(longest),
            stiffness,
        }
    }
}
