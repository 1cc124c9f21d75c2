// An event on one game day.

import { toChangeTime } from "./nanos.js";

/** @import { Named, Occurrence } from "./index.js" */
/** @import { Timeline } from "./timeline.js" */

/** An occurrence in game time, which no command changes. */
export class GameOccurrence {
  /** @type {{timeline: Timeline, occurrence: Occurrence} | undefined} */
  #lastConverted;

  /**
   * @param {Named} event
   * @param {bigint} day That of the start.
   * @param {bigint} start
   * @param {bigint} end
   */
  constructor(event, day, start, end) {
    this.event = event;
    this.day = day;
    this.start = start;
    this.end = end;
  }

  /**
   * It is frozen, because all clocks of one plan share it.
   * @param {Timeline} timeline
   */
  inServerTime(timeline) {
    if (this.#lastConverted?.timeline !== timeline) {
      const occurrence = Object.freeze({
        id: `${this.event.name}/${this.day}`,
        event: this.event,
        startTime: toChangeTime(timeline.firstReaches(this.start)),
        endTime: toChangeTime(timeline.firstReaches(this.end)),
      });
      this.#lastConverted = { timeline, occurrence };
    }
    return this.#lastConverted.occurrence;
  }
}

/** @type {(a: GameOccurrence, b: GameOccurrence) => number} */
export const byStart = (a, b) => Number(a.start - b.start) || a.event.number - b.event.number;

/** @type {(a: GameOccurrence, b: GameOccurrence) => number} */
export const byEnd = (a, b) => Number(a.end - b.end) || a.event.number - b.event.number;
