// The live view of equations beyond reaction and diffusion: nested operators, fluxes, time, noise and
// many species.

import assert from "node:assert/strict";
import { test } from "node:test";
import { MAIN, explore, liveField, saved, setChemistry } from "./browser.js";
import { distance, pageData, rerun, scratchFile, simulate, storedField } from "./runs.js";

const TOLERANCE = 1e-4;
const EULER = "--scheme euler --precision 32 --no-early-stop";
const flags = (flag, values) => values.flatMap((value) => [flag, value]).join(" ");
const equations = (...each) => flags("--equation", each);

/** These have no symmetry, and their opposite edges differ, so that every wall tells. */
const WAVE = "sin(0.9*x+0.05*y^2+1)*cos(0.6*y+0.2*x)";
const ONE = `--init u=0.3+0.6*${WAVE}`;
const TWO = `--init u=max(0,${WAVE}) --init v=1+0.5*cos(x+0.7*y)`;

/** Eight species and five auxiliary fields in one pass take two textures each. */
const RING = ["a", "b", "c", "d", "f", "x", "g", "h"];
const EIGHT = RING.map((name, at) => {
  const moved = at < 5 ? `0.3*lap(${name}+0.2*${name}^3)` : `0.${at}*lap(${name})`;
  const start = `--init ${name}=0.${at}+0.5*sin(${at}+0.7*y)+0.2*rand`;
  return `--equation ${name}=${moved}+${RING.at(at - 1)}-${name} ${start}`;
}).join(" ");
const arraysOf = (dir) => pageData(dir).model.species.map((it) => it.replace(/^[xyz]$/, "$&_"));

const PLANE = "--size 21x14 --length 21";
const [NEUMANN, DIRICHLET] = ["neumann", "dirichlet"].map((kind) => `--boundary ${kind}`);
const NESTED = equations("u=0.3*d_dy(u*d_dy(u))+0.2*d_dx(d_dy(u))-0.5*d_dx(d_dx(lap(u)))+lap(u)");

for (const [kind, model, domains, options = {}] of [
  ["fourth order", `--model cahn-hilliard ${ONE}`, [PLANE, `${PLANE} ${NEUMANN}`]],
  ["fourth order", `--model cahn-hilliard ${ONE} --wall u=0.5`, [`${PLANE} ${DIRICHLET}`], MAIN],
  ["a driven wall", `--model cahn-hilliard ${ONE} --wall u=sin(5*t)`, [`${PLANE} ${DIRICHLET}`]],
  ["sixth order", `--model phase-field-crystal ${ONE}`, [`--size 21x14 --length 28 ${NEUMANN}`]],
  ["nested slopes", `${NESTED} ${ONE}`, [`${PLANE} ${NEUMANN}`, `${PLANE} ${DIRICHLET}`]],
  ["nested slopes", `${NESTED} ${ONE}`, [`--size 1x30 --length 1 ${NEUMANN}`]],
  ["a limited flux", `--model keller-segel ${TWO}`, [PLANE, `${PLANE} ${DIRICHLET}`], MAIN],
  ["a limited flux", `--model keller-segel ${TWO}`, [`--size 1x30 --length 1 ${NEUMANN}`]],
  ["forcing", `${equations("u=(1+t)*lap(u)+cos(x)*sin(9*t)")} ${ONE}`, [`${PLANE} ${NEUMANN}`]],
  [
    "noise",
    `${equations("u=lap(u)+0.1*d_dx(noise())+0.1*u*noise()")} ${ONE} --seed 7`,
    [PLANE],
    MAIN,
  ],
  ["eight species", EIGHT, [PLANE, `${PLANE} ${DIRICHLET}`], MAIN],
]) {
  for (const domain of domains) {
    test(`two frames with ${kind} match the program: ${domain}`, options, async (context) => {
      const dir = simulate(`sweep ${model} ${domain} ${EULER} --dt 0.005 --time 0.5`);
      const page = await explore(dir, { fragment: "speed=50" });
      const [before, stored] = [await liveField(page), storedField(dir, 0, arraysOf(dir))];
      await page.click("#step");
      await page.click("#step");
      const error = distance(await liveField(page), stored);
      context.diagnostic(`largest difference ${error.toExponential(1)}`);
      assert.ok(error < TOLERANCE, `the fields differ by ${error}`);
      assert.ok(distance(before, stored) > 0.05, "the field should have moved");
    });
  }
}

test("noise has the variance t / dx^2, even once a slider has shortened the step", async () => {
  const model = `${equations("u=D*lap(u)+noise()", "v=noise()")} --set D=0.01`;
  const dir = simulate(
    `sweep ${model} --init u=0 --init v=0 --size 64 --length 32 ${EULER} --dt 0.01 --time 0`,
  );
  const page = await explore(dir, { fragment: "speed=50" });
  await setChemistry(page, { D: 5 });
  await page.click("#step");
  assert.ok(Number(await page.textContent("#live-dt")) < 0.002);
  const v = (await liveField(page)).subarray(64 * 64);
  const variance = v.reduce((sum, value) => sum + value ** 2, 0) / v.length;
  const ratio = variance / (Number(await page.textContent("#live-time")) / 0.5 ** 2);
  // The estimate from 4096 points has a standard deviation of 2.2%.
  assert.ok(Math.abs(ratio - 1) < 0.08, `the variance is ${ratio} times what it should be`);
});

for (const model of ["cahn-hilliard --set m=0.1", "phase-field-crystal", "min-proteins"]) {
  test(`the start of ${model} is the program's`, async () => {
    const dir = simulate(`sweep --model ${model} --size 20 --time 0 --precision 32 --seed 9`);
    const live = await liveField(await explore(dir));
    assert.ok(distance(live, storedField(dir, 0, arraysOf(dir))) < 1e-6);
  });
}

const LINE = "--size 64x1 --length 24";
const CAVITY = equations("u=1.2-u+v-(u^2+v^2)*v-lap(v)", "v=-v-u+(u^2+v^2)*u+lap(u)");

for (const [kind, model, time] of [
  ["fourth order", `--model cahn-hilliard ${ONE} --size 24 --length 24`, 4],
  ["sixth order", `--model phase-field-crystal ${ONE} --size 32x1 --length 24`, 2],
  ["a nonlinear drift", `--model kuramoto-sivashinsky ${ONE} ${LINE}`, 2],
  ["taxis up a cliff", `--model keller-segel --init u=1 --init v=4*step(x-12) ${LINE}`, 2],
  ["dispersion", `${CAVITY} --init u=1+0.1*cos(x) --init v=0.3 ${LINE}`, 0.5],
  [
    "diffusion that grows",
    `${equations("u=lap(u^3)+u*(1-u/4)")} --init u=0.2+0.1*cos(x) ${LINE}`,
    5,
  ],
  ["diffusion that grows in time", `${equations("u=(0.1+t^2)*lap(u)+cos(x)")} ${ONE} ${LINE}`, 5],
]) {
  test(`a cell of another scheme gets a stable step under ${kind}`, async (context) => {
    const dir = simulate(`sweep ${model} --time ${time}`);
    const page = await explore(dir, { fragment: "speed=500" });
    let [frames, reached] = [0, 0];
    while (reached < time) {
      assert.ok(++frames < 12, `the step is needlessly short: t = ${reached}`);
      await page.click("#step");
      reached = Number(await page.textContent("#live-time"));
    }
    const dt = reached / (4000 * frames);
    const fine = simulate(`sweep ${model} ${EULER} --dt ${dt} --time ${reached}`);
    const error = distance(await liveField(page), storedField(fine, 0, arraysOf(dir)));
    context.diagnostic(`${frames} frames to t = ${reached}, and a difference of ${error}`);
    assert.ok(error < 0.05, `the field differs from that of much shorter steps by ${error}`);
  });
}

test("steps that are each too short to change a float32 add up", MAIN, async () => {
  const line = `sweep ${equations("u=lap(u)+0.001")} --init u=1 --size 4 --length 4 ${EULER}`;
  const page = await explore(simulate(`${line} --dt 1e-5 --time 0`), { fragment: "speed=500" });
  await page.click("#step");
  assert.ok(distance(await liveField(page), Array(16).fill(1 + 5e-6)) < 1e-7);
});

test("eight species are painted, shown, saved and run again", async () => {
  const line = `sweep ${EIGHT} --size 30x1 --length 30 ${EULER} --dt 0.005 --time`;
  const dir = simulate(`${line} 0.5`);
  const page = await explore(dir, { fragment: "speed=100&brush=2" });
  await page.focus("#live-field");
  await page.keyboard.press("Enter");
  const painted = await liveField(page);
  const middles = RING.map((_, at) => painted[30 * at + 15]);
  assert.ok(distance(middles, pageData(dir).scales[0].ink) < 1e-6);

  const start = scratchFile(".npy", await saved(page, "#save-field"));
  const onward = simulate(`${line.replaceAll(/ --init \S+/g, "")} 0.5 --start`, start);
  await page.click("#step");
  assert.ok(distance(await liveField(page), storedField(onward, 0, arraysOf(dir))) < TOLERANCE);

  const pictures = new Set();
  for (const name of ["b", "x", "h"]) {
    await page.selectOption("#species", name);
    pictures.add((await saved(page, "#save-picture")).toString("base64"));
  }
  assert.equal(pictures.size, 3);
  const again = rerun(await page.textContent("#command"));
  assert.equal(distance(...[again, dir].map((run) => storedField(run, 0, arraysOf(dir)))), 0);
});
