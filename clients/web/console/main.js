// The console: signs in, picks a world, and keeps what it shows of that world fresh.

import { find, setAttributes, setText } from "../render/dom.js";
import { call, hasToken, LOCALES, poll, setToken } from "./api.js";
import { cancelHold, COMMANDS } from "./commands.js";
import { capitalize } from "./format.js";
import { closeSheet, openSheet, updateSheet } from "./sheet.js";
import { notify, show, showHistory, showRows, showStatus, showWorld } from "./view.js";

/** @import { CallError } from "./api.js" */
/** @import { World } from "./messages.js" */

/** @typedef {"connecting" | "signed-out" | "signed-in"} Stage */

const WORLD_INTERVAL_MS = 1000;
const LIST_INTERVAL_MS = 10_000;
const STATUS_INTERVAL_MS = 30_000;
const RETRY_MS = 2000;
const WORLDS_LISTED = 30;
const SHORT_HISTORY = 8;
const WHOLE_HISTORY = 1000;

const picker = /** @type {HTMLDialogElement} */ (find("#picker"));
const search = /** @type {HTMLInputElement} */ (find("#search"));
const tokenField = /** @type {HTMLInputElement} */ (find("#token"));

/** @type {Stage} */
let stage = "connecting";
/** The config's worlds that the token may see. @type {string[]} */
let configured = [];
/** The world to ask about. Empty if there is none. */
let worldName = "";
/** @type {World | undefined} */
let world;
let historyCount = SHORT_HISTORY;

/** @param {Stage} next */
function enter(next) {
  stage = next;
  show("#sign-in", stage === "signed-out");
  show("#console", stage === "signed-in");
  show("#pick", stage === "signed-in");
  show("#sign-out", stage === "signed-in" && hasToken());
}

/** @param {string} why Empty if nothing went wrong. */
function signOut(why) {
  setToken("");
  enter("signed-out");
  closeSheet();
  picker.close();
  watch("");
  refreshStatus();
  setText(find("#token-problem"), why);
  tokenField.focus();
}

/** While there is a problem, the clock that was last heard of must not pass for a live one. */
function showProblem(/** @type {string} */ text) {
  setText(find("#problem"), text);
  setAttributes(document.body, { "data-stale": `${text !== ""}` });
}

/** @param {CallError} error */
function showError({ code, message }) {
  if (code === "unauthenticated") return signOut(hasToken() ? `The token was refused: ${message}.` : "");
  showProblem(`${capitalize(message)}. ${world ? "What you see is out of date. " : ""}Trying again…`);
}

/** @param {string} name */
function watch(name) {
  worldName = name;
  world = undefined;
  historyCount = SHORT_HISTORY;
  document.title = `${name && `${name} · `}shichen console`;
  setText(find("#world-name"), name || "Worlds");
  show("#world", false);
  showHistory([], "");
  showProblem("");
  refreshWorld();
  refreshHistory();
}

/** The world is in the URL, so that a reload or a bookmark comes back to it. */
function choose(/** @type {string} */ name) {
  history.replaceState(null, "", `#${name}`);
  watch(name);
}

const refreshStatus = poll(
  STATUS_INTERVAL_MS,
  async (signal) => {
    if (stage === "signed-out") return;
    const status = await call("GetStatus", {}, signal);
    configured = status.worlds.map(({ clock }) => clock.world);
    showStatus(status);
    if (stage === "signed-in" && (worldName || location.hash)) return;
    let name = location.hash.slice(1) || configured[0];
    name ??= (await call("ListCreatedWorlds", { pageSize: 1 }, signal)).worlds[0]?.name;
    const wasTyped = find("#sign-in").contains(document.activeElement);
    enter("signed-in");
    if (wasTyped) find("#pick").focus();
    if (name) choose(name);
    else showProblem("There is no world for this token yet.");
  },
  (error) => {
    if (error.code === "permission_denied") return signOut(`Access was refused: ${error.message}.`);
    // Once a world is watched, its own calls tell of an outage.
    if (error.code === "unauthenticated" || stage === "connecting") showError(error);
    if (stage === "connecting") setTimeout(refreshStatus, RETRY_MS);
  },
);

const refreshWorld = poll(
  WORLD_INTERVAL_MS,
  async (signal) => {
    if (!worldName) return;
    const before = world;
    const wasStale = find("#problem").textContent !== "";
    world = await call("GetWorld", { world: worldName, locales: LOCALES }, signal);
    showProblem("");
    showWorld(world);
    show("#world", true);
    updateSheet(world);
    if (wasStale) refreshStatus();
    if (wasStale || world.status.clock.revision !== before?.status.clock.revision) refreshHistory();
  },
  (error) => {
    if (!["not_found", "permission_denied", "invalid_argument"].includes(error.code)) return showError(error);
    const name = worldName;
    world = undefined;
    show("#world", false);
    if (error.code === "not_found") return showProblem(`There is no world “${name}” now. Pick another.`);
    // The daemon logs and counts each refusal, so the console does not ask again.
    worldName = "";
    showProblem(`${capitalize(error.message)}. Pick another.`);
  },
);

const refreshHistory = poll(
  LIST_INTERVAL_MS,
  async (signal) => {
    if (!world) return;
    const now = world.status.clock.serverTime;
    const { entries } = await call("ListHistory", { world: worldName, count: historyCount + 1 }, signal);
    showHistory(entries.slice(0, historyCount), now);
    show("#older", entries.length > historyCount);
    setText(find("#history-problem"), "");
  },
  ({ message }) => {
    setText(find("#history-problem"), `The history may be out of date: ${message}.`);
    show("#history", true);
  },
);

/** @type {(created: {name: string, like?: string}[], note: string) => void} */
function showChoices(created, note) {
  const names = configured.filter((name) => name.startsWith(search.value.trim()));
  /** @type {typeof created} */
  const choices = [...names.map((name) => ({ name })), ...created];
  showRows("#choices", choices, ({ name, like }, part) => {
    setAttributes(part("button"), { value: name, "aria-current": `${name === worldName}` });
    setText(part(".name"), name);
    setText(part(".detail"), like ? `like ${like}` : "");
  });
  setText(find("#choices-note"), note || (choices.length ? "" : "No world's name begins like that."));
}

const refreshChoices = poll(
  LIST_INTERVAL_MS,
  async (signal) => {
    // A list that changed under the finger would pick the wrong world, so only a search changes it.
    if (!picker.open || picker.dataset.prefix === search.value) return;
    const request = { prefix: search.value.trim(), pageSize: WORLDS_LISTED };
    const { worlds, nextPageToken } = await call("ListCreatedWorlds", request, signal);
    picker.dataset.prefix = search.value;
    showChoices(worlds, nextPageToken && "There are more. Type how the name begins.");
  },
  ({ message }) => showChoices([], `Worlds made at run time are missing: ${message}.`),
);

/** @type {(selector: string, action: (value: string) => void) => void} */
function onPress(selector, action) {
  find(selector).addEventListener("click", ({ target }) => {
    const button = /** @type {Element} */ (target).closest("button");
    if (button) action(button.value);
  });
}

function afterCommand() {
  refreshWorld();
  refreshHistory();
}

onPress("#actions", (name) => {
  if (world) openSheet(COMMANDS[/** @type {keyof COMMANDS} */ (name)], world, afterCommand);
});

onPress("#holds", (id) => {
  const hold = world?.status.holds.find(({ holdId }) => holdId === id);
  if (!world || !hold) return;
  openSheet(cancelHold(hold), world, () => {
    // The button that had the focus goes with its hold.
    find('#actions [value="hold"]').focus();
    afterCommand();
  });
});

onPress("#older", () => {
  historyCount = WHOLE_HISTORY;
  find("#history h2").focus();
  refreshHistory();
});

onPress("#more", () => {
  const isExpanded = find("#coming").classList.toggle("expanded");
  setText(find("#more"), isExpanded ? "Show fewer" : "Show more");
});

onPress("#pick", () => {
  search.value = "";
  delete picker.dataset.prefix;
  showChoices([], "Looking…");
  picker.showModal();
  refreshChoices();
});

onPress("#choices", (name) => {
  picker.close();
  choose(name);
});

onPress("#sign-out", () => {
  history.replaceState(null, "", location.pathname);
  notify("good", "");
  signOut("");
});

onPress("#dismiss", () => notify("good", ""));
onPress("#close-picker", () => picker.close());
onPress("#close-sheet", closeSheet);
search.addEventListener("input", refreshChoices);

find("#sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(tokenField.value.trim());
  tokenField.value = "";
  setText(find("#token-problem"), "");
  stage = "connecting";
  refreshStatus();
});

addEventListener("hashchange", () => stage === "signed-in" && location.hash && watch(location.hash.slice(1)));
// Nothing is asked in a hidden tab, so its clock is old when the tab comes back.
document.addEventListener("visibilitychange", () => world && setAttributes(document.body, { "data-stale": "true" }));

refreshStatus();
