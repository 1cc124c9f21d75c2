// How the page stands with the daemon, in the page and in the tab's title.

import { find, setAttributes, setText } from "../render/dom.js";

/** @import { Clock, Connection } from "../shichen.js" */

/**
 * @typedef {object} Status
 * @property {string} label
 * @property {"good" | "waiting" | "bad"} lamp
 * @property {string} problem
 */

const SYNC_LABELS = {
  local: "Host clock, no report yet",
  synced: "Synced to the game server",
  holdover: "Holdover, no recent report",
};

/**
 * @param {Connection} connection
 * @param {Clock | undefined} clock Undefined while none is shown.
 * @param {string | undefined} shownWorld Undefined until the chosen world has been shown.
 */
export function showStatus(connection, clock, shownWorld) {
  const { label, lamp, problem } = statusOf(connection, shownWorld);
  setText(find("#connection"), label);
  setAttributes(find("#connection"), { "data-lamp": lamp });
  setText(find("#problem"), problem);
  setText(find("head title"), `${clock?.text ?? label} · shichen`);

  // Without a connection, nothing is known of the daemon's own source of time.
  const syncState = connection.state === "connected" ? clock?.syncState : undefined;
  setText(find("#sync"), syncState ? SYNC_LABELS[syncState] : "");
  setAttributes(find("#sync"), { "data-lamp": syncState === "synced" ? "good" : "waiting" });
}

/** @type {(connection: Connection, shownWorld: string | undefined) => Status} */
function statusOf({ state, reason }, shownWorld) {
  switch (state) {
    case "connecting":
      return { label: "Connecting", lamp: "waiting", problem: "" };
    case "connected":
      return { label: "Live", lamp: "good", problem: "" };
    case "disconnected":
      // A browser's own words for a lost connection tell the reader nothing more.
      return { label: "Reconnecting", lamp: "bad", problem: "" };
    case "refused":
      if (shownWorld === undefined) return { label: "Unknown world", lamp: "bad", problem: reason };
      return { label: "World gone", lamp: "bad", problem: describeGoneWorld(shownWorld) };
  }
}

/** @param {string} world */
function describeGoneWorld(world) {
  return `The world “${world}” is gone. Its clock comes back if it does.`;
}
