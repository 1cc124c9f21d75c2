// The strings of a whole game day.

/** @import { Period } from "./index.js" */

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
export const branchOf = (hour) => Math.ceil(hour / 2) % BRANCHES.length;

/**
 * The strings that need no locale.
 * @type {Labels}
 */
export const BUILTIN_LABELS = {
  id: "",
  branchNames: BRANCHES,
  labels: Array.from({ length: 24 }, (_, hour) => ({
    startMinute: hour * 60,
    texts: [`${BRANCHES[branchOf(hour)]}（${hour}时）`],
  })),
};

/** @type {(labels: Labels, minute: number, period: Period) => string} */
export function textAt({ labels }, minute, period) {
  return textIn(period, labels.findLast((label) => label.startMinute <= minute) ?? labels[0]);
}

/**
 * The first minute later on the same day that has another text, if the period stays.
 * @type {(labels: Labels, minute: number, period: Period) => number | undefined}
 */
export function nextTextChange(labels, minute, period) {
  const text = textAt(labels, minute, period);
  return labels.labels.find((label) => label.startMinute > minute && textIn(period, label) !== text)?.startMinute;
}

/** @type {(period: Period, label: {texts: string[]}) => string} */
function textIn(period, { texts }) {
  return texts[texts.length === 1 ? 0 : TEXT_INDEX[period]];
}
