// The follower's work in the background: subscribing, measuring and reconnecting.

import { getJson, HttpError, Refusal } from "./http.js";
import { toMilliseconds } from "./nanos.js";
import { isPageHidden, onVisibilityChange, pageLocation } from "./page.js";
import { readPlanStream } from "./plan-stream.js";
import { readTime } from "./read-fields.js";
import { PlanReader } from "./read-plan.js";
import { Sleeper } from "./timers.js";

/** @import { Address } from "./address.js" */
/** @import { DeviceClock } from "./device-clock.js" */
/** @import { Connection } from "./index.js" */
/** @import { Subject } from "./plan-stream.js" */
/** @import { Tracker } from "./tracker.js" */

const FIRST_BACKOFF_MS = 200;
const LONGEST_BACKOFF_MS = 5000;
/** Nothing tells us that the device has slept, so we look this often whether a round trip is due. */
const CHECK_INTERVAL_MS = 1000;

class DaemonTooOld extends Error {}

export class Session {
  /** @type {Connection} */
  connection = { state: "connecting", address: "", reason: "" };

  #tracker;
  #clock;
  #subject;
  #onChange;
  #stop = new AbortController();
  #sleeper = new Sleeper();

  /**
   * @param {Tracker} tracker
   * @param {DeviceClock} clock
   * @param {Subject} subject
   * @param {() => void} onChange Called after each plan, and each change of the connection or the page's visibility.
   */
  constructor(tracker, clock, subject, onChange) {
    this.#tracker = tracker;
    this.#clock = clock;
    this.#subject = subject;
    this.#onChange = onChange;
    onVisibilityChange(() => {
      this.#sleeper.wake();
      onChange();
    }, this.#stop.signal);
  }

  /**
   * Tries each address in turn, and backs off after each round in which all failed.
   * @param {Address[]} addresses
   */
  async run(addresses) {
    const { signal } = this.#stop;
    let backoffMs = FIRST_BACKOFF_MS;
    let failures = 0;
    for (let index = 0; !signal.aborted; index = (index + 1) % addresses.length) {
      const started = performance.now();
      const error = await this.#follow(addresses[index]).catch((error) => error);
      if (signal.aborted) return;
      const wasConnected = this.connection.state === "connected";
      // A daemon that accepts us and drops us at once must not be hammered.
      if (wasConnected && performance.now() - started > backoffMs) {
        backoffMs = FIRST_BACKOFF_MS;
        failures = 0;
      }
      failures += 1;
      const isRoundOver = failures % addresses.length === 0;
      if (wasConnected || isRoundOver) {
        this.connection = connectionAfter(error, addresses[index]);
        this.#onChange();
      }
      if (isRoundOver) {
        await this.#sleeper.sleep(jittered(backoffMs), signal);
        backoffMs = Math.min(LONGEST_BACKOFF_MS, backoffMs * 2);
      }
    }
  }

  stop() {
    this.#stop.abort();
    this.connection = { state: "disconnected", address: "", reason: "the follower was closed" };
  }

  /**
   * It ends only by throwing.
   * @param {Address} address
   */
  async #follow(address) {
    // Measured first, so that the first plan is shown at the right time.
    try {
      await this.#measure(address, this.#stop.signal);
    } catch (error) {
      if (!(await this.#isTooOld(address, error))) throw error;
      throw new DaemonTooOld("this daemon is too old to serve plans; upgrade it");
    }
    const measuring = new AbortController();
    this.#keepMeasuring(address, measuring.signal);
    try {
      await this.#readPlans(address);
    } finally {
      measuring.abort();
    }
  }

  /**
   * A daemon without plans answers 404, which a browser shows to another origin as a network error. So ask it for
   * a clock, which every release has, and which has had `cycles` for as long as there have been plans.
   * @param {Address} address
   * @param {unknown} error
   */
  async #isTooOld(address, error) {
    const mayLackTheRoute = error instanceof TypeError || (error instanceof HttpError && error.status === 404);
    if (!mayLackTheRoute) return false;
    try {
      const clock = await getJson(new URL("v1/clock", address.url), this.#stop.signal);
      return "text" in clock && !("cycles" in clock);
    } catch {
      return false;
    }
  }

  /** @param {Address} address */
  #readPlans(address) {
    const reader = new PlanReader();
    return readPlanStream(address.url, this.#subject, this.#stop.signal, (message) => {
      const news = reader.take(message);
      // A chunk that was on its way may still come after the stop.
      if (!news || this.#stop.signal.aborted) return;
      this.#tracker.takePlan(news.plan, news.sent, this.#clock.now());
      if (this.connection.state !== "connected") {
        this.connection = { state: "connected", address: address.name, reason: "" };
      }
      if (isPageHidden()) this.#sleeper.wake();
      this.#onChange();
    });
  }

  /**
   * @param {Address} address
   * @param {AbortSignal} signal
   */
  async #keepMeasuring(address, signal) {
    while (!signal.aborted) {
      await this.#untilRoundTripIsDue(signal);
      try {
        await this.#measure(address, signal);
      } catch {
        // The stream's own silence shows whether the daemon is gone. A browser may only have no connection to spare.
        await this.#pauseMeasuring(jittered(LONGEST_BACKOFF_MS), signal);
      }
    }
  }

  /** @param {AbortSignal} signal */
  async #untilRoundTripIsDue(signal) {
    const gap = () => this.#tracker.roundTripGap(this.#clock.now());
    const due = performance.now() + jittered(toMilliseconds(gap() ?? 0n));
    while (!signal.aborted && gap() !== undefined && performance.now() < due) {
      await this.#pauseMeasuring(Math.min(CHECK_INTERVAL_MS, due - performance.now()), signal);
    }
  }

  /**
   * A hidden page sets no timer for this. It goes on at the next plan, since that wakes the page anyway.
   * @param {number} milliseconds
   * @param {AbortSignal} signal
   */
  #pauseMeasuring(milliseconds, signal) {
    return this.#sleeper.sleep(isPageHidden() ? Infinity : milliseconds, signal);
  }

  /**
   * @param {Address} address
   * @param {AbortSignal} signal
   */
  async #measure(address, signal) {
    const sent = this.#clock.now().at;
    const { serverTime, stepId } = await getJson(new URL("v1/time", address.url), signal);
    this.#tracker.takeRoundTrip({ sent, serverTime: readTime(serverTime), stepId }, this.#clock.now());
  }
}

/** @type {(error: Error, address: Address) => Connection} */
function connectionAfter(error, { name, url }) {
  if (error instanceof DaemonTooOld) return { state: "daemonTooOld", address: name, reason: error.message };
  if (error instanceof Refusal) return { state: "refused", address: name, reason: error.message };
  return { state: "disconnected", address: name, reason: describeFailure(error, url) };
}

/** @type {(error: Error, url: URL) => string} */
function describeFailure(error, url) {
  // A browser does not tell a page which of the two it is.
  if (error instanceof TypeError && pageLocation && pageLocation.origin !== url.origin) {
    return `${url.href} does not answer, or its server.allowed_origins lacks "${pageLocation.origin}"`;
  }
  // Node says only "fetch failed", and has the rest in the cause.
  return error.cause instanceof Error ? error.cause.message : error.message;
}

/**
 * Between half and all of `longest`, so that UIs that lost the daemon together do not return together.
 * @param {number} longest
 */
function jittered(longest) {
  return longest * (0.5 + Math.random() / 2);
}
