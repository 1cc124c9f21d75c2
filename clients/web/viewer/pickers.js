// The world and locale pickers.

import { find } from "../render/dom.js";
import { watchLocales, watchWorlds } from "./api.js";
import { choose, chosenLocale, chosenWorld } from "./choice.js";
import { isSameTag, nameOf } from "./language-tags.js";

/** @typedef {{value: string, label: string}} Row */

const worldPicker = /** @type {HTMLSelectElement} */ (find("#world"));
const localePicker = /** @type {HTMLSelectElement} */ (find("#locale"));

/** @param {() => void} onChoice */
export function startWorldPicker(onChoice) {
  worldPicker.addEventListener("change", () => {
    choose("world", worldPicker.value);
    onChoice();
  });
  showWorlds([]);
  watchWorlds(showWorlds);
}

/** @param {() => void} onChoice */
export function startLocalePicker(onChoice) {
  localePicker.addEventListener("change", () => {
    choose("locale", localePicker.value);
    onChoice();
  });
  // Until the daemon has answered, nothing says that it lacks the chosen one.
  showLocales(chosenLocale() ? [chosenLocale()] : []);
  watchLocales(showLocales);
}

/** @param {string[]} offered */
function showWorlds(offered) {
  const chosen = chosenWorld();
  const names = offered.includes(chosen) ? offered : [...offered, chosen];
  const rows = names.map((name) => ({ value: name, label: name }));
  fillPicker(worldPicker, rows, chosen);
}

/** @param {string[]} offered */
function showLocales(offered) {
  const chosen = chosenLocale();
  const rows = [{ value: "", label: "Automatic" }, ...localeRows(offered)];
  const chosenRow = rows.find(({ value }) => isSameTag(value, chosen));
  if (!chosenRow) rows.push({ value: chosen, label: `${chosen} (not available)` });
  fillPicker(localePicker, rows, chosenRow?.value ?? chosen);
}

/**
 * Two tags can have one name, as `he` and `iw` do. Their rows then show the tags too.
 * @type {(tags: string[]) => Row[]}
 */
function localeRows(tags) {
  const names = tags.map(nameOf);
  return tags.map((tag, index) => {
    const name = names[index];
    const isShared = names.indexOf(name) !== names.lastIndexOf(name);
    return { value: tag, label: isShared ? `${name} (${tag})` : name };
  });
}

/** @type {(picker: HTMLSelectElement, rows: Row[], chosen: string) => void} */
function fillPicker(picker, rows, chosen) {
  const shownRows = [...picker.options].map(({ value, textContent }) => ({ value, label: textContent }));
  // Replacing the options would disturb a picker that is open.
  if (JSON.stringify(rows) === JSON.stringify(shownRows)) return;
  picker.replaceChildren(...rows.map(({ value, label }) => new Option(label, value)));
  picker.value = chosen;
}
