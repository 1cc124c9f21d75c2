// A small cache for values that are found by a test, and not by a key.

/** @template T */
export class Recent {
  #capacity;
  /** @type {T[]} Newest first. */
  #values = [];

  /** @param {number} capacity */
  constructor(capacity) {
    this.#capacity = capacity;
  }

  /** @param {(value: T) => boolean} matches */
  find(matches) {
    return this.#values.find(matches);
  }

  /**
   * Drops the oldest if there are too many. Returns `value`.
   * @param {T} value
   */
  keep(value) {
    this.#values = [value, ...this.#values].slice(0, this.#capacity);
    return value;
  }
}
