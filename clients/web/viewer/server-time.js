// Server time, carried between clocks on the monotonic clock. The browser's wall clock plays no part.

const SLEW_RATE = 0.05;
const STEP_BEYOND_MS = 2000;

export class ServerTime {
  /** Server time minus monotonic time, as the last clock had it. */
  #offset = 0;
  /** How far we were ahead of that clock. It is given back slowly, so that time does not run backwards. */
  #lead = 0;
  #observedAt = 0;

  /**
   * @param {number} serverMs
   * @param {boolean} isJump
   */
  observe(serverMs, isJump) {
    const lead = this.now() - serverMs;
    this.#lead = isJump || lead > STEP_BEYOND_MS ? 0 : lead;
    this.#observedAt = performance.now();
    this.#offset = serverMs - this.#observedAt;
  }

  /** In Unix milliseconds. Never before the last clock, since a clock can arrive late but not early. */
  now() {
    const monotonic = performance.now();
    return monotonic + this.#offset + Math.max(0, this.#lead - (monotonic - this.#observedAt) * SLEW_RATE);
  }
}
