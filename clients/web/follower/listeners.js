// Calls those who subscribed to the clock or to the connection.

import { EASE_DURATION } from "./display.js";
import { toMilliseconds } from "./nanos.js";
import { isPageHidden } from "./page.js";
import { startTimer } from "./timers.js";

/** @import { Clock } from "./index.js" */

/** @typedef {(clock: Clock) => void} Listener */

/** At most twenty changes a second are announced. */
const SHORTEST_GAP_MS = 50;
/** A timer stands still while the device sleeps, so a long wait is cut into short ones. */
const LONGEST_WAIT_MS = 1000;

/** Tells listeners of the clock, and sets a timer for its next change. */
export class Announcer {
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
  return hasNewPhase || hasOtherEvents || fields.some((field) => before[field] !== after[field]);
}

/** @type {(clock: Clock) => string} */
const eventIdsOf = ({ events }) => JSON.stringify(events.map(({ id }) => id));

/**
 * Those who subscribed to something.
 * @template Value
 */
export class Listeners {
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
