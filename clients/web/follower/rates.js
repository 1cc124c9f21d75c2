// How fast game time runs within one leg of a timeline.

import { ceilDivide, DAY, floorDivide } from "./nanos.js";

/**
 * @typedef {object} Stretch
 * @property {bigint} start Game time since midnight. It ends where the next starts.
 * @property {bigint} lasts In real time.
 */

/**
 * @typedef {object} Pass One stretch on one day.
 * @property {bigint} gameStart
 * @property {bigint} gameLength
 * @property {bigint} realStart Counted from the start of the first stretch of day 0.
 * @property {bigint} realLength
 */

/** Uneven days: stretches of the game day, each at a rate of its own. docs/followers.md explains the arithmetic. */
export class Pace {
  /** @type {Pass[]} Those of day 0. The last runs through midnight. */
  #passes = [];
  #realDayLength = 0n;

  /** @param {Stretch[]} stretches One or more, in order of start. */
  constructor(stretches) {
    for (const [index, { start, lasts }] of stretches.entries()) {
      const end = stretches.at(index + 1)?.start ?? stretches[0].start + DAY;
      const realStart = this.#realDayLength;
      this.#passes.push({ gameStart: start, gameLength: end - start, realStart, realLength: lasts });
      this.#realDayLength += lasts;
    }
  }

  /**
   * Game seconds per real second.
   * @param {bigint} game
   */
  at(game) {
    const { gameLength, realLength } = this.#passAtGame(game);
    return Number(gameLength) / Number(realLength);
  }

  /**
   * The start of the stretch that follows the one at `game`.
   * @param {bigint} game
   */
  nextStart(game) {
    const { gameStart, gameLength } = this.#passAtGame(game);
    return gameStart + gameLength;
  }

  /**
   * The game time that comes `real` after `start`, rounded down.
   * @param {bigint} start
   * @param {bigint} real
   */
  gameAfter(start, real) {
    const { whole, numerator, denominator } = this.#positionOf(start);
    const { gameStart, gameLength, realStart, realLength } = this.#passAtReal(whole + real);
    const elapsed = whole + real - realStart;
    const fraction = (gameLength * numerator) / denominator;
    return gameStart + (gameLength * elapsed + fraction) / realLength;
  }

  /**
   * The least real time after `start` at which `goal` is reached.
   * @param {bigint} start
   * @param {bigint} goal
   */
  realBetween(start, goal) {
    const { whole, numerator, denominator } = this.#positionOf(start);
    const { gameStart, gameLength, realStart, realLength } = this.#passAtGame(goal);
    const fraction = (gameLength * numerator) / denominator;
    return realStart + ceilDivide((goal - gameStart) * realLength - fraction, gameLength) - whole;
  }

  /** The same for equal paces, and for no others. */
  toString() {
    return this.#passes.map(({ gameStart, realLength }) => `${gameStart}+${realLength}`).join(" ");
  }

  /**
   * The real time at which `game` comes, counted like `realStart`: whole nanoseconds, and a fraction of one.
   * @param {bigint} game
   */
  #positionOf(game) {
    const { gameStart, gameLength, realStart, realLength } = this.#passAtGame(game);
    const scaled = (game - gameStart) * realLength;
    return { whole: realStart + scaled / gameLength, numerator: scaled % gameLength, denominator: gameLength };
  }

  /** @param {bigint} game */
  #passAtGame(game) {
    const day = floorDivide(game - this.#passes[0].gameStart, DAY);
    const onDayZero = game - day * DAY;
    const index = this.#passes.findLastIndex(({ gameStart }) => gameStart <= onDayZero);
    return this.#pass(day, index);
  }

  /** @param {bigint} real */
  #passAtReal(real) {
    const day = floorDivide(real, this.#realDayLength);
    const onDayZero = real - day * this.#realDayLength;
    const index = this.#passes.findLastIndex(({ realStart }) => realStart <= onDayZero);
    return this.#pass(day, index);
  }

  /**
   * @param {bigint} day
   * @param {number} index
   * @returns {Pass}
   */
  #pass(day, index) {
    const pass = this.#passes[index];
    return { ...pass, gameStart: pass.gameStart + day * DAY, realStart: pass.realStart + day * this.#realDayLength };
  }
}

/** One rate all day, as an exact fraction. It has the methods of `Pace`, which documents them. */
export class SteadyRate {
  #numerator;
  #denominator;

  /**
   * @param {bigint} numerator Game time. Positive.
   * @param {bigint} denominator The real time in which that passes. Positive.
   */
  constructor(numerator, denominator) {
    this.#numerator = numerator;
    this.#denominator = denominator;
  }

  at() {
    return Number(this.#numerator) / Number(this.#denominator);
  }

  nextStart() {
    return undefined;
  }

  /**
   * @param {bigint} start
   * @param {bigint} real
   */
  gameAfter(start, real) {
    return start + floorDivide(real * this.#numerator, this.#denominator);
  }

  /**
   * @param {bigint} start
   * @param {bigint} goal
   */
  realBetween(start, goal) {
    return ceilDivide((goal - start) * this.#denominator, this.#numerator);
  }

  toString() {
    return `${this.#numerator}/${this.#denominator}`;
  }
}
