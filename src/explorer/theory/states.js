// This file finds the uniform steady states of any model by Newton's method from many guesses. It
// follows src/stability/, and is tested against it.

/* global MODEL, eigenvalues, reactionAt, spectralRadius */
/* exported NEUTRAL, baseState, fastestRate, uniformStates */

/** @typedef {{name: string, values: number[], jacobian: Matrix}} SteadyState */

/** A growth rate under this fraction of the reaction's fastest rate is rounding error. */
const NEUTRAL = 1e-12;

const STATE_SEARCH = {
  /** The guesses have these magnitudes, since a model may be written in any units. */
  magnitudes: [1, 0.2, 5, 1e-2, 1e2, 1e-5, 1e5, 1e-9, 1e9],
  /** Each species' guess is multiplied by these factors in turn. */
  factors: [1, 0, 0.37, -1, 2.9, 0.06, 11],
  /** This many guesses are tried at each magnitude, and around each state that has been found. */
  starts: 5 * MODEL.species.length,
  /** A periodic reaction has infinitely many states, so the search stops at this many. */
  most: 32,
};
/**
 * A point is a root when its residual is under `residual`, and two roots are one when they differ
 * by less than the fraction `alike`. An iterate beyond `largest` has diverged.
 */
const NEWTON = { iterations: 60, residual: 1e-12, alike: 1e-6, largest: 1e15 };

/** Returns the reaction's fastest rate, which does not depend on the units of the species. @param {Matrix} jacobian */
function fastestRate(jacobian) {
  return Math.max(spectralRadius(jacobian), ...jacobian.map((row, at) => Math.abs(row[at])));
}

/** Solves by Gaussian elimination with partial pivoting. Returns null if the matrix is singular. @param {Matrix} matrix @param {number[]} right */
function solved(matrix, right) {
  const rows = matrix.map((row, at) => [...row, right[at]]);
  const count = rows.length;
  for (let column = 0; column < count; column++) {
    const sizes = rows.map((row, at) => (at < column ? 0 : Math.abs(row[column])));
    const pivot = sizes.indexOf(Math.max(...sizes));
    if (!(sizes[pivot] > 0)) return null;
    [rows[column], rows[pivot]] = [rows[pivot], rows[column]];
    for (const row of rows.slice(column + 1)) {
      const factor = row[column] / rows[column][column];
      for (let at = column; at <= count; at++) row[at] -= factor * rows[column][at];
    }
  }
  const unknowns = right.map(() => 0);
  for (let at = count - 1; at >= 0; at--) {
    unknowns[at] = (rows[at][count] - dotProduct(unknowns, rows[at])) / rows[at][at];
  }
  return unknowns;
}

/** Sums over the length of the first vector. @param {number[]} one @param {number[]} other */
function dotProduct(one, other) {
  return one.reduce((sum, entry, at) => sum + entry * other[at], 0);
}

/** Finds the least-squares solution of least norm from the damped normal equations. @param {Matrix} matrix @param {number[]} right */
function leastSquares(matrix, right) {
  const columns = matrix.map((_, at) => matrix.map((row) => row[at]));
  const normal = columns.map((one) => columns.map((other) => dotProduct(one, other)));
  const damping = 1e-13 * Math.max(...normal.flat());
  return solved(
    normal.map((row, at) => row.with(at, row[at] + damping)),
    columns.map((column) => dotProduct(column, right)),
  );
}

/**
 * The residual is the largest |f_i| / sum_j |u_j df_i/du_j|. It is infinite where the reaction or
 * its Jacobian is not finite.
 * @param {Inputs} inputs @param {number[]} values
 */
function newtonStep(inputs, values) {
  const { rates, jacobian } = reactionAt(inputs, values);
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
 * @param {Inputs} inputs @param {number[]} values
 */
function isBesidePole(inputs, values) {
  const nearby = values.map(
    (value, at) => reactionAt(inputs, values.with(at, value * (1 + NEWTON.alike))).rates,
  );
  return reactionAt(inputs, values).rates.some((rate, species) =>
    nearby.every((rates) => Math.abs(rates[species]) < 2 * Math.abs(rate)),
  );
}

/**
 * Runs Newton's method. Returns null if it does not converge, or converges to a known root.
 * @param {Inputs} inputs @param {number[]} start @param {(values: number[]) => boolean} isKnown
 */
function newRoot(inputs, start, isKnown) {
  let values = start;
  let best = { residual: Infinity, values };
  for (let count = 0; count < NEWTON.iterations; count++) {
    const { residual, change } = newtonStep(inputs, values);
    if (residual < best.residual) best = { residual, values };
    else if (best.residual < NEWTON.residual) break;
    if (!change || residual === 0) break;
    // A species that is on its way to zero would never quite arrive.
    values = values.map((value, at) =>
      Math.abs(value - change[at]) < 1e-9 * Math.abs(value) ? 0 : value - change[at],
    );
    if (values.some((value) => Math.abs(value) > NEWTON.largest) || isKnown(values)) return null;
  }
  const isRoot = best.residual < NEWTON.residual;
  if (isRoot) values = best.values;
  const size = Math.max(...values.map(Math.abs));
  const cleaned = values.map((value, at) =>
    Math.abs(value) < 1e-13 * Math.max(size, Math.abs(start[at])) ? 0 : value,
  );
  if (newtonStep(inputs, cleaned).residual < NEWTON.residual) values = cleaned;
  else if (!isRoot) return null;
  return isKnown(values) || isBesidePole(inputs, values) ? null : values;
}

/** Rescales a guess. The first four indices scale all species alike, and later ones differently. @param {number[]} values @param {number} index */
function variedStart(values, index) {
  const { factors } = STATE_SEARCH;
  const turn = index >> 2;
  return values.map(
    (value, at) => value * factors[(index + at * (turn + at * (turn >> 1))) % factors.length],
  );
}

/** Tells whether the Jacobian is singular, as on a continuum of states. @param {SteadyState} state */
function isDegenerate({ jacobian }) {
  const rounding = NEUTRAL * fastestRate(jacobian);
  return eigenvalues(jacobian).some(([re, im]) => Math.hypot(re, im) <= rounding);
}

/**
 * Returns the states, sorted by the first species. Of a continuum, only the first found is kept.
 * @param {Inputs} inputs
 * @param {number[][]} hints These are tried in addition to the generic guesses.
 */
function uniformStates(inputs, hints) {
  /** @type {SteadyState[]} */
  const found = [];
  const isKnown = (/** @type {number[]} */ values) =>
    found.some((known) =>
      known.values.every(
        (value, at) =>
          Math.abs(value - values[at]) <=
          NEWTON.alike * Math.max(Math.abs(value), Math.abs(values[at])),
      ),
    );
  const tryFrom = (/** @type {number[]} */ start) => {
    const values = newRoot(inputs, start, isKnown);
    if (!values) return;
    const state = { name: "", values, jacobian: reactionAt(inputs, values).jacobian };
    // Far out, a reaction such as exp(-u) underflows to a false continuum.
    const isUnderflow =
      state.jacobian.flat().every((slope) => slope === 0) && values.some((it) => Math.abs(it) > 1);
    if (!isUnderflow && !(isDegenerate(state) && found.some(isDegenerate))) found.push(state);
  };
  const { magnitudes, starts, most } = STATE_SEARCH;
  // Hints that are already roots go first, so that a continuum shows the same state as the run.
  hints.filter((hint) => newtonStep(inputs, hint).residual < NEWTON.residual).forEach(tryFrom);
  magnitudes.forEach((magnitude, round) => {
    const level = MODEL.species.map(() => magnitude);
    for (let index = 0; index < starts; index++) {
      tryFrom(variedStart(level, index > 1 ? index + round : index));
    }
  });
  hints.forEach(tryFrom);
  for (let next = 0; next < Math.min(found.length, most); next++) {
    const own = found[next].values;
    for (let index = 2; index < 2 + starts; index++) tryFrom(variedStart(own, index));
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
 * Chooses the base state. In order of priority, it is not a saddle, it is not negative, it has the
 * most species that are not zero, and it has the largest value of the watched species.
 * @param {SteadyState[]} states
 */
function baseState(states) {
  const merit = (/** @type {SteadyState} */ { values, jacobian }) => {
    const isSaddle = eigenvalues(jacobian).filter(([re, im]) => re > 0 && !im).length % 2;
    const isNegative = values.some((value) => value < 0);
    return values.filter((value) => value !== 0).length - 10 * Number(isNegative) - 100 * isSaddle;
  };
  const most = (/** @type {SteadyState} */ { values }) => values[MODEL.watched];
  return states.toSorted((a, b) => merit(a) - merit(b) || most(a) - most(b)).at(-1);
}
