// The sum c . u is conserved if c . f(u) = 0 for every u, and its mean over the domain is its total.
// This file follows src/model/conservation.rs, and is tested against it.

/* global FORMULAS, MODEL, dotProduct, reactionAt, solved */
/* exported steadyEquations, totalFactors, totalsAt, totalsFollowSliders */

/**
 * @typedef {{weights: number[], value: number}} Total The constraint `weights . u = value`.
 * @typedef {(values: number[]) => {rates: number[], jacobian: Matrix}} Equations
 */

/** A sum of terms counts as zero if it is below this fraction of the sum of their sizes. */
const CANCELLED = 1e-9;
/** Conservation is checked at each of these sizes, since a leak may be noticeable at only some. */
const SAMPLED_SIZES = [1, 1e-3, 1e3, 1e-7, 1e7, 1e-14, 1e14];

/** Tells whether the page has the expressions of the totals, and not just each cell's values. */
function totalsFollowSliders() {
  return Boolean(FORMULAS.totals?.length);
}

/** @param {Inputs} inputs @param {number[]} weights */
function isConserved(inputs, weights) {
  return SAMPLED_SIZES.every((size) => {
    const species = weights.map((_, at) => size * (0.3 + (((at + 1) * 0.618034) % 1)));
    const { rates } = reactionAt({ ...inputs, time: size }, species);
    const terms = dotProduct(weights.map(Math.abs), rates.map(Math.abs));
    // A sample at which the reaction is NaN passes.
    return !(Math.abs(dotProduct(weights, rates)) > CANCELLED * terms);
  });
}

/**
 * Returns the totals of the sums that are conserved at `inputs`.
 * @param {Inputs} inputs @param {Scales} scales Those of the selected cell. @returns {Total[]}
 */
function totalsAt(inputs, scales) {
  const given = (FORMULAS.totals ?? []).map((formula) => {
    const [excess, ...weights] = formula({ ...inputs, species: MODEL.species.map(() => 0) });
    return { weights, value: -excess };
  });
  const totals = totalsFollowSliders() ? given : scales.totals;
  return totals.filter(({ weights }) => isConserved(inputs, weights));
}

/** Combines the totals by Gaussian elimination, so that each has a species of its own. @param {Total[]} totals */
function inEchelonForm(totals) {
  /** @type {(Total & {species: number})[]} */
  const reduced = [];
  for (let { weights, value } of totals) {
    for (const earlier of reduced) {
      const factor = weights[earlier.species] / earlier.weights[earlier.species];
      weights = weights.map((weight, at) => {
        const rest = weight - factor * earlier.weights[at];
        return Math.abs(rest) < CANCELLED * Math.abs(weight) ? 0 : rest;
      });
      value -= factor * earlier.value;
    }
    const species = weights.findLastIndex((weight) => weight !== 0);
    if (species >= 0) reduced.push({ weights, value, species });
  }
  return reduced;
}

/**
 * Returns the equations of a uniform steady state. Each total replaces the equation of one species,
 * which follows from the others.
 * @param {Inputs} inputs @param {Total[]} totals @returns {Equations}
 */
function steadyEquations(inputs, totals) {
  const constraints = inEchelonForm(totals);
  return (values) => {
    const { rates, jacobian } = reactionAt(inputs, values);
    for (const { weights, value, species } of constraints) {
      [rates[species], jacobian[species]] = [dotProduct(weights, values) - value, weights];
    }
    return { rates, jacobian };
  };
}

/**
 * Returns the factor r of each species for which u + r |u| has the totals, or null if there is none.
 * For a free species r = sum over k of λ_k c_k, where c_k is the sign of its weight in sum k, and for
 * any other r = 0.
 * @param {Float64Array[]} field @param {Total[]} totals @param {boolean[]} isFree
 */
function totalFactors(field, totals, isFree) {
  const mean = (/** @type {Float64Array} */ values) =>
    values.reduce((sum, value) => sum + value, 0) / values.length;
  const [means, sizes] = [field.map(mean), field.map((values) => mean(values.map(Math.abs)))];
  const signs = totals.map(({ weights }) =>
    weights.map((weight, at) => (isFree[at] ? Math.sign(weight) : 0)),
  );
  const gains = signs.map((row) => row.map((sign, at) => sign * sizes[at]));
  const multipliers = solved(
    totals.map(({ weights }) => gains.map((gain) => dotProduct(weights, gain))),
    totals.map(({ weights, value }) => value - dotProduct(weights, means)),
  );
  return (
    multipliers &&
    field.map((_, at) =>
      dotProduct(
        multipliers,
        signs.map((row) => row[at]),
      ),
    )
  );
}
