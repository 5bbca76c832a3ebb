// These are Gray-Scott's built-in starts. The tests compare them with the program's.

/* global RUN, blueValues */
/* exported ARRANGEMENTS, arrange */

const DROPS = 12;
const RECTANGLES = 25;
/** Scattered squares are on average this many sides of the `square` start apart. */
const SCATTER_SPACING = 1.5;

/**
 * @typedef {object} Easel
 * @property {number} width
 * @property {number} height
 * @property {number} points
 * @property {number} squareSide The side of the `square` start, which sizes the other shapes.
 * @property {Random} random
 * @property {() => Point} anywhere
 * @property {(centre: Point, level: Point, inside: (x: number, y: number) => boolean) => void}
 *   paint Sets to `level` the points whose distances from `centre` along x and y satisfy `inside`.
 */

/** @param {Easel} easel */
function drawRectangles({ width, height, random, anywhere, paint }) {
  for (let count = 0; count < RECTANGLES; count++) {
    const centre = anywhere();
    const [halfWidth, halfHeight] = [width, height].map((side) => (side * random(0.025, 0.16)) / 2);
    const [u, v] = [random(0, 1), random(0, 0.6)];
    paint(centre, [u, random(0, 1) < 0.3 ? 0 : v], (x, y) => x < halfWidth && y < halfHeight);
  }
}

/**
 * An arrangement that is `fixed` has nothing random in it, apart from its noise.
 * @type {Record<string, {noise: number, onBlue?: boolean, fixed?: boolean, draw?: (easel: Easel) => void}>}
 */
const ARRANGEMENTS = {
  square: {
    noise: 0.01,
    fixed: true,
    draw({ width, height, squareSide, paint }) {
      paint([width / 2, height / 2], [0.5, 0.25], (x, y) => Math.max(x, y) < squareSide / 2);
    },
  },
  drops: {
    noise: 0,
    draw({ squareSide, anywhere, paint }) {
      for (let count = 0; count < DROPS; count++) {
        paint(anywhere(), [0.5, 0.5], (x, y) => x * x + y * y < (squareSide / 5) ** 2);
      }
    },
  },
  rectangles: { noise: 0, draw: drawRectangles },
  "rectangles-blue": { noise: 0, onBlue: true, draw: drawRectangles },
  "blue-noise": { noise: 0.01, onBlue: true, fixed: true },
  scatter: {
    noise: 0.01,
    draw({ width, height, points, squareSide, random, anywhere, paint }) {
      const [across, up] = [width, height].map((side) =>
        Math.max(side / (SCATTER_SPACING * squareSide), 1),
      );
      for (let count = Math.min(Math.floor(across * up), points); count > 0; count--) {
        const centre = anywhere();
        const halfSide = squareSide * random(0.2, 0.5);
        paint(centre, [0.5, 0.25], (x, y) => Math.max(x, y) < halfSide);
      }
    },
  },
};

/**
 * @param {Float64Array[]} field
 * @param {Grid} grid
 * @param {number} squareSide
 * @param {Random} random
 * @returns {Easel}
 */
function easelOf(field, { nx, ny, dx, boundary }, squareSide, random) {
  const [width, height] = [nx * dx, ny * dx];
  /** @param {number} length @param {number} centre */
  const distances = (length, centre) =>
    Array.from({ length }, (_, index) => {
      if (length === 1) return 0;
      const direct = Math.abs((index + 0.5) * dx - centre);
      return boundary === "periodic" ? Math.min(direct, length * dx - direct) : direct;
    });
  return {
    width,
    height,
    points: nx * ny,
    squareSide,
    random,
    anywhere: () => [random(0, width), random(0, height)],
    paint(centre, level, inside) {
      const alongX = distances(nx, centre[0]);
      distances(ny, centre[1]).forEach((y, row) => {
        if (!inside(0, y)) return;
        alongX.forEach((x, column) => {
          if (inside(x, y)) [field[0][row * nx + column], field[1][row * nx + column]] = level;
        });
      });
    },
  };
}

/**
 * @param {Float64Array[]} field
 * @param {string} name
 * @param {Rates} rates
 * @param {Grid} grid
 * @param {number} cellDv The selected cell's own Dv, by which the run may have sized its starts.
 * @param {Random} random
 */
function arrange(field, name, rates, grid, cellDv, random) {
  const { onBlue, draw } = ARRANGEMENTS[name];
  const background = onBlue ? (blueValues(rates) ?? [0.5, 2 * (rates.F + rates.k)]) : [1, 0];
  field.forEach((values, species) => values.fill(background[species]));
  const scale = new Map(RUN.start_scales).get(cellDv) ?? 1;
  draw?.(easelOf(field, grid, Number(RUN.square_side) * scale, random));
}
