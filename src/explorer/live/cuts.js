// This file packs a shape into the two textures that the shaders read.

/* global CUTS, STEPS */
/* exported shapeTextures */

/** A cut takes this many texels, and a row of the texture holds this many cuts. The step shader agrees. */
const CUT_TABLE = { texels: 5, row: 256 };
/** The share of a cell that lies inside is sampled at this many places a side. */
const COVERAGE_SAMPLES = 8;

/** Returns the share of a point's cell that lies inside, from which the outline is drawn. @param {Rim} rim @param {number} point */
function coverageOf(rim, point) {
  const [x, y] = rim.centre(point);
  const shift = (/** @type {number} */ index) => (index + 0.5) / COVERAGE_SAMPLES - 0.5;
  let count = 0;
  for (let at = 0; at < COVERAGE_SAMPLES ** 2; at++) {
    const [column, row] = [at % COVERAGE_SAMPLES, Math.floor(at / COVERAGE_SAMPLES)];
    count += Number(rim.holds([x + shift(column), y + shift(row)]));
  }
  return count / COVERAGE_SAMPLES ** 2;
}

/**
 * The first texture has, for each point, the column and the row of the nearest point inside, the share
 * of its cell that is inside, and the number of its cut. The second is the table of the cuts.
 * @param {Rim} rim @returns {{size: Point, texels: Float32Array}[]}
 */
function shapeTextures(rim) {
  const { grid, region } = rim;
  const points = new Float32Array(4 * region.inside.length);
  region.nearest.forEach((from, point) => {
    const inside = region.inside[point];
    points.set([from % grid.nx, Math.floor(from / grid.nx), inside, inside], 4 * point);
  });
  const [cuts, crossed] = [[...CUTS], new Set(rim.cuts.keys())];
  for (const [point, cut] of rim.cuts) {
    points[4 * point + 3] = cuts.push(cut) - 1;
    for (const step of STEPS) {
      if (region.isClosed(point, step)) crossed.add(region.beside(point, step));
    }
  }
  for (const point of crossed) points[4 * point + 2] = coverageOf(rim, point);

  const rows = Math.ceil(cuts.length / CUT_TABLE.row);
  const table = new Float32Array(4 * CUT_TABLE.texels * CUT_TABLE.row * rows);
  cuts.forEach(({ open, face, conductance, tilt, area, normal, offset, distance, inside }, at) => {
    const numbers = [open, face, conductance, tilt, area, normal, offset, distance, inside];
    table.set(numbers.flat(), 4 * CUT_TABLE.texels * at);
  });
  return [
    { size: [grid.nx, grid.ny], texels: points },
    { size: [CUT_TABLE.texels * CUT_TABLE.row, rows], texels: table },
  ];
}
