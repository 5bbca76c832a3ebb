//! Draws a three-dimensional field by ray casting the isosurface that encloses its minority phase.

use nalgebra::Vector3;
use rayon::prelude::*;

use super::palette::{Colour, WHITE};
use super::raster::{FieldStyle, Raster};
use crate::domain::{Field, Mesh};
use crate::measure::{Analyser, FLAT_RANGE, range, threshold};

/// A position or a direction. Positions are in mesh spacings from the corner of the domain.
type Vec3f = Vector3<f32>;

/// The direction towards the viewer. It avoids the diagonals, along which the objects of a lattice
/// would hide one another.
const EYE: Vec3f = Vec3f::new(0.44, -0.79, 0.42);
/// The direction towards the light, which is above the viewer and to the left.
const LAMP: Vec3f = Vec3f::new(-0.05, -0.62, 0.78);
/// The distance between samples along a ray, in mesh spacings.
const RAY_STEP: f32 = 0.8;
/// As a depth cue, the light is reduced by this fraction at the far corner of the domain.
const DEPTH_FADE: f32 = 0.75;
/// A picture with fewer pixels per side than this is antialiased with four rays per pixel.
const SMOOTHED_BELOW: usize = 320;
const EDGE: Colour = [0x90; 3];
const SILHOUETTE: Colour = [0xe4; 3];

pub(crate) struct Isosurface<'a> {
    look: &'a FieldStyle,
    mesh: Mesh,
    values: Vec<f32>,
    /// For a shape, a smooth field that is above 1/2 inside it.
    mask: Option<Vec<f32>>,
    /// `None` for a flat field, which is drawn as a block.
    pub level: Option<f32>,
    /// Whether the solid part is where the values are below the level.
    pub is_low: bool,
    /// The colour of the surface, which is that of the mean value within it.
    paint: Colour,
}

impl<'a> Isosurface<'a> {
    pub fn of(field: &Field, look: &'a FieldStyle) -> Self {
        let (region, mut values) = (look.region(field), field.narrow(look.species));
        let inside = field.within(region.as_ref());
        let own = inside.narrow(look.species);
        let ([low, high], (level, means)) = (range(&own), threshold(&own));
        let has_surface =
            inside.is_finite() && high - low >= FLAT_RANGE * (look.range[1] - look.range[0]);
        let is_low = 2 * own.iter().filter(|&&value| value < level).count() < own.len();
        let paint = look.colour(if has_surface { means[usize::from(!is_low)] } else { low } as f32);
        region.iter().for_each(|region| region.extend(&mut values));
        let mask = region.map(|it| {
            Analyser::new(it.mesh, 1.0, it.boundary)
                .without_grain(it.inside.iter().map(|&it| it.into()).collect())
        });
        Self {
            look,
            mesh: field.mesh,
            mask,
            values,
            level: has_surface.then_some(level),
            is_low,
            paint,
        }
    }

    /// Draws the whole domain as large as fits, with z pointing up.
    pub fn draw(&self, size: Mesh) -> Raster {
        let (eye, sides) = (EYE.normalize(), self.sides());
        let right = Vec3f::z().cross(&eye).normalize();
        let down = right.cross(&eye);
        let spans = [(right, size.nx), (down, size.ny)]
            .map(|(direction, pixels)| direction.abs().dot(&sides) / pixels as f32);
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
                Vec3f::from(self.trace(sides / 2.0 + aside, -eye, line).map(f32::from))
            };
            let mean = rays.places().map(through).sum::<Vec3f>() / rays.points() as f32;
            mean.map(|channel| channel as u8).into()
        };
        Raster { size, pixels: (0..size.points()).into_par_iter().map(colour).collect() }
    }

    fn sides(&self) -> Vec3f {
        self.mesh.sides().map(|len| len as f32).into()
    }

    /// Returns the colour of the first thing that a ray hits. The domain's edges are drawn as lines
    /// of width `line`.
    fn trace(&self, origin: Vec3f, direction: Vec3f, line: f32) -> Colour {
        let [first, second] = [Vec3f::zeros(), self.sides()]
            .map(|corner| (corner - origin).component_div(&direction));
        let ((face, entry), exit) = (first.inf(&second).argmax(), first.sup(&second).min());
        if entry >= exit {
            return WHITE;
        }
        let at = |distance: f32| origin + direction * distance;
        let is_on_edge = |point: Vec3f| {
            point.inf(&(self.sides() - point)).iter().filter(|&&gap| gap < line).count() > 1
        };
        let mut before = (entry, self.excess(at(entry)));
        if before.1 > 0.0 {
            let normal = Vec3f::ith(face, -direction[face].signum());
            return shaded(self.look.colour(self.value(at(entry))), normal, 1.0);
        }
        if is_on_edge(at(entry)) {
            return EDGE;
        }
        while before.0 < exit {
            let distance = exit.min(before.0 + RAY_STEP);
            let excess = self.excess(at(distance));
            if excess > 0.0 {
                let hit = distance - (distance - before.0) * excess / (excess - before.1);
                let light = 1.0 - DEPTH_FADE * ((hit - entry) / self.sides().norm()).sqrt();
                return shaded(self.paint, self.normal(at(hit)), light);
            }
            before = (distance, excess);
        }
        // The silhouette of a shape shows as a pale ground behind the pattern.
        let mut steps =
            (0..((exit - entry) / RAY_STEP) as u32).map(|step| at(entry + RAY_STEP * step as f32));
        match &self.mask {
            _ if is_on_edge(at(exit)) => EDGE,
            Some(mask) if steps.any(|point| self.interpolated(mask, point) > 0.5) => SILHOUETTE,
            _ => WHITE,
        }
    }

    /// The difference between the field and the isosurface's level, signed to be positive inside.
    fn excess(&self, point: Vec3f) -> f32 {
        let sign = if self.is_low { -1.0 } else { 1.0 };
        let own = self.level.map_or(1.0, |level| {
            sign * (self.value(point) - level) / (self.look.range[1] - self.look.range[0]) as f32
        });
        self.mask.as_ref().map_or(own, |mask| own.min(self.interpolated(mask, point) - 0.5))
    }

    fn normal(&self, point: Vec3f) -> Vec3f {
        let fall = |axis: usize, _| {
            let step = Vec3f::ith(axis, 0.75);
            self.excess(point - step) - self.excess(point + step)
        };
        Vec3f::from_fn(fall).try_normalize(0.0).unwrap_or(EYE)
    }

    fn value(&self, point: Vec3f) -> f32 {
        self.interpolated(&self.values, point)
    }

    /// Interpolates `values` trilinearly.
    fn interpolated(&self, values: &[f32], point: Vec3f) -> f32 {
        let Mesh { nx, ny, nz } = self.mesh;
        let split = |position: f32, len: usize| {
            let position = (position - 0.5).clamp(0.0, len as f32 - 1.0);
            let before = (position as usize).min(len - 2);
            (before, position - before as f32)
        };
        let [(x, east), (y, north), (z, up)] =
            [split(point[0], nx), split(point[1], ny), split(point[2], nz)];
        let blend = |a: f32, b: f32, share: f32| a + share * (b - a);
        let in_row = |first: usize| blend(values[first], values[first + 1], east);
        let in_slice = |first: usize| blend(in_row(first), in_row(first + nx), north);
        let first = self.mesh.point([x, y, z]);
        blend(in_slice(first), in_slice(first + nx * ny), up)
    }
}

/// Blinn-Phong, with a second light at the eye so that outlines darken.
fn shaded(paint: Colour, normal: Vec3f, light: f32) -> Colour {
    let facing = |direction: Vec3f| normal.dot(&direction.normalize()).max(0.0);
    let diffuse = 0.25 + 0.45 * facing(LAMP) + 0.5 * facing(EYE);
    let highlight = 0.35 * facing(LAMP + EYE).powi(40);
    paint.map(|channel| (light * (f32::from(channel) * diffuse + 255.0 * highlight)) as u8)
}
