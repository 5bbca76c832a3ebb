// A growing domain is solved in the coordinates of t = 0, on meshes that double from leg to leg of
// the run. This file follows src/model/growth.rs and src/spec/automatic/growth.rs.

/* global FORMULAS, RUN, clamped */
/* exported GROWS, greatestSize, gridOfLeg, legsOf, refinedField, resampled, sizeAt */

const GROWS = FORMULAS.growth !== null;
/** The greatest size is looked for at this many times after the start. */
const SIZE_SAMPLES = 256;

/** Returns the factor s by which every length has grown. @param {number[]} parameters @param {number} time */
function sizeAt(parameters, time) {
  return FORMULAS.growth?.({ parameters, time, species: [], position: [], sides: [] })[0] ?? 1;
}

/** @param {number[]} parameters @param {number} duration */
function greatestSize(parameters, duration) {
  const sizes = Array.from({ length: SIZE_SAMPLES }, (_, at) =>
    sizeAt(parameters, (duration * (at + 1)) / SIZE_SAMPLES),
  );
  return Math.max(1, ...sizes.filter(Number.isFinite));
}

/**
 * Returns the time at which each leg of a cell ends, and how often its mesh has doubled. A domain
 * that does not grow has one endless leg.
 * @param {CellTable} table @param {number} row
 */
function legsOf(table, row) {
  if (!GROWS) return [{ end: Infinity, refinements: 0 }];
  const time = table.number("time", row) || Number(RUN.spec.time) || 0;
  return table.legs[row].map(({ intervals, refinements }) => ({
    end: intervals * time,
    refinements,
  }));
}

/** Returns a cell's `grid` with the mesh of a leg, whose first mesh has doubled this often. @param {Grid} grid @param {number} refinements @returns {Grid} */
function gridOfLeg(grid, refinements) {
  if (!RUN.spec.first_size) return grid;
  const first = RUN.spec.first_size.split("x").map(Number);
  const [nx, ny] = first.map((points) => (points > 1 ? points << refinements : 1));
  return { ...grid, nx, ny, dx: (grid.dx * grid.nx) / (first[0] << refinements) };
}

/**
 * Interpolates a field linearly from one mesh of a box onto another.
 * @param {Field} field @param {Pick<Grid, "nx" | "ny">} from @param {Pick<Grid, "nx" | "ny">} to
 * @returns {Field}
 */
function resampled(field, from, to) {
  /** @type {(index: number, count: number, old: number, at: (index: number) => number) => number} */
  const blend = (index, count, old, at) => {
    const place = clamped(((index + 0.5) * old) / count - 0.5, 0, old - 1);
    const before = at(Math.floor(place));
    return before + (place % 1) * (at(Math.ceil(place)) - before);
  };
  return field.map((values) =>
    new Float32Array(to.nx * to.ny).map((_, point) =>
      blend(point % to.nx, to.nx, from.nx, (x) =>
        blend(Math.floor(point / to.nx), to.ny, from.ny, (y) => values[y * from.nx + x]),
      ),
    ),
  );
}

/**
 * Moves a field to the mesh of the next leg. That cuts a shape differently, so there each species is
 * scaled to keep its mean.
 * @param {Field} field @param {Grid[]} grids The old and the new.
 * @param {(Region | undefined)[]} regions The same of a shape.
 */
function refinedField(field, [from, to], [before, after]) {
  const fine = resampled(field, from, to);
  if (!before || !after) return fine;
  const mean = (/** @type {Region} */ region, /** @type {Float32Array} */ values) => {
    const inside = region.select(Float64Array.from(values));
    return inside.reduce((sum, value) => sum + value, 0) / inside.length;
  };
  return fine.map((values, at) => {
    const size = mean(after, values.map(Math.abs));
    const factor = size && (mean(before, field[at]) - mean(after, values)) / size;
    return values.map((value) => value + factor * Math.abs(value));
  });
}
