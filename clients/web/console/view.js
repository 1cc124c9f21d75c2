// Writes a world, its history and the daemon's warnings into the page.

import { fillList, find, setAttributes, setLocalizedText, setText } from "../render/dom.js";
import { showIcon } from "../render/icon.js";
import { showWeatherIcon } from "../render/weather.js";
import { capitalize, formatChange, formatGameTime, formatHoldGoal, formatRealTime, formatSpeed } from "./format.js";
import { formatTime, formatWait, inReadersZone, msBetween, periodName, setPhrase } from "./format.js";

/** @import { HistoryEntry, Status, World } from "./messages.js" */

const GOOD_NEWS_MS = 10_000;

/** @type {Record<string, string>} */
const SYNC_STATES = {
  SYNC_STATE_LOCAL: "on its host's clock",
  SYNC_STATE_SYNCED: "synced to the game server",
  SYNC_STATE_HOLDOVER: "in holdover",
};

/** @type {(selector: string, isShown: unknown) => void} */
export const show = (selector, isShown) => void find(selector).toggleAttribute("hidden", !isShown);

let noticeTimer = 0;

/**
 * Good news goes by itself. Bad news stays until it is dismissed.
 * @type {(tone: "good" | "bad", text: string) => void}
 */
export function notify(tone, text) {
  clearTimeout(noticeTimer);
  setAttributes(find("#notice"), { "data-tone": tone });
  setText(find("#notice-text"), text);
  show("#dismiss", text);
  if (text && tone === "good") noticeTimer = setTimeout(notify, GOOD_NEWS_MS, tone, "");
}

/**
 * Gives the section's list a row for each item, and hides a section that has none.
 * @template Item
 * @param {string} section
 * @param {Item[]} items
 * @param {(item: Item, part: (selector: string) => HTMLElement | SVGElement) => void} fill
 */
export function showRows(section, items, fill) {
  const rows = fillList(find(`${section} ul`), find(`${section} template`), items.length);
  items.forEach((item, index) => fill(item, (selector) => find(selector, rows[index])));
  show(section, items.length);
}

/** @param {World} world */
export function holdUnderWay({ status: { clock, holds } }) {
  return holds.find(({ startTime }) => msBetween(startTime, clock.serverTime) >= 0);
}

/** A held clock shows as paused, but it cannot be resumed. */
export const isPaused = (/** @type {World} */ world) => Boolean(world.status.override?.paused) && !holdUnderWay(world);

/** @param {World} world */
function describeState(world) {
  const { clock, override } = world.status;
  const hold = holdUnderWay(world);
  if (world.frozen) return "Frozen by the config";
  if (hold && msBetween(hold.endTime, clock.serverTime) >= 0) return "Rejoining after a hold";
  if (hold) return clock.timeScale === 0 ? "Held" : "Moving into a hold";
  if (override?.transitionEndTime) return `Moving for ${formatWait(clock.serverTime, override.transitionEndTime)}`;
  return clock.timeScale === 0 ? "Paused" : `Running at ${formatSpeed(clock.timeScale)}`;
}

/** @param {World} world */
export function showWorld(world) {
  const { clock } = world.status;
  const period = periodName(clock.period);
  const expiry = world.created?.expireTime;
  setAttributes(find("#clock"), { "data-period": period });
  showIcon(find("#period-icon"), period);
  setText(find("#period"), `Day ${clock.day} · ${period === "day" ? "daytime" : period}`);
  setText(find("#time"), formatTime(clock));
  setLocalizedText(find("#text"), clock.text, clock.locale);
  setLocalizedText(find("#date"), clock.date?.text ?? "", clock.locale);
  const phases = clock.cycles.flatMap(({ phase }) => (phase ? [" · ", phase] : []));
  setPhrase(find("#phases"), phases.slice(1));
  setText(find("#state"), describeState(world));
  setText(find("#expiry"), expiry ? `This world ends in ${formatWait(clock.serverTime, expiry)}` : "");

  for (const button of find("#actions").querySelectorAll("button")) {
    button.hidden = button.value === "weather" ? world.regions.length === 0 : world.frozen;
  }
  setAttributes(find("#pause"), { value: isPaused(world) ? "resume" : "pause" });
  setText(find("#pause span"), isPaused(world) ? "Resume" : "Pause");

  showHolds(world);
  showWeather(world);
  showComing(world);
}

/** @param {World} world */
function showHolds({ status: { clock, holds }, frozen }) {
  const now = clock.serverTime;
  showRows("#holds", holds, (hold, part) => {
    const { startTime, endTime } = hold;
    const [goal, start, end] = [formatHoldGoal(hold), formatRealTime(startTime, now), formatRealTime(endTime, now)];
    const [verb, next] = msBetween(now, startTime) > 0 ? ["Starts", startTime] : ["Ends", endTime];
    setText(part(".name"), `Hold at ${goal}`);
    setText(part(".detail"), `${start} to ${end}${hold.noRejoin ? ", with no rejoin" : ""}`);
    setText(part(".wait"), msBetween(now, next) > 0 ? `${verb} in ${formatWait(now, next)}` : "Rejoining");
    setAttributes(part("button"), { value: hold.holdId, "aria-label": `Cancel the hold at ${goal} from ${start}` });
    part("button").toggleAttribute("hidden", frozen);
  });
}

/** @param {World} world */
function showWeather({ status: { clock, weather } }) {
  showRows("#weather", clock.weather, ({ region, kind }, part) => {
    const set = weather.find(({ regions }) => regions.includes(region));
    showWeatherIcon(part("svg"), kind.name, clock.period === "PERIOD_NIGHT");
    setPhrase(part(".name"), [kind]);
    setPhrase(part(".detail"), [{ text: region }]);
    setText(part(".wait"), set ? `Set for ${formatWait(clock.serverTime, set.endTime)} more` : "");
  });
}

/** Events under way come first, and those that a standing clock will not reach come last. */
function showComing(/** @type {World} */ { status: { clock }, periods, occurrences }) {
  const now = clock.serverTime;
  const starts = periods.map(({ period, serverTime }) => {
    return { name: capitalize(periodName(period)), isUnderWay: false, time: serverTime };
  });
  const events = occurrences.map(({ id, event, startTime, endTime }) => {
    const isUnderWay = clock.events.some((other) => other.id === id);
    return { name: event, isUnderWay, time: isUnderWay ? endTime : startTime };
  });
  const wait = (/** @type {string | undefined} */ time) => (time ? msBetween(now, time) : Number.MAX_VALUE);
  const isRepeat = (/** @type {number} */ index) => events.slice(0, index).some(({ name, time }) => {
    return !time && name.name === events[index].name.name;
  });
  const rows = [...starts, ...events.filter((_, index) => !isRepeat(index))];
  rows.sort((a, b) => Number(b.isUnderWay) - Number(a.isUnderWay) || wait(a.time) - wait(b.time));
  showRows("#coming", rows, ({ name, isUnderWay, time }, part) => {
    setPhrase(part(".name"), [name]);
    const when = time ? formatRealTime(time, now) : "Not while the clock stands";
    setText(part(".detail"), isUnderWay ? "Under way" : when);
    setText(part(".wait"), time ? `${isUnderWay ? "ends in" : "in"} ${formatWait(now, time)}` : "");
  });
}

/** @type {(entries: HistoryEntry[], now: string) => void} */
export function showHistory(entries, now) {
  showRows("#history", entries, (entry, part) => {
    const { command, reason, caller, serverTime, gameTimeBefore: from, gameTimeAfter: to } = entry;
    const hasMoved = from && to && formatGameTime(from) !== formatGameTime(to);
    const gameTime = hasMoved ? formatChange(from, "→", to) : from && formatGameTime(from);
    setPhrase(part(".name"), [{ text: inReadersZone(command, now) }]);
    setPhrase(part(".reason"), reason ? [{ text: reason }] : []);
    const who = caller ? [{ text: caller }, " · "] : [];
    setPhrase(part(".detail"), [...who, formatRealTime(serverTime, now), gameTime ? ` · ${gameTime}` : ""]);
  });
}

/** @param {Status} status */
export function showStatus({ version, ready, syncState, cluster, errors, warnings, locales }) {
  const ofLocales = (/** @type {"errors" | "warnings"} */ level) => {
    return locales.flatMap((locale) => locale[level].map((line) => `locale ${locale.tag}: ${line}`));
  };
  const lines = [
    !ready && "The daemon is not ready.",
    cluster && !cluster.connected && "This replica is cut off from its cluster.",
    syncState === "SYNC_STATE_HOLDOVER" && "The game server has not reported its time lately.",
    ...[...errors, ...ofLocales("errors")].map((line) => `Error: ${line}`),
    ...warnings,
    ...ofLocales("warnings"),
  ].filter((line) => typeof line === "string");
  showRows("#warnings", lines, (line, part) => setText(part("bdi"), line));
  setText(find("#warnings summary"), lines.length === 1 ? "1 warning" : `${lines.length} warnings`);
  setText(find("#daemon"), `shichen ${version}, ${SYNC_STATES[syncState] ?? "sync unknown"}`);
}
