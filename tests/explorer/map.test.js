import assert from "node:assert/strict";
import { test } from "node:test";
import {
  CHROMIUM_ONLY,
  MAIN,
  explore,
  mapColour,
  mapScale,
  selectedCell,
  settled,
} from "./browser.js";
import { DX, SMALL, pageData, simulate, startFile } from "./runs.js";

const FEEDS = [0.02, 0.03, 0.05];
const KILLS = [0.05, 0.055, 0.06, 0.065];
const grid = simulate(`sweep --feed ${FEEDS} --kill ${KILLS} ${SMALL}`);
const cellAt = (F, k) => FEEDS.indexOf(F) * KILLS.length + KILLS.indexOf(k);
const rgba = (hex) => [...Buffer.from(hex.slice(1), "hex"), 255];

test("a click selects the cell under it, shows its record and runs it", MAIN, async () => {
  const page = await explore(grid, { fragment: "colour=regime" });
  const { rows, regimes } = pageData(grid);
  const pixel = await mapScale(page);
  for (const F of FEEDS) {
    for (const k of KILLS) {
      const row = rows[cellAt(F, k)];
      const regime = regimes.find(({ name }) => name === row.regime);
      const nearCorner = pixel(k + 0.0022, F - 0.0045);
      await page.mouse.click(...nearCorner);
      assert.equal(await selectedCell(page), cellAt(F, k));
      assert.deepEqual(await mapColour(page, nearCorner), rgba(regime.colour));
      assert.ok((await page.textContent("#cell-label")).includes(regime.words));
      assert.ok((await page.textContent("#cell-summary")).includes(row.confidence.toFixed(2)));
      assert.equal(await page.textContent("#cell-reason"), row.reason);
      assert.deepEqual(
        [await page.inputValue("#value-F"), await page.inputValue("#value-k")],
        [`${F}`, `${k}`],
      );
    }
  }
});

test(
  "the wheel zooms about the pointer, a drag pans, and clicks still find their cells",
  MAIN,
  async () => {
    const page = await explore(grid, { fragment: "cell=0" });
    const fitted = await mapScale(page);
    const [x, y] = fitted(0.06, 0.03);
    await page.mouse.move(x, y);
    await page.mouse.wheel(0, -240);
    await page.waitForURL(/view=/);
    await page.mouse.down();
    await page.mouse.move(x - 90, y - 40, { steps: 3 });
    await page.mouse.up();
    assert.equal(await selectedCell(page), 0);
    const moved = await mapScale(page);
    const [newX, newY] = moved(0.06, 0.03);
    assert.ok(Math.hypot(newX - (x - 90), newY - (y - 40)) < 1.5);
    assert.ok(moved(0.065, 0.03)[0] - newX > 1.5 * (fitted(0.065, 0.03)[0] - x));
    await page.mouse.click(...moved(0.064, 0.022));
    assert.equal(await selectedCell(page), cellAt(0.02, 0.065));
    await page.click("#zoom-fit");
    assert.deepEqual((await mapScale(page))(0.06, 0.03), [x, y]);
  },
);

test("two fingers pinch to zoom", CHROMIUM_ONLY, async () => {
  const page = await explore(grid, { hasTouch: true });
  const width = async () => {
    const pixel = await mapScale(page);
    return pixel(0.06, 0.03)[0] - pixel(0.05, 0.03)[0];
  };
  const before = await width();
  const session = await page.context().newCDPSession(page);
  for (const [type, reach] of [
    ["touchStart", 50],
    ["touchMove", 100],
    ["touchEnd", 100],
  ]) {
    const touchPoints = [-1, 1].map((side) => ({ id: side + 1, x: 300 + side * reach, y: 400 }));
    await session.send("Input.dispatchTouchEvent", { type, touchPoints });
  }
  assert.ok(Math.abs((await width()) / before - 2) < 0.01);
});

test("hovering shows a cell's values, and any column colours the map", async () => {
  const page = await explore(grid);
  const { rows, colour_maps } = pageData(grid);
  const offered = await page.locator("#colour option").allTextContents();
  assert.deepEqual(
    Object.keys(rows[0]).filter((name) => !offered.includes(name)),
    [],
  );
  for (const name of offered) {
    await page.selectOption("#colour", name);
    assert.notEqual(await page.textContent("#legend"), "", name);
  }
  await page.selectOption("#colour", "u_mean");
  const pixel = await mapScale(page);
  const sorted = rows.toSorted((a, b) => a.u_mean - b.u_mean);
  const viridis = [...Buffer.from(colour_maps.viridis, "base64")];
  for (const [{ F, k, u_mean }, colour] of [
    [sorted[0], viridis.slice(0, 3)],
    [sorted.at(-1), viridis.slice(-3)],
  ]) {
    assert.deepEqual(await mapColour(page, pixel(k, F)), [...colour, 255]);
    await page.mouse.move(...pixel(k, F));
    const values = await page.locator("#tooltip dd").allTextContents();
    assert.deepEqual([values[0], values[1], values.at(-1)].map(Number), [F, k, u_mean]);
  }
});

test("the atlas and the record show a field with y rising", async () => {
  const start = startFile(32, 32, (x, y) => (x < 16 && y >= 16 ? [0.3, 0.3] : [1, 0]));
  const dir = simulate(`sweep --feed 0.04 --kill 0.06 --length ${32 * DX} --time 2 --start`, start);
  const page = await explore(dir);
  const pixel = await mapScale(page);
  const isBlue = ([red, , blue]) => blue > red;
  const quarters = [
    [-1, 1],
    [1, 1],
    [-1, -1],
    [1, -1],
  ];
  const inAtlas = await Promise.all(
    quarters.map(([x, y]) => mapColour(page, pixel(0.06 + 5e-4 * x, 0.04 + 5e-4 * y))),
  );
  const inRecord = await page.$eval(
    "#cell-field",
    (canvas, places) =>
      places.map(([x, y]) => [
        ...canvas.getContext("2d").getImageData(16 + 8 * x, 16 - 8 * y, 1, 1).data,
      ]),
    quarters,
  );
  for (const colours of [inAtlas, inRecord]) {
    assert.deepEqual(colours.map(isBlue), [true, false, false, false]);
  }
});

test("the keys walk the cells and zoom, and shift-click runs a point between them", async () => {
  const page = await explore(grid, { fragment: "cell=0" });
  for (const [key, cell] of [
    ["ArrowRight", 1],
    ["ArrowUp", 5],
    ["ArrowUp", 9],
    ["ArrowUp", 9],
    ["ArrowLeft", 8],
    ["ArrowDown", 4],
  ]) {
    await page.press("#map", key);
    assert.equal(await selectedCell(page), cell, key);
  }
  await page.keyboard.press("+");
  await page.waitForURL(/view=/);
  await page.keyboard.press("0");
  await page.waitForURL(/#cell=4$/);
  await settled(page);
  await page.keyboard.down("Shift");
  await page.mouse.click(...(await mapScale(page))(0.0612, 0.0433));
  assert.equal(await selectedCell(page), 4);
  assert.ok(Math.abs((await page.inputValue("#value-F")) - 0.0433) < 1e-4);
  assert.ok(Math.abs((await page.inputValue("#value-k")) - 0.0612) < 1e-4);
});

test("a tick at the end of an axis is whole", async () => {
  const page = await explore(grid, { fragment: "view=0.05,0.06401,0.03,0.03005001" });
  const { labels, cut } = await page.$eval("#map-overlay", (overlay) => {
    const room = overlay.getBoundingClientRect();
    const texts = [...overlay.querySelectorAll(".tick text")];
    const isCut = (text) => {
      const { right, top } = text.getBoundingClientRect();
      return right > room.right || top < room.top;
    };
    return { labels: texts.map((text) => text.textContent), cut: texts.filter(isCut).length };
  });
  assert.ok(labels.includes("0.064") && labels.includes("0.03005"), String(labels));
  assert.equal(cut, 0);
});

test("an outlier is marked, and leaves the colours to the other cells", async () => {
  const times = "0.1,0.11,0.12,0.13,0.14,0.15,0.16,0.17,1";
  const dir = simulate(`sweep --feed 0.04 --kill 0.06 --dt ${times} ${SMALL}`);
  const page = await explore(dir, { fragment: "colour=dt" });
  const viridis = [...Buffer.from(pageData(dir).colour_maps.viridis, "base64")];
  const colour = await mapColour(page, (await mapScale(page))(0.2, 0.04));
  assert.deepEqual(colour, [...viridis.slice(-3), 255]);
  assert.match(await page.textContent("#legend"), /0\.17▲ 1 above the scale$/);
  await page.selectOption("#colour", "cell");
  assert.doesNotMatch(await page.textContent("#legend"), /the scale/);
});

test("the selection stays in view on zooming, and on picking a regime", async () => {
  const page = await explore(grid, { fragment: "cell=0&colour=regime" });
  const assertInView = async () => {
    const { F, k } = pageData(grid).rows[await selectedCell(page)];
    const [x, y] = (await mapScale(page))(k, F);
    const frame = await page.locator("#map .frame").boundingBox();
    assert.ok(x > frame.x && x < frame.x + frame.width, `k = ${k}`);
    assert.ok(y > frame.y && y < frame.y + frame.height, `F = ${F}`);
  };
  for (let press = 0; press < 5; press++) await page.press("#map", "+");
  await assertInView();
  const keys = await page.locator("#legend button").all();
  assert.ok(keys.length > 1);
  for (const key of keys) {
    await key.click();
    await assertInView();
  }
});
