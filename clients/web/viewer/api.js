// The daemon's lists. Nothing announces a new world or locale, so they are polled while the tab is visible.

const POLL_INTERVAL_MS = 2500;
const TIMEOUT_MS = 10_000;

/** @param {(names: string[]) => void} onList */
export function watchWorlds(onList) {
  poll("worlds", "name", onList);
}

/** @param {(tags: string[]) => void} onList */
export function watchLocales(onList) {
  poll("locales", "tag", onList);
}

/** @type {(list: string, field: string, onList: (values: string[]) => void) => void} */
function poll(list, field, onList) {
  let timer = 0;
  let lastCall = new AbortController();

  async function askAgain() {
    clearTimeout(timer);
    lastCall.abort();
    if (document.hidden) return;
    lastCall = new AbortController();
    const { signal } = lastCall;
    timer = setTimeout(askAgain, TIMEOUT_MS);
    const values = await getList(list, field, signal);
    if (signal.aborted) return;
    clearTimeout(timer);
    timer = setTimeout(askAgain, POLL_INTERVAL_MS);
    if (values) onList(values);
  }

  document.addEventListener("visibilitychange", askAgain);
  askAgain();
}

/**
 * Undefined if the call fails. The connection's state already says when the daemon is away.
 * @type {(list: string, field: string, signal: AbortSignal) => Promise<string[] | undefined>}
 */
async function getList(list, field, signal) {
  try {
    // The URL is relative to the page, so that it works under a proxy's prefix.
    const response = await fetch(`v1/${list}`, { signal });
    if (!response.ok) return undefined;
    /** @type {Record<string, Record<string, string>[]>} */
    const answer = await response.json();
    return answer[list].map((entry) => entry[field]);
  } catch {
    return undefined;
  }
}
