// How the rim of a shape cuts the cells of a plane mesh. This file follows src/domain/rim.rs, which
// explains the method and the constants, and is tested against it. Lengths are in mesh spacings.

/* global Region, STEPS, clamped, perAxis */
/* exported CUTS, Rim */

/**
 * These numbers describe the cell of one point.
 * @typedef {object} Cut
 * @property {number} inside
 * @property {number[]} open The area of the face for each of STEPS, if the rim has a fixed value.
 * @property {number[]} face The same if the rim has a flux.
 * @property {Point} conductance The sum of 1 / theta over the faces that the rim closes on each axis.
 * @property {Point} tilt The same with the sign of each face.
 * @property {Point} area The sum of |n_i| over those faces.
 * @property {Point} normal
 * @property {Point} offset That of the rim from the cell's centre.
 * @property {number} distance That of the rim along its normal.
 */

const LEAST_THETA = 0.2;
const LEAST_DISTANCE = 0.05;
const FARTHEST_REACH = 1.5;
const FACE_AREA = { least: 0.05, most: 2 };
const BISECTIONS = 12;
/** A normal is found from these directions, on a circle of at least this radius. */
const NORMAL_PROBE = {
  directions: Array.from({ length: 48 }, (_, index) => (2 * Math.PI * (index + 0.5)) / 48),
  leastRadius: 0.45,
};

/** Returns the cut of a cell that the rim does not cross. @param {number} inside @returns {Cut} */
function wholeCell(inside) {
  const [open, face] = [0, 1].map(() => STEPS.map(() => inside));
  const [conductance, tilt, area, normal, offset] = [0, 1, 2, 3, 4].map(() => perAxis(() => 0));
  const distance = inside ? LEAST_DISTANCE : 1;
  return { inside, open, face, conductance, tilt, area, normal, offset, distance };
}

/** These are the cuts of a cell outside the shape, and of one that is far inside it. */
const CUTS = [0, 1].map(wholeCell);

/** @param {Point} position @param {Point} step @param {number} distance */
function movedAlong(position, [axis, by], distance) {
  return perAxis((it) => position[it] + (it === axis ? by * distance : 0));
}

/** @param {Point} vector */
function unitVector(vector) {
  const length = Math.hypot(...vector);
  return perAxis((axis) => (length > 1e-9 ? vector[axis] / length : 0));
}

class Rim {
  /** Each inside point at the rim or next to one that is has its own cut. @type {Map<number, Cut>} */
  cuts = new Map();

  /** @param {Grid} grid @param {Outline} outline */
  constructor(grid, outline) {
    this.grid = grid;
    this.outline = outline;
    const inside = new Uint8Array(grid.nx * grid.ny).map((_, point) =>
      Number(this.holds(this.centre(point))),
    );
    this.region = new Region(grid, inside);
    const isAtRim = (/** @type {number} */ point) =>
      inside[point] === 1 && STEPS.some((step) => this.isClosed(point, step));
    for (const point of Int32Array.from(inside.keys()).filter(isAtRim)) {
      for (const near of [point, ...STEPS.map((step) => this.region.beside(point, step))]) {
        if (inside[near] && !this.cuts.has(near)) this.cuts.set(near, this.#cutOf(near));
      }
    }
  }

  /** @param {number} point @returns {Point} */
  centre(point) {
    return [(point % this.grid.nx) + 0.5, Math.floor(point / this.grid.nx) + 0.5];
  }

  /** Tells whether a position is inside. It may lie beyond the box. @param {Point} position */
  holds([x, y]) {
    const { nx, ny, boundary } = this.grid;
    /** @type {(at: number, side: number, kind: string) => number} */
    const folded = (at, side, kind) =>
      kind === "periodic" ? at - side * Math.floor(at / side) : clamped(at, 1e-6, side - 1e-6);
    return this.outline.holds(folded(x, nx, boundary[0]), folded(y, ny, boundary[1]));
  }

  /**
   * Tells whether the rim lies between a point and its neighbour, or the wall of the box in its place.
   * @param {number} point @param {Point} step
   */
  isClosed(point, step) {
    if (this.region.beside(point, step) >= 0) return this.region.isClosed(point, step);
    const face = movedAlong(this.centre(point), step, 0.5);
    const holds = (/** @type {number} */ by) => this.holds(movedAlong(face, [1 - step[0], 1], by));
    return !(holds(0) && (holds(0.25) || holds(-0.25)));
  }

  /** Returns how far the shape reaches along a step. @param {Point} start @param {Point} step @param {number} farthest */
  #reach(start, step, farthest) {
    const holds = (/** @type {number} */ distance) => this.holds(movedAlong(start, step, distance));
    const outer = [0.5, 1, 1.5].find((end) => end <= farthest && !holds(end));
    if (!outer) return farthest;
    let [low, high] = [outer - 0.5, outer];
    for (let count = 0; count < BISECTIONS; count++) {
      const middle = (low + high) / 2;
      [low, high] = holds(middle) ? [middle, high] : [low, middle];
    }
    return (low + high) / 2;
  }

  /** Returns the mean of the directions in which a small circle about a crossing lies outside. @param {Point} crossing */
  #normal([x, y]) {
    const radius = Math.max(this.outline.grain, NORMAL_PROBE.leastRadius);
    let [east, north] = [0, 0];
    for (const angle of NORMAL_PROBE.directions) {
      const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
      const sign = this.holds([x + radius * cos, y + radius * sin]) ? -1 : 1;
      [east, north] = [east + sign * cos, north + sign * sin];
    }
    return unitVector([east, north]);
  }

  /** Returns the area of a face, which is stretched or cut to end at the rim. @param {number} point @param {Point} step */
  #faceArea(point, step) {
    const { region } = this;
    const next = region.beside(point, step);
    if (next < 0 || !region.inside[next]) return Number(!this.isClosed(point, step));
    const start = movedAlong(this.centre(point), step, 0.5);
    const ends = STEPS.filter(
      (way) => way[0] !== step[0] && (this.isClosed(point, way) || this.isClosed(next, way)),
    );
    const farthest = (/** @type {Point} */ way) =>
      region.beside(point, way) < 0 ? 0.5 : FARTHEST_REACH;
    const area = ends.reduce((sum, way) => sum + this.#reach(start, way, farthest(way)) - 0.5, 1);
    return clamped(area, FACE_AREA.least, FACE_AREA.most);
  }

  /** @param {number} point @returns {Cut} */
  #cutOf(point) {
    const [cut, centre] = [wholeCell(1), this.centre(point)];
    cut.open = STEPS.map((step) => Number(!this.isClosed(point, step)));
    cut.face = STEPS.map((step) => this.#faceArea(point, step));
    if (cut.open.every(Boolean)) return cut;
    let moment = 0;
    for (const step of STEPS.filter((_, at) => !cut.open[at])) {
      const farthest = this.region.beside(point, step) < 0 ? 0.5 : 1;
      const [[axis, by], theta] = [step, this.#reach(centre, step, farthest)];
      const normal = this.#normal(movedAlong(centre, step, theta));
      const [conductance, area] = [1 / Math.max(theta, LEAST_THETA), Math.abs(normal[axis])];
      cut.conductance[axis] += conductance;
      cut.tilt[axis] += by * conductance;
      cut.area[axis] += area;
      cut.offset[axis] += conductance * by * theta;
      cut.normal = perAxis((it) => cut.normal[it] + area * normal[it]);
      moment += area * theta * area;
    }
    const [conductance, area] = [cut.conductance, cut.area].map(([x, y]) => x + y);
    return {
      ...cut,
      normal: unitVector(cut.normal),
      offset: perAxis((axis) => cut.offset[axis] / conductance),
      distance: Math.max(
        area > 0 ? Math.max(moment / area, area / conductance) : 0.5,
        LEAST_DISTANCE,
      ),
    };
  }
}
