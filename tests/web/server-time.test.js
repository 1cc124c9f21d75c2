import assert from "node:assert/strict";
import { test } from "node:test";
import { ServerTime } from "../../clients/web/viewer/server-time.js";

/** A server time of 100 s, a second after a clock said 99 s. */
function setUp(t) {
  const monotonic = { ms: 0 };
  t.mock.method(performance, "now", () => monotonic.ms);
  const time = new ServerTime();
  time.observe(99_000, true);
  monotonic.ms += 1000;
  return { time, monotonic };
}

test("a late clock slows time by 5% until they agree, and does not turn it back", (t) => {
  const { time, monotonic } = setUp(t);
  time.observe(99_900, false);
  assert.equal(time.now(), 100_000);
  monotonic.ms += 1000;
  assert.equal(time.now(), 100_950);
  monotonic.ms += 9000;
  assert.equal(time.now(), 109_900);
});

for (const [what, serverMs, isJump] of [
  ["a jump, however small,", 99_900, true],
  ["a clock that is ahead", 100_100, false],
  ["a clock that is far behind", 90_000, false],
]) {
  test(`${what} is taken at once`, (t) => {
    const { time } = setUp(t);
    time.observe(serverMs, isJump);
    assert.equal(time.now(), serverMs);
  });
}
