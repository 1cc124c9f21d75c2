// The world and locale pickers. The choice lives in the URL's query, so that it can be bookmarked and shared.

import { listLocales, listWorlds } from "./api.js";
import { find } from "../render/dom.js";

const worldPicker = /** @type {HTMLSelectElement} */ (find("#world"));
const localePicker = /** @type {HTMLSelectElement} */ (find("#locale"));

/** An empty locale means the browser's languages. */
export function currentChoice() {
  const query = new URLSearchParams(location.search);
  return { world: query.get("world") || "default", locale: query.get("locale") ?? "" };
}

/** @param {() => void} onChoice */
export function startPickers(onChoice) {
  for (const picker of [worldPicker, localePicker]) {
    picker.addEventListener("change", () => {
      const url = new URL(location.href);
      if (picker.value) url.searchParams.set(picker.id, picker.value);
      else url.searchParams.delete(picker.id);
      history.replaceState(null, "", url);
      onChoice();
    });
    // No clock announces a new world or locale, so look when someone is about to choose.
    picker.addEventListener("focus", refreshPickers);
  }
  showOptions([], []);
  refreshPickers();
}

export async function refreshPickers() {
  try {
    const [worlds, locales] = await Promise.all([listWorlds(), listLocales()]);
    showOptions(worlds.map(({ name }) => name), locales.map(({ tag }) => tag));
  } catch {
    // The old options stay, and the connection state already says that the daemon is away.
  }
}

/** @type {(worlds: string[], locales: string[]) => void} */
function showOptions(worlds, locales) {
  const choice = currentChoice();
  fillPicker(worldPicker, worlds, choice.world, (name) => name);
  fillPicker(localePicker, ["", ...locales], choice.locale, localeName);
}

/** @type {(picker: HTMLSelectElement, offered: string[], chosen: string, label: (value: string) => string) => void} */
function fillPicker(picker, offered, chosen, label) {
  const values = [...new Set([...offered, chosen])];
  // Replacing the options would disturb a picker that is open.
  if (values.length === picker.length && values.every((value, i) => picker.options[i].value === value)) return;
  picker.replaceChildren(...values.map((value) => new Option(label(value), value, false, value === chosen)));
}

/** A language's name in that language, where the browser knows it. */
function localeName(/** @type {string} */ tag) {
  if (!tag) return "Automatic";
  try {
    return new Intl.DisplayNames([tag], { type: "language" }).of(tag) ?? tag;
  } catch {
    return tag;
  }
}
