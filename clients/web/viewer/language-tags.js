// What the browser knows of a language tag.

/** @type {Map<string, string>} */
const names = new Map();

/**
 * A language's name in that language, or the tag where the browser knows none.
 * @param {string} tag
 */
export function nameOf(tag) {
  // Looking a name up is too slow to do at each frame.
  const name = names.get(tag) ?? lookUpName(tag);
  names.set(tag, name);
  return name;
}

/** @param {string} tag */
function lookUpName(tag) {
  try {
    return new Intl.DisplayNames([tag], { type: "language", fallback: "none" }).of(tag) ?? tag;
  } catch {
    return tag;
  }
}

/**
 * The daemon also takes any letter case, `_` for `-`, and POSIX's suffixes, as in `pt_BR.UTF-8`.
 * @param {string} tag
 */
function normalized(tag) {
  return tag.replace(/[.@].*/, "").replaceAll("_", "-").toLowerCase();
}

/** @type {(one: string, other: string) => boolean} */
export function isSameTag(one, other) {
  return normalized(one) === normalized(other);
}

/**
 * Such as `pt` for `pt-BR`. Undefined if the tag is malformed.
 * @param {string} tag
 */
export function languageOf(tag) {
  try {
    const { language } = new Intl.Locale(normalized(tag));
    // The daemon takes these two for one language, and browsers do not.
    return language === "no" ? "nb" : language;
  } catch {
    return undefined;
  }
}
