// This file steps the live field with a dt that follows its stiffness.

/* global MAP_AXES, PROFILE, RUN, centreOf, eigenvalues, extremesOf, laplacianOf, liveGrid,
   reactionAt, rounded, spectralRadius, transportAt, wallValues */
/* exported Stepper */

/** A dt above `most` times the stability limit is replaced by `lowered` times that limit. */
const DT_SHARE = { most: 0.98, lowered: 0.85 };
/** By the general rule, dt is at most 1 / (REACTION_STEPS * the fastest rate of the reaction). */
const REACTION_STEPS = 10;
/**
 * dt allows for `headroom` times the highest spike, and is raised again when the spikes have sunk
 * to `slack` of what it allows for.
 */
const SPIKE = { headroom: 1.3, slack: 0.6 };
/** A frame is tried at most this often, each time with a dt that allows for higher spikes. */
const MOST_TRIES = 16;

/** Tells whether the equations are those of the selected cell. @param {Store} store */
function isCellChemistry({ table, state }) {
  const own = table.values(state.row);
  const isAsInCell = (/** @type {number} */ value, /** @type {number} */ index) =>
    value === own[index] || (state.spatial && index < MAP_AXES.length);
  return state.spatial === RUN.spec.spatial_map && state.values.every(isAsInCell);
}

/** Returns 1 over Euler's stability limit for diffusion and advection alone. @param {Inputs} centre @param {Grid} grid */
function transportRate(centre, grid) {
  const { radius } = laplacianOf(grid);
  const rates = [0, 0.5, 1].flatMap((share) => {
    const position = centre.sides.map((side) => share * side);
    const { diffusion, advection } = transportAt({ ...centre, position });
    return [
      ...eigenvalues(diffusion).map(([re, im]) => (radius * (re * re + im * im)) / (2 * re)),
      // Central differences of advection are stable only by the diffusion beside them.
      ...advection.flatMap((speeds) => speeds.map((row, at) => row[at] ** 2 / diffusion[at][at])),
    ];
  });
  return Math.max(...rates.filter(Number.isFinite), 0);
}

/** A stepper serves from one start of the field until the next. */
class Stepper {
  /** This is the height of the spikes that dt allows for, or 0 for an ordinary pattern. */
  #spike = 0;
  /** The general rule measures the stiffness at these states, where some species is extreme. @type {number[][]} */
  #peaks = [];
  /** This is true once the field has been stepped under other equations than the cell's. */
  steered = false;

  /** @param {Store} store @param {Simulation} simulation */
  constructor(store, simulation) {
    this.store = store;
    this.simulation = simulation;
  }

  /**
   * This is the selected cell's dt, lowered if the cell did not use Euler or if the sliders or the field
   * need that. The cell's own Euler step is kept, so that an instability of the run shows here too.
   */
  get dt() {
    const { table, state } = this.store;
    const dt = table.number("dt", state.row);
    const isOwn = table.text("scheme", state.row) === "euler" && isCellChemistry(this.store);
    if (isOwn && !this.#spike) return dt;
    const grid = liveGrid(this.store);
    const limit = PROFILE.spikes?.dtLimit(grid, state, this.#spike);
    if (limit === undefined) return Math.min(dt, this.#generalDt(grid));
    return dt <= DT_SHARE.most * limit ? dt : rounded(DT_SHARE.lowered * limit, 2);
  }

  /** @param {Grid} grid */
  #generalDt(grid) {
    const { table, state } = this.store;
    const { ink, ground, levels } = table.scales[state.row];
    const inputs = centreOf(state.values, grid);
    const walls = wallValues(this.store);
    const visited = [ink, ground, levels, ...this.#peaks, ...(walls.length ? [walls] : [])];
    const rates = visited.map((values) => spectralRadius(reactionAt(inputs, values).jacobian));
    const stiffness = Math.max(...rates.filter(Number.isFinite), 0);
    const transport = transportRate(inputs, grid) / DT_SHARE.lowered;
    return rounded(1 / Math.max(transport + stiffness, REACTION_STEPS * stiffness), 2);
  }

  /** Fits dt to a field. The height of its spikes cannot be predicted, and so is measured. @param {Field} field @param {Extremes} extremes */
  follow(field, { ranges, finite }) {
    const { spikes, activator = 0 } = PROFILE;
    if (finite && !spikes) {
      const points = ranges.flatMap((ends, at) => ends.map((end) => field[at].indexOf(end)));
      this.#peaks = points.map((point) => field.map((values) => values[point]));
    } else if (finite && spikes && this.steered) {
      const [, peak] = ranges[activator];
      if (peak <= spikes.least) this.#spike = 0;
      else if (peak > this.#spike || peak < SPIKE.slack * this.#spike) {
        this.#spike = SPIKE.headroom * peak;
      }
    }
  }

  /** Takes one frame's steps, and returns the time that they cover. */
  advance() {
    const { values, speed } = this.store.state;
    const { spikes } = PROFILE;
    // A check has to wait for the GPU, so it is skipped for ordinary patterns.
    const needsCheck = !this.steered || this.#spike > 0 || spikes?.areSudden(values);
    this.steered ||= !isCellChemistry(this.store);
    if (spikes && this.steered && needsCheck) this.#stepChecked(spikes);
    else this.#step();
    this.simulation.keepRow();
    return this.dt * speed;
  }

  #step() {
    this.simulation.advance(this.store.state, wallValues(this.store), this.dt);
  }

  /** A frame in which a spike outgrows what dt allows for is taken back, and stepped with a shorter dt. @param {Spikes} spikes */
  #stepChecked({ least }) {
    const before = this.simulation.read();
    this.follow(before, extremesOf(before));
    for (let tries = 1; ; tries++) {
      this.#step();
      const { ranges, finite } = extremesOf(this.simulation.read());
      const allowed = this.#spike || least;
      if ((finite && ranges[PROFILE.activator ?? 0][1] <= allowed) || tries === MOST_TRIES) return;
      this.#spike = SPIKE.headroom * allowed;
      this.simulation.write(before);
    }
  }
}
