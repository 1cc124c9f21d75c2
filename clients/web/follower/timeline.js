// Game time as a function of server time.

import { ceilDivide, floorDivide, min } from "./nanos.js";

/**
 * @typedef {object} Leg A straight line through an anchor.
 * @property {bigint | undefined} start The first leg has none.
 * @property {bigint} anchor
 * @property {bigint} gameAtAnchor
 * @property {bigint} numerator
 * @property {bigint} denominator
 */

export class Timeline {
  #legs;

  /** @param {Leg[]} legs One or more, in order of start. */
  constructor(legs) {
    this.#legs = legs;
  }

  /** @param {bigint} time */
  gameAt(time) {
    const { anchor, gameAtAnchor, numerator, denominator } = this.#legs[this.#indexAt(time)];
    return gameAtAnchor + floorDivide((time - anchor) * numerator, denominator);
  }

  /** @param {bigint} time */
  rateAt(time) {
    const { numerator, denominator } = this.#legs[this.#indexAt(time)];
    return Number(numerator) / Number(denominator);
  }

  /**
   * The first instant after `time` at which the leg ends or game time has reached `goal`, which lies ahead.
   * @param {bigint} time
   * @param {bigint} goal
   */
  nextStop(time, goal) {
    const index = this.#indexAt(time);
    const { anchor, gameAtAnchor, numerator, denominator } = this.#legs[index];
    const end = this.#legs.at(index + 1)?.start;
    if (numerator === 0n) return end;
    const reached = anchor + ceilDivide((goal - gameAtAnchor) * denominator, numerator);
    return min(reached, end ?? reached);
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
