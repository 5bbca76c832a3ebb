// Picking from a list by rank.

/* exported cheapest, median */

/**
 * The first item with the lowest cost, if any cost is finite.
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

/** @param {number[]} values */
function median(values) {
  return Float64Array.from(values).sort()[(values.length - 1) >> 1];
}
