// A stencil lies over a cell's recorded field. It covers what is outside the shape, and has its outline.

/* global RUN, clamped, context2d, html, outlineOn, shapeKey */
/* exported paintShaped */

/** These are the colours of the outside and of the outline. */
const STENCIL_COLOURS = { ground: [255, 255, 255, 255], line: [48, 48, 48, 255] };
/** A stencil has at least `fineness` times the pixels a side that it covers, within these limits. */
const STENCIL_SIDE = { fineness: 1.5, least: 16, most: 1024 };
/** The stencils are kept until they have this many pixels in all. */
const KEPT_PIXELS = 1 << 24;

let keptStencils = { pixels: 0, byKey: /** @type {Map<string, HTMLCanvasElement>} */ (new Map()) };

/** @param {Grid} grid @param {number[]} values @param {number} side The longer one, in pixels. */
function drawnStencil(grid, values, side) {
  const { nx, ny } = grid;
  const [width, height] = [nx, ny].map((points) => Math.ceil((side * points) / Math.max(nx, ny)));
  const { holds } = outlineOn(grid, values);
  const inside = new Uint8Array(width * height).map((_, at) => {
    const [column, row] = [(at % width) + 0.5, Math.floor(at / width) + 0.5];
    return Number(holds((nx * column) / width, ny * (1 - row / height)));
  });
  const image = new ImageData(width, height);
  inside.forEach((own, at) => {
    const column = at % width;
    const beside = [at - Math.sign(column), at + Math.sign(width - 1 - column)];
    const isOnLine = [...beside, at - width, at + width].some((next) => inside[next] === 1 - own);
    if (isOnLine || !own) image.data.set(STENCIL_COLOURS[isOnLine ? "line" : "ground"], 4 * at);
  });
  const canvas = html("canvas", { width, height });
  context2d(canvas).putImageData(image, 0, 0);
  return canvas;
}

/** @param {CellTable} table @param {number} row @param {number} pixels The longer side that it covers. */
function stencilOf(table, row, pixels) {
  const { fineness, least, most } = STENCIL_SIDE;
  const side = clamped(2 ** Math.ceil(Math.log2(fineness * pixels)), least, most);
  const [grid, values] = [table.grid(row), table.values(row)];
  const key = `${side} ${shapeKey(grid, values)}`;
  const known = keptStencils.byKey.get(key);
  if (known) return known;
  if (keptStencils.pixels > KEPT_PIXELS) keptStencils = { pixels: 0, byKey: new Map() };
  const stencil = drawnStencil(grid, values, side);
  keptStencils.pixels += stencil.width * stencil.height;
  keptStencils.byKey.set(key, stencil);
  return stencil;
}

/**
 * Paints the whole shape of a cell in the middle of a box.
 * @param {CanvasRenderingContext2D} pen Its fill is the colour of a field that has no picture.
 * @param {Rectangle} box @param {CellTable} table @param {number} row
 * @param {ImageBitmap | null | undefined} picture
 */
function paintShaped(pen, [x, y, width, height], table, row, picture) {
  const whole = RUN.thumbnails;
  const scale = Math.min(width / whole.width, height / whole.height);
  const [across, up] = [whole.width, whole.height].map((side) => Math.round(scale * side));
  /** @type {Rectangle} */
  const inner = [x + ((width - across) >> 1), y + ((height - up) >> 1), across, up];
  const colour = pen.fillStyle;
  pen.fillStyle = `rgb(${STENCIL_COLOURS.ground.slice(0, 3)})`;
  pen.fillRect(x, y, width, height);
  pen.fillStyle = colour;
  pen.fillRect(...inner);
  if (picture) pen.drawImage(picture, ...inner);
  pen.drawImage(stencilOf(table, row, Math.max(across, up)), ...inner);
}
