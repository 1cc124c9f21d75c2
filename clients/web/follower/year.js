// Where the months and seasons lie in a common year, or in a leap year. Days are counted from 0 on the year's first.

/** @import { CalendarRules, Month, Season } from "./calendar.js" */

/** @typedef {{season: Season, day: number}} SeasonStart */

/**
 * @typedef {object} YearLayout
 * @property {number} days
 * @property {number} daysInWeek Without those that are outside the week.
 * @property {{start: number, earlierDaysInWeek: number}[]} months
 * @property {SeasonStart[]} seasonStarts In order of day.
 */

/** @type {(rules: CalendarRules, daysOf: (month: Month) => number) => YearLayout} */
export function layOutYear({ months, seasons }, daysOf) {
  /** @type {YearLayout} */
  const year = { days: 0, daysInWeek: 0, months: [], seasonStarts: [] };
  for (const month of months) {
    year.months.push({ start: year.days, earlierDaysInWeek: year.daysInWeek });
    year.days += daysOf(month);
    if (month.inWeek) year.daysInWeek += daysOf(month);
  }
  for (const season of seasons) {
    year.seasonStarts.push({ season, day: year.months[season.startMonth - 1].start + season.startDay - 1 });
  }
  year.seasonStarts.sort((a, b) => a.day - b.day);
  return year;
}
