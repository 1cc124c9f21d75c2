// The tarball from `npm pack`, installed in an empty folder.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { copyFile, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { build } from "esbuild";
import { open, shows } from "./support/browser.js";
import { startDaemon } from "./support/daemon.js";
import { readRepositoryFile } from "./support/repository.js";
import { startSite } from "./support/servers.js";
import { NOON } from "./support/worlds.js";

const REPOSITORY = join(import.meta.dirname, "../..");
const TOOLS = join(import.meta.dirname, "node_modules");
const HORSE = "Giờ Ngọ (12 giờ)";

const project = await mkdtemp(join(tmpdir(), "shichen-package-"));
after(() => rm(project, { recursive: true }));
const run = (program, ...args) => promisify(execFile)(program, args, { cwd: project, timeout: 120_000 });
const write = (name, text) => writeFile(join(project, name), text);

const [{ filename }] = JSON.parse((await run("npm", "pack", "--json", join(REPOSITORY, "clients/web"))).stdout);
await write("package.json", '{ "type": "module" }');
await run("npm", "install", "--offline", "--no-audit", "--no-fund", `./${filename}`);

/** Opens a page of another origin than the daemon's, whose script a bundler has made from `source`. */
async function openBundled(t, sourceFor) {
  const site = await startSite(t);
  const daemon = await startDaemon(t, { settings: `${NOON}\nserver.allowed_origins = ["${site.origin}"]` });
  const stdin = { contents: sourceFor(daemon.url), resolveDir: project, loader: "jsx" };
  const options = { bundle: true, write: false, format: "esm", jsx: "automatic", nodePaths: [TOOLS] };
  site.scripts["/main.js"] = (await build({ stdin, ...options })).outputFiles[0].text;
  site.html = '<main></main><script type="module" src="/main.js"></script>';
  return { daemon, page: await open(t, site.origin) };
}

test("brings nothing else, and has the crate's version", async () => {
  const installed = (await readdir(join(project, "node_modules"))).filter((name) => !name.startsWith("."));
  assert.deepEqual(installed, ["shichen"]);
  const { version } = JSON.parse(await readFile(join(project, "node_modules/shichen/package.json")));
  assert.ok(readRepositoryFile("Cargo.toml").includes(`\nversion = "${version}"\n`));
});

test("follows a daemon in Node, which exits once it is closed", async (t) => {
  const daemon = await startDaemon(t, { settings: NOON });
  await write("main.js", `
    import { follow } from "shichen";
    // As a server that renders pages does.
    import "shichen/element";
    const follower = follow({ addresses: ["${daemon.url}"], locales: ["vi"] });
    await follower.ready();
    follower.subscribe((clock) => {
      console.log(clock.text);
      follower.close();
    });`);
  assert.equal((await run(process.execPath, "main.js")).stdout, `${HORSE}\n`);
});

test("follows a daemon in a page of another origin, with the element too", async (t) => {
  const { page } = await openBundled(t, (address) => `
    import { follow } from "shichen";
    import "shichen/element";
    follow({ addresses: ["${address}"], locales: ["vi"] }).subscribe(({ text }) => {
      document.querySelector("main").textContent = text;
    });
    document.body.append(Object.assign(document.createElement("shichen-clock"), { src: "${address}" }));`);
  await shows(page, "main", HORSE);
  await shows(page, "[part=text]", "Hour of the Horse (12h)");

  const warning = page.waitForEvent("console", (message) => message.text().includes("check its src"));
  await page.locator("shichen-clock").evaluate((clock) => clock.removeAttribute("src"));
  await warning;
});

test("runs the React example, in strict mode", async (t) => {
  await copyFile(join(REPOSITORY, "examples/react/GameClock.jsx"), join(project, "GameClock.jsx"));
  const { page, daemon } = await openBundled(t, (address) => `
    import { StrictMode } from "react";
    import { createRoot } from "react-dom/client";
    import { GameClock } from "./GameClock.jsx";
    const root = createRoot(document.querySelector("main"));
    window.render = (locale) => root.render(<StrictMode><GameClock address="${address}" locale={locale} /></StrictMode>);
    window.render("vi");`);
  await shows(page, "p.day[lang=vi]", HORSE);
  await daemon.stop();
  await page.evaluate(() => window.render("en"));
  await daemon.start();
  await shows(page, "p[lang=en]", "Hour of the Horse (12h)");
});

test("type-checks in a strict project, with the DOM's types and without", async () => {
  await write("node.ts", `
    import { follow, type Clock, type Connection, type Follower, type Period } from "shichen";
    const follower: Follower = follow({ addresses: ["127.0.0.1:7604"], world: "default", locales: ["vi"] as const });
    const stop: () => void = follower.subscribe((clock: Clock) => clock.date?.month.text);
    const period: Period = follower.now().period;
    const state: Connection["state"] = follower.connection.state;
    // @ts-expect-error
    follow({ addresses: "127.0.0.1:7604" });
    // @ts-expect-error
    follower.now().date.year;
    export { period, state, stop };`);
  await write("page.ts", `
    import "shichen/element";
    const element = document.createElement("shichen-clock");
    export const hour: number | undefined = element.clock?.hour;
    // @ts-expect-error
    element.announce = "yes";`);
  const strict = ["--noEmit", "--strict", "--exactOptionalPropertyTypes", "--noUncheckedIndexedAccess"];
  const tsc = (args) => run(join(TOOLS, ".bin/tsc"), "--skipDefaultLibCheck", ...strict, ...args.split(" "));
  await tsc("--module nodenext --lib es2022 node.ts");
  await tsc("--module esnext --moduleResolution bundler --lib es2022,dom node.ts page.ts");

  const [, declaration] = /```ts\n(.*?)```/s.exec(readRepositoryFile("docs/javascript.md"));
  await write("app.tsx", `import "react";\n${declaration}export const clock = <shichen-clock locale="vi" announce />;`);
  const withReact = `--jsx preserve --typeRoots ${TOOLS}/@types`;
  await tsc(`--module esnext --moduleResolution bundler --lib es2022,dom ${withReact} app.tsx`);
});
