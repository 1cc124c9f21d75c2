// The dial's outer ring, which shows how light it is through the day.

import { appendSvg, find } from "../render/dom.js";
import { arc } from "./dial-geometry.js";

/** @import { Daylight } from "../shichen.js" */

const MINUTES_PER_DAY = 24 * 60;
const RADIUS = 187;
/** SVG has no gradient along an arc, so each part of the day is drawn in steps. */
const STEPS = 32;
/** Steps overlap, or hairlines would show between them. */
const OVERLAP_MINUTES = 1;
const DAY = 0;
const NIGHT = 1;

const ring = find("#daylight-ring");

/** Seasons change the daylight with no new plan, so the ring is compared by what it shows. */
let drawnTimes = "";

/** @param {Daylight} daylight */
export function showDaylightRing({ dawnStart, dawnEnd, duskStart, duskEnd }) {
  const times = [dawnStart, dawnEnd, duskStart, duskEnd].join();
  if (times === drawnTimes) return;
  drawnTimes = times;
  ring.replaceChildren();
  drawPart(dawnStart, dawnEnd, NIGHT, DAY);
  drawPart(dawnEnd, duskStart, DAY, DAY);
  drawPart(duskStart, duskEnd, DAY, NIGHT);
  drawPart(duskEnd, dawnStart + MINUTES_PER_DAY, NIGHT, NIGHT);
}

/** @type {(start: number, end: number, startDarkness: number, endDarkness: number) => void} */
function drawPart(start, end, startDarkness, endDarkness) {
  const stepMinutes = (end - start) / STEPS;
  for (let step = 0; step < STEPS; step++) {
    const from = start + step * stepMinutes;
    const to = from + stepMinutes + OVERLAP_MINUTES;
    const darkness = startDarkness + ((endDarkness - startDarkness) * (step + 0.5)) / STEPS;
    const stroke = `color-mix(in oklch decreasing hue, #ffdf8e, #3a4c9c ${Math.round(darkness * 100)}%)`;
    appendSvg(ring, "path", { d: `M${arc(from / MINUTES_PER_DAY, to / MINUTES_PER_DAY, RADIUS)}`, stroke });
  }
}
