// Cells of `--start search`: their live starts, their marks and their words. Also starts with totals.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  MAIN,
  curvePasses,
  explore,
  liveField,
  mapColour,
  mapScale,
  visitCell,
} from "./browser.js";
import { distance, firstFrame, pageData, rerun, simulate, storedField } from "./runs.js";

/** This is relative to the largest value. The page holds a profile to seven digits. */
const TOLERANCE = 1e-6;
const typed = (...equations) => equations.map((it) => `--equation ${it}`).join(" ");
const GRAY_SCOTT = typed("u=2e-5*lap(u)-u*v^2+F*(1-u)", "v=1e-5*lap(v)+u*v^2-(F+k)*v");
const BARKLEY = typed("u=lap(u)+u*(1-u)*(u-(v+0.05)/0.8)/0.02", "v=u-v");
const BRUSSELATOR = typed("u=lap(u)+4.5-(b+1)*u+u^2*v", "v=8*lap(v)+b*u-u^2*v");
const PINNING = typed(
  "a=0.1*lap(a)+b*(0.067+a^2/(1+a^2))-a",
  "b=10*lap(b)-b*(0.067+a^2/(1+a^2))+a",
);

const recorded = (flags) => simulate(`sweep ${flags} --save-every auto`);
const map = recorded(`${GRAY_SCOTT} --set F=0.03,0.05 --set k=0.056:0.074:0.002 --size 64`);

/** Compares each cell's live start with its first frame. Returns the layouts that were met. */
async function assertStartsMatch(dir) {
  const page = await explore(dir);
  const { model, rows, scales } = pageData(dir);
  for (const { cell } of rows) {
    await visitCell(page, cell);
    const frame = firstFrame(dir, cell, model.species);
    const error = distance(await liveField(page), frame) / Math.max(...frame.map(Math.abs));
    assert.ok(error < TOLERANCE, `the start of cell ${cell} differs by ${error}`);
  }
  return scales.map(({ nucleus }) => (nucleus ? (nucleus.structure?.layout ?? "uniform") : "none"));
}

test("every cell of a searched map begins from the program's start", MAIN, async () => {
  const layouts = await assertStartsMatch(map);
  for (const layout of ["none", "spots"]) {
    assert.ok(layouts.includes(layout), layout);
  }
});

for (const [what, layout, flags] of [
  ["a broken wave", "broken_band", `${BARKLEY} --size 64`],
  ["a broken wave between walls", "broken_band", `${BARKLEY} --size 64x48 --boundary dirichlet`],
  ["a wave on a line", "band", `${BARKLEY} --size 128x1`],
  [
    "spots between walls",
    "spots",
    `${GRAY_SCOTT} --set F=0.05 --set k=0.064 --size 56x48 --boundary neumann`,
  ],
  ["scattered spots", "scatter", `${GRAY_SCOTT} --set F=0.02 --set k=0.06 --size 96`],
  ["a band", "band", `${GRAY_SCOTT} --set F=0.04 --set k=0.063 --size 128x1`],
  ["a lattice", "lattice", `${BRUSSELATOR} --set b=6.7 --size 48`],
  [
    "stripes",
    "stripes",
    `${typed("u=lap(u)+u-v+0.5*u^3-u^5", "v=4.3*lap(v)+2*u-1.5*v")} --size 128x1`,
  ],
  ["the invading state", "uniform", `${typed("u=lap(u)+u-u^3-0.1")} --size 16`],
  [
    "an invading state with an offset",
    "uniform",
    `${typed("u=lap(u)+(u-300)-(u-300)^3-0.1")} --size 16`,
  ],
  ["a bump with a total", "spots", `${PINNING} --total a+b=T --set T=2.4,2.7,2.8 --size 48`],
  ["an --init with a total", "none", `${PINNING} --total a+b=3 --init a=x/Lx --size 16`],
  [
    "two --init with a total",
    "none",
    `${PINNING} --total a+b=3 --init a=x/Lx --init b=1 --size 16`,
  ],
]) {
  test(`so does a cell that begins from ${what}`, async () => {
    assert.ok((await assertStartsMatch(recorded(flags))).includes(layout));
  });
}

test("the menu of starts lets a found cell begin from noise alone", async () => {
  const page = await explore(map);
  await visitCell(page, pageData(map).rows.find(({ F, k }) => F === 0.05 && k === 0.064).cell);
  const mostV = async () => Math.max(...(await liveField(page)).subarray(64 * 64));
  assert.deepEqual(await page.locator("#start option").allTextContents(), ["search", "noise"]);
  assert.match(await page.textContent("#setting-notes"), /the search found/);
  assert.ok((await mostV()) > 0.2);
  await page.selectOption("#start", "noise");
  assert.ok((await mostV()) < 0.02);
  assert.doesNotMatch(await page.textContent("#setting-notes"), /the search found/);
});

test("a tile has a triangle if it needs a large disturbance, and a disc if it is bistable", async () => {
  const page = await explore(map, { fragment: "colour=pattern" });
  const pixel = await mapScale(page);
  const hasMark = async ([x, y], inward, level) =>
    (await mapColour(page, [x + inward, y - inward])).slice(0, 3).every((it) => it === level);
  for (const { F, k, nucleus, front_velocity } of pageData(map).rows) {
    assert.equal(await hasMark(pixel(F - 0.01, k - 0.001), 10, 0), nucleus !== null);
    assert.equal(await hasMark(pixel(F + 0.01, k + 0.001), -10, 255), front_velocity !== null);
  }
  assert.match(
    await page.innerText("#legend"),
    /only from a large disturbance\s+two stable uniform/,
  );
});

test("the panel says how the field was found, how a front moves and what died out", async () => {
  const page = await explore(map);
  for (const [F, k, words] of [
    [0.03, 0.056, /^This field began from noise alone\.$/],
    [0.05, 0.064, /leaves the field uniform\. This field grew from a bump\.$/],
    [0.05, 0.056, /the one with more v advances at a speed of 0\.0004/],
    [0.03, 0.074, /found no pattern that lasts\. The species v died out\.$/],
  ]) {
    await visitCell(page, pageData(map).rows.find((row) => row.F === F && row.k === k).cell);
    assert.match(await page.textContent("#cell-origin"), words);
  }
  const front = await explore(simulate(`sweep ${typed("u=lap(u)+u-u^3-0.1")} --size 16`));
  assert.match(
    await front.textContent("#cell-origin"),
    /that invades.*with less u advances.* 0\.21/,
  );
  assert.doesNotMatch(await front.innerText("#legend"), /large disturbance/);
});

for (const [what, flags, cell] of [
  ["a found cell with a total", `${PINNING} --total a+b=T --set T=2.4,2.8 --size 48`, 1],
  [
    "a later stop of a searched path",
    `${GRAY_SCOTT} --path --set F=0.05 --set k=0.063,0.064 --size 48`,
    1,
  ],
]) {
  test(`the command runs ${what} again`, async () => {
    const dir = simulate(`sweep ${flags}`);
    const page = await explore(dir, { fragment: `cell=${cell}` });
    const again = rerun(await page.textContent("#command"));
    const { species } = pageData(dir).model;
    assert.equal(distance(storedField(again, 0, species), storedField(dir, cell, species)), 0);
  });
}

test("the Turing curve goes on inside the Hopf region, in a style of its own", async () => {
  const line = "--model brusselator --set Dv=4 --set Du=2";
  const dir = simulate(`sweep ${line} --set a=1,2 --set b=2,5,8 --size 8 --time 0`);
  const page = await explore(dir);
  const pixel = await mapScale(page);
  // The curve is b = (1 + a sqrt(Du / Dv))^2, and Hopf's is b = 1 + a^2.
  assert.ok(await curvePasses(page, ".secondary_turing", pixel(1.5, (1 + 1.5 / Math.SQRT2) ** 2)));
  assert.match(await page.innerText("#curve-keys"), /Turing beyond Hopf/);
});
