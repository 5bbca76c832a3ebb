import assert from "node:assert/strict";
import { test } from "node:test";
import { curvePasses, explore, mapScale, setChemistry } from "./browser.js";
import { assertCurveMatches, readReadout } from "./readout.js";
import { SMALL, distance, feedkill, simulate } from "./runs.js";

/** Two float64 routes to the same number. Near the fold a square root magnifies their rounding. */
const TOLERANCE = 1e-9;
const dir = simulate(`sweep --feed 0.01:0.07:0.015 --kill 0.04,0.0618 ${SMALL}`);

function theory({ F, k, Du = 2e-5, Dv = 1e-5 }) {
  const flags = `--feed ${F} --kill ${k} --du ${Du} --dv ${Dv}`;
  return JSON.parse(feedkill("stability", "--json", ...flags.split(" ")));
}

async function assertReadoutMatches(page, selector, chemistry) {
  const expected = theory(chemistry);
  const readout = await readReadout(page, selector);
  const { region, states, figures, shown } = readout;
  const where = JSON.stringify(chemistry);
  assert.equal(region, expected.region, where);
  assert.deepEqual(
    states.map(([name]) => name),
    expected.states.map(({ name }) => name),
    where,
  );
  expected.states.forEach(({ u, v, eigenvalues: [[re, im], [second]] }, index) => {
    assert.ok(distance(states[index][1], [u, v, re, im || second]) < TOLERANCE, where);
  });
  const { q_max, growth_max, growth } = expected.states.at(-1);
  const { saddle_node, hopf, turing } = expected.thresholds;
  for (const [name, value] of Object.entries({ q_max, growth_max, saddle_node, hopf, turing })) {
    if (value === null) assert.equal(figures[name], undefined, `${name} at ${where}`);
    else assert.ok(Math.abs(figures[name] - value) < TOLERANCE, `${name} at ${where}`);
  }
  for (const [value, text] of shown) {
    assert.ok(Math.abs(text - value) <= 0.005 * Math.abs(value), where);
  }
  assertCurveMatches(readout, expected.wavenumbers, growth, where);
  return region;
}

test("the readout follows the sliders, and matches the program in every region", async () => {
  const page = await explore(dir);
  const regions = new Set();
  for (const [F, k, Du = 2e-5, Dv = 1e-5] of [
    [0.055, 0.0618],
    [0.04, 0.06],
    [0.014, 0.045],
    [0.035, 0.065],
    [0.08, 0.04],
    [0.02, 0.045],
    [0.3, 0.01],
    [0, 0.05],
    [0.05, 0.058, 6e-5, 1e-5],
    [0.05, 0.058, 1e-5, 1e-5],
    [0.05, 0.058, 1e-5, 3e-5],
    [0.05, 0.058, 2e-5, 0],
    [0.05, 0.058, 0, 1e-5],
  ]) {
    await setChemistry(page, { F, k, Du, Dv });
    regions.add(await assertReadoutMatches(page, "#live-stability", { F, k, Du, Dv }));
  }
  assert.deepEqual([...regions].sort(), [
    "blue_stable",
    "blue_unstable",
    "fold",
    "red_only",
    "turing",
  ]);
});

test("the general search finds the blue state's fastest wavenumber as the closed form does", async () => {
  const page = await explore(dir);
  for (const [F, k, Du, Dv] of [
    [0.055, 0.0618, 2e-5, 1e-5],
    [0.05, 0.058, 6e-5, 1e-5],
  ]) {
    await setChemistry(page, { F, k, Du, Dv });
    const u = (1 - Math.sqrt(1 - (4 * (F + k) ** 2) / F)) / 2;
    const v = (F + k) / u;
    // These are the rows of the Jacobian.
    const [a, b, c, d] = [-v * v - F, -2 * u * v, v * v, F + k];
    const q = Math.sqrt((a - d + (Du + Dv) * Math.sqrt((-b * c) / (Du * Dv))) / (Du - Dv));
    const { figures } = await readReadout(page, "#live-stability");
    assert.ok(Math.abs(figures.q_max - q) < TOLERANCE, `${figures.q_max}, and not ${q}`);
  }
});

test("with Dv = 0 growth rises to F + k at ever larger q, however small that is", async () => {
  const page = await explore(dir);
  for (const rate of [1e-3, 1e-6, 1e-8]) {
    await setChemistry(page, { F: rate, k: rate, Dv: 0 });
    const { figures } = await readReadout(page, "#live-stability");
    assert.equal(figures.q_max, undefined, `F = ${rate}`);
    assert.ok(Math.abs(figures.growth_max / (2 * rate) - 1) < 1e-6, `F = ${rate}`);
  }
});

test("the recorded cell keeps its own readout when the sliders move", async () => {
  const page = await explore(dir, { fragment: "cell=7" });
  await setChemistry(page, { F: 0.02 });
  await assertReadoutMatches(page, "#cell-stability", { F: 0.055, k: 0.0618 });
});

test("the curves on the map pass through the program's thresholds", async () => {
  const page = await explore(dir);
  const pixel = await mapScale(page);
  for (const F of [0.015, 0.03, 0.055]) {
    const { thresholds } = theory({ F, k: 0.05 });
    for (const name of ["saddle_node", "hopf", "turing"]) {
      const passes = (k) => curvePasses(page, `.${name}`, pixel(k, F));
      assert.ok(await passes(thresholds[name]), `${name} at F = ${F}`);
      assert.ok(!(await passes(thresholds[name] + 5e-4)), `${name} at F = ${F}`);
    }
  }
});
