// The sheet in which a command is filled in, previewed and sent.

import { find, setAttributes, setText } from "../render/dom.js";
import { call, CallError, LOCALES, newRequestId, poll } from "./api.js";
import { daysMoved } from "./commands.js";
import { formatRealTime, inReadersZone, instantsOf, setPhrase, toLocalValue, ZONE } from "./format.js";
import { holdUnderWay, isPaused, notify, show } from "./view.js";

/** @import { Command, Values } from "./commands.js" */
/** @import { Phrase } from "./format.js" */
/** @import { World } from "./messages.js" */

/**
 * One opening of the sheet. It has one request id, so it acts at most once, however often it is sent.
 * @typedef {object} Order
 * @property {Command} command
 * @property {World} world As last heard of.
 * @property {string} requestId
 * @property {() => void} onDone
 * @property {Values} values
 * @property {boolean} [canSend] A preview of these values is shown, and it would change something.
 * @property {number} [daysMoved] By the last preview of these values.
 * @property {boolean} [hasLeapt] The preview has changed by half a day or more, with no change to the values.
 * @property {boolean} [isBusy]
 * @property {boolean} [mayHaveActed] It was sent, and is not known to have failed. Its values can no longer change.
 */

const PREVIEW_INTERVAL_MS = 1000;
const HOUR_MS = 3_600_000;

const sheet = /** @type {HTMLDialogElement} */ (find("#sheet"));
const form = /** @type {HTMLFormElement} */ (find("form", sheet));
const fields = /** @type {HTMLFieldSetElement} */ (find("#fields"));
const input = (/** @type {string} */ name) => /** @type {HTMLInputElement} */ (find(`[name="${name}"]`, form));
const select = (/** @type {string} */ name) => /** @type {HTMLSelectElement} */ (find(`[name="${name}"]`, form));

/** @type {Order | undefined} */
let order;

/** @type {(command: Command, world: World, onDone: () => void) => void} */
export function openSheet(command, world, onDone) {
  const { clock, override } = world.status;
  order = { command, world, onDone, requestId: newRequestId(), values: {} };
  form.reset();
  input("speed").value = `${Number((override?.timeScale || clock.timeScale || 1).toPrecision(5))}`;
  input("start").value = toLocalValue(Date.parse(clock.serverTime) + HOUR_MS).replace(/\d\d$/, "00");
  const regions = world.regions.map(({ name }) => new Option(name, name));
  select("region").replaceChildren(new Option("All regions", ""), ...regions);
  offerKinds(world);
  setText(find("#sheet-title"), command.title);
  setText(find("#sheet-world"), clock.world);
  setText(find("#preview"), "");
  startOver(order);
  sheet.showModal();
}

export const closeSheet = () => sheet.close();

/** A hold may begin or end while the sheet is open. */
export function updateSheet(/** @type {World} */ world) {
  if (order?.world.status.clock.world !== world.status.clock.world) return;
  const hasChanged = Boolean(holdUnderWay(world)) !== Boolean(holdUnderWay(order.world));
  order.world = world;
  if (hasChanged && order.command.fields.includes("end-hold") && !isLocked(order)) startOver(order);
}

const isLocked = (/** @type {Order} */ order) => Boolean(order.isBusy || order.mayHaveActed);

/** Keeps the chosen kind, if the chosen region has it. */
function offerKinds(/** @type {World} */ world) {
  const [region, chosen] = [select("region").value, select("kind").value];
  const kinds = world.regions.filter(({ name }) => !region || name === region).flatMap(({ kinds }) => kinds);
  const texts = new Map(kinds.map(({ name, text }) => [name, text]));
  const options = [...texts].map(([name, text]) => new Option(text, name, false, name === chosen));
  select("kind").replaceChildren(...options, new Option("Back to the forecast", ""));
}

/** Shows the parts of the form that apply. The others are disabled too, which keeps them out of its values. */
function showFields(/** @type {Order} */ { command, world }) {
  const instants = instantsOf(input("start").value);
  /** @type {Record<string, boolean>} */
  const conditions = {
    time: input("period").checked,
    later: !input("when").checked,
    repeat: instants.length > 1,
    lasts: command.method !== "SetWeather" || select("kind").value !== "",
    "end-hold": Boolean(holdUnderWay(world)),
  };
  for (const part of fields.querySelectorAll("fieldset")) {
    const { field, when } = part.dataset;
    const applies = (!field || command.fields.includes(field)) && (!when || conditions[when]);
    part.hidden = part.disabled = !applies;
  }
  const isSkipped = instants.length === 0 && input("start").value !== "";
  input("start").setCustomValidity(isSkipped ? `There is no such time in ${ZONE}: the clocks skip it.` : "");
  instants.forEach((instant, index) => {
    setText(select("repeat").options[index], `${index ? "Second" : "First"}: ${formatRealTime(instant, instant)}`);
  });
}

function showButtons(/** @type {Order} */ order) {
  fields.disabled = isLocked(order);
  input("leap").disabled = !order.hasLeapt;
  show("#leap", order.hasLeapt);
  const canSend = !order.isBusy && (order.canSend || order.mayHaveActed);
  setAttributes(find("#send"), { "aria-disabled": `${!canSend}` });
  setText(find("#send"), order.isBusy ? "Sending…" : order.mayHaveActed ? "Send again" : order.command.title);
}

/** After a change to the values, what was previewed no longer counts. */
function startOver(/** @type {Order} */ order) {
  order.canSend = order.hasLeapt = false;
  order.daysMoved = undefined;
  showFields(order);
  showButtons(order);
  order.values = /** @type {Values} */ (Object.fromEntries(new FormData(form)));
  setText(find("#outcome"), "");
  setAttributes(find("#preview"), { "data-state": "waiting" });
  refreshPreview();
}

/** @param {Order} order */
function requestOf({ command, world, values }) {
  return { world: world.status.clock.world, ...command.read(values), ...(values.endHold && { endHold: true }) };
}

/** @type {(order: Order, state: "ready" | "idle" | "refused", phrase: Phrase) => void} */
function showPreview(order, state, phrase) {
  order.canSend = state === "ready";
  setAttributes(find("#preview"), { "data-state": state });
  setPhrase(find("#preview"), phrase);
  showButtons(order);
}

/** @type {(order: Order, signal: AbortSignal) => Promise<void>} */
async function preview(order, signal) {
  const { command, values, requestId } = order;
  if (order.mayHaveActed) {
    const { entries } = await call("ListHistory", { world: order.world.status.clock.world, count: 256 }, signal);
    if (entries.some((entry) => entry.requestId === requestId)) return finish(order);
  }
  const invalid = /** @type {HTMLInputElement | null} */ (fields.querySelector("[data-field] input:invalid"));
  if (invalid?.value) return showPreview(order, "refused", [invalid.validationMessage]);
  if (invalid) return showPreview(order, "idle", ["Fill this in to see what will happen."]);
  const key = command.method[0].toLowerCase() + command.method.slice(1);
  const { doesNothing, move, rejoin } = await call("Preview", { locales: LOCALES, [key]: requestOf(order) }, signal);

  // A `set 21:00` that was a minute's step at 20:59 is a whole day's at 21:01. Nobody may send that by surprise.
  const days = move && !doesNothing ? daysMoved(move) : 0;
  if (Math.abs(days - (order.daysMoved ?? days)) >= 0.5) {
    order.hasLeapt = true;
    input("leap").checked = false;
  }
  order.daysMoved = days;

  const cause = isPaused(order.world) && command.method === "Hold" ? ", since the clock is paused" : "";
  if (doesNothing || !move) return showPreview(order, "idle", [`This would change nothing${cause}.`]);
  const phrase = command.describe({ doesNothing, move, rejoin }, values, order.world);
  showPreview(order, "ready", values.endHold ? ["The hold ends. ", ...phrase] : phrase);
}

/** @type {(order: Order, message: string) => string} */
const explain = ({ world }, message) => inReadersZone(message, world.status.clock.serverTime);

/** @param {CallError} error */
function showRefusal({ code, message }) {
  if (!order) return;
  const { command, world, values } = order;
  const needsEndHold = command.fields.includes("end-hold") && holdUnderWay(world) && !values.endHold;
  const isHeld = code === "failed_precondition" && needsEndHold;
  const why = isHeld ? "a hold is under way. End the hold to go ahead" : explain(order, message);
  showPreview(order, "refused", [`This cannot be done: ${why}.`]);
}

const refreshPreview = poll(PREVIEW_INTERVAL_MS, async (signal) => order && preview(order, signal), showRefusal);

/** @param {Order} sent */
async function send(sent) {
  const isRetry = sent.mayHaveActed;
  sent.isBusy = true;
  find("#send").focus();
  showButtons(sent);
  setText(find("#outcome"), "");
  try {
    // The preview may be a second old, or older in a phone that slept.
    const isFresh = await refreshPreview();
    if (sent !== order) return;
    if (!isFresh || !sent.canSend || (sent.hasLeapt && !input("leap").checked)) {
      if (isRetry) return tell(sent, "It is still not known whether this was done. Look at the history.");
      return tell(sent, "Nothing was sent.");
    }
    sent.mayHaveActed = true;
    const request = { ...requestOf(sent), requestId: sent.requestId, reason: input("reason").value.trim() };
    await call(sent.command.method, request);
    finish(sent);
  } catch (error) {
    if (!(error instanceof CallError)) throw error;
    if (!sent.mayHaveActed) return;
    sent.mayHaveActed = isRetry || !error.changedNothing;
    if (!sent.mayHaveActed) return tell(sent, `Not done: ${explain(sent, error.message)}.`);
    tell(sent, `It is not known whether this was done: ${error.message}. Sending it again is safe.`);
  } finally {
    sent.isBusy = false;
    if (sent === order) showButtons(sent);
  }
}

const nameOf = (/** @type {Order} */ { command, world }) => `“${command.title}” in ${world.status.clock.world}`;

/** An answer can come after its sheet was closed. */
function tell(/** @type {Order} */ sent, /** @type {string} */ text) {
  if (sent === order) setText(find("#outcome"), text);
  else if (!sent.mayHaveActed) notify("bad", `${nameOf(sent)}: ${text}`);
}

/** The answer and the history may both tell that a command was done. */
function finish(/** @type {Order} */ sent) {
  if (!sent.mayHaveActed) return;
  sent.mayHaveActed = false;
  if (sent === order) {
    order = undefined;
    sheet.close();
  }
  notify("good", `Done: ${nameOf(sent)}.`);
  sent.onDone();
}

form.addEventListener("input", ({ target }) => {
  if (!order || target === input("reason") || target === input("leap")) return;
  if (target === select("region")) offerKinds(order.world);
  startOver(order);
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (order && !order.isBusy && (order.canSend || order.mayHaveActed)) send(order);
});

sheet.addEventListener("close", () => {
  // This event is queued, so the sheet may be open again by now.
  if (sheet.open) return;
  if (order?.mayHaveActed) notify("bad", `It is not known whether ${nameOf(order)} was done. Look at the history.`);
  order = undefined;
  refreshPreview();
});

setText(find("#zone"), ZONE);
