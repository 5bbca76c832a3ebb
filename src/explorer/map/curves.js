// The bifurcation curves over the map: Gray-Scott's closed forms, or those that the program traced.

/* global BIFURCATIONS, FREE, IS_PLAIN, PLANE, RUN, chemistryOf, html, svg, parameterIn, withValues */
/* exported curveKeys, drawCurves, hasCurves */

const CURVE_SAMPLES = 240;
const CURVE_LABELS = {
  saddle_node: "saddle-node",
  fold: "saddle-node",
  hopf: "Hopf",
  turing: "Turing",
  wave: "wave instability",
};

/** Gray-Scott's lie along any axis of k, and those of another model in its plane. @param {MapState} state */
function hasCurves({ across, up }) {
  if (IS_PLAIN) return across === "k" || up === "k";
  return RUN.curves.length > 0 && PLANE.includes(across) && PLANE.includes(up);
}

/** Those of the selected cell's slice. @param {CellTable} table @param {State} state */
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
  if (!state.curves || !hasCurves(state)) return [];
  const isTurned = !IS_PLAIN && state.across !== PLANE[0];
  return (IS_PLAIN ? closedForms(scene) : tracedCurves(table, state)).flatMap(
    ({ name, points }) => {
      let [d, joined] = ["", false];
      for (const point of points) {
        const [first, second] = isTurned ? point.toReversed() : point;
        const [x, y] = [viewport.x(across.place(first)), viewport.y(up.place(second))];
        if (Number.isFinite(x + y)) d += `${joined ? "L" : "M"}${x.toFixed(2)} ${y.toFixed(2)}`;
        joined = Number.isFinite(x + y);
      }
      return [
        svg("path", { class: `curve halo ${name}`, d }),
        svg("path", { class: `curve ${name}`, d }),
      ];
    },
  );
}

/** @param {CellTable} table @param {State} state */
function curveKeys(table, state) {
  const names = (IS_PLAIN ? BIFURCATIONS : tracedCurves(table, state)).map(({ name }) => name);
  return Object.entries(CURVE_LABELS)
    .filter(([name]) => names.includes(name))
    .map(([name, label]) => {
      const sample = svg(
        "svg",
        { width: 26, height: 8 },
        svg("path", { class: `curve ${name}`, d: "M1 4H25" }),
      );
      return html("span", { class: "key" }, sample, label);
    });
}
