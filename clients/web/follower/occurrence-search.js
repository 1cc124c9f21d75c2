// The search for coming occurrences. It goes on from where it last stopped, so a frame seldom looks at a new day.

import { occurrencesOn } from "./event.js";
import { DAY, floorDivide, max } from "./nanos.js";
import { byStart } from "./occurrence.js";

/** @import { DayRules, EventRules } from "./event.js" */
/** @import { GameOccurrence } from "./occurrence.js" */

/** After today. The daemon searches as far. */
const DAYS_SEARCHED = 10_000n;

export class OccurrenceSearch {
  #rules;
  #events;
  /** @type {GameOccurrence[]} All that start after `#after` and before `#nextDay`, in order of start. */
  #found = [];
  #after = -1n;
  #nextDay = 0n;

  /**
   * @param {DayRules} rules
   * @param {EventRules[]} events
   */
  constructor(rules, events) {
    this.#rules = rules;
    this.#events = events;
  }

  /**
   * The first that start after `gameTime`, in order of start and then of name.
   * @param {bigint} gameTime
   * @param {number} count
   */
  after(gameTime, count) {
    const today = floorDivide(gameTime, DAY);
    if (gameTime < this.#after || today > this.#nextDay) this.#restartOn(today);
    // On an earlier day, some that were found would lie past the end of the search.
    this.#after = max(this.#after, today * DAY - 1n);
    this.#dropStarted(gameTime);
    while (this.#found.length < count && this.#nextDay <= today + DAYS_SEARCHED) {
      this.#found.push(...occurrencesOn(this.#rules, this.#events, this.#nextDay).sort(byStart));
      this.#nextDay += 1n;
      this.#dropStarted(gameTime);
    }
    return this.#found.slice(0, count);
  }

  /** @param {bigint} day */
  #restartOn(day) {
    this.#found = [];
    this.#after = day * DAY - 1n;
    this.#nextDay = day;
  }

  /** @param {bigint} gameTime */
  #dropStarted(gameTime) {
    while (this.#found.length > 0 && this.#found[0].start <= gameTime) {
      this.#after = this.#found[0].start;
      this.#found.shift();
    }
  }
}
