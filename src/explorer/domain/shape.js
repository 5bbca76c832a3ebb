// The shape of a plane domain within its box. This file follows src/model/shape.rs.

/* global FORMULAS, MODEL, Rim, SOLID_DEPTH, centreOf, parametersOf */
/* exported SHAPE, outlineOn, rimOn, shapeKey */

/**
 * Positions and lengths here are in mesh spacings.
 * @typedef {object} Outline
 * @property {(x: number, y: number) => boolean} holds Tells whether a position is inside.
 * @property {number} grain The outline is smooth over this length.
 */

/** The outline of a picture counts as smooth over this many pixels. */
const PICTURE_GRAIN = 2.5;

/** The page has no use for the shape of a solid, whose pictures are isosurfaces. */
const SHAPE = SOLID_DEPTH ? null : MODEL.shape;
/** The shape's expression holds the parameters of these numbers. */
const SHAPE_PARAMETERS = parametersOf(FORMULAS.shape);

/** This tells whether each pixel of a picture is inside, with the bottom row first. */
const PICTURE_MASK = SHAPE?.kind === "picture" ? unrolledMask(SHAPE) : new Uint8Array();

/** @param {PictureShape} picture */
function unrolledMask({ sides, begins_inside, runs }) {
  const mask = new Uint8Array(sides[0] * sides[1]);
  let first = 0;
  runs.forEach((length, at) => {
    mask.fill((at + Number(begins_inside)) % 2, first, first + length);
    first += length;
  });
  return mask;
}

/** @param {Grid} grid @param {number[]} values @returns {Outline} */
function outlineOn(grid, values) {
  const { nx, ny } = grid;
  if (SHAPE?.kind === "picture") {
    // The box has the length 1, as in the program, so that the edge of a pixel is rounded alike.
    const [[width, height], dx] = [SHAPE.sides, 1 / nx];
    const pixel = Math.min(1 / width, (ny * dx) / height);
    return {
      grain: (PICTURE_GRAIN * pixel) / dx,
      holds(x, y) {
        const column = Math.floor((x * dx - 0.5) / pixel + width / 2);
        const row = Math.floor((y * dx - (ny * dx) / 2) / pixel + height / 2);
        return column >= 0 && column < width && PICTURE_MASK[row * width + column] === 1;
      },
    };
  }
  const [level, inputs] = [FORMULAS.shape, centreOf(values, grid)];
  return {
    grain: 0,
    holds(x, y) {
      if (!level) return (x - nx / 2) ** 2 + (y - ny / 2) ** 2 < Math.min(nx, ny) ** 2 / 4;
      inputs.position[0] = x * grid.dx;
      inputs.position[1] = y * grid.dx;
      return level(inputs)[0] > 0;
    },
  };
}

/** Returns a text that has all that the shape's points depend on. @param {Grid} grid @param {number[]} values */
function shapeKey({ nx, ny, dx }, values) {
  return String([nx, ny, FORMULAS.shape && dx, ...SHAPE_PARAMETERS.map((at) => values[at])]);
}

/** The last rim is kept, since every frame asks for it. */
let knownRim = { key: "", rim: /** @type {Rim | null} */ (null) };

/** Returns the rim of the shape on a grid, or null if there is no shape. @param {Grid} grid @param {number[]} values */
function rimOn(grid, values) {
  if (!SHAPE) return null;
  const key = shapeKey(grid, values);
  if (key !== knownRim.key) knownRim = { key, rim: new Rim(grid, outlineOn(grid, values)) };
  return knownRim.rim;
}
