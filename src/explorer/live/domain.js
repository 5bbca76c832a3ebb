// The live domain keeps the simulation's mesh and shape in step with the time and the sliders.

/* global GROWS, HISTORY_ROWS, MODEL, RUN, firstField, greatestSize, legsOf, liveGrid, refinedField,
   rimOn, sizeAt */
/* exported LiveDomain */

/** A clamped wall raises the spectral radius of an equation of fourth order by this factor. */
const CLAMPED_STIFFNESS = 1.5;

/**
 * Returns Gershgorin's bound on the spectral radius of the Laplacian, as a multiple of that in a box.
 * It counts only the numbers of a cut that the step reads.
 * @param {Rim | null} rim
 */
function rimStiffness(rim) {
  const statements = RUN.steps.step.passes.map((pass) => pass.statements).join();
  const [isFixed, isRobin] = ["CONDUCTANCE", "DISTANCE"].map((it) => statements.includes(it));
  const sum = (/** @type {number[]} */ terms) => terms.reduce((total, term) => total + term);
  let radius = 8;
  for (const { open, face, conductance, area, distance } of rim?.cuts.values() ?? []) {
    const underFlux = 2 * sum(face) + (isRobin ? sum(area) / distance : 0);
    radius = Math.max(radius, underFlux, isFixed ? 2 * sum(open) + sum(conductance) : 0);
  }
  return radius / 8;
}

/** A domain serves from one start of the field until the next. */
class LiveDomain {
  #leg = 0;
  #rimStiffness = 1;
  /** @type {Rim | null} */
  rim = null;

  /** Loads the start into the simulation. @param {Store} store @param {Simulation} simulation */
  constructor(store, simulation) {
    this.store = store;
    this.simulation = simulation;
    this.legs = legsOf(store.table, store.state.row);
    simulation.load(this.grid, firstField(store), store.state.spatial ? "spatial_step" : "step");
    this.followShape();
  }

  /** This is the present mesh, in the coordinates of t = 0. */
  get grid() {
    return liveGrid(this.store, this.#leg);
  }

  /** This is the time at which the cell's run ends, if its domain grows. */
  get finalTime() {
    return this.legs[this.legs.length - 1].end;
  }

  /** Returns the grid at its true size. @param {number} time @returns {Grid} */
  gridAt(time) {
    const { grid } = this;
    return { ...grid, dx: grid.dx * sizeAt(this.store.state.values, time) };
  }

  /** Returns the grid of a plain box on which transport is as stiff as it is here. @param {number} time @returns {Grid} */
  stiffGridAt(time) {
    const grid = this.gridAt(time);
    const mayBeClamped = MODEL.general_walls && MODEL.open_walls && MODEL.order > 2;
    const stiffness = this.#rimStiffness * (mayBeClamped ? Math.sqrt(CLAMPED_STIFFNESS) : 1);
    return { ...grid, dx: grid.dx / Math.sqrt(stiffness) };
  }

  /** Returns the factor s that fills the picture. It is the greatest of the run, or else the present one. @param {number} time */
  frameAt(time) {
    const { values } = this.store.state;
    return GROWS ? Math.max(greatestSize(values, this.finalTime), sizeAt(values, time) || 1) : 1;
  }

  /**
   * Returns the factor s of each row that a frame adds to the history of a line. The rows of a growing
   * one are evenly spaced in time, so that they span its run.
   * @param {number} from @param {number} to The times at which the frame begins and ends.
   */
  rowSizes(from, to) {
    if (!GROWS) return [1];
    const interval = this.finalTime / (HISTORY_ROWS - 1) || to - from;
    const [before, last] = [from, to].map((time) => Math.round(time / interval));
    const length = Math.min(last - before, HISTORY_ROWS);
    return Array.from({ length }, (_, at) =>
      sizeAt(this.store.state.values, (last - length + 1 + at) * interval),
    );
  }

  /** Returns the number of steps that are left in this leg. The last leg may be overrun without end. @param {number} time @param {number} dt */
  stepsLeft(time, dt) {
    const steps = Math.round((this.legs[this.#leg].end - time) / dt);
    return steps > 0 ? steps : this.#leg + 1 < this.legs.length ? 1 : Infinity;
  }

  /** Goes on to the mesh of the next leg. Returns false if there is none. */
  refine() {
    if (this.#leg + 1 === this.legs.length) return false;
    const [field, coarse, before] = [this.simulation.read(), this.grid, this.rim?.region];
    this.#leg++;
    const after = rimOn(this.grid, this.store.state.values)?.region;
    this.simulation.remesh(this.grid, refinedField(field, [coarse, this.grid], [before, after]));
    this.followShape();
    return true;
  }

  /** Takes the shape at the sliders' values. A point that comes inside has the value of the nearest that was. */
  followShape() {
    const rim = rimOn(this.grid, this.store.state.values);
    if (!rim || rim === this.rim) return;
    [this.rim, this.#rimStiffness] = [rim, rimStiffness(rim)];
    this.simulation.reshape(rim);
  }
}
