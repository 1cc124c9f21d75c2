// Times and sentences as the console writes them, and real times as a reader types them.

import { appendHtml, setText } from "../render/dom.js";

/** @import { Period } from "../follower/index.js" */
/** @import { GameTime, Hold, TimeOfDay } from "./messages.js" */

/** @typedef {(string | {text: string})[]} Phrase The console's own words, and in objects what someone else wrote. */

const DAY_MS = 86_400_000;

export const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

/**
 * Each text of someone else's is isolated, so that one from right to left cannot reorder the words around it.
 * @param {Element} element
 * @param {Phrase} phrase
 */
export function setPhrase(element, phrase) {
  if (element.textContent === phrase.map((part) => (typeof part === "string" ? part : part.text)).join("")) return;
  element.replaceChildren();
  for (const part of phrase) {
    if (typeof part === "string") element.append(part);
    else setText(appendHtml(element, "bdi"), part.text);
  }
}

const pad = (/** @type {number} */ value) => `${value}`.padStart(2, "0");

export const capitalize = (/** @type {string} */ text) => text.charAt(0).toUpperCase() + text.slice(1);
export const formatTime = (/** @type {TimeOfDay} */ { hour, minute }) => `${pad(hour)}:${pad(minute)}`;
export const formatGameTime = (/** @type {GameTime} */ time) => `day ${time.day}, ${formatTime(time)}`;
export const formatSpeed = (/** @type {number} */ timeScale) => `×${Number(timeScale.toPrecision(5))}`;

/** @param {string} period Such as "PERIOD_DUSK". */
export const periodName = (period) => /** @type {Period} */ (period.replace("PERIOD_", "").toLowerCase());

/** @param {Hold} hold */
export function formatHoldGoal(hold) {
  return hold.period === "PERIOD_UNSPECIFIED" ? formatTime(hold) : periodName(hold.period);
}

/**
 * Such as "day 412, 14:03 becomes 21:00". The day is repeated only if it changes.
 * @type {(from: GameTime, verb: string, to: GameTime) => string}
 */
export function formatChange(from, verb, to) {
  return `${formatGameTime(from)} ${verb} ${from.day === to.day ? formatTime(to) : formatGameTime(to)}`;
}

/** @type {(start: string, end: string) => number} */
export const msBetween = (start, end) => Date.parse(end) - Date.parse(start);

/** @type {(start: string, end: string) => string} */
export function formatWait(start, end) {
  const seconds = Math.max(0, Math.ceil(msBetween(start, end) / 1000));
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  if (hours >= 48) return `${Math.floor(hours / 24)}d ${pad(hours % 24)}h`;
  if (hours > 0) return `${hours}h ${pad(minutes)}m`;
  return minutes > 0 ? `${minutes}m ${pad(seconds % 60)}s` : `${seconds}s`;
}

/** @type {Intl.DateTimeFormatOptions} */
const TIME = { hour: "2-digit", minute: "2-digit", timeZoneName: "short" };
const TODAY = new Intl.DateTimeFormat("en-GB", TIME);
const THIS_YEAR = new Intl.DateTimeFormat("en-GB", { ...TIME, weekday: "short", day: "numeric", month: "short" });
const ANY_YEAR = new Intl.DateTimeFormat("en-GB", { ...TIME, day: "numeric", month: "short", year: "numeric" });

/**
 * A server time in the reader's zone, with as much of its date as differs from that of `now`.
 * @type {(time: string, now: string) => string}
 */
export function formatRealTime(time, now) {
  const [date, today] = [new Date(time), new Date(now)];
  if (date.toDateString() === today.toDateString()) return TODAY.format(date);
  return (date.getFullYear() === today.getFullYear() ? THIS_YEAR : ANY_YEAR).format(date);
}

/**
 * The daemon's own words, with each instant in them moved from UTC to the reader's zone.
 * @type {(words: string, now: string) => string}
 */
export function inReadersZone(words, now) {
  return words.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => (Date.parse(time) ? formatRealTime(time, now) : time));
}

/**
 * The value of a `datetime-local` field for an instant.
 * @param {number} ms
 */
export function toLocalValue(ms) {
  return new Date(ms - new Date(ms).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/**
 * When the reader's clocks show a `datetime-local` value, in order: never if they skip it, and twice if they go back.
 * @param {string} value
 */
export function instantsOf(value) {
  const asUtc = Date.parse(`${value}Z`);
  if (Number.isNaN(asUtc)) return [];
  const offsets = new Set([asUtc - DAY_MS, asUtc + DAY_MS].map((ms) => new Date(ms).getTimezoneOffset()));
  const candidates = [...offsets].map((minutes) => asUtc + minutes * 60_000);
  return candidates.filter((ms) => toLocalValue(ms) === value).map((ms) => new Date(ms).toISOString());
}
