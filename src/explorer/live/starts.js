// This file makes the initial conditions. They have the same random numbers as the program's, so
// the live view begins from exactly the field that the cell began from.

/* global FORMULAS, MODEL, PROFILE, RUN, baseState, bytesOf, centreOf, drawNucleus, gridOfLeg,
   liveGrid, resampled, rimOn, startRandom, sweptSetting, totalFactors, totalsAt, uniformStates */
/* exported STARTS, backgroundOf, fieldWithoutNoise, firstField, isRandomStart, nucleusOf */

const USUAL_NOISE = 0.01;

/** The page can make these starts. It uses the first in place of any that it cannot make. */
const STARTS = [
  ...Object.keys(RUN.named_starts),
  ...(FORMULAS.starts.some(Boolean) || RUN.spec.start.includes("init") ? ["init"] : []),
  ...(RUN.spec.start.includes("search") ? ["search"] : []),
  ...(RUN.spec.start.some(isNoise) ? ["noise"] : (PROFILE.generalStarts ?? ["noise"])),
  ...Object.keys(RUN.stored_starts),
];

/** The search is the noise start, except in a cell for which it found another. @param {string} start */
function isNoise(start) {
  return start === "noise" || start === "search";
}

/** Returns what the search found for the selected cell, if the live view begins from that. @param {Pick<Store, "table" | "state">} store */
function nucleusOf({ table, state }) {
  return state.start === "search" ? table.scales[state.row].nucleus : null;
}

/** @param {State} state */
function noiseOf({ start, values }) {
  const given = sweptSetting(values, "noise") ?? RUN.spec.noise;
  return Number(given ?? RUN.named_starts[start]?.noise ?? (isNoise(start) ? USUAL_NOISE : 0));
}

/** Tells whether the replicates of a start differ from each other. @param {State} state */
function isRandomStart(state) {
  const { start } = state;
  const draws = start === "init" && /inputs\.(uniform|normal)/.test(String(FORMULAS.starts));
  return noiseOf(state) > 0 || draws || RUN.named_starts[start]?.has_random_shapes;
}

/** Returns the selected cell's background values, unless the sliders have moved the base state. @param {CellTable} table @param {Pick<State, "row" | "values">} state @param {Grid} grid */
function backgroundOf(table, { row, values }, grid) {
  const scales = table.scales[row];
  if (String(values) === String(table.values(row))) return scales.background;
  const inputs = centreOf(values, grid);
  const states = uniformStates(inputs, scales.states, totalsAt(inputs, scales));
  return baseState(states)?.values ?? scales.levels;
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
 * Multiplicative noise would swamp a species that has an offset, so its noise is made a fraction of
 * its span.
 * @param {Float64Array[]} field @param {Float64Array[]} clean The field before the noise.
 * @param {Scales} scales
 */
function fitNoiseToSpans(field, clean, { levels, spans }) {
  field.forEach((values, species) => {
    if (spans[species] === levels[species]) return;
    const before = clean[species];
    values.set(before.map((base, at) => base && base + (values[at] / base - 1) * spans[species]));
  });
}

/**
 * Multiplicative noise leaves a zero species at zero, so such a species gets additive noise. So does
 * one whose mean is small, in equations of higher order.
 * @param {Float64Array[]} field @param {Scales} scales @param {number} noise @param {Random} random
 */
function addNoiseToZeros(field, { levels, signed }, noise, random) {
  field.forEach((values, species) => {
    const isSmall = MODEL.order > 2 && Math.abs(values[0]) < levels[species] / 2;
    if (values[0] !== 0 && !isSmall) return;
    values.set(values.map((it) => it + levels[species] * random(signed ? -noise : 0, noise)));
  });
}

/**
 * Scales a start so that it has the totals that were given. A species with an `--init` is left as it
 * is, unless the others cannot make up the totals.
 * @param {Float64Array[]} field @param {Store} store @param {Region | undefined} region
 */
function scaleToTotals(field, { table, state: { row, values, start } }, region) {
  const totals = totalsAt(centreOf(values, table.grid(row, values)), table.scales[row]);
  const inside = field.map((species) => region?.select(species) ?? species);
  const isFree = FORMULAS.starts.map((formula) => start !== "init" || !formula);
  const factors =
    totalFactors(inside, totals, isFree) ?? totalFactors(inside, totals, isFree.fill(true));
  factors?.forEach((factor, at) =>
    field[at].set(field[at].map((it) => it + factor * Math.abs(it))),
  );
}

/**
 * `field` has a view of `all` for each species, and `random` goes on to give the noise.
 * @param {Pick<Store, "table" | "state">} store
 */
function fieldWithoutNoise({ table, state }) {
  const { start, values, row } = state;
  const grid = liveGrid({ table, state });
  const random = startRandom(BigInt(state.seed), BigInt(state.replicate));
  const points = grid.nx * grid.ny;
  const all = new Float64Array(MODEL.species.length * points);
  const field = MODEL.species.map((_, at) => all.subarray(at * points, (at + 1) * points));
  const nucleus = nucleusOf({ table, state });
  if (nucleus) drawNucleus(field, nucleus, grid);
  else if (isNoise(start) || start === "init") {
    backgroundOf(table, state, grid).forEach((value, species) => field[species].fill(value));
    if (start === "init") drawInit(field, values, grid, random);
  } else if (start in RUN.stored_starts) {
    // A domain that grows fast can begin on a finer mesh than its first, which a stored start has.
    const stored = new Float32Array(bytesOf(RUN.stored_starts[start]).buffer);
    const [own, count] = [gridOfLeg(grid, 0), stored.length / field.length];
    const each = field.map((_, at) => stored.subarray(at * count, (at + 1) * count));
    resampled(each, own, grid).forEach((species, at) => field[at].set(species));
  } else {
    // The shapes follow the cell's own diffusion length, and not the sliders'.
    const size = Number(RUN.start_size) * (table.startScales[row] ?? 1);
    PROFILE.drawStart?.(start, { field, grid, values, size, random });
  }
  return { all, field, random };
}

/** @param {Store} store @returns {Field} */
function firstField(store) {
  const { table, state } = store;
  const { all, field, random } = fieldWithoutNoise(store);
  const region = rimOn(liveGrid(store), state.values)?.region;
  if (state.start in RUN.named_starts || nucleusOf(store)?.structure) region?.recentre(field);
  if (table.number("precision", state.row) === 32) all.set(Float32Array.from(all));
  const [noise, scales] = [noiseOf(state), table.scales[state.row]];
  const clean = field.map((values) => values.slice());
  if (noise > 0) all.set(all.map((value) => value * (1 + random(-noise, noise))));
  if (isNoise(state.start)) {
    fitNoiseToSpans(field, clean, scales);
    if (!nucleusOf(store)?.structure) addNoiseToZeros(field, scales, noise, random);
  }
  region?.extend(field);
  if (RUN.spec.total && scales) scaleToTotals(field, store, region);
  return field.map((species) => Float32Array.from(species));
}
