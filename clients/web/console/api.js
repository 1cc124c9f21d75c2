// Calls to the admin port, as JSON by the Connect protocol, and the token that goes with them.

/** @import { Replies } from "./messages.js" */

const TOKEN_KEY = "shichen-token";
const TIMEOUT_MS = 8000;

/** The daemon gives these codes before it acts. After any other, a command may have acted. */
const REFUSALS = [
  "failed_precondition",
  "invalid_argument",
  "not_found",
  "out_of_range",
  "permission_denied",
  "resource_exhausted",
  "unauthenticated",
  "unimplemented",
];

export const LOCALES = navigator.languages.slice(0, 16);

export class CallError extends Error {
  /**
   * @param {string} code Connect's, or "away" if no answer came from the daemon.
   * @param {string} message
   */
  constructor(code, message, changedNothing = REFUSALS.includes(code)) {
    super(message);
    this.code = code;
    this.changedNothing = changedNothing;
  }
}

/** A browser that blocks storage throws. The token then lasts until the page is loaded again. */
function tabStorage() {
  try {
    return sessionStorage;
  } catch {
    return undefined;
  }
}

let token = tabStorage()?.getItem(TOKEN_KEY) ?? "";

export const hasToken = () => token !== "";

/** @param {string} text Empty to forget the token. */
export function setToken(text) {
  token = text;
  if (token) tabStorage()?.setItem(TOKEN_KEY, token);
  else tabStorage()?.removeItem(TOKEN_KEY);
}

/**
 * Fails with a `CallError`, or with the reason of `signal` once that has aborted.
 * @template {keyof Replies} Method
 * @param {Method} method
 * @param {object} request
 * @param {AbortSignal} [signal]
 * @returns {Promise<Replies[Method]>}
 */
export async function call(method, request, signal) {
  if (/[^ -~]/.test(token)) throw new CallError("unauthenticated", "a token has only plain ASCII characters");
  // The URL is relative to the page, so that it works under a proxy's prefix.
  const response = await fetch(`shichen.v1.AdminService/${method}`, {
    method: "POST",
    headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
    body: JSON.stringify(request),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => undefined);
  const reply = await response?.json().catch(() => undefined);
  signal?.throwIfAborted();
  if (response?.ok && reply) return reply;
  if (!response || typeof reply?.code !== "string") throw new CallError("away", "the daemon does not answer");
  const changedNothing = REFUSALS.includes(reply.code) || response.headers.has("shichen-nothing-changed");
  throw new CallError(reply.code, reply.message || reply.code, changedNothing);
}

/**
 * Returns a function that runs `ask` at once, and from then on at intervals while the tab can be seen. Each run aborts
 * the one before, so a late answer never replaces a newer one. The function tells whether its run succeeded.
 * @param {number} intervalMs
 * @param {(signal: AbortSignal) => Promise<void>} ask
 * @param {(error: CallError) => void} onError
 */
export function poll(intervalMs, ask, onError) {
  let timer = 0;
  let lastRun = new AbortController();

  async function run() {
    clearTimeout(timer);
    lastRun.abort();
    const { signal } = (lastRun = new AbortController());
    try {
      await ask(signal);
      return true;
    } catch (error) {
      if (error instanceof CallError) onError(error);
      else if (!signal.aborted) throw error;
      return false;
    } finally {
      if (!signal.aborted && !document.hidden) timer = setTimeout(run, intervalMs);
    }
  }

  document.addEventListener("visibilitychange", () => (document.hidden ? clearTimeout(timer) : run()));
  return run;
}

/** `crypto.randomUUID` is missing from a page that came over plain HTTP. */
export function newRequestId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
