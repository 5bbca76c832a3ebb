// One object holds everything that the user has chosen, and the parts of the page watch it.

/* global MODEL, PLANE, POINT_PARAMETERS, PROFILE, RUN, STARTS, USUAL_AXES, centreOf, cheapest,
   liveGrid, median, stableDt */
/* exported ATLAS, SPEEDS, Store, cellState, defaultState, naturalAxes, showpiece */

/**
 * @typedef {object} MapState
 * @property {number} row The selected cell's row of the table.
 * @property {string} across The dimension along the map's x axis.
 * @property {string} up
 * @property {string[]} split The dimensions whose values are shown side by side. Of the rest, the
 *   map shows the selected cell's value.
 * @property {string} colour A column, or ATLAS.
 * @property {boolean} log
 * @property {boolean} curves
 * @property {boolean} letters
 * @property {number[]} view The left, right, bottom and top of the map; empty to fit the run.
 */

/**
 * @typedef {object} LiveState
 * @property {number[]} values Of each of the model's parameters.
 * @property {string} species The one that is shown.
 * @property {string} start
 * @property {string} seed
 * @property {number} replicate
 * @property {boolean} spatial
 * @property {string} palette
 * @property {boolean} relief
 * @property {boolean} paused
 * @property {number} speed Steps a frame.
 * @property {number} brush Its radius, in mesh spacings.
 * @property {boolean} erasing
 * @property {number} restarts Raised to begin again from the start.
 */

/** @typedef {MapState & LiveState} State */

/** This colouring shows each cell's final field. */
const ATLAS = "final field";

const SPEEDS = [1, 4, 12, 24, 50, 100, 200, 500];

class Store {
  /** @type {{keys: (keyof State)[] | null, react: (state: State) => void}[]} */
  #watchers = [];

  /** @param {CellTable} table @param {State} state */
  constructor(table, state) {
    this.table = table;
    this.state = state;
  }

  /**
   * Calls `react` now and whenever one of `keys` changes; null is any key.
   * @param {(keyof State)[] | null} keys
   * @param {(state: State) => void} react
   */
  watch(keys, react) {
    this.#watchers.push({ keys, react });
    react(this.state);
  }

  /** Tells whether the state has all of these values. @param {Partial<State>} values */
  has(values) {
    const keys = /** @type {(keyof State)[]} */ (Object.keys(values));
    return keys.every((key) => String(this.state[key]) === String(values[key]));
  }

  /** @param {Partial<State>} changes */
  set(changes) {
    const before = this.state;
    const after = (this.state = { ...before, ...changes });
    for (const { keys, react } of this.#watchers) {
      if (keys?.some((key) => before[key] !== after[key]) ?? true) react(after);
    }
  }

  /** @param {Partial<State>} changes */
  restart(changes = {}) {
    this.set({ ...changes, restarts: this.state.restarts + 1 });
  }

  /** Selects a cell and runs it. @param {number} row @param {Partial<State>} changes */
  select(row, changes = {}) {
    this.restart({ ...cellState(this.table, row), ...changes });
  }
}

/** Returns the part of the state that follows from a cell. @param {CellTable} table @param {number} row */
function cellState(table, row) {
  const start = table.text("start", row);
  return {
    row,
    values: table.values(row),
    start: STARTS.includes(start) ? start : STARTS[0],
    seed: table.text("seed", row),
    replicate: table.number("replicate", row),
    spatial: RUN.spec.spatial_map,
  };
}

/**
 * Chooses the first cell to show. It lies amid the patterned cells, where patterns grow fast.
 * @param {CellTable} table
 */
function showpiece(table) {
  const pictured = table.rows.filter((row) => table.texture(row) === "pictured");
  const rows = pictured.length ? pictured : table.rows;
  const offsets = PLANE.map((name) => {
    const levels = table.levels[name].map(Number);
    const middle = median(rows.map((row) => table.number(name, row)));
    const unit = PROFILE.planeUnit ?? (levels[levels.length - 1] - levels[0] || 1);
    return (/** @type {number} */ row) => (table.number(name, row) - middle) / unit;
  });
  return cheapest(rows, (row) => Math.hypot(...offsets.map((offset) => offset(row)))) ?? 0;
}

/**
 * Chooses the map's axes. A default axis that has one value gives way to a dimension that varies.
 * @param {CellTable} table
 */
function naturalAxes({ varying }) {
  const [across, up] = USUAL_AXES;
  const [first = across, second] = varying;
  return first === up ? { across: second ?? across, up } : { across: first, up: second ?? up };
}

/** Chooses the steps per frame, to cover about a quarter of a sampling interval. @param {CellTable} table @param {number} row */
function naturalSpeed(table, row) {
  const span = table.number("sample_interval", row) / 4;
  const grid = liveGrid({ table, state: cellState(table, row) });
  const within = (/** @type {number} */ steps) => SPEEDS.findLast((speed) => speed <= steps) ?? 1;
  if (table.text("scheme", row) === "euler") {
    return within(Math.min(span / table.number("dt", row), 100));
  }
  // Euler's steps can be far shorter than the cell's own, and a small mesh can afford many.
  const survey = { states: [table.scales[row].background], rises: [] };
  const steps = span / stableDt([centreOf(table.values(row), grid)], survey, grid, 1);
  return within(Math.max(Math.min(steps || 0, grid.nx * grid.ny > 128 ** 2 ? 100 : 500), 50));
}

/** @param {CellTable} table @param {number} row @returns {State} */
function defaultState(table, row) {
  return {
    ...cellState(table, row),
    ...naturalAxes(table),
    // A slice at one point's own Du would hide the other points.
    split: ["direction", ...POINT_PARAMETERS],
    colour: RUN.thumbnails.stride > 1 ? RUN.label : ATLAS,
    log: false,
    curves: true,
    letters: false,
    view: [],
    species: MODEL.species[MODEL.watched],
    palette: PROFILE.palette ?? "viridis",
    relief: true,
    paused: matchMedia("(prefers-reduced-motion: reduce)").matches,
    speed: PROFILE.speed ?? naturalSpeed(table, row),
    brush: 6,
    erasing: false,
    restarts: 0,
  };
}
