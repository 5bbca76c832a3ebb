// The page uses the same colour maps as the figures.

/* global MODEL, RUN, bytesOf, clamped, html */
/* exported CSS_PALETTES, PALETTES, inkOn, paletteIndex, paletteIndexOfCell, swatch */

/** Each colour map has 256 RGB triples. */
const PALETTES = Object.fromEntries(
  Object.entries(RUN.colour_maps).map(([name, table]) => [name, bytesOf(table)]),
);

/** Writes a colour map as CSS colours. @param {Uint8Array} bytes */
function hexColours(bytes) {
  const pairs = Array.from(bytes, (channel) => channel.toString(16).padStart(2, "0"));
  return Array.from({ length: 256 }, (_, at) => `#${pairs.slice(3 * at, 3 * at + 3).join("")}`);
}

/** These are the same maps as CSS colours. */
const CSS_PALETTES = Object.fromEntries(
  Object.entries(PALETTES).map(([name, bytes]) => [name, hexColours(bytes)]),
);

/** Maps [0, 1] to an index of a colour map, and clamps values outside it. @param {number} share */
function paletteIndex(share) {
  return clamped(Math.round(255 * share), 0, 255);
}

/**
 * Returns the colour index of a cell that has no picture. With a fixed colour range it follows the
 * mean. Otherwise each picture spans the whole palette, so a flat field takes the middle colour.
 * @param {CellTable} table @param {number} row
 */
function paletteIndexOfCell(table, row) {
  const mean = table.number(`${MODEL.species[MODEL.measured]}_mean`, row);
  if (!RUN.colour_range) return paletteIndex(Number.isNaN(mean) ? NaN : 0.5);
  const [low, high] = RUN.colour_range;
  return paletteIndex((high - mean) / (high - low));
}

/** Returns black or white, whichever reads better on `ground`. @param {string} ground As #rrggbb. */
function inkOn(ground) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(ground.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue < 125 ? "#fff" : "#1a1a1a";
}

/** @param {string} colour As #rrggbb. */
function swatch(colour, letter = "") {
  const style = `background: ${colour}; color: ${inkOn(colour)}`;
  return html("span", { class: "swatch", style }, letter);
}
