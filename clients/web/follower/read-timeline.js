// A plan's legs from the daemon's JSON. Each range that the proto states is checked.

import { DAY, MINUTE } from "./nanos.js";
import { Pace } from "./pace.js";
import { check, isRising, readBigInt, readList, readMinute, readTime } from "./read-fields.js";
import { SteadyRate } from "./steady-rate.js";
import { Timeline } from "./timeline.js";

/** @import { Leg } from "./timeline.js" */

/** @typedef {{startMinute?: number, realNanos?: string}} StretchJson */
/**
 * @typedef {Record<"anchorTime" | "anchorDay" | "anchorNanos" | "rateNumerator" | "rateDenominator", string>
 *   & {startTime?: string, pace?: StretchJson[]}} LegJson
 */

const MAX_RATE_TERM = 10n ** 17n;
const MAX_STRETCHES = 24;
const LONGEST_STRETCH = 1000n * DAY;

/** @param {LegJson[]} json */
export function readTimeline(json) {
  const legs = readList(json, "legs", 1, Infinity);
  const starts = legs.slice(1).map(({ startTime }) => readTime(startTime));
  check(starts.slice(1).every((start, index) => start >= starts[index]), "the legs are not in order");
  return new Timeline([undefined, ...starts].map((start, index) => readLeg(legs[index], start)));
}

/** @type {(json: LegJson, start: bigint | undefined) => Leg} */
function readLeg(json, start) {
  const gameAtAnchor = readBigInt(json.anchorDay, "an anchor") * DAY + readBigInt(json.anchorNanos, "an anchor");
  return { start, anchor: readTime(json.anchorTime), gameAtAnchor, rate: readRate(json) };
}

/** @param {LegJson} json */
function readRate(json) {
  const numerator = readBigInt(json.rateNumerator, "a rate", 0, MAX_RATE_TERM);
  const denominator = readBigInt(json.rateDenominator, "a rate", 1, MAX_RATE_TERM);
  const stretches = readStretches(json.pace);
  if (numerator === 0n) return undefined;
  return stretches.length > 0 ? new Pace(stretches) : new SteadyRate(numerator, denominator);
}

/** @param {StretchJson[] | undefined} json */
function readStretches(json) {
  const stretches = readList(json, "stretches", 0, MAX_STRETCHES).map(({ startMinute, realNanos }) => ({
    start: BigInt(readMinute(startMinute)) * MINUTE,
    lasts: readBigInt(realNanos, "a stretch's length", 1, LONGEST_STRETCH),
  }));
  const dayLength = stretches.reduce((sum, { lasts }) => sum + lasts, 0n);
  check(isRising(stretches.map(({ start }) => start)), "the stretches are not in order");
  check(dayLength <= MAX_RATE_TERM, "the stretches make too long a day");
  return stretches;
}
