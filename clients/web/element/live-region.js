// What a screen reader is told without asking.

import { appendHtml, setLocalizedText, setText } from "../render/dom.js";

/** @import { Clock, Period } from "../follower/index.js" */

/** A fast world would otherwise talk over everything else. */
const SHORTEST_GAP_MS = 60_000;

export class LiveRegion {
  #element;
  /** @type {Period | undefined} */
  #period;
  #lastTold = -Infinity;

  /** @param {ShadowRoot} root */
  constructor(root) {
    this.#element = appendHtml(root, "span", { class: "spoken", "aria-live": "polite" });
  }

  /** @param {Clock} clock */
  tellOfNewPeriod({ period, text, locale }) {
    const isNew = this.#period !== undefined && period !== this.#period;
    this.#period = period;
    if (isNew && performance.now() - this.#lastTold >= SHORTEST_GAP_MS) {
      this.#lastTold = performance.now();
      setLocalizedText(this.#element, text, locale);
    } else if (text !== this.#element.textContent) {
      // Someone who reads through the page must not find an old time here.
      setText(this.#element, "");
    }
  }

  reset() {
    this.#period = undefined;
    setText(this.#element, "");
  }
}
