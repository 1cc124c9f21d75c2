// The words beside the dial: the minimap text, the figures, the states and the coming changes.

import { PERIOD_NAMES } from "./daylight.js";
import { find, setAttributes, setText } from "./dom.js";
import { formatCountdown, formatSpeed, formatTime } from "./format.js";

/** @import { Follower, Reading } from "./follower.js" */

const CHANGES_SHOWN = 5;
const CONNECTION_LABELS = { connecting: "Connecting", live: "Live", reconnecting: "Reconnecting" };

/** @type {Record<string, string>} */
const SYNC_LABELS = {
  SYNC_STATE_LOCAL: "Host clock, no report yet",
  SYNC_STATE_SYNCED: "Synced to the game server",
  SYNC_STATE_HOLDOVER: "Holdover, no recent report",
};

/** @param {Follower} follower */
export function showConnection({ connection, problem }) {
  setText(find("#connection"), CONNECTION_LABELS[connection]);
  setAttributes(find("#connection"), { "data-state": connection });
  setText(find("#problem"), problem);
}

/** @param {Reading} reading */
export function showNow({ text, locale, iconFrame, timeScale, dnFactor, orb, syncState }) {
  setText(find("#text"), text);
  setAttributes(find("#text"), { lang: locale });
  setText(find("head title"), `${text} · shichen`);
  setAttributes(find("#icon"), { href: `#icon-${iconFrame}` });
  setText(find("#period"), PERIOD_NAMES[iconFrame]);
  setText(find("#speed"), formatSpeed(timeScale));
  setText(find("#dn-factor"), dnFactor.toFixed(2));
  setText(find("#orb-name"), orb.isSun ? "Sun" : "Moon");
  setText(find("#pitch"), `${orb.pitch.toFixed(1)}°`);
  setText(find("#sync"), SYNC_LABELS[syncState] ?? "");
  setAttributes(find("#sync"), { "data-state": syncState });
}

/** @param {Reading} reading */
export function showChanges({ coming, timeScale }) {
  const list = find("#changes");
  const template = /** @type {HTMLTemplateElement} */ (find("#change"));
  const shown = coming.slice(0, CHANGES_SHOWN);
  while (list.children.length > shown.length) list.lastElementChild?.remove();
  shown.forEach(({ clock, inMs }, index) => {
    const row = list.children[index] ?? list.appendChild(document.importNode(find("li", template.content), true));
    setAttributes(find("svg", row), { "aria-label": PERIOD_NAMES[clock.iconFrame] });
    setAttributes(find("use", row), { href: `#icon-${clock.iconFrame}` });
    setText(find(".at", row), formatTime(clock));
    setText(find(".text", row), clock.text);
    setAttributes(find(".text", row), { lang: clock.locale });
    setText(find(".countdown", row), formatCountdown(inMs));
  });
  find("#standstill").toggleAttribute("hidden", timeScale !== 0 || shown.length > 0);
}
