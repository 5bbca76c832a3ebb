// The readout shows the linear stability of one point in words, numbers and a dispersion curve.

/* global BIFURCATION_LABELS, GROWS, MAP_AXES, MODEL, NEUTRAL, PROFILE, analyse, centreOf, clipped,
   eigenvalues, fastestRate, formatNumber, generalTheory, html, linear, roundTicks, svg,
   sweptSetting, totalsAt, totalsFollowSliders */
/* exported stabilityReadout */

/** In these regions, linear theory predicts the outcome, so the readout adds no caveat. */
const WITHIN_THEORY = ["turing", "wave", ...(PROFILE.predictedRegions ?? [])];

/** These are the view box of the dispersion plot and the frame of its curve, in SVG units. */
const PLOT = { viewBox: "0 0 320 112", frame: { x: 46, y: 6, width: 268, height: 86 } };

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
  const rounding = NEUTRAL * fastestRate(state);
  // The zeros of conserved sums are rounded, and two of them can even form a conjugate pair.
  const cleaned = eigenvalues(state.jacobian).flatMap(([re, im]) =>
    Math.hypot(re, im) < rounding ? Array(im ? 2 : 1).fill([0, 0]) : [[re, im]],
  );
  const spectrum = cleaned.flatMap(([re, im], index) => [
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
  const lowest = Math.min(...growths, 0);
  // The tail falls far below the part that matters, so it is cut off.
  const tail = MODEL.order > 2 && highest > 0 ? 0 : 0.15 * lowest;
  const cut = Math.min(1.5 * growths[0], -3 * Math.abs(highest), tail);
  const low = Math.max(lowest, cut) || -0.01;
  const high = Math.max(highest, 0) - 0.12 * low;
  const { viewBox, frame } = PLOT;
  const x = linear([0, last], [frame.x, frame.x + frame.width]);
  const y = linear([high, low], [frame.y, frame.y + frame.height]);
  const line = (/** @type {number[]} */ values) =>
    qs.map((q, index) => `${x(q).toFixed(2)},${y(values[index]).toFixed(2)}`).join(" ");
  const rising = line(growths.map((growth) => Math.max(growth, 0)));
  const label = `Growth rate against wavenumber on the ${state.name} state`;
  const plot = svg("svg", { class: "dispersion", viewBox, role: "img", "aria-label": label });
  plot.append(svg("rect", { class: "frame", ...frame }));
  for (const q of roundTicks(0, 0.92 * last, 4)) {
    plot.append(svg("text", { class: "q", x: x(q), y: y(low) + 14 }, formatNumber(q)));
  }
  for (const rate of roundTicks(low, high, 3)) {
    plot.append(svg("text", { class: "growth", x: x(0) - 5, y: y(rate) }, formatNumber(rate)));
  }
  const curve = [
    svg("polygon", { points: `${x(0)},${y(0)} ${rising} ${x(last)},${y(0)}` }),
    svg("line", { x1: x(0), x2: x(last), y1: y(0), y2: y(0) }),
    svg("polyline", { class: state.name, points: line(growths) }),
  ];
  plot.append(svg("text", { x: x(last) - 6, y: y(low) + 14 }, "q"), clipped(frame, ...curve));
  return plot;
}

/** @param {Dispersion} dispersion */
function peakWords({ state, q, growth }) {
  const wavelength = q ? `, a wavelength of ${formatNumber((2 * Math.PI) / q, 3)}` : "";
  const mode =
    q < Infinity ? ["q\u00a0=\u00a0", figure("q_max", q), wavelength] : ["ever larger q"];
  return [`Growth on ${state.name} peaks at `, figure("growth_max", growth), " for ", ...mode, "."];
}

/** Says where along the map's second parameter the profile puts each bifurcation. @param {number[]} values */
function thresholdWords(values) {
  const words = Object.entries(PROFILE.thresholds ?? {})
    .map(([kind, threshold]) => ({ kind, value: threshold(values) }))
    .filter(({ value }) => value >= 0)
    .sort((a, b) => a.value - b.value)
    .flatMap(({ kind, value }, index) => [
      index ? ", " : ` At this ${MAP_AXES[0]}: `,
      `${BIFURCATION_LABELS.get(kind)} at ${MAP_AXES[1]}\u00a0=\u00a0`,
      figure(kind, value, 4),
    ]);
  return words.length ? [...words, "."] : [];
}

/** @param {SteadyState[]} states */
function stateTable(states) {
  const names = ["state", ...MODEL.species, "eigenvalues"];
  const headings = html("tr", {}, ...names.map((text) => html("th", { scope: "col" }, text)));
  // More than two species leave no room for the eigenvalues, which then take a line of their own.
  // More than four take two lines themselves.
  const count = MODEL.species.length;
  const lines = Math.ceil(count / 4);
  const style = `--lines: ${lines}; --columns: ${Math.ceil(count / lines)}`;
  const look = { class: count > 2 ? "stacked" : "", style };
  return html("div", { class: "states" }, html("table", look, headings, ...states.map(stateRow)));
}

/** @param {string} region @param {string} words */
function verdictOf(region, words) {
  return html("p", { class: "region" }, html("data", { value: region }, words));
}

/**
 * @param {CellTable} table
 * @param {number} row The steady states of this cell are the first guesses.
 * @param {number[]} values
 */
function stabilityReadout(table, row, values) {
  if (MODEL.forced) {
    const words = "The equations depend on time, so they have no steady states";
    const advice = "For their linear theory, freeze the time with --set\u00a0t=VALUE.";
    return [verdictOf("time_dependent", words), html("p", { class: "aside" }, advice)];
  }
  const [inputs, scales] = [centreOf(values, table.grid(row, values)), table.scales[row]];
  const theory = PROFILE.theory?.(values) ?? generalTheory(scales.states, totalsAt(inputs, scales));
  const { region, words, states, dispersion } = analyse(inputs, theory);
  const verdict = verdictOf(region, words);
  if (!dispersion) return [verdict];
  const note = html("p", { class: "aside" }, ...peakWords(dispersion), ...thresholdWords(values));
  if (MODEL.varies) note.append(" This is for the centre of the domain.");
  if (MODEL.general_walls || GROWS || sweptSetting(values, "length")) {
    note.append(` This is for an endless domain${GROWS ? " that does not grow" : ""}.`);
  }
  if (MODEL.noisy) note.append(" This is without the noise.");
  if (theory.totals?.length) {
    note.append(" Each conserved sum has one zero eigenvalue.");
    const hasMoved = String(values) !== String(table.values(row));
    if (hasMoved && !totalsFollowSliders()) {
      note.append(" The totals are still the selected cell's.");
    }
  }
  if (!WITHIN_THEORY.includes(region)) {
    note.append(" Linear theory cannot tell what a large disturbance does here.");
  }
  return [verdict, stateTable(states), dispersionPlot(dispersion), note];
}
