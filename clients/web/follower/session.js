// The follower's work in the background: subscribing, measuring and reconnecting.

import { isPageHidden, jittered, onVisibilityChange, pageLocation, Sleeper } from "./device.js";
import { SERIES_LENGTH, SHORTEST_GAP } from "./measurement.js";
import { PlanReader, readTime } from "./messages.js";
import { toMilliseconds } from "./nanos.js";
import { explainFailedCall, getJson, readPlanStream, StatusError } from "./transport.js";

/** @import { DeviceClock } from "./device.js" */
/** @import { Connection } from "./index.js" */
/** @import { Tracker } from "./tracker.js" */
/** @import { Address, Subject } from "./transport.js" */

const FIRST_BACKOFF_MS = 200;
const LONGEST_BACKOFF_MS = 5000;

const RETRY_MS = 5000;

export class Session {
  /** @type {Connection} */
  connection = { state: "connecting", address: "", reason: "" };

  #tracker;
  #clock;
  #subject;
  #onChange;
  #caller;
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
    this.#caller = new RoundTripCaller(tracker, clock);
    // A sleep can show only in a reading of the clock, and that reading finds it. So no timer has to look for one.
    clock.onSleep = () => this.#caller.wake();
    onVisibilityChange(() => {
      this.#sleeper.wake();
      this.#caller.wake();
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
        if (this.connection.state === "refused") this.#tracker.takeRefusal();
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
    await this.#caller.call(address.url, this.#stop.signal);
    const measuring = new AbortController();
    this.#caller.keepCalling(address.url, measuring.signal);
    try {
      await this.#readPlans(address);
    } finally {
      measuring.abort();
    }
  }

  /** @param {Address} address */
  #readPlans(address) {
    const reader = new PlanReader();
    return readPlanStream(address.url, this.#subject, this.#stop.signal, (message) => {
      const news = reader.take(message);
      // A chunk that was on its way may still come after the stop.
      if (!news || this.#stop.signal.aborted) return;
      this.#tracker.takePlan(news.plan, news.time, this.#clock.now());
      if (this.connection.state !== "connected") {
        this.connection = { state: "connected", address: address.name, reason: "" };
      }
      this.#caller.wake();
      this.#onChange();
    });
  }
}

/** @type {(error: Error, address: Address) => Connection} */
function connectionAfter(error, { name, url }) {
  if (error instanceof StatusError) {
    const { isRefusal, message, code } = error;
    return { state: isRefusal ? "refused" : "disconnected", address: name, reason: message, code };
  }
  return { state: "disconnected", address: name, reason: describeFailure(error, url) };
}

/** @type {(error: Error, url: URL) => string} */
function describeFailure(error, url) {
  if (error instanceof TypeError && pageLocation && pageLocation.origin !== url.origin) {
    return explainFailedCall(url, new URL(pageLocation.href));
  }
  // Node says only "fetch failed", and has the rest in the cause.
  return error.cause instanceof Error ? error.cause.message : error.message;
}

class RoundTripCaller {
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
