// The points of a plane mesh that lie inside a shape. This file follows src/domain/region.rs.

/* exported Region, STEPS */

/** These are the steps to the nearest neighbours, each as an axis and a direction. @type {Point[]} */
const STEPS = [
  [0, -1],
  [0, 1],
  [1, -1],
  [1, 1],
];

class Region {
  /**
   * @param {Pick<Grid, "nx" | "ny" | "boundary">} grid
   * @param {Uint8Array} inside It is 1 where the centre of a point's cell is inside.
   */
  constructor(grid, inside) {
    this.grid = grid;
    this.inside = inside;
    /** Each point has the number of the nearest one inside. */
    this.nearest = this.#nearestWhere(1).sources;
  }

  /** Returns a point's neighbour, or -1 if a wall of the box lies between. @param {number} point @param {Point} step */
  beside(point, [axis, by]) {
    const { nx, ny, boundary } = this.grid;
    const [length, stride] = axis ? [ny, nx] : [nx, 1];
    const index = (Math.floor(point / stride) % length) + by;
    if (index >= 0 && index < length) return point + by * stride;
    return boundary[axis] === "periodic" ? point - by * stride * (length - 1) : -1;
  }

  /** Tells whether a point's neighbour is in the box and outside the shape. @param {number} point @param {Point} step */
  isClosed(point, step) {
    return this.inside[this.beside(point, step)] === 0;
  }

  /** For each point, finds the nearest whose `inside` is `wanted`, and counts the steps to it. @param {number} wanted */
  #nearestWhere(wanted) {
    const sources = Int32Array.from(this.inside.keys());
    const steps = Float64Array.from(this.inside, (it) => (it === wanted ? 0 : Infinity));
    const waiting = [...sources.filter((point) => steps[point] === 0)];
    for (const point of waiting) {
      for (const step of STEPS) {
        const next = this.beside(point, step);
        if (steps[next] !== Infinity) continue;
        sources[next] = sources[point];
        steps[next] = steps[point] + 1;
        waiting.push(next);
      }
    }
    return { sources, steps };
  }

  /** Gives each point outside the value of the nearest one inside. @param {Field | Float64Array[]} field */
  extend(field) {
    for (const values of field) this.nearest.forEach((from, to) => (values[to] = values[from]));
  }

  /** Returns the values at the points inside. @param {Float64Array} values */
  select(values) {
    return values.filter((_, point) => this.inside[point]);
  }

  /**
   * Shifts a field cyclically, so that what lies at the centre of the box lies well inside the shape.
   * @param {Float64Array[]} field
   */
  recentre(field) {
    const { nx, ny } = this.grid;
    const depths = this.#nearestWhere(0).steps;
    const deepest = depths.lastIndexOf(depths.reduce((most, depth) => Math.max(most, depth)));
    const [x, y] = [nx >> 1, ny >> 1];
    if (depths[y * nx + x] > Math.floor(depths[deepest] / 2)) return;
    const [across, up] = [x + nx - (deepest % nx), y + ny - Math.floor(deepest / nx)];
    const source = (/** @type {number} */ point) =>
      ((Math.floor(point / nx) + up) % ny) * nx + ((point + across) % nx);
    for (const values of field) values.set(values.map((_, point) => values[source(point)]));
  }
}
