// The twelve-branch dial. Midnight is at the bottom, so that the hand rises and sets on the same sides as the sun.

import { dnFactorAt, MINUTES_PER_DAY } from "../follower/daylight.js";
import { BRANCHES } from "../follower/labels.js";
import { appendSvg, find, setAttributes, setText } from "../render/dom.js";
import { formatTime } from "./format.js";

/** Radii, in the SVG's units. */
const INNER = 110;
const OUTER = 176;
const RING = 187;
const LABELS = 143;
const RING_SEGMENTS = 144;
const TICKS = 96;
/** Longer names are squeezed to fit their sector. */
const NAME_LETTERS = 7;
const NAME_WIDTH = 50;

/** @type {(phase: number, radius: number) => [number, number]} */
const point = (phase, radius) => [-Math.sin(phase * 2 * Math.PI) * radius, Math.cos(phase * 2 * Math.PI) * radius];

/** @type {(from: number, to: number, radius: number) => string} */
const arc = (from, to, radius) => `${point(from, radius)}A${radius} ${radius} 0 0 ${+(to > from)} ${point(to, radius)}`;

const dial = find("#dial");
const hand = find("#hand");
const sector = find("#current-sector");
const engraving = find("#engraving");
const ring = find("#daylight-ring");

setAttributes(sector, { d: `M${arc(-1 / 24, 1 / 24, OUTER)}L${arc(1 / 24, -1 / 24, INNER)}z` });

for (let tick = 0; tick < TICKS; tick++) {
  const isBorder = tick % 8 === 4;
  const tickLength = tick % 4 === 0 ? 8 : 4;
  const from = isBorder ? INNER : INNER - tickLength;
  const to = isBorder ? OUTER : INNER;
  appendSvg(engraving, "path", { class: "rule", d: `M${point(tick / TICKS, from)}L${point(tick / TICKS, to)}` });
}

const labels = BRANCHES.map((character, index) => {
  const group = appendSvg(engraving, "g", { transform: `translate(${point(index / 12, LABELS)})` });
  const glyph = appendSvg(group, "text", { class: "glyph", lang: "zh" });
  setText(glyph, character);
  return { group, glyph, name: appendSvg(group, "text", { class: "name", y: 16 }) };
});

/** Seasons change the daylight with no new plan, so the ring is compared by what it shows. */
let ringTimes = "";

/** @param {import("../follower/daylight.js").Daylight} daylight */
function drawRing(daylight) {
  ring.replaceChildren();
  for (let segment = 0; segment < RING_SEGMENTS; segment++) {
    const phaseAt = (/** @type {number} */ share) => (segment + share) / RING_SEGMENTS;
    const dnFactor = dnFactorAt(daylight, phaseAt(0.5) * MINUTES_PER_DAY);
    const stroke = `color-mix(in oklch decreasing hue, #ffdf8e, #3a4c9c ${Math.round(dnFactor * 100)}%)`;
    // Segments overlap, or hairlines would show between them.
    appendSvg(ring, "path", { d: `M${arc(phaseAt(0), phaseAt(1.1), RING)}`, stroke });
  }
}

/**
 * @param {import("../follower/index.js").Clock} clock
 * @param {import("../follower/daylight.js").Daylight} daylight
 * @param {string[]} branchNames
 */
export function showDial(clock, daylight, branchNames) {
  const { phase, branchIndex, locale } = clock;
  const times = Object.values(daylight).join();
  if (times !== ringTimes) drawRing(daylight);
  ringTimes = times;
  setAttributes(hand, { transform: `rotate(${(phase * 360).toFixed(2)})` });
  setAttributes(sector, { transform: `rotate(${branchIndex * 30})` });
  labels.forEach(({ group, glyph, name }, index) => {
    const text = branchNames[index] === BRANCHES[index] ? "" : branchNames[index];
    setText(name, text);
    setAttributes(name, { lang: locale });
    if (text.length > NAME_LETTERS) setAttributes(name, { textLength: NAME_WIDTH, lengthAdjust: "spacingAndGlyphs" });
    else name.removeAttribute("textLength");
    setAttributes(glyph, { y: text ? -8 : -1 });
    group.classList.toggle("current", index === branchIndex);
  });
  const time = formatTime(clock);
  setText(find("#dial-glyph"), BRANCHES[branchIndex]);
  setText(find("#dial-time"), time);
  setAttributes(dial, { "aria-label": `Game time ${time}, double-hour ${branchIndex + 1} of 12` });
}
