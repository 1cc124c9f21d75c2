// The daemon's JSON routes. URLs are relative to the page, so that it works under a proxy's prefix.

/**
 * @typedef {object} Clock The fields of `shichen.v1.Clock` that the viewer reads.
 * @property {string} world
 * @property {string} locale
 * @property {string} text
 * @property {number} branchIndex
 * @property {string} branchName
 * @property {number} hour
 * @property {number} minute
 * @property {number} phase
 * @property {number} iconFrame
 * @property {number} timeScale
 * @property {string} serverTime
 * @property {string} [nextChangeTime]
 * @property {string} syncState
 * @property {string} jumpId
 * @property {string} revision
 */

/** @typedef {Record<"name" | "dawnStart" | "dawnEnd" | "duskStart" | "duskEnd" | "sunrise" | "sunset", string>} World */

/** @typedef {{world: string, locale: string}} Choice Empty means the default world, or the browser's languages. */

const TIMEOUT_MS = 10_000;

/** The daemon answered, and said no. */
export class Refusal extends Error {}

/**
 * @param {string} route
 * @param {Record<string, string>} query
 */
export function url(route, query) {
  return `v1/${route}?${new URLSearchParams(query)}`;
}

/**
 * @param {string} route
 * @param {Record<string, string>} [query]
 */
async function get(route, query = {}) {
  const response = await fetch(url(route, query), { signal: AbortSignal.timeout(TIMEOUT_MS) });
  const body = await response.json();
  if (!response.ok) throw new Refusal(body.message);
  return body;
}

/** @type {(choice: Choice, at?: string) => Promise<Clock>} */
export const getClock = (choice, at = "") => get("clock", { ...choice, at });

/** @type {(choice: Choice, count: number) => Promise<Clock[]>} */
export const listChanges = async (choice, count) => (await get("changes", { ...choice, count: `${count}` })).clocks;

/** @type {() => Promise<World[]>} */
export const listWorlds = async () => (await get("worlds")).worlds;

/** @type {() => Promise<{tag: string}[]>} */
export const listLocales = async () => (await get("locales")).locales;
