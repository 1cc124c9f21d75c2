// The twelve-branch dial.

import { appendSvg, find, setAttributes, setText } from "../render/dom.js";
import { arc, point } from "./dial-geometry.js";
import { formatTime } from "./format.js";

/** @import { Clock } from "../shichen.js" */

const BRANCHES = [..."子丑寅卯辰巳午未申酉戌亥"];

/** Radii, in the SVG's units. */
const INNER = 110;
const OUTER = 176;
const LABELS = 143;
const TICKS = 96;
/** Longer names are squeezed to fit their sector. */
const NAME_LETTERS = 7;
const NAME_WIDTH = 50;

const dial = find("#dial");
const hand = find("#hand");
const sector = find("#current-sector");
const engraving = find("#engraving");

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

/**
 * @param {Clock} clock
 * @param {readonly string[]} branchNames
 */
export function showDial(clock, branchNames) {
  const { phase, branchIndex, locale } = clock;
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

/** Styles hide the time from the eye. This hides it from screen readers. */
export function clearDial() {
  setAttributes(dial, { "aria-label": "Dial of the twelve double-hours" });
}
