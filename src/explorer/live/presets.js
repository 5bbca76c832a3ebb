// The menu of presets names a preset only while the live view is running it.

/* global RUN, byId */
/* exported bindPresets, disownPreset */

/** Dv / Du has this value in every protocol, and so in every preset. */
const PRESET_RATIO = 0.5;

/**
 * Du stays the cell's, since it sets only the scale, and the run's mesh was chosen for it.
 * @param {Store} store
 * @param {Run["presets"][number]} preset
 */
function presetState({ table, state }, { feed, kill, start, seed }) {
  const Du = table.number("Du", state.row);
  return { values: [feed, kill, Du, PRESET_RATIO * Du], start, seed, replicate: 0, spatial: false };
}

function disownPreset() {
  byId("preset", HTMLSelectElement).value = "";
}

/** @param {Store} store */
function bindPresets(store) {
  const menu = byId("preset", HTMLSelectElement);
  menu.append(...RUN.presets.map(({ name }) => new Option(name)));
  /** Some points have two names. */
  let chosen = "";
  menu.onchange = () => {
    const preset = RUN.presets.find(({ name }) => name === menu.value);
    chosen = menu.value;
    if (preset) store.restart(presetState(store, preset));
  };
  store.watch(["values"], disownPreset);
  store.watch(["restarts"], () => {
    const names = RUN.presets
      .filter((preset) => store.has(presetState(store, preset)))
      .map(({ name }) => name);
    menu.value = names.includes(chosen) ? chosen : (names[0] ?? "");
  });
}
