// This panel shows the selected cell as the run recorded it.

/* global CSS_PALETTES, MODEL, NO_VALUE, PLANE, RUN, SHAPE, SOLID_DEPTH, byId, clamped, context2d,
   described, formatEntry, formatTime, html, originWords, paintShaped, paletteIndexOfCell,
   regimeTitle, rerunCommand, rerunNote, show, stabilityReadout, swatch, withWholeFlags */
/* exported bindCellPanel, cellLabel, describedEntries */

/** The panel shows these columns in its heading, and leaves them out of its list. */
const HEADING_COLUMNS = ["cell", RUN.label, "confidence", "reason"];
/** The picture of a shape has this many pixels on its longer side, so that its outline is sharp. */
const SHAPED_SIDE = 320;
const PICTURE_WORDS = {
  pictured: "",
  flat: "The field is flat.",
  thinned: "This page leaves out the picture, to stay small.",
  checkerboard: "A numerical checkerboard on the mesh, not a pattern. Lower dt.",
  diverged: "The field diverged. Lower dt or refine the mesh.",
};

/** @param {Store} store @param {Thumbnails} thumbnails */
async function drawCellField(store, thumbnails) {
  const { table } = store;
  const { row, palette } = store.state;
  const texture = table.texture(row);
  const picture =
    texture === "pictured" ? await thumbnails.coloured(table.number("cell", row), palette) : null;
  if (row !== store.state.row || palette !== store.state.palette) return;
  const canvas = byId("cell-field", HTMLCanvasElement);
  const sides = [RUN.thumbnails.width, RUN.thumbnails.height];
  const scale = SHAPE ? SHAPED_SIDE / Math.max(...sides) : 1;
  [canvas.width, canvas.height] = sides.map((side) => Math.ceil(scale * side));
  canvas.style.aspectRatio = String(clamped(canvas.width / canvas.height, SHAPE ? 0.5 : 1, 4));
  const pen = context2d(canvas);
  pen.fillStyle =
    texture === "flat" ? CSS_PALETTES[palette][paletteIndexOfCell(table, row)] : NO_VALUE;
  pen.fillRect(0, 0, canvas.width, canvas.height);
  if (SHAPE) paintShaped(pen, [0, 0, canvas.width, canvas.height], table, row, picture);
  else if (picture) pen.drawImage(picture, 0, 0);
  const ending = table.entry("status", row) === "stopped_early" ? ", stopped early" : "";
  const { nx, ny } = table.grid(row);
  const isHistory = picture && Math.min(nx, ny) === 1 && table.entry("samples", row) !== null;
  show(
    "cell-caption",
    picture && SOLID_DEPTH ? "An isosurface of " : "",
    `${MODEL.species[MODEL.measured]} ${isHistory ? "rising in time to" : "at"} t = `,
    `${formatTime(table.number("t_end", row))}${ending}. ${PICTURE_WORDS[texture]}`,
  );
}

/** @param {CellTable} table @param {number} row */
function cellLabel(table, row) {
  const regime = table.regime(row);
  return [swatch(regime.colour, regime.letter), html("span", {}, regimeTitle(regime))];
}

/** @param {CellTable} table @param {number} row @param {string[]} names Those of the columns. */
function describedEntries(table, row, names) {
  return names.map((name) => described(name, formatEntry(name, table.entry(name, row))));
}

/** @param {CellTable} table @param {number} row */
function confidenceMeter(table, row) {
  const value = table.number(table.labelColumn("confidence", row), row);
  if (!(value >= 0)) return "";
  return described("confidence", html("span", {}, html("meter", { value }), value.toFixed(2)));
}

/** @param {CellTable} table @param {number} row */
function describeCell(table, row) {
  const isGiven = (/** @type {string} */ name) => table.entry(name, row) !== null;
  const pairs = (/** @type {string[]} */ names) =>
    describedEntries(table, row, names.filter(isGiven));
  const leading = [...new Set([...PLANE, ...table.varying, "final_length", "start"])];
  const remarks = ["caveat", "runner_up", "dynamics", `${RUN.label}_refined`];
  const features = [...table.columns.keys()].filter((name) => !HEADING_COLUMNS.includes(name));
  const meter = () => confidenceMeter(table, row);
  show("cell-number", table.text("cell", row));
  for (const id of ["cell-label", "glance-label"]) show(id, ...cellLabel(table, row));
  show("cell-summary", ...pairs(leading), meter(), ...pairs(remarks));
  show("glance-values", ...pairs(["cell", ...leading]), meter(), ...pairs(["caveat"]));
  show("cell-origin", originWords(table, row));
  show("cell-reason", ...withWholeFlags(table.text(table.labelColumn("reason", row), row)));
  show("cell-features", ...pairs(features));
  show("cell-stability", ...stabilityReadout(table, row, table.values(row)));
  const parts = rerunCommand(table, row).flatMap((part) => [" ", html("span", {}, part)]);
  show("command", ...parts.slice(1));
  show("command-note", rerunNote(table, row));
  show("copy-note", "");
  show("copy", "Copy");
}

/** A page that is served without TLS has no clipboard, and any page may be refused it. */
async function copyCommand() {
  const command = byId("command", HTMLElement);
  try {
    await navigator.clipboard.writeText(command.textContent);
    show("copy", "Copied");
  } catch {
    getSelection()?.selectAllChildren(command);
    show("copy-note", "This browser will not let the page copy. The command is selected: copy it.");
  }
}

/** @param {Store} store @param {Thumbnails} thumbnails */
function bindCellPanel(store, thumbnails) {
  store.watch(["row"], ({ row }) => describeCell(store.table, row));
  store.watch(["row", "palette"], () => drawCellField(store, thumbnails));
  byId("copy", HTMLElement).onclick = copyCommand;
  byId("to-record", HTMLElement).onclick = () => byId("cell", HTMLElement).scrollIntoView();
}
