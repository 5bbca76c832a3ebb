// This file saves the live view as a picture, or as a field that `--start` reads.

/* global MODEL, PLANE, byId, formatTime, html, parameterIn, rounded, show, withWholeFlags */
/* exported bindSaving */

/** The longer side of a saved picture has this many pixels. */
const PICTURE_SIDE = 1536;

/** Returns the file's name. @param {LiveView} live @param {string} extension @param {Blob} blob */
function download({ store: { state }, time }, extension, blob) {
  const place = PLANE.map((name) => `${name}${parameterIn(state.values, name)}`);
  const subject = [MODEL.name, ...(state.spatial ? ["spatial-map"] : place)].join("-");
  const name = `${subject.replaceAll(/[^\p{L}\p{N}.-]/gu, "_")}-t${rounded(time, 6)}.${extension}`;
  const link = html("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
  return name;
}

/**
 * Encodes a float32 array of shape (species, ny, nx) in NumPy's format.
 * @param {Field} field
 * @param {Grid} grid
 */
function npyFile(field, { nx, ny }) {
  const shape = [field.length, ny, nx].join(", ");
  const description = `{'descr': '<f4', 'fortran_order': False, 'shape': (${shape}), }`;
  // The format aligns its data to 64 bytes, and ten come before the header.
  const header = `${description.padEnd(117)}\n`;
  const version = Uint8Array.of(1, 0, header.length, 0);
  return new Blob([Uint8Array.of(0x93), "NUMPY", version, header, ...field]);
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
    const { domain } = live.stepper;
    const [grid, inside] = [domain.gridAt(live.time), domain.rim?.region.inside];
    const stored = field.map((values) => values.map((it, at) => (inside?.[at] === 0 ? NaN : it)));
    const name = download(live, "npy", npyFile(stored, grid));
    // A .npy file does not store the domain's length, so the note gives it.
    const flags = withWholeFlags(`--start ${name} --length ${rounded(grid.nx * grid.dx, 12)}`);
    const words = `To go on from the field that was saved at t\u00a0=\u00a0${formatTime(live.time)}: `;
    show("saved-note", words, html("code", {}, ...flags));
    byId("saved-note", HTMLElement).scrollIntoView({ block: "nearest" });
  };
  store.watch(["values", "restarts", "paused"], () => show("saved-note", ""));
}
