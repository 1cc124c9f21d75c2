// The element's attributes, and the follower that they ask for.

import { follow } from "../follower/index.js";
import { setAttributes } from "../render/dom.js";
import { ClockView } from "./view.js";

/** @import { Connection, Follower } from "../follower/index.js" */
/** @import { ShichenClockElement } from "./index.js" */

const TAG = "shichen-clock";

/** @type {Connection} */
const NOT_FOLLOWING = { state: "disconnected", address: "", reason: "" };

/** A server that renders pages imports this module too, and has no DOM. */
const BaseElement = globalThis.HTMLElement ?? Object;

/** @param {string} list */
const wordsOf = (list) => list.split(/[\s,]+/).filter((word) => word !== "");

/**
 * Does nothing on a server, or if another copy of this code has defined the element.
 * @param {string} [defaultSrc]
 */
export function defineClockElement(defaultSrc = "") {
  if (!globalThis.customElements || customElements.get(TAG)) return;
  ClockElement.defaultSrc = defaultSrc;
  customElements.define(TAG, ClockElement);
}

/** @implements {ShichenClockElement} */
class ClockElement extends BaseElement {
  static observedAttributes = ["src", "world", "locale", "show", "event", "announce"];
  static defaultSrc = "";

  #view = new ClockView(this.attachShadow({ mode: "open" }));
  /** @type {Follower | undefined} */
  #follower;
  /** What the follower was asked for. */
  #asked = { src: "", world: "", locale: "" };
  /** Why there is no follower. */
  #idleConnection = NOT_FOLLOWING;
  #lastWarning = "";
  #isUpdateDue = false;

  get src() { return this.getAttribute("src") ?? ""; }
  set src(value) { this.#reflect("src", value); }
  get world() { return this.getAttribute("world") ?? ""; }
  set world(value) { this.#reflect("world", value); }
  get locale() { return this.getAttribute("locale") ?? ""; }
  set locale(value) { this.#reflect("locale", value); }
  get show() { return this.getAttribute("show") ?? ""; }
  set show(value) { this.#reflect("show", value); }
  get event() { return this.getAttribute("event") ?? ""; }
  set event(value) { this.#reflect("event", value); }
  get announce() { return this.hasAttribute("announce"); }
  set announce(value) { this.toggleAttribute("announce", Boolean(value)); }

  get clock() {
    return this.#follower?.hasClock ? this.#follower.now() : undefined;
  }

  get connection() {
    return this.#follower?.connection ?? this.#idleConnection;
  }

  connectedCallback() {
    this.#updateSoon();
  }

  disconnectedCallback() {
    this.#updateSoon();
  }

  attributeChangedCallback() {
    this.#updateSoon();
  }

  /**
   * Frameworks unset a property by giving it undefined or null.
   * @param {string} name
   * @param {string | undefined | null} value
   */
  #reflect(name, value) {
    if (value) this.setAttribute(name, value);
    else this.removeAttribute(name);
  }

  /** Several attributes are set at once, and a move is a removal and an insertion. Neither should reconnect twice. */
  #updateSoon() {
    if (this.#isUpdateDue) return;
    this.#isUpdateDue = true;
    queueMicrotask(() => {
      this.#isUpdateDue = false;
      this.#updateFollower();
      this.#render();
    });
  }

  #updateFollower() {
    const before = this.#asked;
    const src = this.isConnected ? this.src || ClockElement.defaultSrc : "";
    this.#asked = { src, world: this.world, locale: this.locale };
    if (src !== before.src || this.world !== before.world) this.#replaceFollower();
    else if (this.locale !== before.locale) this.#follower?.setLocales(wordsOf(this.locale));
  }

  #replaceFollower() {
    const { src, world, locale } = this.#asked;
    this.#follower?.close();
    this.#follower = undefined;
    this.#idleConnection = NOT_FOLLOWING;
    if (src === "") return;
    try {
      this.#follower = follow({ addresses: src.trim().split(/\s+/), world, locales: wordsOf(locale) });
      this.#follower.subscribe(() => this.#render());
      this.#follower.subscribeToConnection(() => this.#render());
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      this.#idleConnection = { state: "refused", address: src, reason: error.message };
    }
  }

  #render() {
    const { clock, connection } = this;
    setAttributes(this, { "data-connection": connection.state });
    if (clock && this.#follower) {
      setAttributes(this, { "data-period": clock.period });
      const extras = wordsOf(this.show.toLowerCase());
      this.#view.show(clock, this.#follower, { extras, event: this.event, announce: this.announce });
    } else {
      this.removeAttribute("data-period");
      this.#view.showFallback();
      this.#warn(connection.reason);
    }
    this.dispatchEvent(new Event("change"));
  }

  /**
   * A visitor sees only the fallback, so the developer is told why in the console.
   * @param {string} reason
   */
  #warn(reason) {
    if (reason === "" || reason === this.#lastWarning) return;
    this.#lastWarning = reason;
    console.warn("<%s> has no clock: %s", TAG, reason);
  }
}
