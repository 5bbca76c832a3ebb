// The live view starts the simulation, steps it each frame and says when it has gone wrong.

/* global IS_GRAY_SCOTT, IS_PLAIN, MODEL, RUN, Simulation, Stepper, Unsupported, byId, chemistryOf,
   extremesOf, firstField, formatApart, formatEntry, formatTime, isFlat, liveGrid, show, unreachableValue */
/* exported LiveView, withdrawLiveView */

/** Reading the field back stalls the GPU, so it waits this long, and longer on a large mesh. */
const INSPECTION = { leastMs: 500, pointsPerMs: 500 };
/**
 * At a pattern's edge, v rises by about `rise` over the diffusion length sqrt(Dv / removal). The
 * relief draws that gradient with the slope `slope`.
 */
const RELIEF = { rise: 0.07, slope: 1.6, removal: 0.1 };
/** A colour scale spans at least this fraction of the magnitude, to hide rounding error. */
const LEAST_SPAN = 0.02;
/** The picture's width over its height stays within these limits. Other meshes are stretched. */
const ASPECT = { most: 8, least: 1 / 8 };

/** Sends "flat" when it finds that no pattern is left, and "edit" when the field is changed by hand. */
class LiveView extends EventTarget {
  canvas = byId("live-field", HTMLCanvasElement);
  time = 0;
  /** @type {Extremes | null} */
  #start = null;
  /** This is the range of each species when the field was last finite. @type {Point[]} */
  #ranges = [];
  #diverged = false;
  #flagged = false;
  #failed = false;
  #isQueued = false;
  #inspected = { at: 0, time: NaN };

  /** @param {Store} store */
  constructor(store) {
    super();
    this.store = store;
    this.simulation = new Simulation(this.canvas);
    this.stepper = new Stepper(store, this.simulation);
    this.canvas.addEventListener("webglcontextlost", () =>
      this.#fail("The browser took its GPU away. Reload the page to run the live view again."),
    );
    store.watch(["restarts"], () => this.#restart());
    store.watch(["values"], () => this.#showClock());
    store.watch(["palette", "relief", "paused", "values", "species"], () => this.refresh());
    new ResizeObserver(() => this.refresh()).observe(this.canvas);
  }

  /** @param {string} why */
  #fail(why) {
    this.#failed = true;
    withdrawLiveView(why);
  }

  #restart() {
    const { table, state } = this.store;
    const grid = liveGrid(table, state);
    if (this.#failed) return;
    try {
      this.simulation.load(grid, firstField(table, state, grid));
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      return this.#fail(error.message);
    }
    const { nx, ny } = this.simulation.grid;
    const aspect = ny === 1 ? 1 : Math.min(Math.max(nx / ny, ASPECT.least), ASPECT.most);
    byId("stage", HTMLElement).style.setProperty("--aspect", String(aspect));
    [this.time, this.#start, this.#flagged] = [0, null, false];
    this.stepper.reset();
    show("live-alert", "");
    this.inspect();
    this.refresh();
  }

  /** Paints a stroke. @param {Parameters<Simulation["paint"]>} stroke */
  paint(...stroke) {
    this.simulation.paint(...stroke);
    // The field has changed although its time has not.
    this.#inspected.time = NaN;
    this.dispatchEvent(new Event("edit"));
    this.refresh();
  }

  /** Pauses, and advances by one frame's steps. */
  stepOnce() {
    this.store.set({ paused: true });
    this.dispatchEvent(new Event("edit"));
    this.#step();
  }

  /** Draws the field again, and carries on if it is running. */
  refresh() {
    if (!this.#isQueued) requestAnimationFrame(() => this.#tick());
    this.#isQueued = true;
  }

  #tick() {
    this.#isQueued = false;
    if (this.#failed) return;
    if (this.simulation.isBusy()) return this.refresh();
    const { canvas, store } = this;
    const { nx, ny } = this.simulation.grid;
    const wait = Math.max(INSPECTION.leastMs, (nx * ny) / INSPECTION.pointsPerMs);
    const isDue = store.state.paused || performance.now() - this.#inspected.at > wait;
    if (isDue && this.time !== this.#inspected.time) this.inspect();
    if (!store.state.paused) this.#step();
    this.draw(canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio);
  }

  /** Advances by one frame's steps. */
  #step() {
    if (this.#diverged) return;
    this.time += this.stepper.advance();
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
  }

  /** @param {number} width @param {number} height In device pixels. */
  draw(width, height) {
    const {
      canvas,
      simulation,
      store: { state },
    } = this;
    const size = [width, height].map((side) => Math.max(Math.round(side), 1));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    simulation.display(state.palette, this.#look());
  }

  /** Gray-Scott's u has fixed colours, with v as its relief. Other scales span the values. */
  #look() {
    const { table, state } = this.store;
    const species = MODEL.species.indexOf(state.species);
    const { dx } = this.simulation.grid;
    const [least, most] = this.#ranges[species] ?? [0, 1];
    const size = table.scales[state.row]?.spans[species] ?? 1;
    const lacking = Math.max(LEAST_SPAN * size - (most - least), 0) / 2;
    const fixedRange = species === 0 ? RUN.u_range : null;
    const ends = fixedRange?.toReversed() ?? [least - lacking, most + lacking];
    // Scaling by the diffusion length makes relief look alike on any mesh, and keeps it from flickering.
    const [edge, rise] = IS_GRAY_SCOTT
      ? [Math.sqrt(chemistryOf(state.values).Dv / RELIEF.removal), RELIEF.rise]
      : [table.scales[state.row].length / Math.PI, ends[1] - ends[0]];
    const relief = state.relief ? (RELIEF.slope * Math.max(edge / dx, 0.5)) / rise : 0;
    show("live-range", formatApart([least, most]).join(" to "));
    return { species: [species, fixedRange ? 1 : species], ends, relief };
  }

  /** Reads the field and says what is wrong with it. Returns it, unless it has diverged. */
  inspect() {
    const field = this.simulation.read();
    const extremes = extremesOf(field);
    this.#start ??= extremes;
    this.#inspected = { at: performance.now(), time: this.time };
    if (this.#diverged && extremes.finite) show("live-alert", "");
    this.#diverged = !extremes.finite;
    if (extremes.finite) this.#ranges = extremes.ranges;
    this.stepper.follow(field, extremes);
    this.#showClock();
    byId("save-field", HTMLButtonElement).disabled = this.#diverged;
    const time = formatTime(this.time);
    if (this.#diverged) {
      show("live-alert", `The field diverged by t = ${time}. ${this.#advice()}`);
      return null;
    }
    const value = IS_PLAIN && unreachableValue(extremes, this.#start);
    if (value && !this.#flagged) {
      this.#flagged = true;
      show(
        "live-alert",
        `Numerical artefact: ${value} at t = ${time}, which the equations cannot reach. ${this.#advice()}`,
      );
    }
    if (IS_PLAIN && isFlat(extremes)) this.dispatchEvent(new Event("flat"));
    return field;
  }

  #advice() {
    const { table, state } = this.store;
    return this.stepper.steered || table.text("scheme", state.row) !== "euler"
      ? "Reset to begin again."
      : "The cell's dt is too long for this field: run it again with a shorter --dt.";
  }
}

/** The sliders and the stability readout stay, since they need no GPU. @param {string} why */
function withdrawLiveView(why) {
  byId("live", HTMLElement).classList.add("withdrawn");
  show("live-alert", `${why} The map still works.`);
}
