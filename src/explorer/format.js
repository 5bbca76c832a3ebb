// Numbers and names as they are shown.

/* global DIMENSIONS */
/* exported formatEntry, formatNumber, regimeTitle, roundTicks, rounded */

/** @param {number} value @param {number} digits Significant ones. */
function rounded(value, digits) {
  return Number(value.toPrecision(digits));
}

/** @param {number} value */
function formatNumber(value, digits = 4) {
  if (Number.isInteger(value) && Math.abs(value) < 1e15) {
    return value.toLocaleString("en").replace("-", "−");
  }
  const short = rounded(value, digits);
  if (short >= 1e3 && short < 1e7) return short.toLocaleString("en", { maximumFractionDigits: 9 });
  const plain = Math.abs(short) >= 1e-4 && Math.abs(short) < 1e7;
  return (plain ? String(short) : short.toExponential()).replaceAll("-", "−");
}

/**
 * A parameter in full, a measurement rounded, and a stored start by its last name.
 * @param {string} column
 * @param {Entry} entry
 */
function formatEntry(column, entry) {
  if (typeof entry === "number") return formatNumber(entry, DIMENSIONS.includes(column) ? 12 : 4);
  if (column === "start") return String(entry).replace(/^.*[/\\]/, "");
  return entry === null ? "none" : String(entry);
}

/** @param {Regime} regime */
function regimeTitle({ name, letter, words }) {
  return name === words || name === letter ? words : `${name}, ${words}`;
}

/**
 * About `count` round numbers between `low` and `high`.
 * @param {number} low
 * @param {number} high
 * @param {number} count
 */
function roundTicks(low, high, count) {
  const rough = (high - low) / Math.max(count, 2);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => 1.3 * factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, index) => rounded((first + index) * step, 12));
}
