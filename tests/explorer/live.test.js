import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { MAIN, explore, liveField, saved, setChemistry, visitCell } from "./browser.js";
import {
  DX,
  SMALL,
  distance,
  npyValues,
  pageData,
  scratchFile,
  simulate,
  startFile,
  storedField,
} from "./runs.js";

const TOLERANCE = 1e-4;
const POINT = "--feed 0.037 --kill 0.06";

/** It has no symmetry, and its opposite edges differ, so that every wall and stencil tells. */
function lopsided(x, y) {
  const wave = Math.sin(0.47 * x + 0.004 * y * y + 1) * Math.cos(0.31 * y + 0.11 * x);
  return [0.55 - 0.3 * wave, 0.2 + 0.18 * wave];
}

async function assertStepsMatch(context, page, dir) {
  const before = await liveField(page);
  await page.click("#step");
  const [live, stored] = [await liveField(page), storedField(dir)];
  const error = distance(live, stored);
  context.diagnostic(`largest difference ${error.toExponential(1)}`);
  assert.ok(error < TOLERANCE, `the fields differ by ${error}`);
  assert.ok(distance(before, stored) > 100 * TOLERANCE, "the field should have moved");
  assert.equal(await page.textContent("#live-alert"), "");
}

for (const [nx, ny, flags] of [
  [48, 37, `sweep ${POINT} --time 100 --stencil 5 --boundary periodic`],
  [48, 37, `sweep ${POINT} --time 100 --stencil 5 --boundary neumann`],
  [48, 37, `sweep ${POINT} --time 100 --stencil 9 --boundary periodic`],
  [48, 37, `sweep ${POINT} --time 100 --stencil 9 --boundary neumann`],
  [48, 37, `sweep ${POINT} --time 25 --dt 0.25 --du 5e-5 --dv 2e-5 --noise 0.05`],
  [75, 1, `sweep ${POINT} --time 100 --stencil 9`],
  [1, 75, `sweep ${POINT} --time 100 --boundary neumann`],
  [48, 37, "run --spatial-map --feed 0.02:0.05 --kill 0.05:0.064 --time 100 --size 48x37"],
]) {
  test(`100 live steps match the program on ${nx}x${ny}: ${flags}`, async (context) => {
    const dir = simulate(`${flags} --length ${nx * DX} --start`, startFile(nx, ny, lopsided));
    await assertStepsMatch(context, await explore(dir, { fragment: "speed=100" }), dir);
  });
}

for (const boundary of ["periodic", "neumann"]) {
  test(`every start is the program's to the bit, with ${boundary} walls`, async () => {
    const starts = ["square", "drops", "rectangles", "rectangles-blue", "blue-noise", "scatter"];
    const mesh = `--size 80x64 --length ${80 * DX} --boundary ${boundary}`;
    // The blue state exists at the one k and not at the other.
    const point = `--feed 0.05 --kill ${boundary === "periodic" ? 0.06 : 0.065}`;
    const dir = simulate(
      `sweep ${point} ${mesh} --time 0 --start ${starts} --seed 18446744073709551557 --replicate 3`,
    );
    const page = await explore(dir, { fragment: "cell=0" });
    for (const [cell, start] of starts.entries()) {
      await page.selectOption("#start", start);
      assert.equal(distance(await liveField(page), storedField(dir, cell)), 0, start);
    }
  });
}

test("with --distinct-starts, each cell begins from its own", async () => {
  const mesh = `--size 48 --length ${48 * DX} --time 0 --start drops`;
  const dir = simulate(`sweep --feed 0.04 --kill 0.058,0.06 ${mesh} --distinct-starts`);
  assert.ok(distance(storedField(dir, 0), storedField(dir, 1)) > 0.1);
  const page = await explore(dir);
  for (const cell of [1, 0]) {
    await visitCell(page, cell);
    assert.equal(distance(await liveField(page), storedField(dir, cell)), 0, `cell ${cell}`);
  }
});

test("a start that follows the diffusion length is the program's to the bit too", async () => {
  const starts = ["square", "drops", "scatter"];
  const lattice = "--du 0.16 --dv 1e-5,0.04,0.08 --size 64 --length 64 --time 0";
  const dir = simulate(`sweep ${POINT} ${lattice} --start ${starts}`);
  const page = await explore(dir);
  for (const cell of [0, 3, 4, 8]) {
    await visitCell(page, cell);
    // The slider's Dv has no say.
    await setChemistry(page, { Dv: 0.02 });
    await page.click("#reset");
    const stored = storedField(dir, cell);
    assert.equal(distance(await liveField(page), stored), 0, `cell ${cell}`);
    assert.equal(Math.max(...stored.subarray(64 * 64)) > 0.2, cell > 0, `cell ${cell}'s seed`);
  }
});

test("the sliders act on the running field, and lower dt when they must", MAIN, async (context) => {
  const page = await explore(simulate(`sweep ${POINT} ${SMALL}`), { fragment: "speed=100" });
  await page.click("#step");
  const midway = await saved(page, "#save-field");
  assert.match(await page.textContent("#saved-note"), /--start \S+\.npy --length 0\.3125$/);
  await page.locator("#slider-F").fill("0.03");
  await page.locator("#slider-k").fill("0.057");
  assert.equal(await page.textContent("#live-dt"), "1");
  await page.locator("#slider-Du").press("End");
  await setChemistry(page, { Dv: 1.5e-5 });
  const dt = Number(await page.textContent("#live-dt"));
  assert.ok(dt < 0.5);
  assert.match(await page.textContent("#live-notes"), /dt is lowered from 1/);
  const chemistry = "--feed 0.03 --kill 0.057 --du 5e-5 --dv 1.5e-5";
  const dir = simulate(
    `sweep ${chemistry} --dt ${dt} --time ${100 * dt} --length ${32 * DX} --start`,
    scratchFile(".npy", midway),
  );
  assert.equal(distance(await liveField(page), npyValues(midway)), 0);
  await assertStepsMatch(context, page, dir);
});

test(
  "it runs by itself, pauses, resets, and takes a preset and the spatial map",
  MAIN,
  async () => {
    const dir = simulate(`sweep ${POINT} ${SMALL}`);
    const page = await explore(dir, { running: true });
    await page.waitForFunction(() => document.querySelector("#live-time").textContent.length > 2);
    await page.click("#pause");
    const paused = await liveField(page);
    const time = (await page.textContent("#live-time")).replace(",", "");
    const small = SMALL.replace(/--time .*/, "--time");
    assert.equal(time % 24, 0);
    assert.equal(distance(await liveField(page), paused), 0);
    await page.click("#reset");
    assert.equal(
      distance(await liveField(page), storedField(simulate(`sweep ${POINT} ${small} 0`))),
      0,
    );
    assert.ok(distance(await liveField(page), paused) > 0.1);

    await page.selectOption("#preset", "waves");
    assert.equal(await page.inputValue("#value-k"), "0.045");
    assert.equal(
      distance(await liveField(page), storedField(simulate(`sweep --preset waves ${small} 0`))),
      0,
    );

    await page.check("#spatial");
    await page.click("#step");
    // The preset's seed stays in force.
    const spatial = simulate("run --spatial-map --size 512 --time 24 --seed 1");
    assert.ok(distance(await liveField(page), storedField(spatial)) < TOLERANCE);
  },
);

test("nothing is clamped, and divergence is reported", async () => {
  const drop = (x, y) => (Math.hypot(x - 16, y - 16) < 5 ? [1, 2] : [1, 0]);
  const dir = simulate(`sweep ${POINT} ${SMALL} --dt 1 --start`, startFile(32, 32, drop));
  const page = await explore(dir, { fragment: "speed=1" });
  assert.match(await page.textContent("#cell-label"), /diverged/);
  await page.click("#step");
  const field = await liveField(page);
  assert.ok(Math.max(...field) > 5 && Math.min(...field) < -2);
  assert.match(await page.textContent("#live-alert"), /^Numerical artefact: u = −3.* cannot reach/);
  await page.locator("#speed").press("End");
  await page.click("#pause");
  await page.locator("#live-alert", { hasText: "The field diverged" }).waitFor();
  assert.ok(await page.isDisabled("#save-field"));
  await page.click("#pause");
  await page.click("#reset");
  assert.equal(await page.textContent("#live-alert"), "");
});

test("a saved picture has the chosen colours, the right way up, and relief changes it", async () => {
  const start = startFile(32, 32, (x, y) => (x < 16 && y >= 16 ? [0.4, 0.3] : [0.9, 0]));
  const dir = simulate(`sweep ${POINT} ${SMALL} --start`, start);
  const page = await explore(dir);
  const sample = async (...places) =>
    page.evaluate(
      async ([bytes, shares]) => {
        const picture = await createImageBitmap(
          new Blob([Uint8Array.from(atob(bytes), (char) => char.charCodeAt(0))]),
        );
        const pen = new OffscreenCanvas(picture.width, picture.height).getContext("2d", {
          willReadFrequently: true,
        });
        pen.drawImage(picture, 0, 0);
        return shares.map(([x, y]) => [
          ...pen.getImageData(x * picture.width, y * picture.height, 1, 1).data.slice(0, 3),
        ]);
      },
      [(await saved(page, "#save-picture")).toString("base64"), places],
    );
  await page.selectOption("#palette", "viridis");
  const [litEdge] = await sample([0.5, 0.25]);
  await page.uncheck("#relief");
  const [edge, topLeft, bottomLeft] = await sample([0.5, 0.25], [0.25, 0.25], [0.25, 0.75]);
  const {
    colour_maps,
    colour_range: [low, high],
  } = pageData(dir);
  const colourOf = (u) =>
    Buffer.from(colour_maps.viridis, "base64")
      .subarray(3 * Math.round((255 * (high - u)) / (high - low)))
      .subarray(0, 3);
  assert.ok(distance(topLeft, colourOf(0.4)) <= 1);
  assert.ok(distance(bottomLeft, colourOf(0.9)) <= 1);
  assert.ok(distance(edge, litEdge) > 20);
});

test("a start that the page does not hold is named as missing", async () => {
  const start = startFile(32, 32, lopsided);
  const dir = simulate(`sweep ${POINT} ${SMALL} --start`, start);
  rmSync(start);
  const page = await explore(dir);
  assert.match(await page.textContent("#live-notes"), /does not hold the cell's start, \d+\.npy/);
});

test("so is a random field, which it cannot draw", async () => {
  const starts = ["fourier", "gaussians-20"];
  const page = await explore(simulate(`sweep ${POINT} ${SMALL} --start ${starts}`));
  for (const [cell, start] of starts.entries()) {
    await visitCell(page, cell);
    const note = `does not hold the cell's start, ${start}, so this is square`;
    assert.ok((await page.textContent("#live-notes")).includes(note), start);
    assert.ok((await page.textContent("#command")).includes(`--start ${start} `), start);
  }
});
