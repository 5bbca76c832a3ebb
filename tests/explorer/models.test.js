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

for (const walls of ["--wall u=a --wall v=b/a", "--wall u=2*a", "--init u=a*x/Lx"]) {
  test(`the walls follow a slider as they do in the program: ${walls}`, async () => {
    const line = `sweep --model brusselator --size 12x9 --length 9 --boundary dirichlet ${walls}`;
    const run = (a) => simulate(`${line} ${EULER} --dt 0.001 --time 0.1 --set a=${a}`);
    const page = await explore(run(3), { fragment: "speed=100" });
    await setChemistry(page, { a: 2 });
    await page.click("#reset");
    await page.click("#step");
    assert.ok(distance(await liveField(page), storedField(run(2))) < TOLERANCE);
  });
}

test("a wall moves with its slider without a reset, and the page gives its value", async () => {
  const line = `sweep --size 8x1 --length 1 --boundary dirichlet --wall u=a --init u=1 ${EULER}`;
  const dir = simulate(`${line} --time 0.1 --equation u=lap(u)+0*a --set a=1`);
  const page = await explore(dir, { fragment: "speed=500" });
  await setChemistry(page, { a: 2 });
  await page.click("#step");
  assert.ok(distance(await liveField(page), Array(8).fill(2)) < TOLERANCE);
  assert.match(await page.textContent("#setting-notes"), /The walls hold u\s=\s2\./);
});

test("min and max pass on a NaN from either operand, in the field and in the readout", async () => {
  // At u = 1 the chosen term is NaN, and every other is finite.
  const terms = [
    "max(0,sqrt(u-a))",
    "max(sqrt(u-b),0)",
    "min(0,sqrt(u-c))",
    "min(sqrt(u-d),0)",
    "max(0,tanh(sqrt(u-f)))",
    "max(0,log(u-g))",
    "max(0,sqrt(u-h)^1.5)",
    "max(0,exp(-sqrt(u-j)))",
    "max(0,sin(sqrt(u-m)))",
  ];
  const names = terms.map((term) => term.match(/u-(\w)/)[1]);
  const dir = simulate(
    `sweep --size 4 --length 4 --init u=1 ${EULER} --dt 0.01 --time 0`,
    ...["--equation", `u=lap(u)+1-u+1e-9*(${terms.join("+")})`],
    ...names.flatMap((name) => ["--set", `${name}=0`]),
  );
  const page = await explore(dir, { fragment: "speed=1" });
  await page.click("#step");
  assert.equal(distance(await liveField(page), Array(16).fill(1)), 0);
  assert.match(await page.innerText("#live-stability"), /is stable/);
  for (const [index, name] of names.entries()) {
    await setChemistry(page, { [name]: 2 });
    assert.match(await page.innerText("#live-stability"), /No uniform steady state/, terms[index]);
    await page.click("#step");
    await page.locator("#live-alert", { hasText: "diverged" }).waitFor();
    await setChemistry(page, { [name]: 0 });
    await page.click("#reset");
  }
});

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

test("the curves reach the outer edges of the outer tiles", async () => {
  const dir = simulate("sweep --model brusselator --set a=2,3 --set b=4,8,12 --size 8 --time 0");
  const page = await explore(dir);
  const pixel = await mapScale(page);
  // The tiles cover 1.5 < a < 3.5, and the Hopf curve is b = 1 + a^2.
  for (const a of [1.52, 3.48]) {
    assert.ok(await curvePasses(page, ".hopf", pixel(a, 1 + a * a)), `at a = ${a}`);
  }
});

test("an adaptive cell runs with a stable step, shows each species, and takes its own ink", async () => {
  const page = await explore(map, { fragment: "cell=1&speed=500" });
  assert.equal(pageData(map).rows[1].scheme, "adaptive");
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
