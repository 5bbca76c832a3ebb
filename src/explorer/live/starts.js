// This file makes the initial conditions. They have the same random numbers as the program's, so
// the live view begins from exactly the field that the cell began from.

/* global FORMULAS, MODEL, PROFILE, RUN, baseState, bytesOf, centreOf, liveGrid, startRandom,
   uniformStates */
/* exported STARTS, fieldWithoutNoise, firstField, isRandomStart */

const USUAL_NOISE = 0.01;

/** The page can make these starts. It uses the first in place of any that it cannot make. */
const STARTS = [
  ...Object.keys(RUN.named_starts),
  ...(FORMULAS.starts.some(Boolean) || RUN.spec.start.includes("init") ? ["init"] : []),
  ...(RUN.spec.start.includes("noise") ? ["noise"] : (PROFILE.generalStarts ?? ["noise"])),
  ...Object.keys(RUN.stored_starts),
];

/** @param {string} start */
function noiseOf(start) {
  return RUN.spec.noise ?? RUN.named_starts[start]?.noise ?? (start === "noise" ? USUAL_NOISE : 0);
}

/** Tells whether the replicates of a start differ from each other. @param {string} start */
function isRandomStart(start) {
  const draws = start === "init" && /inputs\.(uniform|normal)/.test(String(FORMULAS.starts));
  return noiseOf(start) > 0 || draws || RUN.named_starts[start]?.has_random_shapes;
}

/** Returns the selected cell's background values, unless the sliders have moved the base state. @param {CellTable} table @param {State} state @param {Grid} grid */
function backgroundOf(table, { row, values }, grid) {
  const scales = table.scales[row];
  if (String(values) === String(table.values(row))) return scales.background;
  return baseState(uniformStates(centreOf(values, grid), scales.states))?.values ?? scales.levels;
}

/** @param {Float64Array[]} field @param {number[]} values @param {Grid} grid @param {Random} random */
function drawInit(field, values, grid, random) {
  const inputs = {
    ...centreOf(values, grid),
    uniform: () => random(0, 1),
    normal: () => Math.sqrt(-2 * Math.log(random(1, 0))) * Math.cos(random(0, 2 * Math.PI)),
  };
  FORMULAS.starts.forEach((formula, species) => {
    for (let point = 0; formula && point < grid.nx * grid.ny; point++) {
      const place = [point % grid.nx, Math.floor(point / grid.nx), 0];
      inputs.position = place.map((index) => (index + 0.5) * grid.dx);
      [field[species][point]] = formula(inputs);
    }
  });
}

/**
 * Noise that only multiplies would never move a species off zero, and would swamp one that has an offset.
 * @param {Float64Array[]} field @param {number[]} background @param {Scales} scales @param {Random} random
 */
function fitNoise(field, background, { levels, spans, signed }, random) {
  const noise = noiseOf("noise");
  field.forEach((values, species) => {
    const [base, span] = [background[species], spans[species]];
    if (base === 0) values.set(values.map(() => span * random(signed ? -noise : 0, noise)));
    else if (span !== levels[species]) {
      values.set(values.map((value) => base + (value / base - 1) * span));
    }
  });
}

/**
 * `field` has a view of `all` for each species, and `random` goes on to give the noise.
 * @param {Store} store
 */
function fieldWithoutNoise({ table, state }) {
  const { start, values, row } = state;
  const grid = liveGrid({ table, state });
  const random = startRandom(BigInt(state.seed), BigInt(state.replicate));
  const points = grid.nx * grid.ny;
  const all = new Float64Array(MODEL.species.length * points);
  const field = MODEL.species.map((_, at) => all.subarray(at * points, (at + 1) * points));
  const background = start === "noise" || start === "init" ? backgroundOf(table, state, grid) : [];
  background.forEach((value, species) => field[species].fill(value));
  if (start === "init") drawInit(field, values, grid, random);
  else if (start in RUN.stored_starts) {
    all.set(new Float32Array(bytesOf(RUN.stored_starts[start]).buffer));
  } else if (start !== "noise") {
    // The shapes follow the cell's own diffusion length, and not the sliders'.
    const size = Number(RUN.start_size) * (table.startScales[row] ?? 1);
    PROFILE.drawStart?.(start, { field, grid, values, size, random });
  }
  return { all, field, background, random };
}

/** @param {Store} store @returns {Field} */
function firstField(store) {
  const { table, state } = store;
  const { all, field, background, random } = fieldWithoutNoise(store);
  if (table.number("precision", state.row) === 32) all.set(Float32Array.from(all));
  const noise = noiseOf(state.start);
  if (noise > 0) all.set(all.map((value) => value * (1 + random(-noise, noise))));
  if (state.start === "noise") fitNoise(field, background, table.scales[state.row], random);
  return field.map((species) => Float32Array.from(species));
}
