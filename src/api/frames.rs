//! Labelling frames from any simulator.

use super::error::refuse;
use super::{Error, Record, Result};
use crate::domain::{Boundary, Mesh};
use crate::examine::{self, Examination, Species};

/// One species at one time or several, to be labelled as `feedkill classify` does.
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
    /// One frame after another, with x varying fastest, on a periodic mesh of so many points along
    /// x, y and z. Spots are the maxima.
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

    /// The time from one frame to the next, which is needed if there are several.
    #[must_use]
    pub fn interval(self, time: f64) -> Self {
        Self { interval: Some(time), ..self }
    }

    /// That of the domain along x. Without it, lengths are in mesh spacings.
    #[must_use]
    pub fn length(self, length: f64) -> Self {
        Self { length: Some(length), ..self }
    }

    /// Says that the domain is closed, and not periodic.
    #[must_use]
    pub fn between_walls(self) -> Self {
        Self { has_walls: true, ..self }
    }

    /// Says that this is Gray-Scott's u, whose spots are its minima.
    #[must_use]
    pub fn of_gray_scott(self) -> Self {
        Self { is_gray_scotts_u: true, ..self }
    }

    /// The labels and the features, as `feedkill classify --json` gives them.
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
