// Linear stability of any model's uniform states. It follows src/stability/, and is tested against it.

/* global MODEL, eigenvalues, reactionAt, spectralRadius, transportAt */
/* exported analyseAnyModel, leadingMode */

/**
 * @typedef {{name: string, values: number[], jacobian: Matrix}} SteadyState
 * @typedef {ReturnType<typeof transportAt>} Transport
 */

/**
 * @typedef {object} Analysis
 * @property {string} region A value of the column `linear_region`.
 * @property {string} words
 * @property {SteadyState[]} states
 * @property {{state: SteadyState, qs: number[], growths: number[], q: number, growth: number}}
 *   [dispersion] Of the base state, with its peak.
 * @property {{name: string, label: string, k: number}[]} thresholds
 */

const STABILITY_WORDS = {
  no_state: "No uniform steady state was found",
  stable: "The base state is stable",
  neutral: "The base state is neutral",
  turing: "The base state is Turing-unstable",
  wave: "The base state is unstable to waves",
  hopf: "The base state oscillates even when uniform",
  unstable: "The base state is unstable even when uniform",
};
/** What each species of the cell's own states is multiplied by, in turn, to search from. */
const SEED_FACTORS = [0.37, 2.9, 0, 11, 0.06, -1];
const NEWTON = { iterations: 60, arrived: 1e-12, alike: 1e-6 };
/** A rate under this share of the fastest is rounding. */
const NEUTRAL = 1e-7;

/** By Gauss and Jordan. An unknown that nothing fixes is 0. @param {Matrix} matrix @param {number[]} right */
function solved(matrix, right) {
  const rows = matrix.map((row, at) => [...row, right[at]]);
  const isFixed = rows.map((_, column) => {
    const sizes = rows.map((row, at) => (at < column ? 0 : Math.abs(row[column])));
    const pivot = sizes.lastIndexOf(Math.max(...sizes));
    if (!(sizes[pivot] > 0)) return false;
    [rows[column], rows[pivot]] = [rows[pivot], rows[column]];
    rows.forEach((row, at) => {
      const factor = at === column ? 0 : row[column] / rows[column][column];
      rows[at] = row.map((entry, place) => entry - factor * rows[column][place]);
    });
    return true;
  });
  return rows.map((row, at) => (isFixed[at] ? row[rows.length] / row[at] : 0));
}

/** By Newton's method. @param {Inputs} inputs @param {number[]} seed @param {number[]} spans */
function stateNear(inputs, seed, spans) {
  let values = seed;
  for (let count = 0; count < NEWTON.iterations; count++) {
    const { rates, jacobian } = reactionAt(inputs, values);
    const sizes = values.map((value, at) => Math.abs(value) + spans[at]);
    const terms = jacobian.map((row) =>
      row.reduce((sum, slope, at) => sum + Math.abs(slope) * sizes[at], 0),
    );
    if (rates.every((rate, at) => Math.abs(rate) <= NEWTON.arrived * terms[at])) {
      return values.map((value, at) => (Math.abs(value) < 1e-9 * spans[at] ? 0 : value));
    }
    const change = solved(jacobian, rates);
    values = values.map((value, at) => value - change[at]);
  }
  return null;
}

/** Those that the search reaches from the selected cell's, in the order of the first species. @param {Inputs} inputs @param {Scales} scales */
function uniformStates(inputs, { states, levels, spans }) {
  const varied = SEED_FACTORS.flatMap((_, turn) =>
    [0, 1].map((stride) =>
      levels.map((level, at) => level * SEED_FACTORS[(turn + stride * at) % SEED_FACTORS.length]),
    ),
  );
  /** @type {SteadyState[]} */
  const found = [];
  const isDegenerate = (/** @type {SteadyState} */ { jacobian }) =>
    eigenvalues(jacobian).some(
      ([re, im]) => Math.hypot(re, im) <= NEUTRAL * spectralRadius(jacobian),
    );
  for (const seed of [...states, levels, ...varied]) {
    const values = stateNear(inputs, seed, spans);
    if (!values?.every(Number.isFinite)) continue;
    const state = { name: "other", values, jacobian: reactionAt(inputs, values).jacobian };
    const isKnown = found.some((known) =>
      known.values.every(
        (value, at) => Math.abs(value - values[at]) <= NEWTON.alike * (Math.abs(value) + spans[at]),
      ),
    );
    // Where states form a continuum, one stands for all.
    if (!isKnown && !(isDegenerate(state) && found.some(isDegenerate))) found.push(state);
  }
  return found.sort((a, b) => a.values[0] - b.values[0]);
}

/** No saddle, not negative, with the most species present, and with the most of the watched one. @param {SteadyState[]} states */
function baseState(states) {
  const merit = (/** @type {SteadyState} */ { values, jacobian }) => {
    const isSaddle = eigenvalues(jacobian).filter(([re, im]) => re > 0 && !im).length % 2;
    const isNegative = values.some((value) => value < 0);
    return values.filter((value) => value !== 0).length - 10 * Number(isNegative) - 100 * isSaddle;
  };
  const most = (/** @type {SteadyState} */ { values }) => values[MODEL.watched];
  return states.toSorted((a, b) => merit(a) - merit(b) || most(a) - most(b)).at(-1);
}

/**
 * The leading eigenvalue of a mode. With advection, it is that of the best of the axes.
 * @param {Matrix} jacobian @param {Transport} transport @param {number} q
 */
function leadingMode(jacobian, { diffusion, advection }, q) {
  const real = jacobian.map((row, at) => row.map((entry, to) => entry - diffusion[at][to] * q * q));
  // This real matrix has the eigenvalues of the complex one, and their conjugates.
  const carried = advection
    .filter(() => q > 0)
    .map((speeds) => [
      ...real.map((row, at) => [...row, ...speeds[at].map((speed) => -speed * q)]),
      ...real.map((row, at) => [...speeds[at].map((speed) => speed * q), ...row]),
    ]);
  return [real, ...carried].map((matrix) => eigenvalues(matrix)[0]).sort((a, b) => b[0] - a[0])[0];
}

/** The wavenumber at which `growth` is highest, within decades of `usual`. @param {(q: number) => number} growth @param {number} usual */
function fastestWavenumber(growth, usual) {
  let [best, reach] = [usual, 100];
  for (let round = 0; round < 6; round++, reach **= 1 / 12) {
    const qs = Array.from({ length: 25 }, (_, index) => best * reach ** (index / 12 - 1));
    const growths = qs.map(growth);
    best = qs[growths.indexOf(Math.max(...growths))] ?? usual;
  }
  return growth(best) > growth(0) + NEUTRAL * Math.abs(growth(0)) && best > usual / 100 ? best : 0;
}

/** @param {Inputs} inputs @param {Scales} scales The selected cell's. @returns {Analysis} */
function analyseAnyModel(inputs, scales) {
  const states = uniformStates(inputs, scales);
  const state = baseState(states);
  if (!state) {
    return { region: "no_state", words: STABILITY_WORDS.no_state, states, thresholds: [] };
  }
  state.name = "base";
  const transport = transportAt(inputs);
  const mode = (/** @type {number} */ at) => leadingMode(state.jacobian, transport, at);
  const usual = (2 * Math.PI) / scales.length;
  const q = fastestWavenumber((at) => mode(at)[0], usual);
  const [[growth, frequency], [uniform, swing]] = [mode(q), mode(0)];
  const rounding = NEUTRAL * spectralRadius(state.jacobian);
  /** @type {keyof STABILITY_WORDS} */
  let region = uniform < -rounding ? "stable" : "neutral";
  if (growth > rounding) region = frequency ? "wave" : "turing";
  if (uniform > rounding) region = swing ? "hopf" : "unstable";
  const qs = Array.from({ length: 201 }, (_, index) => (2.5 * (q || usual) * index) / 200);
  const dispersion = { state, qs, growths: qs.map((at) => mode(at)[0]), q, growth };
  return { region, words: STABILITY_WORDS[region], states, dispersion, thresholds: [] };
}
