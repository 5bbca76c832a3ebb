// First fields. They mirror src/model/start.rs down to its random numbers, so that the live view
// begins from the very field that the cell began from.

/* global RUN, blueState, bytesOf */
/* exported STARTS, firstField, isRandomStart */

/** @typedef {(low: number, high: number) => number} Random */

const DROPS = 12;
const RECTANGLES = 25;
/** The mean distance between scattered squares, in sides of the `square` start. */
const SCATTER_SPACING = 1.5;

/**
 * The ChaCha8 stream whose key is the seed and the replicate.
 * @param {bigint} seed
 * @param {bigint} replicate
 * @returns {Random}
 */
function startRandom(seed, replicate) {
  const input = new Uint32Array(16);
  input.set(new Uint32Array(new TextEncoder().encode("expand 32-byte k").buffer));
  input.set(new Uint32Array(BigUint64Array.of(seed, replicate).buffer), 4);
  const block = new Uint32Array(16);
  /** @param {number} sum @param {number} term @param {number} target @param {number} turn */
  const mix = (sum, term, target, turn) => {
    block[sum] += block[term];
    const word = block[target] ^ block[sum];
    block[target] = (word << turn) | (word >>> (32 - turn));
  };
  const refill = () => {
    block.set(input);
    for (let round = 0; round < 8; round++) {
      const slant = round % 2;
      for (let a = 0; a < 4; a++) {
        const b = 4 + ((a + slant) % 4);
        const c = 8 + ((a + 2 * slant) % 4);
        const d = 12 + ((a + 3 * slant) % 4);
        mix(a, b, d, 16);
        mix(c, d, b, 12);
        mix(a, b, d, 8);
        mix(c, d, b, 7);
      }
    }
    input.forEach((word, index) => (block[index] += word));
    input[12]++;
  };
  let drawn = 0;
  return (low, high) => {
    if (drawn % 16 === 0) refill();
    return low + ((high - low) * block[drawn++ % 16]) / 2 ** 32;
  };
}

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
 * A `fixed` pattern has no randomness but its noise.
 * @type {Record<string, {noise: number, onBlue?: boolean, fixed?: boolean, draw?: (easel: Easel) => void}>}
 */
const PATTERNS = {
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
 * @param {Field} field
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
          if (inside(x, y)) [field.u[row * nx + column], field.v[row * nx + column]] = level;
        });
      });
    },
  };
}

/** @param {string} start */
function noiseOf(start) {
  return RUN.spec.noise ?? PATTERNS[start]?.noise ?? 0;
}

/** Whether another replicate of a start is another field. @param {string} start */
function isRandomStart(start) {
  return noiseOf(start) > 0 || (start in PATTERNS && !PATTERNS[start].fixed);
}

/**
 * @param {Rates & {start: string, seed: string, replicate: number}} origin
 * @param {Grid} grid
 * @param {number} cellDv The selected cell's own Dv, by which the run may have sized its starts.
 * @returns {Field}
 */
function firstField(origin, grid, cellDv) {
  const points = grid.nx * grid.ny;
  const random = startRandom(BigInt(origin.seed), BigInt(origin.replicate));
  const pattern = PATTERNS[origin.start];
  const values = pattern
    ? new Float32Array(2 * points)
    : new Float32Array(bytesOf(RUN.stored_starts[origin.start]).buffer);
  const field = { u: values.subarray(0, points), v: values.subarray(points) };
  if (pattern) {
    const onFold = { u: 0.5, v: 2 * (origin.F + origin.k) };
    const background = pattern.onBlue ? (blueState(origin) ?? onFold) : { u: 1, v: 0 };
    field.u.fill(background.u);
    field.v.fill(background.v);
    const scale = new Map(RUN.start_scales).get(cellDv) ?? 1;
    pattern.draw?.(easelOf(field, grid, RUN.square_side * scale, random));
  }
  const noise = noiseOf(origin.start);
  if (noise > 0) {
    values.forEach((value, index) => (values[index] = value * (1 + random(-noise, noise))));
  }
  return field;
}

/** The starts that the page can make. */
const STARTS = [...Object.keys(PATTERNS), ...Object.keys(RUN.stored_starts)];
