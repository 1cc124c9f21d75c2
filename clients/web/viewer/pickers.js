// The world and locale pickers. The choices live in the URL's query, so that they can be bookmarked and shared.

import { find } from "../render/dom.js";
import { isSameTag, nameOf } from "./language.js";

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
  poll("worlds", "name", showWorlds);
}

/** @param {() => void} onChoice */
export function startLocalePicker(onChoice) {
  localePicker.addEventListener("change", () => {
    choose("locale", localePicker.value);
    onChoice();
  });
  // Until the daemon has answered, nothing says that it lacks the chosen one.
  showLocales(chosenLocale() ? [chosenLocale()] : []);
  poll("locales", "tag", showLocales);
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

/** @param {string} name */
function parameter(name) {
  return new URLSearchParams(location.search).get(name)?.trim() ?? "";
}

export function chosenWorld() {
  return parameter("world") || "default";
}

/** Best first. Empty means the browser's languages. */
export function chosenLocales() {
  const tags = parameter("locale").split(",").map((tag) => tag.trim());
  return tags.filter((tag) => tag !== "");
}

/** The one that the picker shows. */
export function chosenLocale() {
  return chosenLocales()[0] ?? "";
}

/** @type {(name: "world" | "locale", value: string) => void} */
function choose(name, value) {
  const url = new URL(location.href);
  if (value) url.searchParams.set(name, value);
  else url.searchParams.delete(name);
  history.replaceState(null, "", url);
}

const POLL_INTERVAL_MS = 2500;
const TIMEOUT_MS = 10_000;

/**
 * Nothing announces a new world or locale, so the daemon's lists are polled while the tab is visible.
 * @type {(list: string, field: string, onList: (values: string[]) => void) => void}
 */
function poll(list, field, onList) {
  let timer = 0;
  let lastCall = new AbortController();

  async function askAgain() {
    clearTimeout(timer);
    lastCall.abort();
    if (document.hidden) return;
    lastCall = new AbortController();
    const { signal } = lastCall;
    timer = setTimeout(askAgain, TIMEOUT_MS);
    const values = await getList(list, field, signal);
    if (signal.aborted) return;
    clearTimeout(timer);
    timer = setTimeout(askAgain, POLL_INTERVAL_MS);
    if (values) onList(values);
  }

  document.addEventListener("visibilitychange", askAgain);
  askAgain();
}

/**
 * Undefined if the call fails. The connection's state already says when the daemon is away.
 * @type {(list: string, field: string, signal: AbortSignal) => Promise<string[] | undefined>}
 */
async function getList(list, field, signal) {
  try {
    // The URL is relative to the page, so that it works under a proxy's prefix.
    const response = await fetch(`v1/${list}`, { signal });
    if (!response.ok) return undefined;
    /** @type {Record<string, Record<string, string>[]>} */
    const answer = await response.json();
    return answer[list].map((entry) => entry[field]);
  } catch {
    return undefined;
  }
}
