// The clock at one instant.

import { dnFactorAt, moonPitchAt, periodAt, sunPitchAt } from "./daylight.js";
import { branchOf, nextTextChange, textAt } from "./labels.js";
import { DAY, floorDivide, min, MINUTE, toChangeTime, toMilliseconds } from "./nanos.js";
import { daylightOn } from "./plan.js";

/** @import { Clock, CycleState, GameDate } from "./index.js" */
/** @import { Plan } from "./plan.js" */

const ICON_FRAMES = { day: 0, morning: 1, dusk: 2, night: 3 };

/**
 * @param {Plan} plan
 * @param {bigint} serverTime
 * @param {bigint} gameTime The plan's at that time, unless it is being eased.
 * @param {number} jumpId
 * @returns {Clock}
 */
export function clockAt(plan, serverTime, gameTime, jumpId) {
  const { labels, timeline } = plan;
  const day = floorDivide(gameTime, DAY);
  const daylight = daylightOn(plan, day);
  const sinceMidnight = gameTime - day * DAY;
  const minutes = Number(sinceMidnight) / Number(MINUTE);
  const hour = Math.floor(minutes / 60);
  const period = periodAt(daylight, minutes);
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
    nextChangeTime: toChangeTime(nextChangeAfter(plan, serverTime)),
    date: dateOn(plan, day),
    cycles: cyclesAt(plan, serverTime, gameTime),
    events: plan.schedule?.underWayAt(gameTime).map((occurrence) => occurrence.inServerTime(timeline)) ?? [],
  };
}

/** @type {(plan: Plan, gameDay: bigint) => GameDate | undefined} */
function dateOn({ almanac, dateTexts }, gameDay) {
  const date = almanac.calendar?.dateOf(gameDay);
  if (!date) return undefined;
  const text = dateTexts.texts[Number(gameDay - dateTexts.firstDay)] ?? `${date.day} ${date.month.text} ${date.year}`;
  return { ...date, text };
}

/** @type {(plan: Plan, serverTime: bigint, gameTime: bigint) => CycleState[]} */
function cyclesAt({ almanac, timeline }, serverTime, gameTime) {
  return almanac.cycles.map((cycle) => {
    const nextPhase = cycle.nextChange(gameTime);
    const nextChange = nextPhase === undefined ? undefined : timeline.reaches(serverTime, nextPhase);
    return {
      cycle: cycle.name,
      phase: cycle.phaseAt(gameTime),
      progress: cycle.progressAt(gameTime),
      nextChangeTime: toChangeTime(nextChange),
    };
  });
}

/**
 * The first instant after `time` with another text, hour, period, date, phase, rate or set of events.
 * @param {Plan} plan
 * @param {bigint} time
 */
function nextChangeAfter(plan, time) {
  const { almanac, schedule, timeline } = plan;
  const gameTime = timeline.gameAt(time);
  const nextPhases = almanac.cycles.map((cycle) => cycle.nextChange(gameTime));
  const nextEdge = schedule?.nextChange(gameTime);
  const changes = [nextDisplayChange(plan, gameTime), timeline.nextStretch(time), nextEdge, ...nextPhases];
  const soonest = changes.filter((change) => change !== undefined).reduce(min);
  return timeline.nextStop(time, soonest);
}

/**
 * The first game time after `gameTime` with another text, hour or period. A new date comes with a new hour.
 * @param {Plan} plan
 * @param {bigint} gameTime
 */
function nextDisplayChange(plan, gameTime) {
  const day = floorDivide(gameTime, DAY);
  const daylight = daylightOn(plan, day);
  const minute = Number((gameTime - day * DAY) / MINUTE);
  const nextHour = minute - (minute % 60) + 60;
  const nextText = nextTextChange(plan.labels, minute, periodAt(daylight, minute)) ?? nextHour;
  const periodStarts = [daylight.dawnStart, daylight.dawnEnd, daylight.duskStart, daylight.duskEnd];
  const change = Math.min(nextHour, nextText, ...periodStarts.filter((start) => start > minute));
  return day * DAY + BigInt(change) * MINUTE;
}
