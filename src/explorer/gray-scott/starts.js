// This file draws Gray-Scott's named starts. The tests compare them with the program's.

/* global blueValues, derivedValues, perAxis */
/* exported drawGrayScottStart */

const DROPS = 12;
const RECTANGLES = 25;
/** Scattered squares are on average this many sides of the `square` start apart. */
const SCATTER_SPACING = 1.5;

/**
 * Sets to `level` the points whose distances from `centre` along x and y satisfy `inside`.
 * @param {Easel} easel @param {Point} centre @param {Point} level
 * @param {(x: number, y: number) => boolean} inside
 */
function paintShape({ field, grid: { nx, ny, dx, boundary } }, centre, level, inside) {
  const [alongX, alongY] = [nx, ny].map((length, side) =>
    Array.from({ length }, (_, index) => {
      const direct = length === 1 ? 0 : Math.abs((index + 0.5) * dx - centre[side]);
      return boundary[side] === "periodic" ? Math.min(direct, length * dx - direct) : direct;
    }),
  );
  alongY.forEach((y, row) => {
    if (!inside(0, y)) return;
    alongX.forEach((x, column) => {
      if (inside(x, y)) [field[0][row * nx + column], field[1][row * nx + column]] = level;
    });
  });
}

/** The start is drawn on the blue state if its name says so, and otherwise on the red. @param {string} name @param {Easel} easel */
function drawGrayScottStart(name, easel) {
  const { field, grid, values, size, random } = easel;
  const [F, k] = derivedValues(values);
  const background = name.includes("blue") ? (blueValues([F, k]) ?? [0.5, 2 * (F + k)]) : [1, 0];
  field.forEach((species, at) => species.fill(background[at]));
  const sides = [grid.nx * grid.dx, grid.ny * grid.dx];
  const anywhere = () => perAxis((side) => random(0, sides[side]));
  const square = (/** @type {Point} */ centre, /** @type {number} */ halfSide) =>
    paintShape(easel, centre, [0.5, 0.25], (x, y) => Math.max(x, y) < halfSide);

  if (name === "square") square([sides[0] / 2, sides[1] / 2], size / 2);
  else if (name === "drops") {
    for (let count = 0; count < DROPS; count++) {
      paintShape(easel, anywhere(), [0.5, 0.5], (x, y) => x * x + y * y < (size / 5) ** 2);
    }
  } else if (name === "scatter") {
    const [across, up] = sides.map((side) => Math.max(side / (SCATTER_SPACING * size), 1));
    for (let count = Math.min(Math.floor(across * up), grid.nx * grid.ny); count > 0; count--) {
      square(anywhere(), size * random(0.2, 0.5));
    }
  } else if (name.startsWith("rectangles")) {
    for (let count = 0; count < RECTANGLES; count++) {
      const centre = anywhere();
      const half = sides.map((side) => (side * random(0.025, 0.16)) / 2);
      const [u, v, chance] = [random(0, 1), random(0, 0.6), random(0, 1)];
      paintShape(easel, centre, [u, chance < 0.3 ? 0 : v], (x, y) => x < half[0] && y < half[1]);
    }
  }
}
