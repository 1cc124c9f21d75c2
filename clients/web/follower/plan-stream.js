// Chooses how a follower reads its plans.

import { readEvents } from "./http.js";
import { pageLocation } from "./page.js";
import { readSocket, SocketNotOpened } from "./socket.js";

/** A follower at rest makes no calls, so only the silence of its stream shows that the daemon is gone. */
const HEARTBEAT_SECONDS = 30;
const LONGEST_SILENCE_MS = 45_000;

/** @typedef {{world: string, locales: readonly string[]}} Subject */

/**
 * Gives each message to `onMessage`, until the stream fails or ends. Then it throws.
 * @param {URL} daemon
 * @param {Subject} subject
 * @param {AbortSignal} signal
 * @param {(message: any) => void} onMessage
 * @returns {Promise<never>}
 */
export async function readPlanStream(daemon, { world, locales }, signal, onMessage) {
  const query = new URLSearchParams({ world, locales: locales.join(), interval: `${HEARTBEAT_SECONDS}s` });
  const limits = { signal, longestSilenceMs: LONGEST_SILENCE_MS };
  // Without TLS a browser has no HTTP/2, and only six connections to a host for all its tabs. WebSockets do not count.
  if (pageLocation && daemon.protocol === "http:") {
    try {
      return await readSocket(new URL(`v1/plan/socket?${query}`, daemon), limits, onMessage);
    } catch (error) {
      if (!(error instanceof SocketNotOpened)) throw error;
    }
  }
  return readEvents(new URL(`v1/plan/watch?${query}`, daemon), limits, onMessage);
}
