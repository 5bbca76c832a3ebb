// This file colours each cell by the chosen column, and builds the legend.

/* global ATLAS, CSS_PALETTES, MODEL, REGIMES, RUN, cheapest, formatApart, formatEntry,
   formatNumber, groupedBy, html, linear, paletteIndex, paletteIndexOfCell, regimeTitle,
   robustRange, swatch */
/* exported NO_VALUE, colouringOf, legendKey */

/**
 * @typedef {object} Colouring
 * @property {(row: number) => string} of
 * @property {(rows: number[]) => Node[]} legend
 * @property {(row: number, hasRoom: boolean) => string | undefined} [mark] What is written on a
 *   tile, which may lack the room for a letter.
 */

const NO_VALUE = "#d4d4d8";
/** These are Okabe and Ito's colours for colour-blind readers, and two more. */
const CATEGORY_COLOURS = [
  "#56b4e9",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#f0e442",
  "#0072b2",
  "#d55e00",
  "#5b3a8c",
  "#8c6d31",
];
const OTHER_CATEGORY = "#52525b";
/** These are the marks of fields that have no picture, with their meanings. @type {Record<string, string[]>} */
const TEXTURE_KEYS = {
  thinned: ["◦", "patterned, picture left out"],
  checkerboard: ["#", "checkerboard on the mesh"],
  diverged: ["×", "diverged"],
};
const CLIP_MARKS = { below: "▼", above: "▲" };

/** @param {(Node | string)[]} parts */
function legendKey(...parts) {
  return html("span", { class: "key" }, ...parts);
}

/**
 * @param {string} title
 * @param {string[]} colours
 * @param {string[]} marks The values at its left, middle and right.
 */
function colourBar(title, colours, marks) {
  const style = `background: linear-gradient(to right, ${colours.join()})`;
  const bar = html("span", { class: "bar", style });
  const labels = marks.map((mark) => html("span", {}, mark));
  return legendKey(title, html("span", { class: "scale" }, bar, ...labels));
}

/** Builds the colour bar of the final fields. @param {string[]} colours */
function fieldBar(colours) {
  const name = MODEL.species[MODEL.measured];
  const ranks = ["least", "flat", "most"];
  if (!RUN.colour_range) return colourBar(`${name} in each tile`, colours, ranks);
  const [low, high] = RUN.colour_range;
  return colourBar(name, colours.toReversed(), formatApart([low, (low + high) / 2, high]));
}

/** @param {CellTable} table @param {string} palette @returns {Colouring} */
function fieldColouring(table, palette) {
  const colours = CSS_PALETTES[palette];
  return {
    of: (row) => colours[paletteIndexOfCell(table, row)] ?? table.regime(row).colour,
    mark: (row) => TEXTURE_KEYS[table.texture(row)]?.[0],
    legend(rows) {
      const present = new Set(rows.map((row) => String(table.texture(row))));
      const keys = Object.entries(TEXTURE_KEYS).filter(([texture]) => present.has(texture));
      return [fieldBar(colours), ...keys.map(([, key]) => legendKey(key.join(" ")))];
    },
  };
}

/** @param {CellTable} table @param {(row: number) => void} goTo @returns {Colouring} */
function regimeColouring(table, goTo) {
  // A label with a caveat is more doubtful than any without one.
  const doubt = (/** @type {number} */ row) =>
    Number(table.entry("caveat", row) !== null) -
    table.number(table.labelColumn("confidence", row), row);
  return {
    of: (row) => table.regime(row).colour,
    mark(row, hasRoom) {
      const { letter, name } = table.regime(row);
      // R and B are their own letters, and would crowd most of the map.
      return hasRoom && letter !== name ? letter : undefined;
    },
    legend(rows) {
      const members = groupedBy(rows, (row) => table.regime(row));
      return [...REGIMES.values()].flatMap((regime) => {
        const cells = members.get(regime);
        if (!cells) return [];
        const key = html("button", { class: "key" }, swatch(regime.colour, regime.letter));
        key.append(regime.words, html("small", {}, formatNumber(cells.length)));
        key.title = `Go to the surest cell: ${regimeTitle(regime)}`;
        key.onclick = () => goTo(cheapest(cells, doubt) ?? cells[0]);
        return key;
      });
    },
  };
}

/**
 * The scale spans the whole run, so that slices can be compared, but leaves outliers off its ends.
 * @param {CellTable} table
 * @param {string} name
 * @param {boolean} log
 * @returns {Colouring}
 */
function amountColouring(table, name, log) {
  const scaled = (/** @type {number} */ row) =>
    log ? Math.log10(table.number(name, row)) : table.number(name, row);
  const values = table.rows.map(scaled).filter(Number.isFinite);
  let [low, high] = robustRange(values);
  // Where the sign changes it is the sign that matters, so zero goes in the middle.
  const signed = !log && low < 0 && high > 0;
  if (signed) [low, high] = [Math.min(low, -high), Math.max(high, -low)];
  const colours = signed ? CSS_PALETTES["red-blue"].toReversed() : CSS_PALETTES.viridis;
  const ticks = [low, (low + high) / 2, high].map((tick) => (log ? 10 ** tick : tick));
  const share = high > low ? linear([low, high], [0, 1]) : () => 0.5;
  const hasValue = (/** @type {number} */ row) => Number.isFinite(scaled(row));
  const mark = (/** @type {number} */ row) => {
    if (!hasValue(row) || (scaled(row) >= low && scaled(row) <= high)) return undefined;
    return scaled(row) < low ? CLIP_MARKS.below : CLIP_MARKS.above;
  };
  return {
    of: (row) => (hasValue(row) ? colours[paletteIndex(share(scaled(row)))] : NO_VALUE),
    mark,
    legend(rows) {
      const keys = high > low ? [colourBar(name, colours, formatApart(ticks))] : [];
      if (values.length > 0 && high === low) {
        const words = `${name} = ${formatEntry(name, ticks[0])}`;
        keys.push(legendKey(swatch(colours[paletteIndex(0.5)]), words));
      }
      for (const [side, sign] of Object.entries(CLIP_MARKS)) {
        const count = rows.filter((row) => mark(row) === sign).length;
        if (count) keys.push(legendKey(`${sign} ${formatNumber(count)} ${side} the scale`));
      }
      const missing = legendKey(swatch(NO_VALUE), log ? "no positive value" : "no value");
      return rows.every(hasValue) ? keys : [...keys, missing];
    },
  };
}

/** @param {CellTable} table @param {string} name @returns {Colouring} */
function categoryColouring(table, name) {
  const given = table.column(name).filter((entry) => entry !== null);
  const groups = [...groupedBy(given, (entry) => entry)].sort((a, b) => b[1].length - a[1].length);
  const namesRegimes = groups.every(([entry]) => REGIMES.has(String(entry)));
  /** @type {Map<Entry, string>} */
  const colours = new Map();
  for (const [entry] of namesRegimes ? groups : groups.slice(0, CATEGORY_COLOURS.length)) {
    colours.set(entry, REGIMES.get(String(entry))?.colour ?? CATEGORY_COLOURS[colours.size]);
  }
  colours.set(null, NO_VALUE);
  const of = (/** @type {number} */ row) => colours.get(table.entry(name, row)) ?? OTHER_CATEGORY;
  return {
    of,
    legend(rows) {
      const present = new Set(rows.map(of));
      const keys = [...colours].map(([entry, colour]) => [colour, formatEntry(name, entry)]);
      return [...keys, [OTHER_CATEGORY, "other"]]
        .filter(([colour]) => present.has(colour))
        .map(([colour, text]) => legendKey(swatch(colour), text));
    },
  };
}

/** @param {Store} store @param {(row: number) => void} goTo Called with a cell that is picked. */
function colouringOf({ table, state }, goTo) {
  if (state.colour === ATLAS) return fieldColouring(table, state.palette);
  if (state.colour === RUN.label) return regimeColouring(table, goTo);
  return table.isNumeric(state.colour)
    ? amountColouring(table, state.colour, state.log)
    : categoryColouring(table, state.colour);
}
