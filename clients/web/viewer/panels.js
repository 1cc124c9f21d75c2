// The words beside the dial: the minimap text, the figures, the states and the coming changes.

import { find, setAttributes, setText } from "./dom.js";
import { formatCountdown, formatSpeed, formatTime } from "./format.js";

/** @import { Clock, Connection, Follower } from "../follower/index.js" */

const CHANGES_SHOWN = 5;
const PERIOD_NAMES = { morning: "Morning", day: "Day", dusk: "Dusk", night: "Night" };
const CONNECTION_LABELS = {
  connecting: "Connecting",
  connected: "Live",
  disconnected: "Reconnecting",
  refused: "Reconnecting",
  daemonTooOld: "Reconnecting",
};
const SYNC_LABELS = {
  local: "Host clock, no report yet",
  synced: "Synced to the game server",
  holdover: "Holdover, no recent report",
};

/** @param {Connection} connection */
export function showConnection({ state, reason }) {
  const label = CONNECTION_LABELS[state];
  setText(find("#connection"), label);
  setAttributes(find("#connection"), { "data-state": label.toLowerCase() });
  // A browser's own words for a lost connection tell the reader nothing more.
  setText(find("#problem"), state === "disconnected" ? "" : reason);
}

/** @param {Clock} clock */
export function showNow(clock) {
  const { text, locale, iconFrame, period, timeScale, dnFactor, sunPitchDegrees, moonPitchDegrees, syncState } = clock;
  setText(find("#text"), text);
  setAttributes(find("#text"), { lang: locale });
  setText(find("head title"), `${text} · shichen`);
  setAttributes(find("#icon"), { href: `#icon-${iconFrame}` });
  setText(find("#period"), PERIOD_NAMES[period]);
  setText(find("#speed"), formatSpeed(timeScale));
  setText(find("#dn-factor"), dnFactor.toFixed(2));
  setText(find("#orb-name"), sunPitchDegrees > 0 ? "Sun" : "Moon");
  setText(find("#pitch"), `${Math.max(sunPitchDegrees, moonPitchDegrees).toFixed(1)}°`);
  setText(find("#sync"), SYNC_LABELS[syncState]);
  setAttributes(find("#sync"), { "data-state": syncState });
}

/** @type {(now: Clock, follower: Follower) => Clock[]} */
function comingChanges(now, follower) {
  const changes = [];
  let time = now.nextChangeTime;
  while (time !== undefined && changes.length < CHANGES_SHOWN) {
    const change = follower.at(time);
    changes.push(change);
    time = change.nextChangeTime;
  }
  return changes;
}

/**
 * @param {Clock} now
 * @param {Follower} follower
 */
export function showChanges(now, follower) {
  const list = find("#changes");
  const template = /** @type {HTMLTemplateElement} */ (find("#change"));
  const shown = comingChanges(now, follower);
  while (list.children.length > shown.length) list.lastElementChild?.remove();
  shown.forEach((clock, index) => {
    const row = list.children[index] ?? list.appendChild(document.importNode(find("li", template.content), true));
    setAttributes(find("svg", row), { "aria-label": PERIOD_NAMES[clock.period] });
    setAttributes(find("use", row), { href: `#icon-${clock.iconFrame}` });
    setText(find(".at", row), formatTime(clock));
    setText(find(".text", row), clock.text);
    setAttributes(find(".text", row), { lang: clock.locale });
    setText(find(".countdown", row), formatCountdown(clock.serverTime - now.serverTime));
  });
  find("#standstill").toggleAttribute("hidden", now.timeScale !== 0 || shown.length > 0);
}
