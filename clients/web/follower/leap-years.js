// Which years are leap years, and how many come before a year.

import { ceilDivide } from "./nanos.js";

export class LeapYears {
  #rules;
  /**
   * A weight for each divisor. Those of a leap year's divisors add up to 1, and those of any other year's to 0.
   * @type {Map<bigint, bigint>}
   */
  #weights = new Map();

  /** @param {bigint[]} rules The last that divides a year decides. A negative one says that it is no leap year. */
  constructor(rules) {
    this.#rules = rules;
    /** The pattern repeats after this many years. */
    this.period = periodOf(rules);
    for (const rule of rules) {
      // In the years that it divides, a rule cancels all earlier ones.
      for (const [divisor, weight] of [...this.#weights]) this.#addWeight(leastCommonMultiple(divisor, rule), -weight);
      if (rule > 0n) this.#addWeight(rule, 1n);
    }
  }

  /** @param {bigint} year */
  has(year) {
    const decidingRule = this.#rules.findLast((rule) => year % rule === 0n);
    return decidingRule !== undefined && decidingRule > 0n;
  }

  /**
   * From year 0 up to `year`, which is left out. Before year 0 the count is negative.
   * @param {bigint} year
   */
  countBefore(year) {
    let count = 0n;
    for (const [divisor, weight] of this.#weights) count += weight * ceilDivide(year, divisor);
    return count;
  }

  /**
   * @param {bigint} divisor
   * @param {bigint} weight
   */
  #addWeight(divisor, weight) {
    const sum = (this.#weights.get(divisor) ?? 0n) + weight;
    if (sum === 0n) this.#weights.delete(divisor);
    else this.#weights.set(divisor, sum);
  }
}

/** @type {(rules: bigint[]) => bigint} */
export const periodOf = (rules) => rules.reduce(leastCommonMultiple, 1n);

/** @type {(a: bigint, b: bigint) => bigint} */
function leastCommonMultiple(a, b) {
  const multiple = (a * b) / greatestCommonDivisor(a, b);
  return multiple < 0n ? -multiple : multiple;
}

/** @type {(a: bigint, b: bigint) => bigint} */
function greatestCommonDivisor(a, b) {
  return b === 0n ? a : greatestCommonDivisor(b, a % b);
}
