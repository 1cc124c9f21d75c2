// Draws what never moves: the stars, the three ridges and the pagoda.

import { appendSvg, find, setAttributes } from "../render/dom.js";

/** The size of the land's viewBox. */
const WIDTH = 2400;
const HEIGHT = 300;
const PAGODA_X = 1620;

/** @typedef {[x: number, height: number, halfWidth: number]} Peak */

/** Low where the sun rises and sets on common screens. @type {Record<string, Peak[]>} */
const RIDGES = {
  far: [
    [60, 210, 130], [270, 150, 120], [520, 70, 120], [760, 175, 95], [900, 245, 105], [1050, 130, 100],
    [1230, 165, 110], [1400, 135, 90], [1530, 225, 100], [1700, 150, 100], [1900, 65, 130], [2160, 190, 120],
    [2340, 240, 120],
  ],
  middle: [
    [130, 150, 100], [310, 175, 70], [450, 50, 110], [690, 85, 80], [820, 150, 65], [980, 100, 75], [1150, 60, 110],
    [1350, 80, 80], [1470, 125, 65], [1750, 75, 80], [2040, 110, 70], [2250, 160, 100],
  ],
  near: [
    [0, 130, 130], [220, 80, 100], [400, 38, 110], [730, 45, 70], [850, 28, 110], [1500, 30, 90],
    [PAGODA_X, 72, 85], [1760, 20, 90], [2120, 55, 110], [2380, 120, 140],
  ],
};

/** In [0, 1), and the same on every visit. */
const pseudoRandom = (/** @type {number} */ n) => Math.abs(Math.sin(n * 127.1) * 43758.5453) % 1;

/** Smooth, in [-0.5, 0.5]. */
function noise(/** @type {number} */ x) {
  const share = (1 - Math.cos((x % 1) * Math.PI)) / 2;
  return pseudoRandom(Math.floor(x)) * (1 - share) + pseudoRandom(Math.floor(x) + 1) * share - 0.5;
}

/** @type {(peaks: Peak[], x: number) => number} */
function skyline(peaks, x) {
  const heights = peaks.map(([centre, height, halfWidth]) => height * Math.exp(-(((x - centre) / halfWidth) ** 2)));
  const height = Math.hypot(...heights);
  const roughness = noise(x / 41 + peaks.length) * 2.6 + noise(x / 15) + noise(x / 5) * 0.3;
  return HEIGHT - height - roughness * Math.sqrt(height) * 0.7;
}

export function drawScenery() {
  for (const [name, peaks] of Object.entries(RIDGES)) {
    const points = Array.from({ length: WIDTH / 3 + 1 }, (_, i) => `${i * 3} ${skyline(peaks, i * 3).toFixed(1)}`);
    setAttributes(find(`#${name}-ridge`), { d: `M0 ${HEIGHT}L${points.join(" ")}V${HEIGHT}z` });
  }
  setAttributes(find("#pagoda"), { transform: `translate(${PAGODA_X} ${skyline(RIDGES.near, PAGODA_X)})` });
  const stars = find("#stars");
  for (let star = 1; star <= 240; star++) {
    const [x, y, size] = [0, 1000, 2000].map((series) => pseudoRandom(star + series));
    appendSvg(stars, "circle", { cx: `${x * 100}%`, cy: `${y * 100}%`, r: 0.5 + size ** 6, opacity: 0.3 + size * 0.7 });
  }
}
