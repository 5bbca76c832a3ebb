// The linear stability analysis of any model. It follows src/stability/, and is tested against it.

/* global NEUTRAL, baseState, dispersionOf, eigenvalues, fastestRate, uniformStates */
/* exported analyse, generalTheory */

/**
 * A theory holds what is known of a model before it is analysed, and names the results.
 * @typedef {object} Theory
 * @property {number[][]} guesses Newton's method tries these states first.
 * @property {Total[]} [totals] The states must have these.
 * @property {(found: SteadyState[]) => {states: SteadyState[], base?: SteadyState}} nameStates
 *   Names the states, and chooses the base state, whose dispersion relation is shown.
 * @property {(region: LinearRegion) => [name: string, words: string]} nameRegion The name is a value of
 *   the column `linear_region`.
 * @property {number} [lastWavenumber] The curve is drawn up to this q, or else to past its peak.
 */

/** @typedef {keyof REGION_WORDS} LinearRegion */
const REGION_WORDS = {
  no_state: "No uniform steady state was found",
  stable: "The base state is stable",
  neutral: "The base state is neutral",
  turing: "The base state is Turing-unstable",
  wave: "The base state is unstable to waves",
  hopf: "The base state oscillates even when uniform",
  turing_hopf: "The base state oscillates even when uniform, and is also Turing-unstable",
  unstable: "The base state is unstable even when uniform",
};

/** Returns the theory of a model that has no closed forms. @param {number[][]} guesses @param {Total[]} totals @returns {Theory} */
function generalTheory(guesses, totals) {
  return {
    guesses,
    totals,
    nameStates(states) {
      const base = baseState(states);
      let others = 0;
      for (const state of states) state.name = state === base ? "base" : `other${++others}`;
      return { states, base };
    },
    nameRegion: (region) => [region, REGION_WORDS[region]],
  };
}

/** @param {Dispersion} dispersion @returns {LinearRegion} */
function regionOf({ state, growth, frequency, peak }) {
  const rounding = NEUTRAL * fastestRate(state);
  const [[re, im]] = eigenvalues(state.jacobian);
  const isTuring = peak && peak.growth > rounding && peak.frequency <= rounding;
  if (re > rounding && im > rounding) return isTuring ? "turing_hopf" : "hopf";
  if (re > rounding) return "unstable";
  if (growth > rounding) return frequency > rounding ? "wave" : "turing";
  return re < -rounding ? "stable" : "neutral";
}

/** @param {Inputs} inputs @param {Theory} theory */
function analyse(inputs, theory) {
  const { states, base } = theory.nameStates(
    uniformStates(inputs, theory.guesses, theory.totals ?? []),
  );
  const dispersion = base && dispersionOf(base, theory.lastWavenumber);
  const [region, words] = theory.nameRegion(dispersion ? regionOf(dispersion) : "no_state");
  return { region, words, states, dispersion };
}
