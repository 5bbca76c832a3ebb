// This file paints the cells onto the map's canvas.

/* global ATLAS, MARGIN, RUN, SOLID_DEPTH, context2d, inkOn, overlaps */
/* exported LEAST_SIDE, paintTiles */

/** @typedef {[x: number, y: number, width: number, height: number]} Rectangle */

/** A tile shows each of these details only if its side has at least this many CSS pixels. */
const LEAST_SIDE = { picture: 6, letter: 13, dot: 18, seam: 9, listed: 3 };
/**
 * A tile shows only the middle of its field rather than draw the `square` start smaller than this.
 */
const LEAST_SQUARE_PIXELS = 8;
/** Other models have no `square` start, and use this fraction of the domain's side instead. */
const USUAL_WAVELENGTH = 0.1;
/** An isosurface has this background. It is never cropped, so the colour also pads its tile. */
const SOLID_GROUND = "#ffffff";
/** @type {Record<string, string | undefined>} */
const TEXTURE_MARKS = { thinned: "◦", checkerboard: "#", diverged: "×" };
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
  if (SOLID_DEPTH) {
    const [across, up] = [width, height].map(
      (side) => (whole.width * side) / Math.min(width, height),
    );
    return [(whole.width - across) / 2, (whole.height - up) / 2, across, up];
  }
  const squareSide =
    whole.width * (Number(RUN.square_side) / Number(RUN.spec.length) || USUAL_WAVELENGTH);
  const scale = Math.max(
    width / whole.width,
    height / whole.height,
    Math.min(LEAST_SQUARE_PIXELS / squareSide, 1),
  );
  return [
    (whole.width - width / scale) / 2,
    (whole.height - height / scale) / 2,
    width / scale,
    height / scale,
  ];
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

/** @param {CellTable} table @param {number} row @param {string} colour @param {number} side */
function tileMark(table, row, colour, side) {
  if (colour === ATLAS) return TEXTURE_MARKS[table.texture(row)];
  const { letter, name } = table.regime(row);
  // R and B are their own letters, and would crowd most of the map.
  return colour === RUN.label && side >= LEAST_SIDE.letter && letter !== name ? letter : undefined;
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
  const [left, top] = [snapped(MARGIN.left), snapped(MARGIN.top)];
  pen.rect(left, top, snapped(viewport.width), snapped(viewport.height));
  pen.clip();
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  pen.imageSmoothingQuality = "medium";
  const isAtlas = state.colour === ATLAS;
  const outcome = { unseen: 0, waiting: false };

  for (const tile of layout.tiles) {
    if (!overlaps(tile, viewport)) continue;
    const x = snapped(viewport.x(tile.left));
    const y = snapped(viewport.y(tile.top));
    const width = snapped(viewport.x(tile.right)) - x;
    const height = snapped(viewport.y(tile.bottom)) - y;
    const least = tile.listed ? snapped(LEAST_SIDE.listed) : 0;
    if (Math.min(width, height) <= least / 2) outcome.unseen++;
    const colour = colouring.of(tile.row);
    pen.fillStyle = colour;
    pen.fillRect(x, y, Math.max(width, least), Math.max(height, least));
    const side = Math.min(width, height) / ratio;
    if (side < LEAST_SIDE.picture) continue;

    /** @type {Rectangle} */
    const box = [x, y, width, height];
    if (isAtlas && table.texture(tile.row) === "pictured") {
      const picture = thumbnails.get(table.number("cell", tile.row), state.palette);
      if (picture && SOLID_DEPTH) {
        pen.fillStyle = SOLID_GROUND;
        pen.fillRect(...box);
      }
      if (picture) pen.drawImage(picture, ...thumbnailCrop(width / ratio, height / ratio), ...box);
      else outcome.waiting = true;
    }
    if (tile.listed || side >= LEAST_SIDE.seam) outlineTile(pen, box, tile.listed, isAtlas);
    const mark = colouring.clipMark?.(tile.row) ?? tileMark(table, tile.row, state.colour, side);
    if (mark) {
      pen.font = `${ratio * Math.round(Math.min(0.7 * side, 22))}px system-ui, sans-serif`;
      pen.fillStyle = inkOn(colour);
      pen.fillText(mark, x + width / 2, y + height / 2);
    }
  }
  return outcome;
}
