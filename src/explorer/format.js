// These functions format numbers and names for display.

/* global RUN */
/* exported BIFURCATION_LABELS, formatApart, formatEntry, formatNumber, formatTime, paragraph,
   regimeTitle, roundTicks, rounded */

/** Measurements arrive rounded, and to round them again would put some last digits off by one. */
const ENTRY_DIGITS = 12;
/** The length to which a domain has grown arrives exact, and is shown as a measurement is. */
const MEASURED_DIGITS = 5;
/** The program chooses its times to six digits, and their sums and quotients have many more. */
const TIME_DIGITS = 6;
/** These columns hold times. A dt that the user gave is a parameter, and is shown in full. */
const TIME_COLUMNS = ["time", "t_end", "sample_interval", RUN.spec.dt === "auto" && "dt"];

/** These are the names of the bifurcations of a uniform state, in the order of a legend. */
const BIFURCATION_LABELS = new Map([
  ["saddle_node", "saddle-node"],
  ["fold", "saddle-node"],
  ["hopf", "Hopf"],
  ["turing", "Turing"],
  ["secondary_turing", "Turing beyond Hopf"],
  ["wave", "wave instability"],
]);

/** @param {number} value @param {number} digits Significant ones. */
function rounded(value, digits) {
  return Number(value.toPrecision(digits));
}

/** @param {number} value */
function formatNumber(value, digits = 4) {
  if (Number.isInteger(value) && Math.abs(value) < 1e15) {
    // Adding 0 turns -0 into 0.
    return (value + 0).toLocaleString("en").replace("-", "−");
  }
  const short = rounded(value, digits);
  if (short >= 1e3 && short < 1e7) return short.toLocaleString("en", { maximumFractionDigits: 14 });
  const plain = Math.abs(short) >= 1e-4 && Math.abs(short) < 1e7;
  return (plain ? String(short) : short.toExponential()).replaceAll("-", "−");
}

/** @param {number} time */
function formatTime(time) {
  return formatNumber(time, TIME_DIGITS);
}

/**
 * Formats the values with the fewest digits, at least three, that keep each rounding error under
 * a twentieth of their range.
 * @param {number[]} values
 */
function formatApart(values) {
  const slack = (Math.max(...values) - Math.min(...values)) / 20;
  const isTooShort = (/** @type {number} */ digits) =>
    slack > 0 && values.some((value) => Math.abs(rounded(value, digits) - value) > slack);
  let digits = 3;
  while (digits < 17 && isTooShort(digits)) digits++;
  return values.map((value) => formatNumber(value, digits));
}

/** Returns the shortest ending of a start's path that no other start shares. @param {string} start */
function startName(start) {
  const ending = (/** @type {string} */ path, /** @type {number} */ count) =>
    path.split(/[/\\]/).slice(-count).join("/");
  const others = RUN.spec.start.filter((other) => other !== start);
  for (let count = 1; count < start.length; count++) {
    const name = ending(start, count);
    if (others.every((other) => ending(other, count) !== name)) return name;
  }
  return start;
}

/**
 * Shows a parameter in full, a measurement with its stored digits, and a file by its short name.
 * @param {string} column
 * @param {Entry} entry
 */
function formatEntry(column, entry) {
  if (typeof entry === "number") {
    if (TIME_COLUMNS.includes(column)) return formatTime(entry);
    return formatNumber(entry, column === "final_length" ? MEASURED_DIGITS : ENTRY_DIGITS);
  }
  if (column === "start") return startName(String(entry));
  return entry === null ? "none" : String(entry);
}

/** Joins the sentences that apply. @param {unknown[]} sentences */
function paragraph(...sentences) {
  return sentences.filter(Boolean).join(" ");
}

/** @param {Regime} regime */
function regimeTitle({ name, letter, words }) {
  return words.includes(name) || name === letter ? words : `${name}, ${words}`;
}

/**
 * Returns about `count` round numbers between `low` and `high`.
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
