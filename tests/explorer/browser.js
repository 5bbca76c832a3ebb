// Opening a run's page in Chromium and using it as a person would. Any page that logs a problem or
// asks for a resource fails its test.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { feedkill, npyValues } from "./runs.js";

/** What the software renderer says whenever pixels are read back. */
const DRIVER_HINT = /GL Driver Message .*GPU stall due to ReadPixels/;

const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
const browser = await chromium.launch({ executablePath });
const complaints = [];

afterEach(async () => {
  for (const context of browser.contexts()) await context.close();
  assert.deepEqual(complaints.splice(0), []);
});
after(() => browser.close());

/** Writes a run's page, and opens it. */
export async function explore(dir, { title, ...options } = {}) {
  feedkill("explore", dir, ...(title ? ["--title", title] : []));
  return openPage(dir, options);
}

/** Reduced motion makes the live view open paused. `prepare` runs in the page before its script. */
export async function openPage(dir, { fragment = "", prepare, ...options } = {}) {
  const url = pathToFileURL(join(dir, "explorer.html")).href;
  const viewport = { width: 1280, height: 800 };
  const page = await browser.newPage({ viewport, reducedMotion: "reduce", ...options });
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on("console", (line) => DRIVER_HINT.test(line.text()) || complaints.push(line.text()));
  page.on("request", (request) => request.url() === url || complaints.push(request.url()));
  if (prepare) await page.addInitScript(prepare);
  await page.goto(`${url}#${fragment}`);
  await ready(page);
  return page;
}

export async function ready(page) {
  await page.waitForFunction(() => document.querySelector("#live-time:not(:empty), .withdrawn"));
  await settled(page);
}

/** Waits until the map shows the present state. */
export async function settled(page) {
  // A change of size is noticed only in the next frame.
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  await page.waitForFunction(() => document.querySelector("#map").ariaBusy === "false");
}

export async function selectedCell(page) {
  return Number(await page.textContent("#cell-number"));
}

/** Goes to a cell by its address. */
export async function visitCell(page, cell) {
  await page.evaluate((fragment) => (location.hash = fragment), `cell=${cell}`);
  await page.locator("#cell-number", { hasText: new RegExp(`^${cell}$`) }).waitFor();
}

/** Reads the map's axes, and returns the function from their values to the window's pixels. */
export async function mapScale(page) {
  await settled(page);
  const ticks = await page.evaluate(() =>
    ["across", "up"].map((axis) =>
      Array.from(document.querySelectorAll(`.tick.${axis}`), (tick) => ({
        label: tick.textContent.replace("−", "-"),
        pixel: tick.getScreenCTM()[axis === "up" ? "f" : "e"],
      })),
    ),
  );
  const along = (axis, value) => {
    if (typeof value === "string") return axis.find(({ label }) => label === value).pixel;
    const [first, last] = [axis[0], axis.at(-1)];
    const share = (value - first.label) / (last.label - first.label);
    return first.pixel + share * (last.pixel - first.pixel);
  };
  return (x, y) => [along(ticks[0], x), along(ticks[1], y)];
}

/** The colour of the map's tiles at a pixel of the window, as RGBA. */
export async function mapColour(page, pixel) {
  await settled(page);
  return page.$eval(
    "#map-tiles",
    (canvas, [x, y]) => {
      const { left, top } = canvas.getBoundingClientRect();
      return [...canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data];
    },
    pixel,
  );
}

/** The bytes of the file that a button saves. */
export async function saved(page, button) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.click(button)]);
  return readFileSync(await download.path());
}

export async function liveField(page) {
  return npyValues(await saved(page, "#save-field"));
}

/** Types into the boxes beside the sliders. */
export async function setChemistry(page, values) {
  for (const [name, value] of Object.entries(values)) {
    await page.fill(`#value-${name}`, String(value));
    await page.keyboard.press("Enter");
  }
}
