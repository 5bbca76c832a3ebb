// Opening a run's page and using it as a person would: in Chromium, or with EXPLORER_BROWSER=firefox
// in Firefox. Any page that logs a problem or asks for a resource fails its test.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";
import { feedkill, npyValues, scratchFolder } from "./runs.js";

/** What the software renderer says whenever pixels are read back. */
const DRIVER_HINT = /GL Driver Message .*GPU stall due to ReadPixels/;

const IS_FIREFOX = process.env.EXPLORER_BROWSER === "firefox";
/** The options of a test that needs touch or a permission, which Playwright cannot give Firefox. */
export const CHROMIUM_ONLY = { skip: IS_FIREFOX };
/** The options of a test that `npm run test:firefox` repeats in Firefox. */
export const MAIN = IS_FIREFOX ? { only: true } : {};
const DOWNLOADS = scratchFolder("downloads");
const PATIENCE_MS = 30_000;

function installed(...names) {
  const script = names.map((name) => `command -v ${name}`).join(" || ");
  return execFileSync("sh", ["-c", script], { encoding: "utf8" }).trim();
}

const browser = await (IS_FIREFOX
  ? firefox.launch({
      // This channel speaks WebDriver BiDi, and so needs no patched build.
      channel: "moz-firefox",
      executablePath: installed("firefox-esr", "firefox"),
      // Headless, it has no WebGL.
      headless: false,
      downloadsPath: DOWNLOADS,
      firefoxUserPrefs: { "webgl.force-enabled": true, "ui.prefersReducedMotion": 1 },
    })
  : chromium.launch({ executablePath: installed("chromium") }));
const complaints = [];

afterEach(async () => {
  for (const context of browser.contexts()) await context.close();
  assert.deepEqual(complaints.splice(0), []);
});
after(() => browser.close());

/** Writes a run's page, and opens it. */
export async function explore(dir, { title, curves = [], ...options } = {}) {
  const overlays = curves.flatMap((path) => ["--curves", path]);
  feedkill("explore", dir, ...overlays, ...(title ? ["--title", title] : []));
  return openPage(dir, options);
}

/**
 * Unless it is `running`, reduced motion makes the live view open paused. `prepare` runs in the page
 * before its script.
 */
export async function openPage(dir, { fragment = "", running, prepare, ...options } = {}) {
  const url = pathToFileURL(join(dir, "explorer.html")).href;
  const viewport = { width: 1280, height: 800 };
  const reducedMotion = running ? "no-preference" : "reduce";
  const page = await browser.newPage({ viewport, reducedMotion, ...options });
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on("console", (line) => DRIVER_HINT.test(line.text()) || complaints.push(line.text()));
  page.on("request", (request) => request.url() === url || complaints.push(request.url()));
  if (prepare) await page.addInitScript(prepare);
  // Firefox reduces motion for every page or for none.
  await page.goto(`${url}#${fragment}${running && IS_FIREFOX ? "&paused=false" : ""}`);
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
  // Firefox can drop a change of address that meets the page's own first rewrite of it.
  await page.waitForFunction(() => location.hash.includes("cell="));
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

/** Whether a curve of the map, gaps between dashes included, covers a pixel of the window. */
export function curvePasses(page, selector, pixel) {
  return page.$$eval(
    `#map ${selector}:not(.halo)`,
    (paths, [x, y]) =>
      paths.some((path) => {
        path.style.strokeDasharray = "none";
        return path.isPointInStroke(
          new DOMPoint(x, y).matrixTransform(path.getScreenCTM().inverse()),
        );
      }),
    pixel,
  );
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
  if (IS_FIREFOX) return page.click(button).then(takeDownload);
  const [download] = await Promise.all([page.waitForEvent("download"), page.click(button)]);
  return readFileSync(await download.path());
}

/** Playwright misses Firefox's download of a blob, so this waits for the file itself. */
async function takeDownload() {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(20)) {
    // Until the bytes are whole they are in a .part file, beside an empty one of the final name.
    const names = readdirSync(DOWNLOADS);
    if (names.length !== 1 || names[0].endsWith(".part")) continue;
    const path = join(DOWNLOADS, names[0]);
    const bytes = readFileSync(path);
    if (bytes.length === 0) continue;
    rmSync(path);
    return bytes;
  }
  assert.fail("nothing was downloaded");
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
