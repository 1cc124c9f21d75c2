// The occurrences under way and the next to come, in a world that has events.

import { fillList, find, setLocalizedText, setText } from "../render/dom.js";
import { formatCountdown } from "./format.js";

/** @import { Clock, Follower, Occurrence } from "../shichen.js" */

const COMING_SHOWN = 4;

/**
 * @param {Clock} clock
 * @param {Follower} follower
 */
export function showEvents({ events, locale }, follower) {
  const coming = follower.comingOccurrences({ count: COMING_SHOWN });
  find("#events").toggleAttribute("hidden", events.length === 0 && coming.length === 0);
  showList(find("#under-way"), events, locale, ({ endTime }) => describeWait("ends", follower.timeUntil(endTime)));
  showList(find("#to-come"), coming, locale, ({ startTime }) => describeWait("starts", follower.timeUntil(startTime)));
}

/**
 * @param {Element} group
 * @param {Occurrence[]} occurrences
 * @param {string} locale
 * @param {(occurrence: Occurrence) => string} countdownOf
 */
function showList(group, occurrences, locale, countdownOf) {
  group.toggleAttribute("hidden", occurrences.length === 0);
  const rows = fillList(find("ol", group), find("#occurrence"), occurrences.length);
  occurrences.forEach((occurrence, index) => {
    setLocalizedText(find(".text", rows[index]), occurrence.event.text, locale);
    setText(find(".countdown", rows[index]), countdownOf(occurrence));
  });
}

/** @type {(verb: string, wait: number | undefined) => string} */
function describeWait(verb, wait) {
  return wait === undefined ? `${verb} after the pause` : `${verb} in ${formatCountdown(wait)}`;
}
