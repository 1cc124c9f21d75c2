// Reads the daemon's messages from a WebSocket.

import { CALL_TIMEOUT_MS, errorOf } from "./http.js";
import { Timeout } from "./timers.js";

/** Nothing was read, as when a proxy does not pass WebSockets on. */
export class SocketNotOpened extends Error {}

/**
 * Gives each message's JSON to `onMessage`, until the socket fails or ends. Then it throws.
 * @param {URL} url An `http:` one.
 * @param {{signal: AbortSignal, longestSilenceMs: number}} limits
 * @param {(message: any) => void} onMessage
 * @returns {Promise<never>}
 */
export async function readSocket(url, { signal, longestSilenceMs }, onMessage) {
  const socket = await open(url, signal);
  const silence = new Timeout(longestSilenceMs, signal);
  try {
    return await new Promise((_, reject) => {
      silence.signal.onabort = () => reject(silence.signal.reason);
      socket.onclose = () => reject(new Error("the stream ended"));
      socket.onmessage = ({ data }) => {
        silence.restart(longestSilenceMs);
        try {
          const message = JSON.parse(data);
          if ("code" in message) throw errorOf(message);
          onMessage(message);
        } catch (error) {
          reject(error);
        }
      };
    });
  } finally {
    silence.end();
    socket.close();
  }
}

/** @type {(url: URL, signal: AbortSignal) => Promise<WebSocket>} */
async function open(url, signal) {
  const timeout = new Timeout(CALL_TIMEOUT_MS, signal);
  try {
    return await new Promise((resolve, reject) => {
      // This throws where a content policy or mixed content forbids the socket.
      const socket = new WebSocket(url.href.replace(/^http/, "ws"));
      socket.onerror = reject;
      socket.onclose = reject;
      timeout.signal.onabort = () => socket.close();
      socket.onopen = () => {
        timeout.signal.onabort = null;
        resolve(socket);
      };
    });
  } catch {
    throw new SocketNotOpened();
  } finally {
    timeout.end();
  }
}
