//! Labelling an array of frames from another simulator.

use std::path::Path;

use crate::classify::{Domain, Label, label};
use crate::domain::{Boundary, Mesh, narrowed};
use crate::error::{Result, bad_input};
use crate::gray_scott::SAMPLE_INTERVAL;
use crate::measure::{Analyser, Features, History};
use crate::spec::{npy, values};
use crate::sweep::check_memory;

/// The model keeps u between 0 and 1, and v not far above. Frames outside this are of something else.
const PLAUSIBLE: std::ops::RangeInclusive<f32> = -0.5..=1.5;
/// v comes near 0 and stays under 0.7. Where u comes near 0, it also comes near 1.
const LOW_OF_V: f32 = 0.1;
const HIGH_OF_V: f32 = 0.75;
/// The features are defined on u, for which 1 / (1 + this times v) stands in.
const DEPLETION: f32 = 6.0;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Species {
    U,
    V,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "For an array")]
pub(super) struct FrameFlags {
    /// The time between frames; needed for more than one
    #[arg(long, value_name = "T", value_parser = values::positive, allow_hyphen_values = true)]
    frame_dt: Option<f64>,
    /// The domain's length along x [default: lengths are in mesh spacings]
    #[arg(long, value_name = "L", value_parser = values::positive, allow_hyphen_values = true)]
    length: Option<f64>,
    /// The frames' boundary: periodic, neumann or dirichlet [default: periodic]
    #[arg(long, value_name = "KIND", value_parser = |name: &str| name.parse::<Boundary>().map_err(|_| "choose periodic, neumann or dirichlet"))]
    boundary: Option<Boundary>,
    /// What the frames hold [default: u]
    #[arg(long, value_enum, ignore_case = true)]
    species: Option<Species>,
    /// The order of the array's axes, such as yxt, or tx for a line [default: tyx, yx or x]
    #[arg(long, value_name = "ORDER")]
    axes: Option<String>,
}

impl FrameFlags {
    pub fn examine(&self, path: &Path) -> Result<(Features, Label)> {
        let (mut frames, mesh) = self.read(path)?;
        let low = frames.iter().copied().fold(f32::MAX, f32::min);
        let high = frames.iter().copied().fold(f32::MIN, f32::max);
        if let Some(value) = [low, high].into_iter().find(|value| !PLAUSIBLE.contains(value)) {
            return Err(bad_input!(
                "{} holds {value}, but u lies between 0 and 1; save u itself, unscaled",
                path.display()
            ));
        }
        if self.species == Some(Species::V) {
            frames.iter_mut().for_each(|v| *v = (1.0 + DEPLETION * v.abs()).recip());
        }
        let domain = Domain { mesh, length: self.length.unwrap_or(mesh.nx as f64) };
        let boundary = self.boundary.unwrap_or(Boundary::Periodic);
        let history =
            History::of_frames(&frames, mesh, self.frame_dt.unwrap_or(1.0), SAMPLE_INTERVAL);
        let features = Analyser::new(mesh, domain.length / mesh.nx as f64, boundary)
            .measure(&frames[frames.len() - mesh.points()..], &history);
        let label = label(&features, domain);
        let label = match self.species {
            Some(Species::V) => label.with_doubt("u is only estimated from v"),
            None if low < LOW_OF_V && high < HIGH_OF_V => label.abstain(format!(
                "the array looks like v (from {low:.2} to {high:.2}); give u, or say which it is with --species"
            )),
            _ => label,
        };
        Ok((features, label))
    }

    /// The values in the order (time, y, x).
    fn read(&self, path: &Path) -> Result<(Vec<f32>, Mesh)> {
        let (array, name) = (npy::Array::open(path)?, path.display());
        let shape = &array.shape;
        if !(1..=3).contains(&shape.len()) || shape.contains(&0) {
            return Err(bad_input!(
                "{name} has shape {shape:?}; save u alone, as (time, y, x) or (y, x)"
            ));
        }
        let order = self.axes.as_deref().unwrap_or(&"tyx"[3 - shape.len()..]).to_lowercase();
        let places = ['t', 'y', 'x'].map(|axis| order.find(axis));
        let axes: Vec<_> = places.into_iter().flatten().collect();
        if order.len() != shape.len() || axes.len() != shape.len() || places[2].is_none() {
            return Err(bad_input!(
                "--axes {order} does not fit the shape {shape:?} of {name}; name each axis once, with x and any of t and y"
            ));
        }
        let [count, ny, nx] = places.map(|place| place.map_or(1, |axis| shape[axis]));
        if self.axes.is_none() && count == ny && ny != nx && count > 1 {
            say!("warning: {shape:?} is read as (time, y, x); if time is last, give --axes yxt");
        }
        if self.axes.is_none() && shape.len() == 2 && self.frame_dt.is_some() {
            say!("warning: {shape:?} is read as one frame; for a line in time, give --axes tx");
        }
        if count > 1 && self.frame_dt.is_none() {
            return Err(bad_input!(
                "{name} holds {count} frames; give the time between them with --frame-dt"
            ));
        }
        let mesh = Mesh { nx, ny };
        check_memory(
            (16 * count + 200) as f64 * mesh.points() as f64,
            "reading these frames",
            "save only the last 5,000 time units",
        )?;
        Ok((narrowed(&array.read_transposed(&axes)?), mesh))
    }
}
