// Each of the console's commands, on a phone, with the keyboard alone.

import assert from "node:assert/strict";
import { test } from "node:test";
import { confirm, openAsAnna, pickChip, press, previews, says } from "./support/console.js";
import { send, startAdminDaemon, tick, type } from "./support/console.js";

async function setUp(t) {
  const daemon = await startAdminDaemon(t);
  const status = async () => (await daemon.call("GetWorld")).status;
  return { daemon, status, page: await openAsAnna(t, daemon.adminUrl) };
}

const focusedText = (page) => page.evaluate(() => document.activeElement.textContent.trim());

test("shows what is coming, and sets, advances and resets the time", async (t) => {
  const { daemon, page } = await setUp(t);
  await says(page, "#time", "14:03");
  await says(page, "#date", /413.*Frost/);
  await says(page, "#phases", "New Moon");
  // The daemon's time is years from the browser's. The bell is 57 game minutes away.
  await says(page, "#coming li:first-child", /^bell.*Sat 2 Mar, 04:50 CETin 15h [45]\dm$/i);

  await press(page, "Show more");
  await says(page, "#coming li:nth-child(6)", /^Morning/);

  await press(page, "Set time");
  await previews(page, "Fill this in to see what will happen.");
  await type(page, "Game time", "0900P");
  await previews(page, "Day 412, 14:03 becomes 21:00, and 3 events are passed.");
  await send(page, " ");
  assert.equal(await page.locator("#fields input:invalid").getAttribute("name"), "reason");
  await confirm(page, /becomes 21:00/, "trailer shoot");
  assert.equal(await focusedText(page), "Set time");
  await says(page, "#time", "21:00");
  await says(page, "#coming li:first-child", /^wolvesUnder wayends in/i);
  await says(page, "#history li:first-child", /^set 21:00trailer shootanna · 13:0\d CET · day 412, 14:03 → 21:00$/);

  await press(page, "Set time");
  await pickChip(page, "Time of day", "Night");
  await previews(page, "This would change nothing.");
  await pickChip(page, "Time of day", "Morning");
  await confirm(page, /^Day 412, 21:00 becomes day 413, 03:00\. The date becomes .*414/);

  await press(page, "Advance");
  await type(page, "Get there", "over 1 m");
  await previews(page, /^Day 413, 03:00 becomes 04:00 over 1m 00s\.$/);
  await pickChip(page, "Direction", "Back");
  await type(page, /^\s*By/, "1.5");
  await confirm(page, "Day 413, 03:00 goes back to 01:30.");

  await press(page, "Reset");
  await previews(page, /^Day 413, 01:30 becomes 14:03\./);
  await tick(page, "Go to the bare formula");
  await confirm(page, /^Day 413, 01:30 goes back to day 412, 14:03\..* Then the clock runs at ×0\.06\.$/);
  await says(page, "#time", "14:03");
  assert.equal((await daemon.history()).length, 4);
});

test("pauses, changes the speed and resumes", async (t) => {
  const { page, status } = await setUp(t);
  await press(page, "Pause");
  await confirm(page, "The clock stops at day 412, 14:03, until someone resumes it.");
  await says(page, "#state", "Paused");
  assert.equal(await page.locator("#coming li", { hasText: /^bell/i }).count(), 1);

  await press(page, "Hold");
  await pickChip(page, "Time of day", "Dusk");
  await previews(page, "This would change nothing, since the clock is paused.");
  await pickChip(page, "Start", "Later");
  await previews(page, "At 14:00 CET, the hold begins only if someone has resumed the clock by then.");
  await press(page, "Close");

  await press(page, "Speed");
  await type(page, "Game seconds", "0");
  await says(page, '#preview[data-state="refused"]', /0\.001/);
  await type(page, "Game seconds", "600");
  await confirm(page, /×600/);

  await press(page, "Resume");
  await confirm(page, "From day 412, 14:03, the clock runs at ×600.");
  await says(page, "#state", "Running at ×600");
  await says(page, "#time", /^(?!14:0)\d\d:\d\d$/);
  assert.equal((await status()).clock.timeScale, 600);
});

test("holds now, and ends a hold only when told to", async (t) => {
  const { daemon, page, status } = await setUp(t);
  await press(page, "Hold");
  await pickChip(page, "Time of day", "Dusk");
  await type(page, /^\s*For/, "2");
  await type(page, "Get there and back", "over 1 s");
  await confirm(page, /^Now, day 412, 14:03 becomes 18:00 over 1s, and 2 events .* until 15:0\d CET\. Then/);
  await says(page, "#state", "Held");
  await says(page, "#holds .wait", /^Ends in (1h 59|2h 00)m$/);

  await press(page, "Advance");
  await previews(page, "This cannot be done: a hold is under way. End the hold to go ahead.");
  await send(page);
  await tick(page, "End the hold");
  await confirm(page, /^The hold ends\. Day 412, 18:00 becomes 19:00/);
  assert.deepEqual((await status()).holds, []);
  assert.equal((await daemon.history()).length, 2);

  await daemon.call("Hold", { period: "PERIOD_DUSK", duration: "600s" });
  await press(page, /^Cancel the hold at dusk/);
  await confirm(page, /^The hold at dusk ends now\. /);
  assert.match((await daemon.history())[0].command, /cancel/);
});

test("holds later in the reader's zone, minds the days on which its clocks change, and cancels", async (t) => {
  const { page, status } = await setUp(t);
  await press(page, "Hold");
  await type(page, "Game time", "1200A");
  await pickChip(page, "Start", "Later");
  await type(page, "Europe/Berlin", "033120300230A");
  await previews(page, "There is no such time in Europe/Berlin: the clocks skip it.");

  await type(page, "Reason", "the raid");
  await type(page, "Europe/Berlin", "102720300230A");
  await previews(page, /^At Sun 27 Oct, 02:30 CEST, .* stands until Sun 27 Oct, 02:30 CET\./);
  await type(page, "comes twice", "Second");
  await tick(page, "Afterwards, run on");
  await confirm(page, /^At Sun 27 Oct, 02:30 CET, .*runs on from there\.$/);
  const [{ startTime, endTime, hour, noRejoin }] = (await status()).holds;
  assert.deepEqual([startTime, endTime, hour, noRejoin], ["2030-10-27T01:30:00Z", "2030-10-27T02:30:00Z", 0, true]);
  await says(page, "#holds .wait", "Starts in 239d 13h");
  await says(page, "#history li:first-child .name", /from Sun 27 Oct, 02:30 CET/);

  await press(page, "Hold");
  await pickChip(page, "Time of day", "Dusk");
  await type(page, /^\s*For/, "300");
  await type(page, "Unit", "real d");
  await previews(page, /overlaps the hold .* from Sun 27 Oct, 02:30 CET until/);
  await press(page, "Close");

  await press(page, /^Cancel the hold at 00:00/);
  await confirm(page, "The hold at 00:00 from Sun 27 Oct, 02:30 CET is dropped.");
  await page.locator("#holds").waitFor({ state: "hidden" });
  assert.equal(await focusedText(page), "Hold");
  assert.deepEqual((await status()).holds, []);
});

test("sets a region's weather, and gives it back to the forecast", async (t) => {
  const { page, status } = await setUp(t);
  await press(page, "Weather");
  await type(page, "Region", "marsh");
  const kinds = await page.getByLabel("Kind").locator("option").allTextContents();
  assert.deepEqual(kinds, ["Clear", "Fog", "Back to the forecast"]);
  await type(page, "Kind", "fog");
  await confirm(page, /^fog in marsh until 14:0\d CET\./i);
  await says(page, "#weather li:last-child", /FogmarshSet for (5\dm \d\ds|1h 00m) more/);
  assert.deepEqual((await status()).weather.map(({ kind, regions }) => [kind, regions]), [["fog", ["marsh"]]]);

  await press(page, "Weather");
  await type(page, "Kind", "Back");
  await confirm(page, "The forecast takes over in all regions.");
  assert.deepEqual((await status()).weather, []);
});

test("keeps a preview fresh, and asks again if the world has passed the time to set", async (t) => {
  const { daemon, page } = await setUp(t);
  await press(page, "Set time");
  await type(page, "Game time", "0204P");
  await previews(page, "Day 412, 14:03 becomes 14:04.");
  await type(page, "Reason", "just in time");
  await daemon.call("Advance", { by: "120s" });
  // Whether the page has seen the step yet or not, this must send nothing.
  await page.keyboard.press("Enter");
  await previews(page, /^Day 412, 14:05 becomes day 413, 14:04/);
  await daemon.call("Advance", { by: "60s" });
  await previews(page, /^Day 412, 14:06 becomes day 413, 14:04/);
  assert.deepEqual(await daemon.history(), []);

  await tick(page, "The world has moved on");
  await press(page, "Set the time");
  await says(page, "#period", "Day 413 · daytime");
});
