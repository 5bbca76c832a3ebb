//! Profiles: what is known about one particular model beyond its equations.
//!
//! A model's file names its profile. The rest of the code asks the profile, and never which model it
//! has. A model without one gets everything from its equations alone.

mod starts;
mod theory;

use crate::classify::{Outcome, Regime};
use crate::domain::Grid;
use crate::measure::Peaks;
pub(crate) use starts::{NamedStart, Painter};
pub(crate) use theory::{ClosedForms, MapCurves, NamedThreshold, RegionMap};

/// The two parameters that span a profile's map. The first runs up, and the second across.
pub(crate) const MAP_AXES: [usize; 2] = [0, 1];

/// A place on that map, as the values of those two parameters.
pub(crate) type MapPlace = [f64; 2];

pub(crate) struct Profile {
    /// The value of `profile` in a model's file, and the name of the built-in model that has it.
    pub name: &'static str,
    /// The model's name in the title of a figure.
    pub title: &'static str,
    /// The model's first parameters, none of which may be negative.
    pub parameters: &'static [NamedParameter],
    /// The diffusivity whose square root sets the size of its patterns.
    pub sizing_diffusivity: usize,
    /// The first is the default. Each cell takes its numerics from one of these, and chooses none.
    pub protocols: &'static [Protocol],
    pub presets: &'static [Preset],
    pub starts: &'static [NamedStart],
    pub spatial_map: SpatialMap,
    /// The species on which its regimes are defined, and which is drawn.
    pub measured: usize,
    /// The species whose maxima are the spots.
    pub activator: usize,
    /// The unit in which the measured species' features are given.
    pub unit: f64,
    /// The values of the measured species that the colours of a field span.
    pub colour_range: [f64; 2],
    /// The values of the species where a picture that serves as a start is black, and white.
    pub picture_levels: [&'static [f64]; 2],
    /// The names of its base state and of the state around its spots, as the columns have them.
    pub base_state: &'static str,
    pub ground_state: &'static str,
    /// The author of the published map.
    pub author: &'static str,
    /// The labelled points of the published map, with which a run is compared.
    pub published: fn() -> &'static [PublishedPoint],
    /// The range of each parameter in a figure of those points.
    pub published_range: [[f64; 2]; 2],
    pub theory: &'static dyn ClosedForms,
}

impl Profile {
    /// Which of the measured species' values its spots have.
    pub fn peaks(&self) -> Peaks {
        if self.measured == self.activator { Peaks::High } else { Peaks::Low }
    }

    /// The published point that these parameters lie on, if there is one.
    pub fn published_at(&self, values: &[f64]) -> Option<&'static PublishedPoint> {
        (self.published)().iter().find(|point| values.starts_with(&point.place))
    }
}

impl std::fmt::Debug for Profile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.name)
    }
}

pub(crate) struct NamedParameter {
    pub name: &'static str,
    /// Its short form: a flag, a key of a spec, and a heading in a list of points.
    pub flag: &'static str,
    /// The label of its axis in a figure.
    pub label: &'static str,
}

/// A published numerical set-up. A regime holds for one of these, and not for the parameters alone.
#[derive(Debug)]
pub(crate) struct Protocol {
    pub name: &'static str,
    pub grid: Grid,
    /// Its values of the named parameters that follow the two of the map.
    pub values: &'static [f64],
    pub dt: f64,
    pub time: f64,
    pub start: &'static str,
    /// The length by which the shapes of the named starts are sized.
    pub start_size: f64,
    /// Advice for a user whose time step is unstable because a diffusivity has this value.
    pub pitfall: Option<(f64, &'static str)>,
}

/// A popular place on the map, with a start, a seed and a time that show its pattern.
#[derive(Debug)]
pub(crate) struct Preset {
    pub name: &'static str,
    pub place: MapPlace,
    pub start: &'static str,
    pub seed: u64,
    pub time: f64,
}

/// The defaults of the one domain across which the two parameters of the map vary.
pub(crate) struct SpatialMap {
    /// The least and the greatest value of each.
    pub ends: [[f64; 2]; 2],
    /// Its mesh points along a side.
    pub side: usize,
    pub start: &'static str,
    pub time: f64,
}

pub(crate) struct PublishedPoint {
    pub place: MapPlace,
    pub label: Regime,
    /// The labels that can be defended, of which there are several only at a disputed point.
    pub accepted: Vec<Regime>,
}

impl PublishedPoint {
    pub fn accepts(&self, outcome: Outcome) -> bool {
        matches!(outcome, Outcome::Regime(regime) if self.accepted.contains(&regime))
    }

    /// Its coordinates across and up a figure of the map.
    pub fn drawn_at(&self) -> [f64; 2] {
        [self.place[1], self.place[0]]
    }
}

impl Profile {
    /// The first two parameters as expressions that rise up and across the domain between `ends`.
    pub fn varying_in_space(&self, ends: [[f64; 2]; 2]) -> [(String, Option<String>); 2] {
        MAP_AXES.map(|axis| {
            let ([low, high], share) = (ends[axis], ["y/Ly", "x/Lx"][axis]);
            (self.parameters[axis].name.into(), Some(format!("{low} + ({high} - {low})*{share}")))
        })
    }

    /// The diffusion length at this value of the sizing diffusivity, as a multiple of the protocol's.
    pub fn relative_length(&self, protocol: &Protocol, diffusivity: f64) -> f64 {
        (diffusivity / protocol.values[self.sizing_diffusivity - MAP_AXES.len()]).sqrt()
    }
}
