//! Initial fields. Shapes are placed in physical units, so a finer mesh resolves the same start.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use strum::{Display, EnumString, VariantNames};

use super::{Boundary, Field, Grid};

const DROPS: usize = 12;
const RECTANGLES: usize = 25;
/// The mean distance between scattered squares, in sides of the `square` start.
const SCATTER_SPACING: f64 = 1.5;

/// A built-in start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub(crate) enum Pattern {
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

/// The randomness of a start. It depends on the seed and the replicate alone, so the cells of a
/// sweep differ only by their parameters.
pub(crate) struct StartRandom(ChaCha8Rng);

impl StartRandom {
    pub fn new(seed: u64, replicate: u64) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        key[8..16].copy_from_slice(&replicate.to_le_bytes());
        Self(ChaCha8Rng::from_seed(key))
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * f64::from(self.0.next_u32()) / 2f64.powi(32)
    }

    /// Multiplies every value by 1 plus uniform noise of the given relative amplitude.
    pub fn add_noise(&mut self, field: &mut Field, amplitude: f64) {
        if amplitude > 0.0 {
            for value in field.u.iter_mut().chain(&mut field.v) {
                *value = (f64::from(*value) * (1.0 + self.between(-amplitude, amplitude))) as f32;
            }
        }
    }
}

impl Pattern {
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

    /// Whether the background is the blue state, which makes the start depend on (F, k).
    pub fn is_on_blue(self) -> bool {
        matches!(self, Self::RectanglesBlue | Self::BlueNoise)
    }

    /// Draws the start, without noise, over a uniform `background` of (u, v).
    pub fn draw(
        self,
        grid: &Grid,
        square_side: f64,
        background: (f64, f64),
        random: &mut StartRandom,
    ) -> Field {
        let mut field = Field::uniform(grid.mesh, background.0 as f32, background.1 as f32);
        let (width, height) = (grid.length, grid.dx() * grid.mesh.ny as f64);
        match self {
            Self::Square => {
                let centre = (width / 2.0, height / 2.0);
                paint(&mut field, grid, centre, (0.5, 0.25), |x, y| x.max(y) < square_side / 2.0);
            }
            Self::Drops => {
                for _ in 0..DROPS {
                    let centre = (random.between(0.0, width), random.between(0.0, height));
                    paint(&mut field, grid, centre, (0.5, 0.5), |x, y| {
                        x * x + y * y < (square_side / 5.0).powi(2)
                    });
                }
            }
            Self::Rectangles | Self::RectanglesBlue => {
                for _ in 0..RECTANGLES {
                    let centre = (random.between(0.0, width), random.between(0.0, height));
                    let half_width = width * random.between(0.025, 0.16) / 2.0;
                    let half_height = height * random.between(0.025, 0.16) / 2.0;
                    let (u, v) = (random.between(0.0, 1.0), random.between(0.0, 0.6));
                    let v = if random.between(0.0, 1.0) < 0.3 { 0.0 } else { v };
                    paint(&mut field, grid, centre, (u, v), |x, y| {
                        x < half_width && y < half_height
                    });
                }
            }
            Self::Scatter => {
                let along = |side: f64| (side / (SCATTER_SPACING * square_side)).max(1.0);
                for _ in 0..((along(width) * along(height)) as usize).min(grid.mesh.points()) {
                    let centre = (random.between(0.0, width), random.between(0.0, height));
                    let half_side = square_side * random.between(0.2, 0.5);
                    paint(&mut field, grid, centre, (0.5, 0.25), |x, y| x.max(y) < half_side);
                }
            }
            Self::BlueNoise => {}
        }
        field
    }
}

/// Sets to `level` the points whose distances from `centre` along x and y satisfy `inside`.
fn paint(
    field: &mut Field,
    grid: &Grid,
    centre: (f64, f64),
    level: (f64, f64),
    inside: impl Fn(f64, f64) -> bool,
) {
    let distances = |len: usize, centre: f64| -> Vec<f64> {
        let distance = |index: usize| {
            let direct = ((index as f64 + 0.5) * grid.dx() - centre).abs();
            match grid.boundary {
                _ if len == 1 => 0.0,
                Boundary::Periodic => direct.min(len as f64 * grid.dx() - direct),
                Boundary::Neumann => direct,
            }
        };
        (0..len).map(distance).collect()
    };
    let along_x = distances(grid.mesh.nx, centre.0);
    for (row, y) in
        distances(grid.mesh.ny, centre.1).into_iter().enumerate().filter(|&(_, y)| inside(0.0, y))
    {
        for (column, &x) in along_x.iter().enumerate() {
            if inside(x, y) {
                field.u[row * grid.mesh.nx + column] = level.0 as f32;
                field.v[row * grid.mesh.nx + column] = level.1 as f32;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Mesh, Protocol};

    fn draw(pattern: Pattern, mesh: Mesh) -> Field {
        let settings = Protocol::Pearson.settings();
        let grid = Grid { mesh, ..settings.grid };
        pattern.draw(&grid, settings.square_side, (1.0, 0.0), &mut StartRandom::new(0, 0))
    }

    fn covered(field: &Field) -> usize {
        field.u.iter().filter(|&&u| u != 1.0).count()
    }

    #[test]
    fn the_square_is_a_length() {
        let field = draw(Pattern::Square, Mesh::square(256));
        assert_eq!(covered(&field), 20 * 20);
        assert_eq!((field.u[118 * 257], field.v[137 * 257]), (0.5, 0.25));
        assert_eq!(covered(&draw(Pattern::Square, Mesh::square(512))), 40 * 40);
        assert_eq!(covered(&draw(Pattern::Square, Mesh { nx: 256, ny: 1 })), 20);
    }

    #[test]
    fn random_shapes_cover_the_same_area_on_a_finer_mesh_and_appear_in_one_dimension() {
        for pattern in [Pattern::Drops, Pattern::Rectangles] {
            let coarse = covered(&draw(pattern, Mesh::square(256))) as f64;
            let fine = covered(&draw(pattern, Mesh::square(512))) as f64;
            assert!((fine / coarse - 4.0).abs() < 0.15, "{pattern}");
            assert!(covered(&draw(pattern, Mesh { nx: 256, ny: 1 })) > 40);
        }
    }

    #[test]
    fn noise_is_relative_and_fills_its_range() {
        let mut field = Field::uniform(Mesh::square(64), 0.5, 0.0);
        StartRandom::new(1, 0).add_noise(&mut field, 0.01);
        assert!(field.u.iter().all(|u| (0.495..=0.505).contains(u)));
        assert!(field.u.iter().any(|&u| u < 0.4951) && field.u.iter().any(|&u| u > 0.5049));
        assert!(field.v.iter().all(|&v| v == 0.0));
    }
}
