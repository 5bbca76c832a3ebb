// The URL fragment holds the selected cell, and whatever differs from that cell's defaults.

/* global ATLAS, DIMENSIONS, FREE, IS_PLAIN, MODEL, RUN, SPEEDS, STARTS, USUAL_AXES, defaultState,
   isSoundView, naturalAxes, objectionTo, show, showpiece, parameterIn, withValues */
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
  const within =
    (/** @type {number} */ low, /** @type {number} */ high) => (/** @type {string} */ text) =>
      text !== "" && Number(text) >= low && Number(text) <= high ? Number(text) : undefined;
  const flag = among([true, false]);
  const axis = among([...USUAL_AXES, ...table.varying]);
  return {
    species: among(MODEL.species),
    start: among(STARTS),
    seed: (text) => (/^\d{1,20}$/.test(text) ? text : undefined),
    replicate: (text) => (/^\d{1,10}$/.test(text) ? Number(text) : undefined),
    spatial: IS_PLAIN ? flag : among([false]),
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
  const asked = parameterKeys(table)
    .filter(({ key }) => given.has(key))
    .map(({ name, key }) => ({ name, key, value: Number(given.get(key) || NaN) }));
  const changed = (/** @type {typeof asked} */ changes) =>
    withValues(
      state.values,
      changes.map(({ name, value }) => [name, value]),
    );
  const isSound = (/** @type {typeof asked} */ changes) =>
    changes.every(({ value }) => Number.isFinite(value)) &&
    !objectionTo(changed(changes), table.grid(state.row));
  // Coefficients of cross-diffusion may be well-posed together and not one by one.
  const areAllSound = isSound(asked);
  for (const change of asked) {
    if (areAllSound || isSound([change])) state.values = changed([change]);
    else refused.push(change.key);
  }
  for (const [key, read] of Object.entries(fragmentReaders(table))) {
    const text = given.get(key);
    if (text === null) continue;
    const value = read(text);
    if (value === undefined) refused.push(key);
    else Object.assign(state, { [key]: value });
  }
  const notes = [
    cell !== null &&
      row < 0 &&
      `This page has no cell ${cell}, so it shows cell ${table.text("cell", state.row)}.`,
    refused.length > 0 && `The address has no usable value for ${refused.join(", ")}.`,
  ];
  show("address-note", notes.filter(Boolean).join(" "));
  return state.across === state.up ? { ...state, ...naturalAxes(table) } : state;
}

/** @param {CellTable} table @param {State} state */
function fragmentOf(table, state) {
  const keys = /** @type {(keyof State)[]} */ (Object.keys(fragmentReaders(table)));
  const defaults = defaultState(table, state.row);
  const changed = keys.filter((key) => String(state[key]) !== String(defaults[key]));
  const moved = parameterKeys(table).filter(
    ({ name }) => parameterIn(state.values, name) !== parameterIn(defaults.values, name),
  );
  const entries = [
    ["cell", table.text("cell", state.row)],
    ...moved.map(({ name, key }) => [key, String(parameterIn(state.values, name))]),
    ...changed.map((key) => [key, String(state[key])]),
  ];
  return `#${new URLSearchParams(entries).toString().replaceAll("%2C", ",")}`;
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
