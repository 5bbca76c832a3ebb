// The live view's controls: each does what it says, or is disabled, and none moves another.

import assert from "node:assert/strict";
import { test } from "node:test";
import { MAIN, explore, liveField, setChemistry, settled } from "./browser.js";
import { DX, SMALL, simulate, startFile } from "./runs.js";

const POINT = "--feed 0.04 --kill 0.062";
const dir = simulate(`sweep ${POINT} --size 48 --length ${48 * DX} --time 100`);

test("dt follows the spikes of a slowly diffusing v, there and back", MAIN, async () => {
  const page = await explore(dir, { fragment: "speed=200" });
  const stepSoundly = async (frames) => {
    for (let frame = 0; frame < frames; frame++) await page.click("#step");
    const field = await liveField(page);
    assert.ok(Math.min(...field) >= 0, `the least value is ${Math.min(...field)}`);
    assert.equal(await page.textContent("#live-alert"), "");
    return { peak: Math.max(...field), dt: Number(await page.textContent("#live-dt")) };
  };
  await setChemistry(page, { Dv: 1e-6 });
  await stepSoundly(2);
  await page.locator("#slider-Dv").press("Home");
  const { peak, dt } = await stepSoundly(3);
  assert.ok(peak > 2 && dt * peak ** 2 < 1, `v = ${peak}, dt = ${dt}`);
  await setChemistry(page, { Dv: 1e-5 });
  assert.equal((await stepSoundly(4)).dt, 1);
});

test("a cell whose own dt takes u below zero is flagged as numerical", async () => {
  const spiky = simulate(`sweep ${POINT} --dv 1e-6 --size 48 --length ${48 * DX} --time 100`);
  const page = await explore(spiky, { fragment: "speed=50", running: true });
  const alert = page.locator("#live-alert", { hasText: /Numerical artefact: u = −.*--dt/ });
  await alert.waitFor();
  assert.equal(await page.textContent("#live-dt"), "1");
});

test("the menu names a preset only while that is what runs", async () => {
  const page = await explore(dir, { fragment: "speed=500" });
  const shown = () =>
    Promise.all(["#preset", "#start", "#value-Dv"].map((id) => page.inputValue(id)));
  await page.selectOption("#preset", "worms");
  await page.check("#spatial");
  assert.deepEqual(await shown(), ["", "scatter", "1e-5"]);
  await page.uncheck("#spatial");
  assert.deepEqual(await shown(), ["worms", "rectangles", "1e-5"]);
  await setChemistry(page, { Dv: 2e-5 });
  assert.deepEqual(await shown(), ["", "rectangles", "2e-5"]);
  await page.selectOption("#preset", "coral");
  assert.deepEqual(await shown(), ["coral", "square", "1e-5"]);

  await page.locator("#brush").press("End");
  await page.press("#live-field", "Shift+Enter");
  await page.click("#step");
  await page.waitForFunction(() => document.querySelector("#preset").value === "");
});

test("Up and Down in a box take the slider's step", async () => {
  const page = await explore(dir);
  for (const [name, key, value] of [
    ["k", "ArrowUp", 0.0621],
    ["Dv", "ArrowDown", 9.8e-6],
  ]) {
    await page.press(`#value-${name}`, key);
    assert.equal(Number(await page.inputValue(`#value-${name}`)), value);
  }
  assert.equal(await page.textContent("#live-subject"), "your settings");
});

test("no slider moves when a note or a warning appears", MAIN, async () => {
  const start = startFile(32, 32, (x) => (x < 16 ? [1, 2] : [1, 0]));
  const page = await explore(simulate(`sweep ${POINT} ${SMALL} --start`, start), {
    fragment: "speed=1",
    viewport: { width: 1024, height: 700 },
  });
  const place = () =>
    page.$eval("#slider-Du", (slider) => slider.getBoundingClientRect().top + scrollY);
  const before = await place();
  await page.click("#step");
  await page.locator("#live-alert").waitFor();
  const { x, y, width, height } = await page.locator("#slider-Du").boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width, y + height / 2, { steps: 3 });
  assert.match(await page.innerText("#live-notes"), /dt is lowered/);
  assert.ok(Math.abs((await place()) - before) < 0.01);
});

test("in 1D, paint changes the present alone, and idle controls are disabled", async () => {
  const start = startFile(64, 1, () => [1, 0]);
  const line = simulate(`sweep ${POINT} --time 1 --length ${64 * DX} --start`, start);
  const page = await explore(line, { fragment: "speed=1", prepare: keepDrawingBuffer });
  for (let frame = 0; frame < 3; frame++) await page.click("#step");
  const before = await middleColumn(page);
  for (let press = 0; press < 12; press++) await page.press("#live-field", "Enter");
  const after = await middleColumn(page);
  const changed = before.flatMap((colour, y) => (colour === after[y] ? [] : [y]));
  assert.ok(changed.length > 12, "the paint should be plain to see");
  assert.equal(after.indexOf("0,0,0"), before.indexOf("0,0,0"), "the history should not grow");

  assert.ok(await page.isDisabled("#relief"));
  assert.ok(await page.isDisabled("#reseed"));
  await page.selectOption("#start", "drops");
  assert.ok(await page.isEnabled("#reseed"));
});

function keepDrawingBuffer() {
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (kind, options) {
    return getContext.call(this, kind, { ...options, preserveDrawingBuffer: true });
  };
}

/** The colours down the middle of the live picture. */
async function middleColumn(page) {
  // Reading the field waits for the GPU, so that the next frame is drawn.
  await liveField(page);
  await settled(page);
  return page.$eval("#live-field", (canvas) => {
    const pen = new OffscreenCanvas(1, canvas.height).getContext("2d");
    pen.drawImage(canvas, -Math.floor(canvas.width / 2), 0);
    const { data } = pen.getImageData(0, 0, 1, canvas.height);
    return Array.from({ length: canvas.height }, (_, y) => data.slice(4 * y, 4 * y + 3).join());
  });
}
