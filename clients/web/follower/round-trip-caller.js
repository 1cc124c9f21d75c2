// Makes the round trips that the tracker needs, when they are due. At rest it makes no call and sets no timer.

import { SERIES_LENGTH, SHORTEST_GAP } from "./measurement.js";
import { toMilliseconds } from "./nanos.js";
import { isPageHidden } from "./page.js";
import { readTime } from "./read-fields.js";
import { jittered, Sleeper } from "./timers.js";
import { getJson } from "./transport.js";

/** @import { DeviceClock } from "./device-clock.js" */
/** @import { Tracker } from "./tracker.js" */

const RETRY_MS = 5000;

export class RoundTripCaller {
  #tracker;
  #clock;
  #sleeper = new Sleeper();

  /**
   * @param {Tracker} tracker
   * @param {DeviceClock} clock
   */
  constructor(tracker, clock) {
    this.#tracker = tracker;
    this.#clock = clock;
  }

  /**
   * @param {URL} daemon
   * @param {AbortSignal} signal
   */
  async call(daemon, signal) {
    const sent = this.#clock.now();
    const { serverTime, stepId } = await getJson(new URL("v1/time", daemon), signal);
    const received = this.#clock.now();
    // A call that spans a sleep cannot show whether that was real. Taken, it would pass for the call that does.
    if (received.assumedSleep !== sent.assumedSleep) return;
    this.#tracker.takeRoundTrip({ sent: sent.at, serverTime: readTime(serverTime), stepId }, received);
  }

  /**
   * It ends only at the signal.
   * @param {URL} daemon
   * @param {AbortSignal} signal
   */
  async keepCalling(daemon, signal) {
    while (!signal.aborted) {
      try {
        await this.#hurryWhileHidden(daemon, signal);
        await this.#untilDue(signal);
        await this.call(daemon, signal);
      } catch {
        // The stream's own silence shows whether the daemon is gone. A browser may only have no connection to spare.
        await this.#untilRetry(signal);
      }
    }
  }

  /** Makes it look again whether a round trip is due. */
  wake() {
    this.#sleeper.wake();
  }

  get #gap() {
    return this.#tracker.roundTripGap(this.#clock.now());
  }

  /**
   * With one round trip at each heartbeat, a hidden page's series would take six minutes. So it makes them back to back
   * while they are quick. The count ends a series that keeps starting afresh.
   * @param {URL} daemon
   * @param {AbortSignal} signal
   */
  async #hurryWhileHidden(daemon, signal) {
    for (let count = 0; count < SERIES_LENGTH; count++) {
      if (!isPageHidden() || this.#gap !== SHORTEST_GAP) return;
      await this.call(daemon, signal);
    }
  }

  /** @param {AbortSignal} signal */
  async #untilDue(signal) {
    const gap = this.#gap;
    const waitMs = gap === undefined ? Infinity : jittered(toMilliseconds(gap));
    const due = performance.now() + waitMs;
    while (!signal.aborted && this.#gap !== 0n && performance.now() < due) await this.#sleepUntil(due, signal);
  }

  /** @param {AbortSignal} signal */
  async #untilRetry(signal) {
    const due = performance.now() + jittered(RETRY_MS);
    while (!signal.aborted && performance.now() < due) await this.#sleepUntil(due, signal);
  }

  /**
   * A hidden page sets no timer for this. It goes on at the next plan, since that wakes the page anyway.
   * @param {number} due
   * @param {AbortSignal} signal
   */
  #sleepUntil(due, signal) {
    return this.#sleeper.sleep(isPageHidden() ? Infinity : due - performance.now(), signal);
  }
}
