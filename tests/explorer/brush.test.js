// Painting and erasing the live field: with the mouse, the keys and a finger.

import assert from "node:assert/strict";
import { test } from "node:test";
import { CHROMIUM_ONLY, MAIN, explore, liveField, settled } from "./browser.js";
import { DX, simulate, startFile } from "./runs.js";

const [NX, NY] = [64, 48];
const RADIUS = 3;
const emptyRun = (boundary) =>
  simulate(
    `sweep --feed 0.037 --kill 0.06 --time 1 --length ${NX * DX} --boundary ${boundary} --start`,
    startFile(NX, NY, () => [1, 0]),
  );
const dir = emptyRun("periodic");

/** The window's pixel at a point of the mesh. */
async function pixel(page, x, y) {
  const box = await page.locator("#live-field").boundingBox();
  return [box.x + (box.width * (x + 0.5)) / NX, box.y + box.height * (1 - (y + 0.5) / NY)];
}

/** The field is (1/2, 1/2) around each stroke, which runs along x, and (1, 0) elsewhere. */
async function assertPainted(page, ...strokes) {
  const field = await liveField(page);
  for (let point = 0; point < NX * NY; point++) {
    const [x, y] = [point % NX, Math.floor(point / NX)];
    const level = [field[point], field[NX * NY + point]];
    const gap = Math.min(
      ...strokes.map(({ from, to = from, up }) =>
        Math.hypot(Math.max(from - x, x - to, 0), y - up),
      ),
    );
    if (gap < RADIUS - 0.3) assert.deepEqual(level, [0.5, 0.5], `at ${x}, ${y}`);
    if (gap > RADIUS + 0.3) assert.deepEqual(level, [1, 0], `at ${x}, ${y}`);
  }
}

test("the brush paints and erases under the mouse and the keys", MAIN, async () => {
  const page = await explore(dir, { fragment: `brush=${RADIUS}` });
  await page.mouse.move(...(await pixel(page, 8, 40)));
  await page.mouse.down();
  await page.mouse.move(...(await pixel(page, 30, 40)));
  await page.mouse.up();
  await page.mouse.click(...(await pixel(page, 50, 8)));
  for (let press = 0; press < 10; press++) await page.press("#live-field", "ArrowLeft");
  await page.keyboard.press("Enter");
  const line = { from: 8, to: 30, up: 40 };
  await assertPainted(page, line, { from: 50, up: 8 }, { from: 30, up: 8 });

  await page.press("#live-field", "Shift+Enter");
  await page.click("#erase");
  await page.mouse.click(...(await pixel(page, 50, 8)));
  await assertPainted(page, line);
});

test("the brush wraps round a periodic domain, and stops at a wall", async () => {
  const images = [1, 1 + NX].flatMap((from) => [46, 46 - NY].map((up) => ({ from, up })));
  for (const [run, strokes] of [
    [dir, images],
    [emptyRun("neumann"), images.slice(0, 1)],
  ]) {
    const page = await explore(run, { fragment: `brush=${RADIUS}` });
    await page.mouse.click(...(await pixel(page, 1, 46)));
    await assertPainted(page, ...strokes);
  }
});

test("the range and the colours follow what is painted during a pause", async () => {
  const page = await explore(dir, { fragment: "species=v&relief=false" });
  assert.equal(await page.textContent("#live-range"), "0 to 0");
  const [x, y] = await pixel(page, 50, 40);
  const colourFarAway = () => page.screenshot({ clip: { x, y, width: 1, height: 1 } });
  const before = await colourFarAway();
  await page.mouse.click(...(await pixel(page, 10, 10)));
  await page.locator("#live-range", { hasText: /^0 to 0\.5$/ }).waitFor();
  await settled(page);
  // A flat field has the middle colour, and v = 0 is now the lowest.
  assert.ok(!before.equals(await colourFarAway()));
});

test("a finger paints and erases on a phone, and does not scroll", CHROMIUM_ONLY, async () => {
  const phone = { viewport: { width: 400, height: 700 }, hasTouch: true, isMobile: true };
  const page = await explore(dir, { fragment: `brush=${RADIUS}`, ...phone });
  const session = await page.context().newCDPSession(page);
  const drag = async (tool, ...points) => {
    await page.tap(tool);
    const scroll = await page.evaluate(() => scrollY);
    for (const [index, point] of points.entries()) {
      const [x, y] = await pixel(page, ...point);
      const type = index ? "touchMove" : "touchStart";
      await session.send("Input.dispatchTouchEvent", { type, touchPoints: [{ x, y }] });
    }
    // A finger that leaves at speed starts a fling, and Chromium ignores the tap that ends one.
    await page.waitForTimeout(200);
    await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    assert.equal(await page.evaluate(() => scrollY), scroll);
  };
  await drag("#paint", [8, 20], [30, 20]);
  await drag("#paint", [50, 8], [50, 20], [50, 36]);
  await drag("#erase", [50, 8], [50, 36]);
  await assertPainted(page, { from: 8, to: 30, up: 20 });
});
