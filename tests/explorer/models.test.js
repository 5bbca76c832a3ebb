// Models other than Gray-Scott.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  MAIN,
  curvePasses,
  explore,
  liveField,
  mapScale,
  saved,
  selectedCell,
  setChemistry,
} from "./browser.js";
import { distance, feedkill, pageData, rerun, scratchFile, simulate, storedField } from "./runs.js";

const TOLERANCE = 1e-4;
const THREE = ["fn", "λ", "constructor"];
/** It has every function and operator, and names that a program or the page might trip over. */
const MODEL = scratchFile(
  ".toml",
  `name = "</script><b>odd"
[equations]
fn = "lap(fn) - 0.2*lap(λ) + speed*d_dx(fn) + tanh(λ) - fn^3 + sin(x)*y/Ly + step(x - Lx/3)"
"λ" = "(0.5 + x/Lx)*lap(λ) + 0.3*d_dy(constructor) + exp(-fn^2) - λ*sqrt(1 + abs(fn)) + cos(λ)"
constructor = "0.1*lap(constructor) + log(cosh(fn)) - min(λ, 1)*max(fn, 0) - fn^row - constructor/(2 + λ^2)"
[parameters]
speed = -0.4
row = 3
[init]
fn = "sin(0.7*x + 0.1*y^2)"
"λ" = "0.5 + 0.3*rand"
constructor = "0.2*randn"
`,
);
const EULER = "--scheme euler --precision 32";
const SCHNAKENBERG = "--model schnakenberg --set a=log:0.01:0.1:3 --set b=1,2,4 --set Dv=50*Du";
const map = simulate(`sweep ${SCHNAKENBERG} --size 48 --precision 32`);

for (const [index, flags] of [
  "--size 37x26 --length 18",
  "--size 37x26 --length 18 --boundary neumann --stencil 9",
  "--size 37x26 --length 18 --boundary dirichlet --stencil 9 --wall fn=0.3",
  "--size 50x1 --length 25 --boundary dirichlet",
  "--size 1x50 --length 0.5",
].entries()) {
  const options = index === 0 ? MAIN : {};
  test(`100 live steps of three species match the program: ${flags}`, options, async (context) => {
    const dir = simulate(`sweep ${flags} ${EULER} --dt 0.01 --time 1 --model`, MODEL);
    const page = await explore(dir, { fragment: "speed=100" });
    const before = await liveField(page);
    await page.click("#step");
    const stored = storedField(dir, 0, THREE);
    const error = distance(await liveField(page), stored);
    context.diagnostic(`largest difference ${error.toExponential(1)}`);
    assert.ok(error < TOLERANCE, `the fields differ by ${error}`);
    assert.ok(distance(before, stored) > 0.1, "the field should have moved");
  });
}

test("names stay text, and the command and the address survive them", async () => {
  const dir = simulate(`sweep --size 12 --length 6 ${EULER} --time 1 --set row=1,3 --model`, MODEL);
  const page = await explore(dir, { fragment: "cell=1&speed=4&set.speed=0.25" });
  assert.equal(await page.textContent("h1"), "A sweep of the </script><b>odd model");
  assert.equal(await page.inputValue("#value-speed"), "0.25");
  assert.equal(await page.textContent("#speed-value"), "4 / frame");
  const again = rerun(await page.textContent("#command"));
  assert.equal(distance(storedField(again, 0, THREE), storedField(dir, 1, THREE)), 0);
});

for (const [model, species] of [
  ["brusselator", ["u", "v"]],
  ["ginzburg-landau", ["p", "q"]],
]) {
  test(`the noise of ${model} is the program's to the bit`, async () => {
    const dir = simulate(`sweep --model ${model} --size 20 --time 0 --precision 32 --seed 9`);
    assert.equal(distance(await liveField(await explore(dir)), storedField(dir, 0, species)), 0);
  });
}

test("the readout follows the sliders, and matches the program", async () => {
  for (const [model, points] of Object.entries({
    rietkerk: [{ R: 1.1 }, { R: 1.4 }, { R: 0.5 }],
    "may-leonard": [
      { a: 0.8, b: 1.5 },
      { a: 0.5, b: 1.2 },
    ],
    klausmeier: [
      { a: 2.5, V: 0 },
      { a: 1.2, V: 180, Dw: 1 },
    ],
    "ginzburg-landau": [{ alpha: 1, beta: -2 }],
    nagumo: [{ a: 0.4 }],
  })) {
    const page = await explore(simulate(`sweep --model ${model} --size 8 --time 0`));
    for (const point of points) {
      await setChemistry(page, point);
      const flags = Object.entries(point).flatMap((entry) => ["--set", entry.join("=")]);
      const { region, states } = JSON.parse(
        feedkill("stability", "--json", "--model", model, ...flags),
      );
      const base = states.find(({ name }) => name === "base");
      const read = (selector) => page.getAttribute(`#live-stability ${selector} >> nth=0`, "value");
      assert.equal(await read(".region data"), region, flags.join(" "));
      for (const [selector, value] of Object.entries({
        ".base .re": base.eigenvalues[0][0],
        ".growth_max": base.growth_max,
        ".q_max": base.q_max,
      })) {
        const found = Number(await read(selector));
        assert.ok(Math.abs(found - value) < TOLERANCE, `${model} ${flags}: ${selector} ${found}`);
      }
    }
  }
});

test("the map has the model's axes, logarithmic where swept so, its patterns and its curves", async () => {
  const page = await explore(map, { fragment: "colour=pattern" });
  assert.deepEqual(await page.locator("#map .title").allTextContents(), ["a", "b"]);
  const { rows } = pageData(map);
  const pixel = await mapScale(page);
  const [left, right] = [pixel("0.01", 2), pixel("0.1", 2)];
  await page.mouse.click((left[0] + right[0]) / 2, left[1]);
  assert.equal(await selectedCell(page), 4);
  assert.match(await page.textContent("#cell-label"), new RegExp(rows[4].pattern));
  assert.deepEqual(await page.locator("#sliders label").allTextContents(), ["a", "b", "Du"]);
  assert.ok(await page.isHidden("#preset"));

  const line = "stability --json --model schnakenberg --set a=0.01 --set b=1:4 --set Dv=50";
  const { b } = JSON.parse(feedkill(...line.split(" "))).bifurcations.find(
    ({ kind }) => kind === "turing",
  );
  const passes = (point) => curvePasses(page, ".turing", point);
  assert.deepEqual(
    [await passes(pixel("0.01", b)), await passes(pixel("0.01", b + 0.1))],
    [true, false],
  );
  const again = rerun(await page.textContent("#command"));
  assert.equal(distance(storedField(again), storedField(map, 4)), 0);
});

test("a cell of ETDRK4 runs with a stable step, shows each species, and takes its own ink", async () => {
  const page = await explore(map, { fragment: "cell=1&speed=500" });
  assert.equal(pageData(map).rows[1].scheme, "etdrk4");
  await page.focus("#live-field");
  await page.keyboard.press("Enter");
  const painted = Math.max(...(await liveField(page)));
  assert.equal(painted, Math.max(...storedField(map, 1)));
  for (let frame = 0; frame < 4; frame++) await page.click("#step");
  assert.ok((await liveField(page)).every((value) => value > 0 && value < 20));
  assert.equal(await page.textContent("#live-alert"), "");
  const picture = await saved(page, "#save-picture");
  await page.selectOption("#species", "v");
  assert.ok(!picture.equals(await saved(page, "#save-picture")));
});
