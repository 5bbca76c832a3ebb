// What the general stability analysis lacks for Gray-Scott: names for its states and regions, an
// exact value on the fold, and the k of each bifurcation. The tests compare these with the program's.
// The values of the parameters are F, k, Du and Dv, in that order.

/* global cheapest, reactionAt */
/* exported blueValues, grayScottTheory, hopfKill, saddleNodeKill, turingKill */

/** A discriminant this close to zero is rounding error: (0.04, 0.06) lies exactly on the fold. */
const FOLD_TOLERANCE = 16 * Number.EPSILON;

/** Returns 1 - 4 (F + k)^2 / F, as exactly 0 on the fold and as NaN beyond it. @param {number[]} values */
function foldDiscriminant([F, k]) {
  const value = 1 - (4 * (F + k) ** 2) / F;
  if (value > FOLD_TOLERANCE) return value;
  return value >= -FOLD_TOLERANCE ? 0 : NaN;
}

/** Returns u and v of the blue state, or null where it does not exist. @param {number[]} values */
function blueValues([F, k]) {
  const discriminant = foldDiscriminant([F, k]);
  // This is the smaller root (1 - sqrt(discriminant)) / 2, in the form that does not cancel.
  const u = (1 - discriminant) / (2 * (1 + Math.sqrt(discriminant)));
  return u > 0 ? [u, (F + k) / u] : null;
}

/** Returns the largest k at which the blue state exists, or NaN. @param {number[]} values */
function saddleNodeKill([F]) {
  const k = Math.sqrt(F) / 2 - F;
  return k > 0 ? k : NaN;
}

/**
 * Bisects for the k below the fold at which `criterion` of the blue state's Jacobian turns
 * positive. Returns NaN if its sign does not change.
 * @param {number} F @param {(jacobian: Matrix) => number} criterion
 */
function crossingKill(F, criterion) {
  const isPast = (/** @type {number} */ k) => {
    const blue = blueValues([F, k]);
    const inputs = { parameters: [F, k, 0, 0], species: [], position: [], sides: [] };
    return blue !== null && criterion(reactionAt(inputs, blue).jacobian) > 0;
  };
  let [low, high] = [0, saddleNodeKill([F])];
  if (isPast(low) || !isPast(high)) return NaN;
  for (let bit = 0; bit < 53; bit++) {
    const middle = (low + high) / 2;
    if (isPast(middle)) high = middle;
    else low = middle;
  }
  return (low + high) / 2;
}

/** The trace of the Jacobian passes through zero here. @param {number[]} values */
function hopfKill([F]) {
  return crossingKill(F, ([[a], [, d]]) => a + d);
}

/** The least determinant of J - q^2 D passes through zero here. @param {number[]} values */
function turingKill([F, , Du, Dv]) {
  return crossingKill(F, ([[a, b], [c, d]]) => {
    return Dv * a + Du * d - 2 * Math.sqrt(Du * Dv * Math.max(a * d - b * c, 0));
  });
}

/** Renames a region of the general analysis. @param {number[]} values @param {string} region @returns {[string, string]} */
function grayScottRegion(values, region) {
  if (!blueValues(values)) return ["red_only", "Only the red state exists"];
  if (foldDiscriminant(values) === 0) {
    return ["fold", "On the fold, where the saddle and the blue state meet"];
  }
  if (region === "turing") return ["turing", "The blue state is Turing-unstable"];
  return ["hopf", "turing_hopf", "unstable"].includes(region)
    ? ["blue_unstable", "The blue state is unstable even when uniform"]
    : ["blue_stable", "The blue state is stable"];
}

/** @param {number[]} values The model's parameters. @returns {Theory} */
function grayScottTheory(values) {
  const [F, k, Du, Dv] = values;
  const blue = blueValues(values);
  const slowest = Du * Dv > 0 ? Math.min(Du, Dv) : Math.max(Du, Dv);
  const lastWavenumber = 1.2 * Math.sqrt((F + k) / slowest);
  return {
    // Newton's method alone finds only half the digits of the double root on the fold.
    guesses: [[1, 0], ...(blue ? [blue] : [])],
    nameStates(found) {
      const named = (/** @type {string} */ name, /** @type {number} */ u) => ({
        ...(cheapest(found, (state) => Math.abs(state.values[0] - u)) ?? found[0]),
        name,
      });
      // The u of the saddle and of the blue state add up to 1. On the fold both name one state.
      const others = blue ? [named("saddle", 1 - blue[0]), named("blue", blue[0])] : [];
      const states = [named("red", 1), ...others];
      return { states, base: states.at(-1) };
    },
    nameRegion: (region) => grayScottRegion(values, region),
    lastWavenumber: lastWavenumber > 0 && lastWavenumber < Infinity ? lastWavenumber : 1,
  };
}
