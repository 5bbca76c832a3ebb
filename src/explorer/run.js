// This file reads what the program wrote into the page: the run's description and its table.

/* global byId, groupedBy, parameterIn */
/* exported CellTable, DIMENSIONS, FREE, MAP_AXES, MODEL, PLANE, POINT_PARAMETERS, REGIMES, RUN,
   SAMPLED, SOLID_DEPTH, USUAL_AXES, bytesOf, parameterNamed, sweptSetting, unpacked */

/**
 * @typedef {{nx: number, ny: number, nz?: number, dx: number, stencil: number, boundary: string[]}}
 *   Grid It has one kind of boundary for each axis.
 * @typedef {Float32Array<ArrayBuffer>[]} Field One array for each species.
 * @typedef {{name: string, letter: string, words: string, colour: string}} Regime
 * @typedef {number | string | boolean | null} Entry
 */

/**
 * @typedef {object} Parameter
 * @property {string} name
 * @property {string | null} flag The flag and key that the profile gives it. A parameter that has
 *   one cannot be negative.
 * @property {string | null} title That of its axis, if the profile gives it one.
 * @property {boolean} free A parameter that is not free is derived from those that are.
 * @property {boolean} setting Whether it is a swept length, time or noise, which no equation holds.
 * @property {boolean} log
 * @property {boolean} listed Whether each listed point has its own value.
 * @property {number[] | null} grid Its values, if it is an axis of a grid's plane.
 * @property {string | null} formula The expression that the sweep gave for it, if any.
 */

/**
 * @typedef {object} Model
 * @property {string} name
 * @property {boolean} built_in
 * @property {boolean} implied Whether the flags of its parameters are enough to choose the model.
 * @property {string[]} species
 * @property {number} watched
 * @property {number} measured
 * @property {Parameter[]} parameters
 * @property {string[]} plane
 * @property {string[]} axes The parameters that the map prefers to have across and up.
 * @property {boolean} varies Whether a coefficient depends on the position or the time.
 * @property {boolean} depends_on_time Whether the rates, the walls or the growth do.
 * @property {boolean} forced Whether the rates themselves do.
 * @property {boolean} general_walls Whether the conditions are terms of the rates, and not ghost values.
 * @property {boolean} open_walls Whether some wall fixes a species, or lets it through.
 * @property {string[]} wall_conditions The lines in which the program prints them.
 * @property {{kind: "disc" | "expression"} | PictureShape | null} shape
 * @property {boolean} noisy
 * @property {number} order That of the highest spatial derivative.
 * @property {boolean} reaction_diffusion Whether the equations are autonomous, and their only
 *   transport is diffusion and advection whose coefficients hold no species.
 * @property {Powers[]} powers The products of operators in the linearised equations.
 */

/**
 * The pixels are in `runs` that lie inside and outside in turn, from the bottom left.
 * @typedef {{kind: "picture", sides: Point, begins_inside: boolean, runs: number[]}} PictureShape
 */

/**
 * A leg of a growing run ends at the share `intervals` of its time, and its mesh has doubled this often.
 * @typedef {{intervals: number, refinements: number}} Leg
 */

/** @typedef {{laplacians: number, along: number[]}} Powers Those of lap, and of d/dx, d/dy and d/dz. */

/**
 * One way of stepping the live field. Its fields are the species, and then the auxiliary ones.
 * @typedef {object} Step
 * @property {{fields: number[], statements: string, results: string[]}[]} passes Each has GLSL
 *   whose `results` are the values of auxiliary `fields`, or in the last pass the species' rates.
 * @property {boolean[][]} is_odd For each field and axis, whether the ghost beyond a wall is twice
 *   the wall's value less the mirror image. Otherwise it is the mirror image.
 * @property {number} constants How many there are.
 */

/**
 * These are one cell's characteristic scales. Each array of numbers has a value for each species.
 * @typedef {object} Scales
 * @property {number[]} background
 * @property {number[]} levels
 * @property {number[]} spans
 * @property {number[][]} states
 * @property {number} length
 * @property {boolean} signed Whether a species can be negative.
 * @property {number[]} ink The brush paints these values.
 * @property {number[]} ground The eraser paints these values.
 * @property {Total[]} totals Those of the conserved sums, at the cell's own parameters.
 * @property {Nucleus | null} nucleus What the search began the cell from, if not the usual noise.
 */

/**
 * A bifurcation curve of the uniform states, or of a pattern from `feedkill continue --trace`.
 * @typedef {object} Curve
 * @property {string} kind
 * @property {string} [label] Only a pattern's curve has its own label and colour.
 * @property {string} [colour]
 * @property {string[]} plane The parameters of its points.
 * @property {[name: string, value: number][]} fixed
 * @property {Point[]} points
 */

/**
 * These are the keys of a spec that the page reads. One that is unset is null or absent, and a swept
 * length, time or noise is a list or the text of a range.
 * @typedef {object} Spec
 * @property {Record<string, unknown> | null} [set]
 * @property {number | null} [sample]
 * @property {Record<string, unknown> | null} [init]
 * @property {Record<string, unknown> | null} [wall]
 * @property {Record<string, unknown> | null} [total]
 * @property {string | null} protocol
 * @property {number[] | "auto" | null} dt It is null if each listed point has its own.
 * @property {string[]} start
 * @property {string} size
 * @property {string | null} [first_size] The mesh at t = 0, if the domain grows.
 * @property {number | number[] | string} length
 * @property {number} stencil
 * @property {string} scheme
 * @property {string} boundary
 * @property {string | null} [shape]
 * @property {string | null} [growth]
 * @property {number | number[] | string} time
 * @property {number | number[] | string | null} noise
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
 * @property {string | null} profile The name of the model's profile.
 * @property {boolean} has_closed_forms Whether the profile's closed forms hold for this sweep.
 * @property {{ends: Point[], start: string} | null} spatial_map The range of each of MAP_AXES in
 *   the live view's spatial map, and its start.
 * @property {Curve[]} curves Those of uniform states, where there are no closed forms.
 * @property {Curve[]} traces Those of patterns.
 * @property {Record<string, {noise: number, has_random_shapes: boolean}>} named_starts
 * @property {number | null} start_size The length that sizes the named starts, unscaled.
 * @property {Regime[]} regimes
 * @property {{name: string, place: Point, start: string, seed: string}[]} presets
 * @property {Record<string, string>} colour_maps
 * @property {[number, number] | null} colour_range The fixed one of the measured species, if any.
 * @property {string | null} author The author of the profile's published map.
 * @property {{place: Point, regime: string}[]} published The labelled points of a published map.
 * @property {Record<string, string>} shaders
 * @property {Record<string, Step>} steps
 * @property {string} cells
 * @property {string} extras
 * @property {{width: number, height: number, stride: number, images: Record<number, string>}}
 *   thumbnails
 * @property {Record<string, string>} stored_starts
 */

/** @type {Run} */
const RUN = JSON.parse(byId("data", HTMLScriptElement).text);
/** These are the mesh points along each side. They are NaN or absent if each cell chooses its own. */
const MESH = RUN.spec.size.split("x").map(Number);
/** This is nz if the domain has three dimensions. */
const SOLID_DEPTH = MESH.at(2);
/** This is the kind of boundary along x and along y. The last that is given holds for further axes. */
const BOUNDARY = RUN.spec.boundary.replace(/^\w+$/, "$&,$&").split(",").slice(0, 2);

const MODEL = RUN.model;
/** These two parameters span a profile's map, and give a `place` on it. The first runs up. */
const MAP_AXES = MODEL.parameters.slice(0, 2).map(({ name }) => name);

/** These are the regimes and the patterns. Both have an `unclassified`; the first is kept. */
const REGIMES = new Map(
  [...groupedBy(RUN.regimes, ({ name }) => name)].map(([name, [first]]) => [name, first]),
);

/** These parameters can be changed in the live view. */
const FREE = MODEL.parameters.filter(({ free }) => free).map(({ name }) => name);
const PLANE = MODEL.plane;

/** A sweep can vary these columns. The earlier ones are preferred as the map's axes. */
const DIMENSIONS = [
  ...new Set([
    ...MODEL.axes,
    ...(RUN.dir === null ? [] : ["direction"]),
    ...FREE,
    // A cell that gave up its protocol's dt for adaptive steps has their mean in that column.
    ...(RUN.spec.dt === "auto" ||
    (["auto", "adaptive"].includes(RUN.spec.scheme) && RUN.spec.dt?.length === 1)
      ? []
      : ["dt"]),
    "start",
    "replicate",
  ]),
];
const USUAL_AXES = DIMENSIONS.slice(0, 2);

/** This holds the range of each parameter of a Sobol sample, as `--set` takes it. */
const SAMPLED = new Map(
  MODEL.parameters.flatMap(({ name, free, flag, setting }) => {
    const key = setting ? name : flag;
    const given = (key && Reflect.get(RUN.spec, key)) || RUN.spec.set?.[name];
    const isRange = free && typeof given === "string" && given.includes(":");
    return RUN.spec.sample && isRange ? [[name, given]] : [];
  }),
);

/** @param {Parameter} parameter */
function isPointParameter({ name, listed, grid }) {
  return PLANE.includes(name) ? !grid && !RUN.spec.spatial_map : listed || SAMPLED.has(name);
}

/** Each listed or sampled point has its own value of these parameters. */
const POINT_PARAMETERS = [
  ...MODEL.parameters.filter(isPointParameter).map(({ name }) => name),
  ...(RUN.spec.dt === null ? ["dt"] : []),
];

/** @param {string} name */
function parameterNamed(name) {
  return MODEL.parameters.find((parameter) => parameter.name === name);
}

/** Returns the length, the time or the noise among `values`, if it is swept. @param {number[]} values @param {string} name */
function sweptSetting(values, name) {
  return parameterNamed(name)?.setting ? parameterIn(values, name) : undefined;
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

/** Reads JSON that is packed by gzip and then base 64. @param {string} text */
function unpacked(text) {
  const packed = new Blob([bytesOf(text)]).stream();
  return new Response(packed.pipeThrough(new DecompressionStream("gzip"))).json();
}

/** The table has a row for each finished cell. Rows match cell numbers only in a complete run. */
class CellTable {
  /**
   * @param {Record<string, Entry[]>} columns
   * @param {{outcomes: string[], start_scales: (number | null)[], legs: Leg[][], scales: Scales[]}}
   *   extras
   */
  constructor(columns, { outcomes, start_scales, legs, scales }) {
    this.outcomes = outcomes;
    /** A cell's named starts are scaled by this factor, if it has one. */
    this.startScales = start_scales;
    /** This list is empty unless the domain grows. */
    this.legs = legs;
    /** With closed forms this list is empty, unless a start needs the scales. */
    this.scales = scales;
    this.length = columns.cell.length;
    this.rows = [...columns.cell.keys()];
    const labels = this.rows.map((row) => columns[RUN.label]?.[row] ?? "diverged");
    // A rounded copy of a 64-bit seed would name another run. A cell's own has only 48 bits.
    const seed = RUN.spec.distinct_starts ? columns.seed.map(String) : labels.map(() => RUN.seed);
    /** @type {Map<string, Entry[]>} */
    this.columns = new Map(Object.entries({ ...columns, [RUN.label]: labels, seed }));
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

  /**
   * The table has columns for the mesh only if cells can choose their own. A growing domain has its
   * last mesh and its first length.
   * @param {number} row @param {number[]} values They have the length, if that is swept.
   * @returns {Grid}
   */
  grid(row, values = this.values(row)) {
    const [nx, ny] = ["nx", "ny"].map((name, side) => this.number(name, row) || MESH[side]);
    const own = this.columns.has("nx") ? this.number("length", row) : Number(RUN.spec.length);
    const dx = (sweptSetting(values, "length") ?? own) / nx;
    return { nx, ny, nz: SOLID_DEPTH, dx, stencil: RUN.spec.stencil, boundary: BOUNDARY };
  }

  /** Returns the column that holds the "confidence" or the "reason" of the cell's label. @param {string} name @param {number} row */
  labelColumn(name, row) {
    const own = `${RUN.label}_${name}`;
    return this.columns.has(own) && this.outcomes[row] === this.text(RUN.label, row) ? own : name;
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
