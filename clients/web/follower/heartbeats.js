// Keeps server time from heartbeats alone, once round trips have shown how long they take to arrive.

import { fitLine, offsetOnLine } from "./drift.js";
import { MILLISECOND } from "./nanos.js";

/** @import { Line, Sample } from "./drift.js" */

/**
 * @typedef {object} TimeNews What a plan tells of server time, beside the plan before it.
 * @property {bigint} sent
 * @property {bigint} slewed How far the daemon has slewed its time between the two.
 * @property {boolean} isHeartbeat Whether they have the same revision.
 */

/** About half an hour of them. Over longer, a device's drift changes with its temperature. */
const MAX_KEPT = 64;
/** A plan that arrives within this of when it should is on time. */
const TOLERANCE = 25n * MILLISECOND;
/** After this many late heartbeats in a row, the path may have become slower, or our clock may have gained. */
const MAX_LATE = 10;

export class Heartbeats {
  #delay;
  /** The offset that each timely plan shows, had it taken only the delay. Oldest first. */
  #samples;
  /** @type {Line} */
  #line;
  #hasHadPlan = false;
  #lateInARow = 0;
  #isContradicted = false;

  /**
   * @param {Sample} estimate
   * @param {bigint} delay How long the quickest plans take to arrive.
   */
  constructor(estimate, delay) {
    this.#delay = delay;
    this.#samples = [estimate];
    this.#line = { ...estimate, drift: 0 };
  }

  /** Whether only round trips can tell a change of the path from one of the clock. */
  get areInDoubt() {
    return this.#isContradicted || this.#lateInARow >= MAX_LATE;
  }

  /**
   * @param {TimeNews} news
   * @param {bigint} now
   */
  add({ sent, slewed, isHeartbeat }, now) {
    this.#followSlew(slewed);
    const offset = sent + this.#delay - now;
    const lateness = this.offsetAt(now) - offset;
    if (lateness > TOLERANCE) {
      // The news of a command goes to all at once and so is often late, which says nothing about the path.
      if (isHeartbeat) this.#lateInARow += 1;
      return;
    }
    this.#lateInARow = 0;
    if (lateness < -TOLERANCE) this.#isContradicted = true;
    if (this.#samples.length === MAX_KEPT) this.#samples.shift();
    this.#samples.push({ at: now, offset });
    this.#line = fitLine(this.#samples);
  }

  /** @param {bigint} now */
  offsetAt(now) {
    return offsetOnLine(this.#line, now);
  }

  /** @param {bigint} slewed */
  #followSlew(slewed) {
    if (!this.#hasHadPlan) {
      this.#hasHadPlan = true;
      // The round trips may have seen any part of the slew before the first plan, so only new ones can tell.
      if (slewed > TOLERANCE || slewed < -TOLERANCE) this.#isContradicted = true;
      return;
    }
    if (slewed === 0n) return;
    this.#samples = this.#samples.map(({ at, offset }) => ({ at, offset: offset + slewed }));
    this.#line = fitLine(this.#samples);
  }
}
