// This file computes the values at Dirichlet walls in the same way as the program, and says what
// holds at each wall.

/* global FORMULAS, MODEL, RUN, STEPS, cellState, centreOf, fieldWithoutNoise, formatNumber,
   liveGrid, median, rimOn */
/* exported wallValues, wallWords */

/** The program's words for a value that was not given name the column that holds it. */
const BACKGROUND_WORDS = /the start's background \(the column `(.*?)_wall`\)/g;

/** The last result is cached, since making a start is too slow to repeat in every frame. */
let knownWalls = { key: "", values: /** @type {number[]} */ ([]) };

/** Returns the median of each species of the start over the points beside the walls. @param {Store} store @param {Grid} grid */
function startAtWalls({ table, state }, grid) {
  const [{ nx, ny, boundary }, region] = [grid, rimOn(grid, state.values)?.region];
  /** @type {(index: number, length: number, axis: number) => boolean} */
  const isAtEnd = (index, length, axis) =>
    boundary[axis] === "dirichlet" && length > 1 && (index === 0 || index === length - 1);
  const isBesideWall = (/** @type {number} */ _, /** @type {number} */ point) =>
    region?.inside[point] !== 0 &&
    (isAtEnd(point % nx, nx, 0) ||
      isAtEnd(Math.floor(point / nx), ny, 1) ||
      STEPS.some((step) => region?.isClosed(point, step)));
  // The walls are those of the first start, whatever the search has found since.
  const start = state.start === "search" ? "noise" : state.start;
  const { field } = fieldWithoutNoise({ table, state: { ...state, start } });
  return field.map((values) => median([...values.filter(isBesideWall)]) ?? values[0]);
}

/**
 * Returns each species' Dirichlet value under the live view's settings: the constant that `--wall`
 * gives it at every wall, or else its start's background. Other boundaries have no values.
 * @param {Store} store
 */
function wallValues(store) {
  const { table, state } = store;
  const grid = liveGrid(store);
  if (!grid.boundary.includes("dirichlet")) return [];
  if (store.has(cellState(table, state.row))) {
    return MODEL.species.map((name) => table.number(`${name}_wall`, state.row));
  }
  const key = JSON.stringify([state.row, state.values, state.start, state.seed, state.replicate]);
  if (key !== knownWalls.key) {
    const background = FORMULAS.walls.every(Boolean) ? [] : startAtWalls(store, grid);
    const inputs = centreOf(state.values, grid);
    const values = FORMULAS.walls.map((formula, at) => formula?.(inputs)[0] ?? background[at]);
    knownWalls = { key, values };
  }
  return knownWalls.values;
}

/** Says what holds at the walls, unless they are all periodic or Neumann. @param {Store} store */
function wallWords(store) {
  const values = wallValues(store).map((value) => formatNumber(value, 5));
  if (!MODEL.general_walls && !RUN.spec.boundary.includes(",")) {
    const held = values.map((value, at) => `${MODEL.species[at]}\u00a0=\u00a0${value}`);
    return held.length > 0 ? `The walls hold ${held.join(", ")}.` : "";
  }
  const filled = (/** @type {string} */ line) =>
    line.replaceAll(BACKGROUND_WORDS, (_, name) => values[MODEL.species.indexOf(name)]);
  return MODEL.wall_conditions.map((line) => `The ${filled(line)}.`).join(" ");
}
