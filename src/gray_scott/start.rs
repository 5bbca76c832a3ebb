//! Gray-Scott's own starts. Shapes are placed in physical units, so a finer mesh resolves the same start.
//! In a solid, squares are cubes, discs are balls and rectangles are boxes.

use strum::{Display, EnumString, VariantNames};

use super::{Rates, blue_state};
use crate::domain::{Boundary, Field, Grid, Random};

const DROPS: usize = 12;
const RECTANGLES: usize = 25;
/// The mean distance between scattered squares, in sides of the `square` start.
const SCATTER_SPACING: f64 = 1.5;

/// A built-in start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub(crate) enum Arrangement {
    /// Red, with a central square at (1/2, 1/4).
    Square,
    /// Red, with discs at (1/2, 1/2).
    Drops,
    /// Red, with rectangles of random levels.
    Rectangles,
    /// The same rectangles on the blue state.
    RectanglesBlue,
    /// The blue state, left to its noise.
    BlueNoise,
    /// Red, with squares at (1/2, 1/4) strewn as densely on any domain.
    Scatter,
}

impl Arrangement {
    /// The relative noise that belongs to this start unless the user sets another.
    pub fn default_noise(self) -> f64 {
        match self {
            Self::Square | Self::BlueNoise | Self::Scatter => 0.01,
            Self::Drops | Self::Rectangles | Self::RectanglesBlue => 0.0,
        }
    }

    pub fn has_random_shapes(self) -> bool {
        !matches!(self, Self::Square | Self::BlueNoise)
    }

    /// Whether its shapes have a size of their own, and not one that follows the domain.
    pub fn has_length(self) -> bool {
        matches!(self, Self::Square | Self::Drops | Self::Scatter)
    }

    /// The uniform (u, v) on which it is drawn.
    pub fn background(self, rates: Rates) -> [f64; 2] {
        match blue_state(rates) {
            _ if !matches!(self, Self::RectanglesBlue | Self::BlueNoise) => [1.0, 0.0],
            Some(blue) => [blue.values[0], blue.values[1]],
            // Where the blue state would be on the fold.
            None => [0.5, 2.0 * rates.removal()],
        }
    }

    /// Draws the start, without noise, over a uniform `background` of (u, v).
    pub fn draw(
        self,
        grid: &Grid,
        square_side: f64,
        background: [f64; 2],
        random: &mut Random,
    ) -> Field {
        let mut field = Field::uniform(grid.mesh, &background);
        let (sides, axes) = (grid.sides(), grid.mesh.outer_axis() + 1);
        // A share of each side. None is drawn for the depth of a plane.
        let shares = |random: &mut Random, least: f64, most: f64| -> [f64; 3] {
            std::array::from_fn(|axis| if axis < axes { random.between(least, most) } else { 1.0 })
        };
        let anywhere = |random: &mut Random| {
            let shares = shares(random, 0.0, 1.0);
            [0, 1, 2].map(|axis| sides[axis] * shares[axis])
        };
        let cube = |half_side: f64| move |[x, y, z]: [f64; 3]| x.max(y).max(z) < half_side;
        match self {
            Self::Square => {
                paint(&mut field, grid, grid.centre(), (0.5, 0.25), cube(square_side / 2.0));
            }
            Self::Drops => {
                // A ball as small as the disc would dissolve.
                let radius = square_side / if grid.mesh.is_solid() { 4.0 } else { 5.0 };
                for _ in 0..DROPS {
                    paint(&mut field, grid, anywhere(random), (0.5, 0.5), |[x, y, z]| {
                        x * x + y * y + z * z < radius.powi(2)
                    });
                }
            }
            Self::Rectangles | Self::RectanglesBlue => {
                // Boxes fill as much of a solid as rectangles do of a plane.
                let (least, most) = if grid.mesh.is_solid() { (0.1, 0.31) } else { (0.025, 0.16) };
                for _ in 0..RECTANGLES {
                    let (centre, shares) = (anywhere(random), shares(random, least, most));
                    let (u, v) = (random.between(0.0, 1.0), random.between(0.0, 0.6));
                    let v = if random.between(0.0, 1.0) < 0.3 { 0.0 } else { v };
                    paint(&mut field, grid, centre, (u, v), |distances| {
                        (0..3).all(|axis| distances[axis] < sides[axis] * shares[axis] / 2.0)
                    });
                }
            }
            Self::Scatter => {
                let along = |side: &f64| (side / (SCATTER_SPACING * square_side)).max(1.0);
                let count: f64 = sides[..axes].iter().map(along).product();
                for _ in 0..(count as usize).min(grid.mesh.points()) {
                    let centre = anywhere(random);
                    let half_side = square_side * random.between(0.2, 0.5);
                    paint(&mut field, grid, centre, (0.5, 0.25), cube(half_side));
                }
            }
            Self::BlueNoise => {}
        }
        field
    }
}

/// Sets to `level` the points whose distances from `centre` along each axis satisfy `inside`.
fn paint(
    field: &mut Field,
    grid: &Grid,
    centre: [f64; 3],
    level: (f64, f64),
    inside: impl Fn([f64; 3]) -> bool,
) {
    let distances = |len: usize, centre: f64| -> Vec<f64> {
        let distance = |index: usize| {
            let direct = ((index as f64 + 0.5) * grid.dx() - centre).abs();
            match grid.boundary {
                _ if len == 1 => 0.0,
                Boundary::Periodic => direct.min(len as f64 * grid.dx() - direct),
                _ => direct,
            }
        };
        (0..len).map(distance).collect()
    };
    let [xs, ys, zs] = [0, 1, 2].map(|axis| distances(grid.mesh.sides()[axis], centre[axis]));
    for (slice, &z) in zs.iter().enumerate() {
        for (row, &y) in ys.iter().enumerate().filter(|&(_, &y)| inside([0.0, y, z])) {
            for (column, _) in xs.iter().enumerate().filter(|&(_, &x)| inside([x, y, z])) {
                let point = grid.mesh.point([column, row, slice]);
                field.species_mut(0)[point] = level.0;
                field.species_mut(1)[point] = level.1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Mesh;
    use crate::gray_scott::Protocol;

    fn draw(pattern: Arrangement, mesh: Mesh) -> Field {
        let settings = Protocol::Pearson.settings();
        let grid = Grid { mesh, ..settings.grid };
        pattern.draw(&grid, settings.square_side, [1.0, 0.0], &mut Random::new(0, 0))
    }

    fn covered(field: &Field) -> usize {
        field.species(0).iter().filter(|&&u| u != 1.0).count()
    }

    #[test]
    fn the_square_is_a_length() {
        let field = draw(Arrangement::Square, Mesh::square(256));
        assert_eq!(covered(&field), 20 * 20);
        assert_eq!((field.species(0)[118 * 257], field.species(1)[137 * 257]), (0.5, 0.25));
        assert_eq!(covered(&draw(Arrangement::Square, Mesh::square(512))), 40 * 40);
        assert_eq!(covered(&draw(Arrangement::Square, Mesh::plane(256, 1))), 20);
        assert_eq!(covered(&draw(Arrangement::Square, [256, 32, 24].into())), 20 * 20 * 20);
    }

    #[test]
    fn random_shapes_cover_the_same_area_on_a_finer_mesh_and_appear_in_one_dimension() {
        for pattern in [Arrangement::Drops, Arrangement::Rectangles] {
            let coarse = covered(&draw(pattern, Mesh::square(256))) as f64;
            let fine = covered(&draw(pattern, Mesh::square(512))) as f64;
            assert!((fine / coarse - 4.0).abs() < 0.15, "{pattern}");
            assert!(covered(&draw(pattern, Mesh::plane(256, 1))) > 40);
        }
    }

    #[test]
    fn noise_is_relative_and_fills_its_range() {
        let mut field = Field::uniform(Mesh::square(64), &[0.5, 0.0]);
        Random::new(1, 0).add_noise(&mut field, 0.01);
        assert!(field.species(0).iter().all(|u| (0.495..=0.505).contains(u)));
        assert!(
            field.species(0).iter().any(|&u| u < 0.4951)
                && field.species(0).iter().any(|&u| u > 0.5049)
        );
        assert!(field.species(1).iter().all(|&v| v == 0.0));
    }
}
