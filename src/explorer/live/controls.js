// The controls under the live view, and the words that say what it is running.

/* global ARROWS, CHEMISTRY, PALETTES, RUN_GRID, SPEEDS, STARTS, bindCheckbox, bindMenu, bindPresets,
   byId, cellState, disownPreset, formatEntry, html, isRandomStart, liveGrid, previousStop, rounded,
   show, spatialEnds, stabilityReadout */
/* exported bindChemistry, bindPlayback */

/** Where patterns live. A slider reaches further if the run does, and its box takes any value. */
const RATE_RANGES = { F: [0, 0.11], k: [0.03, 0.075] };

/** @param {CellTable} table @param {keyof Chemistry} name */
function sliderRange({ levels }, name) {
  if (name === "F" || name === "k") {
    const [low, high] = RATE_RANGES[name];
    const step = 1e-4;
    return {
      min: Math.min(low, Math.floor(Number(levels[name][0]) / step) * step),
      max: Math.max(high, Number(levels[name].at(-1))),
      step,
    };
  }
  const fastest = Math.max(Number(levels.Du.at(-1)), Number(levels.Dv.at(-1))) || RUN_GRID.dx ** 2;
  const max = rounded(2.5 * fastest, 2);
  return { min: 0, max, step: rounded(max / 250, 3) };
}

/** @param {Store} store @param {keyof Chemistry} name */
function chemistrySlider(store, name) {
  const slider = html("input", {
    type: "range",
    id: `slider-${name}`,
    ...sliderRange(store.table, name),
  });
  const box = html("input", {
    type: "number",
    id: `value-${name}`,
    min: 0,
    step: "any",
    required: "",
    "aria-label": `${name}, exactly`,
  });
  slider.oninput = () => store.set({ [name]: rounded(slider.valueAsNumber, 10) });
  box.onchange = () => box.reportValidity() && store.set({ [name]: box.valueAsNumber });
  // A box that takes any value would step by 1.
  box.onkeydown = (event) => {
    const way = ARROWS[event.key]?.[1];
    if (!way) return;
    event.preventDefault();
    const from = box.validity.valid ? box.valueAsNumber : store.state[name];
    store.set({ [name]: Math.max(rounded(from + way * Number(slider.step), 10), 0) });
  };
  store.watch([name, "restarts"], ({ [name]: value }) => {
    slider.valueAsNumber = value;
    box.value = value > 0 && value < 1e-3 ? value.toExponential() : String(value);
  });
  return [html("label", { for: slider.id }, name), slider, box];
}

/** @param {State} state */
function isOneDimensional(state) {
  const { nx, ny } = liveGrid(state);
  return nx === 1 || ny === 1;
}

/** @param {Store} store */
function describeLiveView(store) {
  const { table, state } = store;
  const [low, high] = spatialEnds();
  const isCell = store.has(cellState(table, state.row));
  const ownStart = table.text("start", state.row);
  const notes = [
    state.spatial &&
      `k runs from ${low.k} to ${high.k} across, and F from ${low.F} to ${high.F} up. Their sliders move the cross.`,
    isOneDimensional(state) &&
      "Space runs across and time runs up, a row for each frame. The band at the top is the present, and takes the paint.",
    isCell &&
      ownStart !== state.start &&
      `This page does not hold the cell's start, ${formatEntry("start", ownStart)}, so this is ${state.start}.`,
    isCell &&
      previousStop(table, state.row) !== null &&
      "On the path this cell began from the stop before. Here it begins afresh; walk the path with the sliders.",
  ];
  show("live-subject", isCell ? `cell ${table.text("cell", state.row)}` : "your settings");
  byId("back-to-cell", HTMLElement).hidden = isCell;
  show("setting-notes", notes.filter(Boolean).join(" "));

  const cross = byId("probe", HTMLElement);
  const [across, up] = [(state.k - low.k) / (high.k - low.k), (state.F - low.F) / (high.F - low.F)];
  cross.hidden = !state.spatial;
  Object.assign(cross.style, { left: `${100 * across}%`, bottom: `${100 * up}%` });
}

/** The controls that work with or without a simulation. @param {Store} store */
function bindChemistry(store) {
  show("sliders", ...CHEMISTRY.flatMap((name) => chemistrySlider(store, name)));
  bindPresets(store);
  bindMenu(store, "palette", Object.keys(PALETTES));
  byId("back-to-cell", HTMLElement).onclick = () => store.select(store.state.row);
  store.watch([...CHEMISTRY], (state) => show("live-stability", ...stabilityReadout(state)));
  store.watch([...CHEMISTRY, "restarts"], () => describeLiveView(store));
}

/** @param {LiveView} live */
function bindPlayback(live) {
  const { store } = live;
  byId("pause", HTMLElement).onclick = () => store.set({ paused: !store.state.paused });
  store.watch(["paused"], ({ paused }) => show("pause", paused ? "Play" : "Pause"));
  byId("step", HTMLElement).onclick = () => {
    store.set({ paused: true });
    live.step();
  };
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
  bindCheckbox(store, "relief");
  let plainStart = cellState(store.table, store.state.row).start;
  bindCheckbox(store, "spatial", (spatial) =>
    store.restart({ spatial, start: spatial ? "scatter" : plainStart }),
  );
  store.watch(["start", "spatial"], (state) => {
    if (!state.spatial) plainStart = state.start;
    byId("relief", HTMLInputElement).disabled = isOneDimensional(state);
    byId("reseed", HTMLButtonElement).disabled = !isRandomStart(state.start);
  });
  live.addEventListener("flat", disownPreset);
}
