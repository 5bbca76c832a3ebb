// What is drawn over the map's tiles: axes, bifurcation curves and markers.

/* global BIFURCATIONS, REGIMES, RUN, byId, formatEntry, roundTicks, show, spatialEnds, svg */
/* exported drawOverlay, hasCurves */

/** @typedef {{store: Store, layout: Layout, viewport: MapViewport}} Scene */

const CURVE_SAMPLES = 240;
/** The least distance between ticks along each axis, in CSS pixels. */
const TICK_ROOM = { across: 85, up: 65 };
/** @type {Record<string, string | undefined>} */
const AXIS_TITLES = {
  F: "feed rate F",
  k: "kill rate k",
  dt: "time step dt",
  direction: "direction of the path",
};

/**
 * @param {Axis} axis
 * @param {number} low
 * @param {number} high
 * @param {number} count
 * @returns {[number, string][]}
 */
function axisTicks({ name, names }, low, high, count) {
  if (!names) {
    return roundTicks(low, high, count)
      .filter((tick) => tick >= 0)
      .map((tick) => [tick, formatEntry(name, tick)]);
  }
  const every = Math.ceil((high - low) / (1.5 * count));
  return names.flatMap((entry, index) =>
    index >= low && index <= high && index % every === 0 ? [[index, formatEntry(name, entry)]] : [],
  );
}

/** @param {Scene} scene */
function drawAxes({ layout: { across, up }, viewport }) {
  const frame = viewport.rectangle(viewport);
  const base = frame.y + frame.height;
  const [middleX, middleY] = viewport.centre();
  const alongX = axisTicks(
    across,
    viewport.left,
    viewport.right,
    frame.width / TICK_ROOM.across,
  ).map(([value, label]) =>
    svg(
      "g",
      { class: "tick across", transform: `translate(${viewport.x(value)} ${base})` },
      svg("line", { y2: 5 }),
      svg("text", { y: 18 }, label),
    ),
  );
  const alongY = axisTicks(up, viewport.bottom, viewport.top, frame.height / TICK_ROOM.up).map(
    ([value, label]) => {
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
    },
  );
  const title = (/** @type {Axis} */ { name }, /** @type {string} */ transform) =>
    svg("text", { class: "title", transform }, AXIS_TITLES[name] ?? name);
  return [
    svg("rect", { class: "frame", ...frame }),
    ...alongX,
    ...alongY,
    title(across, `translate(${middleX} ${base + 37})`),
    title(up, `translate(12 ${middleY}) rotate(-90)`),
  ];
}

/** Slides each tick's label along its axis until it is whole: a cut number reads as another. */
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

/** Whether the map has an axis of k, along which the bifurcations lie. @param {MapState} state */
function hasCurves({ across, up }) {
  return across === "k" || up === "k";
}

/** Whatever is not on an axis has the selected cell's value. @param {Scene} scene */
function drawCurves({ store: { table, state }, viewport }) {
  if (!state.curves || !hasCurves(state)) return [];
  const killAcross = state.across === "k";
  const [other, low, high] = killAcross
    ? [state.up, viewport.bottom, viewport.top]
    : [state.across, viewport.left, viewport.right];
  const held = table.chemistry(state.row);
  const first = other in held ? Math.max(low, 0) : low;
  return BIFURCATIONS.flatMap(({ name, kill }) => {
    let [d, joined] = ["", false];
    for (let sample = 0; sample <= CURVE_SAMPLES; sample++) {
      const value = first + ((high - first) * sample) / CURVE_SAMPLES;
      const k = kill({ ...held, [other]: value });
      const [x, y] = killAcross ? [k, value] : [value, k];
      if (k >= 0) {
        d += `${joined ? "L" : "M"}${viewport.x(x).toFixed(2)} ${viewport.y(y).toFixed(2)}`;
      }
      joined = k >= 0;
    }
    return [
      svg("path", { class: `curve halo ${name}`, d }),
      svg("path", { class: `curve ${name}`, d }),
    ];
  });
}

/**
 * The pixel of a point, if the map's axes are among its coordinates.
 * @param {Scene} scene
 * @param {Record<string, unknown>} point
 */
function pixelOf({ layout: { across, up }, viewport }, point) {
  const [x, y] = [across, up].map((axis) => (axis.names ? undefined : point[axis.name]));
  return typeof x === "number" && typeof y === "number" ? [viewport.x(x), viewport.y(y)] : null;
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

/** The selected tile, and where the live view is if it has left that cell. @param {Scene} scene */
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
  const [live, cell] = [state, table.chemistry(state.row)].map((point) => pixelOf(scene, point));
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
    ...drawCurves(scene),
    ...drawPearsonLetters(scene),
    ...drawMarkers(scene),
  );
  show("map-overlay", ...drawAxes(scene), clipped);
  keepTicksWhole();
}
