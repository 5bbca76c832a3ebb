//! The sign of a real polynomial over all positive arguments.
//!
//! With `s = t / (1 - t)`, the polynomial `sum c_k s^k` of degree d has the sign of the polynomial on
//! `0 < t < 1` whose Bernstein coefficients are `c_k / binomial(d, k)`. That lies between its least and its
//! greatest coefficient, and de Casteljau's algorithm halves the interval until they agree in sign.

/// The most coefficients of a polynomial.
pub(super) const MOST_TERMS: usize = 48;
/// A sign is certain if it survives a relative change of this much in every coefficient.
const MARGIN: f64 = 1e-7;
/// The most times that an interval is halved.
const DEPTH: u32 = 50;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sign {
    Positive,
    NegativeSomewhere,
    Unsure,
}

/// The `coefficients` begin with the constant term.
pub(super) fn sign(coefficients: &[f64]) -> Sign {
    let is_term = |it: &f64| *it != 0.0;
    let (Some(first), Some(last)) =
        (coefficients.iter().position(is_term), coefficients.iter().rposition(is_term))
    else {
        return Sign::Unsure;
    };
    let terms = &coefficients[first..=last];
    if terms.iter().all(|&it| it >= 0.0) {
        return Sign::Positive;
    }
    let degree = terms.len() - 1;
    if terms[0] < 0.0 || terms[degree] < 0.0 {
        return Sign::NegativeSomewhere;
    }
    // The unit of s is the power of two that comes nearest to making the first and the last term equal.
    let exponent = |value: f64| (value.to_bits() >> 52) as i32;
    let unit = 2f64.powi((exponent(terms[0]) - exponent(terms[degree])) / degree as i32);
    let shifted = |margin: f64| {
        let (mut bernstein, mut factor) = ([0.0; MOST_TERMS], 1.0);
        for (power, term) in terms.iter().enumerate() {
            bernstein[power] = (term + margin * term.abs()) * factor;
            factor *= unit * (power + 1) as f64 / (degree - power) as f64;
        }
        sign_between(&mut bernstein[..=degree], DEPTH)
    };
    match shifted(-MARGIN) {
        Sign::Positive => Sign::Positive,
        _ if shifted(MARGIN) == Sign::NegativeSomewhere => Sign::NegativeSomewhere,
        _ => Sign::Unsure,
    }
}

/// The sign on an interval at whose ends the polynomial is positive.
fn sign_between(bernstein: &mut [f64], depth: u32) -> Sign {
    if bernstein.iter().all(|&it| it >= 0.0) {
        return Sign::Positive;
    }
    let (len, mut lower) = (bernstein.len(), [0.0; MOST_TERMS]);
    for (round, own) in lower[..len].iter_mut().enumerate() {
        *own = bernstein[0];
        (0..len - 1 - round)
            .for_each(|at| bernstein[at] = (bernstein[at] + bernstein[at + 1]) / 2.0);
    }
    match bernstein[0] {
        ..0.0 => Sign::NegativeSomewhere,
        middle if depth == 0 || !middle.is_finite() => Sign::Unsure,
        _ => match sign_between(&mut lower[..len], depth - 1) {
            Sign::Positive => sign_between(bernstein, depth - 1),
            other => other,
        },
    }
}

#[test]
fn a_narrow_dip_is_found_in_any_units_and_a_double_root_is_unsure() {
    for unit in [1e-20, 1e-3, 1.0, 1e9_f64] {
        // This is ((s - 3)^2 + lift) (s + 1000), in which s is then divided by the unit.
        let sign_with = |lift: f64| {
            let terms = [1000.0 * (9.0 + lift), lift - 5991.0, 994.0, 1.0];
            sign(&Vec::from_iter(terms.iter().zip(0..).map(|(it, power)| it / unit.powi(power))))
        };
        let expected = [Sign::Positive, Sign::Unsure, Sign::NegativeSomewhere];
        assert_eq!([1e-4, 0.0, -1e-4].map(sign_with), expected);
    }
    assert_eq!(sign(&[0.0, -1.0, 5.0, 0.0]), Sign::NegativeSomewhere);
    assert_eq!(sign(&[0.0, 0.0]), Sign::Unsure);
}
