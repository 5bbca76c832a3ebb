// Colour maps, as the figures use them.

/* global IS_GRAY_SCOTT, MODEL, RUN, bytesOf, html */
/* exported CSS_PALETTES, PALETTES, inkOn, paletteIndex, paletteIndexOfCell, regimeBadge */

/** 256 RGB triples under each name. */
const PALETTES = Object.fromEntries(
  Object.entries(RUN.colour_maps).map(([name, table]) => [name, bytesOf(table)]),
);

/** @param {Uint8Array} channels */
function hexColour(channels) {
  return `#${Array.from(channels, (channel) => channel.toString(16).padStart(2, "0")).join("")}`;
}

/** The same as CSS colours. */
const CSS_PALETTES = Object.fromEntries(
  Object.entries(PALETTES).map(([name, bytes]) => [
    name,
    Array.from({ length: 256 }, (_, index) => hexColour(bytes.subarray(3 * index, 3 * index + 3))),
  ]),
);

/** Shares beyond the ends take the ends' colours. @param {number} share */
function paletteIndex(share) {
  return Math.min(Math.max(Math.round(255 * share), 0), 255);
}

/**
 * That of a cell which has no picture. But for Gray-Scott's, each picture spans the whole palette,
 * and a flat field lies in its middle.
 * @param {CellTable} table @param {number} row
 */
function paletteIndexOfCell(table, row) {
  const mean = table.number(`${MODEL.species[MODEL.measured]}_mean`, row);
  const [low, high] = RUN.u_range;
  return paletteIndex(IS_GRAY_SCOTT || Number.isNaN(mean) ? (high - mean) / (high - low) : 0.5);
}

/** Black or white, whichever reads better on `ground`. @param {string} ground As #rrggbb. */
function inkOn(ground) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(ground.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue < 125 ? "#fff" : "#1a1a1a";
}

/** @param {Regime} regime */
function regimeBadge({ colour, letter }) {
  return html(
    "span",
    { class: "swatch", style: `background: ${colour}; color: ${inkOn(colour)}` },
    letter,
  );
}
