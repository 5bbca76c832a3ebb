// This file shows how each cell's field arises: by marks on its tile, as on the printed phase
// diagram, and in words.

/* global MODEL, formatEntry, legendKey, paragraph, svg */
/* exported originKeys, originWords, paintOrigins */

/**
 * A tile has a mark if the mark's column has a value. `path` has a radius of 1, and `corner` is the
 * direction on the screen from the tile's centre.
 */
const ORIGINS = [
  {
    column: "nucleus",
    words: "only from a large disturbance",
    path: "M0 -1L1.1 0.9H-1.1Z",
    corner: [-1, 1],
    fill: "#000000",
    stroke: "#ffffff",
  },
  {
    column: "front_velocity",
    words: "two stable uniform states",
    path: "M-0.8 0a0.8 0.8 0 0 0 1.6 0a0.8 0.8 0 0 0 -1.6 0",
    corner: [1, -1],
    fill: "#ffffff",
    stroke: "#000000",
  },
];
/**
 * A mark's radius is the fraction `share` of its tile's shorter side, and at most `largest` CSS
 * pixels. Its distance from the tile's edges and the width of its outline are in radii.
 */
const ORIGIN_MARK = { share: 0.16, largest: 6, inset: 1.6, outline: 0.2 };
/** @type {Record<string, string>} */
const DISTURBANCES = {
  bump: "a bump",
  wave: "a travelling wave",
  front: "a front between two uniform states",
};

/** @param {CanvasRenderingContext2D} pen @param {Rectangle} box @param {CellTable} table @param {number} row */
function paintOrigins(pen, [x, y, width, height], table, row) {
  const { share, largest, inset, outline } = ORIGIN_MARK;
  const radius = Math.min(share * Math.min(width, height), largest * devicePixelRatio);
  for (const { column, path, corner, fill, stroke } of ORIGINS) {
    if (table.entry(column, row) === null) continue;
    const [across, down] = [width, height].map(
      (side, axis) => side / 2 + corner[axis] * (side / 2 - inset * radius),
    );
    const shape = new Path2D(path);
    pen.setTransform(radius, 0, 0, radius, x + across, y + down);
    Object.assign(pen, { fillStyle: fill, strokeStyle: stroke, lineWidth: outline });
    pen.fill(shape);
    pen.stroke(shape);
    pen.resetTransform();
  }
}

/** Builds a key for each mark that one of these rows has. @param {CellTable} table @param {number[]} rows */
function originKeys(table, rows) {
  const shown = ORIGINS.filter(({ column }) =>
    rows.some((row) => table.entry(column, row) !== null),
  );
  return shown.map(({ words, path, fill, stroke }) => {
    const mark = svg("path", { d: path, fill, stroke, "stroke-width": ORIGIN_MARK.outline });
    return legendKey(
      svg("svg", { width: 14, height: 14, viewBox: "-1.2 -1.2 2.4 2.4" }, mark),
      words,
    );
  });
}

/** @param {CellTable} table @param {number} row */
function searchWords(table, row) {
  const from = table.text("found_from", row);
  if (table.entry("nucleus", row) !== null) {
    return `Noise alone leaves the field uniform. This field grew from ${DISTURBANCES[from]}.`;
  }
  if (from === "front") {
    return "Noise alone leaves the field in another uniform state. This field began from the state that invades that one.";
  }
  return table.entry("pattern_from_noise", row) === "uniform"
    ? "Noise leaves the field uniform, and the search found no pattern that lasts."
    : from && "This field began from noise alone.";
}

/** @param {number} velocity It is positive if the state with more of the watched species advances. */
function frontWords(velocity) {
  const winner = `${velocity > 0 ? "more" : "less"} ${MODEL.species[MODEL.watched]}`;
  const speed = formatEntry("front_velocity", Math.abs(velocity));
  return velocity === 0
    ? "Two uniform states are stable, and a front between them stands still."
    : `Two uniform states are stable, and the one with ${winner} advances at a speed of ${speed}.`;
}

/** Says how a cell's field was found, how its front moves, and what died out. @param {CellTable} table @param {number} row */
function originWords(table, row) {
  const [velocity, extinct] = [table.number("front_velocity", row), table.text("extinct", row)];
  return paragraph(
    searchWords(table, row),
    !Number.isNaN(velocity) && frontWords(velocity),
    extinct && `The species ${new Intl.ListFormat("en-GB").format(extinct.split(","))} died out.`,
  );
}
