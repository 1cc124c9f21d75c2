// Where one element gets its clock from, as its attributes change.

import { follow } from "../follower/index.js";

/** @import { Connection, Follower, FollowOptions } from "../follower/index.js" */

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

/** @typedef {{follower: Follower, end: () => void}} Subscription */

/**
 * All the elements that ask for the same clock share a follower, since a browser has few connections.
 * @type {Map<string, {follower: Follower, users: number}>}
 */
const followers = new Map();

/**
 * @param {FollowOptions} options
 * @param {() => void} onChange Called for the clock and for the connection.
 * @returns {Subscription}
 * @throws {TypeError} As `follow` does.
 */
function subscribe(options, onChange) {
  const key = JSON.stringify(options);
  const shared = followers.get(key) ?? { follower: follow(options), users: 0 };
  followers.set(key, shared);
  shared.users += 1;
  const { follower } = shared;
  const endClockCalls = follower.subscribe(() => onChange());
  const endConnectionCalls = follower.subscribeToConnection(() => onChange());
  const end = () => {
    endClockCalls();
    endConnectionCalls();
    shared.users -= 1;
    if (shared.users > 0) return;
    followers.delete(key);
    follower.close();
  };
  return { follower, end };
}
