// This file finds the uniform steady states of any model by Newton's method from many guesses. It
// follows src/stability/, and is tested against it.

/* global MODEL, dotProduct, eigenvalues, leastSquares, reactionAt, solved, spectralRadius,
   steadyEquations, transportAt, transportRate */
/* exported NEUTRAL, baseState, fastestRate, uniformStates */

/**
 * @typedef {object} SteadyState
 * @property {string} name
 * @property {number[]} values
 * @property {Matrix} jacobian
 * @property {Transport} transport
 * @property {number} conserved This many eigenvalues are zero because a sum with a total is conserved.
 */

/** @typedef {Pick<SteadyState, "jacobian" | "transport">} Linearisation Its state need not be steady. */

/** A growth rate under this fraction of the reaction's fastest rate is rounding error. */
const NEUTRAL = 1e-12;

const STATE_SEARCH = {
  /** The guesses have these magnitudes, since a model may be written in any units. */
  magnitudes: [1, 0.2, 5, 1e-2, 1e2, 1e-5, 1e5, 1e-9, 1e9],
  /** Each species' guess is multiplied by these factors in turn. */
  factors: [1, 0, 0.37, -1, 2.9, 0.06, 11],
  /** This many guesses are tried at each magnitude, and around each state that has been found. */
  starts: 5 * MODEL.species.length,
  /** This many more are tried around each state, with steps that the known states repel. */
  deflatedStarts: 4,
  /** The same while an even number of states is known, since folds add pairs to a single one. */
  pairStarts: 16,
  /** A periodic reaction has infinitely many states, so the search stops at this many. */
  most: 32,
};
/**
 * A point is a root when its residual is under `residual`, and two roots are one when they differ
 * by less than the fraction `alike`. An iterate beyond `largest` has diverged.
 */
const NEWTON = { iterations: 60, residual: 1e-12, alike: 1e-6, largest: 1e15 };

/** Returns a state's fastest rate, which does not depend on the units of the species. @param {Linearisation} state */
function fastestRate({ jacobian, transport }) {
  const diagonal = jacobian.map((row, at) => Math.abs(row[at]));
  return Math.max(spectralRadius(jacobian), ...diagonal, transportRate(transport));
}

/**
 * The residual is the largest |f_i| / sum_j |u_j df_i/du_j|. It is infinite where the reaction or
 * its Jacobian is not finite.
 * @param {Equations} equations @param {number[]} values
 */
function newtonStep(equations, values) {
  const { rates, jacobian } = equations(values);
  const shares = rates.map((rate, species) => {
    const terms = dotProduct(values.map(Math.abs), jacobian[species].map(Math.abs));
    return Number.isFinite(terms + rate) ? rate && Math.abs(rate) / terms : Infinity;
  });
  const change = solved(jacobian, rates) ?? leastSquares(jacobian, rates);
  return { residual: Math.max(...shares), change: change?.every(Number.isFinite) ? change : null };
}

/**
 * The residual is also small right beside a pole, since df/du is larger still than f there. At a
 * root, moving some species by the fraction `alike` makes |f_i| far larger. At a pole it does not.
 * @param {Equations} equations @param {number[]} values
 */
function isBesidePole(equations, values) {
  const nearby = values.map(
    (value, at) => equations(values.with(at, value * (1 + NEWTON.alike))).rates,
  );
  return equations(values).rates.some((rate, species) =>
    nearby.every((rates) => Math.abs(rates[species]) < 2 * Math.abs(rate)),
  );
}

/**
 * Returns the factor that turns Newton's step for f = 0 into that for m f = 0, where m is the
 * product of 1 + 1 / |u - r|^2 over the `roots` r.
 * @param {number[]} values @param {number[]} change @param {number[][]} roots
 */
function deflation(values, change, roots) {
  const slopes = roots.map((root) => {
    const scaled = (/** @type {number} */ value, /** @type {number} */ at) =>
      value / (root[at] || 1);
    const gap = values.map((value, at) => scaled(value - root[at], at));
    const square = dotProduct(gap, gap);
    return (2 * dotProduct(gap, change.map(scaled))) / (square * (1 + square));
  });
  return 1 / slopes.reduce((rest, slope) => rest - slope, 1);
}

/**
 * Runs Newton's method. Returns null if it does not converge, or converges to a known root.
 * @param {Equations} equations @param {number[]} start @param {(values: number[]) => boolean} isKnown
 * @param {number[][]} repellers These roots are deflated.
 */
function newRoot(equations, start, isKnown, repellers) {
  let values = start;
  let best = { residual: Infinity, values };
  for (let count = 0; count < NEWTON.iterations; count++) {
    const { residual, change } = newtonStep(equations, values);
    if (residual < best.residual) best = { residual, values };
    else if (best.residual < NEWTON.residual) break;
    if (!change || residual === 0) break;
    const factor = deflation(values, change, repellers);
    values = values.map((value, at) => {
      const next = value - factor * change[at];
      // A species that is on its way to zero would never quite arrive.
      return Math.abs(next) < 1e-9 * Math.abs(value) ? 0 : next;
    });
    if (values.some((value) => Math.abs(value) > NEWTON.largest) || isKnown(values)) return null;
  }
  const isRoot = best.residual < NEWTON.residual;
  if (isRoot) values = best.values;
  const size = Math.max(...values.map(Math.abs));
  const cleaned = values.map((value, at) =>
    Math.abs(value) < 1e-13 * Math.max(size, Math.abs(start[at])) ? 0 : value,
  );
  if (newtonStep(equations, cleaned).residual < NEWTON.residual) values = cleaned;
  else if (!isRoot) return null;
  return isKnown(values) || isBesidePole(equations, values) ? null : values;
}

/** Rescales a guess. The first four indices scale all species alike, and later ones differently. @param {number[]} values @param {number} index */
function variedStart(values, index) {
  const { factors } = STATE_SEARCH;
  const turn = index >> 2;
  return values.map(
    (value, at) => value * factors[(index + at * (turn + at * (turn >> 1))) % factors.length],
  );
}

/** Returns the eigenvalues of the uniform perturbations that keep every total. @param {SteadyState} state */
function freeEigenvalues({ jacobian, conserved }) {
  // Rounding can turn two zeros into a conjugate pair, which must count twice.
  return eigenvalues(jacobian)
    .flatMap((value) => (value[1] ? [value, value] : [value]))
    .sort((a, b) => Math.hypot(...a) - Math.hypot(...b))
    .slice(conserved);
}

/** Tells whether a free eigenvalue is zero, as on a continuum of states. @param {SteadyState} state */
function isDegenerate(state) {
  const rounding = NEUTRAL * fastestRate(state);
  return freeEigenvalues(state).some(([re, im]) => Math.hypot(re, im) <= rounding);
}

/**
 * Returns the states, sorted by the first species. Of a continuum, only the first found is kept.
 * @param {Inputs} inputs
 * @param {number[][]} hints These are tried in addition to the generic guesses.
 * @param {Total[]} totals
 */
function uniformStates(inputs, hints, totals) {
  const equations = steadyEquations(inputs, totals);
  /** @type {SteadyState[]} */
  const found = [];
  let hasContinuum = false;
  const isKnown = (/** @type {number[]} */ values) =>
    found.some((known) =>
      known.values.every(
        (value, at) =>
          Math.abs(value - values[at]) <=
          NEWTON.alike * Math.max(Math.abs(value), Math.abs(values[at])),
      ),
    );
  const tryFrom = (/** @type {number[]} */ start) => solve(start, []);
  const solve = (/** @type {number[]} */ start, /** @type {SteadyState[]} */ deflated) => {
    const repellers = deflated.map((state) => state.values);
    const values = newRoot(equations, start, isKnown, repellers);
    if (!values) return;
    const { jacobian } = reactionAt(inputs, values);
    const transport = transportAt(inputs, values);
    const state = { name: "", values, jacobian, transport, conserved: totals.length };
    // Far out, a reaction such as exp(-u) underflows to a false continuum.
    const isUnderflow =
      totals.length === 0 &&
      jacobian.flat().every((slope) => slope === 0) &&
      values.some((it) => Math.abs(it) > 1);
    const isOnContinuum = isDegenerate(state);
    if (isUnderflow || (isOnContinuum && hasContinuum)) return;
    hasContinuum ||= isOnContinuum;
    found.push(state);
  };
  const { magnitudes, starts, deflatedStarts, pairStarts, most } = STATE_SEARCH;
  // Hints that are already roots go first, so that a continuum shows the same state as the run.
  hints.filter((hint) => newtonStep(equations, hint).residual < NEWTON.residual).forEach(tryFrom);
  const tryMagnitude = (/** @type {number} */ magnitude, /** @type {number} */ round) => {
    const level = MODEL.species.map(() => magnitude);
    for (let index = 0; index < starts; index++) {
      tryFrom(variedStart(level, index > 1 ? index + round : index));
    }
  };
  // A total tells how large its species can be.
  totals
    .flatMap(({ weights, value }) => weights.map((weight) => Math.abs(value / weight)))
    .filter((amount) => amount > 0 && amount < Infinity)
    .flatMap((amount) => [amount, 0.3 * amount, 0.03 * amount])
    .forEach(tryMagnitude);
  magnitudes.forEach(tryMagnitude);
  hints.forEach(tryFrom);
  for (let next = 0; next < Math.min(found.length, most); next++) {
    const own = found[next].values;
    for (let index = 2; index < 2 + starts; index++) tryFrom(variedStart(own, index));
    for (let index = 0; index < (found.length % 2 ? deflatedStarts : pairStarts); index++) {
      solve(variedStart(own, 2 + index), found);
    }
    for (const other of found.slice(0, next)) {
      for (const share of [0.5, 0.03, 0.97]) {
        tryFrom(own.map((value, at) => value + share * (other.values[at] - value)));
      }
    }
  }
  const size = (/** @type {SteadyState} */ { values }) =>
    values.reduce((sum, value) => sum + Math.abs(value), 0);
  return found
    .sort((a, b) => size(a) - size(b))
    .slice(0, most)
    .sort((a, b) => a.values.map((value, at) => value - b.values[at]).find(Boolean) ?? 0);
}

/**
 * Chooses the base state. In order of priority, it is not a saddle, it has the fewest negative
 * species and the most that are not zero, and it has the largest value of the watched species.
 * @param {SteadyState[]} states
 */
function baseState(states) {
  const merit = (/** @type {SteadyState} */ state) => {
    const { values } = state;
    const isSaddle = freeEigenvalues(state).filter(([re]) => re > 0).length % 2;
    const negative = values.filter((value) => value < 0).length;
    return values.filter((value) => value !== 0).length - 100 * negative - 1e4 * isSaddle;
  };
  const most = (/** @type {SteadyState} */ { values }) => values[MODEL.watched];
  return states.toSorted((a, b) => merit(a) - merit(b) || most(a) - most(b)).at(-1);
}
