// Those who subscribed to a follower, and the timer that tells them of the clock's next change.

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

export class Listeners {
  #readClock;
  /** @type {Set<Listener>} */
  #listeners = new Set();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /** @param {() => Clock} readClock */
  constructor(readClock) {
    this.#readClock = readClock;
  }

  /** @param {Listener} listener */
  add(listener) {
    this.#listeners.add(listener);
    if (this.#listeners.size === 1) this.#waitForChange(this.#readClock());
  }

  /** @param {Listener} listener */
  remove(listener) {
    this.#listeners.delete(listener);
    if (this.#listeners.size === 0) clearTimeout(this.#timer);
  }

  clear() {
    this.#listeners.clear();
    clearTimeout(this.#timer);
  }

  announce() {
    const clock = this.#readClock();
    this.#waitForChange(clock);
    for (const listener of this.#listeners) this.call(listener, clock);
  }

  /**
   * Each runs by itself, so that one that throws stops neither the others nor the session.
   * @param {Listener} listener
   * @param {Clock} clock
   */
  call(listener, clock) {
    queueMicrotask(() => {
      if (this.#listeners.has(listener)) listener(clock);
    });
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
    // A hidden page waits for the change alone. Its listeners are called when it is shown.
    const waitMs = Math.min(Math.max(untilChange, SHORTEST_GAP_MS), isPageHidden() ? Infinity : longestWaitMs);
    this.#timer = startTimer(() => {
      const later = this.#readClock();
      if (hasChanged(announced, later)) this.announce();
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
