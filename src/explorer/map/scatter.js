// This file places the tiles of points that lie on no grid. The plane is cut as in a k-d tree until
// each point has a rectangle of its own, so that two close points get full tiles side by side.

/* global clamped, median, perAxis */
/* exported scatterTiles, staggered */

/** A cut is scored by the room that it leaves each point, and with this weight by the gap at it. */
const GAP_WEIGHT = 0.15;
/** More points than this are cut near their median, which keeps the tree shallow. */
const FEW_POINTS = 8;
/** A line of up to this many points is readable without being staggered. */
const MOST_IN_LINE = 16;

/** Estimates the side of the tiles if `count` points share this rectangle. @param {Box} room @param {number} count */
function sideIn([[left, right], [bottom, top]], count) {
  const [width, height] = [right - left, top - bottom];
  return Math.min(width, height, Math.sqrt((width * height) / count));
}

/**
 * Finds the cut between two neighbours that leaves the most room on its more crowded side.
 * @param {Point[][]} sorted The points in the room, in order along each axis.
 * @param {Box} room
 * @param {number} side That of a full tile.
 */
function bestCut(sorted, room, side) {
  const count = sorted[0].length;
  let best = { merit: -Infinity, axis: 0, at: NaN, rooms: /** @type {Box[]} */ ([]) };
  for (const [axis, [low, high]] of room.entries()) {
    for (let rank = 1; rank < count; rank++) {
      const [before, after] = [sorted[axis][rank - 1][axis], sorted[axis][rank][axis]];
      if (before === after) continue;
      const margin = Math.min((after - before) / 3, side / 2);
      const at = clamped(low + ((high - low) * rank) / count, before + margin, after - margin);
      const rooms = [room.with(axis, [low, at]), room.with(axis, [at, high])];
      const isLopsided = count > FEW_POINTS && 4 * Math.min(rank, count - rank) < count;
      const merit =
        Math.min(sideIn(rooms[0], rank), sideIn(rooms[1], count - rank), side) +
        GAP_WEIGHT * Math.min(after - before, side) -
        (isLopsided ? 2 * side : 0);
      if (merit > best.merit) best = { merit, axis, at: before, rooms };
    }
  }
  return best;
}

/** Gives each point a rectangle that overlaps no other. @param {Point[]} points @param {number} side */
function roomsOf(points, side) {
  /** @type {Map<Point, Box>} */
  const found = new Map();
  /** @param {Point[][]} sorted @param {Box} room */
  const divide = (sorted, room) => {
    const { axis, at, rooms } = bestCut(sorted, room, side);
    if (rooms.length === 0) for (const point of sorted[0]) found.set(point, room);
    rooms.forEach((part, isAfter) => {
      const isInside = (/** @type {Point} */ point) => Number(point[axis] > at) === isAfter;
      divide([sorted[0].filter(isInside), sorted[1].filter(isInside)], part);
    });
  };
  const lines = perAxis((axis) => points.toSorted((a, b) => a[axis] - b[axis]));
  /** @type {Box} */
  const whole = lines.map((line, at) => [
    line[0][at] - side / 2,
    line[line.length - 1][at] + side / 2,
  ]);
  divide(lines, whole);
  return points.map((point) => /** @type {Box} */ (found.get(point)));
}

/**
 * Gives each point a tile, as nearly centred on it as its rectangle allows.
 * @param {Point[]} points In units in which a tile should be square.
 * @param {number} largest The side of a tile that has room. Tiles are smaller if most have not.
 * @returns {{boxes: Box[], side: number}}
 */
function scatterTiles(points, largest) {
  if (points.length === 0) return { boxes: [], side: largest };
  const rooms = roomsOf(points, largest);
  const side = Math.min(largest, median(rooms.map((room) => sideIn(room, 1))));
  const boxes = rooms.map((room, index) =>
    perAxis((axis) => {
      const [low, high] = room[axis];
      const length = Math.min(side, high - low);
      const first = clamped(points[index][axis] - length / 2, low, high - length);
      return /** @type {Point} */ ([first, first + length]);
    }),
  );
  return { boxes, side };
}

/**
 * Spreads a crowded line of points over parallel lanes, so that their tiles are not slivers.
 * @param {number[]} along Their places along the line, which has length 1.
 * @param {number} width That of the band which the line may fill.
 * @returns {number[]} Each one's place across the band, from -1/2 to 1/2.
 */
function staggered(along, width) {
  const lanes = along.length > MOST_IN_LINE ? Math.ceil(Math.sqrt(along.length * width)) : 1;
  const offsets = along.map(() => 0);
  [...along.keys()]
    .sort((a, b) => along[a] - along[b])
    .forEach((index, rank) => (offsets[index] = ((rank % lanes) + 0.5) / lanes - 0.5));
  return offsets;
}
