// The viewport converts between the units of the map's axes and pixels.

/* global rounded */
/* exported MARGIN, MapViewport, contains, isSoundView, overlaps */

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

class MapViewport {
  /** @param {Element} element @param {Layout} layout @param {number[]} view */
  constructor(element, layout, view) {
    this.width = Math.max(element.clientWidth - MARGIN.left - MARGIN.right, 1);
    this.height = Math.max(element.clientHeight - MARGIN.top - MARGIN.bottom, 1);
    const [left, right, bottom, top] = view.length ? view : this.#fitted(layout);
    this.left = left;
    this.right = right;
    this.bottom = bottom;
    this.top = top;
  }

  /** @param {Layout} layout */
  #fitted({ tiles, step }) {
    let [left, right, bottom, top] = [Infinity, -Infinity, Infinity, -Infinity];
    for (const tile of tiles) {
      left = Math.min(left, tile.left);
      right = Math.max(right, tile.right);
      bottom = Math.min(bottom, tile.bottom);
      top = Math.max(top, tile.top);
    }
    const [wide, tall] = [
      (this.width * step[0]) / (right - left),
      (this.height * step[1]) / (top - bottom),
    ];
    const slack = (/** @type {number} */ side, /** @type {number} */ other) =>
      Math.max(
        side / Math.max(LONGEST_TILE.aspect * other, LONGEST_TILE.pixels) - 1,
        tiles[0].listed ? 0.04 : 0,
      ) / 2;
    const [spareX, spareY] = [
      (right - left) * slack(wide, tall),
      (top - bottom) * slack(tall, wide),
    ];
    return [left - spareX, right + spareX, bottom - spareY, top + spareY];
  }

  /** @param {number} value */
  x(value) {
    return MARGIN.left + (this.width * (value - this.left)) / (this.right - this.left);
  }

  /** @param {number} value */
  y(value) {
    return MARGIN.top + (this.height * (this.top - value)) / (this.top - this.bottom);
  }

  /** @param {Point} pixel @returns {Point} */
  valuesAt([x, y]) {
    return [
      this.left + ((x - MARGIN.left) / this.width) * (this.right - this.left),
      this.top - ((y - MARGIN.top) / this.height) * (this.top - this.bottom),
    ];
  }

  /** @returns {Point} */
  centre() {
    return [MARGIN.left + this.width / 2, MARGIN.top + this.height / 2];
  }

  /** Converts a box to the attributes of an SVG rectangle. @param {Box} box */
  rectangle({ left, right, bottom, top }) {
    const [x, y] = [this.x(left), this.y(top)];
    return { x, y, width: this.x(right) - x, height: this.y(bottom) - y };
  }

  /**
   * Returns the view in which what lay at pixel `from` lies at `to`, magnified by `factor`.
   * @param {Point} from
   * @param {Point} to
   * @param {number} factor
   */
  moved(from, to, factor) {
    const [[x, y], [toX, toY]] = [this.valuesAt(from), this.valuesAt(to)];
    const view = [
      ...[this.left, this.right].map((edge) => x + (edge - toX) / factor),
      ...[this.bottom, this.top].map((edge) => y + (edge - toY) / factor),
    ].map((edge) => rounded(edge, 10));
    return isSoundView(view) ? view : [this.left, this.right, this.bottom, this.top];
  }
}

/** @param {Box} box @param {Point} point */
function contains({ left, right, bottom, top }, [x, y]) {
  return x >= left && x <= right && y >= bottom && y <= top;
}

/** @param {Box} one @param {Box} other */
function overlaps(one, other) {
  const across = one.left < other.right && other.left < one.right;
  return across && one.bottom < other.top && other.bottom < one.top;
}
