// These functions put numbers in order and within limits, and group a list or pick from it.

/* exported cheapest, clamped, groupedBy, linear, median, perAxis, robustRange */

/** @param {number} value @param {number} low @param {number} high */
function clamped(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** Returns the linear function that takes one pair of ends to another. @param {number[]} from @param {number[]} to */
function linear([a, b], [c, d]) {
  return (/** @type {number} */ value) => c + ((d - c) * (value - a)) / (b - a);
}

/** Makes a pair, from side 0 for x and side 1 for y. @template T @param {(side: number) => T} make @returns {[T, T]} */
function perAxis(make) {
  return [make(0), make(1)];
}

/**
 * Returns the first item with the lowest cost, if any cost is finite.
 * @template T @param {T[]} items @param {(item: T) => number} cost
 */
function cheapest(items, cost) {
  let best;
  let lowest = Infinity;
  for (const item of items) {
    const value = cost(item);
    if (value < lowest) [best, lowest] = [item, value];
  }
  return best;
}

/**
 * Does the same as `Map.groupBy`, which Safari lacks before 17.4.
 * @template T, Key @param {T[]} items @param {(item: T) => Key} keyOf
 */
function groupedBy(items, keyOf) {
  /** @type {Map<Key, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** @param {number[]} values */
function median(values) {
  return Float64Array.from(values).sort()[(values.length - 1) >> 1];
}

/** The fraction `share` at each end may be outliers, if there are at least `fewest` values. */
const OUTLIERS = { share: 0.05, fewest: 8 };

/**
 * Returns the minimum and the maximum without outliers. An outlier is further from the middle 90%
 * of the values than that range is wide.
 * @param {number[]} values
 */
function robustRange(values) {
  const sorted = Float64Array.from(values).sort();
  const tail = sorted.length < OUTLIERS.fewest ? 0 : Math.ceil(OUTLIERS.share * sorted.length);
  const [low, high] = [sorted[tail], sorted[sorted.length - 1 - tail]];
  const reach = high - low || Infinity;
  const kept = sorted.filter((value) => value >= low - reach && value <= high + reach);
  return [kept[0], kept[kept.length - 1]];
}
