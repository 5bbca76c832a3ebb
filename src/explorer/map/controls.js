// The controls above the map choose its colours, its axes and the values of the other dimensions.

/* global ATLAS, FREE, MODEL, PLANE, RUN, SAMPLED, USUAL_AXES, bindCheckbox, bindMenu, cheapest,
   curveKeys, formatEntry, hasCurves, heldDimensions, html, offer, paragraph, show */
/* exported bindMapControls, explainMap */

const SIDE_BY_SIDE = "all";

/**
 * Finds the cell most like the selected one among those whose `name` is `level`.
 * @param {Store} store
 * @param {string} name
 * @param {Entry} level
 */
function counterpart({ table, state }, name, level) {
  const others = table.varying.filter((other) => other !== name);
  const difference = (/** @type {string} */ other, /** @type {number} */ row) =>
    PLANE.includes(other)
      ? Math.abs(table.number(other, row) - table.number(other, state.row))
      : Number(table.entry(other, row) !== table.entry(other, state.row));
  const candidates = table.rows.filter((row) => table.entry(name, row) === level);
  return cheapest(candidates, (row) => others.reduce((sum, it) => sum + difference(it, row), 0));
}

/** @param {Store} store @param {string} name */
function sliceMenu(store, name) {
  const levels = store.table.levels[name];
  const menu = html("select", { id: `slice-${name}` });
  levels.forEach((level, index) => menu.add(new Option(formatEntry(name, level), String(index))));
  menu.add(new Option("all, side by side", SIDE_BY_SIDE));
  const label = html("label", {}, name, menu);
  menu.onchange = () => {
    const split = store.state.split.filter((other) => other !== name);
    if (menu.value === SIDE_BY_SIDE) return store.set({ split: [...split, name] });
    const row = counterpart(store, name, levels[Number(menu.value)]) ?? store.state.row;
    store.select(row, { split });
  };
  store.watch(["row", "split", "across", "up"], ({ row, split, across, up }) => {
    label.hidden = name === across || name === up;
    const index = levels.indexOf(store.table.entry(name, row));
    menu.value = split.includes(name) ? SIDE_BY_SIDE : String(index);
  });
  return label;
}

/** @param {Store} store */
function bindMapControls(store) {
  const { table } = store;
  const leading = [ATLAS, "regime", "pattern", "family", "dynamics", "confidence", "linear_region"];
  const first = leading.filter((name) => name === ATLAS || table.columns.has(name));
  bindMenu(store, "colour", [...new Set([...first, ...table.columns.keys()])]);
  for (const key of /** @type {const} */ (["log", "curves", "letters"])) bindCheckbox(store, key);
  offer("letters", RUN.published.length > 0);
  show("letters-name", `${RUN.author}'s letters`);

  const axes = [...new Set([...USUAL_AXES, ...table.varying])];
  for (const key of /** @type {const} */ (["across", "up"])) {
    offer(key, axes.length > 2);
    bindMenu(store, key, axes, (name) => {
      const { across, up } = store.state;
      // Choosing the other axis swaps the two.
      const isOther = name === (key === "up" ? across : up);
      store.set({ ...(isOther ? { across: up, up: across } : { [key]: name }), view: [] });
    });
  }
  // A grid's own axes are sliced only when others take their place, and may have thousands of values.
  const sliceable = axes.length > 2 ? table.varying.filter((name) => !SAMPLED.has(name)) : [];
  show("slices", ...sliceable.map((name) => sliceMenu(store, name)));

  store.watch(["colour", "curves", "across", "up", "row"], (state) => {
    offer("log", table.isNumeric(state.colour));
    offer("curves", hasCurves(state));
    show("curve-keys", ...(state.curves ? curveKeys(store) : []));
  });
}

/** Writes the notes under the map, which explain how its cells are arranged. @param {RunMap} map */
function explainMap(map) {
  map.store.watch(null, (state) => {
    const { table } = map.store;
    const { tiles, shared, offCentre, spread } = map.layout;
    const fixed = [state.across, state.up, ...heldDimensions(table, state)];
    const mixed = table.varying.filter((name) => FREE.includes(name) && !fixed.includes(name));
    const { stride } = RUN.thumbnails;
    const rest = RUN.colour_range
      ? `show their mean ${MODEL.species[MODEL.measured]}`
      : "look flat";
    const hasStrays = tiles[tiles.length - 1].listed && !tiles[0].listed;
    const showsCurves = state.curves && hasCurves(state);
    const notes = paragraph(
      shared && "Cells that share a place lie side by side, in the sweep's order.",
      hasStrays && "Small outlined tiles are points off the grid.",
      mixed.length > 0 && `The cells also differ in ${mixed.join(", ")}.`,
      mixed.length > 0 && showsCurves && "The curves hold for the selected cell's values.",
      spread && `Cells are spread about their value of ${spread} to make room.`,
      offCentre.length > 0 && "A dot marks the point of a tile that has moved aside for another.",
      state.colour === ATLAS &&
        stride > 1 &&
        `One patterned cell in ${stride} has a picture; the rest ${rest}.`,
    );
    show("map-notes", notes);
  });
}
