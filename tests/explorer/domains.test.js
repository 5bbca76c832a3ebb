// Conditions for each wall, shapes, growth, and the length, the time and the noise as axes of a map.

import assert from "node:assert/strict";
import { test } from "node:test";
import { crc32, deflateSync } from "node:zlib";
import {
  MAIN,
  explore,
  liveField,
  mapColour,
  mapScale,
  openPage,
  saved,
  setChemistry,
} from "./browser.js";
import { distance, pageData, rerun, scratchFile, simulate, storedField } from "./runs.js";

const TOLERANCE = 1e-4;
const EULER = "--scheme euler --precision 32 --no-early-stop";
const STEPS = `${EULER} --dt 0.005 --time 0.5`;
const walls = (...each) => each.map((it) => `--wall ${it}`).join(" ");

/** These have no symmetry, so that every wall tells. */
const WAVE = "sin(0.9*x+0.05*y^2+1)*cos(0.6*y+0.2*x)";
const ONE = `--init u=0.3+0.6*${WAVE}`;
const TWO = `--init u=max(0,${WAVE}) --init v=1+0.5*cos(x+0.7*y)`;
const DRIFT = `--equation u=lap(u)+0.7*d_dx(u)-0.4*d_dy(u)+v-u --equation v=2*lap(v)-u*v ${TWO}`;
const HEAT = `--equation u=lap(u)-0.1*u ${ONE}`;
const FOURTH = `--equation u=-0.3*lap(lap(u))-0.1*u ${ONE}`;
const PLANE = "--size 21x14 --length 21";
const RING = "--shape min(6.6-sqrt((x-10)^2+(y-7)^2),sqrt((x-10.4)^2+(y-7)^2)-2.2)";

/** Writes a grey PNG that is white where `isInside(x, y)`. Returns its path. */
function maskFile(width, height, isInside) {
  const word = (number) => Buffer.from(Uint32Array.of(number).buffer).reverse();
  const chunk = (name, bytes) => {
    const body = Buffer.concat([Buffer.from(name), bytes]);
    return [word(bytes.length), body, word(crc32(body))];
  };
  // Each row begins with the number of its filter, which is 0.
  const rows = Buffer.alloc((width + 1) * height).map((_, at) => {
    const [x, y] = [(at % (width + 1)) - 1, Math.floor(at / (width + 1))];
    return x >= 0 && isInside(x, y) ? 255 : 0;
  });
  const header = Buffer.concat([word(width), word(height), Buffer.of(8, 0, 0, 0, 0)]);
  const chunks = [
    ["IHDR", header],
    ["IDAT", deflateSync(rows)],
    ["IEND", Buffer.of()],
  ];
  const signature = Buffer.from("\x89PNG\r\n\x1a\n", "latin1");
  return scratchFile(".png", Buffer.concat([signature, ...chunks.flatMap((it) => chunk(...it))]));
}
const BLOT = maskFile(
  50,
  40,
  (x, y) => Math.hypot(x - 22, y - 24) < 15 || (x > 20 && y > 4 && y < 16),
);

/** Reads a final field of the run `from`, which has the species of the explored run `dir`. */
const recorded = (dir, cell = 0, from = dir) =>
  storedField(from, cell, pageData(dir).model.species);

/** Returns the largest difference inside a shape, or NaN if the fields are not NaN at the same points. */
function distanceInside(one, other) {
  const isOutside = (at) => Number.isNaN(one[at]) && Number.isNaN(other[at]);
  return distance(...[one, other].map((field) => field.filter((_, at) => !isOutside(at))));
}

async function stepTo(page, time) {
  for (let frames = 0; Number(await page.textContent("#live-time")) < time * 0.9999; frames++) {
    assert.ok(frames < 20, "the step is needlessly short");
    await page.click("#step");
  }
}

/** Returns the share of the live view's picture that the domain fills, in its top or its middle row. */
async function filledShare(page, height) {
  const bytes = [...(await saved(page, "#save-picture"))];
  return page.evaluate(
    async ([png, share]) => {
      const picture = await createImageBitmap(new Blob([Uint8Array.from(png)]));
      const pen = new OffscreenCanvas(picture.width, 1).getContext("2d");
      pen.drawImage(picture, 0, -Math.round((1 - share) * picture.height));
      const pixels = new Uint32Array(pen.getImageData(0, 0, picture.width, 1).data.buffer);
      const ground = 0xff1c1614;
      return pixels.filter((pixel) => pixel !== ground).length / pixels.length;
    },
    [bytes, height],
  );
}

for (const [kind, line, options = {}] of [
  ["a channel", `${DRIFT} ${PLANE} --boundary dirichlet,periodic`],
  [
    "a channel of fourth order",
    `--model cahn-hilliard ${ONE} ${PLANE} --boundary neumann,dirichlet`,
  ],
  [
    "another condition at each side",
    `${DRIFT} ${PLANE} --boundary dirichlet ${walls("u@left=sin(5*t+y)", "u@right=flux(v-2*u)", "v@top=flux(0.1*x)", "d_dn(u)@bottom=0.5")}`,
    MAIN,
  ],
  ["a line along y", `${HEAT} --size 1x30 --length 1 ${walls("u@bottom=2", "u@top=flux(-u)")}`],
  ["clamped walls", `${FOURTH} ${PLANE} ${walls("u=0.2", "d_dn(u)=0")}`],
  ["a closed disc", `${DRIFT} ${PLANE} --shape disc`],
  ["a fixed rim", `${DRIFT} ${PLANE} ${RING} --boundary dirichlet --wall u=0.1*x`, MAIN],
  ["a rim with a flux", `${DRIFT} ${PLANE} ${RING} ${walls("u@rim=flux(0.1*y-2*u)", "d_dn(v)=1")}`],
  ["taxis in a shape", `--model keller-segel ${TWO} ${PLANE} ${RING}`],
  ["fourth order in a shape", `--model cahn-hilliard ${ONE} ${PLANE} ${RING}`],
  ["a periodic obstacle", `${HEAT} ${PLANE} --shape sqrt((x-2)^2+(y-3)^2)-3.9 --boundary periodic`],
  ["a picture", `${HEAT} ${PLANE} --shape ${BLOT} --wall u@rim=flux(1)`],
  ["a growing line", `${HEAT} --size 16x1 --length 16 --boundary neumann --growth exp(3*t)`, MAIN],
  ["a growing disc", `${DRIFT} ${PLANE} --shape disc --wall u=flux(0.1*x) --growth 1+4*t`],
  ["a shrinking box", `${HEAT} ${PLANE} --growth 1-t`],
]) {
  test(`the live view matches the program with ${kind}`, options, async (context) => {
    const dir = simulate(`sweep ${line} ${STEPS}`);
    const page = await explore(dir, { fragment: "speed=50" });
    await stepTo(page, 0.5);
    const error = distanceInside(await liveField(page), recorded(dir));
    context.diagnostic(`largest difference ${error.toExponential(1)}`);
    assert.ok(error < TOLERANCE, `the fields differ by ${error}`);
    const again = rerun(await page.textContent("#command"));
    assert.equal(distanceInside(recorded(dir, 0, again), recorded(dir)), 0);
  });
}

for (const [kind, line] of [
  [
    "a square that moves out of a hole",
    `--feed 0.04 --kill 0.06 --size 40 --length 0.4 --start square --shape abs(x-0.2)+abs(y-0.21)-0.12`,
  ],
  ["totals over the inside", `--model min-proteins --size 20 --shape disc --seed 9`],
]) {
  test(`the start is the program's with ${kind}`, async () => {
    const dir = simulate(`sweep ${line} --time 0 --precision 32`);
    assert.ok(distanceInside(await liveField(await explore(dir)), recorded(dir)) < 1e-6);
  });
}

for (const [kind, line] of [
  ["a fixed rim", `${HEAT} ${PLANE} ${RING} --wall u=1`],
  ["a fast exchange at the rim", `${HEAT} ${PLANE} ${RING} --wall u=flux(1000*(1-u))`],
  ["a clamped rim", `${FOURTH} ${PLANE} ${RING} ${walls("u=0.2", "d_dn(u)=0")}`],
  ["a domain that shrinks", `${HEAT} ${PLANE} --growth 1-0.08*t`],
]) {
  test(`a cell of adaptive steps gets a stable step with ${kind}`, async () => {
    const page = await explore(simulate(`sweep ${line} --time 10`), { fragment: "speed=500" });
    await page.click("#step");
    const field = (await liveField(page)).filter(Number.isFinite);
    assert.ok(field.length > 0 && field.every((value) => Math.abs(value) < 10));
  });
}

test("a shape follows its slider, is cut out of the pictures, and cannot be emptied", async () => {
  const shape = "--shape R-sqrt((x-8)^2+(y-8)^2) --size 16 --length 16";
  const dir = simulate(`sweep ${HEAT} ${shape} --set R=4,7 --noise 0,0.1 ${STEPS}`);
  const page = await explore(dir, { fragment: "cell=0&across=R&up=noise" });
  const scale = await mapScale(page);
  // These places are equally far from the middles of the two tiles.
  const isBlank = async (R) => String(await mapColour(page, scale(R, 0))) === "255,255,255,255";
  assert.deepEqual([await isBlank(5), await isBlank(6)], [true, false]);

  assert.ok(Math.abs((await filledShare(page, 0.5)) - 8 / 16) < 0.02);
  const before = (await liveField(page)).filter(Number.isFinite);
  await setChemistry(page, { R: 7 });
  assert.ok(Math.abs((await filledShare(page, 0.5)) - 14 / 16) < 0.02);
  const after = (await liveField(page)).filter(Number.isFinite);
  assert.ok(after.length > before.length && after.every((value) => before.includes(value)));
  await setChemistry(page, { R: 0.1 });
  assert.match(await page.textContent("#refusal"), /No point of the mesh/);
});

test("a growing line has its true size, takes paint there, and pauses at its end", async () => {
  const line = "sweep --equation u=0.01*lap(u) --init u=1+0.1*x --size 16x1 --length 16";
  const dir = simulate(`${line} --boundary neumann --growth 1+6*t ${STEPS}`);
  const page = await explore(dir, { fragment: "speed=50&brush=1" });
  assert.ok(Math.abs((await filledShare(page, 0.98)) - 1 / 4) < 0.01);
  const [before, { width }] = [
    await liveField(page),
    await page.locator("#live-field").boundingBox(),
  ];
  await page.click("#live-field", { position: { x: (width * 12.5) / 64, y: 10 } });
  const painted = await liveField(page);
  assert.deepEqual(
    [3, 12].map((at) => painted[at] !== before[at]),
    [false, true],
  );

  await page.click("#pause");
  await page.locator("#pause", { hasText: "Play" }).waitFor();
  assert.equal(await page.textContent("#live-time"), "0.5");
  assert.match(await page.textContent("#growth-note"), /The length is 64,/);
  assert.ok((await filledShare(page, 0.98)) > 0.99);
});

test("the length, the time and the noise are axes, and each cell has its own", MAIN, async () => {
  const axes = "--length 12,16 --time 0.25,0.5 --noise 0,0.2";
  const dir = simulate(`sweep ${HEAT} --size 12 --boundary neumann ${axes} ${EULER} --dt 0.005`);
  const page = await explore(dir, { fragment: "cell=6&speed=50" });
  assert.match(await page.textContent("#run-facts"), /length 12–16 .* to t = 0.25–0.5/);
  const { rows } = pageData(dir);
  for (const cell of [1, 6]) {
    const own = await openPage(dir, { fragment: `cell=${cell}&speed=50` });
    await stepTo(own, rows[cell].time);
    assert.ok(distance(await liveField(own), recorded(dir, cell)) < TOLERANCE);
    const again = rerun(await own.textContent("#command"));
    assert.equal(distance(recorded(dir, 0, again), recorded(dir, cell)), 0);
  }

  const other = rows.find(({ length, time, noise }) => length === 12 && time === 0.5 && noise > 0);
  await setChemistry(page, { length: 12, noise: 0.2 });
  await page.click("#reset");
  await stepTo(page, 0.5);
  assert.ok(distance(await liveField(page), recorded(dir, other.cell)) < 0.02);
  await setChemistry(page, { length: 0 });
  assert.match(await page.textContent("#refusal"), /must be positive/);
});

test("the command names the mesh that a cell of a swept length chose", async () => {
  const dir = simulate("sweep --model schnakenberg --length 20,40 --time 1 --start noise");
  const again = rerun(await (await explore(dir, { fragment: "cell=0" })).textContent("#command"));
  await explore(again);
  const [first, second] = [dir, again].map((run) => pageData(run).rows[0]);
  assert.deepEqual([second.nx, second.u_std], [first.nx, first.u_std]);
});
