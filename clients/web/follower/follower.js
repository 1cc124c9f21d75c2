// The handle that a UI reads, and the calls to its listeners. index.d.ts documents it.

import { daylightOn, findTime } from "./clock.js";
import { DeviceClock, isPageHidden, startTimer, wallTime } from "./device.js";
import { DAY, fromMilliseconds, MINUTE, toChangeTime, toMilliseconds } from "./nanos.js";
import { Session } from "./session.js";
import { EASE_DURATION, Tracker } from "./tracker.js";
import { parseAddress } from "./transport.js";

/** @import { Clock, ComingOptions, Connection, Follower as PublicFollower, FollowOptions } from "./index.js" */

/** As in the daemon's `ListOccurrences`. */
const DEFAULT_OCCURRENCES = 24;
const MAX_OCCURRENCES = 1500;

/** At most twenty changes a second are announced. */
const SHORTEST_GAP_MS = 50;
/** A timer stands still while the device sleeps, so a long wait is cut into short ones. */
const LONGEST_WAIT_MS = 1000;

/** @type {typeof import("./index.js").follow} */
export const follow = (options) => new Follower(options);

/** @implements {PublicFollower} */
class Follower {
  #deviceClock = new DeviceClock();
  #tracker = new Tracker(wallTime(), this.#deviceClock.now());
  #announcer = new Announcer(() => (this.#hasClock ? this.now() : undefined));
  /** @type {Listeners<Connection>} */
  #connectionListeners = new Listeners();
  /** @type {Connection | undefined} */
  #announcedConnection;
  #addresses;
  #world;
  #locales;
  #session;
  #hasClock = false;
  #isClosed = false;
  /** @type {((value?: unknown) => void)[]} */
  #waitingForClock = [];

  /** @param {FollowOptions} options */
  constructor({ addresses, world, locales }) {
    if (!Array.isArray(addresses) || addresses.length === 0) throw new TypeError("want a list of at least one address");
    this.#addresses = addresses.map(parseAddress);
    this.#world = world ?? "";
    this.#locales = copyLocales(locales ?? []);
    this.#session = this.#startSession();
  }

  get connection() {
    return this.#session.connection;
  }

  get hasClock() {
    return this.#hasClock;
  }

  async ready() {
    while (!this.#hasClock) {
      const { state, reason } = this.connection;
      if (this.#isClosed || state === "refused") throw new Error(reason);
      await new Promise((resolve) => this.#waitingForClock.push(resolve));
    }
  }

  /** @param {readonly string[]} locales */
  setLocales(locales) {
    const wanted = copyLocales(locales);
    // A listener may call this, and a new session calls the listeners.
    if (this.#isClosed || wanted.join() === this.#locales.join()) return;
    this.#locales = wanted;
    this.#session.stop();
    this.#session = this.#startSession();
    this.#onChange();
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
    return this.#tracker.plan.forecast?.cyclePhases ?? [];
  }

  get regions() {
    return this.#tracker.plan.forecast?.regions ?? [];
  }

  get forecastVersion() {
    const { forecast, revision } = this.#tracker.plan;
    return forecast ? `${revision},${forecast.version}` : "";
  }

  now() {
    return this.#tracker.clock(this.#deviceClock.now());
  }

  /** @param {number} serverTime */
  at(serverTime) {
    return this.#tracker.clockAt(fromMilliseconds(serverTime), this.#deviceClock.now());
  }

  /** @param {number} day */
  findTime(day, hour = 0, minute = 0) {
    if (!Number.isInteger(day)) throw new RangeError(`the day is ${day}: want a whole number`);
    checkWholeNumber("hour", hour, 23);
    checkWholeNumber("minute", minute, 59);
    const goal = BigInt(day) * DAY + BigInt(hour * 60 + minute) * MINUTE;
    return this.#hasClock ? findTime(this.#tracker.plan, goal) : undefined;
  }

  /**
   * @param {string} [region]
   * @param {number} [serverTime]
   */
  weatherIn(region = "", serverTime) {
    const time = serverTime === undefined ? undefined : fromMilliseconds(serverTime);
    return this.#tracker.weatherIn(region, time, this.#deviceClock.now());
  }

  /** @param {number} day */
  startOfDay(day) {
    return toChangeTime(this.#tracker.plan.timeline.firstReaches(BigInt(day) * DAY));
  }

  /**
   * @param {number} day
   * @param {string} [region]
   */
  forecastOn(day, region = "") {
    return this.#tracker.forecastOn(BigInt(day), region, this.#deviceClock.now());
  }

  /** @param {string} [event] */
  nextOccurrence(event) {
    return this.comingOccurrences({ event, count: 1 }).at(0);
  }

  /** @param {ComingOptions} [options] */
  comingOccurrences({ event = "", count = DEFAULT_OCCURRENCES } = {}) {
    checkWholeNumber("count", count, MAX_OCCURRENCES);
    return this.#tracker.comingOccurrences(event, count, this.#deviceClock.now());
  }

  /** @param {number | undefined} serverTime */
  timeUntil(serverTime) {
    return this.#tracker.timeUntil(serverTime, this.#deviceClock.now());
  }

  /** @param {(clock: Clock) => void} listener */
  subscribe(listener) {
    this.#announcer.add(listener);
    return () => this.#announcer.remove(listener);
  }

  /** @param {(connection: Connection) => void} listener */
  subscribeToConnection(listener) {
    this.#connectionListeners.add(listener);
    this.#connectionListeners.call(listener, this.connection);
    return () => this.#connectionListeners.remove(listener);
  }

  close() {
    this.#isClosed = true;
    this.#session.stop();
    this.#announcer.clear();
    this.#connectionListeners.clear();
    this.#wakeWaiting();
  }

  #startSession() {
    const subject = { world: this.#world, locales: this.#locales };
    const session = new Session(this.#tracker, this.#deviceClock, subject, () => this.#onChange());
    session.run(this.#addresses);
    return session;
  }

  #onChange() {
    const { state } = this.connection;
    if (state === "connected") this.#hasClock = true;
    if (state === "refused") this.#hasClock = false;
    this.#announcer.announce();
    if (this.connection !== this.#announcedConnection) this.#connectionListeners.callAll(this.connection);
    this.#announcedConnection = this.connection;
    this.#wakeWaiting();
  }

  #wakeWaiting() {
    for (const wake of this.#waitingForClock.splice(0)) wake();
  }
}

/** @type {(name: string, value: number, most: number) => void} */
function checkWholeNumber(name, value, most) {
  if (!Number.isInteger(value) || value < 0 || value > most) {
    throw new RangeError(`the ${name} is ${value}: want a whole number from 0 to ${most}`);
  }
}

/** @param {readonly string[]} locales */
function copyLocales(locales) {
  if (!Array.isArray(locales)) throw new TypeError('want a list of locales, such as ["vi", "en"]');
  return [...locales];
}

/** @typedef {(clock: Clock) => void} Listener */

/** Tells listeners of the clock, and sets a timer for its next change. */
class Announcer {
  #readClock;
  /** @type {Listeners<Clock>} */
  #listeners = new Listeners();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /** @param {() => Clock | undefined} readClock Undefined: there is nothing to announce. */
  constructor(readClock) {
    this.#readClock = readClock;
  }

  /** @param {Listener} listener */
  add(listener) {
    this.#listeners.add(listener);
    const clock = this.#readClock();
    if (!clock) return;
    this.#listeners.call(listener, clock);
    if (this.#listeners.size === 1) this.#waitForChange(clock);
  }

  /** @param {Listener} listener */
  remove(listener) {
    this.#listeners.remove(listener);
    if (this.#listeners.size === 0) clearTimeout(this.#timer);
  }

  clear() {
    this.#listeners.clear();
    clearTimeout(this.#timer);
  }

  announce() {
    clearTimeout(this.#timer);
    const clock = this.#readClock();
    if (!clock) return;
    this.#waitForChange(clock);
    this.#listeners.callAll(clock);
  }

  /**
   * @param {Clock} announced What the listeners know.
   * @param {Clock} [now]
   * @param {number} [longestWaitMs] At first, only until a new plan has been eased in.
   */
  #waitForChange(announced, now = announced, longestWaitMs = toMilliseconds(EASE_DURATION)) {
    if (this.#listeners.size === 0) return;
    const untilChange = (now.nextChangeTime ?? Infinity) - now.serverTime;
    // A hidden page waits for the change alone. Its listeners are called when it is shown.
    const waitMs = Math.min(Math.max(untilChange, SHORTEST_GAP_MS), isPageHidden() ? Infinity : longestWaitMs);
    this.#timer = startTimer(() => {
      const later = this.#readClock();
      if (!later || hasChanged(announced, later)) this.announce();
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
  const hasNewWeather = () => after.weather.some(({ kind }, index) => kind.name !== before.weather[index]?.kind.name);
  return hasNewPhase || hasOtherEvents || fields.some((field) => before[field] !== after[field]) || hasNewWeather();
}

/** @type {(clock: Clock) => string} */
const eventIdsOf = ({ events }) => JSON.stringify(events.map(({ id }) => id));

/**
 * Those who subscribed to something.
 * @template Value
 */
class Listeners {
  /** @type {Set<(value: Value) => void>} */
  #listeners = new Set();

  get size() {
    return this.#listeners.size;
  }

  /** @param {(value: Value) => void} listener */
  add(listener) {
    this.#listeners.add(listener);
  }

  /** @param {(value: Value) => void} listener */
  remove(listener) {
    this.#listeners.delete(listener);
  }

  clear() {
    this.#listeners.clear();
  }

  /** @param {Value} value */
  callAll(value) {
    for (const listener of this.#listeners) this.call(listener, value);
  }

  /**
   * Each runs by itself, so that one that throws stops neither the others nor the session.
   * @param {(value: Value) => void} listener
   * @param {Value} value
   */
  call(listener, value) {
    queueMicrotask(() => {
      if (this.#listeners.has(listener)) listener(value);
    });
  }
}
