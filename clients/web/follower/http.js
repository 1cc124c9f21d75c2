// Calls to the daemon. It reads server-sent events itself, because EventSource hides the body of an error, never
// notices a peer that went silent, and is missing from Node 20.

import { Timeout } from "./timers.js";

/** The longest wait for an answer. */
export const CALL_TIMEOUT_MS = 5000;

/** gRPC's codes for a request that is itself at fault: INVALID_ARGUMENT and NOT_FOUND. */
const REFUSAL_CODES = [3, 5];

/** The daemon answered, and said no. */
export class Refusal extends Error {}

/**
 * @param {URL} url
 * @param {AbortSignal} signal
 */
export async function getJson(url, signal) {
  const timeout = new Timeout(CALL_TIMEOUT_MS, signal);
  try {
    const response = await request(url, timeout.signal);
    return await response.json();
  } finally {
    timeout.end();
  }
}

/**
 * Gives each event's JSON to `onMessage`, until the stream fails or ends. Then it throws.
 * @param {URL} url
 * @param {{signal: AbortSignal, longestSilenceMs: number}} limits
 * @param {(message: any) => void} onMessage
 * @returns {Promise<never>}
 */
export async function readEvents(url, { signal, longestSilenceMs }, onMessage) {
  const silence = new Timeout(CALL_TIMEOUT_MS, signal);
  try {
    const response = await request(url, silence.signal);
    silence.restart(longestSilenceMs);
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
      silence.restart(longestSilenceMs);
      const events = (unfinished + chunk.value).split("\n\n");
      unfinished = events.pop() ?? "";
      for (const event of events) readEvent(event, onMessage);
    }
    throw new Error("the stream ended");
  } finally {
    silence.end();
  }
}

/** @type {(event: string, onMessage: (message: any) => void) => void} */
function readEvent(event, onMessage) {
  const lines = event.split("\n");
  const data = lines.find((line) => line.startsWith("data:"))?.slice("data:".length);
  if (data === undefined) return;
  if (lines.includes("event: end")) throw errorOf(JSON.parse(data));
  onMessage(JSON.parse(data));
}

/** @type {(url: URL, signal: AbortSignal) => Promise<Response>} */
async function request(url, signal) {
  const response = await fetch(url, { signal });
  if (response.ok) return response;
  if (response.headers.get("content-type") === "application/json") throw errorOf(await response.json());
  throw new Error(`the answer is HTTP ${response.status}`);
}

/** @param {{code: number, message: string}} status */
export function errorOf({ code, message }) {
  return REFUSAL_CODES.includes(code) ? new Refusal(message) : new Error(message);
}
