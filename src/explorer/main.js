// Puts the page together.

/* global CellTable, LiveView, MODEL, RUN, RunMap, SOLID_DEPTH, Store, Thumbnails, Unsupported,
   bindBrush, bindCellPanel, bindChemistry, bindMapControls, bindPlayback, bindSaving, explainMap,
   followKeys, followPointers, formatNumber, formatTime, ifSupported, keepFragment, show,
   stateFromFragment, unpacked */

/** @param {CellTable} table */
function describeRun(table) {
  const { protocol, length, stencil, scheme, boundary, time, shard } = RUN.spec;
  const mesh = `${RUN.spec.size.replace("auto", "automatic").replaceAll("x", " × ")} mesh`;
  const schemeName =
    { auto: "automatic scheme", adaptive: "adaptive steps" }[scheme] ?? scheme.toUpperCase();
  const isEuler = scheme === "euler" || (scheme === "auto" && protocol);
  const facts = [
    `${formatNumber(table.length)} ${table.length === 1 ? "cell" : "cells"}`,
    protocol ? `protocol ${protocol}` : `model ${MODEL.name}`,
    `${mesh} of ${length === "auto" ? "automatic length" : `length ${formatNumber(length, 12)}`}`,
    isEuler
      ? `${stencil}-point stencil`
      : `${schemeName}${SOLID_DEPTH ? "" : ", but Euler in the live view"}`,
    boundary === "neumann" ? "Neumann walls" : boundary,
    time === "auto" ? "automatic time" : `to t = ${formatTime(time)}`,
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
