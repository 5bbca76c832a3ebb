// The URL fragment: the selected cell, and whatever differs from that cell's defaults.

/* global ATLAS, DIMENSIONS, RUN, SPEEDS, STARTS, defaultState, isSoundView, naturalAxes,
   showpiece */
/* exported keepFragment, stateFromFragment */

/** Browsers refuse to rewrite the address many times a second. */
const FRAGMENT_DELAY_MS = 350;

/**
 * @param {CellTable} table
 * @returns {Record<string, (text: string) => unknown>} Each gives undefined for a value it refuses.
 */
function fragmentReaders(table) {
  const among = (/** @type {unknown[]} */ known) => (/** @type {string} */ text) =>
    known.find((value) => String(value) === text);
  const within =
    (/** @type {number} */ low, /** @type {number} */ high) => (/** @type {string} */ text) =>
      text !== "" && Number(text) >= low && Number(text) <= high ? Number(text) : undefined;
  const flag = among([true, false]);
  const amount = within(0, Number.MAX_VALUE);
  const axis = among(["k", "F", ...table.varying]);
  return {
    F: amount,
    k: amount,
    Du: amount,
    Dv: amount,
    start: among(STARTS),
    seed: (text) => (/^\d{1,20}$/.test(text) ? text : undefined),
    replicate: (text) => (/^\d{1,10}$/.test(text) ? Number(text) : undefined),
    spatial: flag,
    across: axis,
    up: axis,
    split: (text) => DIMENSIONS.filter((name) => text.split(",").includes(name)),
    colour: among([ATLAS, ...table.columns.keys()]),
    log: flag,
    curves: flag,
    letters: flag,
    view(text) {
      const view = text.split(",").map(Number);
      return isSoundView(view) ? view : undefined;
    },
    palette: among(Object.keys(RUN.colour_maps)),
    relief: flag,
    paused: flag,
    speed: among(SPEEDS),
    brush: within(1, 40),
  };
}

/** @param {CellTable} table @returns {State} */
function stateFromFragment(table) {
  const given = new URLSearchParams(location.hash.slice(1));
  const row = table.column("cell").indexOf(parseInt(given.get("cell") ?? ""));
  const state = defaultState(table, row < 0 ? showpiece(table) : row);
  for (const [key, read] of Object.entries(fragmentReaders(table))) {
    const text = given.get(key);
    const value = text === null ? undefined : read(text);
    if (value !== undefined) Object.assign(state, { [key]: value });
  }
  return state.across === state.up ? { ...state, ...naturalAxes(table) } : state;
}

/** @param {Store} store */
function keepFragment(store) {
  const { table } = store;
  const keys = /** @type {(keyof State)[]} */ (Object.keys(fragmentReaders(table)));
  const write = () => {
    const { state } = store;
    const defaults = defaultState(table, state.row);
    const changed = keys.filter((key) => String(state[key]) !== String(defaults[key]));
    const entries = [
      ["cell", table.text("cell", state.row)],
      ...changed.map((key) => [key, String(state[key])]),
    ];
    history.replaceState(
      null,
      "",
      `#${new URLSearchParams(entries).toString().replaceAll("%2C", ",")}`,
    );
  };
  let timer = 0;
  store.watch(null, () => {
    clearTimeout(timer);
    timer = setTimeout(write, FRAGMENT_DELAY_MS);
  });
  addEventListener("hashchange", () => store.restart(stateFromFragment(table)));
}
