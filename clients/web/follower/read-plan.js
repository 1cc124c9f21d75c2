// Plans from the messages of the daemon's stream. Each range that the protocol states is checked.

import { BRANCHES } from "./labels.js";
import { DAY, MINUTE } from "./nanos.js";
import { NO_ALMANAC, NO_DATE_TEXTS } from "./plan.js";
import { Pace, SteadyRate } from "./rates.js";
import { readAlmanac, readDateTexts } from "./read-almanac.js";
import { check, isRising, readBigInt, readDaylight, readList, readMinute, readTime } from "./read-fields.js";
import { Schedule } from "./schedule.js";
import { Timeline } from "./timeline.js";

/** @import { DayRules } from "./event.js" */
/** @import { Daylight, SyncState } from "./index.js" */
/** @import { Labels } from "./labels.js" */
/** @import { Plan, PlanTime } from "./plan.js" */
/** @import { AlmanacJson, DateTextsJson } from "./read-almanac.js" */
/** @import { Leg } from "./timeline.js" */

/**
 * @typedef {Record<"world" | "locale" | "serverTime" | "syncState", string>
 *   & Record<"labelsId" | "jumpId" | "revision" | "stepId", string>
 *   & {almanacId?: string, dateTextsId?: string, slewNanos?: string, startTime?: string}
 *   & {legs: LegJson[], daylight: Daylight, timezoneBiasMinutes: number}} PlanJson
 */

/** @type {Record<string, SyncState>} */
const SYNC_STATES = { SYNC_STATE_SYNCED: "synced", SYNC_STATE_HOLDOVER: "holdover" };

/** Keeps the last labels, almanac and date texts of one stream, for the plans that name them. */
export class PlanReader {
  /** @type {Labels | undefined} */
  #labels;
  #almanac = NO_ALMANAC;
  #dateTexts = NO_DATE_TEXTS;
  /** @type {Schedule | undefined} */
  #schedule;

  /**
   * For a plan it returns that, and what it tells of server time. It throws if the message is malformed, and then
   * keeps nothing of it.
   * @param {{labels?: Labels, almanac?: AlmanacJson, dateTexts?: DateTextsJson, plan?: PlanJson}} message
   */
  take({ labels, almanac, dateTexts, plan }) {
    if (labels) this.#labels = readLabels(labels);
    if (almanac) this.#almanac = readAlmanac(almanac);
    if (dateTexts) this.#dateTexts = readDateTexts(dateTexts);
    return plan ? { plan: this.#readPlan(plan), time: readPlanTime(plan) } : undefined;
  }

  /**
   * @param {PlanJson} json
   * @returns {Plan}
   */
  #readPlan(json) {
    const { world, locale, timezoneBiasMinutes, jumpId, revision, stepId } = json;
    const { labelsId, almanacId = NO_ALMANAC.id, dateTextsId = NO_DATE_TEXTS.id } = json;
    const labels = this.#labels;
    const almanac = almanacId === NO_ALMANAC.id ? NO_ALMANAC : this.#almanac;
    const dateTexts = dateTextsId === NO_DATE_TEXTS.id ? NO_DATE_TEXTS : this.#dateTexts;
    check(labels !== undefined && labels.id === labelsId, "the plan names labels that were not sent");
    check(almanac.id === almanacId, "the plan names an almanac that was not sent");
    check(dateTexts.id === dateTextsId, "the plan names date texts that were not sent");
    const daylight = readDaylight(json.daylight);
    return {
      world,
      locale,
      timeline: readTimeline(json.legs),
      start: json.startTime === undefined ? undefined : readTime(json.startTime),
      daylight,
      labels,
      almanac,
      dateTexts,
      schedule: this.#scheduleFor({ almanac, daylight }),
      timezoneBiasMinutes,
      syncState: SYNC_STATES[json.syncState] ?? "local",
      jumpId,
      revision,
      stepId,
    };
  }

  /**
   * What a schedule has computed outlasts commands and heartbeats.
   * @param {DayRules} rules
   */
  #scheduleFor(rules) {
    if (rules.almanac.events.length === 0) return undefined;
    if (!this.#schedule?.follows(rules)) this.#schedule = new Schedule(rules);
    return this.#schedule;
  }
}

/** @type {(json: PlanJson) => PlanTime} */
function readPlanTime({ serverTime, slewNanos }) {
  return { sent: readTime(serverTime), slew: readBigInt(slewNanos, "the slew") };
}

/** @param {Labels} json */
function readLabels(json) {
  const starts = json.labels.map(({ startMinute }) => readMinute(startMinute));
  check(starts[0] === 0 && isRising(starts), "the labels are not in order through one day");
  check(json.labels.every(({ texts }) => [1, 4].includes(texts.length)), "a label has neither one text nor four");
  check(json.branchNames.length === BRANCHES.length, "there are not twelve branch names");
  return json;
}

/** @typedef {{startMinute?: number, realNanos?: string}} StretchJson */
/**
 * @typedef {Record<"anchorTime" | "anchorDay" | "anchorNanos" | "rateNumerator" | "rateDenominator", string>
 *   & {startTime?: string, pace?: StretchJson[]}} LegJson
 */

const MAX_RATE_TERM = 10n ** 17n;
const MAX_STRETCHES = 24;
const LONGEST_STRETCH = 1000n * DAY;

/** @param {LegJson[]} json */
function readTimeline(json) {
  const legs = readList(json, "legs", 1, Infinity);
  const starts = legs.slice(1).map(({ startTime }) => readTime(startTime));
  check(starts.slice(1).every((start, index) => start >= starts[index]), "the legs are not in order");
  return new Timeline([undefined, ...starts].map((start, index) => readLeg(legs[index], start)));
}

/** @type {(json: LegJson, start: bigint | undefined) => Leg} */
function readLeg(json, start) {
  const gameAtAnchor = readBigInt(json.anchorDay, "an anchor") * DAY + readBigInt(json.anchorNanos, "an anchor");
  return { start, anchor: readTime(json.anchorTime), gameAtAnchor, rate: readRate(json) };
}

/** @param {LegJson} json */
function readRate(json) {
  const numerator = readBigInt(json.rateNumerator, "a rate", 0, MAX_RATE_TERM);
  const denominator = readBigInt(json.rateDenominator, "a rate", 1, MAX_RATE_TERM);
  const stretches = readStretches(json.pace);
  if (numerator === 0n) return undefined;
  return stretches.length > 0 ? new Pace(stretches) : new SteadyRate(numerator, denominator);
}

/** @param {StretchJson[] | undefined} json */
function readStretches(json) {
  const stretches = readList(json, "stretches", 0, MAX_STRETCHES).map(({ startMinute, realNanos }) => ({
    start: BigInt(readMinute(startMinute)) * MINUTE,
    lasts: readBigInt(realNanos, "a stretch's length", 1, LONGEST_STRETCH),
  }));
  const dayLength = stretches.reduce((sum, { lasts }) => sum + lasts, 0n);
  check(isRising(stretches.map(({ start }) => start)), "the stretches are not in order");
  check(dayLength <= MAX_RATE_TERM, "the stretches make too long a day");
  return stretches;
}
