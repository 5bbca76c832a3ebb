// What linear theory says at one point, in words, numbers and a dispersion curve.

/* global BIFURCATIONS, eigenvalues, formatNumber, growthPeak, growthRate, html, linearRegion,
   roundTicks, steadyStates, svg, wavenumbers */
/* exported stabilityReadout */

const REGION_WORDS = {
  red_only: "Only the red state exists",
  fold: "On the fold, where the saddle and the blue state meet",
  blue_stable: "The blue state is stable",
  turing: "The blue state is Turing-unstable",
  blue_unstable: "The blue state is unstable even when uniform",
};

/** The dispersion plot's size, and the box of its curve, in its own units. */
const PLOT = { width: 320, height: 112, left: 46, right: 314, top: 6, bottom: 92 };

/**
 * A rounded number that keeps all of its digits in its markup.
 * @param {string} name
 * @param {number} value
 */
function figure(name, value, digits = 3) {
  return html("data", { class: name, value }, formatNumber(value, digits));
}

/** @param {SteadyState} state */
function stateRow(state) {
  const [[re, im], [second]] = eigenvalues(state.jacobian);
  const pair = im
    ? [figure("re", re), " ± ", figure("im", im), "i"]
    : [figure("re", re), ", ", figure("re", second)];
  const cells = [[figure("u", state.u)], [figure("v", state.v)], pair].map((parts) =>
    html("td", {}, ...parts),
  );
  return html("tr", { class: state.name }, html("th", { scope: "row" }, state.name), ...cells);
}

/** @param {SteadyState} state @param {Chemistry} chemistry */
function dispersionPlot(state, chemistry) {
  const qs = wavenumbers(chemistry);
  const growths = qs.map((q) => growthRate(state, chemistry, q));
  const [last, highest] = [qs[qs.length - 1], Math.max(...growths)];
  // The tail falls far below the part that matters, so it is cut off.
  const low =
    Math.max(Math.min(...growths, 0), Math.min(1.5 * growths[0], -3 * Math.abs(highest), -0.02)) ||
    -0.01;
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

/** @param {SteadyState} state @param {Chemistry} chemistry */
function peakWords(state, chemistry) {
  const { q, growth } = growthPeak(state, chemistry);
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

/** @param {Chemistry} chemistry */
function stabilityReadout(chemistry) {
  const region = linearRegion(chemistry);
  const states = steadyStates(chemistry);
  const last = states[states.length - 1];
  const thresholds = BIFURCATIONS.map((curve) => ({ ...curve, k: curve.kill(chemistry) }))
    .filter(({ k }) => k >= 0)
    .sort((a, b) => a.k - b.k)
    .flatMap(({ name, label, k }, index) => [
      index ? ", " : " At this F: ",
      `${label} at k\u00a0=\u00a0`,
      figure(name, k, 4),
    ]);
  const beyondTheory = region !== "turing" && region !== "blue_stable";
  const headings = ["state", "u", "v", "eigenvalues"].map((text) =>
    html("th", { scope: "col" }, text),
  );
  return [
    html("p", { class: "region" }, html("data", { value: region }, REGION_WORDS[region])),
    html("table", {}, html("tr", {}, ...headings), ...states.map(stateRow)),
    dispersionPlot(last, chemistry),
    html(
      "p",
      { class: "aside" },
      ...peakWords(last, chemistry),
      ...thresholds,
      thresholds.length ? "." : "",
      beyondTheory ? " Linear theory cannot tell what a large disturbance does here." : "",
    ),
  ];
}
