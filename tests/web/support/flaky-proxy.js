// A reverse proxy that answers 502 to the calls that a test names. It passes no WebSocket.

import { passOn, serve } from "./servers.js";

export async function startFlakyProxy(t, daemon) {
  const calls = [];
  let failing;

  const url = await serve(t, (request, response) => {
    const [path] = request.url.split("?");
    calls.push({ path, response });
    if (failing?.test(path)) return response.writeHead(502).end();
    passOn(request, daemon.url + request.url, response).on("error", () => response.destroy());
  });

  return {
    url,

    /** From now on, each path that matches gets 502. Its open streams are cut. */
    fail(pattern) {
      failing = pattern;
      const open = calls.filter(({ path, response }) => pattern.test(path) && !response.writableEnded);
      for (const { response } of open) response.destroy();
    },

    recover() {
      failing = undefined;
    },

    callsTo: (wanted) => calls.filter(({ path }) => path === wanted).length,
  };
}
