// An almanac's events from the daemon's JSON. Each range and order that the proto states is checked.

import {
  check, isRising, MAX_DAYS_IN_A_MONTH, MAX_NAMES_IN_A_LIST, readList, readMinute, readNamed, readNumber, sortKeyOf,
} from "./read-fields.js";

/** @import { Calendar } from "./calendar.js" */
/** @import { Cycle } from "./cycle.js" */
/** @import { EventRules } from "./event.js" */
/** @import { Named, Period } from "./index.js" */

/** @typedef {{cycle?: number, phases?: number[]}} PhaseConditionJson */
/**
 * @typedef {{name?: Named, startMinute?: number, endMinute?: number, period?: string, cycles?: PhaseConditionJson[]}
 *   & Partial<Record<"weekdays" | "months" | "seasons" | "days", number[]>>} EventJson
 */

const MAX_EVENTS = 1000;

/** @type {Map<string, Period | undefined>} */
const PERIODS = new Map([
  ["PERIOD_UNSPECIFIED", undefined],
  ["PERIOD_MORNING", "morning"],
  ["PERIOD_DAY", "day"],
  ["PERIOD_DUSK", "dusk"],
  ["PERIOD_NIGHT", "night"],
]);

/** @type {(json: EventJson[] | undefined, calendar: Calendar | undefined, cycles: Cycle[]) => EventRules[]} */
export function readEvents(json, calendar, cycles) {
  const { weekdays = 0, months = 0, seasons = 0 } = calendar?.listLengths ?? {};
  const events = readList(json, "events", 0, MAX_EVENTS).map((event, index) => ({
    name: readNamed(event.name, index),
    startMinute: readMinute(event.startMinute),
    endMinute: readMinute(event.endMinute),
    period: readPeriod(event.period),
    weekdays: readCondition(event.weekdays, "weekdays", weekdays),
    months: readCondition(event.months, "months", months),
    seasons: readCondition(event.seasons, "seasons", seasons),
    days: readCondition(event.days, "days", calendar ? MAX_DAYS_IN_A_MONTH : 0),
    cycles: readPhaseConditions(event.cycles, cycles),
  }));
  check(isRising(events.map(({ name }) => sortKeyOf(name.name))), "the events are not in order of name");
  return events;
}

/** @param {string} [json] */
function readPeriod(json = "PERIOD_UNSPECIFIED") {
  check(PERIODS.has(json), "an event's period is unknown");
  return PERIODS.get(json);
}

/** @type {(json: number[] | undefined, what: string, highest: number) => Set<number>} */
function readCondition(json, what, highest) {
  const list = readList(json, `${what} of an event`, 0, MAX_NAMES_IN_A_LIST);
  const numbers = list.map((number) => readNumber(number, `one of an event's ${what}`, 1, highest));
  check(isRising(numbers), `an event's ${what} are not in order`);
  return new Set(numbers);
}

/** @type {(json: PhaseConditionJson[] | undefined, cycles: Cycle[]) => EventRules["cycles"]} */
function readPhaseConditions(json, cycles) {
  const conditions = readList(json, "cycles of an event", 0, cycles.length).map((condition) => {
    const cycle = cycles[readNumber(condition.cycle, "an event's cycle", 1, cycles.length) - 1];
    return { cycle, phases: readCondition(condition.phases, "phases", cycle.phases.length) };
  });
  check(conditions.every(({ phases }) => phases.size > 0), "an event names a cycle with none of its phases");
  check(isRising(conditions.map(({ cycle }) => cycles.indexOf(cycle))), "an event's cycles are not in order");
  return conditions;
}
