// This file draws the axes, the bifurcation curves and the markers over the map's tiles.

/* global FREE, IS_GRAY_SCOTT, LEAST_SIDE, REGIMES, RUN, byId, drawCurves, formatEntry, overlaps,
   roundTicks, rounded, show, spatialEnds, svg, parameterIn */
/* exported drawOverlay */

/** @typedef {{store: Store, layout: Layout, viewport: MapViewport}} Scene */

/** Ticks are at least this many CSS pixels apart along each axis. */
const TICK_ROOM = { across: 85, up: 65 };
const AXIS_TITLES = new Map(
  Object.entries({
    ...(IS_GRAY_SCOTT && { F: "feed rate F", k: "kill rate k" }),
    dt: "time step dt",
    direction: "direction of the path",
  }),
);

/** Returns the powers of ten, and twice and five times them if there is room. @param {number} low @param {number} high @param {number} count */
function logTicks(low, high, count) {
  if (high - low < 1) return roundTicks(10 ** low, 10 ** high, count);
  const powers = roundTicks(Math.floor(low), high, Math.min(count, high - low)).filter(
    Number.isInteger,
  );
  const digits = 3 * (high - low) < 1.5 * count ? [1, 2, 5] : [1];
  const ticks = powers.flatMap((power) => digits.map((digit) => rounded(digit * 10 ** power, 12)));
  return ticks.filter((tick) => tick >= 10 ** low && tick <= 10 ** high);
}

/**
 * @param {Axis} axis
 * @param {number} low
 * @param {number} high
 * @param {number} count
 * @param {boolean} isSpread Whether cells are spread about its values, so that only those are marked.
 * @returns {[number, string][]}
 */
function axisTicks(axis, low, high, count, isSpread) {
  const { name, names, nodes } = axis;
  if (!names && !isSpread) {
    return (axis.isLog ? logTicks : roundTicks)(low, high, count)
      .filter((tick) => tick >= 0 || !IS_GRAY_SCOTT)
      .map((tick) => [axis.place(tick), formatEntry(name, tick)]);
  }
  const every = Math.ceil((high - low) / axis.step / (1.5 * count));
  return nodes.flatMap((node, index) =>
    node >= low && node <= high && index % every === 0
      ? [[node, formatEntry(name, names ? names[index] : axis.valueAt(node))]]
      : [],
  );
}

/** @param {Scene} scene */
function drawAxes({ layout: { across, up, spread }, viewport }) {
  const frame = viewport.rectangle(viewport);
  const base = frame.y + frame.height;
  const [middleX, middleY] = viewport.centre();
  const alongX = axisTicks(
    across,
    viewport.left,
    viewport.right,
    frame.width / TICK_ROOM.across,
    spread === across.name,
  ).map(([value, label]) =>
    svg(
      "g",
      { class: "tick across", transform: `translate(${viewport.x(value)} ${base})` },
      svg("line", { y2: 5 }),
      svg("text", { y: 18 }, label),
    ),
  );
  const alongY = axisTicks(
    up,
    viewport.bottom,
    viewport.top,
    frame.height / TICK_ROOM.up,
    spread === up.name,
  ).map(([value, label]) => {
    const upright = label.length > 6;
    const text = svg(
      "text",
      upright ? { transform: "rotate(-90)", y: -10, class: "upright" } : { x: -8, y: 4 },
      label,
    );
    return svg(
      "g",
      { class: "tick up", transform: `translate(${frame.x} ${viewport.y(value)})` },
      svg("line", { x2: -5 }),
      text,
    );
  });
  const title = (/** @type {Axis} */ { name }, /** @type {string} */ transform) =>
    svg("text", { class: "title", transform }, AXIS_TITLES.get(name) ?? name);
  return [
    svg("rect", { class: "frame", ...frame }),
    ...alongX,
    ...alongY,
    title(across, `translate(${middleX} ${base + 37})`),
    title(up, `translate(12 ${middleY}) rotate(-90)`),
  ];
}

/** Slides each tick's label along its axis into view, since a number that is cut off misleads. */
function keepTicksWhole() {
  const overlay = byId("map-overlay", Element);
  const room = overlay.getBoundingClientRect();
  const labels = Array.from(overlay.querySelectorAll(".across text, .upright"), (text) => ({
    text,
    box: text.getBoundingClientRect(),
  }));
  for (const { text, box } of labels) {
    const [before, after] = text.matches(".upright")
      ? [box.bottom - room.bottom, room.top - box.top]
      : [room.left - box.left, box.right - room.right];
    text.setAttribute("x", String(Math.max(before + 1, 0) - Math.max(after + 1, 0)));
  }
}

/**
 * Returns the pixel of a point, if the map's axes are among its coordinates.
 * @param {Scene} scene
 * @param {Record<string, unknown>} point
 */
function pixelOf({ layout: { across, up }, viewport }, point) {
  const [x, y] = [across, up].map((axis) =>
    axis.names ? NaN : axis.place(Number(point[axis.name])),
  );
  return Number.isFinite(x + y) ? [viewport.x(x), viewport.y(y)] : null;
}

/** @param {Scene} scene */
function drawPearsonLetters(scene) {
  if (!scene.store.state.letters) return [];
  return RUN.pearson_points.flatMap(({ feed, kill, regime }) => {
    const pixel = pixelOf(scene, { F: feed, k: kill });
    const letter = svg("text", { y: 4 }, REGIMES.get(regime)?.letter ?? regime);
    return pixel
      ? [
          svg(
            "g",
            { class: "letter", transform: `translate(${pixel})` },
            svg("circle", { r: 8 }),
            letter,
          ),
        ]
      : [];
  });
}

/** Draws a dot at the point of each tile that is not centred on it. @param {Scene} scene */
function drawPoints({ layout, viewport }) {
  const dots = layout.offCentre.flatMap((tile) => {
    const { width, height } = viewport.rectangle(tile);
    const isShown = Math.min(width, height) >= LEAST_SIDE.dot && overlaps(tile, viewport);
    return isShown ? `M${viewport.x(tile.x).toFixed(1)} ${viewport.y(tile.y).toFixed(1)}h0` : [];
  });
  return ["dots halo", "dots"].map((kind) => svg("path", { class: kind, d: dots.join("") }));
}

/** Marks the selected tile, and the live view's parameters if they differ from that cell's. @param {Scene} scene */
function drawMarkers(scene) {
  const {
    store: { table, state },
    layout,
    viewport,
  } = scene;
  /** @param {string} tag @param {string} kind @param {Attributes} attributes */
  const ringed = (tag, kind, attributes) => [
    svg(tag, { class: `${kind} halo`, ...attributes }),
    svg(tag, { class: kind, ...attributes }),
  ];
  const tile = layout.tiles.find(({ row }) => row === state.row);
  const markers = [];
  if (tile) {
    const { x, y, width, height } = viewport.rectangle(tile);
    markers.push(
      ...ringed("rect", "selection", {
        x: x - 2,
        y: y - 2,
        width: width + 4,
        height: height + 4,
        rx: 2,
      }),
    );
  }
  const [live, cell] = [state.values, table.values(state.row)].map((values) =>
    pixelOf(scene, Object.fromEntries(FREE.map((name) => [name, parameterIn(values, name)]))),
  );
  if (live && String(live) !== String(cell)) {
    markers.push(...ringed("circle", "live-point", { cx: live[0], cy: live[1], r: 6 }));
  }
  const [low, high] = spatialEnds().map((rates) => pixelOf(scene, rates));
  if (state.spatial && !RUN.spec.spatial_map && low && high) {
    markers.push(
      ...ringed("path", "live-region", { d: `M${low}H${high[0]}V${high[1]}H${low[0]}Z` }),
    );
  }
  return markers;
}

/** @param {Scene} scene */
function drawOverlay(scene) {
  const frame = scene.viewport.rectangle(scene.viewport);
  const viewBox = `${frame.x} ${frame.y} ${frame.width} ${frame.height}`;
  const clipped = svg(
    "svg",
    { ...frame, viewBox },
    ...drawPoints(scene),
    ...drawCurves(scene),
    ...drawPearsonLetters(scene),
    ...drawMarkers(scene),
  );
  show("map-overlay", ...drawAxes(scene), clipped);
  keepTicksWhole();
}
