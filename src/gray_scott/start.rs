//! Gray-Scott's own starts. Shapes are placed in physical units, so a finer mesh resolves the same start.
//! In a solid, squares are cubes, discs are balls and rectangles are boxes.

use super::rates::Rates;
use super::states::blue_state;
use crate::domain::{Boundary, Field, Grid, Random};
use crate::profile::{NamedStart, Painter};

/// The (u, v) of the red state, and of Pearson's disturbance of it.
pub(super) const RED: [f64; 2] = [1.0, 0.0];
pub(super) const SEED: [f64; 2] = [0.5, 0.25];
const DROPS: usize = 12;
const RECTANGLES: usize = 25;
/// The mean distance between scattered squares, in sides of the `square` start.
const SCATTER_SPACING: f64 = 1.5;

pub(super) const STARTS: [NamedStart; 6] = {
    const fn start(name: &'static str, draw: Painter) -> NamedStart {
        NamedStart { name, noise: 0.0, has_random_shapes: true, has_length: false, draw }
    }
    [
        NamedStart {
            noise: 0.01,
            has_random_shapes: false,
            has_length: true,
            ..start("square", square)
        },
        NamedStart { has_length: true, ..start("drops", drops) },
        start("rectangles", |grid, _, _, random| rectangles(grid, RED, random)),
        start("rectangles-blue", |grid, values, _, random| rectangles(grid, blue(values), random)),
        NamedStart {
            noise: 0.01,
            has_random_shapes: false,
            ..start("blue-noise", |grid, values, _, _| Field::uniform(grid.mesh, &blue(values)))
        },
        NamedStart { noise: 0.01, has_length: true, ..start("scatter", scatter) },
    ]
};

/// The blue state or, where there is none, the place that it would have on the fold.
fn blue(values: &[f64]) -> [f64; 2] {
    let rates = Rates::of(values);
    blue_state(rates).map_or([0.5, 2.0 * rates.removal()], |blue| [blue.values[0], blue.values[1]])
}

/// A random share of each side of the domain. None is drawn for the depth of a plane.
fn shares(grid: &Grid, random: &mut Random, least: f64, most: f64) -> [f64; 3] {
    [0, 1, 2]
        .map(|axis| if axis <= grid.mesh.outer_axis() { random.between(least, most) } else { 1.0 })
}

fn anywhere(grid: &Grid, random: &mut Random) -> [f64; 3] {
    let shares = shares(grid, random, 0.0, 1.0);
    [0, 1, 2].map(|axis| grid.sides()[axis] * shares[axis])
}

fn cube(half_side: f64) -> impl Fn([f64; 3]) -> bool {
    move |[x, y, z]| x.max(y).max(z) < half_side
}

/// Red, with one central square.
fn square(grid: &Grid, _: &[f64], side: f64, _: &mut Random) -> Field {
    let mut field = Field::uniform(grid.mesh, &RED);
    paint(&mut field, grid, grid.centre(), SEED, cube(side / 2.0));
    field
}

/// Red, with discs at (1/2, 1/2).
fn drops(grid: &Grid, _: &[f64], side: f64, random: &mut Random) -> Field {
    let mut field = Field::uniform(grid.mesh, &RED);
    // A ball as small as the disc would dissolve.
    let radius = side / if grid.mesh.is_solid() { 4.0 } else { 5.0 };
    let is_inside = |[x, y, z]: [f64; 3]| x * x + y * y + z * z < radius.powi(2);
    (0..DROPS).for_each(|_| paint(&mut field, grid, anywhere(grid, random), [0.5; 2], is_inside));
    field
}

/// Rectangles of random levels on a `background`.
fn rectangles(grid: &Grid, background: [f64; 2], random: &mut Random) -> Field {
    let (mut field, sides) = (Field::uniform(grid.mesh, &background), grid.sides());
    // Boxes fill as much of a solid as rectangles do of a plane.
    let (least, most) = if grid.mesh.is_solid() { (0.1, 0.31) } else { (0.025, 0.16) };
    for _ in 0..RECTANGLES {
        let (centre, shares) = (anywhere(grid, random), shares(grid, random, least, most));
        let (u, v) = (random.between(0.0, 1.0), random.between(0.0, 0.6));
        let v = if random.between(0.0, 1.0) < 0.3 { 0.0 } else { v };
        paint(&mut field, grid, centre, [u, v], |distances| {
            (0..3).all(|axis| distances[axis] < sides[axis] * shares[axis] / 2.0)
        });
    }
    field
}

/// Red, with squares strewn at the same density on any domain.
fn scatter(grid: &Grid, _: &[f64], side: f64, random: &mut Random) -> Field {
    let mut field = Field::uniform(grid.mesh, &RED);
    let along = |length: &f64| (length / (SCATTER_SPACING * side)).max(1.0);
    let count: f64 = grid.sides()[..=grid.mesh.outer_axis()].iter().map(along).product();
    for _ in 0..(count as usize).min(grid.mesh.points()) {
        let centre = anywhere(grid, random);
        paint(&mut field, grid, centre, SEED, cube(side * random.between(0.2, 0.5)));
    }
    field
}

/// Sets to `level` the points whose distances from `centre` along each axis satisfy `inside`.
fn paint(
    field: &mut Field,
    grid: &Grid,
    centre: [f64; 3],
    level: [f64; 2],
    inside: impl Fn([f64; 3]) -> bool,
) {
    let distances = |axis: usize| -> Vec<f64> {
        let (len, centre) = (grid.mesh.sides()[axis], centre[axis]);
        let distance = |index: usize| {
            let direct = ((index as f64 + 0.5) * grid.dx() - centre).abs();
            match grid.boundary[axis] {
                _ if len == 1 => 0.0,
                Boundary::Periodic => direct.min(len as f64 * grid.dx() - direct),
                _ => direct,
            }
        };
        (0..len).map(distance).collect()
    };
    let [xs, ys, zs] = [0, 1, 2].map(distances);
    for (slice, &z) in zs.iter().enumerate() {
        for (row, &y) in ys.iter().enumerate().filter(|&(_, &y)| inside([0.0, y, z])) {
            for (column, _) in xs.iter().enumerate().filter(|&(_, &x)| inside([x, y, z])) {
                let point = grid.mesh.point([column, row, slice]);
                field.species_mut(0)[point] = level[0];
                field.species_mut(1)[point] = level[1];
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Mesh;
    use crate::gray_scott::protocol::PEARSON;

    fn draw(pattern: Painter, mesh: Mesh) -> Field {
        pattern(&Grid { mesh, ..PEARSON.grid }, &[], PEARSON.start_size, &mut Random::new(0, 0))
    }

    fn covered(field: &Field) -> usize {
        field.species(0).iter().filter(|&&u| u != 1.0).count()
    }

    #[test]
    fn the_square_is_a_length() {
        let field = draw(square, Mesh::square(256));
        assert_eq!(covered(&field), 20 * 20);
        assert_eq!((field.species(0)[118 * 257], field.species(1)[137 * 257]), (0.5, 0.25));
        assert_eq!(covered(&draw(square, Mesh::square(512))), 40 * 40);
        assert_eq!(covered(&draw(square, Mesh::plane(256, 1))), 20);
        assert_eq!(covered(&draw(square, [256, 32, 24].into())), 20 * 20 * 20);
    }

    #[test]
    fn random_shapes_cover_the_same_area_on_a_finer_mesh_and_appear_in_one_dimension() {
        for &NamedStart { name, draw: pattern, .. } in &STARTS[1..3] {
            let coarse = covered(&draw(pattern, Mesh::square(256))) as f64;
            let fine = covered(&draw(pattern, Mesh::square(512))) as f64;
            assert!((fine / coarse - 4.0).abs() < 0.15, "{name}");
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
