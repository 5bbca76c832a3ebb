// The menu of presets names a preset only while the live view is running it.

/* global PROFILE, RUN, byId, offer */
/* exported bindPresets, disownPreset */

/** @param {Store} store @param {Run["presets"][number]} preset */
function presetState({ table, state }, { place, start, seed }) {
  const values = PROFILE.presetValues?.(place, table.values(state.row));
  return { values, start, seed, replicate: 0, spatial: false };
}

function disownPreset() {
  byId("preset", HTMLSelectElement).value = "";
}

/** @param {Store} store */
function bindPresets(store) {
  const menu = byId("preset", HTMLSelectElement);
  menu.append(...RUN.presets.map(({ name }) => new Option(name)));
  offer("preset", RUN.presets.length > 0);
  /** Some points have two names, so the one that was chosen is tried first. */
  let chosen = RUN.presets.slice(0, 0);
  menu.onchange = () => {
    chosen = RUN.presets.filter(({ name }) => name === menu.value);
    store.restart(presetState(store, chosen[0]));
  };
  store.watch(["values"], disownPreset);
  store.watch(["restarts"], () => {
    const running = [...chosen, ...RUN.presets].find((it) => store.has(presetState(store, it)));
    menu.value = running?.name ?? "";
  });
}
