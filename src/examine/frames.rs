//! Reading frames from elsewhere: an array from another simulator, or a picture.

use std::path::Path;
use std::sync::Arc;

use super::colours::{self, Reading};
use super::cropping::field_on_paper;
use crate::domain::{Boundary, Mesh, Region};
use crate::error::{Result, bad_input};
use crate::measure::{evenly_lit, range, wavelength_without_trend};
use crate::memory::check_memory;
use crate::spec::npy;
use crate::spec::picture::{Picture, is_picture};

/// Frames vary by no more than rounding if their range is under this share of their size: in
/// float32, where slow changes stall, and in float64.
const ROUNDING: [f64; 2] = [2e-5, 1e-10];
/// A picture is flat if its range is under this, or eight levels of 255.
const FAINTEST: f64 = 0.03;

/// Two axes are alike if the logarithms of their mean differences are closer than this.
const ALIKE_SLOPES: f64 = 0.3;

pub(crate) struct Frames {
    /// In the order (time, z, y, x).
    pub values: Vec<f64>,
    pub mesh: Mesh,
    /// A smaller range than this means nothing.
    pub resolution: f64,
    /// The picture that they were read from.
    pub picture: Option<Picture>,
    pub source: Source,
    /// The inside of their shape. The values outside are those of the nearest points inside.
    pub region: Option<Arc<Region>>,
}

/// What the values of some frames come from.
#[derive(PartialEq)]
pub(crate) enum Source {
    Numbers,
    Brightness,
    /// It says which colour map, and in which direction.
    Map(String),
    /// The colours follow no known map, and the values mean nothing.
    Unreadable,
}

impl Frames {
    /// `axes` is their order in an array, and `is_timed` says whether the time between frames is known.
    pub fn read(path: &Path, axes: Option<&str>, is_timed: bool) -> Result<Self> {
        if is_picture(path) {
            return Self::of_picture(path);
        }
        let (array, name) = (npy::Array::open(path)?, path.display());
        let shape = &array.shape;
        if !(1..=4).contains(&shape.len()) || shape.contains(&0) {
            return Err(bad_input!(
                "{name} has shape {shape:?}; save one species alone, as (time, y, x), (y, x) or (time, z, y, x)"
            ));
        }
        let order = axes.unwrap_or(["x", "yx", "tyx", "tzyx"][shape.len() - 1]).to_lowercase();
        let places = ['t', 'z', 'y', 'x'].map(|axis| order.find(axis));
        let found: Vec<_> = places.into_iter().flatten().collect();
        if order.len() != shape.len() || found.len() != shape.len() || places[3].is_none() {
            return Err(bad_input!(
                "--axes {order} does not fit the shape {shape:?} of {name}; name each axis once, with x and any of t, z and y"
            ));
        }
        let [count, nz, ny, nx] = places.map(|place| place.map_or(1, |axis| shape[axis]));
        if axes.is_none() && shape.len() == 2 && is_timed {
            log::warn!("{shape:?} is read as one frame; for a line in time, give --axes tx");
        }
        // A slice or a rod of a solid is a plane or a line.
        let mesh = match [nx, ny, nz] {
            [nx, 1, ny] | [1, nx, ny @ (2..)] => Mesh::plane(nx, ny),
            sides => sides.into(),
        };
        check_memory(
            (24 * count + 200) as f64 * mesh.points() as f64,
            "reading these frames",
            "save only the last few hundred",
        )?;
        let is_double = array.is_double;
        let shape = shape.clone();
        let frames =
            Self::of_values(array.read_transposed(&found)?, mesh, is_double).with_shape(path)?;
        if axes.is_none()
            && shape.len() == 3
            && count.min(ny).min(nx) > 1
            && frames.may_have_time_last()
        {
            return Err(bad_input!(
                "in {name}, of shape {shape:?}, time could be the first axis or the last; give --axes tyx or --axes yxt"
            ));
        }
        Ok(frames)
    }

    /// Whether the first two axes are more like each other than like the last, as the two sides of a
    /// plane are: in their lengths, or in the mean difference between neighbours.
    fn may_have_time_last(&self) -> bool {
        let Mesh { nx, ny, .. } = self.mesh;
        let [first, second, last] = [nx * ny, nx, 1].map(|stride| {
            let gaps = self.values.iter().zip(&self.values[stride..]).enumerate();
            // A pair that straddles the end of an axis is left out.
            let len = if stride == 1 {
                nx
            } else if stride == nx {
                ny
            } else {
                self.count()
            };
            let gaps = gaps
                .filter(|(index, _)| index / stride % len != len - 1)
                .map(|(_, (a, b))| (a - b).abs());
            gaps.clone().sum::<f64>() / gaps.count() as f64
        });
        let unlike = |a: f64, b: f64| (a / b).ln().abs();
        self.count() == ny && ny != nx
            || unlike(first, second) < ALIKE_SLOPES
                && unlike(second, last) > 3.0 * unlike(first, second) + ALIKE_SLOPES / 2.0
    }

    pub fn of_values(values: Vec<f64>, mesh: Mesh, is_double: bool) -> Self {
        let size = values.iter().fold(0.0, |size, value| value.abs().max(size));
        let resolution = ROUNDING[usize::from(is_double)] * size;
        Self { values, mesh, resolution, picture: None, source: Source::Numbers, region: None }
    }

    fn of_picture(path: &Path) -> Result<Self> {
        let (mut picture, name) = (Picture::open(path)?, path.display());
        if let Some(sides) = field_on_paper(&picture.colours(), picture.mesh()) {
            let part = picture.cropped(sides);
            let [low, high] = range(&part.brightness());
            // A part of one shade is a single large spot.
            if high - low > 3.0 * FAINTEST {
                log::info!(
                    "{name} is a picture on paper, of which {} pixels are read",
                    part.mesh()
                );
                picture = part;
            }
        }
        let (mesh, reading) = (picture.mesh(), colours::read(&picture.colours()));
        let source = match &reading {
            Some(Reading { method, .. }) => method.clone().map_or(Source::Brightness, Source::Map),
            None => Source::Unreadable,
        };
        if let Source::Map(method) = &source {
            log::info!("{name} is read {method}");
        }
        let shares = reading.map_or_else(|| picture.brightness(), |it| it.values);
        // What went through a colour map is a field, and has no lighting.
        let [low, high] = range(&shares);
        let is_lit =
            source == Source::Brightness && high - low > FAINTEST && mesh.dimensions() == 2;
        let even = is_lit
            .then(|| evenly_lit(&shares, mesh, wavelength_without_trend(&shares, mesh)?))
            .flatten();
        let values = even.unwrap_or(shares).into_iter().map(f64::from).collect();
        Ok(Self {
            values,
            mesh,
            resolution: FAINTEST,
            picture: Some(picture),
            source,
            region: None,
        })
    }

    /// Takes the points that are NaN in every frame for the outside of a shape, as in a stored field. Any other
    /// value that is not finite is an error.
    fn with_shape(mut self, path: &Path) -> Result<Self> {
        let inside = Vec::from_iter(self.last().iter().map(|it| !it.is_nan()));
        let outside = inside.iter().filter(|&&it| !it).count();
        let is_shape = self.mesh.dimensions() > 1
            && (inside.len().div_ceil(50)..inside.len()).contains(&outside);
        let is_faulty = |(value, &is_inside): (&f64, &bool)| match is_inside || !is_shape {
            true => !(*value as f32).is_finite(),
            false => !value.is_nan(),
        };
        if let count @ 1.. =
            self.values.iter().zip(inside.iter().cycle()).filter(|&it| is_faulty(it)).count()
        {
            return Err(bad_input!(
                "{} holds {count} values that are NaN or infinite in float32; give finite fields",
                path.display()
            ));
        }
        self.region =
            is_shape.then(|| Region::new(self.mesh, Boundary::Neumann.into(), inside).into());
        self.region.iter().for_each(|region| region.extend(&mut self.values));
        Ok(self)
    }

    pub fn count(&self) -> usize {
        self.values.len() / self.mesh.points()
    }

    pub fn last(&self) -> &[f64] {
        &self.values[self.values.len() - self.mesh.points()..]
    }

    /// The least and the greatest value of any frame.
    pub fn extremes(&self) -> [f64; 2] {
        [f64::min, f64::max].map(|pick| self.values.iter().copied().fold(f64::NAN, pick))
    }

    pub fn invert(&mut self) {
        let [low, high] = self.extremes();
        self.values.iter_mut().for_each(|value| *value = low + high - *value);
    }
}
