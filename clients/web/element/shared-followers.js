// One follower for all the elements that ask for the same clock, since a browser has few connections.

import { follow } from "../follower/index.js";

/** @import { Follower, FollowOptions } from "../follower/index.js" */

/** @typedef {{follower: Follower, end: () => void}} Subscription */

/** @type {Map<string, {follower: Follower, users: number}>} */
const followers = new Map();

/**
 * @param {FollowOptions} options
 * @param {() => void} onChange Called for the clock and for the connection.
 * @returns {Subscription}
 * @throws {TypeError} As `follow` does.
 */
export function subscribe(options, onChange) {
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
