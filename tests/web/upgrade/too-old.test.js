// `.ci/released` runs this, with the first release in SHICHEN_BIN.

import assert from "node:assert/strict";
import { test } from "node:test";
import { newPage, shows } from "../support/browser.js";
import { startDaemon } from "../support/daemon.js";
import { startFollower } from "../support/follower.js";
import { readRepositoryFile } from "../support/repository.js";
import { startSite } from "../support/servers.js";

test("says that the daemon is too old", async (t) => {
  const follower = await startFollower(t, { addresses: [(await startDaemon(t)).url] }, "daemonTooOld");
  assert.match(follower.connection.reason, /too old/);
});

test("says so in a page of another origin too", async (t) => {
  const { origin, scripts } = Object.assign(await startSite(t), { html: "<p></p>" });
  scripts["/shichen.js"] = readRepositoryFile("clients/web/shichen.js");
  const daemon = await startDaemon(t, { settings: `server.allowed_origins = ["${origin}"]` });
  const page = await newPage(t);
  await page.goto(origin);
  await page.evaluate(async (address) => {
    const { follow } = await import("/shichen.js");
    const follower = follow({ addresses: [address] });
    follower.subscribeToConnection(({ state }) => (document.querySelector("p").textContent = state));
  }, daemon.url);
  await shows(page, "p", "daemonTooOld");
});
