// This file steps the live field with a dt that follows its stiffness.

/* global MAP_AXES, MODEL, PROFILE, RUN, centreOf, extremesOf, noiseKeys, rounded,
   stableDt, surveyOf, wallValues */
/* exported Stepper */

/** A dt above `most` times the stability limit is replaced by `lowered` times that limit. */
const DT_SHARE = { most: 0.98, lowered: 0.85 };
/** Noise fills the shortest waves too, whose variance a step of this share raises by a twentieth. */
const NOISY_SHARE = 0.05;
/**
 * dt allows for `headroom` times the highest spike, and is raised again when the spikes have sunk
 * to `slack` of what it allows for.
 */
const SPIKE = { headroom: 1.3, slack: 0.6 };
/** A frame is tried at most this often, each time with a shorter dt. */
const MOST_TRIES = 16;
/** Coefficients that depend on time are examined at these shares of the coming frame. */
const FRAME_SHARES = [0.19, 0.43, 0.71, 1];
/** A growing run takes at least this many steps, so that they follow its dilution. */
const GROWTH_STEPS = 4096;

/** Tells whether the equations are those of the selected cell. @param {Store} store */
function isCellChemistry({ table, state }) {
  const own = table.values(state.row);
  const isAsInCell = (/** @type {number} */ value, /** @type {number} */ index) =>
    value === own[index] ||
    (MODEL.parameters[index].setting && MODEL.parameters[index].name !== "length") ||
    (state.spatial && index < MAP_AXES.length);
  return state.spatial === RUN.spec.spatial_map && state.values.every(isAsInCell);
}

/** A stepper serves from one start of the field until the next. */
class Stepper {
  /** This is the height of the spikes that dt allows for, or 0 for an ordinary pattern. */
  #spike = 0;
  /** The general rule takes the coefficients at the states of this survey. @type {Survey} */
  #survey = { states: [], rises: [] };
  /** Its result is kept until the survey or the parameters change. */
  #known = { survey: this.#survey, values: /** @type {number[]} */ ([]), dt: NaN };
  #steps = 0;
  time = 0;
  /** This is true once the field has been stepped under other equations than the cell's. */
  steered = false;

  /** @param {LiveDomain} domain */
  constructor(domain) {
    const { store } = domain;
    this.domain = domain;
    this.store = store;
    this.simulation = domain.simulation;
    this.keyOf = noiseKeys(BigInt(store.state.seed), BigInt(store.state.replicate));
  }

  /**
   * This is the selected cell's dt, lowered if the cell did not use Euler or if the sliders or the field
   * need that. The cell's own Euler step is kept, so that an instability of the run shows here too.
   */
  get dt() {
    const { table, state } = this.store;
    const dt = table.number("dt", state.row);
    if (this.#hasOwnDt && !this.#spike) return dt;
    const limit = PROFILE.spikes?.dtLimit(this.domain.grid, state, this.#spike);
    if (limit === undefined) return Math.min(dt, this.#generalDt());
    return dt <= DT_SHARE.most * limit ? dt : rounded(DT_SHARE.lowered * limit, 2);
  }

  get #hasOwnDt() {
    const { table, state } = this.store;
    return table.text("scheme", state.row) === "euler" && isCellChemistry(this.store);
  }

  #generalDt() {
    const [{ table, state }, { domain }] = [this.store, this];
    const [survey, { values }] = [this.#survey, state];
    if (this.#known.survey === survey && this.#known.values === values) return this.#known.dt;
    const { ink, ground, levels } = table.scales[state.row];
    // A field that is read in every frame needs no allowance for what it may come to hold.
    const foreseen = MODEL.reaction_diffusion ? [ink, ground, levels] : [];
    const states = [...foreseen, ...survey.states, wallValues(this.store)].filter(
      (it) => it.length,
    );
    const share = MODEL.noisy && MODEL.order <= 2 ? NOISY_SHARE : DT_SHARE.lowered;
    const dtAt = (/** @type {number} */ time) => {
      const centre = centreOf(values, domain.gridAt(time));
      const places = (MODEL.varies ? [0, 0.5, 1] : [0.5]).map((part) => ({
        ...centre,
        position: centre.sides.map((side) => part * side),
        time,
      }));
      return stableDt(places, { ...survey, states }, domain.stiffGridAt(time), share);
    };
    const longest = domain.finalTime / GROWTH_STEPS || Infinity;
    let dt = Math.min(dtAt(this.time), 2 * table.number("dt", state.row), longest);
    // The frame is shortened gradually, since the limit at the end of a long one can be far too low.
    for (let tries = 1; MODEL.depends_on_time && tries < MOST_TRIES; tries++) {
      const [tried, span] = [dt, dt * state.speed];
      const later = Math.min(...FRAME_SHARES.map((part) => dtAt(this.time + part * span)));
      dt = Math.min(tried, Math.max(later, tried / 2));
      if (later >= tried / 2) break;
    }
    this.#known = { survey, values, dt: rounded(dt, 2) };
    return this.#known.dt;
  }

  /** Fits dt to a field. The height of its spikes cannot be predicted, and so is measured. @param {Field} field @param {Extremes} extremes */
  follow(field, { ranges, finite }) {
    const { spikes, activator = 0 } = PROFILE;
    if (finite && !spikes) {
      this.#survey = surveyOf(field, ranges, this.domain.grid);
    } else if (finite && spikes && this.steered) {
      const [, peak] = ranges[activator];
      if (peak <= spikes.least) this.#spike = 0;
      else if (peak > this.#spike || peak < SPIKE.slack * this.#spike) {
        this.#spike = SPIKE.headroom * peak;
      }
    }
  }

  /**
   * Takes one frame's steps, or fewer where a leg of a growing domain ends. Returns whether the last
   * leg has just ended.
   */
  advance() {
    const { values } = this.store.state;
    const { spikes } = PROFILE;
    // A check has to wait for the GPU, so it is skipped for ordinary patterns.
    const needsCheck = !this.steered || this.#spike > 0 || spikes?.areSudden(values);
    this.steered ||= !isCellChemistry(this.store);
    const isChecked = spikes
      ? this.steered && needsCheck
      : !MODEL.reaction_diffusion && !this.#hasOwnDt;
    const { steps, dt, endsLeg } = isChecked ? this.#stepChecked() : this.#step(this.dt);
    this.time += steps * dt;
    this.#steps += steps;
    this.simulation.keepRows(this.domain.rowSizes(this.time - steps * dt, this.time));
    if (!endsLeg) return false;
    this.#known.values = [];
    return !this.domain.refine();
  }

  /** Returns the frame that it has taken. @param {number} dt */
  #step(dt) {
    const { domain, store } = this;
    const [{ values, speed }, left] = [store.state, domain.stepsLeft(this.time, dt)];
    const frame = { steps: Math.min(speed, left), dt, endsLeg: left <= speed };
    this.simulation.advance(domain.grid, values, wallValues(store), frame, (step) => ({
      time: this.time + step * dt,
      key: this.keyOf(this.#steps + step),
    }));
    return frame;
  }

  /** A frame whose field outgrows what dt allows for is taken back, and stepped with a shorter dt. */
  #stepChecked() {
    const before = this.simulation.read();
    this.follow(before, extremesOf(before));
    for (let tries = 1, { dt } = this; ; tries++) {
      const frame = this.#step(dt);
      const shorter = tries < MOST_TRIES && this.#shorterDt(dt);
      if (!shorter) return frame;
      dt = shorter;
      this.simulation.write(before);
    }
  }

  /** Returns the dt with which to take the last frame again, or 0 if its own was stable. @param {number} dt */
  #shorterDt(dt) {
    const field = this.simulation.read();
    const extremes = extremesOf(field);
    const { spikes, activator = 0 } = PROFILE;
    if (spikes) {
      const allowed = this.#spike || spikes.least;
      if (extremes.finite && extremes.ranges[activator][1] <= allowed) return 0;
      this.#spike = SPIKE.headroom * allowed;
      return this.dt;
    }
    this.follow(field, extremes);
    const limit = this.#generalDt() / DT_SHARE.lowered;
    return extremes.finite && dt <= limit ? 0 : dt / 2;
  }
}
