// This file binds the controls under the live view, and says what the view is running.

/* global FREE, GROWS, MAP_AXES, MODEL, PALETTES, RUN, SOLID_DEPTH, SPEEDS, STARTS, bindCheckbox, bindMenu,
   bindPresets, byId, cellState, formatEntry, isRandomStart, linear, liveGrid, nucleusOf, offer,
   paragraph, parameterNamed, parameterSlider, previousStop, show, stabilityReadout, wallWords */
/* exported bindChemistry, bindPlayback */

/** @param {Store} store */
function isOneDimensional(store) {
  const { nx, ny } = liveGrid(store);
  return nx === 1 || ny === 1;
}

/** @param {Store} store */
function describeLiveView(store) {
  const { table, state } = store;
  const ends = RUN.spatial_map?.ends ?? [];
  const [up, across] = ends.map((range) => range.join(" to "));
  const isCell = store.has(cellState(table, state.row));
  const ownStart = table.text("start", state.row);
  const notes = paragraph(
    !SOLID_DEPTH && wallWords(store),
    state.spatial &&
      `${MAP_AXES[1]} runs from ${across} across, and ${MAP_AXES[0]} from ${up} up. Their sliders move the cross.`,
    isOneDimensional(store) &&
      `Space runs across and time runs up${GROWS ? "" : ", a row for each frame"}. The band at the top is the present, and takes the paint.`,
    nucleusOf(store) &&
      `This start is the one that the search found for cell ${table.text("cell", state.row)}. Choose noise to see what happens without it.`,
    isCell &&
      ownStart !== state.start &&
      `This page does not hold the cell's start, ${formatEntry("start", ownStart)}, so this is ${state.start}.`,
    isCell &&
      previousStop(table, state.row) !== null &&
      "On the path this cell began from the stop before. Here it begins afresh; walk the path with the sliders.",
  );
  show("live-subject", isCell ? `cell ${table.text("cell", state.row)}` : "your settings");
  byId("back-to-cell", HTMLElement).hidden = isCell;
  show("setting-notes", notes);

  const cross = byId("probe", HTMLElement);
  const [bottom, left] = ends.map((range, at) => `${linear(range, [0, 100])(state.values[at])}%`);
  cross.hidden = !state.spatial;
  Object.assign(cross.style, { left, bottom });
}

/** Binds the controls that work with or without a simulation. @param {Store} store */
function bindChemistry(store) {
  // A swept time changes only where a recorded run ends.
  const steerable = FREE.filter((name) => name !== "time" || !parameterNamed(name)?.setting);
  show("sliders", ...steerable.flatMap((name) => parameterSlider(store, name)));
  offer("spatial", RUN.spatial_map !== null);
  show("spatial-name", `Spatial (${MAP_AXES.join(", ")}) map`);
  bindPresets(store);
  bindMenu(store, "palette", Object.keys(PALETTES));
  // Isosurfaces are stored in colour, so the map's flat cells and legend must use that palette.
  offer("palette", !SOLID_DEPTH);
  byId("back-to-cell", HTMLElement).onclick = () => store.select(store.state.row);
  store.watch(["values"], ({ row, values }) =>
    show("live-stability", ...stabilityReadout(store.table, row, values)),
  );
  store.watch(["values", "restarts"], () => {
    show("refusal", "");
    describeLiveView(store);
  });
}

/** @param {LiveView} live */
function bindPlayback(live) {
  const { store } = live;
  byId("pause", HTMLElement).onclick = () => store.set({ paused: !store.state.paused });
  store.watch(["paused"], ({ paused }) => show("pause", paused ? "Play" : "Pause"));
  byId("step", HTMLElement).onclick = () => live.stepOnce();
  byId("reset", HTMLElement).onclick = () => store.restart();
  byId("reseed", HTMLElement).onclick = () =>
    store.restart({ replicate: store.state.replicate + 1 });

  const [speed, brush] = [byId("speed", HTMLInputElement), byId("brush", HTMLInputElement)];
  speed.max = String(SPEEDS.length - 1);
  speed.oninput = () => store.set({ speed: SPEEDS[speed.valueAsNumber] });
  brush.oninput = () => store.set({ brush: brush.valueAsNumber });
  store.watch(["speed", "brush"], (state) => {
    [speed.valueAsNumber, brush.valueAsNumber] = [SPEEDS.indexOf(state.speed), state.brush];
    speed.ariaValueText = `${state.speed} steps a frame`;
    show("speed-value", `${state.speed} / frame`);
    show("brush-value", `${state.brush} dx`);
  });

  bindMenu(store, "start", STARTS, (start) => store.restart({ start }));
  bindMenu(store, "species", MODEL.species);
  bindCheckbox(store, "relief");
  let plainStart = cellState(store.table, store.state.row).start;
  bindCheckbox(store, "spatial", (spatial) =>
    store.restart({ spatial, start: spatial ? RUN.spatial_map?.start : plainStart }),
  );
  store.watch(["start", "spatial", "values"], (state) => {
    if (!state.spatial) plainStart = state.start;
    byId("relief", HTMLInputElement).disabled = isOneDimensional(store);
    byId("reseed", HTMLButtonElement).disabled = !isRandomStart(state);
  });
}
