// This file finds the longest step at which forward Euler is stable for any model, from the
// dispersion matrix on the mesh, with its coefficients frozen at values that the field holds.

/* global MODEL, fastestRate, isDiffusion, isDirectedAlong, laplacianOf, modeRates, reactionAt,
   spectralRadius, transportAt */
/* exported stableDt, surveyOf */

/**
 * @typedef {object} Survey What the limit needs to know of a field.
 * @property {number[][]} states The values of the species at some of its points.
 * @property {number[]} rises The largest difference of each species between neighbours, if needed.
 */

/** dt is at most 1 / (REACTION_STEPS * the fastest rate of the reaction). */
const REACTION_STEPS = 10;
/** Nonlinear transport is examined at about this many states between the field's extremes. */
const INNER_STATES = 12;
/** The modes have these shares of the highest wavenumber. Under advection, a long wave can be the worst. */
const MODE_SHARES = { isotropic: [0, 0.5, 1], directed: [0, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 1] };
/**
 * Euler amplifies an undamped wave at any dt. It may do so at these shares of the highest true
 * growth rate or of the fastest rate of the state, or else of the wave's own frequency.
 */
const FALSE_GROWTH = { growth: 0.25, rate: 0.01, frequency: 1e-3 };

/** @param {Field} field @param {Point[]} ranges @param {Grid} grid @returns {Survey} */
function surveyOf(field, ranges, { nx, ny, boundary }) {
  const points = ranges.flatMap((ends, at) => ends.map((end) => field[at].indexOf(end)));
  const bins = Math.ceil(INNER_STATES / field.length);
  const wraps = boundary.map((kind) => kind === "periodic");
  const rises = (MODEL.reaction_diffusion ? [] : field).map((values, at) => {
    const [least, most] = ranges[at];
    // A coefficient such as u (1 - u) is largest between the extremes, so each bin gives a point.
    const inner = Array(bins + 1).fill(0);
    let rise = 0;
    for (let point = 0; point < nx * ny; point++) {
      const value = values[point];
      inner[Math.floor((bins * (value - least)) / (most - least || 1))] = point;
      const west = point % nx ? point - 1 : wraps[0] ? point + nx - 1 : point;
      const south = point >= nx ? point - nx : wraps[1] ? point + nx * (ny - 1) : point;
      rise = Math.max(rise, Math.abs(value - values[west]), Math.abs(value - values[south]));
    }
    points.push(...inner);
    return rise;
  });
  return { states: [...new Set(points)].map((at) => field.map((values) => values[at])), rises };
}

/** Returns modes along the axes and the diagonals that outline the mesh's spectrum. @param {Grid} grid @param {Transport} transport */
function meshModes(grid, transport) {
  const { nx, ny, dx } = grid;
  const isDirected = [0, 1].some((axis) => isDirectedAlong(transport, axis));
  const [x, y] = [nx, ny].map((points) => (points > 1 ? Math.PI : 0));
  const corner = [x, y];
  const edge = isDirected && x && y ? [corner, [x, -y], [x, 0], [0, y]] : [corner];
  return edge.flatMap((ends) =>
    MODE_SHARES[isDirected ? "directed" : "isotropic"].map((share) => {
      const angles = [...ends, 0].map((end) => share * end);
      const second = angles.map((angle) => (2 - 2 * Math.cos(angle)) / dx ** 2);
      const corners = laplacianOf(grid).hasCorners ? (second[0] * second[1] * dx ** 2) / 6 : 0;
      const first = angles.map((angle) => Math.sin(angle) / dx);
      return { laplacian: second[0] + second[1] - corners, first, second };
    }),
  );
}

/**
 * Returns 1 over Euler's stability limit, which is the largest |s|^2 / (-2 Re s) among the
 * eigenvalues s. Those that are as slow as the reaction are left to REACTION_STEPS.
 * @param {Linearisation} state @param {Grid} grid
 */
function eulerRate(state, grid) {
  const rates = meshModes(grid, state.transport).flatMap((mode) => modeRates(state, mode));
  const growth = Math.max(...rates.map(([re]) => re));
  const allowed = Math.max(FALSE_GROWTH.growth * growth, FALSE_GROWTH.rate * fastestRate(state));
  const slow = 2 * spectralRadius(state.jacobian);
  const each = rates.map(([re, im]) => {
    const damping = Math.max(-re, allowed || FALSE_GROWTH.frequency * Math.abs(im));
    return Math.hypot(re, im) > slow ? (Math.min(re, 0) ** 2 + im ** 2) / (2 * damping) || 0 : 0;
  });
  return Math.max(...each);
}

/**
 * Under taxis, species i drifts at the velocity dD_ij/du_i grad u_j, which no uniform state shows.
 * Returns the rate at which the steepest gradients could drain a point.
 * @param {Inputs} inputs @param {number[]} values @param {number[]} rises @param {Grid} grid
 */
function driftRate(inputs, values, rises, grid) {
  const diffusionAt = (/** @type {number[]} */ species) =>
    transportAt(inputs, species).find(isDiffusion)?.matrix;
  const each = rises.map((_, at) => {
    const change = 1e-6 * (Math.abs(values[at]) + rises[at]);
    const [before, after] = [values, values.with(at, values[at] + change)].map(diffusionAt);
    const drifts = rises.map((rise, to) =>
      to === at ? 0 : (rise * ((after?.[at][to] ?? 0) - (before?.[at][to] ?? 0))) / change,
    );
    return drifts.reduce((sum, drift) => sum + Math.abs(drift), 0) || 0;
  });
  return laplacianOf(grid).diagonal * Math.max(...each, 0);
}

/**
 * @param {Inputs[]} places The coefficients are taken at each of these places and times.
 * @param {Survey} survey @param {Grid} grid
 * @param {number} share dt is at most this share of the stability limit.
 */
function stableDt(places, { states, rises }, grid, share) {
  const rates = places.flatMap((inputs) =>
    states.map((values) => {
      const { jacobian } = reactionAt(inputs, values);
      const stiffness = spectralRadius(jacobian);
      const transport = eulerRate({ jacobian, transport: transportAt(inputs, values) }, grid);
      const drift = driftRate(inputs, values, rises, grid);
      return Math.max((transport + drift) / share + stiffness, REACTION_STEPS * stiffness);
    }),
  );
  return 1 / Math.max(...rates.filter(Number.isFinite), 0);
}
