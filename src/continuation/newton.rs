//! Newton's method, with none, one or both of the ranges free, and lengths among points.

use nalgebra::{DVector, Matrix2, Vector2};

use super::banded::Factors;
use super::equations::{Equations, Symmetry};
use super::problem::{Point, Problem};
use super::profile::MOST_POINTS;

/// A change below this share of the values ends the iteration. What is then left is rounding.
const CONVERGED: f64 = 1e-9;
const MOST_ITERATIONS: usize = 8;
const MOST_DAMPED_ITERATIONS: usize = 40;
/// The step, in shares, of the differences that give the derivatives along a range.
const NUDGE: f64 = 1e-6;
/// Crossing a whole range counts as much as changing the pattern by this many times its height.
const RANGE_LENGTH: f64 = 4.0;
/// A pattern counts as at least this high, in the units of its species.
const LEAST_HEIGHT: f64 = 0.1;

/// How long a change of a point is: against the pattern's own height, and within its own width.
pub(super) struct Metric(Vec<f64>);

impl Metric {
    pub fn at(problem: &Problem, point: &Point) -> Self {
        let departure = problem.departure(point);
        let weight = |species: usize| {
            let (values, height) =
                (problem.values_of(&departure, species), problem.height(point, species));
            let width = 4.0 * values.map(|value| (value / height).powi(2)).sum::<f64>();
            let points = problem.points(point) as f64;
            let width = if height > LEAST_HEIGHT { width.min(points) } else { points };
            (problem.species() as f64 * width * height.max(LEAST_HEIGHT).powi(2)).recip()
        };
        Self((0..problem.species()).map(weight).collect())
    }

    /// What to take plain dot products with, in order to project onto `direction`.
    pub fn dual(&self, direction: &Point) -> Point {
        let weighted = |entry: usize, _, value: f64| value * self.0[entry % self.0.len()];
        Point {
            values: direction.values.map_with_location(weighted),
            shares: direction.shares * RANGE_LENGTH.powi(2),
            radius: direction.radius,
        }
    }

    pub fn dot(&self, first: &Point, second: &Point) -> f64 {
        self.dual(first).dot(second)
    }

    pub fn length(&self, direction: &Point) -> f64 {
        self.dot(direction, direction).sqrt()
    }

    pub fn unit(&self, direction: &Point) -> Point {
        direction.times(self.length(direction).recip())
    }
}

/// The linearised equations, bordered by one free range and one constraint for each of `held`.
pub(super) struct Bordered<'a> {
    factors: Factors,
    held: &'a [Point],
    /// For each free range, the direction that solves the equations as that range alone moves.
    followers: Vec<Point>,
    radius: f64,
}

impl<'a> Bordered<'a> {
    pub fn new(equations: &Equations, held: &'a [Point]) -> Self {
        let (problem, point) = (equations.problem, equations.point);
        let factors = equations.matrix(Symmetry::Angular(0), 0.0, 0.0).factorise();
        let follower = |range: usize| {
            let shares = Vector2::ith(range, 1.0);
            let [before, after] = [-NUDGE, NUDGE].map(|nudge| {
                let moved = Point { shares: point.shares + shares * nudge, ..point.clone() };
                Equations::new(problem, &moved).rates()
            });
            Point {
                values: factors.solve((before - after) / (2.0 * NUDGE)),
                shares,
                radius: point.radius,
            }
        };
        let followers = (0..held.len()).map(follower).collect();
        Self { factors, held, followers, radius: point.radius }
    }

    /// The change that undoes `rates`, and whose dot products with the held directions are `moves`.
    pub fn solve(&self, rates: DVector<f64>, mut moves: Vector2<f64>) -> Option<Point> {
        let values = -self.factors.solve(rates);
        let mut change = Point { values, shares: Vector2::zeros(), radius: self.radius };
        let mut matrix = Matrix2::identity();
        for (row, held) in self.held.iter().enumerate() {
            moves[row] -= held.dot(&change);
            for (column, follower) in self.followers.iter().enumerate() {
                matrix[(row, column)] = held.dot(follower);
            }
        }
        for (follower, &factor) in self.followers.iter().zip(&matrix.lu().solve(&moves)?) {
            change = change.plus(factor, follower);
        }
        change.dot(&change).is_finite().then_some(change)
    }
}

fn size(change: &Point, point: &Point) -> f64 {
    (change.values.amax() / point.values.amax().max(1.0)).max(change.shares.amax())
}

impl Problem {
    /// The steady state near `guess` whose dot products with `held` are those of the guess.
    pub(super) fn corrected(&self, mut guess: Point, held: &[Point]) -> Option<Point> {
        let mut last = f64::INFINITY;
        for _ in 0..MOST_ITERATIONS {
            let equations = Equations::new(self, &guess);
            let change =
                Bordered::new(&equations, held).solve(equations.rates(), Vector2::zeros())?;
            guess = guess.plus(1.0, &change);
            match size(&change, &guess) {
                ..CONVERGED => return Some(guess),
                // Beside a branch point, rounding keeps it from getting any nearer.
                now if now > last => return (now < 100.0 * CONVERGED).then_some(guess),
                now => last = now,
            }
        }
        None
    }

    /// The directions in which steady states lie: each moves along one of `held`, and no other.
    pub(super) fn tangents(&self, point: &Point, held: &[Point]) -> Option<Vec<Point>> {
        let bordered = Bordered::new(&Equations::new(self, point), held);
        let tangent =
            |index| bordered.solve(DVector::zeros(point.values.len()), Vector2::ith(index, 1.0));
        (0..held.len()).map(tangent).collect()
    }

    /// A steady state from a rough guess. A step is shortened until the next would be shorter.
    pub(super) fn damped(&self, mut guess: Point) -> Option<Point> {
        for _ in 0..MOST_DAMPED_ITERATIONS {
            let equations = Equations::new(self, &guess);
            let bordered = Bordered::new(&equations, &[]);
            let change = bordered.solve(equations.rates(), Vector2::zeros())?;
            if size(&change, &guess) < 100.0 * CONVERGED {
                return Some(guess.plus(1.0, &change));
            }
            let trial = |halvings: i32| {
                let trial = guess.plus(0.5_f64.powi(halvings), &change);
                let next =
                    bordered.solve(Equations::new(self, &trial).rates(), Vector2::zeros())?;
                (next.values.norm() < change.values.norm()).then_some(trial)
            };
            guess = (0..7).find_map(trial)?;
        }
        None
    }

    /// The same steady state on a mesh and a domain that resolve it.
    pub(super) fn resolved(&self, mut point: Point) -> Option<Point> {
        while let Some(size) = self.better_size(&point) {
            if size.0 > MOST_POINTS {
                return None;
            }
            point = self.damped(self.resampled(&point, &self.setting(&point).walls, size))?;
        }
        Some(point)
    }
}
