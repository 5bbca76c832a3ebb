// This file computes the values at Dirichlet walls, in the same way as the program.

/* global FORMULAS, MODEL, cellState, centreOf, fieldWithoutNoise, liveGrid, median */
/* exported wallValues, wallsInTime */

/** The last result is cached, since making a start is too slow to repeat in every frame. */
let knownWalls = { key: "", values: /** @type {number[]} */ ([]) };

/** Returns the median of each species of the start over the points beside the walls. @param {Store} store @param {Grid} grid */
function startAtWalls({ table, state }, { nx, ny }) {
  const isAtEnd = (/** @type {number} */ index, /** @type {number} */ length) =>
    length > 1 && (index === 0 || index === length - 1);
  const isBesideWall = (/** @type {number} */ _, /** @type {number} */ point) =>
    point === 0 || isAtEnd(point % nx, nx) || isAtEnd(Math.floor(point / nx), ny);
  // The walls are those of the first start, whatever the search has found since.
  const start = state.start === "search" ? "noise" : state.start;
  const { field } = fieldWithoutNoise({ table, state: { ...state, start } });
  return field.map((values) => median([...values.filter(isBesideWall)]));
}

/**
 * Returns each species' Dirichlet value at t = 0, under the live view's settings: that of its `--wall`
 * expression, or else its start's background. Other boundary conditions have no values.
 * @param {Store} store
 */
function wallValues(store) {
  const { table, state } = store;
  const grid = liveGrid(store);
  if (grid.boundary !== "dirichlet") return [];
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

/** Returns those values as a function of time, on which a `--wall` may depend. @param {Store} store */
function wallsInTime(store) {
  const [first, inputs] = [wallValues(store), centreOf(store.state.values, liveGrid(store))];
  const formulas = MODEL.depends_on_time ? FORMULAS.walls : [];
  return (/** @type {number} */ time) =>
    first.map((value, at) => formulas[at]?.({ ...inputs, time })[0] ?? value);
}
