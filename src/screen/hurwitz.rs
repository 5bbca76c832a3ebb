//! The stability of a uniform state at every wavenumber, by the criterion of Routh and Hurwitz.
//!
//! With s = q^2, the eigenvalues of n species are the roots of
//!
//! ```text
//! det(lambda I - L(s)) = lambda^n + a_1(s) lambda^(n-1) + ... + a_n(s)
//! ```
//!
//! A state that is stable at s = 0 can lose its stability only where a real root passes through 0, so that
//! a_n(s) = 0, or where two roots add up to 0. By Orlando's formula, the Hurwitz determinant H(s) of order
//! n - 1 then vanishes. Both are polynomials in s, whose coefficients are derived here as formulas, once for
//! the model. No wavenumber is sampled. Whatever rounding could have decided is left to the eigenvalues.

use std::collections::BTreeMap;
use std::ops::Range;

use super::polynomial::{MOST_TERMS, Sign, sign};
use crate::expression::{Formulas, Function, Graph, Id};
use crate::model::{MAX_SPECIES, Model};

/// With more species, H is of so high a degree that it is mostly rounding.
const MOST_SPECIES: usize = 6;
/// A coefficient is taken for 0 if it is below this share of the sum of the sizes of its terms.
const NEGLIGIBLE: f64 = 1e-13;
/// A difference, or a ratio of rates, is trusted if it is above this.
const TRUSTED: f64 = 1e-8;

/// The coefficient of each `lambda^i s^j`, under the key `[i, j]`.
type Polynomial = BTreeMap<[usize; 2], Id>;

/// What the criterion says of one state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Finding {
    Stable,
    Turing,
    Wave,
    /// A uniform oscillation grows, and no real eigenvalue is positive at any wavenumber.
    Hopf,
    /// Some other uniform perturbation grows. It is a saddle if an odd number do.
    Unstable {
        is_saddle: bool,
    },
    /// It is stable to uniform perturbations, and the rest needs the eigenvalues.
    UnsureOfWaves,
    Unsure,
}

pub(super) struct Criterion {
    /// The coefficients of a_1 to a_n and of H, and last the sum of the sizes of the terms of the
    /// determinant of the reaction's Jacobian.
    pub formulas: Formulas,
    /// Where each of those n + 1 polynomials lies among the outputs.
    places: Vec<Range<usize>>,
    /// The number of eigenvalues at s = 0 that no conserved sum makes 0.
    free: usize,
}

/// Adds `first` times `second` to `total`, or subtracts it.
fn add_product(
    graph: &mut Graph,
    total: &mut Polynomial,
    [first, second]: [&Polynomial; 2],
    is_negative: bool,
) {
    for (([i, j], &left), ([k, l], &right)) in
        first.iter().flat_map(|a| second.iter().map(move |b| (a, b)))
    {
        let term = graph.product(left, right);
        let sum = total.entry([i + k, j + l]).or_insert_with(|| graph.number(0.0));
        *sum = if is_negative { graph.difference(*sum, term) } else { graph.sum(*sum, term) };
    }
}

/// The determinant by Laplace's expansion, which shares its minors, or without `has_signs` the permanent.
fn expand(graph: &mut Graph, matrix: &[Vec<Polynomial>], has_signs: bool) -> Polynomial {
    // The bits of a minor's index are its columns, and its rows are the first ones.
    let mut minors = vec![Polynomial::from([([0, 0], graph.number(1.0))])];
    for columns in 1..1_usize << matrix.len() {
        let (row, mut minor) = (&matrix[columns.count_ones() as usize - 1], Polynomial::new());
        for column in (0..matrix.len()).filter(|column| columns >> column & 1 == 1) {
            let is_negative = has_signs && (columns >> column).count_ones() % 2 == 0;
            add_product(
                graph,
                &mut minor,
                [&row[column], &minors[columns ^ 1 << column]],
                is_negative,
            );
        }
        minors.push(minor);
    }
    minors.pop().unwrap_or_default()
}

impl Criterion {
    /// Returns `None` for a model that singles out a direction, or that is too large.
    pub fn of(model: &Model, conserved: usize) -> Option<Self> {
        let (count, graph) = (model.species.len(), &mut model.graph.clone());
        let is_directed = model.linear.iter().flatten().any(|((it, _), _)| it.along != [0; 3]);
        // Three neutral modes could turn unstable at once with neither a_n nor H negative.
        if is_directed || count > MOST_SPECIES || conserved > 2 {
            return None;
        }
        let (zero, one) = (graph.number(0.0), graph.number(1.0));
        let mut matrix = vec![vec![Polynomial::new(); count]; count];
        for (species, (row, form)) in matrix.iter_mut().zip(&model.linear).enumerate() {
            row[species].insert([1, 0], one);
            for (&(powers, column), &factor) in form {
                let power = powers.laplacians as usize;
                row[column].insert(
                    [0, power],
                    if power.is_multiple_of(2) { graph.negative(factor) } else { factor },
                );
            }
        }
        let mut characteristic = expand(graph, &matrix, true);
        for entry in matrix.iter_mut().flatten().flat_map(Polynomial::values_mut) {
            *entry = graph.unary(Function::Abs, *entry);
        }
        let sizes = expand(graph, &matrix, false);
        let negligible = graph.number(NEGLIGIBLE);
        for (key, coefficient) in characteristic.iter_mut().filter(|(key, it)| sizes[*key] != **it)
        {
            let (size, floor) =
                (graph.unary(Function::Abs, *coefficient), graph.product(negligible, sizes[key]));
            let excess = graph.difference(size, floor);
            let is_kept = graph.unary(Function::Step, excess);
            *coefficient = graph.product(*coefficient, is_kept);
        }
        let a = |index: usize| -> Polynomial {
            let terms = characteristic.iter().filter(|([power, _], _)| power + index == count);
            terms.map(|(&[_, power], &it)| ([0, power], it)).collect()
        };
        let row = |row: usize| {
            (1..count)
                .map(|column| (2 * column).checked_sub(row).map(a).unwrap_or_default())
                .collect()
        };
        let hurwitz = expand(graph, &Vec::from_iter((1..count).map(row)), true);

        let (mut outputs, mut places) = (Vec::new(), Vec::new());
        for polynomial in (1..=count).map(a).chain([hurwitz]) {
            let len = polynomial.keys().last().map_or(1, |[_, degree]| degree + 1);
            places.push(outputs.len()..outputs.len() + len);
            outputs
                .extend((0..len).map(|power| polynomial.get(&[0, power]).copied().unwrap_or(zero)));
        }
        outputs.push(sizes.get(&[conserved, 0]).copied().unwrap_or(zero));
        let fits = places.iter().all(|place| place.len() <= MOST_TERMS);
        fits.then(|| Self { formulas: graph.formulas(&outputs), places, free: count - conserved })
    }

    /// Reads the `outputs` of the formulas at one state.
    pub fn judge(&self, outputs: &[f64]) -> Finding {
        let polynomial = |place: &Range<usize>| &outputs[place.clone()];
        let [a @ .., hurwitz] = &self.places[..] else { return Finding::Unsure };
        let is_finite = outputs.iter().sum::<f64>().is_finite();
        let has_no_real_growth = || a.iter().all(|it| sign(polynomial(it)) == Sign::Positive);
        match self.unstable_uniform_modes(outputs).filter(|_| is_finite) {
            None => return Finding::Unsure,
            Some(0) => {}
            Some(2) if has_no_real_growth() => return Finding::Hopf,
            Some(count) => return Finding::Unstable { is_saddle: count % 2 == 1 },
        }
        // If the shortest waves grow, the problem may be ill-posed.
        let damps_short_waves = || {
            self.places.iter().all(|it| polynomial(it).iter().rfind(|&&it| it != 0.0) > Some(&0.0))
        };
        match [&a[a.len() - 1], hurwitz].map(|it| sign(polynomial(it))) {
            [Sign::Positive, Sign::Positive] => Finding::Stable,
            [Sign::NegativeSomewhere, Sign::Positive] if damps_short_waves() => Finding::Turing,
            [Sign::Positive, Sign::NegativeSomewhere]
                if damps_short_waves() && has_no_real_growth() =>
            {
                Finding::Wave
            }
            _ => Finding::UnsureOfWaves,
        }
    }

    /// The number of changes of sign in the first column of Routh's array at s = 0, if rounding leaves it certain.
    fn unstable_uniform_modes(&self, outputs: &[f64]) -> Option<usize> {
        let mut a = [0.0; MAX_SPECIES + 2];
        a[0] = 1.0;
        (0..self.free).for_each(|index| a[index + 1] = outputs[self.places[index].start]);
        // The slowest rate is about a_n / a_(n-1), and the fastest about a_1.
        let stiffness = if self.free > 1 { (a[self.free - 1] * a[1]).abs() } else { 0.0 };
        let least = (TRUSTED * outputs[outputs.len() - 1]).max(1e-2 * TRUSTED * stiffness);
        let is_trusted = a[self.free].abs() > least
            && (self.free < 2 || a[1] * a[1] > TRUSTED * TRUSTED * a[2].abs());
        if !is_trusted {
            return None;
        }
        let mut changes = 0;
        // Two rows of the array lie interleaved in `a`, and each pass replaces the upper by the next.
        for row in 0..self.free {
            changes += usize::from((a[row] > 0.0) != (a[row + 1] > 0.0));
            let (ratio, before) = (a[row] / a[row + 1], a[row + 2]);
            (row + 2..self.free).step_by(2).for_each(|at| a[at] -= ratio * a[at + 1]);
            if row + 2 < self.free && a[row + 2].abs() <= TRUSTED * before.abs() {
                return None;
            }
        }
        Some(changes)
    }
}
