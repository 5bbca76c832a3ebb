// This is the page's part of Gray-Scott's profile. `Profile` says what each property means.

/* global RUN, blueValues, derivedValues, drawGrayScottStart, grayScottTheory, hopfKill,
   laplacianOf, rounded, saddleNodeKill, turingKill */
/* exported GRAY_SCOTT, GRAY_SCOTT_CLOSED_FORMS */

/** The largest v in a typical pattern is about this. */
const PATTERN_V = 0.4;
/** A pattern's edge is about sqrt(Dv / removal) wide, and v rises by about `rise` over it. */
const EDGE = { removal: 0.1, rise: 0.07 };

/**
 * Returns forward Euler's stability limit for the finest mode. Unlike the program's check of a
 * spec, it includes v^2 in the decay rate of u, and so also rules out checkerboard artefacts.
 * It also keeps u positive at a point where v equals `spike`, unless that is 0.
 * @param {Grid} grid @param {State} state @param {number} spike
 */
function grayScottDtLimit(grid, { values, spatial }, spike) {
  const [Du, Dv] = values.slice(2);
  const ends = spatial && RUN.spatial_map?.ends;
  const [F, k] = ends ? [ends[0][1], ends[1][0]] : values;
  const { radius, diagonal } = laplacianOf(grid);
  const v = Math.max(blueValues([F, k])?.[1] ?? 0, PATTERN_V);
  const limit = 2 / Math.max(radius * Du + F + v * v, radius * Dv + F + k);
  return spike ? Math.min(limit, 1 / (diagonal * Du + F + spike * spike)) : limit;
}

/** The sliders of F and k cover every pattern, and reach further if the run does. @param {CellTable} table @param {string} name */
function grayScottSlider(table, name) {
  const levels = (/** @type {string} */ column) => table.levels[column].map(Number);
  if (name === "F" || name === "k") {
    const [low, high, step] = name === "F" ? [0, 0.11, 1e-4] : [0.03, 0.075, 1e-4];
    const min = Math.min(low, Math.floor(levels(name)[0] / step) * step);
    return { min, max: Math.max(high, ...levels(name).slice(-1)), step };
  }
  const fastest = Math.max(...levels("Du").slice(-1), ...levels("Dv").slice(-1));
  const max = rounded(2.5 * (fastest || table.grid(0).dx ** 2), 2);
  return { min: 0, max, step: rounded(max / 250, 3) };
}

/** This holds for every sweep of the model. @type {Profile} */
const GRAY_SCOTT = {
  palette: "red-blue",
  speed: 24,
  planeUnit: 1,
  tileSides: { F: 0.002, k: 0.002 },
  brush: { ink: [0.5, 0.5], ground: [1, 0] },
  activator: 1,
  edge: (values) => [Math.sqrt(derivedValues(values)[3] / EDGE.removal), EDGE.rise],
  drawStart: drawGrayScottStart,
};

/** This holds while the parameters are just F, k, Du and Dv, and no wall is fixed. @type {Profile} */
const GRAY_SCOTT_CLOSED_FORMS = {
  theory: grayScottTheory,
  predictedRegions: ["blue_stable"],
  thresholds: { saddle_node: saddleNodeKill, hopf: hopfKill, turing: turingKill },
  slider: grayScottSlider,
  // Du sets only the scale, and the run's mesh was chosen for it. Every protocol has Dv = Du / 2.
  presetValues: ([F, k], [, , Du]) => [F, k, Du, Du / 2],
  generalStarts: [],
  bounds: { least: [0, 0], most: [1, Infinity] },
  isFlat: ([, v]) => v[1] - v[0] < 1e-4,
  spikes: { least: 0.7, dtLimit: grayScottDtLimit, areSudden: ([, , Du, Dv]) => Dv < 0.45 * Du },
  denormalGuard: 1e-18,
};
