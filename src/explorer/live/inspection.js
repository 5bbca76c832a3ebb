// The extremes of a live field show whether it holds a pattern, and whether it is an artefact.

/* global MODEL, PROFILE, formatNumber */
/* exported extremesOf, unreachableValue */

/** @typedef {{ranges: Point[], finite: boolean}} Extremes The least and the most of each species. */

/** A value that exceeds a bound by less than this counts as rounding error. */
const BOUND_TOLERANCE = 1e-3;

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

/**
 * Describes a value that the exact solution cannot reach, if there is one. That solution stays
 * within the profile's bounds, or within the range of `start` where that is wider.
 * @param {Point[]} now @param {Point[]} start The range of each species.
 */
function unreachableValue(now, start) {
  const { bounds } = PROFILE;
  if (!bounds) return undefined;
  const beyond = now.flatMap((ends, at) => {
    const least = Math.min(start[at][0], bounds.least[at]) - BOUND_TOLERANCE;
    const most = Math.max(start[at][1], bounds.most[at]) + BOUND_TOLERANCE;
    const values = ends.filter((end) => end < least || end > most);
    return values.map((value) => `${MODEL.species[at]} = ${formatNumber(value)}`);
  });
  return beyond.at(0);
}
