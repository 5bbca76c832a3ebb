// Gray-Scott's closed forms. They mirror src/gray_scott/, and are tested against it.

/* global eigenvalues, leadingMode, reactionAt, transportAt, wavenumbersTo */
/* exported BIFURCATIONS, analyseGrayScott, blueValues */

const REGION_WORDS = {
  red_only: "Only the red state exists",
  fold: "On the fold, where the saddle and the blue state meet",
  blue_stable: "The blue state is stable",
  turing: "The blue state is Turing-unstable",
  blue_unstable: "The blue state is unstable even when uniform",
};

/** A discriminant this close to zero is rounding error: (0.04, 0.06) lies exactly on the fold. */
const FOLD_TOLERANCE = 16 * Number.EPSILON;

/** Exactly zero on the fold, and NaN beyond it. @param {Rates} rates */
function foldDiscriminant({ F, k }) {
  const value = 1 - (4 * (F + k) ** 2) / F;
  if (value > FOLD_TOLERANCE) return value;
  return value >= -FOLD_TOLERANCE ? 0 : NaN;
}

/** @param {Rates & Partial<Chemistry>} chemistry @returns {Inputs} */
function inputsOf({ F, k, Du = 0, Dv = 0 }) {
  return { parameters: [F, k, Du, Dv], species: [], position: [], sides: [] };
}

/** @param {string} name @param {number[]} values @param {Rates} rates @returns {SteadyState} */
function steadyState(name, values, rates) {
  return { name, values, jacobian: reactionAt(inputsOf(rates), values).jacobian };
}

/** Its u and v, where it exists. @param {Rates} rates */
function blueValues(rates) {
  const discriminant = foldDiscriminant(rates);
  // The smaller root, in the form that does not cancel.
  const u = (1 - discriminant) / (2 * (1 + Math.sqrt(discriminant)));
  return u > 0 ? [u, (rates.F + rates.k) / u] : null;
}

/** @param {Rates} rates */
function blueState(rates) {
  const values = blueValues(rates);
  return values && steadyState("blue", values, rates);
}

/** The red state, then the saddle and the blue state where they exist. @param {Rates} rates */
function steadyStates(rates) {
  const red = steadyState("red", [1, 0], rates);
  const blue = blueState(rates);
  if (!blue) return [red];
  const u = 1 - blue.values[0];
  return [red, steadyState("saddle", [u, (rates.F + rates.k) / u], rates), blue];
}

/** @param {SteadyState} state @param {Chemistry} chemistry @param {number} q */
function growthRate({ jacobian }, chemistry, q) {
  return leadingMode(jacobian, transportAt(inputsOf(chemistry)), q)[0];
}

/**
 * The top of the dispersion relation. `q` is infinite where growth keeps rising with it.
 * @param {SteadyState} state @param {Chemistry} chemistry
 */
function growthPeak(state, chemistry) {
  const { Du, Dv } = chemistry;
  const [[a, b], [c, d]] = state.jacobian;
  const at = (/** @type {number} */ q) => ({ q, growth: growthRate(state, chemistry, q) });
  const uniform = at(0);
  if (Du === Dv) return uniform;
  // Where the derivative of the larger real eigenvalue with respect to q^2 vanishes.
  const coupling = Math.sqrt((-b * c) / (Du * Dv)) * (Du + Dv) * Math.sign(Du - Dv);
  const other =
    Du * Dv === 0
      ? { q: Infinity, growth: Dv === 0 ? d : a }
      : at(Math.sqrt((a - d + coupling) / (Du - Dv)));
  return other.growth > uniform.growth ? other : uniform;
}

/** @param {Chemistry} chemistry */
function linearRegion(chemistry) {
  const blue = blueState(chemistry);
  if (!blue) return "red_only";
  if (foldDiscriminant(chemistry) === 0) return "fold";
  if (eigenvalues(blue.jacobian)[0][0] > 0) return "blue_unstable";
  return growthPeak(blue, chemistry).growth > 0 ? "turing" : "blue_stable";
}

/**
 * Evenly spaced, from 0 to where diffusion has overcome the reaction.
 * @param {Chemistry} chemistry
 */
function wavenumbers({ F, k, Du, Dv }) {
  const slowest = Du * Dv > 0 ? Math.min(Du, Dv) : Math.max(Du, Dv);
  const reach = 1.2 * Math.sqrt((F + k) / slowest);
  return wavenumbersTo(reach > 0 && reach < Infinity ? reach : 1);
}

/** The largest k at which the blue state exists, or NaN. @param {Rates} rates */
function saddleNodeKill({ F }) {
  const k = Math.sqrt(F) / 2 - F;
  return k > 0 ? k : NaN;
}

/**
 * The k below the fold at which `excess` of the blue state's Jacobian turns positive, or NaN.
 * @param {Rates} rates @param {(jacobian: Matrix) => number} excess
 */
function crossingKill(rates, excess) {
  const isPast = (/** @type {number} */ k) => {
    const blue = blueState({ F: rates.F, k });
    return blue !== null && excess(blue.jacobian) > 0;
  };
  let [low, high] = [0, saddleNodeKill(rates)];
  if (isPast(low) || !isPast(high)) return NaN;
  for (let bit = 0; bit < 53; bit++) {
    const middle = (low + high) / 2;
    if (isPast(middle)) high = middle;
    else low = middle;
  }
  return (low + high) / 2;
}

/**
 * Each bifurcation as the k at which it happens, given the rest.
 * @type {{name: string, label: string, kill: (chemistry: Chemistry) => number}[]}
 */
const BIFURCATIONS = [
  { name: "saddle_node", label: "saddle-node", kill: saddleNodeKill },
  { name: "hopf", label: "Hopf", kill: (rates) => crossingKill(rates, ([[a], [, d]]) => a + d) },
  {
    name: "turing",
    label: "Turing",
    kill: ({ Du, Dv, ...rates }) =>
      crossingKill(
        rates,
        ([[a, b], [c, d]]) => Dv * a + Du * d - 2 * Math.sqrt(Du * Dv * Math.max(a * d - b * c, 0)),
      ),
  },
];

/** @param {Chemistry} chemistry @returns {Analysis} */
function analyseGrayScott(chemistry) {
  const region = linearRegion(chemistry);
  const states = steadyStates(chemistry);
  const qs = wavenumbers(chemistry);
  const state = states[states.length - 1];
  const growths = qs.map((q) => growthRate(state, chemistry, q));
  const thresholds = BIFURCATIONS.map(({ name, label, kill }) => ({
    name,
    label,
    k: kill(chemistry),
  }))
    .filter(({ k }) => k >= 0)
    .sort((a, b) => a.k - b.k);
  const dispersion = { state, qs, growths, ...growthPeak(state, chemistry) };
  return { region, words: REGION_WORDS[region], states, dispersion, thresholds };
}
