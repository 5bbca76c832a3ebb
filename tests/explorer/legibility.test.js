// Whether what the page writes can be read: its digits, its line breaks and its place in the window.

import assert from "node:assert/strict";
import { test } from "node:test";
import { explore, saved, setChemistry } from "./browser.js";
import { simulate } from "./runs.js";

const WINDOWS = [
  { width: 400, height: 700 },
  { width: 1280, height: 720 },
];
/** Its times are automatic, a spans a narrow range, and its domain earns a caveat. */
const narrow = simulate("sweep --model brusselator --set a=4.5,4.501,4.502 --set b=9 --size 16");

/** The boxes of the text of each element that matches, a box for each line or piece. */
function textBoxes(page, selector) {
  return page.$$eval(selector, (elements) =>
    elements.map((element) => {
      const range = document.createRange();
      range.selectNodeContents(element);
      return Array.from(range.getClientRects(), (box) => box.toJSON());
    }),
  );
}

/** The words of the matching elements that are broken across two lines. */
function brokenWords(page, selector) {
  return page.$$eval(selector, (elements) =>
    elements
      .flatMap((element) => [...element.childNodes].filter((node) => node instanceof Text))
      .flatMap((node) =>
        [...node.data.matchAll(/[\p{L}\d.]+/gu)].flatMap(({ 0: word, index }) => {
          const range = document.createRange();
          range.setStart(node, index);
          range.setEnd(node, index + word.length);
          return new Set(Array.from(range.getClientRects(), ({ top }) => top)).size > 1 ? word : [];
        }),
      ),
  );
}

test("the columns of the table of states stand apart with three species", async () => {
  const dir = simulate("sweep --model may-leonard --size 8 --time 0");
  for (const viewport of WINDOWS) {
    const page = await explore(dir, { viewport });
    for (const place of ["#live-stability", "#cell-stability"]) {
      const cells = await textBoxes(page, `${place} tr > *`);
      assert.ok(cells.length > 10);
      // A row has its name and three species, with the eigenvalues on a line under them.
      for (const index of [...cells.keys()].filter((at) => ![0, 4].includes(at % 5))) {
        const left = Math.min(...cells[index].map((box) => box.left));
        const gap = left - Math.max(...cells[index - 1].map((box) => box.right));
        assert.ok(gap >= 8, `${place} has a gap of ${gap} px at a width of ${viewport.width}`);
      }
      assert.ok(await page.$eval(`${place} .states`, (box) => box.scrollWidth <= box.clientWidth));
    }
  }
});

test("a narrow legend has enough digits to tell its marks apart", async () => {
  const page = await explore(narrow, { fragment: "colour=a" });
  const marks = await page.locator("#legend .scale > :not(.bar)").allTextContents();
  assert.deepEqual(marks, ["4.5", "4.501", "4.502"]);
  await page.selectOption("#colour", "b");
  assert.equal(await page.textContent("#legend"), "b = 9");
});

test("a log scale of a column without a positive value has only that key", async () => {
  const page = await explore(narrow, { fragment: "colour=replicate&log=true" });
  assert.equal(await page.textContent("#legend"), "no positive value");
});

test("no word or number of a cell's record is broken across lines", async () => {
  for (const viewport of WINDOWS) {
    const page = await explore(narrow, { viewport });
    assert.match(await page.textContent("#cell-summary"), /small_domain/);
    assert.deepEqual(await brokenWords(page, ".pairs :is(dt, dd)"), []);
  }
});

test("times have at most six digits", async () => {
  const page = await explore(narrow);
  await page.click("#step");
  const record = new Map(
    await page.$$eval("#cell-features > div", (pairs) =>
      pairs.map((pair) => [pair.firstChild.textContent, pair.lastChild.textContent]),
    ),
  );
  const texts = ["dt", "time", "t_end", "sample_interval"].map((name) => record.get(name));
  for (const id of ["#live-time", "#live-dt", "#cell-caption"]) {
    texts.push(await page.textContent(id));
  }
  for (const text of texts) {
    const [digits] = text.replaceAll(/[.,]/g, "").match(/[1-9]\d*/);
    assert.ok(digits.length <= 6, text);
  }
});

test("the note after Save is in the window, and goes when it no longer holds", async () => {
  for (const viewport of WINDOWS) {
    const page = await explore(narrow, { viewport });
    for (const change of [
      () => page.click("#step"),
      () => page.click("#reset"),
      () => page.press("#live-field", "Enter"),
      () => setChemistry(page, { b: 8 }),
    ]) {
      await saved(page, "#save-field");
      const { y, height } = await page.locator("#saved-note").boundingBox();
      assert.ok(height > 0 && y >= 0 && y + height <= viewport.height, `it is at y = ${y}`);
      await change();
      assert.ok(await page.isHidden("#saved-note"), String(change));
    }
  }
});
