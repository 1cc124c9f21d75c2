// From a game day to its date and its daylight. Years and counts of days are bigints, since those since year 0 can
// be too large for a double.

import { daylightBetween } from "./daylight.js";
import { LeapYears } from "./leap-years.js";
import { floorDivide, floorModulo } from "./nanos.js";
import { layOutYear } from "./year.js";

/** @import { Daylight, Named } from "./index.js" */
/** @import { SeasonStart } from "./year.js" */

/** @typedef {{name: Named, days: number, daysInLeapYear: number, inWeek: boolean}} Month */
/** @typedef {{name: Named, startMonth: number, startDay: number, daylight: Daylight}} Season */

/**
 * @typedef {object} CalendarRules As `shichen.v1.Calendar`.
 * @property {bigint} firstYear
 * @property {bigint[]} leapYears
 * @property {Month[]} months
 * @property {Named[]} weekdays
 * @property {number} firstWeekday
 * @property {Season[]} seasons
 */

/** @typedef {{year: bigint, day: number}} YearAndDay The day is counted from 0. */

export class Calendar {
  #rules;
  #leapYears;
  #commonYear;
  #leapYear;

  /** @param {CalendarRules} rules */
  constructor(rules) {
    this.#rules = rules;
    this.#leapYears = new LeapYears(rules.leapYears);
    this.#commonYear = layOutYear(rules, (month) => month.days);
    this.#leapYear = layOutYear(rules, (month) => month.daysInLeapYear);
  }

  /** How many weekdays, months and seasons it has. */
  get listLengths() {
    const { weekdays, months, seasons } = this.#rules;
    return { weekdays: weekdays.length, months: months.length, seasons: seasons.length };
  }

  /**
   * All of the date but its text.
   * @param {bigint} gameDay
   */
  dateOf(gameDay) {
    const place = this.#yearAndDay(gameDay);
    const { months } = this.#layoutOf(place.year);
    // A month with no days starts with the next one, so the last that has started is never such a month.
    const month = months.findLastIndex(({ start }) => start <= place.day);
    const dayInMonth = place.day - months[month].start;
    return {
      year: Number(place.year),
      month: this.#rules.months[month].name,
      day: dayInMonth + 1,
      weekday: this.#weekday(place.year, month, dayInMonth),
      season: this.#hasSeasons ? this.#seasonAt(place).season.name : undefined,
    };
  }

  /**
   * Undefined if there are no seasons.
   * @param {bigint} gameDay
   */
  daylightOn(gameDay) {
    if (!this.#hasSeasons) return undefined;
    const place = this.#yearAndDay(gameDay);
    const current = this.#seasonAt(place);
    const next = this.#seasonAfter(place);
    const elapsed = place.day - current.day;
    return daylightBetween(current.season.daylight, next.season.daylight, elapsed, next.day - current.day);
  }

  get #hasSeasons() {
    return this.#rules.seasons.length > 0;
  }

  /** @param {bigint} year */
  #layoutOf(year) {
    return this.#leapYears.has(year) ? this.#leapYear : this.#commonYear;
  }

  /**
   * It searches only within one period of the leap rules, so its cost does not depend on the year.
   * @param {bigint} gameDay
   * @returns {YearAndDay}
   */
  #yearAndDay(gameDay) {
    const { period } = this.#leapYears;
    const sinceYearZero = gameDay + this.#daysBefore(this.#rules.firstYear);
    const daysInPeriod = this.#daysBefore(period);
    const dayInPeriod = floorModulo(sinceYearZero, daysInPeriod);
    let earliest = 0n;
    let tooLate = period;
    while (tooLate - earliest > 1n) {
      const middle = (earliest + tooLate) / 2n;
      if (this.#daysBefore(middle) <= dayInPeriod) earliest = middle;
      else tooLate = middle;
    }
    const year = floorDivide(sinceYearZero, daysInPeriod) * period + earliest;
    return { year, day: Number(dayInPeriod - this.#daysBefore(earliest)) };
  }

  /** @param {bigint} year */
  #daysBefore(year) {
    return this.#sumBefore(year, "days");
  }

  /**
   * Adds up a count over the years from 0 up to `year`, which is left out.
   * @param {bigint} year
   * @param {"days" | "daysInWeek"} count
   */
  #sumBefore(year, count) {
    const leapYears = this.#leapYears.countBefore(year);
    return leapYears * BigInt(this.#leapYear[count]) + (year - leapYears) * BigInt(this.#commonYear[count]);
  }

  /**
   * @param {bigint} year
   * @param {number} month From 0.
   * @param {number} dayInMonth From 0.
   */
  #weekday(year, month, dayInMonth) {
    const { firstYear, firstWeekday, weekdays, months } = this.#rules;
    if (weekdays.length === 0 || !months[month].inWeek) return undefined;
    const inEarlierYears = this.#sumBefore(year, "daysInWeek") - this.#sumBefore(firstYear, "daysInWeek");
    const inThisYear = this.#layoutOf(year).months[month].earlierDaysInWeek + dayInMonth;
    const index = floorModulo(inEarlierYears + BigInt(inThisYear + firstWeekday - 1), BigInt(weekdays.length));
    return weekdays[Number(index)];
  }

  /**
   * Its day is negative if it started in the year before.
   * @param {YearAndDay} place
   * @returns {SeasonStart}
   */
  #seasonAt({ year, day }) {
    const started = this.#layoutOf(year).seasonStarts.findLast((start) => start.day <= day);
    if (started) return started;
    const { days, seasonStarts } = this.#layoutOf(year - 1n);
    const last = seasonStarts[seasonStarts.length - 1];
    return { season: last.season, day: last.day - days };
  }

  /**
   * Its day is past the year's end if it starts in the year after.
   * @param {YearAndDay} place
   * @returns {SeasonStart}
   */
  #seasonAfter({ year, day }) {
    const { days, seasonStarts } = this.#layoutOf(year);
    const coming = seasonStarts.find((start) => start.day > day);
    if (coming) return coming;
    const [first] = this.#layoutOf(year + 1n).seasonStarts;
    return { season: first.season, day: first.day + days };
  }
}
