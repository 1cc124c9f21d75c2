// An almanac and its date texts from the daemon's JSON. Each range that the proto states is checked.

import { Calendar } from "./calendar.js";
import { Cycle } from "./cycle.js";
import { periodOf } from "./leap-years.js";
import { DAY } from "./nanos.js";
import { readEvents } from "./read-events.js";
import {
  check, isRising, MAX_DAYS_IN_A_MONTH, MAX_NAMES_IN_A_LIST, readBigInt, readDaylight, readList, readNamed, readNumber,
  readText, sortKeyOf,
} from "./read-fields.js";

/** @import { Month, Season } from "./calendar.js" */
/** @import { Named } from "./index.js" */
/** @import { Almanac, DateTexts } from "./plan.js" */
/** @import { EventJson } from "./read-events.js" */

/** @typedef {{days?: string, nanos?: string}} GameSpanJson */
/** @typedef {{name?: Named, lasts?: GameSpanJson}} PhaseJson */
/** @typedef {{name?: string, phases?: PhaseJson[], offset?: GameSpanJson, daily?: boolean}} CycleJson */
/**
 * @typedef {object} CalendarJson
 * @property {string} [firstYear]
 * @property {number[]} [leapYears]
 * @property {Partial<Month>[]} [months]
 * @property {Named[]} [weekdays]
 * @property {number} [firstWeekday]
 * @property {Partial<Season>[]} [seasons]
 */
/** @typedef {{id: string, calendar?: CalendarJson, cycles?: CycleJson[], events?: EventJson[]}} AlmanacJson */
/** @typedef {{id: string, firstDay?: string, texts?: string[]}} DateTextsJson */

const MAX_FIRST_YEAR = 1e9;
const MAX_LEAP_RULES = 16;
const MAX_LEAP_PERIOD = 1e9;
const MAX_CYCLES = 16;
const MAX_DAYS_IN_A_CYCLE = 1_000_000_000n;

/** @type {(json: AlmanacJson) => Almanac} */
export function readAlmanac(json) {
  const calendar = json.calendar ? readCalendar(json.calendar) : undefined;
  const cycles = readList(json.cycles, "cycles", 0, MAX_CYCLES).map(readCycle);
  check(isRising(cycles.map(({ name }) => sortKeyOf(name))), "the cycles are not in order of name");
  return { id: json.id, calendar, cycles, events: readEvents(json.events, calendar, cycles) };
}

/** @type {(json: DateTextsJson) => DateTexts} */
export function readDateTexts(json) {
  const firstDay = readBigInt(json.firstDay, "the day of the first date text");
  const texts = readList(json.texts, "date texts", 0, Infinity).map(readText);
  return { id: json.id, firstDay, texts };
}

/** @param {CalendarJson} json */
function readCalendar(json) {
  const firstYear = readBigInt(json.firstYear, "the first year", -MAX_FIRST_YEAR, MAX_FIRST_YEAR);
  const leapYears = readLeapYears(json.leapYears);
  const months = readMonths(json.months, leapYears.length > 0);
  const weekdays = readList(json.weekdays, "weekdays", 0, MAX_NAMES_IN_A_LIST).map(readNamed);
  const firstWeekday = readNumber(json.firstWeekday, "the first weekday", 1, Math.max(1, weekdays.length));
  const seasons = readSeasons(json.seasons, months);
  return new Calendar({ firstYear, leapYears, months, weekdays, firstWeekday, seasons });
}

/** @param {number[] | undefined} json */
function readLeapYears(json) {
  const rules = readList(json, "leap rules", 0, MAX_LEAP_RULES).map((rule) => readBigInt(rule, "a leap rule"));
  check(!rules.includes(0n), "a leap rule is 0");
  check(periodOf(rules) <= MAX_LEAP_PERIOD, "the leap rules repeat too seldom");
  return rules;
}

/** @type {(json: Partial<Month>[] | undefined, hasLeapYears: boolean) => Month[]} */
function readMonths(json, hasLeapYears) {
  const months = readList(json, "months", 1, MAX_NAMES_IN_A_LIST).map((month, index) => {
    const days = readNumber(month.days, "a month's length", 0, MAX_DAYS_IN_A_MONTH);
    const daysInLeapYear = readNumber(month.daysInLeapYear, "a month's length", 0, MAX_DAYS_IN_A_MONTH);
    const name = readNamed(month.name, index);
    return { name, days, daysInLeapYear: hasLeapYears ? daysInLeapYear : days, inWeek: month.inWeek === true };
  });
  check(months.some(({ days }) => days > 0), "a common year has no days");
  check(months.some(({ daysInLeapYear }) => daysInLeapYear > 0), "a leap year has no days");
  return months;
}

/** @type {(json: Partial<Season>[] | undefined, months: Month[]) => Season[]} */
function readSeasons(json, months) {
  const seasons = readList(json, "seasons", 0, MAX_NAMES_IN_A_LIST).map((season, index) => {
    const startMonth = readNumber(season.startMonth, "a season's month", 1, months.length);
    const { days, daysInLeapYear } = months[startMonth - 1];
    const startDay = readNumber(season.startDay, "a season's first day", 1, Math.min(days, daysInLeapYear));
    return { name: readNamed(season.name, index), startMonth, startDay, daylight: readDaylight(season.daylight) };
  });
  const starts = new Set(seasons.map(({ startMonth, startDay }) => `${startMonth}-${startDay}`));
  check(starts.size === seasons.length, "two seasons start on one day");
  return seasons;
}

/** @param {CycleJson} json */
function readCycle(json) {
  const phases = readList(json.phases, "phases", 1, MAX_NAMES_IN_A_LIST).map((phase, index) => ({
    name: readNamed(phase.name, index),
    lasts: readGameSpan(phase.lasts),
  }));
  const length = phases.reduce((sum, { lasts }) => sum + lasts, 0n);
  check(phases.every(({ lasts }) => lasts > 0n), "a phase has no length");
  check(length <= MAX_DAYS_IN_A_CYCLE * DAY, "a cycle is too long");
  const offset = readGameSpan(json.offset);
  return new Cycle({ name: readText(json.name), phases, offset, daily: json.daily === true });
}

/** @param {GameSpanJson | undefined} json */
function readGameSpan(json) {
  check(json instanceof Object, "a span of game time is missing");
  const days = readBigInt(json.days, "a span of game time", 0, MAX_DAYS_IN_A_CYCLE);
  const nanos = readBigInt(json.nanos, "a span of game time", 0, DAY - 1n);
  return days * DAY + nanos;
}
