// Server time and its drift, from messages that each told the time and then took a while to arrive. Each message is a
// lower bound, so server time runs on a line above them all.

import { scaled, SECOND } from "./nanos.js";

/** The drifts that are tried are this far apart, and reach this many steps either way: to 200 ppm. */
const DRIFT_STEP = 4e-6;
const DRIFT_STEPS = 50;
const DRIFTS = Array.from({ length: 2 * DRIFT_STEPS + 1 }, (_, index) => (index - DRIFT_STEPS) * DRIFT_STEP);
/** Added to the mean lateness, so that a few samples that happen to lie on one line do not settle the drift. */
const LEAST_LATENESS_SECONDS = 1e-4;

/** @typedef {{at: bigint, offset: bigint}} Sample Server time minus the device's clock, as of `at`. */
/** @typedef {Sample & {drift: number}} Line Its offset gains `drift` seconds in each second. */
/** @typedef {{age: number, lead: number}} Point A sample, in seconds from the newest one. */

/**
 * @typedef {object} Candidate The lowest line of one drift that no sample lies above.
 * @property {number} drift
 * @property {number} lead Over the newest sample, in seconds.
 * @property {number} lateness The mean of how far the samples lie below it, in seconds.
 */

/** @type {(line: Line, at: bigint) => bigint} */
export const offsetOnLine = (line, at) => line.offset + scaled(at - line.at, line.drift);

/**
 * Weighs each drift by how likely it makes the samples. The less lateness a drift needs to explain them, the likelier
 * it is. For `n` samples the likelihood goes as the mean lateness to the power of `1 - n`, whatever the network's scale.
 * @param {Sample[]} samples At least one, oldest first.
 * @returns {Line}
 */
export function fitLine(samples) {
  const newest = samples[samples.length - 1];
  const points = samples.map((sample) => pointOf(sample, newest));
  const candidates = DRIFTS.map((drift) => candidateAbove(points, drift));
  const leastLateness = Math.min(...candidates.map(({ lateness }) => lateness));

  let totalWeight = 0;
  let lead = 0;
  let drift = 0;
  for (const candidate of candidates) {
    const weight = (leastLateness / candidate.lateness) ** (points.length - 1);
    totalWeight += weight;
    lead += weight * candidate.lead;
    drift += weight * candidate.drift;
  }
  const offset = newest.offset + scaled(SECOND, lead / totalWeight);
  return { at: newest.at, offset, drift: drift / totalWeight };
}

/** @type {(span: bigint) => number} */
const toSeconds = (span) => Number(span) / Number(SECOND);

/** @type {(sample: Sample, newest: Sample) => Point} */
function pointOf({ at, offset }, newest) {
  return { age: toSeconds(newest.at - at), lead: toSeconds(offset - newest.offset) };
}

/** @type {(points: Point[], drift: number) => Candidate} */
function candidateAbove(points, drift) {
  const leads = points.map(({ age, lead }) => lead + age * drift);
  const lead = Math.max(...leads);
  const meanLead = leads.reduce((sum, each) => sum + each) / leads.length;
  return { drift, lead, lateness: lead - meanLead + LEAST_LATENESS_SECONDS };
}
