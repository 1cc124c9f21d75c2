// Dates, seasons and phases in a live follower, and the almanacs that it refuses.

import assert from "node:assert/strict";
import { test } from "node:test";
import { PlanReader } from "../../clients/web/follower/read-plan.js";
import { startDaemon } from "./support/daemon.js";
import { startFollower, until } from "./support/follower.js";
import { readRepositoryFile } from "./support/repository.js";

/** A follower that has run out of texts would join the parts of a date instead. */
const LOCALE_FILES = { "locales/de/clock.ftl": "table-604 = Uhr\nclock-date = Tag { $day } im { $month }\n" };
const CALENDAR = 'locales.dir = "locales"\nclock.calendar.months = [{ name = "Tau", days = 365 }]';
/** More than one message of date texts can cover. */
const MANY_DAYS = 70;

function assertLocalized({ date }) {
  assert.equal(date.text, `Tag ${date.day} im Tau`);
}

async function followCalendar(t) {
  const daemon = await startDaemon(t, { settings: CALENDAR, files: LOCALE_FILES });
  await daemon.run("pause");
  await daemon.run("set", "12:00");
  return { daemon, follower: await startFollower(t, { addresses: [daemon.url], locales: ["de"] }) };
}

test("gets new date texts as commands move it on", async (t) => {
  const { daemon, follower } = await followCalendar(t);
  const { day } = follower.now();
  // A set to an earlier time of day moves to the next day.
  for (let days = 1; days <= MANY_DAYS; days++) {
    await daemon.run("set", new Date(Date.UTC(0, 0, 1, 12, -days)).toISOString().slice(11, 16));
    await until(() => follower.now().day === day + days);
    assertLocalized(follower.now());
  }
});

test("has texts for 32 days while the daemon is away, and then joins the parts", async (t) => {
  const { daemon, follower } = await followCalendar(t);
  await daemon.run("resume");
  await until(() => follower.now().timeScale === 6);
  await daemon.stop();
  const dayMs = 86_400_000 / 6;
  const { serverTime } = follower.now();
  assertLocalized(follower.at(serverTime + 32 * dayMs));
  const { date } = follower.at(serverTime + MANY_DAYS * dayMs);
  assert.equal(date.text, `${date.day} Tau ${date.year}`);
});

test("tells a listener of each new phase, while nothing else changes", async (t) => {
  const settings = 'clock.time_scale = 5\nclock.cycles.tide = { length = "2s", phases = ["low", "high"] }';
  const daemon = await startDaemon(t, { settings });
  const follower = await startFollower(t, { addresses: [daemon.url] });
  // Heartbeats are calls too, but they lie many phases apart. Only a call for a change sees the very next phase.
  const ends = new Set();
  follower.subscribe(({ cycles }) => ends.add(cycles[0].nextChangeTime));
  const phaseMs = 200;
  await until(() => [...ends].some((end) => ends.has(end + phaseMs) && ends.has(end + 2 * phaseMs)));
});

test("gives today's daylight, and that of any other day", async (t) => {
  const daemon = await startDaemon(t, { settings: readRepositoryFile("config/games/survival.toml") });
  await daemon.run("pause");
  const follower = await startFollower(t, { addresses: [daemon.url] });
  const [world] = (await (await fetch(`${daemon.url}/v1/worlds`)).json()).worlds;
  for (const [time, minutes] of Object.entries(follower.daylight)) assert.equal(`${minutes * 60}s`, world[time]);
  // Summer starts on day 7 with its sunrise at 04:30, and winter on day 21 with its own at 08:00.
  assert.deepEqual([7, 21, 22].map((day) => follower.daylightOn(day).sunrise), [270, 480, 462]);
});

test("takes a calendar and cycles from a reload, and drops them at another", async (t) => {
  const daemon = await startDaemon(t);
  const follower = await startFollower(t, { addresses: [daemon.url], locales: ["en"] });
  assert.equal(follower.now().date, undefined);
  await daemon.reloadWith(readRepositoryFile("config/games/ffxi.toml"));
  await until(() => follower.now().date !== undefined);
  const [{ cycle, phases }] = follower.cycles;
  assert.equal(cycle, "moon");
  assert.deepEqual(phases[4], { number: 5, name: "full moon", text: "Full Moon" });
  await daemon.reloadWith("");
  await until(() => follower.now().date === undefined);
  assert.deepEqual(follower.now().cycles, []);
});

test("refuses each part that is out of range, and keeps the last good one", async (t) => {
  const daemon = await startDaemon(t, { settings: readRepositoryFile("config/games/real-time.toml") });
  const good = await (await fetch(`${daemon.url}/v1/plan`)).json();
  const tooMany = (list, count) => Array(count).fill(list[0]);
  const faults = [
    ({ calendar }) => (calendar.firstYear = "1.5"),
    ({ calendar }) => (calendar.leapYears = tooMany(calendar.leapYears, 17)),
    ({ calendar }) => (calendar.months = tooMany(calendar.months, 401)),
    ({ calendar }) => (calendar.weekdays = tooMany(calendar.weekdays, 401)),
    ({ calendar }) => (calendar.firstWeekday = 0),
    ({ calendar }) => (calendar.months[0].daysInLeapYear = 1_000_001),
    ({ calendar }) => delete calendar.months[0].name,
    ({ calendar }) => (calendar.seasons[0].startDay = 0),
    ({ calendar }) => (calendar.seasons[0].daylight.dawnEnd = 1440),
    ({ calendar }) => (calendar.seasons[0].daylight.sunrise = 720),
    ({ calendar }) => delete calendar.seasons[0].daylight,
    ({ cycles }) => cycles.push({ ...cycles[0], name: "earlier" }),
    ({ cycles }) => cycles.push(...[..."abcdefghijklmnop"].map((letter) => ({ ...cycles[0], name: `z${letter}` }))),
    ({ cycles }) => (cycles[0].phases = tooMany(cycles[0].phases, 401)),
    ({ cycles }) => (cycles[0].phases[0].lasts.days = "999999999"),
    ({ cycles }) => (cycles[0].phases[0].name.text = 5),
    ({ cycles }) => (cycles[0].offset.nanos = "86400000000000"),
    ({ cycles }) => delete cycles[0].offset,
  ];
  const reader = new PlanReader();
  const { plan } = reader.take(good);
  for (const fault of faults) {
    const almanac = structuredClone(good.almanac);
    fault(almanac);
    assert.throws(() => reader.take({ almanac }), /malformed/, `${fault}`);
  }
  assert.throws(() => reader.take({ dateTexts: { ...good.dateTexts, firstDay: "soon" } }), /malformed/);
  assert.throws(() => reader.take({ dateTexts: { ...good.dateTexts, texts: [null] } }), /malformed/);
  const later = reader.take({ plan: good.plan }).plan;
  assert.equal(later.almanac, plan.almanac);
  assert.equal(later.dateTexts, plan.dateTexts);
});
