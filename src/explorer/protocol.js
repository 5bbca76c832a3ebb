// These functions choose the grid, the rates and the time step of the live view.

/* global MODEL, RUN, blueValues, centreOf, chemistryOf, eigenvalues, rounded, transportAt */
/* exported anyModelDt, isCellChemistry, liveDt, liveGrid, spatialEnds */

/** A live spatial map has this many points a side, unless the run is a spatial map itself. */
const SPATIAL_MAP_SIDE = 512;

/**
 * A dt above `most` times the stability limit is replaced by `lowered` times that limit.
 */
const DT_SHARE = { most: 0.98, lowered: 0.85 };
/** The largest v in a typical pattern is about this. */
const PATTERN_V = 0.4;

/** Outside Gray-Scott, dt is at most 1 / (REACTION_STEPS * the fastest rate of the reaction). */
const REACTION_STEPS = 10;

/** Returns F and k at the bottom left and the top right of the spatial map. @returns {Rates[]} */
function spatialEnds() {
  const [feed, kill] = RUN.spatial_ends ?? [];
  return [0, 1].map((end) => ({ F: Number(feed?.[end]), k: Number(kill?.[end]) }));
}

/** @param {CellTable} table @param {State} state @returns {Grid} */
function liveGrid(table, { row, spatial, start }) {
  if (!spatial) return table.grid(row);
  const keepsMesh = RUN.spec.spatial_map || start in RUN.stored_starts;
  return {
    ...table.grid(row),
    boundary: "neumann",
    ...(keepsMesh ? {} : { nx: SPATIAL_MAP_SIDE, ny: SPATIAL_MAP_SIDE }),
  };
}

/** Returns the spectral radius of the discrete Laplacian. @param {Grid} grid */
function laplacianSpectralRadius({ nx, ny, nz, dx, stencil }) {
  if (nz) return 12 / dx ** 2;
  return [0, 4, stencil === 5 ? 8 : 16 / 3][Number(nx > 1) + Number(ny > 1)] / dx ** 2;
}

/** Returns the magnitude of the discrete Laplacian's diagonal entry. @param {Grid} grid */
function laplacianDiagonal({ nx, ny, nz, dx, stencil }) {
  if (nz) return 6 / dx ** 2;
  return [0, 2, stencil === 5 ? 4 : 10 / 3][Number(nx > 1) + Number(ny > 1)] / dx ** 2;
}

/**
 * Returns forward Euler's stability limit for the finest mode. Unlike the program's check of a
 * spec, it includes v^2 in the decay rate of u, and so also rules out checkerboard artefacts.
 * @param {Grid} grid @param {Chemistry} chemistry
 */
function dtLimit(grid, chemistry) {
  const { F, k, Du, Dv } = chemistry;
  const stiffest = laplacianSpectralRadius(grid);
  const v = Math.max(blueValues(chemistry)?.[1] ?? 0, PATTERN_V);
  return 2 / Math.max(stiffest * Du + F + v * v, stiffest * Dv + F + k);
}

/**
 * Returns the largest dt that keeps u positive at a point where v equals `spike`.
 * @param {Grid} grid @param {Chemistry} chemistry @param {number} spike
 */
function spikeDtLimit(grid, { F, Du }, spike) {
  return 1 / (laplacianDiagonal(grid) * Du + F + spike * spike);
}

/** Tells whether the equations are those of the selected cell. @param {CellTable} table @param {State} state */
function isCellChemistry(table, state) {
  const own = table.values(state.row);
  const isAsInCell = (/** @type {Parameter} */ { name }, /** @type {number} */ index) =>
    state.values[index] === own[index] || (state.spatial && (name === "F" || name === "k"));
  return state.spatial === RUN.spec.spatial_map && MODEL.parameters.every(isAsInCell);
}

/** Tells whether the cell used Euler's method on the equations that the live view has now. @param {CellTable} table @param {State} state */
function hasCellStep(table, state) {
  return table.text("scheme", state.row) === "euler" && isCellChemistry(table, state);
}

/**
 * Returns the selected cell's dt, lowered if the cell was stepped by ETDRK4 or the sliders need it.
 * @param {CellTable} table
 * @param {State} state
 * @param {number} stiffness The fastest rate of the reaction in the field.
 */
function anyModelDt(table, state, stiffness) {
  const dt = table.number("dt", state.row);
  if (hasCellStep(table, state)) return dt;
  const grid = liveGrid(table, state);
  const centre = centreOf(state.values, grid);
  const rates = [0, 0.5, 1].flatMap((share) => {
    const position = centre.sides.map((side) => share * side);
    const { diffusion, advection } = transportAt({ ...centre, position });
    const diffusive = eigenvalues(diffusion).map(
      ([re, im]) => (laplacianSpectralRadius(grid) * (re * re + im * im)) / (2 * re),
    );
    // Central differences of advection are stable only by the diffusion beside them.
    const advective = advection.flatMap((speeds) =>
      speeds.map((row, at) => row[at] ** 2 / diffusion[at][at]),
    );
    return [...diffusive, ...advective].filter(Number.isFinite);
  });
  const transport = Math.max(...rates, 0) / DT_SHARE.lowered;
  return Math.min(dt, rounded(1 / Math.max(transport + stiffness, REACTION_STEPS * stiffness), 2));
}

/**
 * Returns Gray-Scott's dt: the selected cell's, lowered if the sliders or the field need that. With
 * the cell's own parameters it is not lowered, so that an instability of the run shows here too.
 * @param {CellTable} table
 * @param {State} state
 * @param {number} spike The largest v to allow for, or 0 for an ordinary pattern.
 */
function liveDt(table, state, spike) {
  const dt = table.number("dt", state.row);
  if (!spike && hasCellStep(table, state)) return dt;
  const [low, high] = spatialEnds();
  const grid = liveGrid(table, state);
  const chemistry = { ...chemistryOf(state.values), ...(state.spatial && { F: high.F, k: low.k }) };
  const limit = Math.min(
    dtLimit(grid, chemistry),
    spike ? spikeDtLimit(grid, chemistry, spike) : Infinity,
  );
  return dt <= DT_SHARE.most * limit ? dt : rounded(DT_SHARE.lowered * limit, 2);
}
