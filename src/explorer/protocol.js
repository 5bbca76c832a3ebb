// The grid, the rates and the time step that the live view runs with.

/* global CHEMISTRY, RUN, RUN_GRID, blueState, rounded */
/* exported isCellChemistry, liveDt, liveGrid, spatialEnds */

/**
 * The spatial map of a run that is not one itself: the crescent, on a mesh that has room for it.
 */
const SPATIAL_MAP = { side: 512, feed: [0.018, 0.058], kill: [0.048, 0.065] };

/**
 * Shares of the limit on dt: how near the run's dt may come, and where it is put if it is nearer.
 */
const DT_SHARE = { most: 0.98, lowered: 0.85 };
/** About the largest v in a pattern. */
const PATTERN_V = 0.4;

/** The rates at the bottom left and the top right of the spatial map. @returns {Rates[]} */
function spatialEnds() {
  const { feed, kill } = RUN.spec.spatial_map ? RUN.spec : SPATIAL_MAP;
  return [0, 1].map((end) => ({ F: Number(feed?.[end]), k: Number(kill?.[end]) }));
}

/** @param {State} state @returns {Grid} */
function liveGrid({ spatial, start }) {
  if (!spatial) return RUN_GRID;
  const keepsMesh = RUN.spec.spatial_map || start in RUN.stored_starts;
  return {
    ...RUN_GRID,
    boundary: "neumann",
    ...(keepsMesh ? {} : { nx: SPATIAL_MAP.side, ny: SPATIAL_MAP.side }),
  };
}

/** The decay rate of the mesh's finest mode, for a diffusion of 1. @param {Grid} grid */
function meshStiffness({ nx, ny, dx, stencil }) {
  return [0, 4, stencil === 5 ? 8 : 16 / 3][Number(nx > 1) + Number(ny > 1)] / dx ** 2;
}

/** The rate at which a point gives to its neighbours, for a diffusion of 1. @param {Grid} grid */
function meshOutflow({ nx, ny, dx, stencil }) {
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
  const v = Math.max(blueState(chemistry)?.v ?? 0, PATTERN_V);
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
  const own = table.chemistry(state.row);
  const acting = CHEMISTRY.filter((name) => !state.spatial || name === "Du" || name === "Dv");
  return (
    state.spatial === RUN.spec.spatial_map && acting.every((name) => state[name] === own[name])
  );
}

/**
 * The selected cell's dt, lowered if the sliders or the field have made the equations too stiff for
 * it. The cell itself keeps its dt, so that what went wrong in the run goes wrong here too.
 * @param {CellTable} table
 * @param {State} state
 * @param {number} spike The largest v to allow for, or 0 for an ordinary pattern.
 */
function liveDt(table, state, spike) {
  const dt = table.number("dt", state.row);
  if (!spike && isCellChemistry(table, state)) return dt;
  const [low, high] = spatialEnds();
  const grid = liveGrid(state);
  const chemistry = state.spatial ? { ...state, F: high.F, k: low.k } : state;
  const limit = Math.min(
    dtLimit(grid, chemistry),
    spike ? spikeDtLimit(grid, chemistry, spike) : Infinity,
  );
  return dt <= DT_SHARE.most * limit ? dt : rounded(DT_SHARE.lowered * limit, 2);
}
