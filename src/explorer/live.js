// The live view: it starts the simulation, steps it each frame and watches it for divergence.

/* global Simulation, Unsupported, byId, firstField, formatNumber, liveDt, liveGrid, show,
   spatialEnds */
/* exported LiveView, withdrawLiveView */

/** Reading the field back stalls the GPU, so it waits this long, and longer on a large mesh. */
const INSPECTION = { leastMs: 500, pointsPerMs: 500 };
/**
 * About how far v rises over one diffusion length at a pattern's edge, and the slope that is drawn
 * there.
 */
const RELIEF = { rise: 0.07, slope: 1.6, removal: 0.1 };
/** The widest and the tallest picture, as width over height. A mesh beyond them is stretched. */
const ASPECT = { most: 8, least: 1 / 8 };

class LiveView {
  canvas = byId("live-field", HTMLCanvasElement);
  time = 0;
  #diverged = false;
  #failed = false;
  #isQueued = false;
  #inspected = { at: 0, time: NaN };

  /** @param {Store} store */
  constructor(store) {
    this.store = store;
    this.simulation = new Simulation(this.canvas);
    this.canvas.addEventListener("webglcontextlost", () =>
      this.#fail("The browser took its GPU away. Reload the page to run the live view again."),
    );
    store.watch(["restarts"], () => this.#restart());
    store.watch(["palette", "relief", "paused", "Dv"], () => this.refresh());
    new ResizeObserver(() => this.refresh()).observe(this.canvas);
  }

  /** @param {string} why */
  #fail(why) {
    this.#failed = true;
    withdrawLiveView(why);
  }

  #restart() {
    const { state } = this.store;
    const grid = liveGrid(state);
    if (this.#failed) return;
    try {
      this.simulation.load(grid, firstField(state, grid));
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      return this.#fail(error.message);
    }
    const { nx, ny } = this.simulation.grid;
    const aspect = ny === 1 ? 1 : Math.min(Math.max(nx / ny, ASPECT.least), ASPECT.most);
    byId("stage", HTMLElement).style.setProperty("--aspect", String(aspect));
    [this.time, this.#diverged] = [0, false];
    show("live-time", "0");
    show("live-alert", "");
    this.#inspect();
    this.refresh();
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
    if (isDue && this.time !== this.#inspected.time) this.#inspect();
    if (!store.state.paused) this.step();
    this.draw(canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio);
  }

  /** Advances by one frame's steps. */
  step() {
    if (this.#diverged) return;
    const { table, state } = this.store;
    const dt = liveDt(table, state);
    this.simulation.advance(state, state.spatial ? spatialEnds() : [state, state], dt, state.speed);
    this.time += dt * state.speed;
    show("live-time", formatNumber(this.time, 9));
    this.refresh();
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
    // Scaling by the diffusion length makes relief look alike on any mesh, and keeps it from flickering.
    const edgePoints = Math.max(Math.sqrt(state.Dv / RELIEF.removal) / simulation.grid.dx, 0.5);
    simulation.display(state.palette, state.relief ? (RELIEF.slope * edgePoints) / RELIEF.rise : 0);
  }

  #inspect() {
    const { u, v } = this.simulation.read();
    this.#inspected = { at: performance.now(), time: this.time };
    this.#diverged = !u.every(Number.isFinite) || !v.every(Number.isFinite);
    const time = formatNumber(this.time, 9);
    if (this.#diverged) {
      show(
        "live-alert",
        `The field diverged by t = ${time}: dt is too long for it. Reset to begin again.`,
      );
    }
  }
}

/** The sliders and the stability readout stay, since they need no GPU. @param {string} why */
function withdrawLiveView(why) {
  byId("live", HTMLElement).classList.add("withdrawn");
  show("live-alert", `${why} The map still works.`);
}
