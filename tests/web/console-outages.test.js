// The console behind a proxy's prefix, when calls are lost and the daemon goes away.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openAsAnna, press, previews, says, send, startAdminDaemon } from "./support/console.js";
import { startAdminProxy, type } from "./support/console.js";

const NOT_KNOWN = /^It is not known whether/;

const loseCall = () => Promise.reject(new Error("lost"));
const loseAnswer = (response, passOn) => passOn().then(loseCall);

/** The sheet is open, and about to advance the world from 14:03 by an hour. */
async function setUp(t) {
  const daemon = await startAdminDaemon(t);
  const { url, faults } = await startAdminProxy(t, daemon);
  const page = await openAsAnna(t, url);
  await press(page, "Advance");
  await previews(page, /^Day 412, 14:03 becomes 15:03/);
  return { daemon, faults, page };
}

async function assertActedOnce(page, daemon) {
  await says(page, "#notice-text", /^Done: “Advance” in default/);
  await says(page, "#time", "15:03");
  assert.equal((await daemon.history()).length, 1);
}

test("a double tap acts once", async (t) => {
  const { daemon, faults, page } = await setUp(t);
  let letThrough;
  const gate = new Promise((resolve) => (letThrough = resolve));
  faults.Advance = (response, passOn) => gate.then(passOn);
  await type(page, "Reason", "twice");
  const { x, y } = await page.locator("#send").boundingBox();
  for (let taps = 0; taps < 3; taps++) await page.touchscreen.tap(x + 20, y + 20);
  await says(page, "#send", "Sending…");
  letThrough();
  await assertActedOnce(page, daemon);
});

test("a command that was lost can be sent again, unchanged and under the same id", async (t) => {
  const { daemon, faults, page } = await setUp(t);
  const sent = [];
  page.on("request", (request) => request.url().endsWith("/Advance") && sent.push(request.postDataJSON()));
  faults.Advance = loseCall;
  await send(page);
  await says(page, "#outcome", NOT_KNOWN);
  assert.ok(await page.getByLabel(/^\s*By/).isDisabled());
  delete faults.Advance;
  await press(page, "Send again");
  await assertActedOnce(page, daemon);
  assert.deepEqual(sent, [sent[0], sent[0]]);
  assert.equal(sent[0].requestId, (await daemon.history())[0].requestId);
});

test("when only the answer was lost, it finds the command in the history", async (t) => {
  const { daemon, faults, page } = await setUp(t);
  Object.assign(faults, { Advance: loseAnswer, ListHistory: loseCall });
  await send(page);
  await says(page, "#outcome", NOT_KNOWN);
  await press(page, "Send again");
  await says(page, "#outcome", /^It is still not known/);
  delete faults.ListHistory;
  await assertActedOnce(page, daemon);
});

test("says that a command was not done only if that is sure", async (t) => {
  const { faults, page } = await setUp(t);
  const unavailable = (headers) => (response) => {
    response.writeHead(503, headers).end(JSON.stringify({ code: "unavailable", message: "it cannot be stored" }));
  };
  faults.Advance = unavailable({ "shichen-nothing-changed": "true" });
  await send(page);
  await says(page, "#outcome", "Not done: it cannot be stored.");

  faults.Advance = unavailable({});
  await press(page, "Advance");
  await says(page, "#outcome", NOT_KNOWN);

  // That this try failed says nothing of the one before.
  faults.Advance = unavailable({ "shichen-nothing-changed": "true" });
  await Promise.all([page.waitForResponse("**/Advance"), press(page, "Send again")]);
  await says(page, "#outcome", NOT_KNOWN);
  await page.keyboard.press("Escape");
  await says(page, "#notice-text", NOT_KNOWN);
});

test("says when the daemon is away, sends nothing, and recovers", async (t) => {
  const { daemon, page } = await setUp(t);
  await daemon.stop();
  await previews(page, "This cannot be done: the daemon does not answer.");
  assert.equal(await page.locator("#send").getAttribute("aria-disabled"), "true");
  await page.keyboard.press("Escape");
  await says(page, "#problem", "The daemon does not answer. What you see is out of date. Trying again…");
  await says(page, "#clock .pill:visible", "Out of date");

  await daemon.start();
  await says(page, "#clock .pill:visible", "Running at ×0.06");
  await says(page, "#warnings summary", /warning/);
  assert.equal(await page.locator("#problem").textContent(), "");
});
