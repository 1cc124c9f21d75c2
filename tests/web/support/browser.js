// One headless Chromium for a file of tests, and a fresh page for each test.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";

const executablePath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);
assert.ok(executablePath, "there is no chromium on PATH");

const browser = await chromium.launch({
  executablePath,
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ],
});
after(() => browser.close());

export async function newPage(t, options = {}) {
  const page = await browser.newPage({ locale: "en-US", ...options });
  page.setDefaultTimeout(60_000);
  t.after(() => page.close());
  return page;
}

/** Calm unless asked otherwise, since animating without a GPU is costly. */
export async function open(t, url, options = {}) {
  const page = await newPage(t, { reducedMotion: "reduce", ...options });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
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
