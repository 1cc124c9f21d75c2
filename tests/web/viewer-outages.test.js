// The viewer when connections are scarce, calls fail, the daemon is away or the world is gone.

import assert from "node:assert/strict";
import { test } from "node:test";
import { needs, newContext, open, shows } from "./support/browser.js";
import { startDaemon } from "./support/daemon.js";
import { startFlakyProxy } from "./support/flaky-proxy.js";
import { startFollower, until } from "./support/follower.js";
import { assertNoClock, ENGLISH_NAMES, pick, record, skipTime, textsOf } from "./support/viewer.js";
import { HOUR_MS, NOON } from "./support/worlds.js";

test("works in twelve tabs", needs("browser contexts"), async (t) => {
  const daemon = await startDaemon(t);
  await daemon.run("pause");
  await daemon.run("set", "12:00");
  // Only tabs of one context share the browser's six connections to a host.
  const context = await newContext(t);
  for (let count = 0; count < 12; count++) {
    const tab = await context.newPage();
    await tab.goto(`${daemon.url}/?locale=en`);
    await shows(tab, "#text", "Hour of the Horse (12h)");
  }
  await daemon.run("set", "05:00");
  for (const tab of context.pages()) {
    await tab.bringToFront();
    await shows(tab, "#text", "Hour of the Rabbit (5h)");
    await shows(tab, "#connection", "Live");
    await tab.locator("#locale option[value=vi]").waitFor({ state: "attached" });
  }
});

test("keeps the last good clock, and tells the true state, while a proxy answers 502 to some calls", async (t) => {
  const daemon = await startDaemon(t, { settings: NOON });
  const proxy = await startFlakyProxy(t, daemon);
  const page = await open(t, `${proxy.url}/?locale=en`);
  await shows(page, "#connection", "Live");
  const records = await record(page, { text: "#text", time: "#dial-time", state: "#connection" });

  proxy.fail(/^\/v1\/(?!plan)/);
  const listCalls = proxy.callsTo("/v1/worlds");
  await until(() => proxy.callsTo("/v1/worlds") >= listCalls + 2);

  proxy.fail(/^\/v1\/plan/);
  const planCalls = proxy.callsTo("/v1/plan/watch");
  await until(() => proxy.callsTo("/v1/plan/watch") >= planCalls + 2);
  await shows(page, "#connection", "Reconnecting");

  proxy.recover();
  await shows(page, "#connection", "Live");
  const noon = { text: "Hour of the Horse (12h)", time: "12:00" };
  assert.deepEqual(await records(), ["Live", "Reconnecting", "Live"].map((state) => ({ ...noon, state })));
});

for (const [calls, pattern] of [["the time", /^\/v1\/time/], ["the plan", /^\/v1\/plan/]]) {
  test(`is not Live without a clock, when a proxy answers 502 to the first calls for ${calls}`, async (t) => {
    const proxy = await startFlakyProxy(t, await startDaemon(t, { settings: NOON }));
    proxy.fail(pattern);
    const page = await open(t, `${proxy.url}/?locale=en`);
    await shows(page, "#connection", "Reconnecting");
    await assertNoClock(page);
    const records = await record(page, { text: "#text", state: "#connection" });
    proxy.recover();
    await shows(page, "#connection", "Live");
    assert.deepEqual(await records(), [
      { text: "", state: "Reconnecting" },
      { text: "Hour of the Horse (12h)", state: "Live" },
    ]);
  });
}

test("is right, and in its language, throughout a long outage", async (t) => {
  const daemon = await startDaemon(t);
  // This is 19:30 in the game. Each skip is whole game hours, so the test has five minutes until the text changes.
  let serverTime = Date.parse("2030-01-01T03:15:00Z");
  await daemon.run("report", "--time", new Date(serverTime).toISOString());
  const steps = [];
  for (const skippedMs of [0.5, 1, 3, 9.5, 49, 24 * 40 + 2].map((hours) => hours * HOUR_MS)) {
    serverTime += skippedMs;
    const answer = await fetch(`${daemon.url}/v1/clock?locale=en&at=${new Date(serverTime).toISOString()}`);
    steps.push({ skippedMs, text: (await answer.json()).text });
  }
  const page = await open(t, `${daemon.url}/?locale=en`);
  await shows(page, "#text", "Hour of the Dog (19h)");
  const records = await record(page, { text: "#text" });
  await daemon.stop("SIGKILL");
  await shows(page, "#connection", "Reconnecting");
  for (const { skippedMs, text } of steps) {
    await skipTime(page, skippedMs);
    await shows(page, "#text", text);
  }
  assert.deepEqual((await records()).slice(1), steps.map(({ text }) => ({ text })));
  assert.deepEqual(await textsOf(page, "#dial .name"), ENGLISH_NAMES);
  assert.equal(await page.locator("#changes li").count(), 5);
});

test("shows one state when the daemon stops", async (t) => {
  const daemon = await startDaemon(t);
  await daemon.run("report", "--time", "2030-01-01T03:10:00Z");
  const page = await open(t, `${daemon.url}/?locale=en`);
  await shows(page, "#sync", "Synced to the game server");
  const records = await record(page, { states: ".states > *" });
  await daemon.stop();
  await shows(page, "#connection", "Reconnecting");
  await shows(page, "#problem", "The daemon cannot be reached.");
  const [first, ...later] = await records();
  assert.deepEqual(first, { states: "Live | Synced to the game server" });
  for (const { states } of later) assert.match(states, /^Reconnecting \| The daemon [^|]+$/);
});

test("says that the daemon hangs long before its stream does, and that it is back", needs("network events"), async (t) => {
  const daemon = await startDaemon(t, { settings: NOON });
  const page = await open(t, `${daemon.url}/?locale=en`);
  await shows(page, "#connection", "Live");
  const sockets = [];
  page.on("websocket", (socket) => sockets.push(socket));
  daemon.signal("SIGSTOP");
  try {
    await shows(page, "#connection", "No answer");
    await shows(page, "#problem", "The daemon or the network has stalled.");
    await shows(page, "#text", "Hour of the Horse (12h)");
  } finally {
    daemon.signal("SIGCONT");
  }
  await shows(page, "#connection", "Live");
  assert.deepEqual(sockets, [], "the stream was never given up");
});

test("says that the daemon is full, and joins once there is room", async (t) => {
  const daemon = await startDaemon(t, { settings: `${NOON}\nserver.max_subscribers = 1` });
  const other = await startFollower(t, { addresses: [daemon.url] });
  const page = await open(t, `${daemon.url}/?locale=en`);
  await shows(page, "#connection", "Daemon full");
  await shows(page, "#problem", /^It has no room now/);
  other.close();
  await shows(page, "#connection", "Live");
});

test("says that a removed world is gone, and shows it again when it is back", async (t) => {
  const settings = "worlds.moon.time_scale = 3600";
  const daemon = await startDaemon(t, { settings });
  const page = await open(t, `${daemon.url}/?world=moon&locale=en`);
  await shows(page, "#text", /^Hour of/);
  await daemon.reloadWith("");
  await shows(page, "#connection", "World gone");
  await shows(page, "#problem", /^The world “moon” is gone/);
  await assertNoClock(page);
  assert.equal(await page.getByLabel("World").inputValue(), "moon");
  await daemon.reloadWith(settings);
  await shows(page, "#connection", "Live");
  await shows(page, "#text", /^Hour of/);
  assert.match(await page.title(), /^Hour of/);
  assert.equal(await page.locator("#problem").isVisible(), false);
});

test("runs on when a language is picked while the daemon is away, and switches when it is back", async (t) => {
  const daemon = await startDaemon(t, { settings: "clock.time_scale = 3600" });
  const page = await open(t, `${daemon.url}/?locale=en`);
  await shows(page, "#text", /^Hour of/);
  await page.locator("#locale option[value=vi]").waitFor({ state: "attached" });
  await daemon.stop();
  await shows(page, "#connection", "Reconnecting");
  const records = await record(page, { text: "#text" });
  await pick(page, "Locale", "vi");
  await shows(page, "#language-note", "Showing English. It switches to Tiếng Việt when the daemon is back.");
  const [text] = await textsOf(page, "#text");
  await page.waitForFunction((text) => document.querySelector("#text").textContent !== text, text);
  await daemon.start();
  await shows(page, "#text", /^Giờ /);
  assert.equal(await page.locator("#language-note").isVisible(), false);
  for (const { text } of await records()) assert.match(text, /^(Hour of|Giờ) /);
});

test("shows no clock for a world that is picked in an outage, and the first world's again", needs("network events"), async (t) => {
  const daemon = await startDaemon(t, { settings: `${NOON}\nworlds.moon.frozen_at = "00:00"` });
  const page = await open(t, `${daemon.url}/?locale=en`);
  await shows(page, "#text", "Hour of the Horse (12h)");
  await page.locator("#world option[value=moon]").waitFor({ state: "attached" });
  await daemon.stop();
  await shows(page, "#connection", "Reconnecting");
  await pick(page, "World", "moon");
  await shows(page, "#connection", "Reconnecting");
  await assertNoClock(page);
  await pick(page, "World", "default");
  await shows(page, "#text", "Hour of the Horse (12h)");
  await pick(page, "World", "moon");
  await daemon.start();
  await shows(page, "#text", "Hour of the Rat (0h)");
  // A follower waits at most 5 s between tries, so by three polls the first world's has come and gone.
  for (let polls = 0; polls < 3; polls++) await page.waitForResponse(/v1\/worlds/);
  await until(async () => (await daemon.metric("shichen_subscribers")) === 1);
});
