//! How the rim of a shape cuts the cells of a mesh. All lengths here are in mesh spacings.
//!
//! Every cell whose centre is inside has the same volume, so a closed shape conserves the plain sum of
//! a field. The rim enters in three ways:
//!
//! - A fixed value lies where the line to an outside neighbour crosses the rim, at the fraction theta
//!   of a spacing (Gibou, Fedkiw, Cheng and Kang, J. Comput. Phys. 176, 205, 2002).
//! - A flux enters through each face of the staircase in proportion to |n_i|, where n is the rim's true
//!   normal and i the face's axis. Those weights add up to the rim's true area.
//! - Under a flux condition, the faces between inside cells are stretched or cut to end at the rim, so
//!   that a flux along the rim has its true cross-section.
//!
//! Only the sign of the shape's expression is used, so it may have jumps, kinks and any scale.

use std::collections::{HashMap, HashSet};
use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use super::region::STEPS;
use super::{Grid, Region};
use crate::expression::Cut;

/// A crossing counts as at least this far from a point, which bounds the stiffness of a fixed value.
const LEAST_THETA: f64 = 0.2;
/// The least distance from a point to the rim along its normal.
const LEAST_DISTANCE: f64 = 0.05;
/// The farthest that a face reaches from its centre, and the limits of its area.
const FARTHEST_REACH: f64 = 1.5;
const FACE_AREAS: [f64; 2] = [0.05, 2.0];
const BISECTIONS: usize = 12;
/// The directions that are tried for a normal, in two and in three dimensions.
const DIRECTIONS: [usize; 2] = [48, 96];
/// The iterations for the bound on the spectral radius.
const POWER_ITERATIONS: usize = 12;

/// The diagonal entry of a row, and the number and the weight of each neighbour.
type LaplacianRow = (f64, [(u32, f32); 6]);

/// The rim's part in one cell. Each array has an entry for each axis.
#[derive(Clone, Copy, Debug, Default)]
struct RimCell {
    /// The sums of 1 / theta over the faces that the rim closes, without and with the face's sign.
    conductance: [f64; 3],
    tilt: [f64; 3],
    /// The sum of |n_i| over those faces.
    area: [f64; 3],
    /// The means over the crossings of the outward normal, of the distance along it, and of the offset
    /// from the cell's centre.
    normal: [f64; 3],
    distance: f64,
    offset: [f64; 3],
}

#[derive(Debug)]
pub(crate) struct Rim {
    pub region: Arc<Region>,
    /// For each point, the rim's part in its cell, if it closes or changes any of the cell's faces.
    cells: Vec<Option<Box<RimCell>>>,
    /// The area of the upper face of a point along an axis, where that is not 1.
    faces: HashMap<(usize, usize), f64>,
    /// The faces on a side of the box at which the rim comes before that side, or only grazes it, as a disc's does.
    shielded: HashSet<(usize, (usize, isize))>,
}

/// Tests whether positions that are given in mesh spacings are inside.
struct Tester<'a, F> {
    grid: &'a Grid,
    level: F,
}

impl<F: FnMut([f64; 3]) -> f64> Tester<'_, F> {
    fn is_inside(&mut self, position: [f64; 3]) -> bool {
        let (grid, sides) = (self.grid, self.grid.mesh.sides().map(|len| len as f64));
        let folded = |axis: usize| match grid.boundary[axis].has_walls() {
            true => position[axis].clamp(1e-6, sides[axis] - 1e-6),
            false => position[axis].rem_euclid(sides[axis]),
        };
        (self.level)([0, 1, 2].map(|axis| folded(axis) * grid.dx())) > 0.0
    }

    /// Whether the shape covers some of a face on a side of the box, beyond the face's centre alone.
    fn covers(&mut self, centre: [f64; 3], step: (usize, isize)) -> bool {
        let face = moved(centre, step, 0.5);
        let aside = |by: f64| [0, 1, 2].map(|it| face[it] + if it == step.0 { 0.0 } else { by });
        self.is_inside(face) && (self.is_inside(aside(0.25)) || self.is_inside(aside(-0.25)))
    }

    /// How far the shape reaches from `start` along a step, up to `farthest`.
    fn reach(&mut self, start: [f64; 3], step: (usize, isize), farthest: f64) -> f64 {
        let mut is_inside = |distance: f64| self.is_inside(moved(start, step, distance));
        let mut ends = [0.0, 0.5, 1.0, 1.5].into_iter().take_while(|&it| it <= farthest);
        let Some(outer) = ends.find(|&it| it > 0.0 && !is_inside(it)) else { return farthest };
        let halved = |[low, high]: [f64; 2], _| match low.midpoint(high) {
            middle if is_inside(middle) => [middle, high],
            middle => [low, middle],
        };
        let [low, high] = (0..BISECTIONS).fold([outer - 0.5, outer], halved);
        low.midpoint(high)
    }

    /// The mean of the `directions` in which a sphere of this `radius` about `centre` lies outside,
    /// as a unit vector.
    fn normal(&mut self, centre: [f64; 3], radius: f64, directions: &[[f64; 3]]) -> [f64; 3] {
        let mut sum = [0.0; 3];
        for direction in directions {
            let is_inside = self.is_inside([0, 1, 2].map(|it| centre[it] + radius * direction[it]));
            (0..3).for_each(|it| sum[it] += if is_inside { -direction[it] } else { direction[it] });
        }
        unit(sum)
    }
}

fn moved(mut position: [f64; 3], (axis, by): (usize, isize), distance: f64) -> [f64; 3] {
    position[axis] += by as f64 * distance;
    position
}

fn unit(vector: [f64; 3]) -> [f64; 3] {
    let length = vector.iter().map(|it| it * it).sum::<f64>().sqrt();
    vector.map(|it| if length > 1e-9 { it / length } else { 0.0 })
}

/// Unit vectors that are spread evenly over a circle, or over a sphere along Fibonacci's spiral.
fn directions(is_solid: bool) -> Vec<[f64; 3]> {
    let count = DIRECTIONS[usize::from(is_solid)];
    let direction = |index: usize| {
        let share = (index as f64 + 0.5) / count as f64;
        let (z, angle) = match is_solid {
            true => (1.0 - 2.0 * share, PI * (3.0 - 5_f64.sqrt()) * index as f64),
            false => (0.0, TAU * share),
        };
        let radius = (1.0 - z * z).sqrt();
        [radius * angle.cos(), radius * angle.sin(), z]
    };
    (0..count).map(direction).collect()
}

impl Rim {
    /// The shape in which `level` is positive. Its outline is smooth over lengths of `grain` or more.
    pub fn new(grid: &Grid, mut level: impl FnMut([f64; 3]) -> f64, grain: f64) -> Self {
        let region = Region::where_positive(grid, &mut level).into();
        let mut rim = Self {
            region,
            cells: vec![None; grid.mesh.points()],
            faces: HashMap::new(),
            shielded: HashSet::new(),
        };
        let (mut tester, directions) = (Tester { grid, level }, directions(grid.mesh.is_solid()));
        let radius = (grain / grid.dx()).max(0.45);
        let centre_of = |point: usize| grid.mesh.place(point).map(|index| index as f64 + 0.5);
        for step in STEPS {
            let shielded =
                rim.at_side(step).filter(|&point| !tester.covers(centre_of(point), step));
            let shielded = Vec::from_iter(shielded.map(|point| (point, step)));
            rim.shielded.extend(shielded);
        }
        for point in (0..grid.mesh.points()).filter(|&point| rim.region.inside[point]) {
            let centre = centre_of(point);
            let farthest = |step, usual: f64| {
                if rim.region.beside(point, step).is_some() { usual } else { 0.5 }
            };
            let mut crossings = Vec::new();
            for step in STEPS.into_iter().filter(|&step| rim.is_closed(point, step)) {
                let theta = tester.reach(centre, step, farthest(step, 1.0));
                let normal = tester.normal(moved(centre, step, theta), radius, &directions);
                crossings.push((step, theta, normal));
            }
            if !crossings.is_empty() {
                rim.cells[point] = Some(RimCell::new(&crossings).into());
            }
            for axis in 0..3 {
                let Some(next) = rim.open_neighbour(point, (axis, 1)) else { continue };
                let mut area = 1.0;
                for step in STEPS.into_iter().filter(|step| step.0 != axis) {
                    if rim.is_closed(point, step) || rim.is_closed(next, step) {
                        let start = moved(centre, (axis, 1), 0.5);
                        area += tester.reach(start, step, farthest(step, FARTHEST_REACH)) - 0.5;
                    }
                }
                if area != 1.0 {
                    rim.faces.insert((point, axis), area.clamp(FACE_AREAS[0], FACE_AREAS[1]));
                    for end in [point, next] {
                        rim.cells[end].get_or_insert_default();
                    }
                }
            }
        }
        rim
    }

    /// The points inside that lie next to the wall of the box in this direction.
    fn at_side(&self, step: (usize, isize)) -> impl Iterator<Item = usize> {
        let (region, len) = (&self.region, self.region.mesh.sides()[step.0]);
        let end = if step.1 < 0 { 0 } else { len - 1 };
        let has_wall = len > 1 && region.boundary[step.0].has_walls();
        let places = region.mesh.places().filter(move |place| has_wall && place[step.0] == end);
        places.map(|place| region.mesh.point(place)).filter(|&point| region.inside[point])
    }

    /// Whether the shape reaches the wall of the box in this direction.
    pub fn reaches(&self, step: (usize, isize)) -> bool {
        self.at_side(step).any(|point| !self.is_closed(point, step))
    }

    /// Whether the rim lies between a point and its neighbour, or the wall of the box in its place.
    fn is_closed(&self, point: usize, step: (usize, isize)) -> bool {
        match self.region.beside(point, step) {
            Some(next) => !self.region.inside[next],
            None => self.shielded.contains(&(point, step)),
        }
    }

    fn open_neighbour(&self, point: usize, step: (usize, isize)) -> Option<usize> {
        self.region.beside(point, step).filter(|&next| self.region.inside[next])
    }

    /// The value of one of the numbers that describe a point's cell.
    pub fn cut(&self, point: usize, cut: Cut) -> f64 {
        let cell = || self.cells[point].as_deref().copied().unwrap_or_default();
        match cut {
            _ if !self.region.inside[point] => f64::from(cut == Cut::Distance),
            Cut::Inside => 1.0,
            Cut::Open(..) | Cut::Face(..) if self.cells[point].is_none() => 1.0,
            Cut::Open(axis, by) => f64::from(!self.is_closed(point, (axis, by))),
            Cut::Face(axis, by) => match self.region.beside(point, (axis, by)) {
                _ if self.is_closed(point, (axis, by)) => 0.0,
                None => 1.0,
                Some(next) => {
                    *self.faces.get(&(if by > 0 { point } else { next }, axis)).unwrap_or(&1.0)
                }
            },
            Cut::Conductance(axis) => cell().conductance[axis],
            Cut::Tilt(axis) => cell().tilt[axis],
            Cut::Area(axis) => cell().area[axis],
            Cut::Normal(axis) => cell().normal[axis],
            Cut::Offset(axis) => cell().offset[axis],
            Cut::Distance => cell().distance.max(LEAST_DISTANCE),
            Cut::Edge(..) => unreachable!("the box has no rim"),
        }
    }

    /// Minus the Laplacian times dx^2, with the rim either fixed or closed. For each point inside, this
    /// gives the diagonal entry, and the numbers and weights of the neighbours. A side of the box adds
    /// `at_wall(step)` to the diagonal.
    pub fn laplacian(
        &self,
        is_fixed: bool,
        at_wall: impl Fn((usize, isize)) -> f64,
    ) -> Vec<LaplacianRow> {
        let mut count = 0;
        let counted = self.region.inside.iter().map(|&it| (count, count += u32::from(it)).0);
        let numbers: Vec<_> = counted.collect();
        let row = |point: usize| {
            let conductance = (0..3).map(|axis| self.cut(point, Cut::Conductance(axis)));
            let mut diagonal = if is_fixed { conductance.sum() } else { 0.0 };
            let neighbours = STEPS.map(|step @ (axis, by)| match self.region.beside(point, step) {
                Some(next) if self.region.inside[next] => {
                    let weight = if is_fixed { 1.0 } else { self.cut(point, Cut::Face(axis, by)) };
                    diagonal += f64::from(weight as f32);
                    (numbers[next], weight as f32)
                }
                _ if self.is_closed(point, step) => (0, 0.0),
                _ => (0, (0.0, diagonal += at_wall(step)).0),
            });
            (diagonal, neighbours)
        };
        (0..numbers.len()).filter(|&point| self.region.inside[point]).map(row).collect()
    }

    /// A bound on the spectral radius of the Laplacian, as a multiple of that in a box. It is the bound
    /// `max (|A| x)_i / x_i` of Collatz and Wielandt, for the x that some power iterations give.
    pub fn stiffness(&self, is_fixed: bool) -> f64 {
        let sides = self.region.mesh.sides();
        let rows = self.laplacian(is_fixed, |(axis, _)| 2.0 * f64::from(sides[axis] > 1));
        let (mut x, mut bound) = (vec![1.0; rows.len()], 0.0);
        for _ in 0..POWER_ITERATIONS {
            let product = |((diagonal, neighbours), own): (&LaplacianRow, &f64)| {
                let others =
                    neighbours.iter().map(|&(at, weight)| f64::from(weight) * x[at as usize]);
                diagonal * own + others.sum::<f64>()
            };
            let next: Vec<_> = rows.iter().zip(&x).map(product).collect();
            bound = next.iter().zip(&x).map(|(new, old)| new / old).fold(0.0, f64::max);
            x = next;
        }
        (bound / (4 * self.region.mesh.dimensions()) as f64).max(1.0)
    }
}

impl RimCell {
    /// Each crossing has its step, its theta and its normal.
    fn new(crossings: &[((usize, isize), f64, [f64; 3])]) -> Self {
        let mut cell = Self::default();
        for &((axis, by), theta, normal) in crossings {
            let (conductance, area) = (theta.max(LEAST_THETA).recip(), normal[axis].abs());
            cell.conductance[axis] += conductance;
            cell.tilt[axis] += by as f64 * conductance;
            cell.area[axis] += area;
            cell.distance += area * theta * area;
            cell.offset[axis] += conductance * by as f64 * theta;
            (0..3).for_each(|it| cell.normal[it] += area * normal[it]);
        }
        let [conductance, area] = [cell.conductance, cell.area].map(|it| it.iter().sum::<f64>());
        Self {
            normal: unit(cell.normal),
            // With this floor, no exchange through the rim is stiffer than a fixed value.
            distance: if area > 0.0 { (cell.distance / area).max(area / conductance) } else { 0.5 },
            offset: cell.offset.map(|it| it / conductance),
            ..cell
        }
    }
}
