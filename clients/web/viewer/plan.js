// What is prefetched for one revision: the world's daylight, the coming changes and the names of the branches.

import { getClock, listChanges, listWorlds } from "./api.js";
import { BRANCH_GLYPHS, DAY_SECONDS, daylightOf } from "./daylight.js";

/** @import { Choice, Clock } from "./api.js" */

export const CHANGES_FETCHED = 48;

/**
 * @param {Choice} choice
 * @param {Clock} clock
 */
export async function fetchPlan(choice, clock) {
  const [worlds, changes] = await Promise.all([listWorlds(), listChanges(choice, CHANGES_FETCHED)]);
  const world = worlds.find(({ name }) => name === clock.world);
  if (!world) throw new Error(`world ${clock.world} is gone`);
  const samples = [...changes, ...(await sampleOtherBranches(choice, changes))];
  return { daylight: daylightOf(world), changes, samples };
}

/**
 * A template that shows minutes changes so often that the changes reach only a branch or two.
 * @param {Choice} choice
 * @param {Clock[]} changes
 */
function sampleOtherBranches(choice, changes) {
  const last = changes.at(-1);
  if (!last?.timeScale) return [];
  const missing = [...BRANCH_GLYPHS.keys()].filter((index) => !changes.some((clock) => clock.branchIndex === index));
  const sample = (/** @type {number} */ index) => {
    const aheadMs = (((index / 12 - last.phase + 1) % 1) * DAY_SECONDS * 1000) / last.timeScale;
    return getClock(choice, new Date(Date.parse(last.serverTime) + aheadMs).toISOString());
  };
  return Promise.all(missing.map(sample));
}
