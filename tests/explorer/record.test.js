// The selected cell's record: its numbers, its names and the command that runs it again.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CHROMIUM_ONLY, MAIN, explore, mapScale, openPage, visitCell } from "./browser.js";
import {
  SMALL,
  distance,
  extend,
  feedkill,
  inNewFolder,
  pageData,
  rerun,
  scratchFile,
  scratchFolder,
  simulate,
  startFile,
  storedField,
} from "./runs.js";

const POINT = { feed: 0.04, kill: 0.06 };
const PATH = `sweep --path --feed 0.04 --kill 0.058:0.062:0.002 ${SMALL}`;
const grid = simulate(`sweep --feed 0.03,0.04 --kill 0.055,0.06 ${SMALL}`);

async function assertCommandRemakes(page, dir, cell) {
  await visitCell(page, cell);
  const again = rerun(await page.textContent("#command"));
  const twin = Number((await page.textContent("#command-note")).match(/its cell (\d+)/)?.[1] ?? 0);
  const stored = storedField(dir, cell);
  assert.ok(Math.max(...stored.subarray(stored.length / 2)) > 0.1, "the cell should be alive");
  assert.equal(distance(storedField(again, twin), stored), 0, `cell ${cell}`);
  feedkill("explore", again);
  const { label, rows } = pageData(dir);
  assert.equal(pageData(again).rows[twin][label], rows[cell][label]);
}

test("the stops of a noisy path run again to the same field and label", MAIN, async () => {
  const dir = simulate(`${PATH} --noise 0.01 --replicates 2`);
  const page = await explore(dir);
  for (const cell of [1, 2, 9]) await assertCommandRemakes(page, dir, cell);
});

test("so do those of a noisy path through listed points", async () => {
  const points = scratchFile(".csv", "F,k\n0.04,0.06\n0.035,0.059\n");
  const dir = simulate(`sweep --path --noise 0.01 ${SMALL} --points`, points);
  await assertCommandRemakes(await explore(dir), dir, 2);
});

test("so do those of a path whose points have their own Du and dt", async () => {
  const table = 'name,F,k,Du,dt\n"it\'s, <b>",0.04,0.06,2e-5,1\nb,0.035,0.059,3e-5,0.5\n';
  const dir = simulate(`sweep --path --noise 0.01 ${SMALL} --points`, scratchFile(".csv", table));
  const page = await explore(dir);
  for (const cell of [0, 1, 2]) await assertCommandRemakes(page, dir, cell);
  assert.match(await page.textContent("#cell-features"), /nameit's, <b>/);
});

test("so do those of a noisy path whose stops have their own seeds", async () => {
  const dir = simulate(`${PATH} --noise 0.01 --distinct-starts`);
  const page = await explore(dir);
  for (const cell of [0, 2]) await assertCommandRemakes(page, dir, cell);
});

for (const noise of ["", " --noise 0.01"]) {
  test(`so do those of a path that has grown${noise && ", with noise"}`, async () => {
    const dir = simulate(`${PATH}${noise}`);
    extend(dir, `${PATH}${noise} --replicates 2`);
    const page = await explore(dir);
    for (const cell of [2, 6, 9]) await assertCommandRemakes(page, dir, cell);
  });
}

const BRUSSELATOR_PATH = "sweep --model brusselator --path --size 16 --time 10";
for (const flags of [
  "--set b=5,7,9 --boundary dirichlet",
  "--set a=2,3 --boundary dirichlet --wall u=a/3",
  "--set b=5,9 --start gaussians",
  "--set a=2:3 --set b=5:9 --sample 2 --noise 0.01",
]) {
  test(`a later stop of another model runs again the same: ${flags}`, async () => {
    const dir = simulate(`${BRUSSELATOR_PATH} --precision 32 ${flags}`);
    const page = await explore(dir);
    for (const cell of [1, 2]) await assertCommandRemakes(page, dir, cell);
  });
}

test("a cell of a training set runs again from its own seed", async () => {
  const training = "--distinct-starts --save-every 100 --burn-in 200 --track u_mean";
  const dir = simulate(`sweep --feed 0.04 --kill 0.058,0.06 --replicates 2 ${training} ${SMALL}`);
  const page = await explore(dir);
  for (const cell of [0, 3]) await assertCommandRemakes(page, dir, cell);
});

for (const [kind, keys] of [
  ["scaled to its Dv", {}],
  ["of a fixed size", { fixed_start_size: true }],
  ["of a fixed size in a spatial map", { fixed_start_size: true, spatial_map: true }],
]) {
  test(`a cell whose start is ${kind} runs again the same`, async () => {
    const wide = "--du 4e-4 --dv 2e-4 --size 32 --length 1.4 --time 20";
    const rates = keys.spatial_map ? { feed: [0.03, 0.05], kill: [0.05, 0.06] } : POINT;
    const file = scratchFile(".json", JSON.stringify({ ...rates, ...keys }));
    const dir = simulate("sweep", file, ...wide.split(" "));
    await assertCommandRemakes(await explore(dir), dir, 0);
  });
}

test("a key of the spec that the page does not know becomes a flag", async () => {
  const dir = simulate(`sweep --feed 0.04 --kill 0.06 ${SMALL}`);
  feedkill("explore", dir);
  const file = join(dir, "explorer.html");
  const keys =
    '"new_number":2,"new_on":true,"new_off":false,"new_unset":null,"new_table":{"u":"a b"},';
  writeFileSync(file, readFileSync(file, "utf8").replace(/"spec": ?\{/, `$&${keys}`));
  const command = await (await openPage(dir)).textContent("#command");
  assert.match(command, / --new-number 2 --new-on --new-table 'u=a b' /);
});

for (const out of ["run", "-a,b"]) {
  test(`the command for a stop of the run "${out}" works from another folder`, async () => {
    const dir = join(inNewFolder(PATH, out), out);
    await assertCommandRemakes(await openPage(dir), dir, 3);
  });
}

test("the panel rounds no number a second time", async () => {
  const page = await explore(grid, { fragment: "cell=3" });
  const row = pageData(grid).rows[3];
  const shown = await page.$$eval("#cell-features > div", (pairs) =>
    pairs.map((pair) => [pair.firstChild.textContent, pair.lastChild.textContent]),
  );
  const numbers = shown.filter(([name]) => typeof row[name] === "number");
  assert.ok(numbers.length > 15);
  for (const [name, text] of numbers) {
    assert.equal(Number(text.replaceAll("−", "-").replaceAll(",", "")), row[name], name);
  }
});

test("a label's caveat stands beside it", async () => {
  const coarse = simulate("sweep --feed 0.035 --kill 0.065 --size 64 --length 1.25 --time 5000");
  const page = await explore(coarse);
  for (const id of ["#cell-summary", "#glance-values"]) {
    assert.match(await page.textContent(id), /caveatcoarse_mesh/, id);
  }
});

test("starts of one name in two folders are told apart", async () => {
  const field = startFile(32, 32, () => [0.5, 0.25]);
  const starts = ["a", "b"].map((name) => join(scratchFolder(name), "field.npy"));
  for (const start of starts) copyFileSync(field, start);
  const dir = simulate(`sweep --feed 0.04 --kill 0.06 ${SMALL} --start`, starts.join());
  const page = await explore(dir, { fragment: "cell=1&colour=start" });
  const names = starts.map((start) => start.split("/").slice(-2).join("/"));
  for (const place of ["#start option", "#legend .key", ".tick.across"]) {
    assert.deepEqual((await page.locator(place).allTextContents()).slice(-2), names, place);
  }
  assert.ok((await page.textContent("#cell-summary")).includes(names[1]));
});

for (const viewport of [
  { width: 400, height: 700 },
  { width: 1024, height: 700 },
]) {
  test(
    `a tapped cell's label and values show at once, ${viewport.width} wide`,
    CHROMIUM_ONLY,
    async () => {
      const page = await explore(grid, { fragment: "cell=0", viewport, hasTouch: true });
      await page.touchscreen.tap(...(await mapScale(page))(0.06, 0.04));
      const isInWindow = async (id) => {
        const { y, height } = await page.locator(id).boundingBox();
        return y >= 0 && y + height <= viewport.height;
      };
      assert.ok(await isInWindow("#glance"));
      assert.equal(await page.textContent("#glance-label"), await page.textContent("#cell-label"));
      assert.deepEqual((await page.locator("#glance dd").allTextContents()).slice(0, 3), [
        "3",
        "0.04",
        "0.06",
      ]);
      await page.tap("#to-record");
      assert.ok(await isInWindow("#cell-summary"));
    },
  );
}

test("without a clipboard, Copy says so and selects the command", async () => {
  const page = await explore(grid, { prepare: () => delete Navigator.prototype.clipboard });
  await page.click("#copy");
  assert.match(await page.innerText("#copy-note"), /will not let the page copy/);
  assert.equal(
    await page.evaluate(() => String(getSelection())),
    await page.textContent("#command"),
  );
});
