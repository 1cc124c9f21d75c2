// The twelve characters on the dial, and their localized names. The names keep a readable size however small the dial
// is. They stand upright below the characters where they fit, and otherwise lie along the rim, which is longer.

import { appendSvg, find, setAttributes, setLocalizedText, setStyles, setText } from "../render/dom.js";
import { point } from "./dial-geometry.js";

export const BRANCHES = [..."子丑寅卯辰巳午未申酉戌亥"];

/** A little over 12, since the browser rounds. */
const SMALLEST_NAME_PX = 12.2;
/** Lengths from here on are in the units of the viewBox. */
const DIAL_WIDTH = 400;
const USUAL_NAME_SIZE = 11;
const UPRIGHT = { radius: 143, glyphY: -8, nameY: 16, nameWidth: 56 };
const ALONG_RIM = { glyphRadius: 131, nameRadius: 162, nameWidth: 78 };
/** A name may be squeezed to this share of its width. A longer one is cut short. */
const NARROWEST_SHARE = 0.75;
/** Upright names are easier to read, which is worth a slight squeeze. */
const NARROWEST_UPRIGHT_SHARE = 0.9;

const dial = find("#dial");

const labels = BRANCHES.map((character) => {
  const group = appendSvg(find("#branches"), "g");
  const glyph = appendSvg(group, "text", { class: "glyph", lang: "zh" });
  const name = /** @type {SVGTextElement} */ (appendSvg(group, "text", { class: "name" }));
  setText(glyph, character);
  return { group, glyph, name };
});

/** Empty where a name would only repeat its character. */
let shown = { texts: BRANCHES.map(() => ""), locale: "und" };

new ResizeObserver(layOut).observe(dial);
layOut();

/** @type {(names: readonly string[], locale: string, currentIndex: number) => void} */
export function showBranchNames(names, locale, currentIndex) {
  labels.forEach(({ group }, index) => group.classList.toggle("current", index === currentIndex));
  const texts = names.map((name, index) => (name === BRANCHES[index] ? "" : name));
  // Measuring text is too slow to do at each frame.
  if (locale === shown.locale && texts.every((text, index) => text === shown.texts[index])) return;
  shown = { texts, locale };
  layOut();
}

function layOut() {
  const scale = dial.getBoundingClientRect().width / DIAL_WIDTH;
  // A frame that is not displayed has no size.
  if (scale > 0) setStyles(dial, { "--name-size": `${Math.max(USUAL_NAME_SIZE, SMALLEST_NAME_PX / scale)}px` });
  labels.forEach(({ name }, index) => {
    name.removeAttribute("textLength");
    setLocalizedText(name, shown.texts[index], shown.locale);
  });
  const widest = Math.max(...labels.map(({ name }) => name.getComputedTextLength()));
  const place = widest * NARROWEST_UPRIGHT_SHARE <= UPRIGHT.nameWidth ? placeUpright : placeAlongRim;
  labels.forEach((_, index) => place(index));
}

/** @param {number} index */
function placeUpright(index) {
  const { glyph, name } = labels[index];
  const [x, y] = point(index / BRANCHES.length, UPRIGHT.radius);
  const glyphY = name.textContent ? UPRIGHT.glyphY : -1;
  setAttributes(glyph, { transform: `translate(${x} ${y + glyphY})` });
  setAttributes(name, { transform: `translate(${x} ${y + UPRIGHT.nameY})` });
  fit(name, UPRIGHT.nameWidth);
}

/** @param {number} index */
function placeAlongRim(index) {
  const { glyph, name } = labels[index];
  const phase = index / BRANCHES.length;
  const isUpperHalf = phase >= 0.25 && phase <= 0.75;
  const degrees = phase * 360 + (isUpperHalf ? 180 : 0);
  setAttributes(glyph, { transform: `translate(${point(phase, ALONG_RIM.glyphRadius)})` });
  setAttributes(name, { transform: `translate(${point(phase, ALONG_RIM.nameRadius)}) rotate(${degrees})` });
  fit(name, ALONG_RIM.nameWidth);
}

/** @type {(name: SVGTextElement, width: number) => void} */
function fit(name, width) {
  const letters = [...(name.textContent ?? "")];
  while (letters.length > 0 && name.getComputedTextLength() * NARROWEST_SHARE > width) {
    letters.pop();
    setText(name, `${letters.join("")}…`);
  }
  if (name.getComputedTextLength() > width) {
    setAttributes(name, { textLength: width, lengthAdjust: "spacingAndGlyphs" });
  }
}
