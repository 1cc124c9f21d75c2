// `findTime` in the JavaScript follower: as the inverse of the clock, and against the real daemon.

import assert from "node:assert/strict";
import { test } from "node:test";
import { builtinPlan, clockAt, findTime } from "../../clients/web/follower/clock.js";
import { readTime } from "../../clients/web/follower/messages.js";
import { ceilDivide, DAY, END_OF_TIME, MILLISECOND, MINUTE } from "../../clients/web/follower/nanos.js";
import { Pace, SteadyRate, Timeline } from "../../clients/web/follower/timeline.js";
import { startDaemon } from "./support/daemon.js";
import { startFollower, until } from "./support/follower.js";

const CASES = 1000;
const LAST_MS = Number(END_OF_TIME / MILLISECOND) - 1;

const UNEVEN_DAYS = `
  [clock]
  epoch = "2020-03-01T12:00:00Z"
  pace = [{ from = "06:00", lasts = "21m" }, { from = "18:07", lasts = "541s" }]`;

/** Returns a function that gives a bigint from 0 to under its argument, of any order of magnitude. */
function seeded(seed) {
  let state = BigInt(seed);
  const next = () => (state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n)) >> 32n;
  return (end) => (((next() << 32n) | next()) % end) >> (next() % 2n === 0n ? 0n : next() % 32n);
}

function randomRate(below) {
  if (below(2n) === 0n) return new SteadyRate(1n + below(1000n), 1n + below(1000n));
  const starts = new Set(Array.from({ length: 1 + Number(below(24n)) }, () => Number(below(1440n))));
  const stretchAt = (minute) => ({ start: BigInt(minute) * MINUTE, lasts: 1n + below(DAY) });
  return new Pace([...starts].sort((a, b) => a - b).map(stretchAt));
}

/** Each leg goes on from the last: it runs, stands as in a hold or a pause, or is a transition to a whole minute. */
function randomCourse(below) {
  const start = 1_700_000_000_000n * MILLISECOND + below(DAY);
  const legs = [];
  let [time, game] = [start, below(2000n * DAY) - 1000n * DAY];
  for (let left = below(8n); left >= 0n; left--) {
    const length = 1n + below(DAY);
    const transition = new SteadyRate((ceilDivide(game, MINUTE) + 1n + below(5000n)) * MINUTE - game, length);
    const rate = [randomRate(below), undefined, transition][Number(below(3n))];
    legs.push({ start: legs.length > 0 ? time : undefined, anchor: time, gameAtAnchor: game, rate });
    time += length;
    game = new Timeline(legs).gameAt(time);
  }
  const plan = { ...builtinPlan(), timeline: new Timeline(legs), start: below(2n) === 0n ? start : undefined };
  return { plan, instants: legs.flatMap(({ anchor }) => [anchor, anchor + below(DAY), anchor + below(9999n * DAY)]) };
}

test("is the inverse of the clock under any pace, transition, hold and pause", () => {
  const seen = new Set();
  for (let seed = 0; seed < CASES; seed++) {
    const below = seeded(seed);
    const { plan, instants } = randomCourse(below);
    const first = plan.start ?? 0n;
    const minuteAt = (time) => {
      const { day, hour, minute } = clockAt(plan, time, plan.timeline.gameAt(time), 0);
      return BigInt(day) * 1440n + BigInt(hour * 60 + minute);
    };
    for (const instant of instants.map((time) => ceilDivide(time, MILLISECOND) * MILLISECOND)) {
      for (const ahead of [0n, 1n, below(100_000n), below(10n ** 13n)]) {
        const goal = minuteAt(instant) + ahead;
        const found = findTime(plan, goal * MINUTE);
        const isPast = minuteAt(first - 1n) >= goal;
        const neverComes = minuteAt(BigInt(LAST_MS) * MILLISECOND) < goal;
        seen.add(isPast ? "past" : neverComes ? "never" : "found");
        assert.equal(found === undefined, isPast || neverComes, `seed ${seed}`);
        if (found === undefined) continue;
        const time = BigInt(found) * MILLISECOND;
        assert.ok(minuteAt(time) >= goal && minuteAt(time - MILLISECOND) < goal, `seed ${seed}`);
        assert.ok(ahead === 0n ? time <= instant : time > instant, `seed ${seed}`);
      }
    }
  }
  assert.equal(seen.size, 3);
});

test("gives the daemon's own answers through a pace, a transition, a hold and a pause", async (t) => {
  const daemon = await startDaemon(t, { settings: `${UNEVEN_DAYS}\nevents.fair.time = ["10:00", "22:00"]` });
  const follower = await startFollower(t, { addresses: [daemon.url] });
  const tomorrow = new Date(Date.now() + 86_400_000).toISOString();
  const commands = [
    ["set", "12:00"],
    ["advance", "3d", "--over", "1h"],
    ["hold", "00:00", "--from", tomorrow, "--for", "2h", "--over", "10m"],
    ["pause"],
  ];
  for (const command of commands) {
    const version = follower.forecastVersion;
    await daemon.run(...command);
    await until(() => follower.forecastVersion !== version);
    const today = follower.now().day;
    const held = follower.at(Date.parse(tomorrow) + 3_600_000).day;
    for (const day of [today + 1, today + 2, Math.max(held, today + 1), held + 1, today + 100_000, 10 ** 15]) {
      for (const [hour, minute] of [[0, 0], [6, 1], [23, 59]]) {
        const query = new URLSearchParams({ day, hour, minute });
        const response = await fetch(`${daemon.url}/v1/when?${query}`);
        assert.equal(response.status, 200);
        const { serverTime } = await response.json();
        const theirs = serverTime && Number(ceilDivide(readTime(serverTime), MILLISECOND));
        assert.equal(follower.findTime(day, hour, minute), theirs, `${query} after ${command}`);
      }
    }
  }
});

test("gives nothing before the plan's start or for a huge day, and refuses what is no game time", async (t) => {
  const daemon = await startDaemon(t, { settings: UNEVEN_DAYS });
  await daemon.run("set", "12:00");
  const follower = await startFollower(t, { addresses: [daemon.url] });
  const { day } = follower.now();
  assert.equal(follower.at(follower.findTime(day, 12)).minute, 0);
  assert.equal(follower.findTime(day, 11, 59), undefined);
  for (const huge of [Number.MAX_VALUE, -Number.MAX_VALUE]) assert.equal(follower.findTime(huge), undefined);
  for (const time of [[], [0.5], [NaN], [Infinity], ["1"], [1, 24], [1, -1], [1, 0.5], [1, 0, 60], [1, 0, -1]]) {
    assert.throws(() => follower.findTime(...time), RangeError);
  }

  const refused = await startFollower(t, { addresses: [daemon.url], world: "nowhere" }, "refused");
  assert.equal(refused.findTime(refused.now().day + 1), undefined);
});
