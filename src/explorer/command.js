// The command line that runs one cell again.

/* global GRAY_SCOTT_FLAGS, IS_PLAIN, MODEL, PLANE, POINT_PARAMETERS, RUN, SAMPLED, cellAtIndex */
/* exported previousStop, rerunCommand, rerunNote */

/**
 * The starts from which `--scheme auto` may choose ETDRK4: noise, a Fourier series and DIR:CELL.
 * A later stop is rerun from the last kind, so after any other its command must name the scheme.
 */
const ALLOWS_ETDRK4 = /^noise$|^fourier|:\d+$/;

/** @param {string} word */
function shellWord(word) {
  return /^[\w./:,+=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * The cell whose final field this one began from, if it is a later stop of a path.
 * @param {CellTable} table
 * @param {number} row
 */
function previousStop(table, row) {
  return table.number("path_stop", row) > 0
    ? cellAtIndex(table.gridIndex(row) - RUN.cells_per_point)
    : null;
}

/**
 * Whether a later stop can be had only by walking its path again. A stop's noise depends on its
 * place in the path, and `--start` would split the run's name at a comma.
 * @param {CellTable} table
 * @param {number} row
 */
function needsWholePath(table, row) {
  const isNameable = RUN.dir !== null && !RUN.dir.includes(",");
  return previousStop(table, row) !== null && (Boolean(RUN.spec.noise) || !isNameable);
}

/** Where to find the cell in what its command writes. @param {CellTable} table @param {number} row */
function rerunNote(table, row) {
  const stop = Math.floor(table.gridIndex(row) / RUN.cells_per_point);
  return needsWholePath(table, row)
    ? `This walks the whole path again, and this stop is its cell ${stop}.`
    : "";
}

/**
 * The words before the flags. No flag takes listed points or a model's tables, so they go by way
 * of a file.
 * @param {string} out
 * @param {unknown[] | null} points
 */
function commandHead(out, points) {
  const spec = { ...(points && { points }), ...(!MODEL.built_in && { model: RUN.spec.model }) };
  const program = RUN.spec.spatial_map ? "feedkill run" : "feedkill sweep";
  if (Object.keys(spec).length === 0) return [program];
  return [
    `printf %s ${shellWord(JSON.stringify(spec))} > ${out}.json &&`,
    `${program} ${out}.json`,
  ];
}

/**
 * The flags that give the parameters. A whole path keeps those that its stops differ in.
 * @param {CellTable} table @param {number} row @param {boolean} path
 * @returns {[string, unknown][]}
 */
function parameterFlags(table, row, path) {
  return MODEL.parameters.map(({ name, free, listed, grid, formula }, index) => {
    let value = formula;
    if (RUN.spec.spatial_map && PLANE.includes(name)) value = String(RUN.spatial_ends?.[index]);
    else if (path && grid) value = String(grid);
    else if (path && SAMPLED.has(name)) value = String(SAMPLED.get(name));
    // A flag would override what each stop of the path gives for itself.
    else if (free && !(path && listed)) value = table.text(name, row);
    if (IS_PLAIN) return [GRAY_SCOTT_FLAGS[index], value];
    return ["set", value === null ? null : `${name}=${value}`];
  });
}

/**
 * As the program's name and then each flag with its value.
 * @param {CellTable} table
 * @param {number} row
 */
function rerunCommand(table, row) {
  const { spec } = RUN;
  const path = needsWholePath(table, row);
  const before = path ? null : previousStop(table, row);
  const own = (/** @type {string} */ name) => table.text(name, row);
  const dt = path && POINT_PARAMETERS.includes("dt") ? null : own("dt");
  const bySpecies = (/** @type {string} */ flag, /** @type {object | undefined} */ values) =>
    Object.entries(values ?? {}).map(([name, value]) => [flag, `${name}=${value}`]);
  // A stored start brings the walls of its own stop, so this stop's must all be given.
  const hasOwnWalls = before !== null && spec.boundary === "dirichlet";
  const walls = hasOwnWalls ? MODEL.species.map((name) => [name, own(`${name}_wall`)]) : [];
  const keepsChoice = before === null || ALLOWS_ETDRK4.test(own("start"));
  const scheme = keepsChoice ? spec.scheme : own("scheme");
  const leading = {
    model: MODEL.built_in && !IS_PLAIN ? MODEL.name : null,
    "spatial-map": spec.spatial_map,
    path,
    sample: (path && spec.sample) || null,
  };
  const flags = {
    watch: spec.watch ?? null,
    protocol: spec.protocol,
    size: spec.size,
    length: spec.length,
    stencil: spec.stencil,
    boundary: spec.boundary,
    scheme: spec.scheme === "euler" && IS_PLAIN ? null : scheme,
    precision:
      IS_PLAIN && spec.precision === 32 && table.number("dt", row) >= 1 ? null : spec.precision,
    dt: spec.dt === "auto" ? spec.dt : dt,
    time: spec.time,
    start: before === null ? own("start") : `${RUN.dir}:${before}`,
    "scale-start": spec.scale_start || !spec.protocol ? null : "false",
    noise: spec.noise,
    // Each stop of a whole path derives its own seed again.
    seed: path ? RUN.seed : own("seed"),
    "distinct-starts": path && Boolean(spec.distinct_starts),
    replicate: own("replicate"),
    "no-early-stop": !spec.early_stop && !spec.spatial_map,
    lyapunov: spec.lyapunov,
    verify: spec.verify,
    "save-every": spec.save_every,
    out: `cell-${own("cell")}`,
  };
  const given = [
    ...Object.entries(leading),
    ...parameterFlags(table, row, path),
    ...(flags.start === "init" ? bySpecies("init", spec.init) : []),
    ...bySpecies("wall", { ...Object.fromEntries(walls), ...spec.wall }),
    ...Object.entries(flags),
  ].filter(([, value]) => value !== null && value !== false);
  return [
    ...commandHead(flags.out, path ? spec.points : null),
    ...given.map(([name, value]) =>
      value === true ? `--${name}` : `--${name} ${shellWord(String(value))}`,
    ),
  ];
}
