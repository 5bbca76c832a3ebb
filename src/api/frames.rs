//! Classification of snapshots from any simulator.

use super::error::refuse;
use super::{Error, Record, Result};
use crate::domain::{Boundary, Mesh};
use crate::examine::{self, Examination, Species};

/// Snapshots of one species at one or more times, to be labelled as `feedkill classify` does.
///
/// ```
/// let wave = |point: usize| (std::f64::consts::TAU * (point % 96) as f64 / 16.0).cos();
/// let values: Vec<f64> = (0..96 * 96).map(wave).collect();
///
/// let found = feedkill::Frames::new(&values, [96, 96, 1]).length(6.0).classify()?;
/// assert_eq!(found.text("pattern"), Some("stripes"));
/// assert!((found.number("wavelength").unwrap() - 1.0).abs() < 0.01);
/// # Ok::<(), feedkill::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Frames<'a> {
    values: &'a [f64],
    mesh: [usize; 3],
    interval: Option<f64>,
    length: Option<f64>,
    has_walls: bool,
    is_gray_scotts_u: bool,
}

impl<'a> Frames<'a> {
    /// Takes consecutive frames from `values`, with x varying fastest. `mesh` is the number of
    /// points along x, y and z. By default, the domain is periodic and spots are maxima.
    pub fn new(values: &'a [f64], mesh: [usize; 3]) -> Self {
        Self {
            values,
            mesh,
            interval: None,
            length: None,
            has_walls: false,
            is_gray_scotts_u: false,
        }
    }

    /// Sets the time between consecutive frames, which is required if there are several.
    #[must_use]
    pub fn interval(self, time: f64) -> Self {
        Self { interval: Some(time), ..self }
    }

    /// Sets the length of the domain along x. Without it, lengths are in mesh spacings.
    #[must_use]
    pub fn length(self, length: f64) -> Self {
        Self { length: Some(length), ..self }
    }

    /// Declares that the domain has zero-flux (Neumann) boundaries instead of periodic ones.
    #[must_use]
    pub fn between_walls(self) -> Self {
        Self { has_walls: true, ..self }
    }

    /// Declares that the values are the species u of the Gray-Scott model, whose spots are minima.
    #[must_use]
    pub fn of_gray_scott(self) -> Self {
        Self { is_gray_scotts_u: true, ..self }
    }

    /// Returns the labels and the measured features, as `feedkill classify --json` prints them.
    pub fn classify(&self) -> Result<Record> {
        let (count, sides) = (self.values.len(), self.mesh);
        let points = sides.into_iter().fold(1, usize::saturating_mul);
        if count == 0 || !count.is_multiple_of(points) {
            refuse!("{count} values are no whole number of frames of {sides:?} points");
        }
        if sides[2] > 1 && sides.contains(&1) {
            refuse!("the mesh {sides:?} is flat; put its long sides first");
        }
        if self.values.iter().any(|&value| !(value as f32).is_finite()) {
            refuse!("the frames hold a value that is not finite in float32");
        }
        if count > points && self.interval.is_none() {
            refuse!("there are {} frames; give the interval between them", count / points);
        }
        if self.interval.into_iter().chain(self.length).any(|it| !(it > 0.0 && it.is_finite())) {
            refuse!("the interval and the length must be positive numbers");
        }
        let is_double = self.values.iter().any(|&value| f64::from(value as f32) != value);
        let frames = examine::Frames::of_values(self.values.to_vec(), Mesh::from(sides), is_double);
        let examination = Examination {
            frame_dt: self.interval,
            length: self.length,
            boundary: self.has_walls.then_some(Boundary::Neumann),
            species: self.is_gray_scotts_u.then_some(Species::U),
            invert: false,
        };
        Ok(Record(examination.of(frames, "the array").map_err(Error)?.to_json()))
    }
}
