// Waits that a signal can end.

/** A timer with a longer wait than this fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/**
 * As `setTimeout`, but an endless wait sets no timer. A very long one ends early.
 * @type {(callback: () => void, milliseconds: number) => ReturnType<typeof setTimeout> | undefined}
 */
export function startTimer(callback, milliseconds) {
  return milliseconds === Infinity ? undefined : setTimeout(callback, Math.min(milliseconds, LONGEST_TIMER_MS));
}

/**
 * Between half and all of `longest`, so that UIs that lost the daemon together do not return together.
 * @param {number} longest
 */
export function jittered(longest) {
  return longest * (0.5 + Math.random() / 2);
}

/** Sleeps that can all be ended early. */
export class Sleeper {
  /** @type {Set<() => void>} */
  #sleeping = new Set();

  /**
   * @param {number} milliseconds
   * @param {AbortSignal} signal
   * @returns {Promise<void>}
   */
  sleep(milliseconds, signal) {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        signal.removeEventListener("abort", wake);
        this.#sleeping.delete(wake);
        resolve();
      };
      const timer = startTimer(wake, signal.aborted ? 0 : milliseconds);
      signal.addEventListener("abort", wake);
      this.#sleeping.add(wake);
    });
  }

  wake() {
    for (const wake of this.#sleeping) wake();
  }
}

/** A signal that aborts when its time is up, or when `parent` does. */
export class Timeout {
  #controller = new AbortController();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /**
   * @param {number} milliseconds
   * @param {AbortSignal} parent
   */
  constructor(milliseconds, parent) {
    parent.throwIfAborted();
    parent.addEventListener("abort", () => this.end(), { signal: this.signal });
    this.restart(milliseconds);
  }

  get signal() {
    return this.#controller.signal;
  }

  /** @param {number} milliseconds */
  restart(milliseconds) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#controller.abort(new Error("no answer in time")), milliseconds);
  }

  /** Also closes the request, if that is still open. */
  end() {
    clearTimeout(this.#timer);
    this.#controller.abort();
  }
}
