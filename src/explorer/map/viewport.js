// The viewport converts between the units of the map's axes and pixels.

/* global linear, perAxis, rounded */
/* exported MapViewport, contains, distanceBetween, isSoundView, overlaps */

/** These margins, in CSS pixels, leave room for the axes. */
const MARGIN = { left: 62, right: 10, top: 8, bottom: 42 };
/** A fitted tile is at most this many times as long as it is wide, unless it is small anyway. */
const LONGEST_TILE = { aspect: 1.35, pixels: 48 };

/** Tells whether a view is wide enough for float64 to tell its ticks apart. @param {number[]} view */
function isSoundView(view) {
  const isSpan = (/** @type {number} */ low, /** @type {number} */ high) =>
    high - low > 1e-9 * Math.max(Math.abs(low), Math.abs(high), 1e-30) && high - low < 1e12;
  return view.length === 4 && isSpan(view[0], view[1]) && isSpan(view[2], view[3]);
}

/** Returns the box that shows every tile. @param {Layout} layout @param {Point} size In pixels. @returns {Box} */
function fittedBox({ tiles, step }, size) {
  const ends = perAxis((side) => [
    tiles.reduce((least, { box }) => Math.min(least, box[side][0]), Infinity),
    tiles.reduce((most, { box }) => Math.max(most, box[side][1]), -Infinity),
  ]);
  const tileSize = ends.map(([low, high], side) => (size[side] * step[side]) / (high - low));
  return ends.map(([low, high], side) => {
    const longest = Math.max(LONGEST_TILE.aspect * tileSize[1 - side], LONGEST_TILE.pixels);
    const spare = (high - low) * Math.max(tileSize[side] / longest - 1, tiles[0].listed ? 0.04 : 0);
    return [low - spare / 2, high + spare / 2];
  });
}

class MapViewport {
  /** @param {Element} element @param {Layout} layout @param {number[]} view */
  constructor(element, layout, view) {
    const width = Math.max(element.clientWidth - MARGIN.left - MARGIN.right, 1);
    const height = Math.max(element.clientHeight - MARGIN.top - MARGIN.bottom, 1);
    const [x, y] = [MARGIN.left, MARGIN.top];
    /** This is the rectangle of pixels between the axes. */
    this.frame = { x, y, width, height };
    /** @type {Point} */
    this.centre = [x + width / 2, y + height / 2];
    const given = perAxis((side) => perAxis((end) => view[2 * side + end]));
    /** This is what the frame shows, in the units of the axes. */
    this.box = view.length ? given : fittedBox(layout, [width, height]);
  }

  /** @param {number} value */
  x(value) {
    const ends = this.box[0];
    return this.frame.x + (this.frame.width * (value - ends[0])) / (ends[1] - ends[0]);
  }

  /** @param {number} value */
  y(value) {
    const ends = this.box[1];
    return this.frame.y + (this.frame.height * (ends[1] - value)) / (ends[1] - ends[0]);
  }

  /** @param {number[]} point @returns {Point} */
  pixelAt([x, y]) {
    return [this.x(x), this.y(y)];
  }

  /** @param {Point} pixel */
  valuesAt(pixel) {
    const { x, y, width, height } = this.frame;
    const shares = [(pixel[0] - x) / width, 1 - (pixel[1] - y) / height];
    return perAxis((side) => linear([0, 1], this.box[side])(shares[side]));
  }

  /** Converts a box to the attributes of an SVG rectangle. @param {Box} box */
  rectangle([[left, right], [bottom, top]]) {
    const [x, y] = this.pixelAt([left, top]);
    return { x, y, width: this.x(right) - x, height: this.y(bottom) - y };
  }

  /**
   * Returns the view in which what lay at pixel `from` lies at `to`, magnified by `factor`.
   * @param {Point} from
   * @param {Point} to
   * @param {number} factor
   */
  moved(from, to, factor) {
    const [held, target] = [this.valuesAt(from), this.valuesAt(to)];
    const view = this.box.flatMap((ends, side) =>
      ends.map((edge) => rounded(held[side] + (edge - target[side]) / factor, 10)),
    );
    return isSoundView(view) ? view : this.box.flat();
  }
}

/** @param {Point} one @param {Point} other */
function distanceBetween(one, other) {
  return Math.hypot(one[0] - other[0], one[1] - other[1]);
}

/** @param {Box} box @param {Point} point */
function contains(box, point) {
  return box.every((ends, side) => point[side] >= ends[0] && point[side] <= ends[1]);
}

/** @param {Box} one @param {Box} other */
function overlaps(one, other) {
  const across = one[0][0] < other[0][1] && other[0][0] < one[0][1];
  return across && one[1][0] < other[1][1] && other[1][0] < one[1][1];
}
