// The daemon's lists. URLs are relative to the page, so that it works under a proxy's prefix.

const TIMEOUT_MS = 10_000;

/** @param {string} route */
async function get(route) {
  const response = await fetch(`v1/${route}`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`the answer is HTTP ${response.status}`);
  return response.json();
}

/** @type {() => Promise<{name: string}[]>} */
export const listWorlds = async () => (await get("worlds")).worlds;

/** @type {() => Promise<{tag: string}[]>} */
export const listLocales = async () => (await get("locales")).locales;
