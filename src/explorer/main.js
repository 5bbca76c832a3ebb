// Puts the page together.

/* global CellTable, LiveView, MODEL, RUN, RunMap, SOLID_DEPTH, Store, Thumbnails, Unsupported,
   bindBrush, bindCellPanel, bindChemistry, bindMapControls, bindPlayback, bindSaving, explainMap,
   followKeys, followPointers, formatNumber, formatTime, ifSupported, keepFragment,
   parameterNamed, show, stateFromFragment, unpacked */

/** Gives a setting's value, or its range if it is swept. @param {CellTable} table @param {"length" | "time"} name @param {(value: number) => string} format */
function settingWords(table, name, format) {
  const levels = parameterNamed(name)?.setting ? table.levels[name] : [RUN.spec[name]];
  return [...new Set([levels[0], levels.at(-1)])].map(Number).map(format).join("–");
}

/** Names the shape, the walls and the growth. */
function domainFacts() {
  const { boundary, shape, growth, wall } = RUN.spec;
  const shapes = { disc: SOLID_DEPTH ? "a ball" : "a disc", picture: "the shape of a picture" };
  const conditions = Object.entries((MODEL.general_walls && wall) || {});
  return [
    MODEL.shape && { ...shapes, expression: `where ${shape} > 0` }[MODEL.shape.kind],
    boundary === "neumann" ? "Neumann walls" : boundary,
    conditions.map((sides) => sides.join(" = ")).join(", "),
    growth && `growing by ${growth}`,
  ].filter(Boolean);
}

/** @param {CellTable} table */
function describeRun(table) {
  const { protocol, length, stencil, scheme, time, shard } = RUN.spec;
  const size = RUN.spec.first_size ?? RUN.spec.size;
  const mesh = `${size.replace("auto", "automatic").replaceAll("x", " × ")} mesh`;
  const schemeName =
    { auto: "automatic scheme", adaptive: "adaptive steps" }[scheme] ?? scheme.toUpperCase();
  const isEuler = scheme === "euler" || (scheme === "auto" && protocol);
  const facts = [
    `${formatNumber(table.length)} ${table.length === 1 ? "cell" : "cells"}`,
    protocol ? `protocol ${protocol}` : `model ${MODEL.name}`,
    `${mesh} of ${length === "auto" ? "automatic length" : `length ${settingWords(table, "length", (it) => formatNumber(it, 12))}`}`,
    isEuler
      ? `${stencil}-point stencil`
      : `${schemeName}${SOLID_DEPTH ? "" : ", but Euler in the live view"}`,
    ...domainFacts(),
    time === "auto" ? "automatic time" : `to t = ${settingWords(table, "time", formatTime)}`,
  ];
  show("run-facts", facts.join(" · "));
  if (SOLID_DEPTH) {
    show("map-help", "Click a cell, or use the arrow keys. Drag to pan; scroll or pinch to zoom.");
  }
  if (shard) show("run-warning", `Shard ${shard}: the other shards' cells are blank`);
  if (!RUN.complete) show("run-warning", "Unfinished: cells that have not run are blank");
}

/** @param {Store} store */
function startLiveView(store) {
  if (SOLID_DEPTH) throw new Unsupported("The live view does not run in three dimensions.");
  const { spatial_map, shape, growth, wall, boundary } = RUN.spec;
  const isPlain = (/** @type {[string, unknown]} */ [key, value]) =>
    boundary === "dirichlet" && MODEL.species.includes(key) && Number.isFinite(Number(value));
  if (spatial_map && (shape || growth || !Object.entries(wall ?? {}).every(isPlain))) {
    throw new Unsupported("The live view runs a spatial map only in a plain box.");
  }
  const live = new LiveView(store);
  bindPlayback(live);
  bindBrush(live);
  bindSaving(live);
}

Promise.all([unpacked(RUN.cells), unpacked(RUN.extras)]).then(async ([columns, extras]) => {
  const table = new CellTable(columns, extras);
  const store = new Store(table, stateFromFragment(table, location.href));
  const thumbnails = new Thumbnails();
  describeRun(table);
  bindMapControls(store);
  const map = new RunMap(store, thumbnails);
  explainMap(map);
  followPointers(map);
  followKeys(map);
  bindCellPanel(store, thumbnails);
  bindChemistry(store);
  keepFragment(store);
  // Without a GPU the simulation takes every core, so the map goes first.
  await map.drawn;
  ifSupported(() => startLiveView(store));
});
