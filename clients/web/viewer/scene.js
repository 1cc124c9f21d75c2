// Colours the sky, puts the sun or the moon at its pitch, and gives the moon its phase.

import { find, setStyles } from "../render/dom.js";
import { litOutline, litShare } from "../render/moon.js";
import { paletteAt } from "./palette.js";

/** @import { Clock, Daylight } from "../shichen.js" */

const MINUTES_PER_DAY = 24 * 60;
/** The greatest pitches that a clock has. */
const SUN_PEAK_DEGREES = 70;
const MOON_PEAK_DEGREES = 60;
/** The sun and the moon fade over their last degrees, so that the change from one to the other is not seen. */
const FADE_DEGREES = 3;

const scene = find("#scene");
const sun = find("#sun");
const moon = find("#moon");
const glitter = find("#glitter");

const sine = (/** @type {number} */ degrees) => Math.sin((degrees * Math.PI) / 180);

/**
 * @param {Clock} clock
 * @param {Daylight} daylight
 * @param {number} moonAge
 */
export function showScene({ dnFactor, phase, sunPitchDegrees, moonPitchDegrees }, daylight, moonAge) {
  const minutes = phase * MINUTES_PER_DAY;
  setStyles(scene, { ...paletteAt(dnFactor, minutes < daylight.duskStart), "--night": dnFactor.toFixed(2) });

  const isSun = sunPitchDegrees > 0;
  const pitch = isSun ? sunPitchDegrees : moonPitchDegrees;
  const peak = isSun ? SUN_PEAK_DEGREES : MOON_PEAK_DEGREES;
  const isRising = isSun ? phase < 0.5 : phase > 0.5;
  const fromPeak = (1 - pitch / peak) * (isRising ? -1 : 1);
  const x = (0.5 + fromPeak * 0.44).toFixed(4);
  const height = (sine(pitch) / sine(SUN_PEAK_DEGREES)).toFixed(4);
  const opacity = `${Math.round(Math.min(1, pitch / FADE_DEGREES) * 100) / 100}`;
  setStyles(isSun ? sun : moon, { "--x": x, "--height": height, opacity });
  setStyles(isSun ? moon : sun, { opacity: "0" });

  const moonlight = litShare(moonAge).toFixed(2);
  setStyles(moon, { "--light": moonlight, "--lit-outline": litOutline(moonAge) });
  setStyles(glitter, { "--x": x, "--light": isSun ? "1" : moonlight, opacity });
}
