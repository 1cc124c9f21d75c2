// Holds in the JavaScript follower, against the real daemon.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertSameChanges } from "./support/clocks.js";
import { startDaemon } from "./support/daemon.js";
import { startFollower, until } from "./support/follower.js";

const GHOSTS = 'clock.events.ghosts.time = ["00:00", "01:00"]';
const FRAME_MS = 16;

test("gives the daemon's own clocks through a hold", async (t) => {
  const daemon = await startDaemon(t, { settings: GHOSTS });
  const tomorrow = new Date(Date.now() + 86_400_000).toISOString();
  await daemon.run("hold", "00:00", "--from", tomorrow, "--for", "2h", "--over", "10m");
  await assertSameChanges(daemon, "default");
});

test("begins and ends a hold on time, after the daemon has been killed", async (t) => {
  const daemon = await startDaemon(t, { settings: GHOSTS });
  await daemon.run("set", "12:00");
  const follower = await startFollower(t, { addresses: [daemon.url] });
  const start = Math.ceil(follower.now().serverTime / 1000) * 1000 + 60_000;
  await daemon.run("hold", "00:00", "--from", new Date(start).toISOString(), "--for", "3s", "--over", "1s");
  await until(() => follower.nextOccurrence().startTime === start + 1000);
  await daemon.stop("SIGKILL");

  // The device's clocks stand still, but for the skips.
  const [wall, monotonic] = [Date.now(), performance.now()];
  let skippedMs = 0;
  t.mock.method(Date, "now", () => wall + skippedMs);
  t.mock.method(performance, "now", () => monotonic + skippedMs);
  const stageEnds = Object.entries({ before: 0, arriving: 1000, standing: 3000, rejoining: 4000, after: Infinity });
  const first = follower.now();
  const seen = new Set();
  const untilStart = start - first.serverTime;
  for (skippedMs = untilStart - 1000; skippedMs < untilStart + 5000; skippedMs += FRAME_MS) {
    const clock = follower.now();
    const [stage] = stageEnds.find(([, end]) => clock.serverTime < start + end);
    seen.add(stage);
    assert.equal(clock.jumpId, first.jumpId);
    if (stage === "standing") {
      assert.deepEqual([clock.timeScale, clock.phase, clock.events[0].id], [0, 0, `ghosts/${first.day + 1}`]);
    } else if (stage === "before" || stage === "after") {
      assert.deepEqual([clock.timeScale, clock.hour, clock.events], [6, 12, []]);
    } else {
      assert.ok(clock.timeScale > 10_000, `it runs at ${clock.timeScale} while ${stage}`);
    }
  }
  assert.deepEqual([...seen], stageEnds.map(([stage]) => stage));
  assert.equal(follower.now().day, first.day + 1);
});
