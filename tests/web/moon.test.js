// Which cycle the viewer takes for the moon, and the age that it draws.

import assert from "node:assert/strict";
import { test } from "node:test";
import { moonOf } from "../../clients/web/render/moon.js";

const PROGRESS = 0.3;

/** `lists` maps each cycle to the names of its phases. Each cycle stands in the phase at `index`. */
function moonAmong(lists, index = 0) {
  const cycles = Object.entries(lists).map(([cycle, names]) => ({
    cycle,
    phases: names.map((name, place) => ({ number: place + 1, name, text: "" })),
  }));
  const states = cycles.map(({ cycle, phases }) => ({ cycle, phase: phases[index], progress: PROGRESS }));
  return moonOf(states, cycles);
}

const agesOf = (names) => names.map((_, index) => moonAmong({ moon: names }, index).age);

test("takes the cycle named moon, then one whose name says so, then one whose phases do", () => {
  const others = { day: ["Moonday", "Sunday"], selene: ["growing", "Full Moon"] };
  assert.equal(moonAmong({ ...others, bloodmoon: ["a"], Moon: ["a"] }).cycle, "Moon");
  assert.equal(moonAmong({ ...others, bloodmoon: ["a"] }).cycle, "bloodmoon");
  assert.equal(moonAmong(others).cycle, "selene");
  assert.deepEqual(moonAmong({ tide: ["low", "high"] }), { cycle: undefined, age: 0.5 });
});

test("goes by standard names, wherever the list starts and in any letter case", () => {
  assert.deepEqual(agesOf(["FULL MOON", "Third Quarter", "new-moon", "waxing_crescent"]), [0.5, 0.75, 0, 0.125]);
});

test("puts other names between their standard neighbours", () => {
  assert.deepEqual(agesOf(["shrinking", "new moon", "a", "b", "c", "full moon"]), [0.75, 0, 0.125, 0.25, 0.375, 0.5]);
  assert.deepEqual(agesOf(["full moon", "a", "b", "c"]), [0.5, 0.75, 0, 0.25]);
});

test("goes by progress where no name is standard", () => {
  assert.deepEqual(agesOf(["1", "2"]), [PROGRESS, PROGRESS]);
});
