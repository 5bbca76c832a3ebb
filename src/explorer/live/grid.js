// These functions give the grid of the live view, and the size of the Laplacian on it.

/* global RUN, gridOfLeg, legsOf */
/* exported laplacianOf, liveGrid */

/** A live spatial map has this many points a side, unless the run is a spatial map itself. */
const SPATIAL_MAP_SIDE = 512;

/**
 * @param {{table: CellTable, state: Pick<State, "row" | "values" | "spatial" | "start">}} store
 * @param {number} leg That of a growing domain.
 * @returns {Grid}
 */
function liveGrid({ table, state: { row, values, spatial, start } }, leg = 0) {
  if (!spatial) return gridOfLeg(table.grid(row, values), legsOf(table, row)[leg].refinements);
  const keepsMesh = RUN.spec.spatial_map || start in RUN.stored_starts;
  const mesh = keepsMesh ? {} : { nx: SPATIAL_MAP_SIDE, ny: SPATIAL_MAP_SIDE };
  return { ...table.grid(row), boundary: ["neumann", "neumann"], ...mesh };
}

/** Returns the discrete Laplacian's spectral radius, and the magnitude of its diagonal entry. @param {Grid} grid */
function laplacianOf({ nx, ny, dx, stencil }) {
  const dimensions = Number(nx > 1) + Number(ny > 1);
  const hasCorners = dimensions === 2 && stencil === 9;
  const [radius, diagonal] = hasCorners ? [16 / 3, 10 / 3] : [4 * dimensions, 2 * dimensions];
  return { radius: radius / dx ** 2, diagonal: diagonal / dx ** 2, hasCorners };
}
