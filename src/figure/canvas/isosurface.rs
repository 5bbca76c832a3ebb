//! A solid as a picture: the surface of its lesser phase, found along a ray from each pixel.

use nalgebra::Vector3;
use rayon::prelude::*;

use super::palette::{Colour, WHITE};
use super::raster::{Look, Raster};
use crate::domain::{Field, Mesh};
use crate::measure::{FLAT_RANGE, range, threshold};

/// In mesh spacings, from the corner of the domain.
type Point = Vector3<f32>;

/// The way to the eye. It is off every diagonal, along which a lattice would hide behind itself.
const EYE: Point = Point::new(0.44, -0.79, 0.42);
/// The way to the lamp, which is above the eye and to its left.
const LAMP: Point = Point::new(-0.05, -0.62, 0.78);
/// In mesh spacings.
const STRIDE: f32 = 0.8;
/// The far corner has this much less light than the faces, which parts what is near from what is behind.
const DUSK: f32 = 0.75;
/// A picture with fewer pixels a side than this takes four rays for each.
const SMOOTHED_BELOW: usize = 320;
const EDGE: Colour = [0x90; 3];

pub(crate) struct Isosurface<'a> {
    look: &'a Look,
    mesh: Mesh,
    values: Vec<f32>,
    /// `None` for a flat field, which is drawn as a block.
    pub level: Option<f32>,
    /// Whether the solid part is where the values are below the level.
    pub is_low: bool,
    /// The colour of the surface, which is that of the mean value within it.
    paint: Colour,
}

impl<'a> Isosurface<'a> {
    pub fn of(field: &Field, look: &'a Look) -> Self {
        let values = field.narrow(look.species);
        let ([low, high], (level, means)) = (range(&values), threshold(&values));
        let has_shapes =
            field.is_finite() && high - low >= FLAT_RANGE * (look.range[1] - look.range[0]);
        let is_low = 2 * values.iter().filter(|&&value| value < level).count() < values.len();
        let paint = look.colour(means[usize::from(!is_low)] as f32);
        Self { look, mesh: field.mesh, values, level: has_shapes.then_some(level), is_low, paint }
    }

    /// The whole domain, as large as fits, with z upwards.
    pub fn draw(&self, size: Mesh) -> Raster {
        let (eye, sides) = (EYE.normalize(), self.sides());
        let right = Point::z().cross(&eye).normalize();
        let down = right.cross(&eye);
        let spans = [(right, size.nx), (down, size.ny)]
            .map(|(way, pixels)| way.abs().dot(&sides) / pixels as f32);
        let pixel = 1.03 * spans[0].max(spans[1]);
        let rays = Mesh::square(if size.longest() < SMOOTHED_BELOW { 2 } else { 1 });
        let line = pixel * (size.longest() as f32 / 500.0).max(0.5);
        let colour = |point: usize| {
            let [x, y, _] = size.place(point);
            let through = |[east, south, _]: [usize; 3]| {
                let offset = |index: usize, ray: usize, len: usize| {
                    pixel * (index as f32 + (ray as f32 + 0.5) / rays.nx as f32 - len as f32 / 2.0)
                };
                let aside = right * offset(x, east, size.nx) + down * offset(y, south, size.ny);
                Point::from(self.seen(sides / 2.0 + aside, -eye, line).map(f32::from))
            };
            let mean = rays.places().map(through).sum::<Point>() / rays.points() as f32;
            mean.map(|channel| channel as u8).into()
        };
        Raster { size, pixels: (0..size.points()).into_par_iter().map(colour).collect() }
    }

    fn sides(&self) -> Point {
        self.mesh.sides().map(|len| len as f32).into()
    }

    /// What a ray meets. The domain's edges are lines of the width `line`.
    fn seen(&self, origin: Point, way: Point, line: f32) -> Colour {
        let [first, second] =
            [Point::zeros(), self.sides()].map(|corner| (corner - origin).component_div(&way));
        let ((face, entry), exit) = (first.inf(&second).argmax(), first.sup(&second).min());
        if entry >= exit {
            return WHITE;
        }
        let at = |distance: f32| origin + way * distance;
        let is_on_edge = |point: Point| {
            point.inf(&(self.sides() - point)).iter().filter(|&&gap| gap < line).count() > 1
        };
        let mut before = (entry, self.excess(at(entry)));
        if before.1 > 0.0 {
            let normal = Point::ith(face, -way[face].signum());
            return shaded(self.look.colour(self.value(at(entry))), normal, 1.0);
        }
        if is_on_edge(at(entry)) {
            return EDGE;
        }
        while before.0 < exit {
            let distance = exit.min(before.0 + STRIDE);
            let excess = self.excess(at(distance));
            if excess > 0.0 {
                let hit = distance - (distance - before.0) * excess / (excess - before.1);
                let light = 1.0 - DUSK * ((hit - entry) / self.sides().norm()).sqrt();
                return shaded(self.paint, self.normal(at(hit)), light);
            }
            before = (distance, excess);
        }
        if is_on_edge(at(exit)) { EDGE } else { WHITE }
    }

    /// Positive within the solid part.
    fn excess(&self, point: Point) -> f32 {
        let sign = if self.is_low { -1.0 } else { 1.0 };
        self.level.map_or(1.0, |level| sign * (self.value(point) - level))
    }

    fn normal(&self, point: Point) -> Point {
        let fall = |axis: usize, _| {
            let step = Point::ith(axis, 0.75);
            self.excess(point - step) - self.excess(point + step)
        };
        Point::from_fn(fall).try_normalize(0.0).unwrap_or(EYE)
    }

    /// Interpolated linearly along each axis.
    fn value(&self, point: Point) -> f32 {
        let Mesh { nx, ny, nz } = self.mesh;
        let split = |position: f32, len: usize| {
            let position = (position - 0.5).clamp(0.0, len as f32 - 1.0);
            let before = (position as usize).min(len - 2);
            (before, position - before as f32)
        };
        let [(x, east), (y, north), (z, up)] =
            [split(point[0], nx), split(point[1], ny), split(point[2], nz)];
        let blend = |a: f32, b: f32, share: f32| a + share * (b - a);
        let in_row = |first: usize| blend(self.values[first], self.values[first + 1], east);
        let in_slice = |first: usize| blend(in_row(first), in_row(first + nx), north);
        let first = self.mesh.point([x, y, z]);
        blend(in_slice(first), in_slice(first + nx * ny), up)
    }
}

/// Blinn-Phong, with a second light at the eye so that outlines darken.
fn shaded(paint: Colour, normal: Point, light: f32) -> Colour {
    let facing = |way: Point| normal.dot(&way.normalize()).max(0.0);
    let diffuse = 0.25 + 0.45 * facing(LAMP) + 0.5 * facing(EYE);
    let highlight = 0.35 * facing(LAMP + EYE).powi(40);
    paint.map(|channel| (light * (f32::from(channel) * diffuse + 255.0 * highlight)) as u8)
}
