// Reading the page's stability readout.

import assert from "node:assert/strict";
import { distance } from "./runs.js";

/** Its region, its states as [name, numbers], its other figures by name, and its dispersion curve. */
export function readReadout(page, place) {
  return page.$eval(place, (readout) => {
    const numbers = (root, selector) =>
      Array.from(root.querySelectorAll(selector), (data) => Number(data.value));
    const printed = (element) =>
      Number(element.textContent.replaceAll("−", "-").replaceAll(",", ""));
    const ticks = (kind, axis) =>
      Array.from(readout.querySelectorAll(`text.${kind}`), (text) => [
        Number(text.getAttribute(axis)),
        printed(text),
      ]);
    return {
      region: readout.querySelector(".region data").value,
      states: Array.from(readout.querySelectorAll("tr[class]"), (row) => [
        row.className,
        numbers(row, "data"),
      ]),
      figures: Object.fromEntries(
        Array.from(readout.querySelectorAll(".aside data"), (data) => [
          data.className,
          Number(data.value),
        ]),
      ),
      shown: Array.from(readout.querySelectorAll("data[class]"), (data) => [
        Number(data.value),
        printed(data),
      ]),
      curve: Array.from(readout.querySelector("polyline")?.points ?? [], ({ x, y }) => [x, y]),
      ticks: [ticks("q", "x"), ticks("growth", "y")],
    };
  });
}

/** Read against its own ticks, the curve has these points to a hundredth of a pixel. */
export function assertCurveMatches({ curve, ticks }, wavenumbers, growth, where) {
  [wavenumbers, growth].forEach((values, axis) => {
    const [[firstAt, first], [lastAt, last]] = [ticks[axis][0], ticks[axis].at(-1)];
    const expected = values.map(
      (value) => firstAt + ((lastAt - firstAt) * (value - first)) / (last - first),
    );
    const drawn = curve.map((point) => point[axis]);
    assert.ok(distance(expected, drawn) < 0.01, `the curve at ${where}`);
  });
}
