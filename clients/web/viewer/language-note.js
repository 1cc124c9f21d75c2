// Says which language is shown and why, whenever it is not the one that was asked for.

import { find, setText } from "../render/dom.js";
import { isSameTag, languageOf, nameOf } from "./language-tags.js";

/** @import { Clock, Connection } from "../shichen.js" */

/** The locale of a clock for which the daemon has no translation. */
const BUILT_IN = "und";

/** The choice that the daemon last answered. A later one has not taken effect yet. */
let lastAnsweredLocale = "";

/**
 * @param {string} asked Empty: the browser's languages.
 * @param {Clock | undefined} clock
 * @param {Connection} connection
 */
export function showLanguageNote(asked, clock, { state }) {
  if (state === "connected") lastAnsweredLocale = asked;
  setText(find("#language-note"), clock ? noteFor(asked, clock.locale, state) : "");
}

/** @type {(asked: string, shown: string, state: Connection["state"]) => string} */
function noteFor(asked, shown, state) {
  // An ordinary switch is over in a moment, and a note would only flash.
  if (state === "connecting" || isSameTag(asked, shown)) return "";
  const reason = asked === lastAnsweredLocale ? whyNotAsked(asked, shown) : describeWait(asked);
  if (!reason) return "";
  const shownName = shown === BUILT_IN ? "the built-in Chinese" : nameOf(shown);
  return `Showing ${shownName}. ${reason}`;
}

/** @param {string} asked */
function describeWait(asked) {
  const askedName = asked ? nameOf(asked) : "your browser’s language";
  return `It switches to ${askedName} when the daemon is back.`;
}

/**
 * Empty if there is nothing to explain.
 * @type {(asked: string, shown: string) => string}
 */
function whyNotAsked(asked, shown) {
  const isShownLanguage = (/** @type {string} */ tag) => shown !== BUILT_IN && languageOf(tag) === languageOf(shown);
  if (!asked) {
    return navigator.languages.some(isShownLanguage) ? "" : "The daemon has none of your browser’s languages.";
  }
  if (languageOf(asked) === undefined) return `“${asked}” is not a well-formed language tag.`;
  if (isShownLanguage(asked)) return `It is the nearest that the daemon has to “${asked}”.`;
  return `The daemon has no locale “${asked}”.`;
}
