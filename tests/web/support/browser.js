// One browser for a file of tests, and a fresh page for each test. SHICHEN_BROWSER picks `firefox` or `webkit`.

import assert from "node:assert/strict";
import { after } from "node:test";
import { IS_FIREFOX, IS_WEBKIT, launchChromium, launchFirefox } from "./launch.js";
import { launchWebKit } from "./webkit.js";

/** Animating without a GPU is costly. Firefox is calm by a preference. */
const CALM = IS_FIREFOX ? {} : { reducedMotion: "reduce" };

/** Firefox reports these as it does a script's errors, even where the script has caught the failure. */
const FIREFOX_NOTICE = /Cross-Origin Request Blocked|establish a connection|connection to ws:|favicon\.ico/;

const browser = await (IS_FIREFOX ? launchFirefox() : IS_WEBKIT ? launchWebKit() : launchChromium());
after(() => browser.close());

/** The options of a test that is skipped in WebKit, since it needs something that only Playwright has. */
export const needs = (feature) => ({ skip: IS_WEBKIT && `it needs ${feature}, which WebDriver lacks` });

export async function newPage(t, options = {}) {
  const page = await browser.newPage({ locale: "en-US", ...options });
  page.setDefaultTimeout(60_000);
  t.after(() => page.close());
  return page;
}

/** Tabs that share their connections, as one person's do. */
export async function newContext(t, options = {}) {
  const context = await browser.newContext({ locale: "en-US", ...CALM, ...options });
  context.setDefaultTimeout(60_000);
  t.after(() => context.close());
  return context;
}

export async function open(t, url, options = {}) {
  const page = await newPage(t, { ...CALM, ...options });
  const errors = [];
  page.on("pageerror", (error) => FIREFOX_NOTICE.test(error.stack + error.name) || errors.push(error));
  t.after(() => assert.deepEqual(errors, []));
  await page.goto(url);
  return page;
}

/** Waits until the element is visible, and its whole text is `text` or matches it. */
export async function shows(page, selector, text) {
  const element = page.locator(selector);
  try {
    await element.and(page.getByText(text, { exact: true })).waitFor();
  } catch (cause) {
    throw new Error(`${selector} should show ${text}, but holds "${await element.allTextContents()}"`, { cause });
  }
}
