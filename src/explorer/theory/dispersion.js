// The dispersion relation of a uniform state: the leading eigenvalue of J - q^2 D + i q A against
// the wavenumber q. It follows src/stability/dispersion.rs, and is tested against it.

/* global NEUTRAL, cheapest, eigenvalues, fastestRate, leadingEigenvalue */
/* exported dispersionOf, leadingMode, wavenumbersTo */

/**
 * @typedef {ReturnType<typeof transportAt>} Transport
 * @typedef {{q: number, growth: number}} Peak `q` is infinite where growth keeps rising with it.
 * @typedef {Peak & {state: SteadyState, qs: number[], growths: number[]}} Dispersion
 */

/** The scan for a peak reaches the factor `reach` beyond the wavenumbers of the model's own scales. */
const PEAK_SCAN = { perDecade: 12, mostDecades: 30, reach: 100 };

/**
 * The leading eigenvalue of a mode. With advection, it is that of the best of the axes.
 * @param {Matrix} jacobian @param {Transport} transport @param {number} q
 */
function leadingMode(jacobian, { diffusion, advection }, q) {
  const real = jacobian.map((row, at) => row.map((entry, to) => entry - diffusion[at][to] * q * q));
  const carried = (q > 0 ? advection : []).map((speeds) =>
    leadingEigenvalue(
      real,
      speeds.map((row) => row.map((speed) => speed * q)),
    ),
  );
  return [eigenvalues(real)[0], ...carried].sort((a, b) => b[0] - a[0])[0];
}

/** Those at which the curve is drawn: evenly spaced from 0. @param {number} last */
function wavenumbersTo(last) {
  return Array.from({ length: 201 }, (_, index) => (last * index) / 200);
}

/** The wavenumbers at which some transport is as fast as `rate`. @param {Transport} transport @param {number} rate */
function ownWavenumbers({ diffusion, advection }, rate) {
  return [
    ...eigenvalues(diffusion).map(([re, im]) => Math.sqrt(rate / Math.hypot(re, im))),
    ...advection.map((speeds) => rate / Math.max(...speeds.flat().map(Math.abs))),
  ].filter((q) => q > 0 && q < Infinity);
}

/** Where `growth` is highest between two ends, by golden-section search. @param {(q: number) => number} growth @param {number} far @param {number} near */
function goldenMaximum(growth, far, near) {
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
 * The q of the highest local maximum above q = 0. Every local maximum of the scan is refined,
 * because a narrow unstable band can lie between samples that are all below the uniform mode.
 * @param {(q: number) => number} growth @param {number[]} own @param {number} rounding
 * @returns {{q: number, isEndless: boolean} | undefined} It is endless if growth still rises there.
 */
function highestHump(growth, own, rounding) {
  if (own.length === 0) return undefined;
  const { perDecade, mostDecades, reach } = PEAK_SCAN;
  const first = Math.min(...own) / reach;
  const decades = Math.min(Math.log10((Math.max(...own) * reach) / first), mostDecades);
  const last = Math.floor(decades * perDecade);
  const qs = Array.from({ length: last + 1 }, (_, index) => first * 10 ** (index / perDecade));
  const growths = qs.map(growth);
  const risesTo = (/** @type {number} */ index) => growths[index] > growths[index - 1] + rounding;
  const tops = qs.flatMap((q, index) => {
    if (!risesTo(index) || risesTo(index + 1)) return [];
    const isEndless = index === last;
    return {
      q: isEndless ? q * reach : goldenMaximum(growth, qs[index - 1], qs[index + 1]),
      isEndless,
    };
  });
  return cheapest(tops, ({ q }) => -growth(q));
}

/** With the frequency of the fastest mode. @param {SteadyState} state @param {Transport} transport */
function dispersionOf(state, transport) {
  const mode = (/** @type {number} */ q) => leadingMode(state.jacobian, transport, q);
  const growthAt = (/** @type {number} */ q) => mode(q)[0];
  const rate = fastestRate(state.jacobian);
  const own = ownWavenumbers(transport, rate);
  const hump = highestHump(growthAt, own, 1e3 * NEUTRAL * rate);
  const peak = hump && growthAt(hump.q) > growthAt(0) ? hump : { q: 0, isEndless: false };
  const [growth, frequency] = mode(peak.q);
  const qs = wavenumbersTo(hump && !hump.isEndless ? 2.5 * hump.q : 1.2 * Math.max(...own, 0) || 1);
  const q = peak.isEndless ? Infinity : peak.q;
  return { state, qs, growths: qs.map(growthAt), q, growth, frequency: Math.abs(frequency) };
}
