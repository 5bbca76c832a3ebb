//! Neighbours, offsets and gradients on a mesh with its boundary condition.

use std::borrow::Cow;
use std::sync::Arc;

use rustfft::num_complex::Complex64;

use crate::domain::{Boundaries, Mesh, Region};

/// The mesh, its spacing, its boundary, and the points inside its shape if it has one.
#[derive(Clone)]
pub(super) struct Space {
    pub mesh: Mesh,
    pub dx: f64,
    pub boundary: Boundaries,
    pub region: Option<Arc<Region>>,
}

/// The offset of `by` points along an axis.
pub(super) fn along(axis: usize, by: isize) -> [isize; 3] {
    std::array::from_fn(|other| if other == axis { by } else { 0 })
}

impl Space {
    #[inline(always)]
    pub fn is_inside(&self, point: usize) -> bool {
        self.region.as_ref().is_none_or(|region| region.inside[point])
    }

    /// The `values` of the points that are inside.
    pub fn select<'a, T: Copy>(&self, values: &'a [T]) -> Cow<'a, [T]> {
        self.region.as_ref().map_or(values.into(), |region| region.select(values).into())
    }

    /// Tells whether a point is inside, and more than this many `steps` from any that is not.
    pub fn deeper_than(&self, steps: u32) -> impl Fn(usize) -> bool {
        let depths = self.region.as_ref().map(|region| region.depths());
        move |point| depths.is_none_or(|depths| depths[point] > steps)
    }

    /// The least width of the box or, if that is less, the greatest of the shape, in mesh spacings.
    pub fn width(&self) -> usize {
        let deepest = self.region.iter().flat_map(|region| region.depths()).max();
        let sides = self.mesh.sides().into_iter().filter(|&len| len > 1);
        sides.chain(deepest.map(|&it| 2 * it as usize)).fold(self.mesh.longest(), usize::min)
    }

    /// Whether an axis with more than one point is periodic.
    pub fn is_periodic(&self, axis: usize) -> bool {
        !self.boundary[axis].has_walls() && self.mesh.sides()[axis] > 1
    }

    /// The number of the point at `place + step`, or `None` if a wall lies between or the point is
    /// outside. Each component of `step` is -1, 0 or 1.
    #[inline(always)]
    pub fn neighbour(&self, place: [usize; 3], step: [isize; 3]) -> Option<usize> {
        self.in_box(place, step).filter(|&point| self.is_inside(point))
    }

    #[inline(always)]
    fn in_box(&self, place: [usize; 3], step: [isize; 3]) -> Option<usize> {
        let sides = self.mesh.sides();
        let [x, y, z] = [
            place[0].wrapping_add_signed(step[0]),
            place[1].wrapping_add_signed(step[1]),
            place[2].wrapping_add_signed(step[2]),
        ];
        if x < sides[0] && y < sides[1] && z < sides[2] {
            return Some(self.mesh.point([x, y, z]));
        }
        let index = |axis: usize| match place[axis].wrapping_add_signed(step[axis]) {
            inside if inside < sides[axis] => Some(inside),
            _ if !self.is_periodic(axis) => None,
            _ => Some(if step[axis] < 0 { sides[axis] - 1 } else { 0 }),
        };
        Some(self.mesh.point([index(0)?, index(1)?, index(2)?]))
    }

    /// [`Self::neighbour`] in two dimensions.
    #[inline(always)]
    pub fn beside(&self, x: usize, y: usize, (east, north): (isize, isize)) -> Option<usize> {
        self.neighbour([x, y, 0], [east, north, 0])
    }

    /// The displacement between two positions in a plane, as `x + i y`. A periodic boundary uses
    /// the nearest image.
    pub fn offset(&self, from: [f64; 2], to: [f64; 2]) -> Complex64 {
        let shortest = |axis: usize, len: f64| match to[axis] - from[axis] {
            offset if self.boundary[axis].has_walls() => offset,
            offset => offset - len * (offset / len).round(),
        };
        Complex64::new(shortest(0, self.mesh.nx as f64), shortest(1, self.mesh.ny as f64))
    }

    /// The indices (x, y) of every point of a two-dimensional mesh.
    pub fn points(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        self.mesh.places().map(|[x, y, _]| (x, y))
    }

    /// The values at the two neighbours of `place` along an axis. The field is reflected at a wall.
    #[inline]
    pub fn either_side(&self, u: &[f32], place: [usize; 3], axis: usize) -> [f32; 2] {
        let value =
            |by| u[self.neighbour(place, along(axis, by)).unwrap_or(self.mesh.point(place))];
        [value(-1), value(1)]
    }

    /// The gradient of `u` at every point by central differences, with lengths in mesh spacings. It is
    /// 0 outside a shape.
    pub fn gradient(&self, u: &[f32]) -> Vec<[f32; 3]> {
        if self.region.is_some() {
            let at = |(point, place)| {
                [0, 1, 2].map(|axis| {
                    let [before, after] = self.either_side(u, place, axis);
                    if self.is_inside(point) { (after - before) / 2.0 } else { 0.0 }
                })
            };
            return self.mesh.places().enumerate().map(at).collect();
        }
        let (nx, mut gradient) = (self.mesh.nx, Vec::with_capacity(u.len()));
        for (row, place) in u.chunks(nx).zip((Mesh { nx: 1, ..self.mesh }).places()) {
            let beside = |axis, by| {
                self.neighbour(place, along(axis, by)).map_or(row, |first| &u[first..][..nx])
            };
            let [south, north, below, above] =
                [beside(1, -1), beside(1, 1), beside(2, -1), beside(2, 1)];
            gradient.extend((0..nx).map(|x| {
                let [west, east] = match (1..nx - 1).contains(&x) {
                    true => [row[x - 1], row[x + 1]],
                    false => self.either_side(u, [x, place[1], place[2]], 0),
                };
                [(east - west) / 2.0, (north[x] - south[x]) / 2.0, (above[x] - below[x]) / 2.0]
            }));
        }
        gradient
    }
}

/// A field is faded out over about this many points next to the rim of a shape.
const TAPER: u32 = 3;

impl Space {
    /// Applies the filter [1 2 1] / 4 along each axis.
    pub fn smoothed(&self, u: &[f32]) -> Vec<f32> {
        (0..3).fold(u.to_vec(), |values, axis| {
            let blend = |(place, own): ([usize; 3], &f32)| {
                let [before, after] = self.either_side(&values, place, axis);
                own.midpoint(before.midpoint(after))
            };
            self.mesh.places().zip(&values).map(blend).collect()
        })
    }

    /// The field whose spectrum stands for that of `u`. In a shape it is `u` minus its mean, under a
    /// window that falls smoothly to 0 at the rim, since a jump there would fill the short waves.
    pub fn windowed<'a>(&self, u: &'a [f32]) -> Cow<'a, [f32]> {
        let Some(region) = &self.region else { return u.into() };
        let is_deep = self.deeper_than(TAPER.min((self.width() as u32 / 4).saturating_sub(1)));
        let (whole, core) =
            (Self { region: None, ..self.clone() }, (0..u.len()).map(|it| f32::from(is_deep(it))));
        let window = (0..TAPER).fold(Vec::from_iter(core), |window, _| whole.smoothed(&window));
        let mean =
            (region.select(u).into_iter().map(f64::from).sum::<f64>() / region.count as f64) as f32;
        u.iter().zip(window).map(|(u, weight)| (u - mean) * weight).collect()
    }
}

/// The square of a gradient's length.
pub(super) fn squared(&[x, y, z]: &[f32; 3]) -> f64 {
    f64::from(x * x + y * y + z * z)
}
