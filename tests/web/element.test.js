// <shichen-clock>, on a page of another origin that has only the script tag.

import assert from "node:assert/strict";
import { test } from "node:test";
import { needs, open, shows } from "./support/browser.js";
import { startDaemon } from "./support/daemon.js";
import { until } from "./support/follower.js";
import { startSite } from "./support/servers.js";
import { skipTime } from "./support/viewer.js";
import { eveningWorld, HOUR_MS, MARKUP_LOCALE, NOON, valeWorld } from "./support/worlds.js";

const HORSE = "Hour of the Horse (12h)";
const TEXT = "[part=text]";

async function openSite(t, html, { settings = NOON, files, headers } = {}) {
  const site = await startSite(t, headers);
  const allowed = `server.allowed_origins = ["${site.origin}"]\n`;
  const daemon = await startDaemon(t, { settings: allowed + settings, files });
  site.html = `<script type="module" src="${daemon.url}/shichen.js"></script>${html}`;
  const page = await open(t, site.origin);
  return { page, daemon, allowed, element: page.locator("shichen-clock") };
}

const subscribersOf = (daemon) => daemon.metric("shichen_subscribers");

test("needs one script tag and one element, and follows commands", async (t) => {
  const { page, daemon, element } = await openSite(t, "<shichen-clock>Soon</shichen-clock>", { settings: "" });
  await daemon.run("pause");
  await daemon.run("set", "12:00");
  await shows(page, `${TEXT}[lang=en]`, HORSE);
  assert.equal(await page.locator("[part=icon]").getAttribute("data-period"), "day");
  assert.equal(await page.locator("slot").evaluate((slot) => getComputedStyle(slot).display), "none");
  await daemon.run("set", "22:00");
  await shows(page, TEXT, "Hour of the Pig (22h)");
  assert.equal(await page.locator("[part=icon]").getAttribute("data-period"), "night");
  const state = await element.evaluate(({ dataset, clock }) => [dataset.period, dataset.connection, clock.hour]);
  assert.deepEqual(state, ["night", "connected", 22]);
});

test("shows the date, the moon and the next event when asked", async (t) => {
  const { page, daemon, element } = await openSite(t, "<shichen-clock></shichen-clock>", { settings: eveningWorld() });
  const extras = page.locator("[part=date]:visible, [part=moon]:visible, [part=event]:visible");
  await shows(page, TEXT, "Hour of the Pig (22h)");
  assert.equal(await extras.count(), 0);

  await element.evaluate((clock) => (clock.show = "Date, moon event"));
  await shows(page, "[part=date]", /2 Frost|Frost 2/);
  await shows(page, "[part=moon-text]", "Full Moon");
  await shows(page, "[part=event-text]", "bell");
  await shows(page, "[part=countdown]", /^in 7\d minutes$/);

  await element.evaluate((clock) => Object.assign(clock, { event: "market", locale: "vi" }));
  await shows(page, "[part=event-text]", "market");
  await shows(page, "[part=countdown]", "sau 9 giờ nữa");

  await daemon.run("pause");
  await page.locator("[part=countdown]").waitFor({ state: "hidden" });
  assert.equal(await extras.count(), 2);
});

test("shows the weather of the region that it is given, also with the daemon down", async (t) => {
  const html = '<shichen-clock show="weather" region="Marsh"></shichen-clock>';
  const { page, daemon, element } = await openSite(t, html, { settings: valeWorld() });
  await daemon.run("weather", "--set", "fog", "--for", "1h");
  await daemon.run("weather", "--set", "storm", "--for", "1h");
  await shows(page, "[part=weather-text]", /^fog$/i);
  await page.locator("[data-weather=fog] [part=weather-icon][data-look=fog]").waitFor();
  await element.evaluate((clock) => (clock.region = undefined));
  await shows(page, "[part=weather-text]", /^storm$/i);
  await daemon.stop();
  await element.evaluate((clock) => (clock.region = "nowhere"));
  await page.locator("shichen-clock:not([data-weather]) [part=weather][hidden]").waitFor({ state: "attached" });
  await element.evaluate((clock) => (clock.region = "marsh"));
  await shows(page, "[part=weather-text]", /^fog$/i);
});

test("counts down each second, with no word from the daemon", async (t) => {
  const html = '<shichen-clock show="event"></shichen-clock>';
  const { page, daemon } = await openSite(t, html, { settings: eveningWorld() });
  await daemon.run("set", "23:13");
  await shows(page, "[part=countdown]", /^in \d+ seconds$/);
  await daemon.stop();
  const seconds = Number(/\d+/.exec(await page.locator("[part=countdown]").textContent()));
  await page.waitForFunction((wanted) => {
    const countdown = document.querySelector("shichen-clock").shadowRoot.querySelector("[part=countdown]");
    return countdown.textContent === wanted;
  }, `in ${seconds - 3} seconds`);
});

test("leaves out the date, the moon and the event once an outage outlasts the forecast", async (t) => {
  const html = '<shichen-clock show="date moon event"></shichen-clock>';
  const { page, daemon } = await openSite(t, html, { settings: eveningWorld() });
  const extras = page.locator("[part=date]:visible, [part=moon]:visible, [part=event]:visible");
  await until(async () => (await extras.count()) === 3);
  await daemon.stop();
  await skipTime(page, (1000 * 24 + 14) * HOUR_MS);
  await shows(page, TEXT, HORSE);
  assert.equal(await extras.count(), 0);
});

test("leaves out what its world does not have", async (t) => {
  const { page } = await openSite(t, '<shichen-clock show="date moon weather event"></shichen-clock>');
  await shows(page, TEXT, HORSE);
  assert.equal(await page.locator("[part=lines] > :visible").count(), 1);
});

test("runs on in an outage, and takes a language picked during it", async (t) => {
  const { page, daemon, element } = await openSite(t, "<shichen-clock></shichen-clock>");
  await shows(page, TEXT, HORSE);
  await daemon.stop();
  await element.evaluate((clock) => clock.setAttribute("locale", "ja"));
  await element.evaluate((clock) => clock.setAttribute("locale", "xx, vi"));
  await page.locator("[data-connection=disconnected]").waitFor();
  await shows(page, TEXT, HORSE);
  await daemon.start();
  await shows(page, TEXT, "Giờ Ngọ (12 giờ)");
});

test("shows its children instead of a clock that is not its world's", async (t) => {
  const html = '<shichen-clock world="late"><b>No clock</b></shichen-clock>';
  const { page, daemon, allowed, element } = await openSite(t, html);
  const showsFallback = async () => {
    await shows(page, "b", "No clock");
    assert.equal(await page.locator(TEXT).isVisible(), false);
    assert.equal(await element.evaluate(({ clock }) => clock), undefined);
  };
  await page.locator("[data-connection=refused]").waitFor();
  await showsFallback();
  await daemon.reloadWith(`${allowed}worlds.late.frozen_at = "22:00"`);
  await shows(page, TEXT, "Hour of the Pig (22h)");
  await daemon.reloadWith(allowed + NOON);
  await showsFallback();

  await element.evaluate((clock) => (clock.world = undefined));
  await shows(page, TEXT, HORSE);
  await element.evaluate((clock) => (clock.src = "ftp://clock"));
  await showsFallback();
  assert.match(await element.evaluate(({ connection }) => connection.reason), /"ftp:\/\/clock": want HOST:PORT/);
});

test("tells the developer of an origin that is not allowed", needs("the console"), async (t) => {
  const [site, daemon] = [await startSite(t), await startDaemon(t)];
  site.html = `<script type="module" src="${daemon.url}/shichen.js"></script><shichen-clock></shichen-clock>`;
  const page = await open(t, "about:blank");
  const messages = [];
  page.on("console", (message) => messages.push(message.text()));
  await page.goto(site.origin);
  await until(() => messages.some((text) => text.includes(`server.allowed_origins lacks "${site.origin}"`)));
});

test("keeps its connection when it is moved, and closes it when it is removed", async (t) => {
  const { page, daemon } = await openSite(t, "<shichen-clock></shichen-clock><p></p>");
  await shows(page, TEXT, HORSE);
  const stateAfterMove = await page.evaluate(async () => {
    const clock = document.querySelector("shichen-clock");
    document.querySelector("p").append(clock);
    await Promise.resolve();
    return clock.connection.state;
  });
  assert.equal(stateAfterMove, "connected");
  assert.equal(await subscribersOf(daemon), 1);
  await page.evaluate(() => document.querySelector("p").remove());
  await until(async () => (await subscribersOf(daemon)) === 0);
});

test("shares one connection among the elements that ask for the same clock", async (t) => {
  const { page, daemon, element } = await openSite(t, "<shichen-clock></shichen-clock>".repeat(40));
  await until(async () => (await page.getByText(HORSE).count()) === 40);
  assert.equal(await subscribersOf(daemon), 1);
  await element.first().evaluate((clock) => (clock.locale = "vi"));
  await shows(page, TEXT, "Giờ Ngọ (12 giờ)");
  assert.equal(await page.getByText(HORSE).count(), 39);
  await element.evaluateAll((clocks) => clocks.forEach((clock) => (clock.locale = "vi")));
  await until(async () => (await subscribersOf(daemon)) === 1);
  assert.equal(await page.getByText("Giờ Ngọ (12 giờ)").count(), 40);
});

test("takes properties from before it is defined, and from a listener of its own", async (t) => {
  const html = `<shichen-clock id="clock"></shichen-clock><script>
    let changes = 0;
    clock.locale = "vi";
    clock.addEventListener("change", () => ++changes < 1000 && (clock.show = "date"));
  </script>`;
  const { page, element } = await openSite(t, html);
  await shows(page, TEXT, "Giờ Ngọ (12 giờ)");
  await element.evaluate((clock) => (clock.locale = "en"));
  await shows(page, TEXT, HORSE);
  assert.ok((await page.evaluate("changes")) < 1000);
});

test("lays a right-to-left language out that way, and stays inside a box that scrolls", async (t) => {
  const html = `<div style="height: 100px; overflow: auto">
    <div style="height: 3000px"></div><shichen-clock locale="ar"></shichen-clock></div>`;
  const files = { "locales/ar/clock.ftl": "table-604 = الساعة" };
  const { page } = await openSite(t, html, { settings: 'locales.dir = "locales"', files });
  await shows(page, TEXT, "الساعة");
  assert.equal(await page.locator("[part=clock]").evaluate((plate) => getComputedStyle(plate).direction), "rtl");
  assert.ok(await page.evaluate(() => document.documentElement.scrollHeight <= innerHeight));
});

test("is styled by variables and parts", async (t) => {
  const html = `<style>
      shichen-clock { --shichen-color: red; --shichen-background: blue; --shichen-icon-color: lime; }
      shichen-clock { --shichen-icon-size: 40px; --shichen-radius: 3px; --shichen-padding: 5px; }
      shichen-clock[data-period="day"]::part(text) { font-weight: 900; }
    </style><shichen-clock></shichen-clock>`;
  const { page } = await openSite(t, html);
  await shows(page, TEXT, HORSE);
  const styleOf = (selector, names) =>
    page.locator(selector).evaluate((part, names) => names.map((name) => getComputedStyle(part)[name]), names);
  assert.deepEqual(await styleOf(TEXT, ["color", "fontWeight"]), ["rgb(255, 0, 0)", "900"]);
  assert.deepEqual(await styleOf("[part=icon]", ["color", "width"]), ["rgb(0, 255, 0)", "40px"]);
  const plate = await styleOf("[part=clock]", ["backgroundColor", "borderRadius", "padding"]);
  assert.deepEqual(plate, ["rgb(0, 0, 255)", "3px", "5px"]);
});

test("keeps a locale's markup as text, and its look under a strict content policy", async (t) => {
  const policy = "default-src 'none'; script-src *; connect-src *; require-trusted-types-for 'script'";
  const { page } = await openSite(t, '<shichen-clock show="date moon event"></shichen-clock>', {
    settings: `locales.dir = "locales"\n${eveningWorld()}`,
    files: MARKUP_LOCALE,
    headers: { "content-security-policy": policy },
  });
  await shows(page, TEXT, "<img src=x>");
  await shows(page, "[part=date]", "<b>date</b>");
  await shows(page, "[part=moon-text]", "<i>moon</i>");
  await shows(page, "[part=event-text]", "<script>bell()</script>");
  assert.equal(await page.locator("shichen-clock :is(img, b, i, script)").count(), 0);
  assert.equal(await page.locator("[part=clock]").evaluate((plate) => getComputedStyle(plate).display), "flex");
});

test("speaks only when asked to, at a new part of the day, and not twice in a minute", async (t) => {
  const html = "<shichen-clock id=quiet></shichen-clock><shichen-clock id=spoken announce></shichen-clock>";
  const { page, daemon } = await openSite(t, html, { settings: "" });
  const spokenAt = async (time, text) => {
    await daemon.run("set", time);
    await shows(page, `#quiet ${TEXT}`, text);
    await shows(page, `#spoken ${TEXT}`, text);
    return page.locator("[aria-live=polite]").allTextContents();
  };
  await daemon.run("pause");
  await daemon.run("set", "11:00");
  await page.reload();
  assert.deepEqual(await spokenAt("12:00", HORSE), ["", ""]);
  assert.deepEqual(await spokenAt("22:00", "Hour of the Pig (22h)"), ["", "Hour of the Pig (22h)"]);
  assert.deepEqual(await spokenAt("12:00", HORSE), ["", ""]);
});

test("is one timer to a screen reader", needs("an ARIA snapshot"), async (t) => {
  const { page, element } = await openSite(t, "<shichen-clock></shichen-clock>");
  await shows(page, TEXT, HORSE);
  assert.equal(await element.ariaSnapshot(), `- timer: ${HORSE}`);
});
