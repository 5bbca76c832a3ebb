// What a live field's extremes say about it: whether it holds a pattern, and whether it can be believed.

/* global formatNumber */
/* exported extremesOf, isFlat, unreachableValue */

/** @typedef {{ranges: Point[], finite: boolean}} Extremes The least and the most of each species. */

/** How far past a bound a value may lie before it is more than rounding. */
const BOUND_TOLERANCE = 1e-3;
/** A v that varies by less than this has died out, or has filled the domain. */
const FLAT_V = 1e-4;

/** @param {Field} field @returns {Extremes} */
function extremesOf(field) {
  const ranges = field.map((values) => {
    let [least, most] = [Infinity, -Infinity];
    for (let point = 0; point < values.length; point++) {
      least = Math.min(least, values[point]);
      most = Math.max(most, values[point]);
    }
    return /** @type {Point} */ ([least, most]);
  });
  return { ranges, finite: ranges.flat().every(Number.isFinite) };
}

/** Of Gray-Scott, as is what follows. @param {Extremes} extremes */
function isFlat({ ranges: [, v] }) {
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
  for (const [species, name] of ["u", "v"].entries()) {
    const [least] = now.ranges[species];
    if (least < Math.min(start.ranges[species][0], 0) - BOUND_TOLERANCE) return words(name, least);
  }
  const [, most] = now.ranges[0];
  return most > Math.max(start.ranges[0][1], 1) + BOUND_TOLERANCE ? words("u", most) : null;
}
