import assert from "node:assert/strict";
import { test } from "node:test";
import { needs, open, shows } from "./support/browser.js";
import { startDaemon } from "./support/daemon.js";
import { startProxy } from "./support/servers.js";
import { skipTime } from "./support/viewer.js";
import { HOUR_MS, NOON } from "./support/worlds.js";

const WITH_LOCALES = 'locales.dir = "locales"';

async function holdAt(daemon, time) {
  await daemon.run("pause");
  await daemon.run("set", time);
}

test("changes on a report", async (t) => {
  const daemon = await startDaemon(t);
  const page = await open(t, daemon.url);
  await shows(page, "#sync", "Host clock, no report yet");
  await daemon.run("report", "--time", "2030-01-01T03:10:00Z");
  await shows(page, "#text", "Hour of the Dog (19h)");
  await shows(page, "#sync", "Synced to the game server");
  await shows(page, "#period", "Dusk");
  await shows(page, "#dial .current .name", "Dog");
  await shows(page, "#changes li:first-child .text", "Hour of the Dog (20h)");
  await shows(page, "#changes li:first-child .countdown", /^(9m \d\ds|10m 00s)$/);
  await daemon.run("report", "--time", "2030-01-01T00:00:00Z");
  await shows(page, "#text", "Hour of the Rat (0h)");
  await shows(page, "#changes li:first-child .text", "Hour of the Ox (1h)");
  assert.equal(await page.locator("#icon").getAttribute("data-period"), "night");
});

test("switches locale, and keeps it in the URL", async (t) => {
  const page = await open(t, (await startDaemon(t, { settings: NOON })).url);
  await shows(page, "#text", "Hour of the Horse (12h)");
  await page.getByLabel("Locale").selectOption("vi");
  await shows(page, "#text", "Giờ Ngọ (12 giờ)");
  assert.equal(new URL(await page.url()).search, "?locale=vi");
  await page.reload();
  await shows(page, "#text[lang=vi]", "Giờ Ngọ (12 giờ)");
  assert.equal(await page.getByLabel("Ngôn ngữ").inputValue(), "vi");
});

test("falls back through a list of locales in its link", async (t) => {
  const page = await open(t, `${(await startDaemon(t, { settings: NOON })).url}/?locale=xx,vi`);
  await shows(page, "#text", "Giờ Ngọ (12 giờ)");
  await shows(page, "#language-note", "Đang hiển thị Tiếng Việt. Máy chủ không có ngôn ngữ “xx”.");
});

test("names an unknown world, and switches to one with its own dawn", async (t) => {
  const settings = 'worlds.late = { frozen_at = "09:00", dawn = ["08:00", "12:00"], sunrise = "06:00" }';
  const page = await open(t, `${(await startDaemon(t, { settings })).url}/?world=nowhere`);
  await shows(page, "#problem", /nowhere/);
  await shows(page, "#connection", "Unknown world");
  await page.getByLabel("World").selectOption("late");
  await shows(page, "#dn-factor", "0.75");
  await shows(page, "#pitch", "35.0°");
  await shows(page, "#standstill", /stands still/);
  assert.equal(await page.locator("#problem").isVisible(), false);
  assert.equal(new URL(await page.url()).search, "?world=late");
});

test("offers a new world and a new locale within five seconds", needs("a fake clock"), async (t) => {
  const files = { "locales/nl/clock.ftl": "table-604 = Klok\n" };
  const daemon = await startDaemon(t, { settings: WITH_LOCALES, files });
  const page = await open(t, "about:blank");
  const offers = (value) => page.locator(`option[value=${value}]`).waitFor({ state: "attached" });
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(3_600_000);
  await page.goto(`${daemon.url}/?world=nowhere`);
  await Promise.all([offers("default"), offers("nl")]);
  await daemon.write("locales/de/clock.ftl", "table-604 = Uhr\n");
  await daemon.reloadWith(`${WITH_LOCALES}\nworlds.moon.time_scale = 1`);
  await page.clock.runFor(5000);
  await Promise.all([offers("moon"), offers("de")]);
});

test("says so when the daemon has none of the browser's languages", needs("language emulation"), async (t) => {
  const page = await open(t, (await startDaemon(t)).url, { locale: "de-DE" });
  await shows(page, "#language-note", "Showing the built-in Chinese. The daemon has none of your browser’s languages.");
  await page.getByLabel("Locale").selectOption("en");
  await shows(page, "#text", /^Hour of/);
  assert.equal(await page.locator("#language-note").isVisible(), false);
});

test("reconnects after a restart", async (t) => {
  const daemon = await startDaemon(t);
  const page = await open(t, daemon.url);
  await shows(page, "#connection", "Live");
  await daemon.stop();
  await shows(page, "#connection", "Reconnecting");
  await daemon.start();
  await holdAt(daemon, "05:00");
  await shows(page, "#connection", "Live");
  await shows(page, "#text", "Hour of the Rabbit (5h)");
});

test("works under a proxy's prefix, and reconnects after its 502", needs("network events"), async (t) => {
  const daemon = await startDaemon(t, { settings: NOON });
  const page = await open(t, await startProxy(t, daemon, "/game/clock"));
  await shows(page, "#text", "Hour of the Horse (12h)");
  await Promise.all([
    page.waitForResponse((response) => response.url().includes("/v1/time") && response.status() === 502),
    daemon.stop(),
  ]);
  await shows(page, "#connection", "Reconnecting");
  await daemon.start();
  await shows(page, "#connection", "Live");
});

test("runs on while the daemon is away, with a wall clock that is wrong and stands still", needs("a fake clock"), async (t) => {
  const daemon = await startDaemon(t, { settings: "clock.time_scale = 1200" });
  const page = await open(t, "about:blank");
  await page.clock.setFixedTime("2001-02-03T04:05:06Z");
  await page.goto(daemon.url);
  await shows(page, "#changes li:first-child .text", /^Hour of/);
  await daemon.stop();
  await shows(page, "#connection", "Reconnecting");
  const coming = await page.locator("#changes .text").allTextContents();
  await page.waitForFunction((texts) => texts.includes(document.querySelector("#text").textContent), coming);
});

test("lands an eased set on its time, with no word from the daemon", async (t) => {
  const daemon = await startDaemon(t);
  await holdAt(daemon, "06:00");
  const page = await open(t, daemon.url);
  await shows(page, "#speed", "Paused");
  await daemon.run("set", "08:30", "--over", "1h");
  await page.locator("#changes .at").getByText("08:30").first().waitFor();
  await daemon.stop();
  await skipTime(page, 2 * HOUR_MS);
  await shows(page, "#speed", "Paused");
  await shows(page, "#dial-time", "08:30");
});

test("shows markup from a locale as text, and takes a swapped locale", async (t) => {
  const locale = (template) => `table-604 = ${template}\ntable-1336 = <b>noon</b>\n`;
  const files = { "locales/en/clock.ftl": locale("<img src=x>") };
  const daemon = await startDaemon(t, { settings: WITH_LOCALES, files });
  const page = await open(t, daemon.url);
  await shows(page, "#text", "<img src=x>");
  await shows(page, "#changes li:first-child .text", "<img src=x>");
  await shows(page, "#branches g:nth-of-type(7) .name", "<b>noon</b>");
  assert.equal(await page.locator("img, b").count(), 0);
  await daemon.write("locales/en/clock.ftl", locale("<i>swapped</i>"));
  await shows(page, "#changes li:first-child .text", "<i>swapped</i>");
});

test("shows markup in a world's name as text", async (t) => {
  const page = await open(t, `${(await startDaemon(t)).url}/?world=${encodeURIComponent("<img src=x>")}`);
  await shows(page, "#problem", /<img src=x>/);
  assert.equal(await page.locator("#world option:checked").textContent(), "<img src=x>");
  assert.equal(await page.locator("img").count(), 0);
});

test("names all twelve branches when the text changes every minute", async (t) => {
  const names = Array.from({ length: 12 }, (_, index) => `B${index}`);
  const lines = ["table-604 = { $hh }:{ $mm }", ...names.map((name, index) => `table-${1330 + index} = ${name}`)];
  const files = { "locales/en/clock.ftl": `${lines.join("\n")}\n` };
  const page = await open(t, (await startDaemon(t, { settings: WITH_LOCALES, files })).url);
  await shows(page, "#text", /^\d\d:\d\d$/);
  assert.deepEqual(await page.locator("#dial .name").allTextContents(), names);
});

test("makes no request because of an eased set", needs("network events"), async (t) => {
  const daemon = await startDaemon(t);
  await holdAt(daemon, "06:00");
  const page = await open(t, daemon.url);
  await shows(page, "#dial-time", "06:00");
  const routes = new Set();
  page.on("request", (request) => routes.add(new URL(request.url()).pathname));
  await daemon.run("set", "22:00", "--over", "1s");
  await shows(page, "#dial-time", "22:00");
  const polled = ["/v1/time", "/v1/worlds", "/v1/locales"];
  assert.deepEqual([...routes].filter((route) => route.startsWith("/v1/") && !polled.includes(route)), []);
});

test("requests nothing from another origin, and nothing that fails or breaks its policy", needs("network events"), async (t) => {
  const daemon = await startDaemon(t);
  const page = await open(t, "about:blank");
  const [origins, complaints] = [new Set(), []];
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  const response = await page.goto(daemon.url);
  await shows(page, "#changes li:first-child .text", /^Hour of/);
  assert.match(response.headers()["content-security-policy"], /^default-src 'none';/);
  assert.deepEqual([...origins], [daemon.url]);
  assert.deepEqual(complaints, []);
});

test("fits a small phone, and drifts only where motion is welcome", needs("media emulation"), async (t) => {
  const daemon = await startDaemon(t);
  const page = await open(t, `${daemon.url}/?locale=pt-BR`, { viewport: { width: 320, height: 640 } });
  await shows(page, "#text", /^Hora d/);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
  const animations = () => page.evaluate(() => document.getAnimations().length);
  assert.equal(await animations(), 0);
  await page.emulateMedia({ reducedMotion: "no-preference" });
  assert.ok((await animations()) > 0);
});
