// WebKitGTK, behind the part of Playwright's API that the main tests use. Playwright drives only its own build of
// WebKit, so this speaks W3C WebDriver, which has no events: it cannot see a page's requests or its console.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout } from "node:timers/promises";
import { findProgram } from "./launch.js";

const TIMEOUT_MS = 60_000;
const POLL_MS = 50;

/** Starts a display, a driver and a browser. */
export async function launchWebKit() {
  const [xvfb, webDriver, gjs] = ["Xvfb", "WebKitWebDriver", "gjs"].map((name) => findProgram(name));
  const screen = ["-displayfd", "1", "-screen", "0", "1400x1100x24", "-nolisten", "tcp"];
  const display = spawn(xvfb, screen, { stdio: ["ignore", "pipe", "ignore"] });
  process.on("exit", () => display.kill());
  const [number] = await once(display.stdout, "data", { signal: AbortSignal.timeout(TIMEOUT_MS) });

  const port = await freePort();
  const env = { ...process.env, DISPLAY: `:${Number(number)}`, GDK_BACKEND: "x11", NO_AT_BRIDGE: "1" };
  const driver = spawn(webDriver, [`--port=${port}`], { env, stdio: ["ignore", "ignore", "inherit"] });
  process.on("exit", () => driver.kill());
  for (const child of [display, display.stdout, driver]) child.unref();

  const url = `http://127.0.0.1:${port}`;
  await poll("the driver", () => send("GET", `${url}/status`).catch(() => false));
  const browser = { binary: gjs, args: ["-c", `(${runBrowser})(imports, ${JSON.stringify(`(${noteErrors})()`)})`] };
  const capabilities = { alwaysMatch: { "webkitgtk:browserOptions": browser } };
  const { sessionId } = await send("POST", `${url}/session`, { capabilities });
  const session = `${url}/session/${sessionId}`;
  return new Browser(session, await send("GET", `${session}/window`));
}

/**
 * The browser, which runs in gjs. WebKit's own MiniBrowser will not do: it cannot run a script before a page's, and
 * its toolbar is wider than a phone.
 */
function runBrowser({ gi }, firstScript) {
  Object.assign(gi.versions, { Gtk: "3.0", WebKit2: "4.1" });
  const { Gtk, WebKit2: WebKit } = gi;
  Gtk.init(null);
  // Pages see this as a wish for reduced motion.
  Gtk.Settings.get_default().gtk_enable_animations = false;
  const scripts = new WebKit.UserContentManager();
  const [frames, time] = [WebKit.UserContentInjectedFrames.TOP_FRAME, WebKit.UserScriptInjectionTime.START];
  scripts.add_script(new WebKit.UserScript(firstScript, frames, time, null, null));
  // Painting without a GPU is costly, and no test reads pixels. Pages are still laid out.
  const level = WebKit.UserStyleLevel.USER;
  scripts.add_style_sheet(new WebKit.UserStyleSheet("html { opacity: 0 }", frames, level, null, null));

  const context = WebKit.WebContext.new_ephemeral();
  context.set_preferred_languages(["en-US"]);
  context.set_automation_allowed(true);
  const openWindow = () => {
    const view = new WebKit.WebView({
      web_context: context,
      user_content_manager: scripts,
      is_controlled_by_automation: true,
      settings: new WebKit.Settings({ hardware_acceleration_policy: WebKit.HardwareAccelerationPolicy.NEVER }),
    });
    const frame = new Gtk.Window({ child: view, default_width: 1280, default_height: 720 });
    view.connect("close", () => frame.destroy());
    frame.show_all();
    return view;
  };
  context.connect("automation-started", (_, session) => {
    session.set_application_info(new WebKit.ApplicationInfo());
    session.connect("create-web-view", openWindow);
    session.connect("will-close", () => Gtk.main_quit());
  });
  Gtk.main();
}

/** Runs in each page, before the page's own scripts. */
function noteErrors() {
  const errors = (window.uncaughtErrors = []);
  addEventListener("error", ({ message, filename, lineno }) => errors.push(`${message} at ${filename}:${lineno}`));
  addEventListener("unhandledrejection", ({ reason }) => errors.push(`${reason} at ${reason?.stack}`));
}

class Browser {
  #session;
  /** It stays open, since a session ends with its last window. */
  #firstWindow;
  #currentWindow;
  #lastCommand = Promise.resolve();

  constructor(session, firstWindow) {
    this.#session = session;
    this.#firstWindow = firstWindow;
  }

  async newPage({ viewport, locale, reducedMotion, ...others }) {
    assert.deepEqual({ locale, reducedMotion, ...others }, { locale: "en-US", reducedMotion: "reduce" });
    const { handle } = await this.#command(this.#firstWindow, "POST", "window/new", { type: "window" });
    const page = new Page((...command) => this.#command(handle, ...command));
    if (viewport) await page.setViewportSize(viewport);
    return page;
  }

  close = () => send("DELETE", this.#session);

  /** A session has one current window, so commands take turns. */
  #command(handle, method, path, body) {
    const answer = this.#lastCommand.then(async () => {
      if (handle !== this.#currentWindow) await send("POST", `${this.#session}/window`, { handle });
      this.#currentWindow = handle;
      return send(method, `${this.#session}/${path}`, body);
    });
    this.#lastCommand = answer.catch(() => {});
    return answer;
  }
}

class Page {
  #command;
  #onError;

  constructor(command) {
    this.#command = command;
  }

  /** Every wait already has the tests' timeout. */
  setDefaultTimeout = (timeoutMs) => assert.equal(timeoutMs, TIMEOUT_MS);

  /** The listener hears of a document's errors when the document is left. */
  on(event, listener) {
    assert.equal(event, "pageerror", "WebDriver has no events");
    this.#onError = listener;
  }

  goto = (url) => this.#leave("POST", "url", { url });
  reload = () => this.#leave("POST", "refresh", {});
  close = () => this.#leave("DELETE", "window");
  url = () => this.#command("GET", "url");
  title = () => this.#command("GET", "title");

  async #leave(...command) {
    for (const text of await this.evaluate("window.uncaughtErrors ?? []")) this.#onError?.(new Error(text));
    await this.#command(...command);
  }

  async setViewportSize({ width, height }) {
    await this.#command("POST", "window/rect", { width, height });
    await this.waitForFunction(`innerWidth === ${width} && innerHeight === ${height}`);
  }

  /** The result comes as JSON text, since WebDriver would turn `undefined` into `null`. */
  async evaluate(code, argument) {
    const script = `return (async () => JSON.stringify({ value: await (${expressionOf(code, argument)}) }))()`;
    return JSON.parse(await this.#command("POST", "execute/sync", { script, args: [] })).value;
  }

  async evaluateHandle(code, argument) {
    const index = await this.evaluate(`(window.handles ??= []).push(${expressionOf(code, argument)}) - 1`);
    const evaluate = (read) => this.evaluate(`(${read})(handles[${index}])`);
    return { evaluate, jsonValue: () => evaluate((value) => value) };
  }

  waitForFunction = (code, argument) => poll(code, () => this.evaluate(code, argument));

  locator(selector, { hasText } = {}) {
    const locator = new Locator(this, `(${select})(${sourceOf(selector)}, ${isVisible})`);
    return hasText ? locator.narrow((element, text) => element.textContent.includes(text), hasText) : locator;
  }

  getByText = (text, { exact = false } = {}) => this.locator("*").narrow(hasOwnText, text, exact);

  getByLabel(text) {
    const hasLabel = ({ labels }, text) => [...labels].some((label) => label.textContent.includes(text));
    return this.locator("select").narrow(hasLabel, text);
  }
}

class Locator {
  #page;
  /** An expression that gives the matching elements, in the page. */
  #elements;

  constructor(page, elements) {
    this.#page = page;
    this.#elements = elements;
  }

  narrow(holds, ...args) {
    return this.#then(`filter((element) => (${holds})(element, ${args.map(sourceOf)}))`);
  }

  #then = (call) => new Locator(this.#page, `${this.#elements}.${call}`);
  first = () => this.#then("slice(0, 1)");
  and = (other) => this.#then(`filter(Set.prototype.has, new Set(${other.#elements}))`);

  getByText(text) {
    const isWithin = `(element) => ${this.#elements}.some((outer) => outer.contains(element))`;
    return this.#page.getByText(text).narrow(isWithin);
  }

  evaluateAll = (read, argument) => this.#page.evaluate(`(${read})(${this.#elements}, ${sourceOf(argument)})`);
  count = () => this.evaluateAll((elements) => elements.length);
  allTextContents = () => this.evaluateAll((elements) => elements.map((element) => element.textContent));
  isVisible = () => this.evaluateAll(`(elements) => elements.some(${isVisible})`);

  async waitFor({ state = "visible" } = {}) {
    const checks = { attached: this.count, visible: this.isVisible, hidden: async () => !(await this.isVisible()) };
    await poll(`an element to be ${state}`, checks[state]);
  }

  async evaluate(read, argument) {
    assert.equal(await poll("an element", this.count), 1, "several elements match");
    return this.evaluateAll(`([element], argument) => (${read})(element, argument)`, argument);
  }

  getAttribute = (name) => this.evaluate((element, name) => element.getAttribute(name), name);
  textContent = () => this.evaluate((element) => element.textContent);
  inputValue = () => this.evaluate((element) => element.value);

  async selectOption(value) {
    const choose = (picker, value) => {
      if (![...picker.options].some((option) => option.value === value)) return false;
      picker.value = value;
      for (const type of ["input", "change"]) picker.dispatchEvent(new Event(type, { bubbles: true }));
      return true;
    };
    await poll(`the option ${value}`, () => this.evaluate(choose, value));
  }
}

/** Runs in the page. Like Playwright's, a selector reaches into shadow trees, and may end in `:visible`. */
function select(selectors, isVisible) {
  const within = (root) =>
    [...root.querySelectorAll("*")].flatMap((each) => [each, ...(each.shadowRoot ? within(each.shadowRoot) : [])]);
  const matches = (element, selector) => {
    if (selector.endsWith(":visible")) {
      return matches(element, selector.replace(/:visible$/, ":is(*)")) && isVisible(element);
    }
    const { host } = element.getRootNode();
    const spaces = [...selector.matchAll(/(?<!>) (?!>|[^(]*\))/g)];
    const crossesAt = ({ index }) => host?.closest(selector.slice(0, index)) && element.matches(selector.slice(index));
    return element.matches(selector) || spaces.some(crossesAt);
  };
  const list = selectors.split(/, (?![^(]*\))/);
  return within(document).filter((element) => list.some((selector) => matches(element, selector)));
}

/** Runs in the page. It holds for the innermost element that has the text. */
function hasOwnText(element, wanted, exact) {
  const hasText = ({ textContent }) => {
    const text = textContent.replace(/\s+/g, " ").trim();
    if (wanted instanceof RegExp) return wanted.test(text);
    return exact ? text === wanted : text.includes(wanted);
  };
  return hasText(element) && ![...element.children].some(hasText);
}

/** Runs in the page. */
function isVisible(element) {
  const { width, height } = element.getBoundingClientRect();
  return width > 0 && height > 0 && element.checkVisibility({ visibilityProperty: true });
}

const sourceOf = (value) => (value instanceof RegExp ? String(value) : JSON.stringify(value));
const expressionOf = (code, argument) => (typeof code === "string" ? code : `(${code})(${sourceOf(argument)})`);

async function send(method, url, body) {
  const response = await fetch(url, { method, body: JSON.stringify(body), signal: AbortSignal.timeout(TIMEOUT_MS) });
  const { value } = await response.json();
  if (!response.ok) throw new Error(`${value.error}: ${value.message}`);
  return value;
}

/** Returns the first truthy value of `read`. */
async function poll(what, read) {
  for (const deadline = performance.now() + TIMEOUT_MS; performance.now() < deadline; await setTimeout(POLL_MS)) {
    const value = await read();
    if (value) return value;
  }
  assert.fail(`gave up waiting for ${what}`);
}

/** The driver cannot choose a port and tell it. */
async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
