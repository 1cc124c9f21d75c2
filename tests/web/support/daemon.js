// The real daemon, on loopback, in a folder of its own.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

const BINARY = process.env.SHICHEN_BIN ?? join(import.meta.dirname, "../../../target/debug/shichen");
const TIMEOUT_MS = 60_000;

/** `settings` is TOML with dotted keys, and `files` maps paths in the daemon's folder to their text. */
export async function startDaemon(t, { settings = "", files = {} } = {}) {
  const daemon = new Daemon(await mkdtemp(join(tmpdir(), "shichen-web-")), settings);
  t.after(async () => {
    await daemon.stop();
    await rm(daemon.folder, { recursive: true });
  });
  for (const [path, text] of Object.entries(files)) await daemon.write(path, text);
  await daemon.start();
  return daemon;
}

class Daemon {
  #settings;
  #ownSettings;
  #process;
  #addresses = { public: "127.0.0.1:0" };

  constructor(folder, settings) {
    this.folder = folder;
    this.#settings = settings;
  }

  get url() {
    return `http://${this.#addresses.public}`;
  }

  get adminUrl() {
    return `http://${this.#addresses.admin}`;
  }

  /** Comes back on the same public port after `stop`. */
  async start() {
    const listeners = `server.listen = "${this.#addresses.public}"\nadmin.listen = "127.0.0.1:0"\n`;
    this.#ownSettings = `${listeners}state.dir = "state"\n`;
    await this.write("shichen.toml", this.#ownSettings + this.#settings);
    const args = ["serve", "--config", join(this.folder, "shichen.toml"), "--log-format", "json"];
    this.#process = spawn(BINARY, args, { stdio: ["ignore", "ignore", "pipe"] });
    this.#addresses = await new Promise((resolve, reject) => {
      const log = [];
      const fail = (what) => reject(new Error(`the daemon ${what}:\n${log.join("\n")}`));
      setTimeout(fail, TIMEOUT_MS, "did not listen in time").unref();
      this.#process.on("error", reject).on("close", () => fail("exited"));
      createInterface(this.#process.stderr).on("line", (line) => {
        log.push(line);
        if (line.includes('"public":')) resolve(JSON.parse(line));
      });
    });
  }

  async stop(signal = "SIGTERM") {
    if (this.#process?.kill(signal)) await once(this.#process, "exit");
  }

  /** The value of a series with no labels. */
  async metric(name) {
    const metrics = await (await fetch(`${this.adminUrl}/metrics`)).text();
    return Number(new RegExp(`^${name} ([\\d.]+)$`, "m").exec(metrics)[1]);
  }

  signal(name) {
    this.#process.kill(name);
  }

  async write(path, text) {
    await mkdir(dirname(join(this.folder, path)), { recursive: true });
    await writeFile(join(this.folder, path), text);
  }

  async reloadWith(settings) {
    this.#settings = settings;
    await this.write("shichen.toml", this.#ownSettings + settings);
    await this.run("reload");
  }

  /** Runs a command that talks to the admin port. */
  async run(...args) {
    await promisify(execFile)(BINARY, [...args, "--addr", this.#addresses.admin], { timeout: TIMEOUT_MS });
  }
}
