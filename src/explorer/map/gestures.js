// This file handles the pointers, the wheel and the keys on the map.

/* global ARROWS, ATLAS, FREE, PLANE, RUN, admit, byId, contains, described, formatEntry, html,
   pointerIn, regimeBadge, regimeTitle, rounded, withValues */
/* exported followKeys, followPointers */

/** A pointer that moves fewer pixels than this is clicking, not dragging. */
const CLICK_SLOP = 5;
const ZOOM_STEP = 1.6;

/** @param {RunMap} map @param {Point | null} pixel */
function showTooltip(map, pixel) {
  const { table, state } = map.store;
  const tooltip = byId("tooltip", HTMLElement);
  const tile = pixel && map.tileAt(pixel);
  tooltip.hidden = !tile;
  if (!tile) return;
  const regime = table.regime(tile.row);
  const names = new Set([
    ...PLANE,
    ...table.varying,
    table.labelColumn("confidence", tile.row),
    state.colour,
  ]);
  const values = [...names].filter((name) => name !== ATLAS && name !== RUN.label);
  tooltip.replaceChildren(
    html("strong", {}, regimeBadge(regime), regimeTitle(regime)),
    html(
      "dl",
      { class: "pairs" },
      ...described(values.map((name) => [name, formatEntry(name, table.entry(name, tile.row))])),
    ),
  );
  const { clientWidth, clientHeight } = map.element;
  const beside = (
    /** @type {number} */ at,
    /** @type {number} */ size,
    /** @type {number} */ room,
  ) => `${at + 16 + size < room ? at + 16 : Math.max(at - 16 - size, 0)}px`;
  tooltip.style.left = beside(pixel[0], tooltip.offsetWidth, clientWidth);
  tooltip.style.top = beside(pixel[1], tooltip.offsetHeight, clientHeight);
}

/**
 * Selects the cell at a pixel. Between cells, or with `exactly`, it runs that very point instead.
 * @param {RunMap} map
 * @param {Point} pixel
 * @param {boolean} exactly
 */
function clickMap(map, pixel, exactly) {
  const { store, viewport, layout } = map;
  const tile = map.tileAt(pixel);
  const point = viewport.valuesAt(pixel);
  /** @type {[string, number][]} */
  const coordinates = [layout.across, layout.up].map((axis, index) => [
    axis.name,
    rounded(axis.valueAt(point[index]), 4),
  ]);
  const isRunnable =
    contains(viewport, point) && coordinates.every(([name]) => FREE.includes(name));
  const movedFrom = (/** @type {number[]} */ values) =>
    withValues(values, isRunnable ? coordinates : []);
  if (tile && RUN.spec.spatial_map) {
    const values = movedFrom(store.table.values(tile.row));
    if (admit(store, values)) store.select(tile.row, { values, spatial: !exactly });
  } else if (tile && !exactly) store.select(tile.row);
  else if (isRunnable) {
    const values = movedFrom(store.state.values);
    if (admit(store, values)) store.restart({ values, spatial: false });
  }
}

/** @param {RunMap} map */
function followPointers(map) {
  const { element } = map;
  /** @type {Map<number, Point>} */
  const pressed = new Map();
  let dragging = false;
  /** Returns the midpoint of the fingers and the distance between them. */
  const grip = () => {
    const [first, second = first] = pressed.values();
    /** @type {Point} */
    const middle = [(first[0] + second[0]) / 2, (first[1] + second[1]) / 2];
    return { middle, spread: Math.hypot(first[0] - second[0], first[1] - second[1]) || 1 };
  };
  element.onpointerdown = (event) => {
    if (event.button !== 0) return;
    element.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, pointerIn(event, element));
    dragging = pressed.size > 1;
  };
  element.onpointermove = (event) => {
    const [pixel, last] = [pointerIn(event, element), pressed.get(event.pointerId)];
    showTooltip(map, last ? null : pixel);
    if (!last) return;
    dragging ||= Math.hypot(pixel[0] - last[0], pixel[1] - last[1]) > CLICK_SLOP;
    if (!dragging) return;
    const before = grip();
    pressed.set(event.pointerId, pixel);
    const after = grip();
    map.move(before.middle, after.middle, after.spread / before.spread);
  };
  element.onpointerup = (event) => {
    if (pressed.delete(event.pointerId) && !dragging) {
      clickMap(map, pointerIn(event, element), event.shiftKey);
    }
  };
  element.onpointercancel = (event) => pressed.delete(event.pointerId);
  element.onpointerleave = () => showTooltip(map, null);
  element.onwheel = (event) => {
    event.preventDefault();
    const pixel = pointerIn(event, element);
    // A pinch on a touchpad arrives as a small turn of the wheel with Ctrl held.
    map.move(pixel, pixel, Math.exp(-event.deltaY / (event.ctrlKey ? 100 : 400)));
  };
}

/** @param {RunMap} map */
function followKeys(map) {
  const { store } = map;
  const fit = () => store.set({ view: [] });
  const [closer, farther] = [ZOOM_STEP, 1 / ZOOM_STEP].map((factor) => () => map.zoom(factor));
  byId("zoom-in", HTMLElement).onclick = closer;
  byId("zoom-out", HTMLElement).onclick = farther;
  byId("zoom-fit", HTMLElement).onclick = fit;

  /** @param {Point} direction @param {boolean} pan */
  const go = (direction, pan) => {
    const { viewport } = map;
    const [x, y] = viewport.centre();
    if (pan) {
      return map.move(
        [x + (direction[0] * viewport.width) / 5, y - (direction[1] * viewport.height) / 5],
        [x, y],
        1,
      );
    }
    const tile = map.tileTowards(direction);
    if (tile) map.goTo(tile.row);
  };
  map.element.onkeydown = (event) => {
    const direction = ARROWS[event.key];
    const action = direction
      ? () => go(direction, event.shiftKey)
      : { "+": closer, "=": closer, "-": farther, 0: fit }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    showTooltip(map, null);
    action();
  };
}
