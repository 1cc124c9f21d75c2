// The chosen world and locale. They live in the URL's query, so that they can be bookmarked and shared.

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
export function choose(name, value) {
  const url = new URL(location.href);
  if (value) url.searchParams.set(name, value);
  else url.searchParams.delete(name);
  history.replaceState(null, "", url);
}
