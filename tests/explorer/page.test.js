import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import {
  CHROMIUM_ONLY,
  MAIN,
  explore,
  mapScale,
  ready,
  selectedCell,
  setChemistry,
} from "./browser.js";
import { SMALL, scratchFile, simulate, startFile } from "./runs.js";

const dir = simulate(`sweep --feed 0.03,0.04 --kill 0.055,0.06,0.065 ${SMALL}`);

async function assertClickSelects(page) {
  await page.mouse.click(...(await mapScale(page))(0.065, 0.04));
  assert.equal(await selectedCell(page), 5);
}

test("markup in a title or a file's name stays text", async () => {
  const title = "</script></title><b>{{script}} &amp; <!--<script>";
  const name = "<b>bold &lt;.npy";
  const start = scratchFile(name, readFileSync(startFile(32, 32, () => [0.5, 0.25])));
  const page = await explore(simulate(`sweep --feed 0.03 --kill 0.06 ${SMALL} --start`, start), {
    title,
    fragment: "colour=start",
  });
  assert.equal(await page.title(), title);
  assert.equal(await page.textContent("h1"), title);
  for (const id of ["cell-summary", "command", "start", "legend"]) {
    assert.ok((await page.textContent(`#${id}`)).includes(name), id);
  }
  assert.equal(await page.locator("b").count(), 0);
});

test("a new address is followed even if the page rewrites its own just then", MAIN, async () => {
  const page = await explore(dir, { fragment: "cell=0" });
  await page.evaluate(() => {
    location.hash = "cell=3";
    history.replaceState(null, "", "#cell=0");
  });
  await page.locator("#cell-number", { hasText: "3" }).waitFor();
  await page.waitForURL(/#cell=3$/);
});

test("the address holds the selection, and restores it", async () => {
  const page = await explore(dir, { fragment: "cell=0" });
  await assertClickSelects(page);
  await page.selectOption("#colour", "activity");
  await page.check("#log");
  await setChemistry(page, { k: 0.0612 });
  await page.click("#zoom-in");
  await page.selectOption("#palette", "magma");
  await page.waitForURL(/#cell=5&k=0.0612&colour=activity&log=true&view=.*&palette=magma$/);
  const look = async () => [
    (await mapScale(page))(0.06, 0.035),
    await page.innerText("main"),
    await page.$$eval("input, select", (controls) =>
      controls.map(({ value, checked }) => [value, checked]),
    ),
  ];
  const before = await look();
  await page.reload();
  await ready(page);
  assert.deepEqual(await look(), before);
  await page.evaluate(() => (location.hash = "cell=1"));
  await page.locator("#cell-number", { hasText: "1" }).waitFor();
  assert.equal(await page.inputValue("#value-k"), "0.06");
});

test("Back returns to the cell before, as it was left", MAIN, async () => {
  const page = await explore(dir, { fragment: "cell=0" });
  await page.mouse.click(...(await mapScale(page))(0.06, 0.03));
  await setChemistry(page, { k: 0.0612 });
  await page.waitForURL(/#cell=1&k=0.0612$/);
  await assertClickSelects(page);
  for (const [move, cell, k] of [
    ["goBack", "1", "0.0612"],
    ["goBack", "0", "0.055"],
    ["goForward", "1", "0.0612"],
  ]) {
    await page[move]();
    await page.locator("#cell-number", { hasText: cell }).waitFor();
    assert.equal(await page.inputValue("#value-k"), k);
  }
});

test("an address that names no cell of the run gets a note", async () => {
  const page = await explore(dir, { fragment: "cell=99999&F=x" });
  const note = await page.innerText("#address-note");
  assert.ok(note.includes(`no cell 99999, so it shows cell ${await selectedCell(page)}.`), note);
  assert.match(note, /no usable value for F/);
  await assertClickSelects(page);
  assert.ok(await page.isHidden("#address-note"));
});

test("nonsense in the address or in a box is ignored", async () => {
  const fragment =
    "cell=2&F=-1&k=x&Du=&start=constructor&seed=1e3&across=F&colour=none&view=1,1,2&palette=%&speed=1e9";
  const page = await explore(dir, { fragment });
  await page.waitForURL(/#cell=2$/);
  await setChemistry(page, { F: -1, k: "" });
  assert.equal(await page.textContent("#live-subject"), "cell 2");
  await assertClickSelects(page);
});

test("a narrow window has nothing off its side, and the map works", async () => {
  const page = await explore(dir, { fragment: "cell=0", viewport: { width: 340, height: 700 } });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 340);
  await assertClickSelects(page);
});

test("Tab reaches every control, and each has a name", async () => {
  const page = await explore(dir);
  const controls = page.locator(":is(button, input, select, summary, [tabindex]):visible");
  const count = await controls.count();
  assert.ok(count > 25);
  for (let index = 0; index < count; index++) {
    // Firefox also stops at a column that scrolls.
    do await page.keyboard.press("Tab");
    while (await page.locator("section:focus").count());
    const [focused, name] = await controls
      .nth(index)
      .evaluate((control) => [
        control.matches(":focus"),
        control.ariaLabel ?? (control.labels?.[0] ?? control).textContent,
      ]);
    assert.ok(focused && name.trim(), `control ${index}, ${name}`);
  }
});

test("Copy puts the command on the clipboard", CHROMIUM_ONLY, async () => {
  const page = await explore(dir, { permissions: ["clipboard-read", "clipboard-write"] });
  await page.click("#copy");
  await page.getByText("Copied").waitFor();
  assert.equal(
    await page.evaluate(() => navigator.clipboard.readText()),
    await page.textContent("#command"),
  );
});

function withoutFloatTextures() {
  const { getExtension } = WebGL2RenderingContext.prototype;
  WebGL2RenderingContext.prototype.getExtension = function (name) {
    return name === "EXT_color_buffer_float" ? null : getExtension.call(this, name);
  };
}

function withoutWebGl() {
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (kind, options) {
    return kind === "webgl2" ? null : getContext.call(this, kind, options);
  };
}

for (const [lacking, prepare] of [
  ["float32 textures", withoutFloatTextures],
  ["WebGL2", withoutWebGl],
]) {
  test(`without ${lacking} the page says so, and the map works`, async () => {
    const page = await explore(dir, { fragment: "cell=0", prepare });
    assert.ok((await page.innerText("#live-alert")).includes(`needs ${lacking}`));
    assert.ok(await page.isHidden("#live-field"));
    await assertClickSelects(page);
    assert.equal(await page.getAttribute("#live-stability .region data", "value"), "red_only");
  });
}

test("the page works without the functions that Safari lacks before 17.4", async () => {
  const prepare = () => {
    delete Map.groupBy;
    delete Object.groupBy;
    delete Promise.withResolvers;
  };
  const page = await explore(dir, { prepare, fragment: "colour=regime" });
  assert.ok((await page.locator("#legend .key").count()) > 0);
  await page.selectOption("#colour", "start");
  assert.match(await page.textContent("#legend"), /square/);
});
