// One Chromium for a file of tests, whose tabs are really hidden behind each other. Playwright keeps the tabs of a
// browser that it launches itself visible.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { CHROMIUM_FLAGS, findProgram } from "./launch.js";

const profile = await mkdtemp(join(tmpdir(), "shichen-chromium-"));
const flags = ["--headless", "--no-sandbox", "--force-prefers-reduced-motion", "--remote-debugging-port=0"];
const args = [...CHROMIUM_FLAGS, ...flags, `--user-data-dir=${profile}`, "about:blank"];
const child = spawn(findProgram("chromium"), args, { stdio: ["ignore", "ignore", "pipe"] });
const exited = once(child, "close");
after(async () => {
  child.kill();
  await exited;
  await rm(profile, { recursive: true, maxRetries: 5 });
});

const endpoint = await new Promise((resolve, reject) => {
  exited.then(() => reject(new Error("chromium exited")), reject);
  createInterface(child.stderr).on("line", (line) => line.includes("ws://") && resolve(/ws:\S+/.exec(line)[0]));
});
const browser = await chromium.connectOverCDP(endpoint, { noDefaults: true });
const [context] = browser.contexts();
context.setDefaultTimeout(60_000);

/** The tab that was last brought to the front is the only visible one. */
export async function newTab(t) {
  const page = await context.newPage();
  t.after(() => page.close());
  return page;
}
