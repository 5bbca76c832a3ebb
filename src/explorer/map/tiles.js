// This file paints the cells onto the map's canvas.

/* global ATLAS, RUN, SHAPE, SOLID_DEPTH, context2d, inkOn, overlaps, paintOrigins, paintShaped */
/* exported LEAST_SIDE, paintTiles */

/** @typedef {[x: number, y: number, width: number, height: number]} Rectangle */

/** A tile shows each of these details only if its side has at least this many CSS pixels. */
const LEAST_SIDE = { picture: 6, letter: 13, dot: 18, seam: 9, listed: 3 };
/**
 * A tile shows only the middle of its field rather than draw a start's shapes smaller than this.
 */
const LEAST_SHAPE_PIXELS = 8;
/** Without named starts, this fraction of the domain's side stands for the size of their shapes. */
const USUAL_WAVELENGTH = 0.1;
/** An isosurface has this background. It is never cropped, so the colour also pads its tile. */
const SOLID_GROUND = "#ffffff";
const OUTLINES = {
  atlas: { seam: "#00000018", listed: "#ffffff73" },
  plain: { seam: "#ffffff66", listed: "#3f3f46" },
};

/**
 * Returns the part of a thumbnail that fills a tile without stretching, as drawImage takes it.
 * @param {number} width @param {number} height The tile's, in CSS pixels.
 * @returns {Rectangle}
 */
function thumbnailCrop(width, height) {
  const whole = RUN.thumbnails;
  if (RUN.spec.spatial_map || /^1x|x1$/.test(RUN.spec.size)) {
    return [0, 0, whole.width, whole.height];
  }
  const shape =
    whole.width * (Number(RUN.start_size) / Number(RUN.spec.length) || USUAL_WAVELENGTH);
  const filling = Math.max(width / whole.width, height / whole.height);
  const scale = SOLID_DEPTH
    ? Math.min(width, height) / whole.width
    : Math.max(filling, Math.min(LEAST_SHAPE_PIXELS / shape, 1));
  const [across, up] = [width / scale, height / scale];
  return [(whole.width - across) / 2, (whole.height - up) / 2, across, up];
}

/**
 * Draws a line between tiles, or all round a listed one.
 * @param {CanvasRenderingContext2D} pen
 * @param {Rectangle} box
 * @param {boolean} listed
 * @param {boolean} isAtlas
 */
function outlineTile(pen, [x, y, width, height], listed, isAtlas) {
  const inset = listed ? 1 : 0;
  pen.lineWidth = listed ? devicePixelRatio : 1;
  pen.strokeStyle = OUTLINES[isAtlas ? "atlas" : "plain"][listed ? "listed" : "seam"];
  pen.strokeRect(x + 0.5, y + 0.5, width - inset, height - inset);
}

/**
 * @param {HTMLCanvasElement} canvas @param {RunMap} map
 * @returns {{unseen: number, waiting: boolean}} How many tiles in view fell between pixels, and
 *   whether some picture is still being decoded.
 */
function paintTiles(canvas, { store: { table, state }, layout, viewport, colouring, thumbnails }) {
  const ratio = devicePixelRatio;
  const snapped = (/** @type {number} */ pixels) => Math.round(pixels * ratio);
  [canvas.width, canvas.height] = [snapped(canvas.clientWidth), snapped(canvas.clientHeight)];
  const pen = context2d(canvas);
  const { frame } = viewport;
  pen.rect(snapped(frame.x), snapped(frame.y), snapped(frame.width), snapped(frame.height));
  pen.clip();
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  pen.imageSmoothingQuality = "medium";
  const isAtlas = state.colour === ATLAS;
  const outcome = { unseen: 0, waiting: false };

  for (const tile of layout.tiles) {
    if (!overlaps(tile.box, viewport.box)) continue;
    const [across, up] = tile.box;
    const [x, y] = [snapped(viewport.x(across[0])), snapped(viewport.y(up[1]))];
    const [width, height] = [snapped(viewport.x(across[1])) - x, snapped(viewport.y(up[0])) - y];
    const least = tile.listed ? snapped(LEAST_SIDE.listed) : 0;
    if (Math.min(width, height) <= least / 2) outcome.unseen++;
    const colour = colouring.of(tile.row);
    pen.fillStyle = colour;
    pen.fillRect(x, y, Math.max(width, least), Math.max(height, least));
    const side = Math.min(width, height) / ratio;
    if (side < LEAST_SIDE.picture) continue;

    /** @type {Rectangle} */
    const box = [x, y, width, height];
    const isPictured = isAtlas && table.texture(tile.row) === "pictured";
    const picture = isPictured
      ? thumbnails.get(table.number("cell", tile.row), state.palette)
      : null;
    outcome.waiting ||= isPictured && !picture;
    if (isAtlas && SHAPE) paintShaped(pen, box, table, tile.row, picture);
    else if (picture) {
      if (SOLID_DEPTH) {
        pen.fillStyle = SOLID_GROUND;
        pen.fillRect(...box);
      }
      pen.drawImage(picture, ...thumbnailCrop(width / ratio, height / ratio), ...box);
    }
    if (tile.listed || side >= LEAST_SIDE.seam) outlineTile(pen, box, tile.listed, isAtlas);
    const mark = colouring.mark?.(tile.row, side >= LEAST_SIDE.letter);
    if (mark) {
      pen.font = `${ratio * Math.round(Math.min(0.7 * side, 22))}px system-ui, sans-serif`;
      pen.fillStyle = inkOn(colour);
      pen.fillText(mark, x + width / 2, y + height / 2);
    }
    paintOrigins(pen, box, table, tile.row);
  }
  return outcome;
}
