// The rules by which an event occurs on a game day.

import { DAY, MINUTE } from "./nanos.js";
import { GameOccurrence } from "./occurrence.js";
import { daylightOn } from "./plan.js";

/** @import { Cycle } from "./cycle.js" */
/** @import { Daylight, GameDate, Named, Period } from "./index.js" */
/** @import { Plan } from "./plan.js" */

/**
 * @typedef {object} EventRules As `shichen.v1.Event`. An empty set is no condition.
 * @property {Named} name
 * @property {number} startMinute
 * @property {number} endMinute
 * @property {Period | undefined} period
 * @property {Set<number>} weekdays
 * @property {Set<number>} months
 * @property {Set<number>} seasons
 * @property {Set<number>} days
 * @property {{cycle: Cycle, phases: Set<number>}[]} cycles
 */

/** @typedef {Pick<Plan, "almanac" | "daylight">} DayRules All of a plan that decides a day's occurrences. */

/** @type {Record<Period, Record<"start" | "end", keyof Daylight>>} */
const PERIOD_LIMITS = {
  morning: { start: "dawnStart", end: "dawnEnd" },
  day: { start: "dawnEnd", end: "duskStart" },
  dusk: { start: "duskStart", end: "duskEnd" },
  night: { start: "duskEnd", end: "dawnStart" },
};

/**
 * The occurrences of `events` that start on `day`, in the order of `events`.
 * @type {(rules: DayRules, events: EventRules[], day: bigint) => GameOccurrence[]}
 */
export function occurrencesOn(rules, events, day) {
  const date = rules.almanac.calendar?.dateOf(day);
  const today = daylightOn(rules, day);
  const tomorrow = daylightOn(rules, day + 1n);
  const midnight = day * DAY;
  const occurrences = [];
  for (const event of events) {
    if (date && !allowsDate(event, date)) continue;
    const start = midnight + startOf(event, today);
    if (!allowsPhasesAt(event, start)) continue;
    const endToday = midnight + endOf(event, today);
    const end = endToday > start ? endToday : midnight + DAY + endOf(event, tomorrow);
    occurrences.push(new GameOccurrence(event.name, day, start, end));
  }
  return occurrences;
}

/** @type {(event: EventRules, date: Omit<GameDate, "text">) => boolean} */
function allowsDate({ weekdays, months, seasons, days }, date) {
  return (
    allows(weekdays, date.weekday?.number) &&
    allows(months, date.month.number) &&
    allows(seasons, date.season?.number) &&
    allows(days, date.day)
  );
}

/** @type {(condition: Set<number>, number: number | undefined) => boolean} */
function allows(condition, number) {
  return condition.size === 0 || (number !== undefined && condition.has(number));
}

/** @type {(event: EventRules, gameTime: bigint) => boolean} */
function allowsPhasesAt({ cycles }, gameTime) {
  return cycles.every(({ cycle, phases }) => phases.has(cycle.phaseAt(gameTime).number));
}

/**
 * Game time since midnight.
 * @type {(event: EventRules, daylight: Daylight) => bigint}
 */
function startOf({ period, startMinute }, daylight) {
  return BigInt(period ? daylight[PERIOD_LIMITS[period].start] : startMinute) * MINUTE;
}

/**
 * Game time since midnight.
 * @type {(event: EventRules, daylight: Daylight) => bigint}
 */
function endOf({ period, endMinute }, daylight) {
  return BigInt(period ? daylight[PERIOD_LIMITS[period].end] : endMinute) * MINUTE;
}
