// The readout shows the linear stability of one point in words, numbers and a dispersion curve.

/* global IS_PLAIN, MODEL, analyse, centreOf, eigenvalues, formatNumber, generalTheory,
   grayScottTheory, html, roundTicks, svg */
/* exported stabilityReadout */

/** In these regions, linear theory predicts the outcome, so the readout adds no caveat. */
const WITHIN_THEORY = ["turing", "wave", "blue_stable"];

/** This is the size of the dispersion plot and the box of its curve, in SVG units. */
const PLOT = { width: 320, height: 112, left: 46, right: 314, top: 6, bottom: 92 };

/**
 * Shows a rounded number, and keeps all of its digits in the element's `value`.
 * @param {string} name
 * @param {number} value
 */
function figure(name, value, digits = 3) {
  return html("data", { class: name, value }, formatNumber(value, digits));
}

/** @param {SteadyState} state */
function stateRow(state) {
  const spectrum = eigenvalues(state.jacobian).flatMap(([re, im], index) => [
    index ? ", " : "",
    figure("re", re),
    ...(im ? [" ±\u00a0", figure("im", im), "i"] : []),
  ]);
  const values = state.values.map((value) => [figure("value", value)]);
  const cells = [...values, spectrum].map((parts) => html("td", {}, ...parts));
  return html("tr", { class: state.name }, html("th", { scope: "row" }, state.name), ...cells);
}

/** @param {Dispersion} dispersion */
function dispersionPlot({ state, qs, growths }) {
  const [last, highest] = [qs[qs.length - 1], Math.max(...growths)];
  // The tail falls far below the part that matters, so it is cut off.
  const low =
    Math.max(
      Math.min(...growths, 0),
      Math.min(1.5 * growths[0], -3 * Math.abs(highest), 0.15 * Math.min(...growths)),
    ) || -0.01;
  const high = Math.max(highest, 0) - 0.12 * low;
  const x = (/** @type {number} */ q) => PLOT.left + ((PLOT.right - PLOT.left) * q) / last;
  const y = (/** @type {number} */ growth) =>
    PLOT.top + ((PLOT.bottom - PLOT.top) * (high - growth)) / (high - low);
  const line = (/** @type {number[]} */ values) =>
    qs.map((q, index) => `${x(q).toFixed(2)},${y(values[index]).toFixed(2)}`).join(" ");
  const box = {
    x: PLOT.left,
    y: PLOT.top,
    width: PLOT.right - PLOT.left,
    height: PLOT.bottom - PLOT.top,
  };
  return svg(
    "svg",
    {
      class: "dispersion",
      viewBox: `0 0 ${PLOT.width} ${PLOT.height}`,
      role: "img",
      "aria-label": `Growth rate against wavenumber on the ${state.name} state`,
    },
    svg("rect", { class: "frame", ...box }),
    ...roundTicks(0, 0.92 * last, 4).map((q) =>
      svg("text", { class: "q", x: x(q), y: PLOT.bottom + 14 }, formatNumber(q)),
    ),
    ...roundTicks(low, high, 3).map((growth) =>
      svg("text", { class: "growth", x: PLOT.left - 5, y: y(growth) }, formatNumber(growth)),
    ),
    svg("text", { x: PLOT.right - 6, y: PLOT.bottom + 14 }, "q"),
    svg(
      "svg",
      { ...box, viewBox: Object.values(box).join(" ") },
      svg("polygon", {
        points: `${x(0)},${y(0)} ${line(growths.map((growth) => Math.max(growth, 0)))} ${x(last)},${y(0)}`,
      }),
      svg("line", { x1: x(0), x2: x(last), y1: y(0), y2: y(0) }),
      svg("polyline", { class: state.name, points: line(growths) }),
    ),
  );
}

/** @param {Dispersion} dispersion */
function peakWords({ state, q, growth }) {
  const mode =
    q === Infinity
      ? ["ever larger q"]
      : [
          "q\u00a0=\u00a0",
          figure("q_max", q),
          q ? `, a wavelength of ${formatNumber((2 * Math.PI) / q, 3)}` : "",
        ];
  return [`Growth on ${state.name} peaks at `, figure("growth_max", growth), " for ", ...mode, "."];
}

/**
 * @param {CellTable} table
 * @param {number} row The steady states of this cell are the first guesses.
 * @param {number[]} values
 */
function stabilityReadout(table, row, values) {
  const theory = IS_PLAIN ? grayScottTheory(values) : generalTheory(table.scales[row].states);
  const { region, words, states, dispersion } = analyse(centreOf(values, table.grid(row)), theory);
  const verdict = html("p", { class: "region" }, html("data", { value: region }, words));
  if (!dispersion) return [verdict];
  const crossings = theory.thresholds.flatMap(({ name, label, k }, index) => [
    index ? ", " : " At this F: ",
    `${label} at k\u00a0=\u00a0`,
    figure(name, k, 4),
  ]);
  const headings = ["state", ...MODEL.species, "eigenvalues"].map((text) =>
    html("th", { scope: "col" }, text),
  );
  // More than two species leave no room for the eigenvalues, which then take a line of their own.
  const count = MODEL.species.length;
  const look = { class: count > 2 ? "stacked" : "", style: `--species: ${count}` };
  return [
    verdict,
    html(
      "div",
      { class: "states" },
      html("table", look, html("tr", {}, ...headings), ...states.map(stateRow)),
    ),
    dispersionPlot(dispersion),
    html(
      "p",
      { class: "aside" },
      ...peakWords(dispersion),
      ...crossings,
      crossings.length ? "." : "",
      MODEL.varies ? " This is for the centre of the domain." : "",
      WITHIN_THEORY.includes(region)
        ? ""
        : " Linear theory cannot tell what a large disturbance does here.",
    ),
  ];
}
