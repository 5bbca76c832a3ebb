// These functions keep a form control and the state equal, whichever of them changes.

/* global byId, formatEntry */
/* exported bindCheckbox, bindMenu, offer */

/**
 * @template T
 * @typedef {{[Key in keyof State]: State[Key] extends T ? Key : never}[keyof State]} KeyOf
 */

/**
 * Binds the checkbox whose id is `key`.
 * @param {Store} store
 * @param {KeyOf<boolean>} key
 * @param {(checked: boolean) => void} change
 */
function bindCheckbox(store, key, change = (checked) => store.set({ [key]: checked })) {
  const box = byId(key, HTMLInputElement);
  box.onchange = () => change(box.checked);
  store.watch([key], (state) => (box.checked = state[key]));
}

/**
 * Binds the menu whose id is `key`.
 * @param {Store} store
 * @param {KeyOf<string>} key
 * @param {string[]} choices
 * @param {(choice: string) => void} change
 */
function bindMenu(store, key, choices, change = (choice) => store.set({ [key]: choice })) {
  const menu = byId(key, HTMLSelectElement);
  menu.append(...choices.map((choice) => new Option(formatEntry(key, choice), choice)));
  menu.onchange = () => change(menu.value);
  store.watch([key], (state) => (menu.value = state[key]));
}

/** Shows or hides a control together with its label. @param {string} id @param {boolean} offered */
function offer(id, offered) {
  byId(id, HTMLElement).closest("label")?.toggleAttribute("hidden", !offered);
}
