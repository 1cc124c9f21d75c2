// `.ci/released` runs this, with the first release in SHICHEN_BIN.

import assert from "node:assert/strict";
import { test } from "node:test";
import { startDaemon } from "../support/daemon.js";
import { startFollower } from "../support/follower.js";

test("says that the daemon is too old", async (t) => {
  const follower = await startFollower(t, { addresses: [(await startDaemon(t)).url] }, "daemonTooOld");
  assert.match(follower.connection.reason, /too old/);
});
