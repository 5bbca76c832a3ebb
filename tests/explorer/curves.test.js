// The curves of continuations, over the map.

import assert from "node:assert/strict";
import { test } from "node:test";
import { MAIN, curvePasses, explore, mapScale, settled } from "./browser.js";
import { SMALL, feedkill, scratchFolder, simulate } from "./runs.js";

function traced(line) {
  const dir = scratchFolder("curves");
  feedkill("continue", ...line.split(" "), "--no-figures", "--out", dir);
  return dir;
}

const START = "--feed 0.03 --kill 0.066";
const spot = traced(`${START} --geometry disc --vary k=0.06:0.08 --trace F=0.025:0.055`);
const map = simulate(`sweep --feed 0.02:0.06:0.01 --kill 0.06:0.076:0.004 --dv 8e-6,1e-5 ${SMALL}`);
/** A cell whose Dv is the spot's. */
const fragment = "cell=1";

/** Each kind of event's F and k, from tests/python/test_continuation.py. */
const SPOT_EVENTS = [
  ["fold", 0.03, 0.0745],
  ["hopf", 0.03, 0.07074],
  ["shape", 0.03, 0.06424],
  ["fold", 0.05, 0.07391],
  ["shape", 0.05, 0.06568],
];

async function assertCurvesPass(page, events, pixel) {
  for (const [kind, F, k] of events) {
    const passes = (at) => curvePasses(page, `.pattern.${kind}`, pixel(at, F));
    assert.ok(await passes(k), `${kind} at F = ${F}`);
    assert.ok(!(await passes(k + 3e-4)), `${kind} beside F = ${F}`);
  }
}

const keys = (page) => page.locator("#curve-keys .key").allTextContents();

async function patternCurveCount(page) {
  await settled(page);
  return page.locator("#map .pattern:not(.halo)").count();
}

test("a spot's curves pass through its events, whichever axis is across", MAIN, async () => {
  const page = await explore(map, { curves: [spot], fragment });
  await assertCurvesPass(page, SPOT_EVENTS, await mapScale(page));
  await page.selectOption("#across", "F");
  const turned = await mapScale(page);
  await assertCurvesPass(page, SPOT_EVENTS, (k, F) => turned(F, k));
});

test("each has a key, and they show only in their own plane", async () => {
  const page = await explore(map, { curves: [spot], fragment });
  const own = ["spot: Hopf", "spot: fold", "spot: splitting (mode 2)"];
  const assertShown = async (isShown) => {
    assert.equal((await patternCurveCount(page)) > 0, isShown);
    const spots = (await keys(page)).filter((key) => key.startsWith("spot"));
    assert.deepEqual(spots.sort(), isShown ? own : []);
  };
  await assertShown(true);
  await page.uncheck("#curves");
  await assertShown(false);
  await page.check("#curves");
  await page.selectOption("#slice-Dv", { index: 0 });
  await assertShown(false);
  await page.selectOption("#slice-Dv", { index: 1 });
  await assertShown(true);
  await page.selectOption("#up", "Dv");
  await assertShown(false);
});

test("a second continuation, whose ranges are the other way round, is drawn beside it", async () => {
  const pulse = traced("--feed 0.04 --kill 0.0675 --vary F=0.02:0.06 --trace k=0.066:0.07");
  const page = await explore(map, { curves: [spot, pulse], fragment });
  await assertCurvesPass(page, [...SPOT_EVENTS, ["fold", 0.04, 0.068135]], await mapScale(page));
  assert.ok((await keys(page)).includes("pulse: fold"));
});
