// This file places each cell on the map, in the units of its axes. No cell wholly hides another.

/* global IS_GRAY_SCOTT, PLANE, POINT_PARAMETERS, RUN, SAMPLED, groupedBy, median, parameterNamed,
   scatterTiles, staggered */
/* exported heldDimensions, layOut */

/**
 * @typedef {{left: number, right: number, bottom: number, top: number}} Box
 * @typedef {Box & {row: number, x: number, y: number, listed: boolean}} Tile
 *   `listed` marks a point that lies off the grid.
 * @typedef {{x: number, y: number, level: number, rows: number[]}} Place
 */

/**
 * @typedef {object} Layout
 * @property {Tile[]} tiles Later ones lie over earlier ones.
 * @property {Axis} across
 * @property {Axis} up
 * @property {Point} step A typical tile's size.
 * @property {boolean} shared Whether some place holds several cells.
 * @property {Tile[]} offCentre The tiles that have moved aside for a neighbour.
 * @property {string} [spread] The axis along which crowded cells are spread about their value.
 */

/** The side of a listed point's tile is this fraction of that of the grid's tile under it. */
const LISTED_SHARE = 0.56;
/** With n points and no grid, a tile's side is at most SCATTERED_SHARE / sqrt(n) of the map's. */
const SCATTERED_SHARE = 0.8;
/** Cells that are spread around one value of an axis fill this fraction of the room there. */
const BAND_SHARE = 0.85;
/** A point gets a dot if it is further than this fraction of its tile from the tile's centre. */
const OFF_CENTRE = 0.1;
/** A tile is this wide along F or k when that parameter has a single value. */
const LONE_RATE_STEP = 0.002;

class Axis {
  /**
   * @param {CellTable} table
   * @param {string} name
   * @param {number[] | null} planned The grid's values, finished or not.
   */
  constructor(table, name, planned) {
    this.name = name;
    this.column = table.column(name);
    const levels = table.levels[name];
    /** On an axis of categories, these are the values at the positions 0, 1, 2 and so on. */
    this.names = table.isNumeric(name) && name !== "replicate" ? null : levels;
    this.isLog = parameterNamed(name)?.log ?? false;
    this.nodes =
      planned?.map((value) => this.place(value)).sort((a, b) => a - b) ??
      levels.map((level, index) => (this.names ? index : this.place(Number(level))));
    this.onGrid = new Set(this.nodes);
    const isRate = IS_GRAY_SCOTT && (name === "F" || name === "k");
    const lone = isRate ? LONE_RATE_STEP : Math.abs(this.nodes[0]) / 10 || 1;
    const gaps = this.nodes.slice(1).map((node, index) => node - this.nodes[index]);
    this.gaps = gaps.length ? gaps : [lone];
    this.step = median(this.gaps);
    this.span = this.nodes[this.nodes.length - 1] - this.nodes[0] || lone;
  }

  /** @param {number} row */
  of(row) {
    return this.names ? this.names.indexOf(this.column[row]) : this.place(Number(this.column[row]));
  }

  /** Returns a value's position along the axis. @param {number} value */
  place(value) {
    return this.isLog ? Math.log10(value) : value;
  }

  /** @param {number} place */
  valueAt(place) {
    return this.isLog ? 10 ** place : place;
  }

  /**
   * Returns a tile's extent. It reaches halfway to each neighbouring node, halved `level` times.
   * @param {number} value
   * @param {number} level
   */
  extent(value, level) {
    const { nodes, gaps } = this;
    let [low, high] = [0, nodes.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (nodes[middle] <= value) low = middle;
      else high = middle - 1;
    }
    const after = gaps[Math.min(low, gaps.length - 1)];
    const before = value === nodes[low] && low > 0 ? gaps[low - 1] : after;
    const share = nodes.length > 1 ? 0.5 ** (level + 1) : 0.5;
    return [value - share * before, value + share * after];
  }
}

/**
 * Returns the dimensions that are held at the selected cell's value. A sampled one never is, since
 * no other point shares its value.
 * @param {CellTable} table
 * @param {MapState} state
 */
function heldDimensions(table, { across, up, split }) {
  const shown = [across, up, ...split, ...SAMPLED.keys()];
  return table.varying.filter((name) => !shown.includes(name));
}

/**
 * Every place within the band about a value of `banded` stands for that value, so a crowded line of
 * points is spread across it. Returns the places, moved.
 * @param {Place[]} places @param {Axis} banded @param {"x" | "y"} key @param {Point} unit
 */
function spreadInBands(places, banded, key, unit) {
  const [along, length, breadth] =
    key === "x"
      ? /** @type {const} */ (["y", unit[1], unit[0]])
      : /** @type {const} */ (["x", ...unit]);
  return [...groupedBy(places, (place) => place[key])].flatMap(([value, line]) => {
    const [low, high] = banded.extent(value, 0);
    const width = 2 * BAND_SHARE * Math.min(value - low, high - value);
    const offsets = staggered(
      line.map((place) => place[along] / length),
      width / breadth,
    );
    return line.map((place, index) => ({ ...place, [key]: value + width * offsets[index] }));
  });
}

/**
 * Makes the tiles of points that lie on no grid.
 * @param {Place[]} places
 * @param {Point} unit The lengths along the axes that should look alike.
 * @param {number} largest The largest side of a tile, in those units.
 */
function listedTiles(places, [unitX, unitY], largest) {
  const { boxes, side } = scatterTiles(
    places.map(({ x, y }) => [x / unitX, y / unitY]),
    largest,
  );
  const tiles = boxes.flatMap(({ left, right, bottom, top }, index) =>
    shareOut(
      places[index],
      { left: left * unitX, right: right * unitX, bottom: bottom * unitY, top: top * unitY },
      true,
    ),
  );
  const offCentre = tiles.filter(
    ({ x, y, left, right, bottom, top }) =>
      Math.abs((x - left) / (right - left) - 0.5) > OFF_CENTRE ||
      Math.abs((y - bottom) / (top - bottom) - 0.5) > OFF_CENTRE,
  );
  return { tiles, offCentre, step: /** @type {Point} */ ([side * unitX, side * unitY]) };
}

/**
 * Lays out a map on which at least one axis has no grid.
 * @param {Place[]} places @param {Axis[]} axes @param {number} banded The index of the other, or -1.
 */
function withoutGrid(places, axes, banded) {
  const unit = /** @type {Point} */ (
    axes.map(
      ({ span, step, nodes }, side) => span + (side === banded && nodes.length > 1 ? step : 0),
    )
  );
  const largest = SCATTERED_SHARE / Math.sqrt(places.length);
  if (banded < 0) return listedTiles(places, unit, largest);
  const axis = axes[banded];
  const key = banded === 0 ? "x" : "y";
  const moved = spreadInBands(places, axis, key, unit);
  const isSpread = moved.some((place) => !axis.onGrid.has(place[key]));
  return { ...listedTiles(moved, unit, largest), spread: isSpread ? axis.name : undefined };
}

/**
 * Arranges the cells that share a position side by side in its box, in reading order.
 * @param {Place} place
 * @param {Box} box
 * @param {boolean} listed
 * @returns {Tile[]}
 */
function shareOut({ x, y, rows }, box, listed) {
  const columns = Math.ceil(Math.sqrt(rows.length));
  const width = (box.right - box.left) / columns;
  const height = (box.top - box.bottom) / Math.ceil(rows.length / columns);
  return rows.map((row, index) => {
    const left = box.left + (index % columns) * width;
    const top = box.top - Math.floor(index / columns) * height;
    const alone = rows.length === 1;
    return {
      row,
      listed,
      left,
      right: left + width,
      top,
      bottom: top - height,
      x: alone ? x : left + width / 2,
      y: alone ? y : top - height / 2,
    };
  });
}

/**
 * Groups the visible cells by position, with the coarsest level of refinement first.
 * @param {CellTable} table
 * @param {MapState} state
 * @param {Axis} across
 * @param {Axis} up
 * @param {boolean} refined
 */
function gatherPlaces(table, state, across, up, refined) {
  const held = heldDimensions(table, state).map((name) => table.column(name));
  /** @type {Map<number, Map<number, Place>>} */
  const lines = new Map();
  const rows = RUN.order
    ? table.rows.toSorted((a, b) => table.gridIndex(a) - table.gridIndex(b))
    : table.rows;
  for (const row of rows) {
    if (held.some((column) => column[row] !== column[state.row])) continue;
    const [x, y] = [across.of(row), up.of(row)];
    const line = lines.get(y) ?? new Map();
    const place = line.get(x) ?? {
      x,
      y,
      level: (refined && table.number("refine_level", row)) || 0,
      rows: [],
    };
    place.rows.push(row);
    lines.set(y, line.set(x, place));
  }
  return [...lines.values()]
    .flatMap((line) => [...line.values()])
    .sort((a, b) => a.level - b.level);
}

/** @param {CellTable} table @param {MapState} state @returns {Layout} */
function layOut(table, state) {
  const { spatial_map } = RUN.spec;
  const plane =
    PLANE.length > 0 && PLANE.every((name) => name === state.across || name === state.up);
  const planned = (/** @type {string} */ name) =>
    (spatial_map ? RUN.spatial_ends?.[PLANE.indexOf(name)] : parameterNamed(name)?.grid) ?? null;
  const [across, up] = [state.across, state.up].map(
    (name) => new Axis(table, name, plane ? planned(name) : null),
  );
  const places = gatherPlaces(table, state, across, up, plane);
  const shared = places.some((place) => place.rows.length > 1);
  if (spatial_map && plane) {
    const [[left, right], [bottom, top]] = [across.nodes, up.nodes];
    const tiles = shareOut(places[0], { left, right, bottom, top }, false);
    return { tiles, across, up, shared, step: [across.span, up.span], offCentre: [] };
  }

  const hasGrid = [across, up].map(({ name }) => !POINT_PARAMETERS.includes(name));
  if (hasGrid.includes(false)) {
    return { ...withoutGrid(places, [across, up], hasGrid.indexOf(true)), across, up, shared };
  }
  const isOnGrid = (/** @type {Place} */ { x, y, level }) =>
    level > 0 || (across.onGrid.has(x) && up.onGrid.has(y));
  const finest = places[places.length - 1].level;
  const gridTiles = places.filter(isOnGrid).flatMap((place) => {
    // Finer tiles cover the rim of a coarser one, and would hide a cell that is drawn only there.
    const level = shared ? finest : place.level;
    const [[left, right], [bottom, top]] = [
      across.extent(place.x, level),
      up.extent(place.y, level),
    ];
    return shareOut(place, { left, right, bottom, top }, false);
  });

  /** @type {Point} */
  const step = [across.step, up.step];
  const { tiles, offCentre } = listedTiles(
    places.filter((place) => !isOnGrid(place)),
    step,
    LISTED_SHARE / 2 ** finest,
  );
  return { tiles: [...gridTiles, ...tiles], across, up, shared, step, offCentre };
}
