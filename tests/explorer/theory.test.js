// The stability readout of any model, against `feedkill stability`, and the values that both refuse.

import assert from "node:assert/strict";
import { test } from "node:test";
import { explore, mapScale, setChemistry } from "./browser.js";
import { readReadout } from "./readout.js";
import { distance, feedkill, pageData, simulate } from "./runs.js";

/** Relative to a state's values or to its fastest rate. A multiple root has half of float64's digits. */
const TOLERANCE = 1e-6;
/** The top of a dispersion relation is flat, so its place has fewer digits than its height. */
const PEAK_TOLERANCE = 1e-4;
const SEEDED_POINTS = 5;
const TINY = "--size 8 --time 0";

/** Points that seeded ones would seldom meet. */
const SPECIAL_POINTS = {
  brusselator: [{ a: 3, b: 9.9, Du: 2, Dv: 4 }, { Du: 0 }, { Dv: 0 }],
  "ginzburg-landau": [{ alpha: 1, beta: -2 }],
  klausmeier: [{ a: 2.5 }, { a: 1.2, V: 180, Dw: 1 }, { a: 1.2, V: 180, Dw: 0 }],
  "may-leonard": [{ a: 0.5, b: 1.2 }],
  nagumo: [{ a: 0.4 }],
  rietkerk: [{ R: 1.1 }, { R: 1.4 }, { R: 0.5 }, { R: 10.17 }],
};

/** Uniform in (0, 1), by the generator of Park and Miller. */
function seededRandom(seed) {
  let state = seed;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

/** Each parameter is within a factor of 3 of its default, or in (0, 1) if that is 0. */
function seededPoints(defaults) {
  const random = seededRandom(20260101);
  const varied = (value) => Number((value * 3 ** (2 * random() - 1) || random()).toPrecision(4));
  return Array.from({ length: SEEDED_POINTS }, () =>
    Object.fromEntries(Object.entries(defaults).map(([name, value]) => [name, varied(value)])),
  );
}

async function openModel(words) {
  const dir = simulate(`sweep ${TINY}`, ...words);
  const page = await explore(dir);
  const { model, rows } = pageData(dir);
  const free = model.parameters.filter((parameter) => parameter.free);
  const defaults = Object.fromEntries(free.map(({ name }) => [name, rows[0][name]]));
  return { page, words, defaults, species: model.species };
}

function assertNear(found, expected, slack, what) {
  assert.ok(Math.abs(found - expected) <= slack, `${what}: ${found}, and not ${expected}`);
}

async function assertReadoutMatches({ page, words, species }, point) {
  await setChemistry(page, point);
  const flags = Object.entries(point).flatMap((entry) => ["--set", entry.join("=")]);
  const expected = JSON.parse(feedkill("stability", "--json", ...words, ...flags));
  const { region, states, figures } = await readReadout(page, "#live-stability");
  const where = [...words, ...flags].join(" ");
  assert.equal(region, expected.region, where);
  assert.deepEqual(
    states.map(([name]) => name),
    expected.states.map(({ name }) => name),
    where,
  );
  expected.states.forEach((state, index) => {
    const [name, found] = states[index];
    species.forEach((own, at) =>
      assertNear(found[at], state[own], TOLERANCE * Math.abs(state[own]), `${where}: ${own}`),
    );
    const rates = [...state.eigenvalues.map((it) => Math.hypot(...it)), Math.abs(state.growth_max)];
    const slack = TOLERANCE * Math.max(...rates);
    // The page shows a conjugate pair once, and no imaginary part of a real eigenvalue.
    const spectrum = state.eigenvalues.flatMap(([re, im]) => {
      if (Math.abs(im) <= slack) return [re];
      return im > 0 ? [re, im] : [];
    });
    assert.equal(found.length, species.length + spectrum.length, `${where}: ${name}`);
    spectrum.forEach((part, at) =>
      assertNear(found[species.length + at], part, slack, `${where}: the spectrum of ${name}`),
    );
    if (name !== "base" && name !== "blue") return;
    assertNear(figures.growth_max, state.growth_max, slack, `${where}: growth_max`);
    if (state.q_max === null) assert.equal(figures.q_max, undefined, where);
    else assertNear(figures.q_max, state.q_max, PEAK_TOLERANCE * state.q_max, `${where}: q_max`);
  });
}

for (const line of feedkill("models").trim().split("\n")) {
  const [name] = line.split(" ");
  test(`the readout of ${name} matches the program at seeded points`, async () => {
    const model = await openModel(["--model", name]);
    for (const point of [{}, ...(SPECIAL_POINTS[name] ?? []), ...seededPoints(model.defaults)]) {
      await assertReadoutMatches(model, { ...model.defaults, ...point });
    }
  });
}

for (const [kind, equations, values] of [
  [
    "a pole at the origin",
    ["u=lap(u)+u*(1-u)-a*u*v/(u+v)", "v=d*lap(v)+u*v/(u+v)-0.6*v"],
    ["a=1.1", "d=20"],
  ],
  ["advection along z", ["n=lap(n)+w*n^2-0.45*n", "w=a-w-w*n^2+V*d_dz(w)"], ["a=1.2", "V=180"]],
  ["cross-diffusion", ["u=lap((d+3*v)*u)+u*(5-3*u-v)", "v=d*lap(v)+v*(2-u-3*v)"], ["d=0.03"]],
  ["dispersion", ["p=F-p+h*q-(p^2+q^2)*q-lap(q)", "q=-q-h*p+(p^2+q^2)*p+lap(p)"], ["F=1.2", "h=1"]],
  ["damped waves", ["u=p", "p=lap(u)-g*p-u"], ["g=1"]],
  ["a preferred axis", ["u=-a*d_dy(d_dy(u))-lap(lap(u))+d_dy(lap(u))-u-u^3"], ["a=3"]],
  ["noise", ["u=lap(u)+a-u+u*noise()"], ["a=2"]],
  ["no state", ["u=lap(u)+a+u^2"], ["a=1"]],
  [
    "four species in units far apart",
    [
      "p=lap(p)+a-(b+1)*p+1e-6*p^2*q+r-p",
      "q=9*lap(q)+1e6*b*p-p^2*q",
      "r=p-r+1e5*s-r",
      "s=lap(s)+1e-5*r-s",
    ],
    ["a=3", "b=8"],
  ],
]) {
  test(`so does that of a model with ${kind}`, async () => {
    const words = equations.flatMap((equation) => ["--equation", equation]);
    const model = await openModel([...words, ...values.flatMap((value) => ["--set", value])]);
    for (const point of [model.defaults, ...seededPoints(model.defaults)]) {
      await assertReadoutMatches({ ...model, words }, point);
    }
  });
}

const PINNING = ["a=0.1*lap(a)+b*(0.067+a^2/(1+a^2))-g*a", "b=10*lap(b)-b*(0.067+a^2/(1+a^2))+g*a"];
const ENZYME = ["e=lap(e)+g*c-e*s", "s=2*lap(s)+g*c-e*s", "c=0.1*lap(c)+e*s-g*c"];
const repeated = (flag, values) => values.flatMap((value) => [flag, value]);

for (const [equations, totals] of [
  [PINNING, ["a+b=2.6"]],
  [PINNING, ["a+b=5"]],
  [ENZYME, ["e+c=3e4", "s+c=2e4"]],
]) {
  test(`so does that of a model with the totals ${totals.join(" and ")}`, async () => {
    const words = [...repeated("--equation", equations), ...repeated("--total", totals)];
    const model = await openModel([...words, "--set", "g=1"]);
    for (const g of [1, 0.3, 0.7, 2.2, 2.4, 9]) {
      await assertReadoutMatches({ ...model, words }, { g });
    }
  });
}

test("a total no longer holds once a slider makes its sum leak", async () => {
  const words = repeated("--equation", [PINNING[0], `${PINNING[1]}+leak*(1-b)`]);
  const model = await openModel([
    ...words,
    ...repeated("--set", ["g=1", "leak=0"]),
    "--total=a+b=2.6",
  ]);
  await assertReadoutMatches({ ...model, words }, { g: 1, leak: 0.1 });
});

test("a total follows the slider of its parameter", async () => {
  const words = [...repeated("--equation", PINNING), "--total=a+b=T", "--set=g=1"];
  const model = await openModel([...words, "--set=T=2"]);
  await assertReadoutMatches({ ...model, words }, { T: 2.6 });
});

test("the readout says that a total which comes from the start stays the cell's", async () => {
  const words = [...repeated("--equation", PINNING), ...repeated("--init", ["a=T", "b=1"])];
  const { page } = await openModel([...words, "--set=g=1", "--set=T=2"]);
  assert.doesNotMatch(await page.innerText("#live-stability"), /still the selected cell's/);
  await setChemistry(page, { T: 3 });
  assert.match(await page.innerText("#live-stability"), /still the selected cell's/);
});

test("an oscillating state is also Turing-unstable only if a stationary mode grows", async () => {
  const model = await openModel(["--model", "brusselator"]);
  for (const [Dv, region] of [
    [16, "turing_hopf"],
    [2.1, "hopf"],
  ]) {
    await assertReadoutMatches(model, { a: 3, b: 12, Du: 2, Dv });
    assert.equal((await readReadout(model.page, "#live-stability")).region, region);
  }
});

test("a narrow Turing band is found beside a uniform mode that decays slowly", async () => {
  const { page } = await openModel(["--model", "brusselator"]);
  await setChemistry(page, { a: 3, b: 9.9, Du: 2, Dv: 4 });
  assert.match(await page.innerText("#live-stability"), /Turing-unstable.*0\.102 for q\s=\s1\.03/s);
});

test("Gierer-Meinhardt has one state, and none at the pole v = 0", async () => {
  const { page } = await openModel(["--model", "gierer-meinhardt"]);
  for (const place of ["#live-stability", "#cell-stability"]) {
    const { states } = await readReadout(page, place);
    assert.equal(states.length, 1);
    // With K = 0, u = (a + c) / b.
    assertNear(states[0][1][0], 6.6, TOLERANCE, place);
  }
});

test("Rietkerk's model has its two states, and none at the pole W = -5", async () => {
  const { page } = await openModel(["--model", "rietkerk"]);
  for (const R of [0.1203, 0.1926, 10.17]) {
    await setChemistry(page, { R });
    const { states } = await readReadout(page, "#live-stability");
    // Bare soil has W = 5 R, and vegetation has W = 5.
    const found = states.map(([, [, W]]) => W).sort((a, b) => a - b);
    assert.ok(distance(found, [Math.min(5 * R, 5), Math.max(5 * R, 5)]) < TOLERANCE, `${found}`);
  }
});

test("a negative diffusivity is refused in its box, in the address and on the map", async () => {
  const dir = simulate(`sweep --model brusselator --set b=7,8 --set Du=0,2 ${TINY}`);
  const page = await explore(dir, { fragment: "cell=1&Dv=-1" });
  assert.match(await page.innerText("#address-note"), /no usable value for Dv/);
  const readout = await page.innerText("#live-stability");
  const assertRefused = async () => {
    assert.match(await page.innerText("#refusal"), /ill-posed/);
    assert.equal(await page.innerText("#live-stability"), readout);
    assert.equal(await page.textContent("#live-subject"), "cell 1");
    assert.equal(await page.inputValue("#value-Du"), "2");
  };
  await setChemistry(page, { Du: -3 });
  await assertRefused();
  await page.keyboard.down("Shift");
  await page.mouse.click(...(await mapScale(page))(7, -0.55));
  await page.keyboard.up("Shift");
  await assertRefused();
  assert.equal(await page.getAttribute("#slider-Du", "min"), "0");
  await setChemistry(page, { b: -1 });
  assert.equal(await page.inputValue("#value-b"), "-1");
  assert.ok(await page.isHidden("#refusal"));
});

test("a model that depends on time has a theory only once the time is frozen", async () => {
  const words = ["--equation", "u=lap(u)+(t-2)*u-u^3"];
  const { page } = await openModel(words);
  assert.match(await page.innerText("#live-stability"), /depend on time.*--set\st=VALUE/s);
  await assertReadoutMatches({ ...(await openModel([...words, "--set=t=1"])), words }, { t: 3 });
});

test("the term of highest order decides whether a value is refused", async () => {
  const { page } = await openModel(["--model", "cahn-hilliard"]);
  for (const [kappa, m, isRefused] of [
    [0.01, 0, false],
    [-1, 0, true],
    [0, 0, true],
    [0, 0.8, false],
  ]) {
    await setChemistry(page, { kappa: 1, m });
    await setChemistry(page, { kappa });
    assert.equal(await page.isVisible("#refusal"), isRefused, `kappa = ${kappa}, m = ${m}`);
    const run = () =>
      feedkill(...`stability --model cahn-hilliard --set kappa=${kappa} --set m=${m}`.split(" "));
    if (isRefused) assert.throws(run, /ill-posed/);
    else run();
  }
});

test("cross-diffusion, and diffusion that varies in space, are refused where the program does", async () => {
  const equations = ["u=(1-s*x/Lx)*lap(u)+c*lap(v)-u", "v=lap(v)+0.5*lap(u)-v"];
  const words = [...equations.flatMap((equation) => ["--equation", equation]), "--length", "8"];
  const { page } = await openModel([...words, "--set", "s=0", "--set", "c=0"]);
  for (const [name, value, isRefused] of [
    ["c", -4, false],
    ["c", 2.5, true],
    ["s", -2, false],
    ["s", 1.5, true],
  ]) {
    await setChemistry(page, { s: 0, c: 0 });
    await setChemistry(page, { [name]: value });
    assert.equal(await page.isVisible("#refusal"), isRefused, `${name} = ${value}`);
    const flags = Object.entries({ s: 0, c: 0, [name]: value }).map(
      (it) => `--set=${it.join("=")}`,
    );
    const run = () => simulate(`sweep ${TINY}`, ...words, ...flags);
    if (isRefused) assert.throws(run, /ill-posed/);
    else run();
  }
});
