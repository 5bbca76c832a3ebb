//! Conserved sums, and their totals.
//!
//! The sum `c . u` is conserved by the reaction f if `c . f(u) = 0` for every u. The uniform states
//! then form a continuum, from which the mean of the sum over the domain, its *total*, picks out a few.

use super::Model;
use super::totals::{Total, Totals};
use crate::expression::{Formulas, Inputs};

/// A sum of terms counts as zero if it is below this fraction of the sum of their sizes.
const CANCELLED: f64 = 1e-9;
/// The reaction is sampled where all species are of each of these sizes, and where they have
/// different ones, since a term that breaks conservation may be the largest at only some of them.
const SAMPLED_SIZES: [f64; 7] = [1.0, 1e-3, 1e3, 1e-7, 1e7, 1e-14, 1e14];

impl Model {
    /// The weights of a basis of the conserved sums. In each, the first weight that is not 0 is 1.
    pub fn conserved_sums(&self, inputs: &Inputs) -> Vec<Vec<f64>> {
        let samples = self.sampled_reactions(inputs);
        let mut sums = if samples[0].is_empty() { Vec::new() } else { null_combinations(&samples) };
        sums.retain(|weights| annuls(weights, &samples));
        sums
    }

    /// The totals that are known of sums that are conserved at these `inputs`.
    pub fn totals(&self, inputs: &Inputs) -> Vec<Total> {
        match &self.totals {
            Totals::Unknown => Vec::new(),
            Totals::Given(_) => {
                let samples = self.sampled_reactions(inputs);
                let given = self.given_totals(inputs).into_iter();
                given.filter(|total| annuls(&total.weights, &samples)).collect()
            }
            Totals::OfStart(means) => self.totals_of(inputs, || means(inputs.parameters)),
        }
    }

    /// The totals that were given, whether or not their sums are conserved.
    pub fn given_totals(&self, inputs: &Inputs) -> Vec<Total> {
        let Totals::Given(given) = &self.totals else { return Vec::new() };
        let zero = Inputs { species: &vec![0.0; self.species.len()], ..*inputs };
        let total = |formulas: &Formulas| {
            let mut values = formulas.at(&zero);
            Total { value: -values.remove(0), weights: values }
        };
        given.iter().map(total).collect()
    }

    /// The totals of a field whose species have these `means`.
    pub fn totals_of(&self, inputs: &Inputs, means: impl FnOnce() -> Vec<f64>) -> Vec<Total> {
        let sums = self.conserved_sums(inputs);
        let means = if sums.is_empty() { Vec::new() } else { means() };
        let total = |weights: Vec<f64>| {
            let terms = weights.iter().zip(&means).filter(|(weight, _)| **weight != 0.0);
            Total { value: terms.map(|(weight, mean)| weight * mean).sum(), weights }
        };
        sums.into_iter().map(total).filter(|total| total.value.is_finite()).collect()
    }

    /// The first conserved sum that the known totals leave open, if there is one.
    pub fn sum_without_total(&self, inputs: &Inputs) -> Option<Vec<f64>> {
        let known: Vec<_> = self.totals(inputs).into_iter().map(|total| total.weights).collect();
        let is_open =
            |sum: &Vec<f64>| are_independent(&[&known[..], std::slice::from_ref(sum)].concat());
        self.conserved_sums(inputs).into_iter().find(is_open)
    }

    /// A sum as a user would type it, such as `a+2*b`.
    pub fn spell_sum(&self, weights: &[f64]) -> String {
        let term = |(&weight, name): (&f64, &String)| {
            let sign = if weight < 0.0 { '-' } else { '+' };
            match format!("{:.11e}", weight.abs()).parse().unwrap_or(weight) {
                0.0 => String::new(),
                1.0 => format!("{sign}{name}"),
                size => format!("{sign}{size:?}*{name}").replacen(".0*", "*", 1),
            }
        };
        let terms: String = weights.iter().zip(&self.species).map(term).collect();
        terms.trim_start_matches('+').to_owned()
    }

    /// For each species, its reaction and its row of the Jacobian at each sample where they are finite.
    fn sampled_reactions(&self, inputs: &Inputs) -> Vec<Vec<f64>> {
        let (count, sizes) = (self.species.len(), SAMPLED_SIZES.len());
        let mut rows = vec![Vec::new(); count];
        for sample in 0..3 * sizes {
            let value = |species: usize| {
                // The fractional parts of multiples of an irrational number never repeat.
                let digits = 0.3 + ((sample * count + species + 1) as f64 * 0.618_034).fract();
                digits * SAMPLED_SIZES[(sample + species * (sample / sizes)) % sizes]
            };
            let species: Vec<_> = (0..count).map(value).collect();
            let terms = self.react(&Inputs { species: &species, time: value(count), ..*inputs });
            if terms.iter().all(|term| term.is_finite()) {
                for (index, row) in rows.iter_mut().enumerate() {
                    row.push(terms[index]);
                    row.extend(&terms[(index + 1) * count..][..count]);
                }
            }
        }
        rows
    }
}

/// Combines the `totals` by Gaussian elimination so that each has a species of its own, and pairs it
/// with that. The steady equation of such a species follows from the others, so its total can replace it.
pub(crate) fn in_echelon_form(totals: Vec<Total>) -> Vec<(usize, Total)> {
    let mut reduced: Vec<(usize, Total)> = Vec::new();
    for mut total in totals {
        for (species, earlier) in &reduced {
            let factor = total.weights[*species] / earlier.weights[*species];
            for (weight, above) in total.weights.iter_mut().zip(&earlier.weights) {
                let rest = *weight - factor * above;
                *weight = if rest.abs() < CANCELLED * weight.abs() { 0.0 } else { rest };
            }
            total.value -= factor * earlier.value;
        }
        reduced.extend(
            total.weights.iter().rposition(|&it| it != 0.0).map(|species| (species, total)),
        );
    }
    reduced
}

/// Whether no combination of these vectors is zero.
pub(crate) fn are_independent(vectors: &[Vec<f64>]) -> bool {
    null_combinations(vectors).is_empty()
}

/// Whether the combination of `rows` with these `weights` is zero in every column.
fn annuls(weights: &[f64], rows: &[Vec<f64>]) -> bool {
    (0..rows[0].len()).all(|column| {
        let terms = weights.iter().zip(rows).map(|(weight, row)| weight * row[column]);
        terms.clone().sum::<f64>().abs() <= CANCELLED * terms.map(f64::abs).sum::<f64>()
    })
}

/// A basis of the combinations of `rows` that are zero, by Gaussian elimination. A difference that
/// cancels to rounding is set to zero, so the result does not depend on the units of a row or a column.
fn null_combinations(rows: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let mut pivots: Vec<(usize, Vec<f64>)> = Vec::new();
    let mut combinations = Vec::new();
    for (index, own) in rows.iter().enumerate() {
        // A row is followed by its weights on the original rows.
        let unit = (0..rows.len()).map(|other| f64::from(other == index));
        let mut row: Vec<_> = own.iter().copied().chain(unit).collect();
        let mut sizes: Vec<_> = row.iter().map(|value| value.abs()).collect();
        for (column, pivot) in &pivots {
            let factor = row[*column] / pivot[*column];
            for ((value, size), above) in row.iter_mut().zip(&mut sizes).zip(pivot) {
                *value -= factor * above;
                *size += (factor * above).abs();
                *value = if value.abs() <= CANCELLED * *size { 0.0 } else { *value };
            }
        }
        // The pivot is the first entry that has lost hardly any digits, or else the one that has lost fewest.
        let kept = |column: &usize| (row[*column].abs() / sizes[*column]).min(0.1);
        let columns = (0..own.len()).rev().filter(|&column| row[column] != 0.0);
        match columns.max_by(|a, b| kept(a).total_cmp(&kept(b))) {
            Some(column) => pivots.push((column, row)),
            None => {
                let weights = &row[own.len()..];
                let first = weights.iter().copied().find(|&it| it != 0.0).unwrap_or(1.0);
                combinations.push(weights.iter().map(|weight| weight / first + 0.0).collect());
            }
        }
    }
    combinations
}

#[cfg(test)]
mod tests {
    use crate::expression::Inputs;
    use crate::model::tests::typed;

    fn sums(equations: &str) -> Vec<String> {
        let model = typed(toml::from_str(&format!("[equations]\n{equations}")).unwrap()).unwrap();
        model.conserved_sums(&Inputs::of(&[])).iter().map(|sum| model.spell_sum(sum)).collect()
    }

    #[test]
    fn sums_are_found_in_any_units_and_only_where_nothing_leaks() {
        assert_eq!(
            sums("a = 'b*(0.067 + a^2/(1 + a^2)) - a'\nb = 'a - 0.067*b - b*a^2/(1 + a^2)'"),
            ["a+b"]
        );
        assert_eq!(sums("a = '2*d - 2*a^2'\nd = 'a*a - d'"), ["a+2*d"]);
        assert_eq!(
            sums("a = '1e9*(b*a^2*1e-18 - a*1e-9)'\nb = '1e-6*(a*1e-9 - b*a^2*1e-18)'"),
            ["a+1000000000000000*b"]
        );
        assert_eq!(sums("e = 'c - e*s'\ns = 'c - e*s'\nc = 'e*s - c'"), ["e-s", "e+c"]);
        assert_eq!(sums("u = 'c*u*(1 - u)'\nc = 'lap(c)'"), ["c"]);
        assert!(sums("a = '1e18*a^2*b - 1e-3*a'\nb = '-1e18*a^2*b'").is_empty());
        assert!(sums("a = 'b*a^2 - a + 1e-6'\nb = 'a - b*a^2'").is_empty());
    }
}
