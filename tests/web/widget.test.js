// /widget, by itself and in a frame.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, shows } from "./support/browser.js";
import { startDaemon } from "./support/daemon.js";
import { startProxy, startSite } from "./support/servers.js";
import { eveningWorld, MARKUP_LOCALE, NOON } from "./support/worlds.js";

const TEXT = "[part=text]";

test("takes its world, locale and look from the query, also under a proxy's prefix", async (t) => {
  const daemon = await startDaemon(t, { settings: 'worlds.late.frozen_at = "22:00"' });
  const query = "world=late&locale=vi&color=f00&icon-color=lime&background=transparent&size=40";
  const page = await open(t, `${await startProxy(t, daemon, "/game/clock")}widget/?${query}&announce=false`);
  await shows(page, TEXT, "Giờ Hợi (22 giờ)");
  assert.equal(await page.locator("shichen-clock[announce]").count(), 0);
  const look = await page.locator("[part=clock]").evaluate((plate) => {
    const { color, backgroundColor, fontSize } = getComputedStyle(plate);
    return [color, backgroundColor, fontSize, getComputedStyle(plate.firstChild).color];
  });
  assert.deepEqual(look, ["rgb(255, 0, 0)", "rgba(0, 0, 0, 0)", "40px", "rgb(0, 255, 0)"]);
});

test("keeps markup as text, in a locale and in a reason", async (t) => {
  const daemon = await startDaemon(t, { settings: `locales.dir = "locales"\n${eveningWorld()}`, files: MARKUP_LOCALE });
  const page = await open(t, `${daemon.url}/widget?show=date,moon,event`);
  await shows(page, TEXT, "<img src=x>");
  await shows(page, "[part=date]", "<b>date</b>");
  await shows(page, "[part=moon-text]", "<i>moon</i>");
  await shows(page, "[part=event-text]", "<script>bell()</script>");
  assert.equal(await page.locator("body :is(img, b, i, script)").count(), 0);

  await page.goto(`${daemon.url}/widget?world=${encodeURIComponent("<img src=x>")}`);
  await shows(page, "#problem", /no world.*<img src=x>/);
  assert.equal(await page.locator("img").count(), 0);
});

test("may be framed only by those in server.frame_ancestors, and the viewer by no one", async (t) => {
  const [listed, other] = [await startSite(t), await startSite(t)];
  const daemon = await startDaemon(t, { settings: `${NOON}\nserver.frame_ancestors = ["${listed.origin}"]` });
  listed.html = other.html = `<iframe src="${daemon.url}/widget"></iframe><iframe src="${daemon.url}/"></iframe>`;
  const page = await open(t, "about:blank");
  const framesOf = async ({ origin }) => {
    await page.goto(origin);
    return page.mainFrame().childFrames().filter((frame) => frame.url().startsWith(daemon.url));
  };
  const frames = await framesOf(listed);
  assert.deepEqual(frames.map((frame) => frame.url()), [`${daemon.url}/widget`]);
  await shows(frames[0], TEXT, "Hour of the Horse (12h)");
  assert.equal((await framesOf(other)).length, 0);

  await daemon.reloadWith(`${NOON}\nserver.frame_ancestors = "*"`);
  assert.equal((await framesOf(other)).length, 1);
});

test("lets its parent show through, for someone who prefers dark pages", async (t) => {
  const site = await startSite(t);
  const daemon = await startDaemon(t, { settings: `${NOON}\nserver.frame_ancestors = "*"` });
  const page = await open(t, "about:blank", { colorScheme: "dark" });
  for (const [ofPage, ofFrame] of [["normal", "inherit"], ["dark", "light"]]) {
    site.html = `<html style="color-scheme: ${ofPage}; background: teal">
      <iframe src="${daemon.url}/widget" style="color-scheme: ${ofFrame}; position: fixed; inset: 0; border: 0"></iframe>`;
    await page.goto(site.origin);
    await shows(page.frames()[1], TEXT, "Hour of the Horse (12h)");
    const pixelsAt = (x) => page.screenshot({ clip: { x, y: 100, width: 8, height: 8 } });
    const [inside, outside] = [await pixelsAt(100), await pixelsAt(500)];
    assert.ok(inside.equals(outside), ofPage);
  }
});
