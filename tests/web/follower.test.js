// The JavaScript follower against the real daemon, in Node, which has no DOM.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { follow } from "../../clients/web/follower/index.js";
import { formatTime } from "../../clients/web/viewer/format.js";
import { assertSameClock } from "./support/clocks.js";
import { startDaemon } from "./support/daemon.js";
import { startFollower, until } from "./support/follower.js";
import { passOn, serve, startDelayProxy } from "./support/servers.js";

async function daemonWithMinutes(t, settings = "") {
  const files = { "locales/de/clock.ftl": "table-604 = { $hh }:{ $mm }" };
  const daemon = await startDaemon(t, { settings: `locales.dir = "locales"\n${settings}`, files });
  await daemon.run("report", "--time", "1700006400", "--bias", "0");
  return daemon;
}

/** Reads frames until one is `wanted`. Fails at any that jumps, goes back, or has a text other than its own minute's. */
async function runSmoothlyUntil(follower, wanted) {
  let last = follower.now();
  await until(() => {
    const now = follower.now();
    assert.equal(now.jumpId, last.jumpId);
    assert.ok(now.day > last.day || now.phase >= last.phase);
    assert.equal(now.text, formatTime(now));
    last = now;
    return wanted(now);
  });
  return last;
}

test("from 200 ms away it lands an eased set with no overshoot", async (t) => {
  const daemon = await daemonWithMinutes(t);
  const follower = await startFollower(t, { addresses: [await startDelayProxy(t, daemon, 200)], locales: ["de"] });
  const { day } = follower.now();
  const frames = runSmoothlyUntil(follower, (now) => {
    assert.ok(now.day === day && now.text <= "22:00", `it overshot to ${now.text}`);
    return now.hour === 22 && now.timeScale === 6;
  });
  await Promise.all([frames, daemon.run("set", "22:00", "--over", "1s")]);
});

test("stays right and localized when the daemon dies in a transition", async (t) => {
  const daemon = await daemonWithMinutes(t);
  const follower = await startFollower(t, { addresses: [daemon.url], locales: ["de"] });
  await daemon.run("set", "22:00", "--over", "4s");
  await runSmoothlyUntil(follower, (now) => now.timeScale > 6);
  await daemon.stop("SIGKILL");
  const landed = await runSmoothlyUntil(follower, (now) => now.timeScale === 6 && follower.connection.state === "disconnected");
  // A game minute lasts ten seconds.
  for (let minutes = 0; minutes < 3000; minutes++) {
    const expected = formatTime({ hour: (22 + Math.floor(minutes / 60)) % 24, minute: minutes % 60 });
    assert.equal(follower.at(landed.serverTime + 1 + minutes * 10_000).text, expected);
  }

  await daemon.start();
  await runSmoothlyUntil(follower, () => follower.connection.state === "connected");
});

test("gives every field of the daemon's own clocks, in a world with its own hours", async (t) => {
  const settings = '[clock]\ndawn = ["05:00", "06:30"]\ndusk = ["16:15", "19:45"]\nsunrise = "05:40"\nsunset = "19:10"';
  const daemon = await startDaemon(t, { settings });
  await daemon.run("report", "--time", "1700006400", "--bias=-330");
  const follower = await startFollower(t, { addresses: [daemon.url], locales: ["vi"] });
  // 150 real seconds are a quarter of a game hour, which lands on each edge of dawn and dusk.
  for (let time = Date.UTC(2030, 0); time < Date.UTC(2030, 0, 1, 4); time += 150_000) {
    const theirs = await (await fetch(`${daemon.url}/v1/clock?locale=vi&at=${time / 1000}`)).json();
    assertSameClock(follower.at(time), theirs);
  }
});

test("passes every vector", async (t) => {
  const lines = readFileSync(new URL("../vectors/minimap.tsv", import.meta.url), "utf8").trim().split("\n");
  const [columns, ...rows] = lines.map((line) => line.split("\t"));
  const worldOf = ([, bias, scale]) => `at${bias}x${scale.replace(".", "_")}`;
  const settings = new Set(rows.map((row) => `worlds.${worldOf(row)} = { timezone_bias = ${row[1]}, time_scale = ${row[2]} }`));
  const daemon = await startDaemon(t, { settings: [...settings].join("\n") });
  const followers = {};
  for (const row of rows) {
    followers[worldOf(row)] ??= await startFollower(t, { addresses: [daemon.url], world: worldOf(row) });
    const clock = followers[worldOf(row)].at(Number(row[0]));
    for (let column = 3; column < columns.length; column++) {
      const ours = clock[columns[column].replace(/_(.)/g, (_, letter) => letter.toUpperCase())];
      assert.ok(ours === row[column] || Math.abs(ours - row[column]) < 1e-9, `${columns[column]} is ${ours} in ${row}`);
    }
  }
});

test("tells a listener of each change, also while the daemon is away", async (t) => {
  const daemon = await startDaemon(t, { settings: "clock.time_scale = 7200" });
  const follower = await startFollower(t, { addresses: [daemon.url], locales: ["en"] });
  await daemon.stop();
  const texts = new Set();
  follower.subscribe((clock) => texts.add(clock.text));
  await until(() => texts.size > 3);
  assert.ok([...texts].every((text) => text.startsWith("Hour of the")));
});

test("moves to its next address, and names an unknown world", async (t) => {
  const daemons = [await startDaemon(t), await startDaemon(t)];
  const addresses = daemons.map(({ url }) => url);
  const follower = await startFollower(t, { addresses });
  await daemons[0].stop();
  await until(() => follower.connection.state === "connected" && follower.connection.address === addresses[1]);

  const refused = await startFollower(t, { addresses: [addresses[1]], world: "nowhere" }, "refused");
  assert.match(refused.connection.reason, /"nowhere"/);
});

test("moves on from an address that never answers the call for its stream, sooner than from a silent stream", async (t) => {
  const daemon = await startDaemon(t);
  const proxy = await serve(t, (request, response) => {
    if (request.url === "/v1/time") passOn(request, daemon.url + request.url, response).on("error", () => response.destroy());
  });
  const started = performance.now();
  const follower = await startFollower(t, { addresses: [proxy, daemon.url] });
  assert.equal(follower.connection.address, daemon.url);
  assert.ok(performance.now() - started < 30_000);
});

test("is ready when a late daemon answers, and not when it is refused or closed", async (t) => {
  const daemon = await startDaemon(t, { settings: 'clock.frozen_at = "12:00"' });
  await daemon.stop();
  const follower = await startFollower(t, { addresses: [daemon.url], locales: ["en"] }, "disconnected");
  assert.equal(follower.hasClock, false);
  await Promise.all([follower.ready(), daemon.start()]);
  assert.equal(follower.now().text, "Hour of the Horse (12h)");

  const lost = follow({ addresses: [daemon.url], world: "nowhere" });
  t.after(() => lost.close());
  await assert.rejects(lost.ready(), /"nowhere"/);

  const closed = follow({ addresses: [daemon.url] });
  const waiting = closed.ready();
  closed.close();
  await assert.rejects(waiting, /closed/);
});

test("has no clock from when its world is removed until it is back", async (t) => {
  const settings = "worlds.moon.time_scale = 1";
  const daemon = await startDaemon(t, { settings });
  const follower = await startFollower(t, { addresses: [daemon.url], world: "moon" });
  assert.equal(follower.hasClock, true);
  await daemon.reloadWith("");
  await until(() => follower.connection.state === "refused");
  await daemon.stop();
  await until(() => follower.connection.state === "disconnected");
  assert.equal(follower.hasClock, false);
  const { jumpId } = follower.now();
  await daemon.start();
  await daemon.reloadWith(settings);
  await until(() => follower.hasClock);
  assert.notEqual(follower.now().jumpId, jumpId);
});

test("takes up a new world with the name of one that was deleted", async (t) => {
  const daemon = await startDaemon(t, { settings: 'worlds.fair.events.fair.time = ["00:00", "23:59"]' });
  await daemon.run("world", "create", "match", "--like", "fair");
  await daemon.run("set", "12:00", "--world", "match");
  const follower = await startFollower(t, { addresses: [daemon.url], world: "match", locales: ["en"] });
  const old = follower.now();
  assert.equal(old.events.length, 1);
  const heard = [];
  follower.subscribe((clock) => heard.push(clock));

  await daemon.run("world", "delete", "match");
  await until(() => follower.connection.state === "refused");
  assert.deepEqual([follower.hasClock, follower.findTime(old.day + 1)], [false, undefined]);
  heard.length = 0;
  await daemon.run("world", "create", "match", "--paused");
  await until(() => heard.length > 0);
  assert.notEqual(heard[0].jumpId, old.jumpId);
  const at = new Date(heard[0].serverTime + 60_000);
  const theirs = await (await fetch(`${daemon.url}/v1/clock?world=match&locale=en&at=${at.toISOString()}`)).json();
  assertSameClock({ ...heard[0], serverTime: at.getTime() }, theirs);
});

test("changes language with no jump, and keeps the old one while the daemon is away", async (t) => {
  const daemon = await startDaemon(t, { settings: 'clock.frozen_at = "12:00"' });
  const follower = await startFollower(t, { addresses: [daemon.url], locales: ["en"] });
  const { jumpId } = follower.now();
  follower.setLocales(["ja"]);
  follower.setLocales(["vi"]);
  await until(() => follower.connection.state === "connected");
  assert.deepEqual([follower.now().text, follower.now().jumpId], ["Giờ Ngọ (12 giờ)", jumpId]);

  await daemon.stop();
  follower.setLocales(["en"]);
  await until(() => follower.connection.state === "disconnected");
  assert.deepEqual([follower.now().text, follower.hasClock], ["Giờ Ngọ (12 giờ)", true]);
  await daemon.start();
  await until(() => follower.now().text === "Hour of the Horse (12h)");
});

test("gives a listener only its world's clock, and tells of the connection apart", async (t) => {
  const daemon = await startDaemon(t);
  await daemon.stop();
  const follower = follow({ addresses: [daemon.url], world: "late" });
  t.after(() => follower.close());
  const [hours, states] = [new Set(), new Set()];
  follower.subscribe(({ world, hour }) => hours.add(`${world} ${hour}`));
  follower.subscribeToConnection(({ state }) => states.add(state));
  await until(() => states.has("disconnected"));
  await daemon.start();
  await until(() => states.has("refused"));
  await daemon.reloadWith('worlds.late.frozen_at = "22:00"');
  await until(() => states.has("connected"));
  assert.deepEqual([...states], ["connecting", "disconnected", "refused", "connected"]);
  assert.deepEqual([...hours], ["late 22"]);
});

test("does nothing for the locales that it has, so a listener may set them", async (t) => {
  const daemon = await startDaemon(t);
  const follower = await startFollower(t, { addresses: [new URL(daemon.url)], world: null, locales: ["en"] });
  let calls = 0;
  follower.subscribe(() => ++calls < 100 && follower.setLocales(["vi"]));
  await until(() => follower.now().locale === "vi");
  assert.ok(calls < 100);
  assert.equal(follower.connection.state, "connected");
});

test("calls a late listener at once, and one that has left never", async (t) => {
  const daemon = await startDaemon(t, { settings: 'clock.frozen_at = "12:00"' });
  const follower = await startFollower(t, { addresses: [daemon.url] });
  const calls = [];
  follower.subscribe(() => calls.push("left"))();
  follower.subscribe(({ hour }) => calls.push(hour));
  await Promise.resolve();
  assert.deepEqual(calls, [12]);
});

test("names the status of a route that is missing", async (t) => {
  const proxy = await serve(t, (_, response) => response.writeHead(404).end());
  const follower = await startFollower(t, { addresses: [proxy] }, "disconnected");
  assert.match(follower.connection.reason, /HTTP 404/);
});

test("refuses malformed addresses by name", () => {
  assert.throws(() => follow({ addresses: [] }), /at least one address/);
  assert.throws(() => follow({ addresses: ["127.0.0.1:1"], locales: "vi" }), /a list of locales/);
  assert.throws(() => follow({ addresses: ["/clock/"] }), /"\/clock\/": want HOST:PORT/);
  assert.throws(() => follow({ addresses: ["ftp://clock"] }), /"ftp:\/\/clock": want HOST:PORT/);
});
