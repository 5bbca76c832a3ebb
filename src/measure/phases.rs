//! Thresholds a field into its blue (low) and red (high) phases, and labels their connected
//! components.
//!
//! In two dimensions the blue phase is 8-connected and the red phase 4-connected, so that exactly
//! one of two crossing diagonals is joined. In three dimensions both are 6-connected.

use super::{Space, range};

const PLANE_STEPS: [[isize; 3]; 8] =
    [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [1, 1, 0], [-1, 1, 0], [1, -1, 0], [-1, -1, 0]];
const SOLID_STEPS: [[isize; 3]; 6] =
    [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]];

pub(super) struct Phases {
    /// A point is blue if its value is below this.
    pub threshold: f32,
    /// The mean u of the blue phase and of the red.
    pub levels: [f64; 2],
    /// Each point's index into `components`, or `u32::MAX` outside a shape.
    pub owners: Vec<u32>,
    pub components: Vec<Component>,
}

/// A connected component of one phase. Lengths are in mesh spacings.
pub(super) struct Component {
    pub blue: bool,
    /// Its number of points.
    pub area: f64,
    /// The centroid's x and y.
    pub centre: [f64; 2],
    /// The perimeter and the tips are filled in by `outline::trace`.
    pub perimeter: f64,
    pub tips: usize,
}

impl Component {
    /// The length of a pulse on a line, the width of a stripe, or the diameter of a disc.
    pub fn thickness(&self, space: &Space) -> f64 {
        match space.mesh.dimensions() {
            2 => {
                2.0 * self.area / self.perimeter.max(1.0)
                    * (1.0 + self.elongation().recip().min(1.0))
            }
            _ => self.area,
        }
    }

    /// The isoperimetric ratio `perimeter^2 / (4 pi area)`. It is 1 for a disc, and about
    /// `(n + 1.5) / 3` for a stripe n times as long as it is wide.
    pub fn elongation(&self) -> f64 {
        self.perimeter.powi(2) / (4.0 * std::f64::consts::PI * self.area)
    }
}

impl Phases {
    pub fn is_mostly_red(&self) -> bool {
        self.components
            .iter()
            .map(|part| if part.blue { part.area } else { -part.area })
            .sum::<f64>()
            < 0.0
    }

    pub fn new(space: &Space, u: &[f32]) -> Self {
        let (threshold, levels) = threshold(&space.select(u));
        let mut phases =
            Self { threshold, levels, owners: vec![u32::MAX; u.len()], components: Vec::new() };
        for point in 0..u.len() {
            if phases.owners[point] == u32::MAX && space.is_inside(point) {
                phases.flood(space, u, point);
            }
        }
        phases
    }

    fn flood(&mut self, space: &Space, u: &[f32], seed: usize) {
        let (owner, blue) = (self.components.len() as u32, u[seed] < self.threshold);
        let steps = match space.mesh.is_solid() {
            true => &SOLID_STEPS,
            false => &PLANE_STEPS[..if blue { 8 } else { 4 }],
        };
        // Each entry carries its unwrapped coordinates, so that the centroid is right across a
        // periodic boundary.
        let [x, y, _] = space.mesh.place(seed);
        let mut waiting = vec![(seed, [x as isize, y as isize])];
        let (mut area, mut sums) = (0.0, [0.0; 2]);
        self.owners[seed] = owner;
        while let Some((point, [east, north])) = waiting.pop() {
            area += 1.0;
            sums = [sums[0] + east as f64, sums[1] + north as f64];
            let place = space.mesh.place(point);
            for &step in steps {
                if let Some(next) = space.neighbour(place, step)
                    && self.owners[next] == u32::MAX
                    && (u[next] < self.threshold) == blue
                {
                    self.owners[next] = owner;
                    waiting.push((next, [east + step[0], north + step[1]]));
                }
            }
        }
        self.components.push(Component {
            blue,
            area,
            centre: sums.map(|sum| sum / area),
            perimeter: 0.0,
            tips: 0,
        });
    }

    /// The Euler characteristics of the blue and the red phase, each as a cubical complex:
    /// `vertices - edges + faces - cubes`.
    pub fn euler(&self, space: &Space, u: &[f32]) -> [f64; 2] {
        // Bit 0 says that a point is blue and bit 1 that it is red, so `&` intersects both phases at once.
        let phase = |place, step| {
            space.neighbour(place, step).map_or(0, |at| 2 - u8::from(u[at] < self.threshold))
        };
        let (mut totals, mut west) = ([0; 2], [[0; 2]; 2]);
        for place in space.mesh.places() {
            let slices = if space.mesh.is_solid() { 2 } else { 1 };
            let side = |x| {
                let mut corners = [[0; 2]; 2];
                for (z, corners) in (0..).zip(&mut corners[..slices]) {
                    *corners = [phase(place, [x, 0, z]), phase(place, [x, 1, z])];
                }
                corners
            };
            let (own, east) = (if place[0] == 0 { side(0) } else { west }, side(1));
            west = east;
            let [lower, upper] = [0, 1].map(|z| [own[z][0], east[z][0], own[z][1], east[z][1]]);
            if lower == [lower[0]; 4] && upper == [upper[0]; 4] {
                continue;
            }
            for (bit, total) in [1, 2].into_iter().zip(&mut totals) {
                let lower @ [here, east, north, across] = lower.map(|it| it & bit > 0);
                let is_crossing = bit == 1 && here == across && east == north && here != east;
                // A cell that extends into the next slice has one more dimension, and so the
                // opposite sign.
                let both = std::array::from_fn(|corner| lower[corner] && upper[corner] & bit > 0);
                *total += square_euler(lower)
                    - square_euler(both)
                    - i32::from(is_crossing && !space.mesh.is_solid());
            }
        }
        totals.map(f64::from)
    }
}

/// `vertices - edges + faces` for the first corner of a square, its two edges from there, and its face.
fn square_euler([here, east, north, across]: [bool; 4]) -> i32 {
    i32::from(here) - i32::from(here && east) - i32::from(here && north)
        + i32::from(here && east && north && across)
}

/// Returns the threshold that lies midway between the means of the two phases that it separates,
/// and those means. This is the iteration of Ridler and Calvard (IEEE Trans. Syst. Man Cybern. 8,
/// 630, 1978).
pub(crate) fn threshold(u: &[f32]) -> (f32, [f64; 2]) {
    let mut levels = range(u);
    let mut threshold = 0.0;
    for _ in 0..8 {
        threshold = levels[0].midpoint(levels[1]) as f32;
        let (mut low, mut high, mut highs) = (0.0, 0.0, 0);
        for &value in u {
            let is_high = value >= threshold;
            low += f64::from(if is_high { 0.0 } else { value });
            high += f64::from(if is_high { value } else { 0.0 });
            highs += usize::from(is_high);
        }
        let before =
            std::mem::replace(&mut levels, [low / (u.len() - highs) as f64, high / highs as f64]);
        if levels == before {
            break;
        }
    }
    (threshold, levels)
}
