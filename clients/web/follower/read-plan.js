// Plans from the messages of the daemon's stream.

import { BRANCHES } from "./labels.js";
import { NO_ALMANAC, NO_DATE_TEXTS } from "./plan.js";
import { readAlmanac, readDateTexts } from "./read-almanac.js";
import { check, isRising, readBigInt, readDaylight, readMinute, readTime } from "./read-fields.js";
import { readTimeline } from "./read-timeline.js";
import { Schedule } from "./schedule.js";

/** @import { DayRules } from "./event.js" */
/** @import { Daylight, SyncState } from "./index.js" */
/** @import { Labels } from "./labels.js" */
/** @import { Plan, PlanTime } from "./plan.js" */
/** @import { AlmanacJson, DateTextsJson } from "./read-almanac.js" */
/** @import { LegJson } from "./read-timeline.js" */

/**
 * @typedef {Record<"world" | "locale" | "serverTime" | "syncState", string>
 *   & Record<"labelsId" | "jumpId" | "revision" | "stepId", string>
 *   & {almanacId?: string, dateTextsId?: string, slewNanos?: string}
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
