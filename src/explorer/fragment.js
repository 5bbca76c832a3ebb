// The URL fragment holds the selected cell, and whatever differs from that cell's defaults.

/* global ATLAS, DIMENSIONS, FREE, MODEL, RUN, SPEEDS, STARTS, USUAL_AXES, defaultState,
   isSoundView, naturalAxes, objectionTo, paragraph, parameterIn, show, showpiece, withValues */
/* exported keepFragment, stateFromFragment */

/** Browsers refuse to rewrite the address many times a second. */
const FRAGMENT_DELAY_MS = 350;
/** Cells that follow each other faster than this, as under a held key, share a step of history. */
const HISTORY_GAP_MS = 100;

/**
 * @param {CellTable} table
 * @returns {Record<string, (text: string) => unknown>} Each gives undefined for a value it refuses.
 */
function fragmentReaders(table) {
  const among = (/** @type {unknown[]} */ known) => (/** @type {string} */ text) =>
    known.find((value) => String(value) === text);
  const flag = among([true, false]);
  const axis = among([...USUAL_AXES, ...table.varying]);
  return {
    species: among(MODEL.species),
    start: among(STARTS),
    seed: (text) => (/^\d{1,20}$/.test(text) ? text : undefined),
    replicate: (text) => (/^\d{1,10}$/.test(text) ? Number(text) : undefined),
    spatial: RUN.spatial_map ? flag : among([false]),
    across: axis,
    up: axis,
    split: (text) => DIMENSIONS.filter((name) => text.split(",").includes(name)),
    colour: among([ATLAS, ...table.columns.keys()]),
    log: flag,
    curves: flag,
    letters: flag,
    view: (text) => [text.split(",").map(Number)].find(isSoundView),
    palette: among(Object.keys(RUN.colour_maps)),
    relief: flag,
    paused: flag,
    speed: among(SPEEDS),
    brush: (text) => (Number(text) >= 1 && Number(text) <= 40 ? Number(text) : undefined),
  };
}

/** Returns each free parameter's key in the fragment, which is its name unless that is taken. @param {CellTable} table */
function parameterKeys(table) {
  const taken = ["cell", ...Object.keys(fragmentReaders(table))];
  return FREE.map((name) => ({ name, key: taken.includes(name) ? `set.${name}` : name }));
}

/**
 * Reads the state from the fragment, and says on the page which of its values were refused.
 * @param {CellTable} table @param {string} address @returns {State}
 */
function stateFromFragment(table, address) {
  const given = new URLSearchParams(new URL(address).hash.slice(1));
  const cell = given.get("cell");
  const row = table.column("cell").findIndex((entry) => String(entry) === cell);
  const state = defaultState(table, row < 0 ? showpiece(table) : row);
  const refused = [];
  const asked = parameterKeys(table).filter(({ key }) => given.has(key));
  /** Returns the values with these taken from the address, or null if they are not allowed. @param {typeof asked} keys */
  const taking = (keys) => {
    /** @type {[string, number][]} */
    const changes = keys.map(({ name, key }) => [name, Number(given.get(key) || NaN)]);
    const values = withValues(state.values, changes);
    const areFinite = changes.every(([, value]) => Number.isFinite(value));
    return areFinite && !objectionTo(table, state.row, values) ? values : null;
  };
  // Coefficients of cross-diffusion may be well-posed together and not one by one.
  for (const keys of taking(asked) ? [asked] : asked.map((one) => [one])) {
    const values = taking(keys);
    if (values) state.values = values;
    else refused.push(...keys.map(({ key }) => key));
  }
  for (const [key, read] of Object.entries(fragmentReaders(table))) {
    const text = given.get(key);
    if (text === null) continue;
    const value = read(text);
    if (value === undefined) refused.push(key);
    else Object.assign(state, { [key]: value });
  }
  const shown = table.text("cell", state.row);
  const note = paragraph(
    cell !== null && row < 0 && `This page has no cell ${cell}, so it shows cell ${shown}.`,
    refused.length > 0 && `The address has no usable value for ${refused.join(", ")}.`,
  );
  show("address-note", note);
  return state.across === state.up ? { ...state, ...naturalAxes(table) } : state;
}

/** @param {CellTable} table @param {State} state */
function fragmentOf(table, state) {
  const keys = /** @type {(keyof State)[]} */ (Object.keys(fragmentReaders(table)));
  const defaults = defaultState(table, state.row);
  const given = new URLSearchParams({ cell: table.text("cell", state.row) });
  for (const { name, key } of parameterKeys(table)) {
    const value = parameterIn(state.values, name);
    if (value !== parameterIn(defaults.values, name)) given.set(key, String(value));
  }
  for (const key of keys) {
    if (String(state[key]) !== String(defaults[key])) given.set(key, String(state[key]));
  }
  return `#${String(given).replaceAll("%2C", ",")}`;
}

/** Each newly selected cell is a step of the browser's history. @param {Store} store */
function keepFragment(store) {
  const { table } = store;
  let last = store.state;
  let [timer, selectedAt] = [0, -Infinity];
  /** The page last wrote or read this fragment. Any other is left for `hashchange` to read. */
  let known = location.hash;
  /** @param {"replaceState" | "pushState"} how @param {State} state */
  const write = (how, state) => {
    if (location.hash !== known) return;
    history[how](null, "", fragmentOf(table, state));
    known = location.hash;
  };
  const rewrite = () => write("replaceState", last);
  store.watch(null, (state) => {
    if (state.row !== last.row) {
      if (performance.now() - selectedAt > HISTORY_GAP_MS) {
        rewrite();
        write("pushState", state);
      }
      selectedAt = performance.now();
      show("address-note", "");
    }
    last = state;
    clearTimeout(timer);
    timer = setTimeout(rewrite, FRAGMENT_DELAY_MS);
  });
  addEventListener("hashchange", (event) => {
    known = location.hash;
    last = stateFromFragment(table, event.newURL);
    store.restart(last);
  });
}
