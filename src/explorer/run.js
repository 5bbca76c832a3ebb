// What the program wrote into the page: the run's description and its table of cells.

/* global byId */
/* exported CHEMISTRY, CellTable, DIMENSIONS, POINT_PARAMETERS, REGIMES, RUN, RUN_GRID, bytesOf */

/**
 * @typedef {{F: number, k: number}} Rates
 * @typedef {Rates & {Du: number, Dv: number}} Chemistry
 * @typedef {{nx: number, ny: number, dx: number, stencil: number, boundary: string}} Grid
 * @typedef {{u: Float32Array<ArrayBuffer>, v: Float32Array<ArrayBuffer>}} Field
 * @typedef {{name: string, letter: string, words: string, colour: string}} Regime
 * @typedef {number | string | boolean | null} Entry
 */

/**
 * @typedef {object} Spec
 * @property {string} protocol
 * @property {number[] | null} feed
 * @property {number[] | null} kill
 * @property {unknown[] | null} points
 * @property {number[] | null} du Null, as are the next two, where each listed point has its own.
 * @property {number[] | null} dv
 * @property {number[] | null} dt
 * @property {string[]} start
 * @property {true} [scale_start]
 * @property {string} size
 * @property {number} length
 * @property {number} stencil
 * @property {string} scheme
 * @property {number | "auto"} precision
 * @property {string} boundary
 * @property {number} time
 * @property {number | null} noise
 * @property {boolean} early_stop
 * @property {boolean} lyapunov
 * @property {boolean} verify
 * @property {boolean} spatial_map
 * @property {number | null} save_every
 * @property {string | null} shard
 */

/**
 * @typedef {object} Run
 * @property {string | null} dir An absolute path, if the run walks a path.
 * @property {boolean} complete
 * @property {Spec} spec
 * @property {string} seed As text, since it has 64 bits.
 * @property {number} cells_per_point
 * @property {number} square_side The protocol's own.
 * @property {[Dv: number, scale: number][]} start_scales For each Dv whose starts are scaled.
 * @property {Regime[]} regimes
 * @property {{name: string, feed: number, kill: number, start: string, seed: string}[]} presets
 * @property {Record<string, string>} colour_maps
 * @property {[number, number]} u_range
 * @property {{feed: number, kill: number, regime: string}[]} pearson_points
 * @property {Record<string, string>} shaders
 * @property {string} cells
 * @property {{width: number, height: number, stride: number, images: Record<number, string>}}
 *   thumbnails
 * @property {Record<string, string>} stored_starts
 */

/** @type {Run} */
const RUN = JSON.parse(byId("data", HTMLScriptElement).text);

/** @type {Grid} */
const RUN_GRID = (() => {
  const { size, length, stencil, boundary } = RUN.spec;
  const [nx, ny] = size.split("x").map(Number);
  return { nx, ny, dx: length / nx, stencil, boundary };
})();

const REGIMES = new Map(RUN.regimes.map((regime) => [regime.name, regime]));

const CHEMISTRY = /** @type {const} */ (["F", "k", "Du", "Dv"]);

/** The columns that a sweep can vary, in the order in which they claim the map's axes. */
const DIMENSIONS = ["k", "F", "direction", "Du", "Dv", "dt", "start", "replicate"];

/** The parameters, besides F and k, that each listed point gives for itself. */
const POINT_PARAMETERS = Object.entries({ Du: RUN.spec.du, Dv: RUN.spec.dv, dt: RUN.spec.dt })
  .filter(([, axis]) => axis === null)
  .map(([name]) => name);

/** Above this `mesh_noise`, a field is a numerical checkerboard rather than a pattern. */
const CHECKERBOARD = 0.5;

/** @param {string} base64 */
function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

/** The finished cells. A row's index is its cell's number only if the run is whole. */
class CellTable {
  static async unpack() {
    const packed = new Blob([bytesOf(RUN.cells)]).stream();
    const text = new Response(packed.pipeThrough(new DecompressionStream("gzip")));
    return new CellTable(await text.json());
  }

  /** @param {Record<string, Entry[]>} columns */
  constructor(columns) {
    this.length = columns.cell.length;
    this.rows = [...columns.cell.keys()];
    this.columns = new Map(Object.entries(columns));
    this.columns.set(
      "regime",
      this.rows.map((row) => columns.regime?.[row] ?? "diverged"),
    );
    // A rounded copy of a 64-bit seed would name another run.
    this.columns.set(
      "seed",
      this.rows.map(() => RUN.seed),
    );
    /** The distinct values of each dimension: numbers rising, names as they come. */
    this.levels = Object.fromEntries(
      DIMENSIONS.map((name) => {
        const values = [...new Set(this.column(name))];
        return [name, this.isNumeric(name) ? values.sort((a, b) => Number(a) - Number(b)) : values];
      }),
    );
    this.varying = DIMENSIONS.filter((name) => this.levels[name].length > 1);
  }

  /** @param {string} name */
  column(name) {
    return this.columns.get(name) ?? [];
  }

  /** @param {string} name */
  isNumeric(name) {
    return typeof this.column(name).find((entry) => entry !== null) === "number";
  }

  /** @param {string} name @param {number} row */
  entry(name, row) {
    return this.column(name)[row] ?? null;
  }

  /** An empty entry is NaN. @param {string} name @param {number} row */
  number(name, row) {
    return Number(this.entry(name, row) ?? NaN);
  }

  /** @param {string} name @param {number} row */
  text(name, row) {
    return String(this.entry(name, row) ?? "");
  }

  /** @param {number} row */
  regime(row) {
    return /** @type {Regime} */ (REGIMES.get(this.text("regime", row)));
  }

  /** @param {number} row @returns {Chemistry} */
  chemistry(row) {
    const [F, k, Du, Dv] = CHEMISTRY.map((name) => this.number(name, row));
    return { F, k, Du, Dv };
  }

  /**
   * What a cell's final field is like, which decides how it can be pictured.
   * @param {number} row
   */
  texture(row) {
    if (this.entry("status", row) === "diverged") return "diverged";
    if (this.number("mesh_noise", row) > CHECKERBOARD) return "checkerboard";
    if (this.number("cell", row) in RUN.thumbnails.images) return "pictured";
    return this.entry("edge_width", row) === null ? "flat" : "thinned";
  }
}
