// This file writes the command line that runs one cell again.

/* global FORMULAS, GROWS, MODEL, PLANE, POINT_PARAMETERS, RUN, SAMPLED, parameterNamed,
   parametersOf */
/* exported previousStop, rerunCommand, rerunNote */

/**
 * `--scheme auto` chooses ETDRK4 most readily from these starts: noise, the search, a Fourier series and
 * DIR:CELL. A later stop of a path is rerun from DIR:CELL, so after any other start it must name its
 * scheme.
 */
const SMOOTH_START = /^noise$|^search$|^fourier|:\d+$/;

/**
 * These keys of a spec choose the cells of a sweep, or what else is recorded, so the command for one
 * cell leaves them out. Every other key becomes the flag of the same name.
 */
const SWEEP_KEYS = [
  ...MODEL.parameters.map(({ name, flag, setting }) => (setting ? name : flag)),
  ...["set", "plane", "refine", "replicates", "shard"],
  ...["burn_in", "track", "track_every"],
];

/**
 * The program refuses a value for a parameter that nothing uses, such as that of a total which the
 * start or the walls replace. So one that is not among these keeps the model's default.
 */
const USED_PARAMETERS = parametersOf(
  ...Object.values({ ...FORMULAS, derivations: null, constants: FORMULAS.constants.step }),
);

/** @param {string} word */
function shellWord(word) {
  return /^[\w./:,+=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * Returns the cell whose final field was the start of this one, if this is a later stop of a path.
 * @param {CellTable} table
 * @param {number} row
 */
function previousStop(table, row) {
  if (!(table.number("path_stop", row) > 0)) return null;
  const index = table.gridIndex(row) - RUN.cells_per_point;
  return RUN.order?.includes(index) ? RUN.order.indexOf(index) : index;
}

/**
 * Tells whether a later stop needs its whole path to be run again. A stop's noise depends on its
 * place in the path, and `--start` would split the run's name at a comma. A stored start would also
 * bring its grown mesh, and its own values at Dirichlet walls, which `--wall` cannot replace at some alone.
 * @param {CellTable} table
 * @param {number} row
 */
function needsWholePath(table, row) {
  const isNameable = RUN.dir !== null && !RUN.dir.includes(",");
  const { noise, boundary } = RUN.spec;
  const isPartlyFixed =
    boundary.includes("dirichlet") && (MODEL.general_walls || boundary.includes(","));
  return (
    previousStop(table, row) !== null && (Boolean(noise) || !isNameable || GROWS || isPartlyFixed)
  );
}

/** Says where to find the cell in the run that its command writes. @param {CellTable} table @param {number} row */
function rerunNote(table, row) {
  if (!needsWholePath(table, row)) return "";
  const stop = Math.floor(table.gridIndex(row) / RUN.cells_per_point);
  return `This walks the whole path again, and this stop is its cell ${stop}.`;
}

/**
 * Returns the spec's keys for the parameters and the swept settings. A whole path keeps those that vary along it.
 * @param {CellTable} table @param {number} row @param {boolean} path
 */
function parameterSettings(table, row, path) {
  const values = MODEL.parameters.map(
    ({ name, free, flag, setting, listed, grid, formula }, index) => {
      if (RUN.spec.spatial_map && PLANE.includes(name)) return RUN.spatial_map?.ends[index];
      if (path && (grid || SAMPLED.has(name))) return grid ?? SAMPLED.get(name);
      const isGiven = flag || setting || listed || RUN.spec.set?.[name] !== undefined;
      if (!isGiven && !PLANE.includes(name) && !USED_PARAMETERS.includes(index)) return null;
      // A flag would override the value that each listed stop of the path has.
      return free && !(path && listed) ? table.text(name, row) : formula;
    },
  );
  const names = MODEL.parameters.map(({ name, flag }) => (MODEL.implied ? flag : name));
  const keysOf = (/** @type {boolean} */ setting) =>
    Object.fromEntries(
      names.flatMap((name, at) =>
        MODEL.parameters[at].setting === setting ? [[name, values[at]]] : [],
      ),
    );
  return { ...(MODEL.implied ? keysOf(false) : { set: keysOf(false) }), ...keysOf(true) };
}

/**
 * Returns the run's spec, narrowed to one cell or to the path that it lies on.
 * @param {CellTable} table @param {number} row @returns {Record<string, unknown>}
 */
function cellSpec(table, row) {
  const { spec } = RUN;
  const path = needsWholePath(table, row);
  const before = path ? null : previousStop(table, row);
  const own = (/** @type {string} */ name) => table.text(name, row);
  const start = before === null ? own("start") : `${RUN.dir}:${before}`;
  const dt = path && POINT_PARAMETERS.includes("dt") ? null : own("dt");
  // A stored start brings the wall values of its own stop, so all of this stop's must be given.
  const hasOwnWalls = before !== null && spec.boundary === "dirichlet";
  const walls = hasOwnWalls ? MODEL.species.map((name) => [name, own(`${name}_wall`)]) : [];
  // A single length would choose another mesh than it does as one of a sweep's.
  const hasOwnMesh = !path && spec.size === "auto" && parameterNamed("length")?.setting;
  return {
    ...parameterSettings(table, row, path),
    ...Object.fromEntries(Object.entries(spec).filter(([key]) => !SWEEP_KEYS.includes(key))),
    ...(MODEL.built_in && { model: MODEL.implied ? null : MODEL.name }),
    ...(!path && { path, points: null, sample: null, distinct_starts: null }),
    ...(hasOwnMesh && { size: `${own("nx")}x${own("ny")}` }),
    scheme: before === null || SMOOTH_START.test(own("start")) ? spec.scheme : own("scheme"),
    dt: spec.dt === "auto" || own("scheme") === "adaptive" ? spec.dt : dt,
    start,
    init: start === "init" ? spec.init : null,
    wall: { ...Object.fromEntries(walls), ...spec.wall },
    // Each stop of a whole path derives its own seed again.
    seed: path ? RUN.seed : own("seed"),
    replicate: own("replicate"),
  };
}

/**
 * Turns one key of a spec into flags. A table repeats its flag for each NAME=VALUE.
 * @param {[key: string, value: unknown]} entry @returns {string[]}
 */
function flagsOf([key, value]) {
  const flag = `--${key.replaceAll("_", "-")}`;
  if (value === null || value === undefined || value === false) return [];
  if (value === true) return [flag];
  if (typeof value !== "object" || Array.isArray(value)) {
    // An expression that begins with a minus would be read as a flag.
    return [`${flag}${String(value).startsWith("-") ? "=" : " "}${shellWord(String(value))}`];
  }
  const given = Object.entries(value).filter(([, item]) => item !== null);
  return given.map(([name, item]) => `${flag} ${shellWord(`${name}=${item}`)}`);
}

/**
 * Returns the command in pieces: the program's name, and then each flag with its value.
 * @param {CellTable} table @param {number} row
 */
function rerunCommand(table, row) {
  const out = `cell-${table.text("cell", row)}`;
  const spec = cellSpec(table, row);
  const { model, shape, points, fixed_start_size, spatial_map, early_stop, ...rest } = spec;
  // No flag takes listed points, a model's tables or `fixed_start_size`, so they go into a file. So
  // does the mask of a picture, which can be too long for an argument.
  const isMask = MODEL.shape?.kind === "picture";
  const filed = Object.entries({
    points,
    fixed_start_size,
    model: !MODEL.built_in && model,
    shape: isMask && shape,
  });
  const file = Object.fromEntries(filed.filter(([, value]) => value));
  const hasFile = Object.keys(file).length > 0;
  const flags = Object.entries({
    model: MODEL.built_in && model,
    // Only `feedkill run` has this flag, and only `feedkill sweep` reads a file.
    spatial_map: spatial_map && !hasFile,
    ...rest,
    shape: !isMask && shape,
    no_early_stop: early_stop === false && !spatial_map,
    out,
  }).flatMap(flagsOf);
  if (!hasFile) return [spatial_map ? "feedkill run" : "feedkill sweep", ...flags];
  const json = shellWord(JSON.stringify(spatial_map ? { ...file, spatial_map } : file));
  return [`printf %s ${json} > ${out}.json &&`, `feedkill sweep ${out}.json`, ...flags];
}
