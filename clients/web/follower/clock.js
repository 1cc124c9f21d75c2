// A plan, and the clock that it gives at one instant: the time, the light and the text.

import { DAY, END_OF_TIME, floorDivide, max, MILLISECOND, MINUTE, sooner, toChangeTime, toMilliseconds } from "./nanos.js";
import { SteadyRate, Timeline } from "./timeline.js";

/** @import { Forecast, Moment } from "./forecast.js" */
/** @import { Clock, Daylight, Period, SyncState, Weather } from "./index.js" */

/**
 * @typedef {object} Plan
 * @property {string} world
 * @property {string} locale
 * @property {Timeline} timeline
 * @property {bigint | undefined} start The timeline says nothing of earlier times.
 * @property {Daylight} daylight Unless the forecast's days have their own.
 * @property {Labels} labels
 * @property {Forecast | undefined} forecast Undefined in a world with no calendar, cycles, events or weather.
 * @property {number} timezoneBiasMinutes
 * @property {SyncState} syncState
 * @property {string} jumpId
 * @property {string} revision Empty before the first contact.
 * @property {string} stepId
 */

/**
 * @typedef {object} PlanTime What a plan's message tells of server time.
 * @property {bigint} sent The server time at which the daemon sent it.
 * @property {bigint} slewed How far the daemon has slewed its time since the plan before, if that had the same stream
 *   and step id.
 */

const DEFAULT_RATE = new SteadyRate(6n, 1n);

/**
 * The game's default clock.
 * @returns {Plan}
 */
export function builtinPlan() {
  return {
    world: "default",
    locale: "und",
    timeline: new Timeline([{ start: undefined, anchor: 0n, gameAtAnchor: 0n, rate: DEFAULT_RATE }]),
    start: undefined,
    daylight: DEFAULT_DAYLIGHT,
    labels: BUILTIN_LABELS,
    forecast: undefined,
    timezoneBiasMinutes: 0,
    syncState: "local",
    jumpId: "",
    revision: "",
    stepId: "",
  };
}

/** @type {(plan: Plan, gameDay: bigint) => Daylight} */
export const daylightOn = ({ forecast, daylight }, gameDay) => forecast?.daylightOn(gameDay) ?? daylight;

/**
 * Undefined outside its reach, where nothing is guessed.
 * @type {(plan: Plan, now: Moment) => Forecast | undefined}
 */
export const forecastAt = ({ forecast }, now) => (forecast?.reaches(now) ? forecast : undefined);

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
  const now = { serverTime, gameTime };
  const forecast = forecastAt(plan, now);
  const day = floorDivide(gameTime, DAY);
  const daylight = daylightOn(plan, day);
  const sinceMidnight = gameTime - day * DAY;
  const minutes = Number(sinceMidnight) / Number(MINUTE);
  const hour = Math.floor(minutes / 60);
  const period = periodAt(daylight, minutes);
  const clock = {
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
    date: forecast?.dateOn(day),
    cycles: forecast?.cyclesAt(now, timeline) ?? [],
    events: forecast?.underWayAt(now, timeline) ?? [],
  };
  if (!forecast?.regions.length) return Object.assign(clock, { weather: [] });
  return withLazyWeather(clock, () => forecast.weatherAt(now, timeline));
}

/**
 * A world may have 200 regions, and most frames read none. So they are looked up at the first reading.
 * @type {(clock: Omit<Clock, "weather">, lookUp: () => Weather[]) => Clock}
 */
function withLazyWeather(clock, lookUp) {
  /** @type {Weather[] | undefined} */
  let weather;
  const get = () => (weather ??= lookUp());
  return /** @type {Clock} */ (Object.defineProperty(clock, "weather", { get, enumerable: true }));
}

/**
 * The first instant after `serverTime` with another text, hour, period, date, phase, rate, weather or set of events.
 * @param {Plan} plan
 * @param {bigint} serverTime
 */
function nextChangeAfter(plan, serverTime) {
  const { forecast, timeline } = plan;
  const now = { serverTime, gameTime: timeline.gameAt(serverTime) };
  const withinTheDay = sooner(nextDisplayChange(plan, now.gameTime), timeline.nextStretch(serverTime));
  const inGameTime = sooner(withinTheDay, forecast?.nextChange(now, "gameTime"));
  return sooner(timeline.nextStop(serverTime, inGameTime), forecast?.nextChange(now, "serverTime"));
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

// Day and night. These times are game minutes since midnight, and may have a fraction.

export const MINUTES_PER_DAY = 1440;
const SUN_PEAK_DEGREES = 70;
const MOON_PEAK_DEGREES = 60;
export const NOON = MINUTES_PER_DAY / 2;

/** @type {Daylight} */
const DEFAULT_DAYLIGHT = {
  dawnStart: 3 * 60,
  dawnEnd: 7 * 60,
  duskStart: 18 * 60,
  duskEnd: 21 * 60,
  sunrise: 3 * 60 + 30,
  sunset: 21 * 60,
};

/** @type {(daylight: Daylight, time: number) => Period} */
function periodAt({ dawnStart, dawnEnd, duskStart, duskEnd }, time) {
  if (time < dawnStart || time >= duskEnd) return "night";
  if (time < dawnEnd) return "morning";
  return time < duskStart ? "day" : "dusk";
}

/** @type {(daylight: Daylight, time: number) => number} */
function dnFactorAt(daylight, time) {
  switch (periodAt(daylight, time)) {
    case "morning":
      return 1 - progress(time, daylight.dawnStart, daylight.dawnEnd);
    case "day":
      return 0;
    case "dusk":
      return progress(time, daylight.duskStart, daylight.duskEnd);
    case "night":
      return 1;
  }
}

/** @type {(daylight: Daylight, time: number) => number} */
function sunPitchAt({ sunrise, sunset }, time) {
  return SUN_PEAK_DEGREES * arc(time, sunrise, NOON, sunset);
}

/** @type {(daylight: Daylight, time: number) => number} */
function moonPitchAt({ sunrise, sunset }, time) {
  // Counted from the nearest midnight, so that the night is in one piece.
  const fromMidnight = time < NOON ? time : time - MINUTES_PER_DAY;
  return MOON_PEAK_DEGREES * arc(fromMidnight, sunset - MINUTES_PER_DAY, 0, sunrise);
}

/** @type {(time: number, start: number, end: number) => number} */
const progress = (time, start, end) => (time - start) / (end - start);

/**
 * 0 until `rise`, up to 1 at `peak`, and 0 again from `set` on.
 * @type {(time: number, rise: number, peak: number, set: number) => number}
 */
function arc(time, rise, peak, set) {
  if (time <= rise || time >= set) return 0;
  return progress(time, time < peak ? rise : set, peak);
}

// The strings of a whole game day.

/**
 * @typedef {object} Labels As `shichen.v1.Labels`.
 * @property {string} id
 * @property {string[]} branchNames
 * @property {{startMinute: number, texts: string[]}[]} labels
 */

/** The twelve earthly branches, which name the double-hours. */
export const BRANCHES = [..."子丑寅卯辰巳午未申酉戌亥"];

/** The order of a label's four texts. */
const TEXT_INDEX = { morning: 0, day: 1, dusk: 2, night: 3 };

/** @type {(hour: number) => number} */
const branchOf = (hour) => Math.ceil(hour / 2) % BRANCHES.length;

/**
 * The strings that need no locale.
 * @type {Labels}
 */
const BUILTIN_LABELS = {
  id: "",
  branchNames: BRANCHES,
  labels: Array.from({ length: 24 }, (_, hour) => ({
    startMinute: hour * 60,
    texts: [`${BRANCHES[branchOf(hour)]}（${hour}时）`],
  })),
};

/** @type {(labels: Labels, minute: number, period: Period) => string} */
function textAt({ labels }, minute, period) {
  return textIn(period, labels.findLast((label) => label.startMinute <= minute) ?? labels[0]);
}

/**
 * The first minute later on the same day that has another text, if the period stays.
 * @type {(labels: Labels, minute: number, period: Period) => number | undefined}
 */
function nextTextChange(labels, minute, period) {
  const text = textAt(labels, minute, period);
  return labels.labels.find((label) => label.startMinute > minute && textIn(period, label) !== text)?.startMinute;
}

/** @type {(period: Period, label: {texts: string[]}) => string} */
function textIn(period, { texts }) {
  return texts[texts.length === 1 ? 0 : TEXT_INDEX[period]];
}

/**
 * The first Unix millisecond at which game time has reached `goal`. Undefined if that is before the plan's start, or
 * outside the years 1970 to 9999.
 * @param {Plan} plan
 * @param {bigint} goal
 */
export function findTime({ timeline, start = 0n }, goal) {
  // The search begins just too early, to tell a goal that is reached at the start from one that was passed before it.
  const tooEarly = max(start, 0n) - 1n;
  const time = timeline.reaches(tooEarly, goal);
  if (time === undefined || time === tooEarly || time > END_OF_TIME - MILLISECOND) return undefined;
  return toChangeTime(time);
}
