// The grid, the rates and the time step that the live view runs with.

/* global CHEMISTRY, RUN, RUN_GRID, blueState, rounded */
/* exported liveDt, liveGrid, spatialEnds */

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

/**
 * The dt from which the mesh's finest mode grows under forward Euler. It counts v^2 against u, as
 * the program's check of a spec does not: past it lie checkerboards as well as divergence.
 * @param {Grid} grid @param {Chemistry} chemistry
 */
function dtLimit({ nx, ny, dx, stencil }, chemistry) {
  const { F, k, Du, Dv } = chemistry;
  const stiffest = [0, 4, stencil === 5 ? 8 : 16 / 3][Number(nx > 1) + Number(ny > 1)] / dx ** 2;
  const v = Math.max(blueState(chemistry)?.v ?? 0, PATTERN_V);
  return 2 / Math.max(stiffest * Du + F + v * v, stiffest * Dv + F + k);
}

/**
 * The selected cell's dt, lowered if the sliders have made the equations too stiff for it. The cell
 * itself keeps its dt, so that what went wrong in the run goes wrong here too.
 * @param {CellTable} table @param {State} state
 */
function liveDt(table, state) {
  const dt = table.number("dt", state.row);
  const own = table.chemistry(state.row);
  const acting = CHEMISTRY.filter((name) => !state.spatial || name === "Du" || name === "Dv");
  if (state.spatial === RUN.spec.spatial_map && acting.every((name) => state[name] === own[name])) {
    return dt;
  }
  const [low, high] = spatialEnds();
  const limit = dtLimit(liveGrid(state), state.spatial ? { ...state, F: high.F, k: low.k } : state);
  return dt <= DT_SHARE.most * limit ? dt : rounded(DT_SHARE.lowered * limit, 2);
}
