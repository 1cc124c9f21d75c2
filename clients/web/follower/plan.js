// All that decides one world's clock in one list of locales.

import { DEFAULT_DAYLIGHT } from "./daylight.js";
import { BUILTIN_LABELS } from "./labels.js";
import { SteadyRate } from "./rates.js";
import { Timeline } from "./timeline.js";

/** @import { Calendar } from "./calendar.js" */
/** @import { Cycle } from "./cycle.js" */
/** @import { EventRules } from "./event.js" */
/** @import { Daylight, SyncState } from "./index.js" */
/** @import { Labels } from "./labels.js" */
/** @import { Schedule } from "./schedule.js" */

/** @typedef {{id: string, calendar: Calendar | undefined, cycles: Cycle[], events: EventRules[]}} Almanac */
/** @typedef {{id: string, firstDay: bigint, texts: string[]}} DateTexts The texts of some consecutive dates. */

/**
 * @typedef {object} Plan
 * @property {string} world
 * @property {string} locale
 * @property {Timeline} timeline
 * @property {bigint | undefined} start The timeline says nothing of earlier times.
 * @property {Daylight} daylight Unless there are seasons.
 * @property {Labels} labels
 * @property {Almanac} almanac
 * @property {DateTexts} dateTexts
 * @property {Schedule | undefined} schedule Undefined in a world with no events.
 * @property {number} timezoneBiasMinutes
 * @property {SyncState} syncState
 * @property {string} jumpId
 * @property {string} revision Empty before the first contact.
 * @property {string} stepId
 */

/**
 * @typedef {object} PlanTime What a plan's message tells of server time.
 * @property {bigint} sent The server time at which the daemon sent it.
 * @property {bigint} slew It changes by as much as reports slew server time, within one stream and one step id.
 */

const DEFAULT_RATE = new SteadyRate(6n, 1n);

/** @type {Almanac} */
export const NO_ALMANAC = { id: "0", calendar: undefined, cycles: [], events: [] };
/** @type {DateTexts} */
export const NO_DATE_TEXTS = { id: "0", firstDay: 0n, texts: [] };

/**
 * The game's default clock.
 * @returns {Plan}
 */
export function builtinPlan() {
  return {
    world: "default",
    locale: "und",
    timeline: new Timeline([{ start: undefined, anchor: 0n, gameAtAnchor: 0n, rate: DEFAULT_RATE }]),
    start: undefined,
    daylight: DEFAULT_DAYLIGHT,
    labels: BUILTIN_LABELS,
    almanac: NO_ALMANAC,
    dateTexts: NO_DATE_TEXTS,
    schedule: undefined,
    timezoneBiasMinutes: 0,
    syncState: "local",
    jumpId: "",
    revision: "",
    stepId: "",
  };
}

/** @type {(plan: Pick<Plan, "almanac" | "daylight">, gameDay: bigint) => Daylight} */
export function daylightOn({ almanac, daylight }, gameDay) {
  return almanac.calendar?.daylightOn(gameDay) ?? daylight;
}
