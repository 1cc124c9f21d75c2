// Game time as a function of server time.

import { min, SECOND } from "./nanos.js";

/** @import { Pace, SteadyRate } from "./rates.js" */

/**
 * @typedef {object} Leg Game time that runs at one rate or pace, through an anchor.
 * @property {bigint | undefined} start The first leg has none.
 * @property {bigint} anchor
 * @property {bigint} gameAtAnchor
 * @property {SteadyRate | Pace | undefined} rate Undefined: time stands still.
 */

/** The end of the year 9999. The daemon names no later time. */
const END_OF_TIME = 253_402_300_800n * SECOND;

export class Timeline {
  #legs;

  /** @param {Leg[]} legs One or more, in order of start. */
  constructor(legs) {
    this.#legs = legs;
  }

  /** @param {bigint} time */
  gameAt(time) {
    const { anchor, gameAtAnchor, rate } = this.#legs[this.#indexAt(time)];
    return rate?.gameAfter(gameAtAnchor, time - anchor) ?? gameAtAnchor;
  }

  /** @param {bigint} time */
  rateAt(time) {
    return this.#legs[this.#indexAt(time)].rate?.at(this.gameAt(time)) ?? 0;
  }

  /**
   * The next game time at which the leg in force at `time` changes its rate, if it has a pace.
   * @param {bigint} time
   */
  nextStretch(time) {
    return this.#legs[this.#indexAt(time)].rate?.nextStart(this.gameAt(time));
  }

  /**
   * The first instant after `time` at which the leg ends or game time has reached `goal`, which lies ahead.
   * Undefined if that is never, or after the year 9999.
   * @param {bigint} time
   * @param {bigint} goal
   */
  nextStop(time, goal) {
    const index = this.#indexAt(time);
    const { anchor, gameAtAnchor, rate } = this.#legs[index];
    const end = this.#legs.at(index + 1)?.start ?? END_OF_TIME;
    const stop = rate ? min(end, anchor + rate.realBetween(gameAtAnchor, goal)) : end;
    return stop < END_OF_TIME ? stop : undefined;
  }

  /**
   * The first instant from `time` on at which game time has reached `goal`. Undefined as for `nextStop`.
   * @param {bigint} time
   * @param {bigint} goal
   */
  reaches(time, goal) {
    /** @type {bigint | undefined} */
    let stop = time;
    while (stop !== undefined && this.gameAt(stop) < goal) stop = this.nextStop(stop, goal);
    return stop;
  }

  /**
   * The first instant of all at which game time has reached `goal`, which may be in the past. Undefined as for
   * `nextStop`, and if the first leg stands at or past it.
   * @param {bigint} goal
   */
  firstReaches(goal) {
    const [{ anchor, gameAtAnchor, rate }] = this.#legs;
    const end = this.#legs.at(1)?.start ?? END_OF_TIME;
    if (!rate && gameAtAnchor >= goal) return undefined;
    const stop = rate ? min(end, anchor + rate.realBetween(gameAtAnchor, goal)) : end;
    return stop < END_OF_TIME ? this.reaches(stop, goal) : undefined;
  }

  /** @param {Timeline} other */
  equals(other) {
    const describe = (/** @type {Leg[]} */ legs) => legs.flatMap(Object.values).join();
    return describe(this.#legs) === describe(other.#legs);
  }

  /** @param {bigint} time */
  #indexAt(time) {
    return this.#legs.findLastIndex(({ start }) => start === undefined || start <= time);
  }
}
