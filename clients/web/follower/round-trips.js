// Measures server time by a series of round trips.

import { middleOf, narrow, widthOf } from "./bounds.js";
import { Heartbeats } from "./heartbeats.js";
import { MILLISECOND, min, SECOND } from "./nanos.js";

/** @import { Bounds } from "./bounds.js" */

/** A series ends when half of the last this many were quick. */
export const SERIES_LENGTH = 12;
export const SHORTEST_GAP = SECOND;
const LONGEST_GAP = 30n * SECOND;
/**
 * One that takes this much longer than the bounds are wide has met congestion. The bounds may then be lopsided, so the
 * series goes on, and each such one doubles the gap.
 */
const MAX_JITTER = 50n * MILLISECOND;

export class RoundTrips {
  /** How long the next can wait. */
  gap = SHORTEST_GAP;
  #bounds;
  /** How long the latest took, oldest first. */
  #durations;
  #earlierOffset;

  /**
   * @param {Bounds} first
   * @param {bigint} [earlierOffset] The estimate from before. It is likely better than that of the first few round trips.
   */
  constructor(first, earlierOffset) {
    this.#bounds = first;
    this.#durations = [widthOf(first)];
    this.#earlierOffset = earlierOffset;
  }

  get offset() {
    const earlier = this.#earlierOffset;
    const { least, most } = this.#bounds;
    const isEarlierPossible = earlier !== undefined && least <= earlier && earlier <= most;
    return isEarlierPossible ? earlier : middleOf(this.#bounds);
  }

  /**
   * Returns false, and changes nothing, if it contradicts the others.
   * @param {Bounds} fresh
   */
  add(fresh) {
    const bounds = narrow(this.#bounds, fresh);
    if (!bounds) return false;
    this.#bounds = bounds;
    const duration = widthOf(fresh);
    this.gap = this.#isQuick(duration) ? SHORTEST_GAP : min(LONGEST_GAP, this.gap * 2n);
    this.#durations.push(duration);
    if (this.#durations.length > SERIES_LENGTH) {
      this.#durations.shift();
      this.#earlierOffset = undefined;
    }
    return true;
  }

  /**
   * Takes in a plan. Returns false, and changes nothing, if it contradicts the round trips.
   * @param {bigint} sent The server time at which the daemon sent it.
   * @param {bigint} now
   */
  raiseTo(sent, now) {
    const bounds = narrow(this.#bounds, { at: now, least: sent - now });
    if (!bounds) return false;
    this.#bounds = bounds;
    return true;
  }

  /** What goes on from here. Undefined until the series is over. */
  finished() {
    const quick = this.#durations.filter((duration) => this.#isQuick(duration));
    if (this.#durations.length < SERIES_LENGTH || quick.length < SERIES_LENGTH / 2) return undefined;
    const estimate = { at: this.#bounds.at, offset: middleOf(this.#bounds) };
    return new Heartbeats(estimate, widthOf(this.#bounds) / 2n);
  }

  /** @param {bigint} duration */
  #isQuick(duration) {
    return duration - widthOf(this.#bounds) <= MAX_JITTER;
  }
}
