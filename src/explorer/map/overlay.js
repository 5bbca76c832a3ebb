// This file draws the axes, the bifurcation curves and the markers over the map's tiles.

/* global LEAST_SIDE, MAP_AXES, MODEL, REGIMES, RUN, byId, clipped, curveLook, curvePath,
   formatEntry, overlaps, parameterNamed, roundTicks, rounded, show, shownCurves, svg */
/* exported drawOverlay */

/** @typedef {{store: Store, layout: Layout, viewport: MapViewport}} Scene */

/** Ticks are at least this many CSS pixels apart along each axis. */
const TICK_ROOM = [85, 65];
/** These are the titles of the axes that are not parameters. */
const AXIS_TITLES = new Map([
  ["dt", "time step dt"],
  ["direction", "direction of the path"],
]);

/** Returns the powers of ten, and twice and five times them if there is room. @param {number} low @param {number} high @param {number} count */
function logTicks(low, high, count) {
  if (high - low < 1) return roundTicks(10 ** low, 10 ** high, count);
  const exponents = roundTicks(Math.floor(low), high, Math.min(count, high - low));
  const powers = exponents.filter(Number.isInteger);
  const digits = 3 * (high - low) < 1.5 * count ? [1, 2, 5] : [1];
  const ticks = powers.flatMap((power) => digits.map((digit) => rounded(digit * 10 ** power, 12)));
  return ticks.filter((tick) => tick >= 10 ** low && tick <= 10 ** high);
}

/**
 * @param {Axis} axis
 * @param {Point} range
 * @param {number} count
 * @param {boolean} isSpread Whether cells are spread about its values, so that only those are marked.
 * @returns {[number, string][]}
 */
function axisTicks(axis, [low, high], count, isSpread) {
  const { name, names, nodes } = axis;
  if (!names && !isSpread) {
    const isNeverNegative = name === "dt" || parameterNamed(name)?.flag;
    return (axis.isLog ? logTicks : roundTicks)(low, high, count)
      .filter((tick) => tick >= 0 || !isNeverNegative)
      .map((tick) => [axis.place(tick), formatEntry(name, tick)]);
  }
  const every = Math.ceil((high - low) / axis.step / (1.5 * count));
  return nodes.flatMap((node, index) => {
    if (node < low || node > high || index % every !== 0) return [];
    return [[node, formatEntry(name, names ? names[index] : axis.valueAt(node))]];
  });
}

/** Groups elements, and moves their origin to a pixel. @param {string} kind @param {Point} pixel @param {Node[]} children */
function placed(kind, pixel, ...children) {
  return svg("g", { class: kind, transform: `translate(${pixel})` }, ...children);
}

/** @param {Scene} scene */
function drawAxes({ layout: { axes, spread }, viewport }) {
  const { frame, centre } = viewport;
  const base = frame.y + frame.height;
  const [acrossTicks, upTicks] = axes.map((axis, side) => {
    const count = [frame.width, frame.height][side] / TICK_ROOM[side];
    return axisTicks(axis, viewport.box[side], count, spread === axis.name);
  });
  const alongX = acrossTicks.map(([value, label]) => {
    const text = svg("text", { y: 18 }, label);
    return placed("tick across", [viewport.x(value), base], svg("line", { y2: 5 }), text);
  });
  const alongY = upTicks.map(([value, label]) => {
    const upright = { transform: "rotate(-90)", y: -10, class: "upright" };
    const text = svg("text", label.length > 6 ? upright : { x: -8, y: 4 }, label);
    return placed("tick up", [frame.x, viewport.y(value)], svg("line", { x2: -5 }), text);
  });
  const moves = [`translate(${centre[0]} ${base + 37})`, `translate(12 ${centre[1]}) rotate(-90)`];
  const titles = axes.map(({ name }, side) => {
    const title = parameterNamed(name)?.title ?? AXIS_TITLES.get(name) ?? name;
    return svg("text", { class: "title", transform: moves[side] }, title);
  });
  return [svg("rect", { class: "frame", ...frame }), ...alongX, ...alongY, ...titles];
}

/** Slides each tick's label along its axis into view, since a number that is cut off misleads. */
function keepTicksWhole() {
  const overlay = byId("map-overlay", Element);
  const room = overlay.getBoundingClientRect();
  const labels = [...overlay.querySelectorAll(".across text, .upright")];
  const boxes = labels.map((text) => text.getBoundingClientRect());
  for (const [index, text] of labels.entries()) {
    const box = boxes[index];
    const [before, after] = text.matches(".upright")
      ? [box.bottom - room.bottom, room.top - box.top]
      : [room.left - box.left, box.right - room.right];
    text.setAttribute("x", String(Math.max(before + 1, 0) - Math.max(after + 1, 0)));
  }
}

/**
 * Returns the pixel of a point, if the map's axes are among its coordinates.
 * @param {Scene} scene
 * @param {string[]} names Those of its coordinates.
 * @param {number[]} point
 */
function pixelOf({ layout: { axes }, viewport }, names, point) {
  const [x, y] = axes.map((axis) => axis.place(point[names.indexOf(axis.name)]));
  return Number.isFinite(x + y) ? viewport.pixelAt([x, y]) : null;
}

/** Draws a shape over a white copy of itself, so that it shows on any tile. @param {string} tag @param {Attributes} look */
function haloed(tag, look) {
  return [svg(tag, { ...look, class: `${look.class} halo`, style: "" }), svg(tag, look)];
}

/** @param {Scene} scene */
function drawPublishedLetters(scene) {
  if (!scene.store.state.letters) return [];
  return RUN.published.flatMap(({ place, regime }) => {
    const pixel = pixelOf(scene, MAP_AXES, place);
    const letter = svg("text", { y: 4 }, REGIMES.get(regime)?.letter ?? regime);
    return pixel ? placed("letter", pixel, svg("circle", { r: 8 }), letter) : [];
  });
}

/** Draws a dot at the point of each tile that is not centred on it. @param {Scene} scene */
function drawPoints({ layout, viewport }) {
  const dots = layout.offCentre.flatMap(({ at, box }) => {
    const { width, height } = viewport.rectangle(box);
    const isShown = Math.min(width, height) >= LEAST_SIDE.dot && overlaps(box, viewport.box);
    return isShown ? `M${viewport.pixelAt(at).map((it) => it.toFixed(1))}h0` : [];
  });
  return haloed("path", { class: "dots", d: dots.join("") });
}

/** Draws a ring round the selected tile. @param {Scene} scene */
function drawSelection({ store, layout, viewport }) {
  const tile = layout.tiles.find(({ row }) => row === store.state.row);
  if (!tile) return [];
  const { x, y, width, height } = viewport.rectangle(tile.box);
  const ring = { x: x - 2, y: y - 2, width: width + 4, height: height + 4, rx: 2 };
  return haloed("rect", { class: "selection", ...ring });
}

/** Marks the live view's parameters if they differ from the selected cell's. @param {Scene} scene */
function drawLivePoint(scene) {
  const { table, state } = scene.store;
  const names = MODEL.parameters.map(({ name }) => name);
  const [live, cell] = [state.values, table.values(state.row)].map((it) =>
    pixelOf(scene, names, it),
  );
  if (!live || String(live) === String(cell)) return [];
  return haloed("circle", { class: "live-point", cx: live[0], cy: live[1], r: 6 });
}

/** Outlines the part of the map that a live spatial map covers. @param {Scene} scene */
function drawLiveRegion(scene) {
  if (!scene.store.state.spatial || !RUN.spatial_map || RUN.spec.spatial_map) return [];
  const [first, second] = RUN.spatial_map.ends;
  const [low, high] = [0, 1].map((end) => pixelOf(scene, MAP_AXES, [first[end], second[end]]));
  if (!low || !high) return [];
  return haloed("path", { class: "live-region", d: `M${low}H${high[0]}V${high[1]}H${low[0]}Z` });
}

/** @param {Scene} scene */
function drawOverlay(scene) {
  const lines = shownCurves(scene).flatMap((curve) =>
    haloed("path", { ...curveLook(curve), d: curvePath(curve, scene) }),
  );
  const markers = [drawPublishedLetters, drawSelection, drawLivePoint, drawLiveRegion];
  const layers = [...drawPoints(scene), ...lines, ...markers.flatMap((draw) => draw(scene))];
  show("map-overlay", ...drawAxes(scene), clipped(scene.viewport.frame, ...layers));
  keepTicksWhole();
}
