// All that decides one world's clock in one list of locales, and the daemon's JSON for it.

import { DEFAULT_DAYLIGHT, MINUTES_PER_DAY } from "./daylight.js";
import { BRANCHES, BUILTIN_LABELS } from "./labels.js";
import { DAY, MILLISECOND } from "./nanos.js";
import { Timeline } from "./timeline.js";

/** @import { Daylight } from "./daylight.js" */
/** @import { Labels } from "./labels.js" */
/** @import { Leg } from "./timeline.js" */

/** @typedef {"local" | "synced" | "holdover"} SyncState */

/**
 * @typedef {object} Plan
 * @property {string} world
 * @property {string} locale
 * @property {Timeline} timeline
 * @property {Daylight} daylight
 * @property {Labels} labels
 * @property {number} timezoneBiasMinutes
 * @property {SyncState} syncState
 * @property {string} jumpId
 * @property {string} revision Empty before the first contact.
 * @property {string} stepId
 */

/**
 * @typedef {Record<"anchorTime" | "anchorDay" | "anchorNanos" | "rateNumerator" | "rateDenominator", string>
 *   & {startTime?: string}} LegJson
 * @typedef {Record<"world" | "locale" | "serverTime" | "syncState", string>
 *   & Record<"labelsId" | "jumpId" | "revision" | "stepId", string>
 *   & {legs: LegJson[], daylight: Daylight, timezoneBiasMinutes: number}} PlanJson
 */

const DEFAULT_TIME_SCALE = 6n;
const MAX_RATE_TERM = 10n ** 17n;

/** @type {Record<string, SyncState>} */
const SYNC_STATES = { SYNC_STATE_SYNCED: "synced", SYNC_STATE_HOLDOVER: "holdover" };

/**
 * The game's default clock.
 * @returns {Plan}
 */
export function builtinPlan() {
  const leg = { start: undefined, anchor: 0n, gameAtAnchor: 0n, numerator: DEFAULT_TIME_SCALE, denominator: 1n };
  return {
    world: "default",
    locale: "und",
    timeline: new Timeline([leg]),
    daylight: DEFAULT_DAYLIGHT,
    labels: BUILTIN_LABELS,
    timezoneBiasMinutes: 0,
    syncState: "local",
    jumpId: "",
    revision: "",
    stepId: "",
  };
}

/**
 * Throws if it is malformed, so that no frame does.
 * @param {PlanJson} json
 * @param {Labels | undefined} labels The last that came before it.
 * @returns {Plan}
 */
export function readPlan(json, labels) {
  check(labels?.id === json.labelsId, "the plan names labels that were not sent");
  check(Object.values(json.daylight).every(isMinuteOfDay), "a minute of the day is out of range");
  const { world, locale, daylight, timezoneBiasMinutes, jumpId, revision, stepId } = json;
  const timeline = readTimeline(json.legs);
  const syncState = SYNC_STATES[json.syncState] ?? "local";
  return { world, locale, timeline, daylight, labels, timezoneBiasMinutes, syncState, jumpId, revision, stepId };
}

/**
 * Throws if they are malformed.
 * @param {Labels} json
 */
export function readLabels(json) {
  const starts = json.labels.map(({ startMinute }) => startMinute);
  const isRising = starts.slice(1).every((start, index) => start > starts[index]);
  check(starts[0] === 0 && isRising && starts.every(isMinuteOfDay), "the labels are not in order through one day");
  check(json.labels.every(({ texts }) => [1, 4].includes(texts.length)), "a label has neither one text nor four");
  check(json.branchNames.length === BRANCHES.length, "there are not twelve branch names");
  return json;
}

/**
 * A protobuf timestamp, whose nanoseconds `Date` would drop.
 * @param {string | undefined} text
 */
export function readTime(text = "") {
  const [, seconds, fraction = ""] = /^([^.]+)(?:\.(\d{1,9}))?Z$/.exec(text) ?? [];
  const milliseconds = Date.parse(`${seconds}Z`);
  check(Number.isFinite(milliseconds), "a time is missing or out of range");
  return BigInt(milliseconds) * MILLISECOND + BigInt(fraction.padEnd(9, "0"));
}

/** @param {LegJson[]} legs */
function readTimeline(legs) {
  check(legs.length > 0, "the plan has no legs");
  const starts = legs.slice(1).map(({ startTime }) => readTime(startTime));
  check(starts.slice(1).every((start, index) => start >= starts[index]), "the legs are not in order");
  return new Timeline([undefined, ...starts].map((start, index) => readLeg(legs[index], start)));
}

/** @type {(json: LegJson, start: bigint | undefined) => Leg} */
function readLeg(json, start) {
  const numerator = BigInt(json.rateNumerator);
  const denominator = BigInt(json.rateDenominator);
  check(numerator >= 0n && numerator <= MAX_RATE_TERM, "a rate is out of range");
  check(denominator > 0n && denominator <= MAX_RATE_TERM, "a rate is out of range");
  const gameAtAnchor = BigInt(json.anchorDay) * DAY + BigInt(json.anchorNanos);
  return { start, anchor: readTime(json.anchorTime), gameAtAnchor, numerator, denominator };
}

/** @type {(minute: number) => boolean} */
const isMinuteOfDay = (minute) => Number.isInteger(minute) && minute >= 0 && minute < MINUTES_PER_DAY;

/**
 * @param {boolean} holds
 * @param {string} fault
 * @returns {asserts holds}
 */
function check(holds, fault) {
  if (!holds) throw new Error(`the daemon's answer is malformed: ${fault}`);
}
