// This file draws bifurcation curves over the map. Those of uniform states are Gray-Scott's closed
// forms or were traced by the program, and those of patterns come from continuations.

/* global BIFURCATIONS, FREE, IS_PLAIN, PLANE, RUN, chemistryOf, html, svg, parameterIn, withValues */
/* exported curveKeys, drawCurves, hasCurves */

const CURVE_SAMPLES = 240;
/** Two values of a parameter count as equal within this relative tolerance. */
const SAME = 1e-9;
const CURVE_LABELS = {
  saddle_node: "saddle-node",
  fold: "saddle-node",
  hopf: "Hopf",
  turing: "Turing",
  wave: "wave instability",
};

/** Gray-Scott has curves whenever k is an axis. Another model has them only in the swept plane. @param {MapState} state */
function hasUniformCurves({ across, up }) {
  if (IS_PLAIN) return across === "k" || up === "k";
  return RUN.curves.length > 0 && PLANE.includes(across) && PLANE.includes(up);
}

/** @param {MapState} state */
function hasCurves(state) {
  return hasUniformCurves(state) || RUN.traces.some((trace) => liesIn(trace, state));
}

/** @param {Trace} trace @param {MapState} state */
function liesIn({ plane }, { across, up }) {
  return plane.includes(across) && plane.includes(up);
}

/** Returns the continuations' curves in the selected cell's plane. @param {CellTable} table @param {State} state */
function patternCurves(table, state) {
  const holds = (/** @type {[string, number]} */ [name, value]) =>
    Math.abs(table.number(name, state.row) - value) <= SAME * Math.abs(value);
  return RUN.traces.filter((trace) => liesIn(trace, state) && trace.fixed.every(holds));
}

/** Returns the SVG attributes of a continuation's curve. @param {Trace} trace */
function traceAttributes({ kind, colour }) {
  return { class: `curve pattern ${kind}`, style: `stroke: ${colour}` };
}

/** Returns the curves that the program traced at the selected cell's other parameters. @param {CellTable} table @param {State} state */
function tracedCurves(table, { row }) {
  const others = FREE.filter((name) => !PLANE.includes(name));
  const isOwn = (/** @type {Slice} */ { values }) =>
    others.every((name) => parameterIn(values, name) === table.number(name, row));
  return RUN.curves.find(isOwn)?.lines ?? [];
}

/** A point whose k is NaN breaks its line. @param {Scene} scene @returns {Slice["lines"]} */
function closedForms({ store: { table, state }, layout, viewport }) {
  const killAcross = state.across === "k";
  const [other, low, high] = killAcross
    ? [layout.up, viewport.bottom, viewport.top]
    : [layout.across, viewport.left, viewport.right];
  const first = FREE.includes(other.name) && !other.isLog ? Math.max(low, 0) : low;
  return BIFURCATIONS.map(({ name, kill }) => {
    const points = Array.from({ length: CURVE_SAMPLES + 1 }, (_, sample) => {
      const value = other.valueAt(first + ((high - first) * sample) / CURVE_SAMPLES);
      const k = kill(chemistryOf(withValues(table.values(state.row), [[other.name, value]])));
      return /** @type {Point} */ (killAcross ? [k, value] : [value, k]);
    });
    return { name, points };
  });
}

/** Whatever is not on an axis has the selected cell's value. @param {Scene} scene */
function drawCurves(scene) {
  const {
    store: { table, state },
    layout: { across, up },
    viewport,
  } = scene;
  if (!state.curves) return [];
  /** @param {Point[]} points @param {boolean} isTurned @param {Record<string, string>} look */
  const paths = (points, isTurned, look) => {
    let [d, joined] = ["", false];
    for (const point of points) {
      const [first, second] = isTurned ? point.toReversed() : point;
      const [x, y] = [viewport.x(across.place(first)), viewport.y(up.place(second))];
      if (Number.isFinite(x + y)) d += `${joined ? "L" : "M"}${x.toFixed(2)} ${y.toFixed(2)}`;
      joined = Number.isFinite(x + y);
    }
    return [svg("path", { class: `${look.class} halo`, d }), svg("path", { ...look, d })];
  };
  const isTurned = !IS_PLAIN && state.across !== PLANE[0];
  const linesOf = () => (IS_PLAIN ? closedForms(scene) : tracedCurves(table, state));
  return [
    ...(hasUniformCurves(state) ? linesOf() : []).flatMap(({ name, points }) =>
      paths(points, isTurned, { class: `curve ${name}` }),
    ),
    ...patternCurves(table, state).flatMap((trace) =>
      paths(trace.points, trace.plane[0] !== state.across, traceAttributes(trace)),
    ),
  ];
}

/** @param {CellTable} table @param {State} state */
function curveKeys(table, state) {
  const names = (IS_PLAIN ? BIFURCATIONS : tracedCurves(table, state)).map(({ name }) => name);
  /** @type {Map<string, Record<string, string>>} */
  const looks = new Map();
  for (const [name, label] of Object.entries(CURVE_LABELS)) {
    if (hasUniformCurves(state) && names.includes(name)) {
      looks.set(label, { class: `curve ${name}` });
    }
  }
  for (const trace of patternCurves(table, state)) looks.set(trace.label, traceAttributes(trace));
  return Array.from(looks, ([label, look]) => {
    const sample = svg("svg", { width: 26, height: 8 }, svg("path", { ...look, d: "M1 4H25" }));
    return html("span", { class: "key" }, sample, label);
  });
}
