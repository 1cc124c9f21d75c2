// A follower's estimate of server time: first from a series of round trips, and then from heartbeats with no call.

import { Heartbeats } from "./heartbeats.js";
import { RoundTrips } from "./round-trips.js";

/** @import { Bounds } from "./bounds.js" */
/** @import { TimeNews } from "./heartbeats.js" */

export class Measurement {
  /** It holds only under this id. */
  stepId;
  /** @type {RoundTrips | Heartbeats} */
  #source;

  /**
   * @param {string} stepId
   * @param {Bounds} firstRoundTrip
   */
  constructor(stepId, firstRoundTrip) {
    this.stepId = stepId;
    this.#source = new RoundTrips(firstRoundTrip);
  }

  /** How long the next round trip can wait after the last. Undefined if none is needed. */
  get roundTripGap() {
    if (this.#source instanceof RoundTrips) return this.#source.gap;
    return this.#source.areInDoubt ? 0n : undefined;
  }

  /**
   * One that was not part of a series begins another, since it may have come over a new connection.
   * @param {Bounds} fresh
   */
  addRoundTrip(fresh) {
    const source = this.#source;
    if (source instanceof Heartbeats) {
      this.#source = new RoundTrips(fresh, source.offsetAt(fresh.at));
      return;
    }
    const agrees = source.add(fresh);
    if (agrees) this.#source = source.finished() ?? source;
    else this.#source = new RoundTrips(fresh);
  }

  /**
   * Returns false if the plan contradicts it. Otherwise the estimate is no earlier than the plan, so that it does not
   * lie just before a command that the plan tells of.
   * @param {TimeNews} news
   * @param {bigint} now
   */
  addPlan(news, now) {
    if (this.#source instanceof RoundTrips) return this.#source.raiseTo(news.sent, now);
    this.#source.add(news, now);
    return true;
  }

  /**
   * The estimate of server time minus the device's clock.
   * @param {bigint} now
   */
  offsetAt(now) {
    return this.#source instanceof RoundTrips ? this.#source.offset : this.#source.offsetAt(now);
  }
}
