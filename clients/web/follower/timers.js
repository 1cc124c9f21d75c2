// Waits that a signal can end.

/**
 * Ends early at the signal.
 * @type {(milliseconds: number, signal: AbortSignal) => Promise<void>}
 */
export function sleep(milliseconds, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal.aborted ? 0 : milliseconds);
    signal.addEventListener("abort", wake);
  });
}

/** A signal that aborts when its time is up, or when `parent` does. */
export class Timeout {
  #controller = new AbortController();
  #milliseconds;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /**
   * @param {number} milliseconds
   * @param {AbortSignal} parent
   */
  constructor(milliseconds, parent) {
    parent.throwIfAborted();
    parent.addEventListener("abort", () => this.end(), { signal: this.signal });
    this.#milliseconds = milliseconds;
    this.restart();
  }

  get signal() {
    return this.#controller.signal;
  }

  restart() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#controller.abort(new Error("no answer in time")), this.#milliseconds);
  }

  /** Also closes the request, if that is still open. */
  end() {
    clearTimeout(this.#timer);
    this.#controller.abort();
  }
}
