// Phases that repeat in game time, such as a moon's or a tide's.

import { ceilDivide, DAY, floorDivide, floorModulo } from "./nanos.js";

/** @import { Named } from "./index.js" */

/**
 * A daily cycle whose length is nearly whole days may show one phase at midnight for ages. The search for its next
 * change gives up after this many rounds.
 */
const MAX_ROUNDS_SEARCHED = 64;
const JUST_UNDER_ONE = 1 - Number.EPSILON / 2;

export class Cycle {
  #offset;
  #isDaily;
  /** @type {bigint[]} Each phase's end, from the start of the first. */
  #ends = [];
  #length = 0n;

  /**
   * @param {object} rules As `shichen.v1.Cycle`.
   * @param {string} rules.name
   * @param {{name: Named, lasts: bigint}[]} rules.phases
   * @param {bigint} rules.offset
   * @param {boolean} rules.daily
   */
  constructor({ name, phases, offset, daily }) {
    this.name = name;
    this.phases = Object.freeze(phases.map((phase) => phase.name));
    this.#offset = offset;
    this.#isDaily = daily;
    for (const { lasts } of phases) {
      this.#length += lasts;
      this.#ends.push(this.#length);
    }
  }

  /** @param {bigint} game */
  phaseAt(game) {
    return this.phases[this.#indexAt(game)];
  }

  /**
   * Through the whole cycle, in [0, 1).
   * @param {bigint} game
   */
  progressAt(game) {
    // The last instants of a long cycle round to 1.
    return Math.min(Number(this.#elapsedAt(game)) / Number(this.#length), JUST_UNDER_ONE);
  }

  /**
   * The first game time after `game` with another phase.
   * @param {bigint} game
   */
  nextChange(game) {
    if (this.phases.length === 1) return undefined;
    const current = this.#indexAt(game);
    let end = game;
    for (let round = 0; round < MAX_ROUNDS_SEARCHED; round++) {
      end = this.#endOfPhaseAt(end);
      if (this.#indexAt(end) !== current) return end;
    }
    return undefined;
  }

  /**
   * In a daily cycle, the first midnight from that end on.
   * @param {bigint} game
   */
  #endOfPhaseAt(game) {
    const end = this.#judgedAt(game) - this.#elapsedAt(game) + this.#ends[this.#indexAt(game)];
    return this.#isDaily ? ceilDivide(end, DAY) * DAY : end;
  }

  /** @param {bigint} game */
  #indexAt(game) {
    const elapsed = this.#elapsedAt(game);
    return this.#ends.findIndex((end) => end > elapsed);
  }

  /**
   * Since the first phase last began.
   * @param {bigint} game
   */
  #elapsedAt(game) {
    return floorModulo(this.#judgedAt(game) - this.#offset, this.#length);
  }

  /** @param {bigint} game */
  #judgedAt(game) {
    return this.#isDaily ? floorDivide(game, DAY) * DAY : game;
  }
}
