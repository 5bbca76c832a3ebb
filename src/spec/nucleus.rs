//! What the search hands to a full run: a disturbance that has survived on a line or a radius, and
//! how it is laid into the domain.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use crate::domain::{Field, Grid};

/// The centre of each spot as fractions of the sides, and its stretch along each axis. The centres are
/// uneven, so that they favour no lattice. The first spot is round, so that a frail one survives. The
/// next two are a little oval, so that one that can split or grow does so soon.
const SPOTS: [([f64; 3], [f64; 3]); 9] = [
    ([0.42, 0.47, 0.45], [1.0, 1.0, 1.0]),
    ([0.76, 0.22, 0.25], [1.25, 1.0, 1.0]),
    ([0.2, 0.83, 0.78], [1.0, 1.15, 1.1]),
    ([0.13, 0.16, 0.7], [0.6, 0.7, 0.6]),
    ([0.84, 0.58, 0.85], [0.6, 2.5, 1.0]),
    ([0.58, 0.8, 0.15], [3.0, 1.0, 0.7]),
    ([0.45, 0.12, 0.9], [1.8, 0.5, 1.0]),
    ([0.15, 0.5, 0.1], [0.4, 0.9, 0.5]),
    ([0.5, 0.55, 0.5], [0.8, 0.6, 2.0]),
];
/// The spots are drawn together into this fraction of each side, so that a pattern fills the domain only
/// if it spreads.
const SEEDED: f64 = 0.6;
/// The sides of a lattice's box in one, two and three dimensions, in radii.
const BOXES: [&[f64]; 3] = [&[2.0], &[1.905, 3.299], &[2.031; 3]];
/// There is a single spot unless the domain is this many times as wide as a spot's radius.
const ROOM_FOR_SEVERAL: f64 = 16.0;
/// A band bends by this fraction of the domain, so that one that can zigzag or break does so soon.
const BEND: f64 = 0.02;
/// The end of a broken band fades over this many times the spacing that resolves it.
const FADE: f64 = 4.0;

/// What gave a cell's field under `--start search`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum FoundFrom {
    Noise,
    Bump,
    Wave,
    Front,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Layout {
    /// The profile is a function of the distance from the nearest of a few centres.
    Spots,
    /// The same with more spots, of many sizes and shapes.
    Scatter,
    /// The same with a single spot, whose species are displaced by the structure's `lags`.
    MovingSpot,
    /// The same with centres on a hexagonal lattice, or in a solid on a body-centred one. Each has about
    /// the area or the volume of a disc or a ball of the structure's radius.
    Lattice,
    /// Stripes across x, twice the radius apart, with the profile on each side of a crest.
    Stripes,
    /// The profile runs along x, and the band across the whole domain.
    Band,
    /// The same across half of the domain. The free ends of a wave curl into spirals.
    BrokenBand,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Nucleus {
    pub found_from: FoundFrom,
    /// The uniform state around it.
    pub background: Vec<f64>,
    /// Without this, the start is the background with noise.
    pub structure: Option<Structure>,
}

/// A structure on a background, and the scales that it has shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Structure {
    pub layout: Layout,
    /// Whether it travels towards the end of its profile.
    pub is_wave: bool,
    /// Whether its `spacing` needs forward Euler to keep the concentrations positive.
    #[serde(default)]
    pub needs_euler: bool,
    /// Each species less its background, at the points `(i + 1/2) step`. It is 0 beyond them.
    pub profile: Vec<Vec<f64>>,
    pub step: f64,
    /// How far each species is displaced towards lower x, if any is.
    #[serde(default)]
    pub lags: Vec<f64>,
    /// The distance at which a spot has fallen to half of its height, or at which it meets the next one
    /// of a lattice.
    pub radius: f64,
    /// The mesh spacing that resolves it, and the length of a domain with room for its pattern.
    pub spacing: f64,
    pub length: f64,
    /// The sampling interval, and the fastest rate of the reaction within it.
    pub interval: f64,
    pub stiffness: f64,
}

impl Nucleus {
    pub fn field(&self, grid: &Grid) -> Field {
        let mut field = Field::uniform(grid.mesh, &self.background);
        let Some(structure) = &self.structure else { return field };
        let (points, axes) =
            (grid.mesh.points(), (0..3).filter(|&axis| grid.mesh.sides()[axis] > 1));
        let sides: Vec<_> = axes.clone().map(|axis| grid.sides()[axis]).collect();
        // A band has two ends along x if that has walls.
        let has_walls = axes.clone().next().is_some_and(|axis| grid.boundary[axis].has_walls());
        for point in 0..points {
            let position: Vec<_> = axes.clone().map(|axis| grid.position(point)[axis]).collect();
            let unmoved = structure.place(&position, &sides, has_walls);
            for (species, rises) in structure.profile.iter().enumerate() {
                let (place, weight) = structure.lags.get(species).map_or(unmoved, |lag| {
                    let ahead = [&[position[0] + lag], &position[1..]].concat();
                    structure.place(&ahead, &sides, has_walls)
                });
                field.values[species * points + point] +=
                    weight * interpolated(rises, place / structure.step);
            }
        }
        field
    }
}

impl Structure {
    /// Whether it is a guess, which did not survive on a line or a radius.
    pub fn is_tentative(&self) -> bool {
        matches!(self.layout, Layout::Scatter | Layout::MovingSpot)
    }

    /// The place in the profile that a point at `position` shows, and the weight with which it does.
    fn place(&self, position: &[f64], sides: &[f64], has_walls: bool) -> (f64, f64) {
        match self.layout {
            Layout::Spots | Layout::Scatter | Layout::MovingSpot => {
                (self.distance_to_spots(position, sides, has_walls), 1.0)
            }
            Layout::Lattice => (self.distance_to_lattice(position, sides), 1.0),
            Layout::Stripes => (self.distance_to_lattice(&position[..1], &sides[..1]), 1.0),
            Layout::Band | Layout::BrokenBand => self.place_in_band(position, sides, has_walls),
        }
    }

    fn distance_to_spots(&self, position: &[f64], sides: &[f64], has_walls: bool) -> f64 {
        let count = match self.layout {
            Layout::Scatter => SPOTS.len(),
            Layout::Spots if sides.iter().all(|&side| side > ROOM_FOR_SEVERAL * self.radius) => 3,
            _ => 1,
        };
        let distance = |(centre, stretch): &([f64; 3], [f64; 3])| {
            let square = |axis: usize| {
                let gap =
                    (position[axis] - (0.5 + SEEDED * (centre[axis] - 0.5)) * sides[axis]).abs();
                let gap = if has_walls { gap } else { gap.min(sides[axis] - gap) };
                (gap / stretch[axis]).powi(2)
            };
            (0..sides.len()).map(square).sum::<f64>().sqrt()
        };
        SPOTS[..count].iter().map(distance).fold(f64::INFINITY, f64::min)
    }

    /// The lattice has a centre at each corner of a box and, unless it is on a line, one in the middle.
    /// The box is stretched so that a whole number of them fills the domain.
    fn distance_to_lattice(&self, position: &[f64], sides: &[f64]) -> f64 {
        let distance = |shift: f64| {
            let square = |(axis, usual): (usize, &f64)| {
                let period = sides[axis] / (sides[axis] / (usual * self.radius)).round().max(1.0);
                let phase = position[axis] / period + shift;
                ((phase - phase.round()) * period).powi(2)
            };
            BOXES[sides.len() - 1].iter().enumerate().map(square).sum::<f64>().sqrt()
        };
        let nearest =
            if sides.len() > 1 { distance(0.0).min(distance(0.5)) } else { distance(0.0) };
        nearest.min(self.radius - self.step / 2.0)
    }

    fn place_in_band(&self, position: &[f64], sides: &[f64], has_walls: bool) -> (f64, f64) {
        // A wave's head, which is the end of the profile, lies inside the domain even if its tail does not.
        let extent = self.step * self.profile[0].len() as f64;
        let offset = (sides[0] - extent) / 2.0;
        let place =
            position[0] - if self.is_wave { offset.min(0.9 * sides[0] - extent) } else { offset };
        let (Some(&across), Some(&width)) = (position.get(1), sides.get(1)) else {
            return (if place < 0.0 { f64::INFINITY } else { place }, 1.0);
        };
        let angle = TAU * across / width;
        let place = place + BEND * sides[0] * (angle.sin() + (3.0 * angle).cos()) / 2.0;
        // Between walls, a band from a wall to the middle has one free end, and so makes one spiral.
        let inside = match self.layout {
            Layout::BrokenBand if has_walls => 0.5 * width - across,
            Layout::BrokenBand => 0.25 * width - (across - 0.5 * width).abs(),
            _ => f64::INFINITY,
        };
        (
            if place < 0.0 { f64::INFINITY } else { place },
            0.5 + 0.5 * (2.0 * inside / (FADE * self.spacing)).tanh(),
        )
    }
}

/// Interpolates linearly between `values` at the places `i + 1/2`, with zeros after the last.
fn interpolated(values: &[f64], place: f64) -> f64 {
    let place = (place - 0.5).clamp(0.0, values.len() as f64);
    let at = |index: usize| values.get(index).copied().unwrap_or(0.0);
    at(place as usize) * (1.0 - place.fract()) + at(place as usize + 1) * place.fract()
}
