// What a live field's extremes say about it: whether it holds a pattern, and whether it can be believed.

/* global formatNumber */
/* exported extremesOf, isFlat, unreachableValue */

/** @typedef {{u: Point, v: Point, finite: boolean}} Extremes Each pair is the least and the most. */

/** How far past a bound a value may lie before it is more than rounding. */
const BOUND_TOLERANCE = 1e-3;
/** A v that varies by less than this has died out, or has filled the domain. */
const FLAT_V = 1e-4;

/** @param {Field} field @returns {Extremes} */
function extremesOf(field) {
  const [u, v] = [field.u, field.v].map((values) => {
    let [least, most] = [Infinity, -Infinity];
    for (let point = 0; point < values.length; point++) {
      least = Math.min(least, values[point]);
      most = Math.max(most, values[point]);
    }
    return /** @type {Point} */ ([least, most]);
  });
  return { u, v, finite: [...u, ...v].every(Number.isFinite) };
}

/** @param {Extremes} extremes */
function isFlat({ v }) {
  return v[1] - v[0] < FLAT_V;
}

/**
 * A value that the equations cannot reach from `start`, in words, if there is one. They keep u and
 * v from falling below 0, and u from rising above 1, or further beyond than they began.
 * @param {Extremes} now
 * @param {Extremes} start
 */
function unreachableValue(now, start) {
  const words = (/** @type {string} */ name, /** @type {number} */ value) =>
    `${name} = ${formatNumber(value)}`;
  for (const name of /** @type {const} */ (["u", "v"])) {
    const [least] = now[name];
    if (least < Math.min(start[name][0], 0) - BOUND_TOLERANCE) return words(name, least);
  }
  return now.u[1] > Math.max(start.u[1], 1) + BOUND_TOLERANCE ? words("u", now.u[1]) : null;
}
