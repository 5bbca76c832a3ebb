// The command line that runs one cell again.

/* global RUN */
/* exported previousStop, rerunCommand */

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
 * As the program's name and then each flag with its value.
 * @param {CellTable} table
 * @param {number} row
 */
function rerunCommand(table, row) {
  const { spec } = RUN;
  const before = previousStop(table, row);
  const own = (/** @type {string} */ name) => table.text(name, row);
  const flags = {
    "spatial-map": spec.spatial_map,
    feed: spec.spatial_map ? String(spec.feed) : own("F"),
    kill: spec.spatial_map ? String(spec.kill) : own("k"),
    protocol: spec.protocol,
    size: spec.size,
    length: spec.length,
    stencil: spec.stencil,
    boundary: spec.boundary,
    du: own("Du"),
    dv: own("Dv"),
    dt: own("dt"),
    time: spec.time,
    start: before === null ? own("start") : `${RUN.dir}:${before}`,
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
    spec.spatial_map ? "feedkill run" : "feedkill sweep",
    ...given.map(([name, value]) =>
      value === true ? `--${name}` : `--${name} ${shellWord(String(value))}`,
    ),
  ];
}
