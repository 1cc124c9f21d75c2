// Where one element gets its clock from, as its attributes change.

import { subscribe } from "./shared-followers.js";

/** @import { Connection } from "../follower/index.js" */
/** @import { Subscription } from "./shared-followers.js" */

/** @typedef {{addresses: string[], world: string, locales: string[]}} Wanted */

/** @type {Connection} */
const STOPPED = { state: "disconnected", address: "", reason: "" };

/** @type {(one: unknown, other: unknown) => boolean} */
const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

export class ClockSource {
  #onChange;
  /** @type {Wanted | undefined} */
  #wanted;
  /** @type {Subscription | undefined} */
  #current;
  /**
   * The same world in the last language. It is shown until the daemon answers in the new one.
   * @type {Subscription | undefined}
   */
  #previous;
  /** Why there is no subscription. */
  #idleConnection = STOPPED;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** One that has the world's clock. */
  get follower() {
    return [this.#current?.follower, this.#previous?.follower].find((follower) => follower?.hasClock);
  }

  get connection() {
    return this.#current?.follower.connection ?? this.#idleConnection;
  }

  /** @param {Wanted} wanted */
  follow(wanted) {
    if (isSame(wanted, this.#wanted)) return;
    const isSameWorld = wanted.world === this.#wanted?.world && isSame(wanted.addresses, this.#wanted.addresses);
    if (isSameWorld) this.#keepShownAsPrevious();
    else this.stop();
    this.#wanted = wanted;
    try {
      this.#current = subscribe(wanted, () => this.#takeChange());
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      this.#idleConnection = { state: "refused", address: "", reason: `check its src: ${error.message}` };
    }
  }

  stop() {
    this.#current?.end();
    this.#current = undefined;
    this.#endPrevious();
    this.#wanted = undefined;
    this.#idleConnection = STOPPED;
  }

  #keepShownAsPrevious() {
    if (this.#current?.follower.hasClock) {
      this.#endPrevious();
      this.#previous = this.#current;
    } else {
      this.#current?.end();
    }
    this.#current = undefined;
  }

  #takeChange() {
    if (["connected", "refused"].includes(this.connection.state)) this.#endPrevious();
    this.#onChange();
  }

  #endPrevious() {
    this.#previous?.end();
    this.#previous = undefined;
  }
}
