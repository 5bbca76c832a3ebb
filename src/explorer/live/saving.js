// This file saves the live view as a picture, or as a field that `--start` reads.

/* global MODEL, PLANE, byId, formatTime, html, liveGrid, parameterIn, rounded, show,
   withWholeFlags */
/* exported bindSaving */

/** The longer side of a saved picture has this many pixels. */
const PICTURE_SIDE = 1536;

/** Returns the file's name. @param {LiveView} live @param {string} extension @param {Blob} blob */
function download({ store: { state }, time }, extension, blob) {
  const place = PLANE.map((name) => `${name}${parameterIn(state.values, name)}`);
  const subject = [MODEL.name, ...(state.spatial ? ["spatial-map"] : place)].join("-");
  const link = html("a", {
    href: URL.createObjectURL(blob),
    download: `${subject.replaceAll(/[^\p{L}\p{N}.-]/gu, "_")}-t${rounded(time, 6)}.${extension}`,
  });
  link.click();
  URL.revokeObjectURL(link.href);
  return link.download;
}

/**
 * Encodes a float32 array of shape (species, ny, nx) in NumPy's format.
 * @param {Field} field
 * @param {Grid} grid
 */
function npyFile(field, { nx, ny }) {
  // The format aligns its data to 64 bytes, and ten come before the header.
  const header =
    `{'descr': '<f4', 'fortran_order': False, 'shape': (${field.length}, ${ny}, ${nx}), }`.padEnd(
      117,
    ) + "\n";
  return new Blob([
    Uint8Array.of(0x93),
    "NUMPY",
    Uint8Array.of(1, 0, header.length, 0),
    header,
    ...field,
  ]);
}

/** @param {LiveView} live */
function bindSaving(live) {
  const { canvas, store } = live;
  byId("save-picture", HTMLElement).onclick = () => {
    const scale = PICTURE_SIDE / Math.max(canvas.clientWidth, canvas.clientHeight);
    live.draw(scale * canvas.clientWidth, scale * canvas.clientHeight);
    canvas.toBlob((blob) => blob && download(live, "png", blob));
    live.refresh();
  };
  byId("save-field", HTMLElement).onclick = () => {
    const field = live.inspect();
    if (!field) return;
    const grid = liveGrid(store.table, store.state);
    const name = download(live, "npy", npyFile(field, grid));
    // A .npy file does not store the domain's length, so the note gives it.
    const length = Number((grid.nx * grid.dx).toPrecision(12));
    show(
      "saved-note",
      `To go on from the field that was saved at t\u00a0=\u00a0${formatTime(live.time)}: `,
      html("code", {}, ...withWholeFlags(`--start ${name} --length ${length}`)),
    );
    byId("saved-note", HTMLElement).scrollIntoView({ block: "nearest" });
  };
  const dropNote = () => show("saved-note", "");
  store.watch(["values", "restarts", "paused"], dropNote);
  live.addEventListener("edit", dropNote);
}
