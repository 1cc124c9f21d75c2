// The handle that a UI reads. index.d.ts documents it.

import { DeviceClock, wallTime } from "./device-clock.js";
import { EASE_DURATION } from "./display.js";
import { fromMilliseconds, toMilliseconds } from "./nanos.js";
import { daylightOn } from "./plan.js";
import { Session } from "./session.js";
import { Tracker } from "./tracker.js";

/** @import { Clock, ComingOptions, Follower as PublicFollower, FollowOptions } from "./index.js" */

/** At most twenty changes a second are announced. */
const SHORTEST_GAP_MS = 50;
/** A timer stands still while the device sleeps, so a long wait is cut into short ones. */
const LONGEST_WAIT_MS = 1000;
/** As in the daemon's `ListOccurrences`. */
const DEFAULT_OCCURRENCES = 24;
const MAX_OCCURRENCES = 1500;

/** @type {typeof import("./index.js").follow} */
export const follow = (options) => new Follower(options);

/** @implements {PublicFollower} */
class Follower {
  #deviceClock = new DeviceClock();
  #tracker = new Tracker(wallTime(), this.#deviceClock.now());
  #session;
  /** @type {Set<(clock: Clock) => void>} */
  #listeners = new Set();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /** @param {FollowOptions} options */
  constructor({ addresses, world = "", locales = [] }) {
    if (!Array.isArray(addresses) || addresses.length === 0) throw new TypeError("want a list of at least one address");
    if (!Array.isArray(locales)) throw new TypeError('want a list of locales, such as ["vi", "en"]');
    this.#session = new Session(this.#tracker, this.#deviceClock, { world, locales }, () => this.#announce());
    this.#session.run(addresses.map(parseAddress));
  }

  get connection() {
    return this.#session.connection;
  }

  get daylight() {
    return this.daylightOn(this.now().day);
  }

  /** @param {number} day */
  daylightOn(day) {
    return daylightOn(this.#tracker.plan, BigInt(day));
  }

  get branchNames() {
    return this.#tracker.plan.labels.branchNames;
  }

  get cycles() {
    return this.#tracker.plan.almanac.cycles.map(({ name, phases }) => ({ cycle: name, phases }));
  }

  now() {
    return this.#tracker.clock(this.#deviceClock.now());
  }

  /** @param {number} serverTime */
  at(serverTime) {
    return this.#tracker.clockAt(fromMilliseconds(serverTime), this.#deviceClock.now());
  }

  /** @param {string} [event] */
  nextOccurrence(event) {
    return this.comingOccurrences({ event, count: 1 }).at(0);
  }

  /** @param {ComingOptions} [options] */
  comingOccurrences({ event = "", count = DEFAULT_OCCURRENCES } = {}) {
    if (!Number.isInteger(count) || count < 0 || count > MAX_OCCURRENCES) {
      throw new RangeError(`the count is ${count}: want a whole number from 0 to ${MAX_OCCURRENCES}`);
    }
    return this.#tracker.comingOccurrences(event, count, this.#deviceClock.now());
  }

  /** @param {number | undefined} serverTime */
  timeUntil(serverTime) {
    return this.#tracker.timeUntil(serverTime, this.#deviceClock.now());
  }

  /** @param {(clock: Clock) => void} listener */
  subscribe(listener) {
    this.#listeners.add(listener);
    if (this.#listeners.size === 1) this.#waitForChange(this.now());
    return () => this.#listeners.delete(listener);
  }

  close() {
    this.#session.stop();
    this.#listeners.clear();
    clearTimeout(this.#timer);
  }

  #announce() {
    const clock = this.now();
    this.#waitForChange(clock);
    // Each runs by itself, so that one that throws stops neither the others nor the session.
    for (const listener of this.#listeners) queueMicrotask(() => listener(clock));
  }

  /**
   * @param {Clock} announced What the listeners know.
   * @param {Clock} [now]
   * @param {number} [longestWaitMs] At first, only until a new plan has been eased in.
   */
  #waitForChange(announced, now = announced, longestWaitMs = toMilliseconds(EASE_DURATION)) {
    clearTimeout(this.#timer);
    if (this.#listeners.size === 0) return;
    const untilChange = (now.nextChangeTime ?? Infinity) - now.serverTime;
    const waitMs = Math.min(Math.max(untilChange, SHORTEST_GAP_MS), longestWaitMs);
    this.#timer = setTimeout(() => {
      const later = this.now();
      if (hasChanged(announced, later)) this.#announce();
      else this.#waitForChange(announced, later, LONGEST_WAIT_MS);
    }, waitMs);
  }
}

/** @type {(before: Clock, after: Clock) => boolean} */
function hasChanged(before, after) {
  // Only `nextChangeTime` shows an edge of an occurrence that is not among the clock's 32.
  const fields = /** @type {const} */ (["text", "day", "hour", "period", "timeScale", "jumpId", "nextChangeTime"]);
  const hasNewPhase = after.cycles.some(({ phase }, index) => phase.number !== before.cycles[index]?.phase.number);
  const hasOtherEvents = eventIdsOf(before) !== eventIdsOf(after);
  return hasNewPhase || hasOtherEvents || fields.some((field) => before[field] !== after[field]);
}

/** @type {(clock: Clock) => string} */
const eventIdsOf = ({ events }) => JSON.stringify(events.map(({ id }) => id));

/** @param {string} name */
function parseAddress(name) {
  const refusal = new TypeError(`the address is "${name}": want HOST:PORT, or an http:// or https:// URL`);
  let url;
  try {
    url = new URL(name.includes("://") ? name : `http://${name}`);
  } catch {
    throw refusal;
  }
  if (!["http:", "https:"].includes(url.protocol)) throw refusal;
  // Routes are relative to it, so that it may have a proxy's prefix.
  if (!url.pathname.endsWith("/")) url.pathname += "/";
  return { name, url };
}
