// A monotonic clock that goes on while the device sleeps. `performance.now()` does not on most systems, so when the
// wall clock leaps ahead of it, that is taken for sleep.

import { fromMilliseconds, SECOND } from "./nanos.js";

/** A smaller gap is more likely a correction of the wall clock. A round trip finds it either way. */
const SHORTEST_SLEEP = 2n * SECOND;

/**
 * @typedef {object} DeviceTime
 * @property {bigint} at Sleep included.
 * @property {bigint} assumedSleep The part that was inferred from the wall clock, and may be wrong. It only grows.
 */

export const monotonicTime = () => fromMilliseconds(performance.now());
export const wallTime = () => fromMilliseconds(Date.now());

export class DeviceClock {
  /** Called by the reading that finds a sleep. */
  onSleep = () => {};
  /** The wall clock minus the monotonic clock, at the last look. */
  #wallOffset;
  #slept = 0n;

  constructor(monotonic = monotonicTime(), wall = wallTime()) {
    this.#wallOffset = wall - monotonic;
  }

  /** @returns {DeviceTime} */
  now(monotonic = monotonicTime(), wall = wallTime()) {
    const gap = wall - monotonic - this.#wallOffset;
    this.#wallOffset = wall - monotonic;
    if (gap > SHORTEST_SLEEP) {
      this.#slept += gap;
      this.onSleep();
    }
    return { at: monotonic + this.#slept, assumedSleep: this.#slept };
  }
}
