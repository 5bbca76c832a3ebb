// What linear theory says of any model. It follows src/stability/, and is tested against it.

/* global NEUTRAL, baseState, dispersionOf, eigenvalues, fastestRate, transportAt, uniformStates */
/* exported analyseAnyModel */

/**
 * @typedef {object} Analysis
 * @property {string} region A value of the column `linear_region`.
 * @property {string} words
 * @property {SteadyState[]} states
 * @property {Dispersion} [dispersion] Of the base state, with its peak.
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

/** @param {ReturnType<typeof dispersionOf>} dispersion @returns {keyof STABILITY_WORDS} */
function regionOf({ state, growth, frequency }) {
  const rounding = NEUTRAL * fastestRate(state.jacobian);
  const [[re, im]] = eigenvalues(state.jacobian);
  if (re > rounding) return im > rounding ? "hopf" : "unstable";
  if (growth > rounding) return frequency > rounding ? "wave" : "turing";
  return re < -rounding ? "stable" : "neutral";
}

/** @param {Inputs} inputs @param {Scales} scales The selected cell's. @returns {Analysis} */
function analyseAnyModel(inputs, scales) {
  const states = uniformStates(inputs, scales.states);
  const base = baseState(states);
  if (!base) {
    return { region: "no_state", words: STABILITY_WORDS.no_state, states, thresholds: [] };
  }
  let others = 0;
  for (const state of states) state.name = state === base ? "base" : `other${++others}`;
  const dispersion = dispersionOf(base, transportAt(inputs));
  const region = regionOf(dispersion);
  return { region, words: STABILITY_WORDS[region], states, dispersion, thresholds: [] };
}
