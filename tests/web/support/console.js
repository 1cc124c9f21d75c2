// The console on a small phone, worked with the keyboard alone, and a proxy that loses its calls.

import assert from "node:assert/strict";
import { request as httpRequest } from "node:http";
import { open } from "./browser.js";
import { startDaemon } from "./daemon.js";
import { serve } from "./servers.js";

const CALLERS = ["anna", "ben", "dora", "ingest"];
export const TOKENS = Object.fromEntries(CALLERS.map((name) => [name, `${name}-`.repeat(10)]));

const TOKEN_FILES = Object.fromEntries(Object.entries(TOKENS).map(([name, token]) => [`${name}.token`, token]));

const NOW = "2030-03-01T12:00:00Z";

/** At `NOW` it is day 412, 14:03. A game minute takes 1,000 s, so the clock's face keeps still. */
export const SETTINGS = `
  admin.tokens.anna = { file = "anna.token", role = "admin" }
  admin.tokens.ben = { file = "ben.token", role = "admin", worlds = ["moon", "tomb"] }
  admin.tokens.dora = { file = "dora.token", role = "admin", worlds = ["dungeon-*"] }
  admin.tokens.ingest = { file = "ingest.token", role = "ingest" }
  worlds.moon.time_scale = 1
  worlds.tomb.frozen_at = "00:00"

  [clock]
  epoch = ${Date.parse(NOW) / 1000}
  game_offset = "${412 * 24 + 14}h3m"
  time_scale = 0.06
  calendar.months = [{ name = "Frost", days = 500 }]
  cycles.moon = { length = "1000d", phases = ["new moon", "full moon"] }
  weather.coast = { every = "8h", odds = { clear = 3, rain = 2 } }
  weather.marsh = { every = "8h", odds = { clear = 2, fog = 2 } }
  events.bell.time = ["15:00", "15:30"]
  events.market.time = ["16:00", "20:00"]
  events.wolves.time = ["20:30", "23:00"]`;

const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true, timezoneId: "Europe/Berlin" };
const MOST_TAB_STOPS = 50;

/** The daemon has `call`, which asks as anna, and `history`, which is newest first. */
export async function startAdminDaemon(t, { settings = SETTINGS, files = {} } = {}) {
  const daemon = await startDaemon(t, { settings, files: { ...TOKEN_FILES, ...files } });
  daemon.call = async (method, request = {}) => {
    const response = await fetch(`${daemon.adminUrl}/shichen.v1.AdminService/${method}`, {
      method: "POST",
      headers: { "content-type": "application/json", authorization: `Bearer ${TOKENS.anna}` },
      body: JSON.stringify(request),
    });
    const reply = await response.json();
    assert.ok(response.ok, `${method}: ${reply.message}`);
    return reply;
  };
  daemon.history = async (world = "default") => {
    const { entries } = await daemon.call("ListHistory", { world });
    return entries.filter(({ requestId }) => requestId);
  };
  await daemon.run("report", "--time", NOW, "--token-file", `${daemon.folder}/anna.token`);
  return daemon;
}

/** `base` is the admin port, or a proxy's way to it. A breach of the page's policy fails the test. */
export async function openConsole(t, base, options = {}) {
  const page = await open(t, "about:blank", { ...PHONE, ...options });
  const breaches = [];
  page.on("console", (line) => /Content Security Policy|Trusted/.test(line.text()) && breaches.push(line.text()));
  t.after(() => assert.deepEqual(breaches, []));
  // Loopback is a secure context, and a LAN's address is not.
  await page.addInitScript(() => delete Crypto.prototype.randomUUID);
  await page.goto(`${base}/console`);
  return page;
}

export async function signIn(page, token) {
  await type(page, "Token", token);
  await page.keyboard.press("Enter");
}

export async function openAsAnna(t, base, options) {
  const page = await openConsole(t, base, options);
  await signIn(page, TOKENS.anna);
  await page.locator("#time").waitFor();
  return page;
}

/** Goes round with the Tab key, so a control that it cannot reach fails the test. */
export async function tabTo(page, control) {
  const element = await control.filter({ visible: true }).elementHandle();
  for (let stops = 0; stops < MOST_TAB_STOPS; stops++) {
    if (await element.evaluate((node) => node === document.activeElement)) return;
    await page.keyboard.press("Tab");
  }
  assert.fail(`the Tab key does not reach ${control}`);
}

export async function press(page, name) {
  const scope = (await page.locator("dialog[open]").count()) ? page.locator("dialog[open]") : page;
  await tabTo(page, scope.getByRole("button", { name, exact: true }));
  await page.keyboard.press("Enter");
}

/** Replaces a field's text, or picks the option that begins with it. */
export async function type(page, label, text) {
  const field = page.getByLabel(label).and(page.locator("input, select"));
  await tabTo(page, field);
  if (await field.and(page.locator("input:focus:not([type*=time])")).count()) await page.keyboard.press("Control+a");
  await page.keyboard.type(text);
}

export async function tick(page, label) {
  await tabTo(page, page.getByRole("checkbox", { name: label }));
  await page.keyboard.press("Space");
}

export async function pickChip(page, group, name) {
  const chips = page.getByRole("radiogroup", { name: group });
  await tabTo(page, chips.locator(":checked"));
  const wanted = chips.getByRole("radio", { name, exact: true });
  for (let left = await chips.getByRole("radio").count(); left > 0 && !(await wanted.isChecked()); left--) {
    await page.keyboard.press("ArrowRight");
  }
}

/** Waits until the element is visible, and its text, with that of all its parts, is `text` or matches it. */
export async function says(page, selector, text) {
  const hasText = text instanceof RegExp ? text : new RegExp(`^${text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}$`);
  const element = page.locator(selector);
  try {
    await element.filter({ hasText }).waitFor();
  } catch (cause) {
    throw new Error(`${selector} should say ${text}, but holds "${await element.allTextContents()}"`, { cause });
  }
}

export async function previews(page, text) {
  await says(page, '#preview:not([data-state="waiting"])', text);
}

/** Gives a reason, and presses Enter. */
export async function send(page, reason = "a test") {
  await type(page, "Reason", reason);
  await page.keyboard.press("Enter");
}

/** Sends the command once the preview says `preview`, and waits until it is done. */
export async function confirm(page, preview, reason) {
  await previews(page, preview);
  await send(page, reason);
  await page.locator("#sheet").waitFor({ state: "hidden" });
  await says(page, "#notice-text", /^Done: /);
}

/**
 * A reverse proxy under a prefix. Set `faults[method]` to a function of the response and of `passOn`, which makes the
 * call and resolves to the daemon's answer.
 */
export async function startAdminProxy(t, daemon) {
  const prefix = "/games/admin";
  const faults = {};
  const origin = await serve(t, async (request, response) => {
    if (!request.url.startsWith(`${prefix}/`)) return response.writeHead(404).end();
    const { method, headers, url } = request;
    const passOn = () => {
      return new Promise((resolve, reject) => {
        const call = httpRequest(daemon.adminUrl + url.slice(prefix.length), { method, headers, agent: false });
        request.pipe(call.on("response", resolve).on("error", reject));
      });
    };
    try {
      const fault = faults[url.split("/").at(-1)];
      const reply = await (fault ? fault(response, passOn) : passOn());
      if (!response.headersSent) reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    } catch {
      response.writeHead(502).end("Bad gateway");
    }
  });
  return { url: origin + prefix, faults };
}
