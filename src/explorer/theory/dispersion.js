// The dispersion relation of a uniform state is the leading eigenvalue of J - q^2 D + i q A + ...
// against the wavenumber q. This file follows src/stability/, and is tested against it.

/* global NEUTRAL, cheapest, eigenvalues, fastestRate, isDiffusion, isDirectedAlong, largestEntry,
   modeRates */
/* exported dispersionOf, isIllPosed */

/**
 * @typedef {{q: number, growth: number, frequency: number}} Peak `q` is infinite if growth keeps rising.
 * @typedef {Peak & {state: SteadyState, qs: number[], growths: number[], peak?: Peak}} Dispersion
 *   It is the fastest mode of all, and `peak` is the highest local maximum at q > 0.
 */

/** The scan for a peak extends a factor of `reach` beyond the characteristic wavenumbers. */
const PEAK_SCAN = { perDecade: 12, mostDecades: 30, reach: 100 };

/**
 * Returns the leading mode at q. The wave vector is tried along each axis that some term singles
 * out, and along one other unless those terms are all there are.
 * @param {Linearisation} state @param {number} q @returns {Peak}
 */
function leadingMode(state, q) {
  const { transport } = state;
  const directed = [0, 1, 2].filter((axis) => isDirectedAlong(transport, axis));
  const isIsotropic =
    transport.some((term) => term.laplacians) || transport.every(({ order }) => order === 1);
  const others = [0, 1, 2].filter((axis) => isIsotropic && !directed.includes(axis));
  const leading = [...others.slice(0, 1), ...directed].map((axis) => {
    const first = [0, 0, 0].with(axis, q);
    return modeRates(state, { laplacian: q * q, first, second: first.with(axis, q * q) })[0];
  });
  const [[growth, frequency]] = leading.sort((a, b) => b[0] - a[0]);
  return { q, growth, frequency: Math.abs(frequency) };
}

/**
 * Tells whether growth rises without bound as the waves get shorter, as under backward diffusion.
 * @param {Linearisation} state
 */
function isIllPosed(state) {
  const rate = fastestRate(state) || 1;
  const balances = state.transport.map(({ order, matrix }) => {
    const least = Math.min(...matrix.flat().filter(Boolean).map(Math.abs));
    return (rate / least) ** (1 / order);
  });
  const [near, far] = [30, 300].map((times) =>
    leadingMode(state, times * Math.max(...balances, 0)),
  );
  return far.growth > 2 * Math.max(near.growth, rate) && far.growth > 1e-7 * far.frequency;
}

/** Returns the q at which each term equals `rate`. @param {Transport} transport @param {number} rate */
function characteristicWavenumbers(transport, rate) {
  const each = transport.flatMap((term) => {
    const own = isDiffusion(term) ? eigenvalues(term.matrix).map((it) => Math.hypot(...it)) : [];
    // The matrix of a wave equation in first-order form has no eigenvalue but 0.
    const sizes = own.some(Boolean) ? own : [largestEntry(term)];
    return sizes.map((size) => (rate / size) ** (1 / term.order));
  });
  return each.filter((q) => q > 0 && q < Infinity);
}

/** Finds the maximum of `growth` between two ends. @param {(q: number) => number} growth @param {number} far @param {number} near */
function goldenSection(growth, far, near) {
  const share = (3 - Math.sqrt(5)) / 2;
  const at = (/** @type {number} */ q) => ({ q, growth: growth(q) });
  let best = at(near + share * (far - near));
  while (Math.abs(far - near) > 1e-8 * best.q) {
    const trial = at(best.q + share * (far - best.q));
    if (trial.growth > best.growth) [near, best] = [best.q, trial];
    else [far, near] = [near, trial.q];
  }
  return best.q;
}

/**
 * A search that compares values locates a maximum to only half of float64's digits. One Newton step
 * on the derivative, which is taken by fourth-order central differences, gives most of the rest.
 * @param {(q: number) => number} growth @param {number} q
 */
function polishedMaximum(growth, q) {
  const h = 3e-4 * q;
  const [a, b, c, d, e] = [-2, -1, 0, 1, 2].map((steps) => growth(q + steps * h));
  const step = (h * (a - 8 * b + 8 * d - e)) / (12 * (b - 2 * c + d));
  // A long step means that the curve is flat or has a kink here.
  return Math.abs(step) < 1e-5 * q ? q - step : q;
}

/**
 * Finds the highest local maximum at q > 0. Every local maximum of the scan is refined, because a
 * narrow unstable band can lie between samples that are all below the uniform mode.
 * @param {(q: number) => Peak} mode @param {number[]} scales The characteristic wavenumbers.
 * @param {number} rounding
 */
function dispersionPeak(mode, scales, rounding) {
  if (scales.length === 0) return undefined;
  const { perDecade, mostDecades, reach } = PEAK_SCAN;
  const growth = (/** @type {number} */ q) => mode(q).growth;
  const first = Math.min(...scales) / reach;
  const decades = Math.min(Math.log10((Math.max(...scales) * reach) / first), mostDecades);
  const last = Math.floor(decades * perDecade);
  const qs = Array.from({ length: last + 1 }, (_, index) => first * 10 ** (index / perDecade));
  const growths = qs.map(growth);
  const risesTo = (/** @type {number} */ index) => growths[index] > growths[index - 1] + rounding;
  const peaks = qs.flatMap((q, index) => {
    if (!risesTo(index) || risesTo(index + 1)) return [];
    // A rise that has only become too slight for `risesTo` has not ended in a peak.
    if (growths.some((later, at) => at > index && later < growths[at - 1])) {
      return mode(polishedMaximum(growth, goldenSection(growth, qs[index - 1], qs[index + 1])));
    }
    // Growth still rises. It nears its limit as 1 / q^2, so Richardson extrapolation gives that.
    const far = mode(qs[last] * reach);
    const limit = far.growth + (far.growth - growths[last]) / (reach ** 2 - 1);
    return { ...far, q: Infinity, growth: limit };
  });
  return cheapest(peaks, (peak) => -peak.growth);
}

/**
 * Returns the fastest-growing mode, and the curve at evenly spaced q from 0 to `lastWavenumber`.
 * @param {SteadyState} state @param {number} [lastWavenumber]
 * @returns {Dispersion}
 */
function dispersionOf(state, lastWavenumber) {
  const mode = (/** @type {number} */ q) => leadingMode(state, q);
  const rate = fastestRate(state);
  const scales = characteristicWavenumbers(state.transport, rate);
  const [uniform, peak] = [mode(0), dispersionPeak(mode, scales, 1e3 * NEUTRAL * rate)];
  if (state.conserved > 0 && Math.abs(uniform.growth) < NEUTRAL * rate) uniform.growth = 0;
  const pastPeak = peak && peak.q < Infinity ? 2.5 * peak.q : 1.2 * Math.max(...scales, 0) || 1;
  const qs = Array.from({ length: 201 }, (_, at) => ((lastWavenumber ?? pastPeak) * at) / 200);
  const fastest = peak && peak.growth > uniform.growth ? peak : uniform;
  return { state, qs, growths: qs.map((q) => mode(q).growth), peak, ...fastest };
}
