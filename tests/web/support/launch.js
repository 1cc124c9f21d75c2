// The browsers on PATH, with their own traffic turned off.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, firefox } from "playwright-core";

export const IS_FIREFOX = process.env.SHICHEN_BROWSER === "firefox";
export const IS_WEBKIT = process.env.SHICHEN_BROWSER === "webkit";

export const CHROMIUM_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export function findProgram(...names) {
  const folders = process.env.PATH.split(delimiter);
  const path = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  assert.ok(path, `there is no ${names[0]} on PATH`);
  return path;
}

export function launchChromium(flags = []) {
  return chromium.launch({ executablePath: findProgram("chromium"), args: [...CHROMIUM_FLAGS, ...flags] });
}

/** This channel speaks WebDriver BiDi, so it needs no patched Firefox. */
export function launchFirefox() {
  return firefox.launch({
    channel: "moz-firefox",
    executablePath: findProgram("firefox", "firefox-esr"),
    firefoxUserPrefs: { "ui.prefersReducedMotion": 1 },
  });
}
