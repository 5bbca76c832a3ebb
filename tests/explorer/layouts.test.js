// Every shape of run: each cell must have a place of its own on the map, and a command that works.

import assert from "node:assert/strict";
import { test } from "node:test";
import { explore, mapColour, mapScale, selectedCell, settled } from "./browser.js";
import {
  DX,
  SMALL,
  distance,
  extend,
  pageData,
  rerun,
  scratchFile,
  simulate,
  storedField,
} from "./runs.js";

/**
 * Hovers over a grid, `pixels` apart, on the map, which is coloured by `cell`. Returns the area in
 * square pixels of each cell that was met.
 */
async function cellAreas(page, pixels) {
  await settled(page);
  const hover = (map, stride) => {
    const { left, right, top, bottom } = map.getBoundingClientRect();
    const tooltip = document.querySelector("#tooltip");
    const areas = {};
    for (let clientY = top; clientY < bottom; clientY += stride) {
      for (let clientX = left; clientX < right; clientX += stride) {
        map.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY }));
        if (tooltip.hidden) continue;
        const cell = tooltip.querySelector("dl > :last-child dd").textContent;
        areas[cell] = (areas[cell] ?? 0) + stride ** 2;
      }
    }
    return areas;
  };
  return page.$eval("#map", hover, pixels);
}

async function cellsInReach(page) {
  return Object.keys(await cellAreas(page, 24)).map(Number);
}

async function assertClicksFindCells(dir, across = "k", up = "F") {
  const page = await explore(dir);
  const pixel = await mapScale(page);
  for (const row of pageData(dir).rows) {
    await page.mouse.click(...pixel(row[across], row[up]));
    assert.equal(await selectedCell(page), row.cell);
  }
  return page;
}

async function assertRerunMatches(page, dir) {
  const again = rerun(await page.textContent("#command"));
  const stored = storedField(dir, await selectedCell(page));
  assert.equal(distance(storedField(again), stored), 0);
  assert.ok(Math.max(...stored.subarray(stored.length / 2)) > 0.1, "the cell should be alive");
}

const specFile = (spec) => scratchFile(".json", JSON.stringify(spec));
const POINTS = [
  [0.025, 0.055],
  [0.0252, 0.0551],
  [0.031, 0.0605],
  [0.045, 0.062],
];

test("a grid with listed points", async () => {
  const dir = simulate(
    `sweep ${SMALL}`,
    specFile({
      feed: [0.02, 0.03],
      kill: [0.05, 0.06],
      points: [POINTS[0], POINTS[3], [0.032, 0.0635]],
    }),
  );
  const page = await assertClicksFindCells(dir);
  assert.match(await page.textContent("#map-notes"), /off the grid/);
});

test("listed points alone, two of them close", async () => {
  await assertClicksFindCells(simulate(`sweep ${SMALL}`, specFile({ points: POINTS })));
});

test("listed points with a Du of their own are all on show", async () => {
  const points = POINTS.map(([F, k], index) => `${F},${k},${2 - index / 4}e-5\n`);
  await assertClicksFindCells(
    simulate(`sweep ${SMALL} --points`, scratchFile(".csv", `F,k,Du\n${points.join("")}`)),
  );
});

for (const [kind, flags, axes] of [
  ["three parameters", "--model brusselator --set a=1:3 --set b=4:9 --set Dv=log:4:40", "a,b,Dv"],
  ["Gray-Scott", "--feed 0.02:0.06 --kill 0.05:0.065 --du 1e-5:2e-5 --length 0.08", "k,F,Du"],
  ["one parameter, beside a list", "--model brusselator --set a=2,3 --set b=4:9", "b,a"],
]) {
  test(`a Sobol sample of ${kind} shows every cell, readably, on any two axes`, async () => {
    const dir = simulate(`sweep ${flags} --sample 32 --size 8 --time 0`);
    const page = await explore(dir, { fragment: "colour=cell" });
    const { rows } = pageData(dir);
    const names = axes.split(",");
    for (const [index, across] of names.entries()) {
      if (index > 0 && names.length === 2) break;
      const up = names[(index + 1) % names.length];
      // The first pair is the one that the page opens on.
      if (index > 0) await page.selectOption("#across", across);
      if (index > 0) await page.selectOption("#up", up);
      const areas = Object.values(await cellAreas(page, 12));
      const titles = await page.locator("#map .title").allTextContents();
      assert.deepEqual(
        titles.map((title) => title.split(" ").at(-1)),
        [across, up],
      );
      assert.equal(areas.length, rows.length, `${up} against ${across}`);
      assert.ok(Math.min(...areas) >= 24 ** 2, `a tile has ${Math.min(...areas)} square pixels`);
    }
  });
}

test("an axis about whose values cells are spread has ticks at those values alone", async () => {
  const flags = "--model brusselator --set a=2,3 --set b=4:9 --sample 20 --size 8 --time 0";
  const page = await explore(simulate(`sweep ${flags}`));
  assert.match(await page.textContent("#map-notes"), /spread about their value of a/);
  assert.deepEqual(await page.locator(".tick.up").allTextContents(), ["2", "3"]);
});

test("each tile of a sample holds its own point", async () => {
  const ranges = "--feed 0.02:0.06 --kill 0.05:0.065 --du 1e-5:2e-5";
  await assertClicksFindCells(simulate(`sweep ${ranges} --sample 12 ${SMALL}`));
});

test("a refined grid", async () => {
  const dir = simulate(`sweep --feed 0.03,0.05 --kill 0.04,0.055,0.07 --refine 2 ${SMALL}`);
  await assertClicksFindCells(dir);
  assert.ok(pageData(dir).rows.some((row) => row.refine_level === 2));
});

test("one row of 1D cells", async () => {
  await assertClicksFindCells(
    simulate(
      `sweep --feed 0.04 --kill 0.055:0.065:0.002 --size 128x1 --length ${128 * DX} --time 600`,
    ),
  );
});

test("a sweep of Du and Dv takes them as its axes", async () => {
  const dir = simulate(
    `sweep --feed 0.04 --kill 0.06 --du 1e-5,1.5e-5,2e-5 --dv 5e-6,1e-5 ${SMALL}`,
  );
  await assertClicksFindCells(dir, "Du", "Dv");
});

test("an ensemble is shown a slice at a time, or side by side", async () => {
  const axes = "--feed 0.03,0.04 --kill 0.058,0.06 --dt 0.5,1 --start square,drops --replicates 2";
  const dir = simulate(
    `sweep ${axes} --seed 18446744073709551557 --noise 0.02 --stencil 9 --boundary neumann ${SMALL}`,
  );
  const page = await explore(dir, { fragment: "cell=8&colour=cell" });
  assert.deepEqual(await cellsInReach(page), [0, 8, 16, 24]);
  await page.selectOption("#slice-start", { label: "drops" });
  await page.selectOption("#slice-replicate", { label: "1" });
  assert.equal(await selectedCell(page), 11);
  assert.deepEqual(await cellsInReach(page), [3, 11, 19, 27]);
  await assertRerunMatches(page, dir);
  for (const name of ["dt", "start", "replicate"]) await page.selectOption(`#slice-${name}`, "all");
  assert.deepEqual(await cellsInReach(page), [...Array(32).keys()]);
  assert.match(await page.textContent("#map-notes"), /side by side/);
  await page.selectOption("#up", "start");
  assert.deepEqual(await cellsInReach(page), [...Array(16).keys()]);
});

test("a path shows both directions, and a later stop reruns from the one before", async () => {
  const dir = simulate(`sweep --path --feed 0.04 --kill 0.058:0.062:0.002 ${SMALL}`);
  await assertRerunMatches(await assertClicksFindCells(dir, "k", "direction"), dir);
});

test("a grid that has grown keeps each start on one side of its place", async () => {
  const line = (starts) => `sweep --feed 0.04 ${SMALL} --start ${starts}`;
  const dir = simulate(`${line("drops")} --kill 0.06`);
  extend(dir, `${line("square,drops")} --kill 0.058,0.06`);
  const page = await explore(dir, { fragment: "across=k&up=F&split=start&colour=start" });
  const pixel = await mapScale(page);
  for (const row of pageData(dir).rows) {
    await page.mouse.click(...pixel(row.k + (row.start === "square" ? -5e-4 : 5e-4), row.F));
    assert.equal(await selectedCell(page), row.cell);
  }
});

test("a path that crosses itself hides no stop", async () => {
  const points = [POINTS[0], POINTS[2], POINTS[0], POINTS[3]];
  const page = await explore(simulate(`sweep --path ${SMALL}`, specFile({ points })), {
    fragment: "colour=cell",
  });
  assert.deepEqual(await cellsInReach(page), [0, 1, 2, 3, 4, 5, 6]);
});

test("a spatial map spans its two ranges", async () => {
  const dir = simulate("run --spatial-map --feed 0.02:0.05 --kill 0.05:0.064 --size 64 --time 300");
  const page = await explore(dir);
  await page.mouse.click(...(await mapScale(page))(0.063, 0.021));
  assert.ok(Math.abs((await page.inputValue("#value-F")) - 0.021) < 1e-4);
  assert.ok(await page.isChecked("#spatial"));
  await assertRerunMatches(page, dir);
});

test("cells that have not run are blank", async () => {
  const dir = simulate(`sweep --feed 0.03,0.04,0.05 --kill 0.05,0.055,0.06 --shard 1/2 ${SMALL}`);
  const page = await assertClicksFindCells(dir);
  const done = pageData(dir).rows.map((row) => row.cell);
  const pixel = await mapScale(page);
  for (let cell = 0; cell < 9; cell++) {
    const [, , , opacity] = await mapColour(
      page,
      pixel(0.05 + 0.005 * (cell % 3), 0.03 + 0.01 * Math.floor(cell / 3)),
    );
    assert.equal(opacity > 0, done.includes(cell), `cell ${cell}`);
  }
  assert.match(await page.textContent("#run-warning"), /blank/);
});

test("a large run says that it has thinned its pictures, and when cells are too small", async () => {
  const axes = "--feed 0.03:0.039:0.001 --kill 0.055:0.062:0.00001";
  const dir = simulate(`sweep ${axes} --size 16 --length 0.3 --time 20`);
  const page = await explore(dir);
  assert.match(await page.textContent("#map-warning"), /too small to show/);
  const { rows, thumbnails } = pageData(dir);
  const { F, k, cell } = rows.find(
    (row) => row.F === 0.035 && row.k > 0.058 && !(row.cell in thumbnails.images),
  );
  await page.evaluate((view) => (location.hash = `view=${view}`), [k - 1e-4, k + 1e-4, 0.03, 0.04]);
  await page.locator("#map-warning").waitFor({ state: "hidden" });
  await page.selectOption("#colour", "final field");
  assert.match(await page.textContent("#map-notes"), /One patterned cell in 2 has a picture/);
  await page.mouse.click(...(await mapScale(page))(k, F));
  assert.equal(await selectedCell(page), cell);
  assert.match(await page.textContent("#cell-caption"), /leaves out the picture/);
});

test("a map of solids shows isosurfaces, and says that the live view cannot run them", async () => {
  const solids = "--size 32x28x24 --length 0.384 --time 1000 --feed 0.03 --kill 0.055,0.06,0.08";
  const dir = simulate(`sweep ${solids}`);
  const page = await explore(dir, { fragment: "cell=0" });
  assert.match(await page.textContent("#run-facts"), /32 × 28 × 24 mesh/);
  assert.match(await page.textContent("#live-alert"), /three dimensions/);
  await page.waitForFunction(() => {
    const canvas = document.querySelector("#cell-field");
    const at = (share) => {
      const [x, y] = [canvas.width * share, canvas.height * share];
      return String(canvas.getContext("2d").getImageData(x, y, 1, 1).data);
    };
    return at(0) === "255,255,255,255" && at(0.5) !== at(0);
  });
  assert.match(await page.textContent("#cell-caption"), /An isosurface of u/);
  // The second tile is wider than its picture.
  const beside = (await mapScale(page))(0.0695, 0.03);
  assert.deepEqual(await mapColour(page, beside), [255, 255, 255, 255]);
  await assertRerunMatches(page, dir);
});

test("a solid of another model runs again the same", async () => {
  const dir = simulate("sweep --model brusselator --size 12x10x8 --time 5 --precision 32");
  await assertRerunMatches(await explore(dir), dir);
});
