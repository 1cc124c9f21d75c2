// The clock's rules for light, so that the sky can move between updates. Times are phases: fractions of a day.

export const DAY_SECONDS = 86_400;
export const SUN_PEAK_DEGREES = 70;
const MOON_PEAK_DEGREES = 60;

/** In the order of `icon_frame`. */
export const PERIOD_NAMES = ["Day", "Morning", "Dusk", "Night"];
export const BRANCH_GLYPHS = [..."子丑寅卯辰巳午未申酉戌亥"];

/** @typedef {ReturnType<typeof daylightOf>} Daylight */

/** @param {import("./api.js").World} world */
export function daylightOf(world) {
  const phase = (/** @type {string} */ duration) => parseFloat(duration) / DAY_SECONDS;
  return {
    dawnStart: phase(world.dawnStart),
    dawnEnd: phase(world.dawnEnd),
    duskStart: phase(world.duskStart),
    duskEnd: phase(world.duskEnd),
    sunrise: phase(world.sunrise),
    sunset: phase(world.sunset),
  };
}

/** @type {(now: number, start: number, end: number) => number} */
const progress = (now, start, end) => (now - start) / (end - start);

/**
 * @param {Daylight} daylight
 * @param {number} phase
 */
export function lightAt({ dawnStart, dawnEnd, duskStart, duskEnd }, phase) {
  if (phase < dawnStart || phase >= duskEnd) return { iconFrame: 3, dnFactor: 1 };
  if (phase < dawnEnd) return { iconFrame: 1, dnFactor: progress(phase, dawnEnd, dawnStart) };
  if (phase < duskStart) return { iconFrame: 0, dnFactor: 0 };
  return { iconFrame: 2, dnFactor: progress(phase, duskStart, duskEnd) };
}

/**
 * Whichever of the sun and the moon is up. `course` runs from -1 as it rises, through 0 at its peak, to 1 as it sets.
 * @param {Daylight} daylight
 * @param {number} phase
 */
export function orbAt({ sunrise, sunset }, phase) {
  const isSun = phase >= sunrise && phase < sunset;
  const [rise, peak, set] = isSun ? [sunrise, 0.5, sunset] : [sunset, 1, sunrise + 1];
  // The small hours count as the end of the day before, so that the night is in one piece.
  const now = phase < sunrise ? phase + 1 : phase;
  const course = now < peak ? -progress(now, peak, rise) : progress(now, peak, set);
  return { isSun, course, pitch: (isSun ? SUN_PEAK_DEGREES : MOON_PEAK_DEGREES) * (1 - Math.abs(course)) };
}
