// The live view starts the simulation, steps it each frame and says when it has gone wrong.

/* global GROWS, LiveDomain, MODEL, PROFILE, RUN, Simulation, Stepper, Unsupported, byId, clamped,
   disownPreset, extremesOf, formatApart, formatEntry, formatNumber, formatTime, oncePerFrame, show,
   sizeAt, unreachableValue */
/* exported LiveView, ifSupported */

/** Reading the field back stalls the GPU, so it waits this long, and longer on a large mesh. */
const INSPECTION = { leastMs: 500, pointsPerMs: 500 };
/** The relief draws the typical edge of a pattern with this slope. */
const RELIEF_SLOPE = 1.6;
/** A colour scale spans at least this fraction of the magnitude, to hide rounding error. */
const LEAST_SPAN = 0.02;
/** The picture's width over its height stays within these limits. Other meshes are stretched. */
const ASPECT = { most: 8, least: 1 / 8 };

class LiveView {
  canvas = byId("live-field", HTMLCanvasElement);
  /** This is the range of each species at the start. @type {Point[] | null} */
  #start = null;
  /** This is the range of each species when the field was last finite. @type {Point[]} */
  #ranges = [];
  #diverged = false;
  #flagged = false;
  #inspected = { at: 0, time: NaN };
  /** Draws the field again, and carries on if it is running. */
  refresh = oncePerFrame(() => this.#tick());

  /** @param {Store} store */
  constructor(store) {
    this.store = store;
    this.simulation = new Simulation(this.canvas);
    this.stepper = this.#begun();
    this.#showStart();
    this.canvas.addEventListener("webglcontextlost", () =>
      withdrawLiveView(
        "The browser took its GPU away. Reload the page to run the live view again.",
      ),
    );
    let { restarts } = store.state;
    store.watch(["restarts", "values"], (state) => {
      if (isWithdrawn()) return;
      if (state.restarts === restarts) this.stepper.domain.followShape();
      else ifSupported(() => this.#restart());
      restarts = state.restarts;
      if (!isWithdrawn()) this.#showClock();
    });
    store.watch(["palette", "relief", "paused", "values", "species"], this.refresh);
    new ResizeObserver(this.refresh).observe(this.canvas);
  }

  get time() {
    return this.stepper.time;
  }

  /** These are the factor by which the domain has grown, and that at which it would fill the picture. */
  get growth() {
    const { time, store, stepper } = this;
    return { size: sizeAt(store.state.values, time), frame: stepper.domain.frameAt(time) };
  }

  #begun() {
    return new Stepper(new LiveDomain(this.store, this.simulation));
  }

  #restart() {
    this.stepper = this.#begun();
    this.#showStart();
  }

  #showStart() {
    const { nx, ny } = this.simulation.mesh;
    const aspect = ny === 1 ? 1 : clamped(nx / ny, ASPECT.least, ASPECT.most);
    byId("stage", HTMLElement).style.setProperty("--aspect", String(aspect));
    [this.#start, this.#flagged] = [null, false];
    show("live-alert", "");
    this.inspect();
    this.refresh();
  }

  /** Takes note that the field has been changed by hand, even if its time has not. */
  noteEdit() {
    this.#inspected.time = NaN;
    show("saved-note", "");
    this.refresh();
  }

  /** Pauses, and advances by one frame's steps. */
  stepOnce() {
    this.store.set({ paused: true });
    this.noteEdit();
    this.#step();
  }

  #tick() {
    if (isWithdrawn()) return;
    if (this.simulation.isBusy()) return this.refresh();
    const { canvas, store } = this;
    const { nx, ny } = this.simulation.mesh;
    const wait = Math.max(INSPECTION.leastMs, (nx * ny) / INSPECTION.pointsPerMs);
    const isDue = store.state.paused || performance.now() - this.#inspected.at > wait;
    if (isDue && this.time !== this.#inspected.time) this.inspect();
    if (!store.state.paused) this.#step();
    this.draw(canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio);
  }

  /** Advances by one frame's steps. */
  #step() {
    if (this.#diverged) return;
    ifSupported(() => this.stepper.advance() && this.store.set({ paused: true }));
    if (isWithdrawn()) return;
    this.#showClock();
    this.refresh();
  }

  #showClock() {
    const { table, state } = this.store;
    const [dt, ownDt] = [this.stepper.dt, table.number("dt", state.row)];
    show("live-time", formatTime(this.time));
    show("live-dt", formatEntry("dt", dt));
    // A screen reader would repeat a note that was written anew each frame.
    const note = dt < ownDt ? `dt is lowered from ${formatEntry("dt", ownDt)} to stay stable.` : "";
    if (byId("dt-note", HTMLElement).textContent !== note) show("dt-note", note);
    if (GROWS) this.#showGrowth();
  }

  #showGrowth() {
    const { domain } = this.stepper;
    const { nx, ny, dx } = domain.gridAt(this.time);
    const length = formatNumber((nx > 1 ? nx : ny) * dx);
    const end = `The view pauses where the run ends, at t\u00a0=\u00a0${formatTime(domain.finalTime)}.`;
    show("growth-note", `The length is ${length}, on ${nx}\u00a0×\u00a0${ny} points. ${end}`);
  }

  /** @param {number} width @param {number} height In device pixels. */
  draw(width, height) {
    const { canvas, simulation, store } = this;
    const size = [width, height].map((side) => Math.max(Math.round(side), 1));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    simulation.display(store.state.palette, this.#look(), this.growth);
  }

  /** A species with a fixed colour range has the activator as its relief. Other scales span the values. */
  #look() {
    const { table, state } = this.store;
    const species = MODEL.species.indexOf(state.species);
    const { dx } = this.stepper.domain.gridAt(this.time);
    const [least, most] = this.#ranges[species] ?? [0, 1];
    const size = table.scales[state.row]?.spans[species] ?? 1;
    const lacking = Math.max(LEAST_SPAN * size - (most - least), 0) / 2;
    const fixedRange = species === MODEL.measured ? RUN.colour_range : null;
    const ends = fixedRange?.toReversed() ?? [least - lacking, most + lacking];
    // Scaling by the diffusion length makes relief look alike on any mesh, and keeps it from flickering.
    const length = table.scales[state.row]?.length;
    const [edge, rise] = PROFILE.edge?.(state.values) ?? [length / Math.PI, ends[1] - ends[0]];
    const relief = state.relief ? (RELIEF_SLOPE * Math.max(edge / dx, 0.5)) / rise : 0;
    show("live-range", formatApart([least, most]).join(" to "));
    return { species: [species, (fixedRange && PROFILE.activator) ?? species], ends, relief };
  }

  /** Reads the field and says what is wrong with it. Returns it, unless it has diverged. */
  inspect() {
    const field = this.simulation.read();
    const extremes = extremesOf(field);
    const { ranges, finite } = extremes;
    this.#start ??= ranges;
    this.#inspected = { at: performance.now(), time: this.time };
    if (this.#diverged && finite) show("live-alert", "");
    this.#diverged = !finite;
    if (finite) this.#ranges = ranges;
    this.stepper.follow(field, extremes);
    this.#showClock();
    byId("save-field", HTMLButtonElement).disabled = this.#diverged;
    const time = formatTime(this.time);
    if (!finite) {
      this.#alert(`The field diverged by t = ${time}.`);
      return null;
    }
    const value = !this.#flagged && unreachableValue(ranges, this.#start);
    if (value) {
      this.#flagged = true;
      this.#alert(`Numerical artefact: ${value} at t = ${time}, which the equations cannot reach.`);
    }
    if (PROFILE.isFlat?.(ranges)) disownPreset();
    return field;
  }

  /** Says what has gone wrong, and what to do about it. @param {string} fault */
  #alert(fault) {
    const { table, state } = this.store;
    const isOwnStep = !this.stepper.steered && table.text("scheme", state.row) === "euler";
    const rerun = "The cell's dt is too long for this field: run it again with a shorter --dt.";
    show("live-alert", `${fault} ${isOwnStep ? rerun : "Reset to begin again."}`);
  }
}

/** The sliders and the stability readout stay, since they need no GPU. @param {string} why */
function withdrawLiveView(why) {
  byId("live", HTMLElement).classList.add("withdrawn");
  show("live-alert", `${why} The map still works.`);
}

function isWithdrawn() {
  return byId("live", HTMLElement).matches(".withdrawn");
}

/** Withdraws the live view if `action` needs something that it cannot have. @param {() => void} action */
function ifSupported(action) {
  try {
    action();
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error;
    withdrawLiveView(error.message);
  }
}
