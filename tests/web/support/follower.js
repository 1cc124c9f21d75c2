// The JavaScript follower, in Node.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { follow } from "../../../clients/web/follower/index.js";

const TIMEOUT_MS = 60_000;

export async function until(holds) {
  const deadline = performance.now() + TIMEOUT_MS;
  while (!(await holds())) {
    assert.ok(performance.now() < deadline, `gave up waiting for ${holds}`);
    await setTimeout(5);
  }
}

/** Returns a follower once its connection is in `state`. */
export async function startFollower(t, options, state = "connected") {
  const follower = follow(options);
  t.after(() => follower.close());
  await until(() => follower.connection.state === state);
  return follower;
}
