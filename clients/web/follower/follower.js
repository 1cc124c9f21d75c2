// The handle that a UI reads.

import { DeviceClock, wallTime } from "./device-clock.js";
import { EASE_DURATION } from "./display.js";
import { fromMilliseconds, toMilliseconds } from "./nanos.js";
import { daylightOn } from "./plan.js";
import { Session } from "./session.js";
import { Tracker } from "./tracker.js";

/** @import { Clock } from "./clock.js" */

/**
 * @typedef {object} Options
 * @property {string[]} addresses Each is `HOST:PORT` or a URL of a daemon's public port. They are tried in turn.
 * @property {string} [world] Unset: "default".
 * @property {string[]} [locales] Language tags, best first. Unset: the browser's languages.
 */

/** At most twenty changes a second are announced. */
const SHORTEST_GAP_MS = 50;
/** A timer stands still while the device sleeps, so a long wait is cut into short ones. */
const LONGEST_WAIT_MS = 1000;
/** As in the daemon's `ListOccurrences`. */
const DEFAULT_OCCURRENCES = 24;
const MAX_OCCURRENCES = 1500;

/**
 * Starts following in the background, and returns at once.
 * @param {Options} options
 * @throws {TypeError} If there is no address, or one is malformed.
 */
export function follow(options) {
  return new Follower(options);
}

/** Follows one world in one list of locales, until it is closed. */
export class Follower {
  #deviceClock = new DeviceClock();
  #tracker = new Tracker(wallTime(), this.#deviceClock.now());
  #session;
  /** @type {Set<(clock: Clock) => void>} */
  #listeners = new Set();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /** @param {Options} options */
  constructor({ addresses, world = "", locales = [] }) {
    if (!Array.isArray(addresses) || addresses.length === 0) throw new TypeError("want a list of at least one address");
    if (!Array.isArray(locales)) throw new TypeError('want a list of locales, such as ["vi", "en"]');
    this.#session = new Session(this.#tracker, this.#deviceClock, { world, locales }, () => this.#announce());
    this.#session.run(addresses.map(parseAddress));
  }

  get connection() {
    return this.#session.connection;
  }

  /** When the light changes today, in game minutes since midnight. */
  get daylight() {
    return this.daylightOn(this.now().day);
  }

  /**
   * When the light changes on any game day. Only seasons make days differ.
   * @param {number} day As in a clock.
   */
  daylightOn(day) {
    return daylightOn(this.#tracker.plan, BigInt(day));
  }

  /** The localized names of all twelve double-hours. */
  get branchNames() {
    return this.#tracker.plan.labels.branchNames;
  }

  /** All phases of each cycle, in the order of a clock's `cycles`. */
  get cycles() {
    return this.#tracker.plan.almanac.cycles.map(({ name, phases }) => ({ cycle: name, phases }));
  }

  /** The clock at this instant, with no I/O. Before the first contact it is the default clock. */
  now() {
    return this.#tracker.clock(this.#deviceClock.now());
  }

  /**
   * The clock at any server time, if nothing is changed by then.
   * @param {number} serverTime In Unix milliseconds.
   */
  at(serverTime) {
    return this.#tracker.clockAt(fromMilliseconds(serverTime), this.#deviceClock.now());
  }

  /**
   * The occurrence that starts next. Undefined if none does within 10,000 game days, or there is no such event.
   * @param {string} [event] An event's name, in any letter case. Unset: any event.
   */
  nextOccurrence(event) {
    return this.comingOccurrences({ event, count: 1 }).at(0);
  }

  /**
   * The occurrences that have not started yet, in order of start and then of name, within 10,000 game days.
   * @param {object} [options]
   * @param {string} [options.event] An event's name, in any letter case. Unset: all.
   * @param {number} [options.count] At most 1500. Unset: 24.
   * @throws {RangeError} If the count is out of range.
   */
  comingOccurrences({ event = "", count = DEFAULT_OCCURRENCES } = {}) {
    if (!Number.isInteger(count) || count < 0 || count > MAX_OCCURRENCES) {
      throw new RangeError(`the count is ${count}: want a whole number from 0 to ${MAX_OCCURRENCES}`);
    }
    return this.#tracker.comingOccurrences(event, count, this.#deviceClock.now());
  }

  /**
   * The real milliseconds until a server time, such as an occurrence's start or end, or 0 if that has passed.
   * @param {number | undefined} serverTime In Unix milliseconds. Undefined gives undefined.
   */
  timeUntil(serverTime) {
    return this.#tracker.timeUntil(serverTime, this.#deviceClock.now());
  }

  /**
   * Calls `listener` at each change of the clock or the connection, and at each heartbeat.
   * @param {(clock: Clock) => void} listener
   * @returns {() => void} Ends the calls.
   */
  subscribe(listener) {
    this.#listeners.add(listener);
    if (this.#listeners.size === 1) this.#waitForChange(this.now());
    return () => this.#listeners.delete(listener);
  }

  /** Closes the connection, and drops the listeners. The clock can still be read. */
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
