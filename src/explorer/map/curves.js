// This file draws bifurcation curves over the map. Those of uniform states come from the profile's
// thresholds or were traced by the program, and those of patterns come from continuations.

/* global BIFURCATION_LABELS, FREE, MAP_AXES, PROFILE, RUN, legendKey, svg, withValues */
/* exported curveKeys, curveLook, curvePath, hasCurves, shownCurves */

const CURVE_SAMPLES = 240;
/** Two values of a parameter count as equal within this relative tolerance. */
const SAME = 1e-9;

/** Returns the profile's thresholds if the parameter that they give is an axis. @param {MapState} state */
function thresholdsOn({ across, up }) {
  return [across, up].includes(MAP_AXES[1]) ? Object.entries(PROFILE.thresholds ?? {}) : [];
}

/** Returns the traced curves whose parameters are the map's axes. @param {MapState} state */
function tracedOn({ across, up }) {
  const all = [...RUN.curves, ...RUN.traces];
  return all.filter(({ plane }) => plane.includes(across) && plane.includes(up));
}

/** @param {MapState} state */
function hasCurves(state) {
  return thresholdsOn(state).length + tracedOn(state).length > 0;
}

/** Samples a threshold over the view. A point that is NaN breaks its line. @param {Scene} scene @param {(values: number[]) => number} threshold */
function sampledThreshold({ store: { table, state }, layout, viewport }, threshold) {
  const side = state.across === MAP_AXES[1] ? 1 : 0;
  const [other, [low, high]] = [layout.axes[side], viewport.box[side]];
  const first = FREE.includes(other.name) && !other.isLog ? Math.max(low, 0) : low;
  const cell = table.values(state.row);
  const points = Array.from({ length: CURVE_SAMPLES + 1 }, (_, sample) => {
    const value = other.valueAt(first + ((high - first) * sample) / CURVE_SAMPLES);
    return /** @type {Point} */ ([value, threshold(withValues(cell, [[other.name, value]]))]);
  });
  return { plane: [other.name, MAP_AXES[1]], fixed: [], points };
}

/** Returns the traced curves whose other parameters have the selected cell's values. @param {Store} store */
function tracedAtCell({ table, state }) {
  const holds = (/** @type {[string, number]} */ [name, value]) =>
    Math.abs(table.number(name, state.row) - value) <= SAME * Math.abs(value);
  return tracedOn(state).filter(({ fixed }) => fixed.every(holds));
}

/** @param {Scene} scene @returns {Curve[]} */
function shownCurves(scene) {
  const { state } = scene.store;
  if (!state.curves) return [];
  const sampled = thresholdsOn(state).map(([kind, it]) => ({
    kind,
    ...sampledThreshold(scene, it),
  }));
  return [...sampled, ...tracedAtCell(scene.store)];
}

/** Returns the SVG attributes of a curve. @param {{kind: string, colour?: string}} curve @returns {Attributes} */
function curveLook({ kind, colour }) {
  if (!colour) return { class: `curve ${kind}` };
  return { class: `curve pattern ${kind}`, style: `stroke: ${colour}` };
}

/** Returns an SVG path with a gap at each point that is not finite. @param {Curve} curve @param {Scene} scene */
function curvePath({ plane, points }, { layout: { axes }, viewport }) {
  const order = axes.map(({ name }) => plane.indexOf(name));
  let [path, joined] = ["", false];
  for (const point of points) {
    const [x, y] = viewport.pixelAt(axes.map((axis, side) => axis.place(point[order[side]])));
    if (Number.isFinite(x + y)) path += `${joined ? "L" : "M"}${x.toFixed(2)} ${y.toFixed(2)}`;
    joined = Number.isFinite(x + y);
  }
  return path;
}

/** Builds a key for each label, with those of uniform states first. @param {Store} store */
function curveKeys(store) {
  const traced = tracedAtCell(store);
  const kinds = traced.filter(({ label }) => !label).map(({ kind }) => kind);
  kinds.push(...thresholdsOn(store.state).map(([kind]) => kind));
  /** @type {Map<string, Attributes>} */
  const looks = new Map();
  for (const [kind, label] of BIFURCATION_LABELS) {
    if (kinds.includes(kind)) looks.set(label, curveLook({ kind }));
  }
  for (const curve of traced) if (curve.label) looks.set(curve.label, curveLook(curve));
  return Array.from(looks, ([label, look]) =>
    legendKey(svg("svg", { width: 26, height: 8 }, svg("path", { ...look, d: "M1 4H25" })), label),
  );
}
