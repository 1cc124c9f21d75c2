// The clock at one instant.

import { dnFactorAt, moonPitchAt, periodAt, sunPitchAt } from "./daylight.js";
import { branchOf, nextTextChange, textAt } from "./labels.js";
import { ceilDivide, DAY, floorDivide, MILLISECOND, MINUTE, toMilliseconds } from "./nanos.js";

/** @import { Plan } from "./plan.js" */

/**
 * @typedef {object} Clock The fields of `shichen.v1.Clock`, which documents them.
 * @property {string} world
 * @property {string} locale
 * @property {string} text Plain text, never markup.
 * @property {number} branchIndex
 * @property {string} branchName
 * @property {number} hour
 * @property {number} minute
 * @property {number} day
 * @property {number} phase
 * @property {number} dnFactor
 * @property {number} dnFactorDest
 * @property {import("./daylight.js").Period} period
 * @property {number} iconFrame
 * @property {number} sunPitchDegrees
 * @property {number} moonPitchDegrees
 * @property {number} serverTime In Unix milliseconds.
 * @property {number} timezoneBiasMinutes
 * @property {number} timeScale
 * @property {import("./plan.js").SyncState} syncState
 * @property {number} jumpId This follower's own.
 * @property {string} revision Empty before the first contact.
 * @property {number | undefined} nextChangeTime In Unix milliseconds, rounded up.
 */

const ICON_FRAMES = { day: 0, morning: 1, dusk: 2, night: 3 };

/**
 * @param {Plan} plan
 * @param {bigint} serverTime
 * @param {bigint} gameTime The plan's at that time, unless it is being eased.
 * @param {number} jumpId
 * @returns {Clock}
 */
export function clockAt(plan, serverTime, gameTime, jumpId) {
  const { daylight, labels, timeline } = plan;
  const day = floorDivide(gameTime, DAY);
  const sinceMidnight = gameTime - day * DAY;
  const minutes = Number(sinceMidnight) / Number(MINUTE);
  const hour = Math.floor(minutes / 60);
  const period = periodAt(daylight, minutes);
  const nextChange = nextChangeAfter(plan, serverTime);
  return {
    world: plan.world,
    locale: plan.locale,
    text: textAt(labels, minutes, period),
    branchIndex: branchOf(hour),
    branchName: labels.branchNames[branchOf(hour)],
    hour,
    minute: Math.floor(minutes) % 60,
    day: Number(day),
    phase: Number(sinceMidnight) / Number(DAY),
    dnFactor: dnFactorAt(daylight, minutes),
    dnFactorDest: period === "dusk" || period === "night" ? 1 : 0,
    period,
    iconFrame: ICON_FRAMES[period],
    sunPitchDegrees: sunPitchAt(daylight, minutes),
    moonPitchDegrees: moonPitchAt(daylight, minutes),
    serverTime: toMilliseconds(serverTime),
    timezoneBiasMinutes: plan.timezoneBiasMinutes,
    timeScale: timeline.rateAt(serverTime),
    syncState: plan.syncState,
    jumpId,
    revision: plan.revision,
    nextChangeTime: nextChange === undefined ? undefined : Number(ceilDivide(nextChange, MILLISECOND)),
  };
}

/**
 * The first instant after `time` with another text, hour, period or rate.
 * @param {Plan} plan
 * @param {bigint} time
 */
function nextChangeAfter({ daylight, labels, timeline }, time) {
  const gameTime = timeline.gameAt(time);
  const midnight = floorDivide(gameTime, DAY) * DAY;
  const minute = Number((gameTime - midnight) / MINUTE);
  const nextHour = minute - (minute % 60) + 60;
  const nextText = nextTextChange(labels, minute, periodAt(daylight, minute)) ?? nextHour;
  const periodStarts = [daylight.dawnStart, daylight.dawnEnd, daylight.duskStart, daylight.duskEnd];
  const change = Math.min(nextHour, nextText, ...periodStarts.filter((start) => start > minute));
  return timeline.nextStop(time, midnight + BigInt(change) * MINUTE);
}
