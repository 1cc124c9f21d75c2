// A world's occurrences in game time. Answers are kept between edges, so a frame costs no more for 1,000 events.

import { occurrencesOn } from "./event.js";
import { DAY, floorDivide, max, min } from "./nanos.js";
import { byEnd } from "./occurrence.js";
import { OccurrenceSearch } from "./occurrence-search.js";
import { Recent } from "./recent.js";

/** @import { DayRules, EventRules } from "./event.js" */
/** @import { GameOccurrence } from "./occurrence.js" */

/** @typedef {{from: bigint, until: bigint, underWay: GameOccurrence[]}} Interval Game time with no edge or midnight. */

const MAX_UNDER_WAY = 32;
/** A page that lists coming changes reads several times on each frame. */
const INTERVALS_KEPT = 32;
const DAYS_KEPT = 4;

export class Schedule {
  #rules;
  /** @type {Recent<Interval>} */
  #intervals = new Recent(INTERVALS_KEPT);
  /** @type {Recent<{day: bigint, occurrences: GameOccurrence[]}>} */
  #days = new Recent(DAYS_KEPT);
  #searchOfAll;
  /** @type {Map<string, OccurrenceSearch>} By each event's name, and by that in lower case. */
  #searches = new Map();

  /** @param {DayRules} rules */
  constructor(rules) {
    this.#rules = rules;
    this.#searchOfAll = new OccurrenceSearch(rules, rules.almanac.events);
    for (const event of rules.almanac.events) this.#addSearch(event);
  }

  /** @param {DayRules} rules */
  follows({ almanac, daylight }) {
    return almanac === this.#rules.almanac && `${Object.values(daylight)}` === `${Object.values(this.#rules.daylight)}`;
  }

  /**
   * Those that end first, in order of end and then of name.
   * @param {bigint} gameTime
   */
  underWayAt(gameTime) {
    return this.#intervalAt(gameTime).underWay;
  }

  /**
   * The first edge after `gameTime`, or the next midnight if that is sooner.
   * @param {bigint} gameTime
   */
  nextChange(gameTime) {
    return this.#intervalAt(gameTime).until;
  }

  /**
   * The first that start after `gameTime`, in order of start and then of name.
   * @param {bigint} gameTime
   * @param {string} name An event's, in any letter case. Empty: all.
   * @param {number} count
   */
  comingAfter(gameTime, name, count) {
    if (name === "") return this.#searchOfAll.after(gameTime, count);
    const search = this.#searches.get(name) ?? this.#searches.get(name.toLowerCase());
    return search?.after(gameTime, count) ?? [];
  }

  /** @param {EventRules} event */
  #addSearch(event) {
    const { name } = event.name;
    const search = new OccurrenceSearch(this.#rules, [event]);
    this.#searches.set(name, search);
    if (!this.#searches.has(name.toLowerCase())) this.#searches.set(name.toLowerCase(), search);
  }

  /** @param {bigint} gameTime */
  #intervalAt(gameTime) {
    const known = this.#intervals.find(({ from, until }) => from <= gameTime && gameTime < until);
    return known ?? this.#intervals.keep(this.#computeInterval(gameTime));
  }

  /**
   * @param {bigint} gameTime
   * @returns {Interval}
   */
  #computeInterval(gameTime) {
    const today = floorDivide(gameTime, DAY);
    let from = today * DAY;
    let until = from + DAY;
    const underWay = [];
    // None lasts past the day after its start.
    for (const occurrence of this.#startingOn(today - 1n).concat(this.#startingOn(today))) {
      const { start, end } = occurrence;
      if (gameTime < start) {
        until = min(until, start);
      } else if (gameTime < end) {
        from = max(from, start);
        until = min(until, end);
        underWay.push(occurrence);
      } else {
        from = max(from, end);
      }
    }
    return { from, until, underWay: underWay.sort(byEnd).slice(0, MAX_UNDER_WAY) };
  }

  /** @param {bigint} day */
  #startingOn(day) {
    const known = this.#days.find((kept) => kept.day === day);
    if (known) return known.occurrences;
    const occurrences = occurrencesOn(this.#rules, this.#rules.almanac.events, day);
    this.#days.keep({ day, occurrences });
    return occurrences;
  }
}
