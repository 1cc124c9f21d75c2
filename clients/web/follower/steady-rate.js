// One rate all day, as an exact fraction. It has the methods of `Pace`, which documents them.

import { ceilDivide, floorDivide } from "./nanos.js";

export class SteadyRate {
  #numerator;
  #denominator;

  /**
   * @param {bigint} numerator Game time. Positive.
   * @param {bigint} denominator The real time in which that passes. Positive.
   */
  constructor(numerator, denominator) {
    this.#numerator = numerator;
    this.#denominator = denominator;
  }

  at() {
    return Number(this.#numerator) / Number(this.#denominator);
  }

  nextStart() {
    return undefined;
  }

  /**
   * @param {bigint} start
   * @param {bigint} real
   */
  gameAfter(start, real) {
    return start + floorDivide(real * this.#numerator, this.#denominator);
  }

  /**
   * @param {bigint} start
   * @param {bigint} goal
   */
  realBetween(start, goal) {
    return ceilDivide((goal - start) * this.#denominator, this.#numerator);
  }

  toString() {
    return `${this.#numerator}/${this.#denominator}`;
  }
}
