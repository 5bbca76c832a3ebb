// The extremes of a live field show whether it holds a pattern, and whether it is an artefact.

/* global formatNumber */
/* exported extremesOf, isFlat, unreachableValue */

/** @typedef {{ranges: Point[], finite: boolean}} Extremes The least and the most of each species. */

/** A value that exceeds a bound by less than this counts as rounding error. */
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

/** Tells whether v is uniform. This and the functions below apply only to Gray-Scott. @param {Extremes} extremes */
function isFlat({ ranges: [, v] }) {
  return v[1] - v[0] < FLAT_V;
}

/**
 * Describes a value that the exact solution cannot reach, if there is one. That solution keeps
 * u >= 0, v >= 0 and u <= 1, or stays within the range of `start` where that is wider.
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
