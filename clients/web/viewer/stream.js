// A subscription that outlives the daemon. EventSource alone gives up after an HTTP error status, which is what a
// proxy answers during a restart, and it never notices a peer that went silent.

import { getClock, Refusal, url } from "./api.js";

const INTERVAL_SECONDS = 5;
const SILENCE_LIMIT_MS = 3 * INTERVAL_SECONDS * 1000;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 8000;

/**
 * @param {import("./api.js").Choice} choice
 * @param {(clock: import("./api.js").Clock) => void} onClock
 * @param {(reason: string) => void} onLoss Gets the daemon's reason, or "" if it gave none.
 * @returns {() => void} Ends the subscription.
 */
export function subscribe(choice, onClock, onLoss) {
  /** @type {EventSource} */
  let source;
  let timer = 0;
  let retryMs = FIRST_RETRY_MS;
  let isWaiting = false;

  /** @type {(delayMs: number, action: () => void) => void} */
  const schedule = (delayMs, action) => {
    clearTimeout(timer);
    timer = setTimeout(action, delayMs);
  };

  function connect() {
    isWaiting = false;
    source = new EventSource(url("watch", { ...choice, interval: `${INTERVAL_SECONDS}s` }));
    schedule(SILENCE_LIMIT_MS, retry);
    source.addEventListener("message", (event) => {
      retryMs = FIRST_RETRY_MS;
      schedule(SILENCE_LIMIT_MS, retry);
      onClock(JSON.parse(event.data));
    });
    source.addEventListener("end", (event) => retry(JSON.parse(event.data).message));
    source.addEventListener("error", () => {
      if (source.readyState === EventSource.CLOSED) explainRefusal();
      retry();
    });
  }

  function retry(reason = "") {
    source.close();
    isWaiting = true;
    // Jitter keeps all viewers from coming back at the same instant.
    schedule(retryMs * (0.5 + Math.random() / 2), connect);
    retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
    onLoss(reason);
  }

  /** EventSource hides the body of an error, so ask again in a way that shows it. */
  function explainRefusal() {
    getClock(choice).catch((error) => {
      if (isWaiting && error instanceof Refusal) onLoss(error.message);
    });
  }

  connect();
  return () => {
    isWaiting = false;
    clearTimeout(timer);
    source.close();
  };
}
