// Where each cell lies on the map, in the units of its axes. No cell wholly hides another.

/* global IS_GRAY_SCOTT, PLANE, RUN, median, parameterNamed */
/* exported heldDimensions, layOut */

/**
 * @typedef {{left: number, right: number, bottom: number, top: number}} Box
 * @typedef {Box & {row: number, x: number, y: number, listed: boolean}} Tile
 *   `listed` marks a point that lies off the grid.
 * @typedef {{x: number, y: number, level: number, rows: number[]}} Place
 * @typedef {{tiles: Tile[], across: Axis, up: Axis, step: Point, shared: boolean}} Layout
 *   Later tiles lie over earlier ones. `step` is a typical tile's size, and `shared` says whether
 *   some place holds several cells.
 */

/** The side of a listed point's tile, as a share of the grid's tile under it. */
const LISTED_SHARE = 0.56;
/** The room that F or k is given when it has a single value. */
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
    /** The values at 0, 1, 2 and so on, if they are names rather than amounts. */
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

  /** Where a value lies along it. @param {number} value */
  place(value) {
    return this.isLog ? Math.log10(value) : value;
  }

  /** @param {number} place */
  valueAt(place) {
    return this.isLog ? 10 ** place : place;
  }

  /**
   * From halfway to the node before to halfway to the next, halved `level` times.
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
 * The dimensions that are held at the selected cell's value.
 * @param {CellTable} table
 * @param {MapState} state
 */
function heldDimensions(table, { across, up, split }) {
  return table.varying.filter((name) => name !== across && name !== up && !split.includes(name));
}

/**
 * For each place, the distance to its nearest neighbour along the farther axis.
 * @param {Place[]} places
 * @param {Point} unit
 */
function clearances(places, [unitX, unitY]) {
  // Sorting along a slant keeps the search short for points on a row or a column too.
  const slant = Math.SQRT1_2;
  const points = places.map(({ x, y }, index) => ({
    index,
    x: x / unitX,
    y: y / unitY,
    along: x / unitX + (slant * y) / unitY,
  }));
  points.sort((a, b) => a.along - b.along);
  const nearest = places.map(() => Infinity);
  points.forEach(({ index, x, y, along }, rank) => {
    for (const way of [-1, 1]) {
      for (
        let next = rank + way;
        Math.abs(points[next]?.along - along) < (1 + slant) * nearest[index];
        next += way
      ) {
        nearest[index] = Math.min(
          nearest[index],
          Math.max(Math.abs(points[next].x - x), Math.abs(points[next].y - y)),
        );
      }
    }
  });
  return nearest;
}

/**
 * A place's cells side by side in its box, in reading order.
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
 * The shown cells, gathered by position, coarsest first.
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
    return { tiles, across, up, shared, step: [across.span, up.span] };
  }

  const gridded = !plane || planned(PLANE[0]) !== null;
  const isOnGrid = (/** @type {Place} */ { x, y, level }) =>
    gridded && (level > 0 || (across.onGrid.has(x) && up.onGrid.has(y)));
  const finest = places[places.length - 1].level;
  const gridTiles = places.filter(isOnGrid).flatMap((place) => {
    // A finer tile covers a coarser one's rim, which must not be all that some cell has.
    const level = shared ? finest : place.level;
    const [[left, right], [bottom, top]] = [
      across.extent(place.x, level),
      up.extent(place.y, level),
    ];
    return shareOut(place, { left, right, bottom, top }, false);
  });

  const listed = places.filter((place) => !isOnGrid(place));
  /** @type {Point} */
  const unit = gridded ? [across.step, up.step] : [across.span, up.span];
  const room = clearances(listed, unit);
  const largest = gridded ? LISTED_SHARE / 2 ** finest : Math.min(median(room), 1);
  const listedTiles = listed.flatMap((place, index) => {
    const [halfX, halfY] = unit.map((length) => (length * Math.min(room[index], largest)) / 2);
    const { x, y } = place;
    return shareOut(
      place,
      { left: x - halfX, right: x + halfX, bottom: y - halfY, top: y + halfY },
      true,
    );
  });
  const share = gridded ? 1 : largest;
  return {
    tiles: [...gridTiles, ...listedTiles],
    across,
    up,
    shared,
    step: [share * unit[0], share * unit[1]],
  };
}
