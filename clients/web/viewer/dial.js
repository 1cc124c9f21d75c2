// The twelve-branch dial.

import { appendSvg, find, setAttributes, setText } from "../render/dom.js";
import { arc, point } from "./dial-geometry.js";
import { BRANCHES, showBranchNames } from "./dial-names.js";
import { formatTime } from "./format.js";

/** @import { Clock } from "../shichen.js" */

/** Radii, in the SVG's units. */
const INNER = 110;
const OUTER = 176;
const TICKS = 96;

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

/**
 * @param {Clock} clock
 * @param {readonly string[]} branchNames
 */
export function showDial(clock, branchNames) {
  const { phase, branchIndex, locale } = clock;
  setAttributes(hand, { transform: `rotate(${(phase * 360).toFixed(2)})` });
  setAttributes(sector, { transform: `rotate(${branchIndex * 30})` });
  showBranchNames(branchNames, locale, branchIndex);
  const time = formatTime(clock);
  setText(find("#dial-glyph"), BRANCHES[branchIndex]);
  setText(find("#dial-time"), time);
  setAttributes(dial, { "aria-label": `Game time ${time}, double-hour ${branchIndex + 1} of 12` });
}

/** Styles hide the time from the eye. This hides it from screen readers. */
export function clearDial() {
  setAttributes(dial, { "aria-label": "Dial of the twelve double-hours" });
}
