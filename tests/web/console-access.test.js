// Who sees what in the console, and what it makes of other people's text.

import assert from "node:assert/strict";
import { test } from "node:test";
import { confirm, openAsAnna, openConsole, press, previews, says } from "./support/console.js";
import { SETTINGS, signIn, startAdminDaemon, tabTo, TOKENS, type } from "./support/console.js";
import { startDaemon } from "./support/daemon.js";

const SMALLEST_TARGET_PX = 44;

async function commands(page) {
  return (await page.locator("#actions button:visible").allInnerTexts()).map((text) => text.trim());
}

async function listedWorlds(page) {
  await page.locator("#choices-note").filter({ hasNotText: "Looking" }).waitFor({ state: "attached" });
  return page.locator("#choices .name").allTextContents();
}

test("asks for a token, keeps it for the tab alone, and says when it is refused", async (t) => {
  const daemon = await startAdminDaemon(t);
  const page = await openConsole(t, daemon.adminUrl);
  for (const [token, why] of [["wrong", /token is wrong/], ["令牌", /ASCII/], [TOKENS.ingest, /only report time/]]) {
    await signIn(page, token);
    await says(page, "#token-problem", why);
  }
  await signIn(page, TOKENS.anna);
  await says(page, "#time", "14:03");
  await page.reload();
  await says(page, "#time", "14:03");
  assert.deepEqual(await page.context().storageState(), { cookies: [], origins: [] });
  assert.equal(page.url(), `${daemon.adminUrl}/console#default`);

  await press(page, "Sign out");
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
  await signIn(page, TOKENS.anna);
  await press(page, "Pause");
  await daemon.write("anna.token", "another-".repeat(5));
  await says(page, "#token-problem", /^The token was refused/);
  assert.equal(await page.locator("#time:visible, dialog[open]").count(), 0);
});

test("asks for no token if the daemon has none", async (t) => {
  const daemon = await startDaemon(t);
  const page = await openConsole(t, daemon.adminUrl);
  await press(page, "Pause");
  await confirm(page, /^The clock stops/);
  assert.deepEqual(await commands(page), ["Set time", "Advance", "Hold", "Resume", "Speed", "Reset"]);
  assert.equal(await page.locator("#token:visible, #sign-out:visible").count(), 0);
});

test("shows only the token's worlds, and only the commands that a world takes", async (t) => {
  const daemon = await startAdminDaemon(t);
  await daemon.call("CreateWorld", { world: "dungeon-1" });
  const page = await openConsole(t, daemon.adminUrl);
  await signIn(page, TOKENS.ben);
  await press(page, "World moon");
  assert.deepEqual(await listedWorlds(page), ["moon", "tomb"]);
  await press(page, "tomb");
  await says(page, "#state", "Frozen by the config");
  assert.deepEqual(await commands(page), ["Weather"]);

  await page.evaluate(() => (location.hash = "default"));
  await says(page, "#problem", /not for the world "default"/);
  assert.deepEqual(await commands(page), []);
});

test("finds a created world by how its name begins, and says when it is deleted", async (t) => {
  const daemon = await startAdminDaemon(t);
  const page = await openConsole(t, daemon.adminUrl);
  await signIn(page, TOKENS.dora);
  await says(page, "#problem", "There is no world for this token yet.");
  for (let number = 10; number < 42; number++) {
    await daemon.call("CreateWorld", { world: `dungeon-${number}`, lifetime: "7200s" });
  }

  await press(page, /^World/);
  await says(page, "#choices-note", /^There are more/);
  await type(page, "Name begins with", "dungeon-4");
  await says(page, "#choices li:first-child .name", "dungeon-40");
  assert.deepEqual(await listedWorlds(page), ["dungeon-40", "dungeon-41"]);
  await press(page, /^dungeon-41/);
  await says(page, "#expiry", /^This world ends in [12]h/);
  await press(page, "Pause");
  await confirm(page, /^The clock stops/);
  assert.equal((await daemon.history("dungeon-41"))[0].caller, "dora");

  await press(page, "Resume");
  await daemon.call("DeleteWorld", { world: "dungeon-41" });
  await says(page, '#preview[data-state="refused"]', /dungeon-41/);
  await page.keyboard.press("Escape");
  await says(page, "#problem", "There is no world “dungeon-41” now. Pick another.");
  assert.equal(await page.locator("#time:visible").count(), 0);
});

test("lists warnings and the whole history, keeps markup as text, and fits the screen", async (t) => {
  const markup = "<img src=x>";
  const files = {
    "locales/en/clock.ftl": ["date", "name-bell", "name-clear"].map((id) => `clock-${id} = ${markup}\n`).join(""),
    "locales/de/clock.ftl": "clock-date = { <b>",
  };
  const daemon = await startAdminDaemon(t, { files, settings: `locales.dir = "locales"\n${SETTINGS}` });
  const world = "w".repeat(64);
  await daemon.call("CreateWorld", { world });
  const reasons = [markup, "\u202eسبب 12", "x".repeat(256), ..."abcdefg"];
  for (const reason of reasons) await daemon.call("Advance", { world, by: "1s", reason });
  await daemon.call("Hold", { world, duration: "600s" });
  const page = await openAsAnna(t, daemon.adminUrl);
  await press(page, "World default");
  await press(page, new RegExp(world));

  await tabTo(page, page.locator("#warnings summary"));
  await page.keyboard.press("Enter");
  await says(page, "#warnings bdi", /^Error: locale de: .*clock\.ftl/);
  await press(page, "Show older entries");
  await page.locator("#history li").nth(reasons.length).waitFor();
  assert.deepEqual(await page.locator("#history .reason bdi").allTextContents(), reasons.toReversed());
  await says(page, "#date", markup);

  const assertFits = async (where) => {
    const faults = await page.evaluate((smallest) => {
      const boxes = [...document.querySelectorAll("html, dialog, dialog :not(input, select)")];
      const wide = boxes.filter(({ scrollWidth, clientWidth }) => clientWidth > 0 && scrollWidth > clientWidth + 1);
      const small = [...document.querySelectorAll("button, input, select, summary")].filter((control) => {
        const { width, height } = (control.closest(".tick") ?? control).getBoundingClientRect();
        return control.checkVisibility() && Math.min(width, height) < smallest;
      });
      return [...wide, ...small, ...document.querySelectorAll("img")].map(({ outerHTML }) => outerHTML.slice(0, 80));
    }, SMALLEST_TARGET_PX);
    assert.deepEqual(faults, [], where);
  };
  await assertFits("the page");
  for (const name of [/^World/, "Set time", "Advance", "Hold", "Speed", "Reset", "Weather"]) {
    await page.getByRole("button", { name, exact: true }).tap();
    if (name === "Weather") await previews(page, /^<img src=x> in all regions/);
    await assertFits(name);
    await page.getByRole("button", { name: "Close" }).tap();
  }
});
