// This file colours each cell by the chosen column, and builds the legend.

/* global ATLAS, CSS_PALETTES, MODEL, REGIMES, RUN, cheapest, formatApart, formatEntry,
   formatNumber, groupedBy, html, paletteIndex, paletteIndexOfCell, regimeBadge, regimeTitle, robustRange */
/* exported NO_VALUE, colouringOf */

/**
 * @typedef {object} Colouring
 * @property {(row: number) => string} of
 * @property {(rows: number[]) => Node[]} legend
 * @property {(row: number) => string | undefined} [clipMark] For a value beyond the scale.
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
const CLIP_MARKS = { below: "▼", above: "▲" };

/** @param {string} colour @param {string} text */
function legendKey(colour, text) {
  return html(
    "span",
    { class: "key" },
    html("span", { class: "swatch", style: `background: ${colour}` }),
    text,
  );
}

/**
 * @param {string} title
 * @param {string[]} colours
 * @param {string[]} marks The values at its left, middle and right.
 */
function colourBar(title, colours, marks) {
  const bar = html("span", {
    class: "bar",
    style: `background: linear-gradient(to right, ${colours.join()})`,
  });
  const labels = marks.map((mark) => html("span", {}, mark));
  return html("span", { class: "key" }, title, html("span", { class: "scale" }, bar, ...labels));
}

/** @param {CellTable} table @param {string} palette @returns {Colouring} */
function fieldColouring(table, palette) {
  const ends = RUN.u_range;
  const colours = CSS_PALETTES[palette];
  const marks = {
    thinned: "◦ patterned, picture left out",
    checkerboard: "# checkerboard on the mesh",
    diverged: "× diverged",
  };
  return {
    of: (row) => colours[paletteIndexOfCell(table, row)] ?? table.regime(row).colour,
    legend(rows) {
      const present = new Set(rows.map((row) => String(table.texture(row))));
      const keys = Object.entries(marks).filter(([texture]) => present.has(texture));
      return [
        ends
          ? colourBar(
              "u",
              colours.toReversed(),
              formatApart([ends[0], (ends[0] + ends[1]) / 2, ends[1]]),
            )
          : colourBar(`${MODEL.species[MODEL.measured]} in each tile`, colours, [
              "least",
              "flat",
              "most",
            ]),
        ...keys.map(([, text]) => html("span", { class: "key" }, text)),
      ];
    },
  };
}

/** @param {CellTable} table @param {(row: number) => void} goTo @returns {Colouring} */
function regimeColouring(table, goTo) {
  return {
    of: (row) => table.regime(row).colour,
    legend(rows) {
      const members = groupedBy(rows, (row) => table.regime(row));
      return [...REGIMES.values()].flatMap((regime) => {
        const cells = members.get(regime);
        if (!cells) return [];
        const count = html("small", {}, formatNumber(cells.length));
        const key = html(
          "button",
          { class: "key", title: `Go to the surest cell: ${regimeTitle(regime)}` },
          regimeBadge(regime),
          regime.words,
          count,
        );
        key.onclick = () =>
          goTo(
            cheapest(cells, (row) => -table.number(table.labelColumn("confidence", row), row)) ??
              cells[0],
          );
        return [key];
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
  const marks = [low, (low + high) / 2, high].map((mark) => (log ? 10 ** mark : mark));
  const scale = () =>
    high > low
      ? colourBar(name, colours, formatApart(marks))
      : legendKey(colours[paletteIndex(0.5)], `${name} = ${formatEntry(name, marks[0])}`);
  const hasValue = (/** @type {number} */ row) => Number.isFinite(scaled(row));
  const clipMark = (/** @type {number} */ row) => {
    if (!hasValue(row) || (scaled(row) >= low && scaled(row) <= high)) return undefined;
    return scaled(row) < low ? CLIP_MARKS.below : CLIP_MARKS.above;
  };
  const clipKeys = (/** @type {number[]} */ rows) =>
    Object.entries(CLIP_MARKS).flatMap(([side, mark]) => {
      const count = rows.filter((row) => clipMark(row) === mark).length;
      const words = `${mark} ${formatNumber(count)} ${side} the scale`;
      return count ? [html("span", { class: "key" }, words)] : [];
    });
  return {
    clipMark,
    of: (row) =>
      hasValue(row)
        ? colours[paletteIndex(high > low ? (scaled(row) - low) / (high - low) : 0.5)]
        : NO_VALUE,
    legend: (rows) => [
      ...(values.length ? [scale()] : []),
      ...clipKeys(rows),
      ...(rows.every(hasValue)
        ? []
        : [legendKey(NO_VALUE, log ? "no positive value" : "no value")]),
    ],
  };
}

/** @param {CellTable} table @param {string} name @returns {Colouring} */
function categoryColouring(table, name) {
  const groups = [...groupedBy(table.column(name), (entry) => entry)].filter(
    ([entry]) => entry !== null,
  );
  const commonest = groups
    .sort((a, b) => b[1].length - a[1].length)
    .slice(0, CATEGORY_COLOURS.length);
  const namesRegimes = groups.every(([entry]) => REGIMES.has(String(entry)));
  const colours = new Map(
    (namesRegimes ? groups : commonest).map(([entry], rank) => [
      entry,
      REGIMES.get(String(entry))?.colour ?? CATEGORY_COLOURS[rank],
    ]),
  ).set(null, NO_VALUE);
  const of = (/** @type {number} */ row) => colours.get(table.entry(name, row)) ?? OTHER_CATEGORY;
  return {
    of,
    legend(rows) {
      const present = new Set(rows.map(of));
      const keys = [...colours].map(([entry, colour]) => [colour, formatEntry(name, entry)]);
      return [...keys, [OTHER_CATEGORY, "other"]]
        .filter(([colour]) => present.has(colour))
        .map(([colour, text]) => legendKey(colour, text));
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
