// Colours the sky, and puts the sun or the moon at its pitch.

import { SUN_PEAK_DEGREES } from "./daylight.js";
import { find, setStyles } from "./dom.js";
import { paletteAt } from "./palette.js";

/** An orb fades over its last degrees, so that the sun hands over to the moon unseen. */
const FADE_DEGREES = 3;

const [scene, sun, moon, glitter] = ["#scene", "#sun", "#moon", "#glitter"].map((id) => find(id));
const sine = (/** @type {number} */ degrees) => Math.sin((degrees * Math.PI) / 180);

/** @param {import("./follower.js").Reading} reading */
export function showScene({ dnFactor, phase, daylight, orb }) {
  setStyles(scene, { ...paletteAt(dnFactor, phase < daylight.duskStart), "--night": dnFactor.toFixed(2) });
  const x = (0.5 + orb.course * 0.44).toFixed(4);
  const height = (sine(orb.pitch) / sine(SUN_PEAK_DEGREES)).toFixed(4);
  const opacity = `${Math.round(Math.min(1, orb.pitch / FADE_DEGREES) * 100) / 100}`;
  const [up, down] = orb.isSun ? [sun, moon] : [moon, sun];
  setStyles(up, { "--x": x, "--height": height, opacity });
  setStyles(down, { opacity: "0" });
  setStyles(glitter, { "--x": x, opacity });
}
