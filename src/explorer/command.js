// The command line that runs one cell again.

/* global POINT_PARAMETERS, RUN */
/* exported previousStop, rerunCommand, rerunNote */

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
    ? table.number("cell", row) - RUN.cells_per_point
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
  const stop = Math.floor(table.number("cell", row) / RUN.cells_per_point);
  return needsWholePath(table, row)
    ? `This walks the whole path again, and this stop is its cell ${stop}.`
    : "";
}

/**
 * The words before the flags. No flag takes listed points, so they go by way of a file.
 * @param {string} out
 * @param {unknown[] | null} points
 */
function commandHead(out, points) {
  if (!points) return [RUN.spec.spatial_map ? "feedkill run" : "feedkill sweep"];
  const write = `printf %s ${shellWord(JSON.stringify({ points }))} > ${out}.json &&`;
  return [write, `feedkill sweep ${out}.json`];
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
  // A flag would override what each stop of the path gives for itself.
  const shared = (/** @type {string} */ name) =>
    path && POINT_PARAMETERS.includes(name) ? null : own(name);
  const [feed, kill] = path || spec.spatial_map ? [spec.feed, spec.kill] : [own("F"), own("k")];
  const flags = {
    "spatial-map": spec.spatial_map,
    path,
    feed,
    kill,
    protocol: spec.protocol,
    size: spec.size,
    length: spec.length,
    stencil: spec.stencil,
    boundary: spec.boundary,
    scheme: spec.scheme === "euler" ? null : spec.scheme,
    precision: spec.precision === 32 && table.number("dt", row) >= 1 ? null : spec.precision,
    du: shared("Du"),
    dv: shared("Dv"),
    dt: shared("dt"),
    time: spec.time,
    start: before === null ? own("start") : `${RUN.dir}:${before}`,
    "scale-start": spec.scale_start ? null : "false",
    noise: spec.noise,
    seed: RUN.seed,
    replicate: own("replicate"),
    "no-early-stop": !spec.early_stop && !spec.spatial_map,
    lyapunov: spec.lyapunov,
    verify: spec.verify,
    "save-every": spec.save_every,
    out: `cell-${own("cell")}`,
  };
  const given = Object.entries(flags).filter(([, value]) => value !== null && value !== false);
  return [
    ...commandHead(flags.out, path ? spec.points : null),
    ...given.map(([name, value]) =>
      value === true ? `--${name}` : `--${name} ${shellWord(String(value))}`,
    ),
  ];
}
