// The grid, the rates and the time step that the live view runs with.

/* global MODEL, RUN, blueValues, centreOf, chemistryOf, eigenvalues, rounded, transportAt */
/* exported anyModelDt, isCellChemistry, liveDt, liveGrid, spatialEnds */

/** The mesh of the spatial map of a run that is not one itself, which has room for the crescent. */
const SPATIAL_MAP_SIDE = 512;

/**
 * Shares of the limit on dt: how near the run's dt may come, and where it is put if it is nearer.
 */
const DT_SHARE = { most: 0.98, lowered: 0.85 };
/** About the largest v in a pattern. */
const PATTERN_V = 0.4;

/** The steps of any model in which its reaction's fastest rate acts once. */
const REACTION_STEPS = 10;

/** The rates at the bottom left and the top right of the spatial map. @returns {Rates[]} */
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

/** The decay rate of the mesh's finest mode, for a diffusion of 1. @param {Grid} grid */
function meshStiffness({ nx, ny, nz, dx, stencil }) {
  if (nz) return 12 / dx ** 2;
  return [0, 4, stencil === 5 ? 8 : 16 / 3][Number(nx > 1) + Number(ny > 1)] / dx ** 2;
}

/** The rate at which a point gives to its neighbours, for a diffusion of 1. @param {Grid} grid */
function meshOutflow({ nx, ny, nz, dx, stencil }) {
  if (nz) return 6 / dx ** 2;
  return [0, 2, stencil === 5 ? 4 : 10 / 3][Number(nx > 1) + Number(ny > 1)] / dx ** 2;
}

/**
 * The dt from which the mesh's finest mode grows under forward Euler. It counts v^2 against u, as
 * the program's check of a spec does not: past it lie checkerboards as well as divergence.
 * @param {Grid} grid @param {Chemistry} chemistry
 */
function dtLimit(grid, chemistry) {
  const { F, k, Du, Dv } = chemistry;
  const stiffest = meshStiffness(grid);
  const v = Math.max(blueValues(chemistry)?.[1] ?? 0, PATTERN_V);
  return 2 / Math.max(stiffest * Du + F + v * v, stiffest * Dv + F + k);
}

/**
 * The dt from which one step can take more u from a point than it has, where v is `spike`.
 * @param {Grid} grid @param {Chemistry} chemistry @param {number} spike
 */
function spikeDtLimit(grid, { F, Du }, spike) {
  return 1 / (meshOutflow(grid) * Du + F + spike * spike);
}

/** Whether the equations are those of the selected cell. @param {CellTable} table @param {State} state */
function isCellChemistry(table, state) {
  const own = table.values(state.row);
  const isAsInCell = (/** @type {Parameter} */ { name }, /** @type {number} */ index) =>
    state.values[index] === own[index] || (state.spatial && (name === "F" || name === "k"));
  return state.spatial === RUN.spec.spatial_map && MODEL.parameters.every(isAsInCell);
}

/** Whether the cell was stepped as the live view is now. @param {CellTable} table @param {State} state */
function hasCellStep(table, state) {
  return table.text("scheme", state.row) === "euler" && isCellChemistry(table, state);
}

/**
 * The selected cell's dt, lowered if the cell was stepped by ETDRK4 or the sliders need it.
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
    const spreading = eigenvalues(diffusion).map(
      ([re, im]) => (meshStiffness(grid) * (re * re + im * im)) / (2 * re),
    );
    // Central differences of advection are stable only by the diffusion beside them.
    const carrying = advection.flatMap((speeds) =>
      speeds.map((row, at) => row[at] ** 2 / diffusion[at][at]),
    );
    return [...spreading, ...carrying].filter(Number.isFinite);
  });
  const transport = Math.max(...rates, 0) / DT_SHARE.lowered;
  return Math.min(dt, rounded(1 / Math.max(transport + stiffness, REACTION_STEPS * stiffness), 2));
}

/**
 * In Gray-Scott, the selected cell's dt, lowered if the sliders or the field have made the equations too stiff for
 * it. The cell itself keeps its dt, so that what went wrong in the run goes wrong here too.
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
