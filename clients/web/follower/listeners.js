// Those who subscribed to something.

/** @template Value */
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
