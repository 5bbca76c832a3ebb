// This file reads what the program wrote into the page: the run's description and its table.

/* global byId, groupedBy */
/* exported SOLID_DEPTH, CellTable, DIMENSIONS, FREE, GRAY_SCOTT_FLAGS, IS_GRAY_SCOTT, IS_PLAIN, MODEL,
   PLANE, POINT_PARAMETERS, REGIMES, RUN, SAMPLED, USUAL_AXES, bytesOf, cellAtIndex, parameterNamed */

/**
 * @typedef {{F: number, k: number}} Rates
 * @typedef {Rates & {Du: number, Dv: number}} Chemistry
 * @typedef {{nx: number, ny: number, nz?: number, dx: number, stencil: number, boundary: string}}
 *   Grid
 * @typedef {Float32Array<ArrayBuffer>[]} Field One array for each species.
 * @typedef {{name: string, letter: string, words: string, colour: string}} Regime
 * @typedef {number | string | boolean | null} Entry
 */

/**
 * @typedef {object} Parameter
 * @property {string} name
 * @property {boolean} free A parameter that is not free is derived from those that are.
 * @property {boolean} log
 * @property {boolean} listed Whether each listed point has its own value.
 * @property {number[] | null} grid Its values, if it is an axis of a grid's plane.
 * @property {string | null} formula The expression that the sweep gave for it, if any.
 */

/**
 * @typedef {object} Model
 * @property {string} name
 * @property {boolean} built_in
 * @property {string[]} species
 * @property {number} watched
 * @property {number} measured
 * @property {Parameter[]} parameters
 * @property {string[]} plane
 * @property {boolean} varies Whether a coefficient depends on the position.
 */

/**
 * These are one cell's characteristic scales. Each array but `states` has a value for each species.
 * @typedef {object} Scales
 * @property {number[]} background
 * @property {number[]} levels
 * @property {number[]} spans
 * @property {number[][]} states
 * @property {number} length
 * @property {boolean} signed Whether a species can be negative.
 * @property {number[]} ink The brush paints these values.
 * @property {number[]} ground The eraser paints these values.
 */

/**
 * A slice holds the bifurcation curves in the plane, with the other parameters fixed at `values`.
 * @typedef {{values: number[], lines: {name: string, points: Point[]}[]}} Slice
 */

/**
 * A trace is a curve that `feedkill continue --trace` computed.
 * @typedef {object} Trace
 * @property {string} label
 * @property {string} kind
 * @property {string} colour
 * @property {string[]} plane The parameters of its points.
 * @property {[name: string, value: number][]} fixed
 * @property {Point[]} points
 */

/**
 * These are the keys of a spec that the page reads. One that is unset is null or absent.
 * @typedef {object} Spec
 * @property {Record<string, unknown> | null} [set]
 * @property {number | null} [sample]
 * @property {Record<string, unknown> | null} [init]
 * @property {Record<string, unknown> | null} [wall]
 * @property {string | null} protocol
 * @property {number[] | "auto" | null} dt It is null if each listed point has its own.
 * @property {string[]} start
 * @property {string} size
 * @property {number | "auto"} length
 * @property {number} stencil
 * @property {string} scheme
 * @property {string} boundary
 * @property {number | "auto"} time
 * @property {number | null} noise
 * @property {boolean | null} [distinct_starts] Whether each cell has a seed of its own.
 * @property {boolean} spatial_map
 * @property {string | null} shard
 */

/**
 * @typedef {object} Run
 * @property {string | null} dir An absolute path, if the run walks a path.
 * @property {boolean} complete
 * @property {Spec} spec
 * @property {string} seed As text, since it has 64 bits.
 * @property {number} cells_per_point
 * @property {number[] | null} [order] In a run that has grown, each cell's index in grid order. A
 *   cell past its end has its own number.
 * @property {Model} model
 * @property {string} label The column that names each cell.
 * @property {[feed: Point, kill: Point] | null} spatial_ends
 * @property {Slice[]} curves
 * @property {Trace[]} traces
 * @property {number | null} square_side The side of the protocol's `square` start, unscaled.
 * @property {[Dv: number, scale: number][]} start_scales For each Dv whose starts are scaled.
 * @property {Regime[]} regimes
 * @property {{name: string, feed: number, kill: number, start: string, seed: string}[]} presets
 * @property {Record<string, string>} colour_maps
 * @property {[number, number] | null} u_range The fixed colour range of u, if the model has one.
 * @property {{feed: number, kill: number, regime: string}[]} pearson_points
 * @property {Record<string, string>} shaders
 * @property {string} cells
 * @property {string} extras
 * @property {{width: number, height: number, stride: number, images: Record<number, string>}}
 *   thumbnails
 * @property {Record<string, string>} stored_starts
 */

/** @type {Run} */
const RUN = JSON.parse(byId("data", HTMLScriptElement).text);
/** This is nz if the domain has three dimensions. @type {number | undefined} */
const SOLID_DEPTH = RUN.spec.size.split("x").map(Number)[2];

const MODEL = RUN.model;
const IS_GRAY_SCOTT = RUN.spec.protocol !== null;
/** Gray-Scott is plain if it has just its own four parameters. It then has closed forms. */
const IS_PLAIN = RUN.spatial_ends !== null;

/** These are the regimes and the patterns. Both have an `unclassified`; the first is kept. */
const REGIMES = new Map(
  [...groupedBy(RUN.regimes, ({ name }) => name)].map(([name, [first]]) => [name, first]),
);

/** These parameters have sliders. */
const FREE = MODEL.parameters.filter(({ free }) => free).map(({ name }) => name);
const PLANE = RUN.spec.spatial_map ? ["F", "k"] : MODEL.plane;

/** A sweep can vary these columns. The earlier ones are preferred as the map's axes. */
const DIMENSIONS = [
  ...new Set([
    ...(IS_PLAIN ? ["k", "F"] : IS_GRAY_SCOTT ? PLANE.toReversed() : PLANE),
    ...(RUN.dir === null ? [] : ["direction"]),
    ...FREE,
    ...(RUN.spec.dt === "auto" ? [] : ["dt"]),
    "start",
    "replicate",
  ]),
];
const USUAL_AXES = DIMENSIONS.slice(0, 2);

/** These flags, which are also keys of a spec, stand for Gray-Scott's first four parameters. */
const GRAY_SCOTT_FLAGS = ["feed", "kill", "du", "dv"];

/** This holds the range of each parameter of a Sobol sample, as `--set` takes it. */
const SAMPLED = new Map(
  MODEL.parameters.flatMap(({ name, free }, index) => {
    const short = IS_GRAY_SCOTT && new Map(Object.entries(RUN.spec)).get(GRAY_SCOTT_FLAGS[index]);
    const given = short || RUN.spec.set?.[name];
    const isRange = free && typeof given === "string" && given.includes(":");
    return RUN.spec.sample && isRange ? [[name, given]] : [];
  }),
);

/** Each listed or sampled point has its own value of these parameters. */
const POINT_PARAMETERS = [
  ...MODEL.parameters
    .filter(({ name, listed, grid }) =>
      PLANE.includes(name) ? !grid && !RUN.spec.spatial_map : listed || SAMPLED.has(name),
    )
    .map(({ name }) => name),
  ...(RUN.spec.dt === null ? ["dt"] : []),
];

/** @param {string} name */
function parameterNamed(name) {
  return MODEL.parameters.find((parameter) => parameter.name === name);
}

/** Returns the number of the cell that has this index in grid order. @param {number} index */
function cellAtIndex(index) {
  const cell = RUN.order?.indexOf(index) ?? -1;
  return cell < 0 ? index : cell;
}

/** Above this `mesh_noise`, a field is a numerical checkerboard rather than a pattern. */
const CHECKERBOARD = 0.5;

/** @param {string} base64 */
function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

/** The table has a row for each finished cell. Rows match cell numbers only in a complete run. */
class CellTable {
  static async unpack() {
    const [columns, extras] = await Promise.all(
      [RUN.cells, RUN.extras].map((text) => {
        const packed = new Blob([bytesOf(text)]).stream();
        return new Response(packed.pipeThrough(new DecompressionStream("gzip"))).json();
      }),
    );
    return new CellTable(columns, extras);
  }

  /**
   * @param {Record<string, Entry[]>} columns
   * @param {{outcomes: string[], scales: Scales[]}} extras
   */
  constructor(columns, { outcomes, scales }) {
    this.outcomes = outcomes;
    /** Gray-Scott's list is empty, unless a start needs the scales. */
    this.scales = scales;
    this.length = columns.cell.length;
    this.rows = [...columns.cell.keys()];
    this.columns = new Map(Object.entries(columns));
    this.columns.set(
      RUN.label,
      this.rows.map((row) => columns[RUN.label]?.[row] ?? "diverged"),
    );
    // A rounded copy of a 64-bit seed would name another run. A cell's own has only 48 bits.
    this.columns.set(
      "seed",
      this.rows.map((row) => (RUN.spec.distinct_starts ? String(columns.seed[row]) : RUN.seed)),
    );
    /** These are the distinct values of each dimension. Numbers are sorted, and names are not. */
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

  /** Returns a cell's index in grid order. @param {number} row */
  gridIndex(row) {
    const cell = this.number("cell", row);
    return RUN.order?.[cell] ?? cell;
  }

  /** @param {number} row */
  regime(row) {
    return /** @type {Regime} */ (REGIMES.get(this.outcomes[row]));
  }

  /** Returns the value of each of the model's parameters. @param {number} row */
  values(row) {
    return MODEL.parameters.map(({ name }) => this.number(name, row));
  }

  /** @param {number} row @returns {Grid} */
  grid(row) {
    const { size, length, stencil, boundary } = RUN.spec;
    const [nx, ny] = IS_GRAY_SCOTT
      ? size.split("x").map(Number)
      : ["nx", "ny"].map((name) => this.number(name, row));
    const dx = (IS_GRAY_SCOTT ? Number(length) : this.number("length", row)) / nx;
    return { nx, ny, nz: SOLID_DEPTH, dx, stencil, boundary };
  }

  /** Returns the column that holds the "confidence" or the "reason" of the cell's label. @param {string} name @param {number} row */
  labelColumn(name, row) {
    return IS_GRAY_SCOTT &&
      this.outcomes[row] === this.text("pattern", row) &&
      RUN.label === "pattern"
      ? `pattern_${name}`
      : name;
  }

  /**
   * Says what kind of final field a cell has, which decides how it is drawn.
   * @param {number} row
   */
  texture(row) {
    if (this.entry("status", row) === "diverged") return "diverged";
    if (this.number("mesh_noise", row) > CHECKERBOARD) return "checkerboard";
    if (this.number("cell", row) in RUN.thumbnails.images) return "pictured";
    return this.entry("edge_width", row) === null ? "flat" : "thinned";
  }
}
