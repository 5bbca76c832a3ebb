// This file handles the pointers, the wheel and the keys on the map.

/* global ARROWS, ATLAS, FREE, PLANE, RUN, admit, byId, cellLabel, contains, describedEntries,
   distanceBetween, html, perAxis, pointerIn, rounded, withValues */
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
  const confidence = table.labelColumn("confidence", tile.row);
  const names = new Set([...PLANE, ...table.varying, confidence, state.colour]);
  const values = [...names].filter((name) => name !== ATLAS && name !== RUN.label);
  tooltip.replaceChildren(
    html("strong", {}, ...cellLabel(table, tile.row)),
    html("dl", { class: "pairs" }, ...describedEntries(table, tile.row, values)),
  );
  /** @type {(at: number, size: number, room: number) => string} */
  const beside = (at, size, room) =>
    `${at + 16 + size < room ? at + 16 : Math.max(at - 16 - size, 0)}px`;
  tooltip.style.left = beside(pixel[0], tooltip.offsetWidth, map.element.clientWidth);
  tooltip.style.top = beside(pixel[1], tooltip.offsetHeight, map.element.clientHeight);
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
  const coordinates = layout.axes.map((it, side) => [it.name, rounded(it.valueAt(point[side]), 4)]);
  const areFree = layout.axes.every(({ name }) => FREE.includes(name));
  const isRunnable = areFree && contains(viewport.box, point);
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
    const middle = perAxis((side) => (first[side] + second[side]) / 2);
    return { middle, spread: distanceBetween(first, second) || 1 };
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
    dragging ||= distanceBetween(pixel, last) > CLICK_SLOP;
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
  const fit = () => map.store.set({ view: [] });
  const [closer, farther] = [ZOOM_STEP, 1 / ZOOM_STEP].map((factor) => () => map.zoom(factor));
  byId("zoom-in", HTMLElement).onclick = closer;
  byId("zoom-out", HTMLElement).onclick = farther;
  byId("zoom-fit", HTMLElement).onclick = fit;

  /** @param {Point} direction @param {boolean} pan */
  const go = (direction, pan) => {
    const { frame, centre } = map.viewport;
    const stride = [(direction[0] * frame.width) / 5, (-direction[1] * frame.height) / 5];
    if (pan) return map.move([centre[0] + stride[0], centre[1] + stride[1]], centre, 1);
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
