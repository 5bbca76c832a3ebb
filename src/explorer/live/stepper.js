// Stepping the live field with a dt that follows its stiffness. Where v diffuses slowly it gathers
// into spikes, whose height no formula foretells, and u is used up there at the rate v^2.

/* global extremesOf, isCellChemistry, liveDt, spatialEnds */
/* exported Stepper */

/**
 * A v above `least` is a spike. dt allows for `headroom` times the highest, and is raised again
 * when they have sunk to `slack` of what it allows for.
 */
const SPIKE = { least: 0.7, headroom: 1.3, slack: 0.6 };
/** With Dv / Du below this, a spike can rise within one frame. */
const SPIKY_RATIO = 0.45;
/** How often one frame is tried, each time allowing for higher spikes. */
const MOST_TRIES = 16;

class Stepper {
  /** The largest v that dt allows for, or 0 for an ordinary pattern. */
  #spike = 0;
  /** Whether the field has been stepped under other equations than the cell's. */
  steered = false;

  /** @param {Store} store @param {Simulation} simulation */
  constructor(store, simulation) {
    this.store = store;
    this.simulation = simulation;
  }

  get dt() {
    return liveDt(this.store.table, this.store.state, this.#spike);
  }

  reset() {
    [this.#spike, this.steered] = [0, false];
  }

  /** Fits dt to a field. @param {Extremes} extremes */
  follow({ v: [, peak], finite }) {
    if (!this.steered || !finite) return;
    if (peak <= SPIKE.least) this.#spike = 0;
    else if (peak > this.#spike || peak < SPIKE.slack * this.#spike) {
      this.#spike = SPIKE.headroom * peak;
    }
  }

  /** Takes one frame's steps, and returns the time that they cover. */
  advance() {
    const { table, state } = this.store;
    const wasSteered = this.steered;
    this.steered ||= !isCellChemistry(table, state);
    // Checking waits for the GPU, so ordinary patterns go without.
    const isRisky = !wasSteered || this.#spike > 0 || state.Dv < SPIKY_RATIO * state.Du;
    if (this.steered && isRisky) this.#stepChecked();
    else this.#step();
    this.simulation.keepRow();
    return this.dt * state.speed;
  }

  #step() {
    const { state } = this.store;
    const ends = state.spatial ? spatialEnds() : [state, state];
    this.simulation.advance(state, ends, this.dt, state.speed);
  }

  /** A frame in which v outgrows what dt allows for is taken back, and stepped with a shorter dt. */
  #stepChecked() {
    const { simulation } = this;
    const before = simulation.read();
    this.follow(extremesOf(before));
    for (let tries = 1; ; tries++) {
      this.#step();
      const { v, finite } = extremesOf(simulation.read());
      const allowed = this.#spike || SPIKE.least;
      if ((finite && v[1] <= allowed) || tries === MOST_TRIES) return;
      this.#spike = SPIKE.headroom * allowed;
      simulation.write(before);
    }
  }
}
