// Server time from round trips. The daemon read its clock somewhere between our asking and its answer, so each bounds
// server time from both sides. The bounds of many are intersected, and the middle is the estimate.

import { max, min } from "./nanos.js";

/** Two clocks may part by one part in this many: 200 ppm. */
const DRIFT = 5000n;

/** @typedef {{at: bigint, least: bigint, most: bigint}} Bounds On server time minus the device's clock, as of `at`. */

/** @type {(sent: bigint, serverTime: bigint, received: bigint) => Bounds} */
export function boundsOfRoundTrip(sent, serverTime, received) {
  return { at: received, least: serverTime - received, most: serverTime - sent };
}

/**
 * Undefined if the two contradict each other: the daemon has corrected its time.
 * @param {Bounds} older
 * @param {{at: bigint, least: bigint, most?: bigint}} newer
 * @returns {Bounds | undefined}
 */
export function narrow(older, newer) {
  const drift = (newer.at - older.at) / DRIFT;
  const least = max(older.least - drift, newer.least);
  const most = min(older.most + drift, newer.most ?? older.most + drift);
  return least <= most ? { at: newer.at, least, most } : undefined;
}

/** @type {(bounds: Bounds) => bigint} */
export const widthOf = ({ least, most }) => most - least;

/** @type {(bounds: Bounds) => bigint} */
export const middleOf = (bounds) => bounds.least + widthOf(bounds) / 2n;
