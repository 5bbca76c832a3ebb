// This file steps the live field with a dt that follows its stiffness. A species that diffuses
// slowly forms spikes, whose height cannot be predicted and so is measured.

/* global IS_PLAIN, anyModelDt, centreOf, chemistryOf, extremesOf, isCellChemistry, liveDt,
   liveGrid, reactionAt, spectralRadius, wallValues */
/* exported Stepper */

/**
 * In Gray-Scott, a v above `least` is a spike. dt allows for `headroom` times the highest, and is
 * raised again when they have sunk to `slack` of what it allows for.
 */
const SPIKE = { least: 0.7, headroom: 1.3, slack: 0.6 };
/** With Dv / Du below this, a spike can rise within one frame. */
const SPIKY_RATIO = 0.45;
/** A frame is tried at most this often, each time with a dt that allows for higher spikes. */
const MOST_TRIES = 16;

class Stepper {
  /** This is the largest v that dt allows for, or 0 for an ordinary pattern. */
  #spike = 0;
  /** Outside Gray-Scott, the stiffness is measured at these states, where some species is extreme. @type {number[][]} */
  #peaks = [];
  /** This is true once the field has been stepped under other equations than the cell's. */
  steered = false;

  /** @param {Store} store @param {Simulation} simulation */
  constructor(store, simulation) {
    this.store = store;
    this.simulation = simulation;
  }

  get dt() {
    const { table, state } = this.store;
    if (IS_PLAIN) return liveDt(table, state, this.#spike);
    const { ink, ground, levels } = table.scales[state.row];
    const inputs = centreOf(state.values, liveGrid(table, state));
    const walls = wallValues(this.store);
    const visited = [ink, ground, levels, ...this.#peaks, ...(walls.length ? [walls] : [])];
    const rates = visited.map((values) => spectralRadius(reactionAt(inputs, values).jacobian));
    return anyModelDt(table, state, Math.max(...rates.filter(Number.isFinite), 0));
  }

  reset() {
    this.#spike = 0;
    this.#peaks = [];
    this.steered = false;
  }

  /** Fits dt to a field. @param {Field} field @param {Extremes} extremes */
  follow(field, { ranges, finite }) {
    if (!finite) return;
    if (!IS_PLAIN) {
      const points = ranges.flatMap((ends, species) =>
        ends.map((end) => field[species].indexOf(end)),
      );
      this.#peaks = points.map((point) => field.map((values) => values[point]));
    } else if (this.steered) {
      const [, peak] = ranges[1];
      if (peak <= SPIKE.least) this.#spike = 0;
      else if (peak > this.#spike || peak < SPIKE.slack * this.#spike) {
        this.#spike = SPIKE.headroom * peak;
      }
    }
  }

  /** Takes one frame's steps, and returns the time that they cover. */
  advance() {
    const { table, state } = this.store;
    const wasSteered = this.steered;
    this.steered ||= !isCellChemistry(table, state);
    // A check has to wait for the GPU, so it is skipped for ordinary patterns.
    const isSpiky = (/** @type {Chemistry} */ { Du, Dv }) =>
      this.#spike > 0 || Dv < SPIKY_RATIO * Du;
    if (IS_PLAIN && this.steered && (!wasSteered || isSpiky(chemistryOf(state.values)))) {
      this.#stepChecked();
    } else this.#step();
    this.simulation.keepRow();
    return this.dt * state.speed;
  }

  #step() {
    const { state } = this.store;
    this.simulation.advance(state, wallValues(this.store), this.dt, state.speed);
  }

  /** A frame in which v outgrows what dt allows for is taken back, and stepped with a shorter dt. */
  #stepChecked() {
    const { simulation } = this;
    const before = simulation.read();
    this.follow(before, extremesOf(before));
    for (let tries = 1; ; tries++) {
      this.#step();
      const { ranges, finite } = extremesOf(simulation.read());
      const allowed = this.#spike || SPIKE.least;
      if ((finite && ranges[1][1] <= allowed) || tries === MOST_TRIES) return;
      this.#spike = SPIKE.headroom * allowed;
      simulation.write(before);
    }
  }
}
