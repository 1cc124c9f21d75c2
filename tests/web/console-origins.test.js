// Commands as JSON: a real Connect client can give one, and a page of another origin cannot.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Code, createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { AdminService } from "./connect-web/gen/shichen/v1/admin_pb.js";
import { open } from "./support/browser.js";
import { startAdminDaemon, TOKENS } from "./support/console.js";
import { startDaemon } from "./support/daemon.js";
import { startSite } from "./support/servers.js";

const adminClient = ({ adminUrl }) => createClient(AdminService, createConnectTransport({ baseUrl: adminUrl }));

test("connect-es gives a command as JSON, and reads a refusal", async (t) => {
  const admin = adminClient(await startAdminDaemon(t));
  const asAnna = { headers: { authorization: `Bearer ${TOKENS.anna}` } };
  const { clock } = await admin.advance({ by: { seconds: 3600n }, reason: "时辰" }, asAnna);
  assert.deepEqual([clock.day, clock.hour, clock.minute], [412n, 15, 3]);
  const [{ caller, reason }] = (await admin.listHistory({ world: "default" }, asAnna)).entries;
  assert.deepEqual([caller, reason], ["anna", "时辰"]);

  await assert.rejects(admin.pause({}), { code: Code.Unauthenticated });
  await assert.rejects(admin.pause({ world: "tomb" }, asAnna), { code: Code.FailedPrecondition, message: /frozen/ });
});

/** The daemon has no token, and trusts the site as far as a config can, so nothing else stands in its way. */
async function setUp(t) {
  const site = await startSite(t);
  const settings = `server.allowed_origins = ["${site.origin}"]\nserver.frame_ancestors = ["${site.origin}"]`;
  const daemon = await startDaemon(t, { settings });
  return { daemon, page: await open(t, site.origin) };
}

test("a page of another origin cannot give a command, by fetch or by a form", async (t) => {
  const { daemon, page } = await setUp(t);
  const url = `${daemon.adminUrl}/shichen.v1.AdminService/Pause`;
  const post = (mode, type) => {
    const init = { method: "POST", mode, headers: { "content-type": type }, body: "{}" };
    return page.evaluate(([url, init]) => fetch(url, init).then(({ status }) => status, () => "blocked"), [url, init]);
  };
  // With no-cors there is no preflight, so the request does reach the daemon.
  for (const mode of ["cors", "no-cors"]) {
    for (const type of ["application/json", "text/plain; application/json"]) {
      assert.equal(await post(mode, type), "blocked");
    }
  }

  for (const encoding of ["text/plain", "application/x-www-form-urlencoded", "multipart/form-data"]) {
    // As plain text, this field makes the body {"reason":"="}.
    await page.setContent(`<iframe name=answer></iframe>
      <form method=post target=answer action=${url} enctype=${encoding}><input name='{"reason":"' value='"}'></form>`);
    const [response] = await Promise.all([page.waitForResponse(url), page.locator("input").press("Enter")]);
    assert.match(`${response.status()}`, /^4/, encoding);
  }
  assert.deepEqual((await adminClient(daemon).listHistory({})).entries, []);

  await page.goto(`${daemon.adminUrl}/console`);
  assert.equal(await post("cors", "application/json"), 200);
});

test("a page of another origin can frame the widget and link to the console, but not frame it", async (t) => {
  const { daemon, page } = await setUp(t);
  const url = `${daemon.adminUrl}/console`;
  const [refused] = await Promise.all([
    page.waitForEvent("requestfailed", (request) => request.url() === url),
    page.setContent(`<iframe src=${daemon.url}/widget></iframe><iframe src=${url}></iframe><a href=${url}>Console</a>`),
  ]);
  assert.equal(refused.failure().errorText, "net::ERR_BLOCKED_BY_RESPONSE");
  await page.frameLocator("iframe:first-child").locator("shichen-clock").waitFor();

  await page.getByRole("link").click();
  await page.waitForURL(/\/console/);
  assert.match(await page.title(), /shichen console$/);
});
