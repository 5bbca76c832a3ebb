// How long an explorer page takes to open and to answer, in headless Chromium.
// Usage: node benches/explorer.mjs DIR/explorer.html, once `tests/run` has installed Playwright.

import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "../tests/explorer/node_modules/playwright-core/index.mjs";

const TURNS = 5;
const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();

/**
 * The milliseconds from the start of `action` until the map is drawn.
 * @param {import("playwright-core").Page} page
 * @param {() => Promise<unknown>} action
 */
async function timed(page, action) {
  const started = performance.now();
  await action();
  await page.waitForSelector("#live-time:not(:empty)");
  await page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
  await page.waitForSelector("#map[aria-busy=false]");
  return Math.round(performance.now() - started);
}

const turns = [];
for (let turn = 0; turn < TURNS; turn++) {
  const browser = await chromium.launch({ executablePath });
  // The live view opens paused, or a software renderer would take the cores.
  const page = await browser.newPage({ reducedMotion: "reduce" });
  turns.push({
    open: await timed(page, () => page.goto(pathToFileURL(process.argv[2]).href)),
    select: await timed(page, () => page.click("#map")),
    zoom: await timed(page, () => page.keyboard.press("+")),
  });
  await browser.close();
}
console.table(turns);
