// This file places each cell on the map, in the units of its axes. No cell wholly hides another.

/* global PLANE, POINT_PARAMETERS, PROFILE, RUN, SAMPLED, groupedBy, linear, median, parameterNamed,
   perAxis, scatterTiles, staggered */
/* exported heldDimensions, layOut */

/**
 * @typedef {Point[]} Box Its extent along x, and along y.
 * @typedef {{row: number, at: Point, box: Box, listed: boolean}} Tile
 *   `listed` marks a point that lies off the grid.
 * @typedef {{at: Point, level: number, rows: number[]}} Place
 */

/**
 * @typedef {object} Layout
 * @property {Tile[]} tiles Later ones lie over earlier ones.
 * @property {Axis[]} axes The one across, and the one up.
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
    const ownSide = parameterNamed(name)?.flag ? PROFILE.tileSides?.[name] : undefined;
    const lone = ownSide ?? (Math.abs(this.nodes[0]) / 10 || 1);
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
   * @returns {Point}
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
 * Every place within the band about a value of `axis` stands for that value, so a crowded line of
 * points is spread across it. Returns the places, moved.
 * @param {Place[]} places @param {Axis} axis @param {number} side That of the axis. @param {Point} unit
 */
function spreadInBands(places, axis, side, unit) {
  return [...groupedBy(places, ({ at }) => at[side])].flatMap(([value, line]) => {
    const [low, high] = axis.extent(value, 0);
    const width = 2 * BAND_SHARE * Math.min(value - low, high - value);
    const along = line.map(({ at }) => at[1 - side] / unit[1 - side]);
    return staggered(along, width / unit[side]).map((offset, index) => {
      const at = /** @type {Point} */ (line[index].at.with(side, value + width * offset));
      return { ...line[index], at };
    });
  });
}

/** @param {Tile} tile */
function isOffCentre({ at, box }) {
  return box.some((ends, side) => Math.abs(linear(ends, [-0.5, 0.5])(at[side])) > OFF_CENTRE);
}

/**
 * Makes the tiles of points that lie on no grid.
 * @param {Place[]} places
 * @param {Point} unit The lengths along the axes that should look alike.
 * @param {number} largest The largest side of a tile, in those units.
 */
function listedTiles(places, unit, largest) {
  const points = places.map(({ at }) => perAxis((axis) => at[axis] / unit[axis]));
  const { boxes, side } = scatterTiles(points, largest);
  const tiles = boxes.flatMap((box, index) => {
    const scaled = box.map((ends, axis) => perAxis((end) => ends[end] * unit[axis]));
    return shareOut(places[index], scaled, true);
  });
  return { tiles, offCentre: tiles.filter(isOffCentre), step: perAxis((at) => side * unit[at]) };
}

/**
 * Lays out a map on which at least one axis has no grid.
 * @param {Place[]} places @param {Axis[]} axes @param {number} banded The index of the other, or -1.
 */
function withoutGrid(places, axes, banded) {
  const unit = perAxis((side) => {
    const { span, step, nodes } = axes[side];
    return span + (side === banded && nodes.length > 1 ? step : 0);
  });
  const largest = SCATTERED_SHARE / Math.sqrt(places.length);
  if (banded < 0) return listedTiles(places, unit, largest);
  const axis = axes[banded];
  const moved = spreadInBands(places, axis, banded, unit);
  const isSpread = moved.some(({ at }) => !axis.onGrid.has(at[banded]));
  return { ...listedTiles(moved, unit, largest), spread: isSpread ? axis.name : undefined };
}

/**
 * Arranges the cells that share a position side by side in its box, in reading order.
 * @param {Place} place
 * @param {Box} box
 * @param {boolean} listed
 * @returns {Tile[]}
 */
function shareOut({ at, rows }, box, listed) {
  if (rows.length === 1) return [{ row: rows[0], listed, at, box }];
  const columns = Math.ceil(Math.sqrt(rows.length));
  const x = linear([0, columns], box[0]);
  const y = linear([Math.ceil(rows.length / columns), 0], box[1]);
  return rows.map((row, index) => {
    const [column, line] = [index % columns, Math.floor(index / columns)];
    const own = [perAxis((end) => x(column + end)), perAxis((end) => y(line + 1 - end))];
    return { row, listed, at: [x(column + 0.5), y(line + 0.5)], box: own };
  });
}

/**
 * Groups the visible cells by position, with the coarsest level of refinement first.
 * @param {CellTable} table
 * @param {MapState} state
 * @param {Axis[]} axes
 * @param {boolean} refined
 * @returns {Place[]}
 */
function gatherPlaces(table, state, [across, up], refined) {
  const held = heldDimensions(table, state).map((name) => table.column(name));
  const shown = table.rows.filter((row) => held.every((it) => it[row] === it[state.row]));
  if (RUN.order) shown.sort((a, b) => table.gridIndex(a) - table.gridIndex(b));
  const places = [...groupedBy(shown, (row) => up.of(row))].flatMap(([y, line]) =>
    [...groupedBy(line, (row) => across.of(row))].map(([x, rows]) => {
      const level = (refined && table.number("refine_level", rows[0])) || 0;
      return { at: /** @type {Point} */ ([x, y]), level, rows };
    }),
  );
  return places.sort((a, b) => a.level - b.level);
}

/** @param {CellTable} table @param {MapState} state @returns {Layout} */
function layOut(table, state) {
  const names = [state.across, state.up];
  const plane = PLANE.length > 0 && PLANE.every((name) => names.includes(name));
  const spatialEnds = RUN.spec.spatial_map ? RUN.spatial_map?.ends : undefined;
  const axes = names.map((name) => {
    const planned = spatialEnds?.[PLANE.indexOf(name)] ?? parameterNamed(name)?.grid;
    return new Axis(table, name, (plane && planned) || null);
  });
  const places = gatherPlaces(table, state, axes, plane);
  const shared = places.some((place) => place.rows.length > 1);
  const step = perAxis((side) => axes[side].step);
  if (spatialEnds && plane) {
    const box = axes.map(({ nodes }) => perAxis((end) => nodes[end]));
    return { tiles: shareOut(places[0], box, false), axes, shared, step, offCentre: [] };
  }

  const hasGrid = names.map((name) => !POINT_PARAMETERS.includes(name));
  if (hasGrid.includes(false)) {
    return { ...withoutGrid(places, axes, hasGrid.indexOf(true)), axes, shared };
  }
  const isOnGrid = (/** @type {Place} */ { at, level }) =>
    level > 0 || axes.every((axis, side) => axis.onGrid.has(at[side]));
  const finest = places[places.length - 1].level;
  const gridTiles = places.filter(isOnGrid).flatMap((place) => {
    // Finer tiles cover the rim of a coarser one, and would hide a cell that is drawn only there.
    const box = perAxis((side) => axes[side].extent(place.at[side], shared ? finest : place.level));
    return shareOut(place, box, false);
  });
  const offGrid = places.filter((place) => !isOnGrid(place));
  const { tiles, offCentre } = listedTiles(offGrid, step, LISTED_SHARE / 2 ** finest);
  return { tiles: [...gridTiles, ...tiles], axes, shared, step, offCentre };
}
