// What a UI is shown: a plan, an estimate of server time, and the easing from what it was shown before.

import { max, MILLISECOND, scaled, SECOND } from "./nanos.js";

/** @import { Plan } from "./plan.js" */
/** @import { Timeline } from "./timeline.js" */

/** A correction worth more real time than this is a jump. */
const LONGEST_EASED = 2n * SECOND;
/** Late news may take back what this much real time had brought. More is a jump. */
const LONGEST_SETTLED_BACK = SECOND;
export const EASE_DURATION = 250n * MILLISECOND;

/** @typedef {(exact: bigint, now: bigint) => bigint} Ease From the exact time to the time to show. */

/** @type {Ease} */
const NO_EASE = (exact) => exact;

/**
 * From 1 down to 0.
 * @type {(elapsed: bigint, duration: bigint) => number}
 */
const shareLeft = (elapsed, duration) => Math.max(0, Number(duration - elapsed) / Number(duration));

/**
 * Giving a lead back over twice its length runs the clock at half speed, and so never backwards.
 * @type {(lead: bigint, start: bigint) => Ease}
 */
const shrinkLead = (lead, start) => (exact, now) =>
  exact + scaled(lead, shareLeft(now - start, max(EASE_DURATION, 2n * lead)));

/**
 * Stands still until the exact time has caught up.
 * @type {(at: bigint) => Ease}
 */
const waitAt = (at) => (exact) => max(exact, at);

/**
 * Stays between `from` and the exact time, so it cannot overshoot.
 * @type {(from: bigint, start: bigint) => Ease}
 */
const blendFrom = (from, start) => (exact, now) => exact + scaled(from - exact, shareLeft(now - start, EASE_DURATION));

export class DisplayState {
  /** Counts every jump, also one that the daemon knows nothing of. */
  jumps = 0;
  plan;
  /** Server time minus the device's clock. */
  #offset;
  /** After a better estimate. Easing server time keeps the clock on its timeline through a fast transition. */
  #serverEase = NO_EASE;
  /** After late news of a command. */
  #gameEase = NO_EASE;
  /**
   * The earliest game time that late news may settle back to, as of the last change of timeline.
   * @type {bigint | undefined}
   */
  #earliestAllowed;

  /**
   * @param {Plan} plan
   * @param {bigint} offset
   */
  constructor(plan, offset) {
    this.plan = plan;
    this.#offset = offset;
  }

  /** @param {bigint} now */
  serverTime(now) {
    return this.#serverEase(now + this.#offset, now);
  }

  /** @param {bigint} now */
  gameTime(now) {
    return this.#gameEase(this.plan.timeline.gameAt(this.serverTime(now)), now);
  }

  /**
   * @param {Plan} plan
   * @param {bigint} offset
   */
  jumpTo(plan, offset) {
    this.jumps += 1;
    this.plan = plan;
    this.#offset = offset;
    this.#serverEase = NO_EASE;
    this.#gameEase = NO_EASE;
    this.#earliestAllowed = undefined;
  }

  /**
   * @param {bigint} offset
   * @param {bigint} now
   */
  correctServerTime(offset, now) {
    const lead = this.serverTime(now) - (now + offset);
    if (lead >= -LONGEST_EASED && lead <= LONGEST_EASED) {
      this.#offset = offset;
      this.#serverEase = shrinkLead(lead, now);
    } else if (this.plan.timeline.gameAt(now + offset) === this.gameTime(now)) {
      // A world that stands still shows nothing of the correction.
      this.#offset = offset;
      this.#serverEase = NO_EASE;
    } else {
      this.jumpTo(this.plan, offset);
    }
  }

  /**
   * Goes on from what is shown, unless the world has jumped or the news is too late for that.
   * @param {Plan} plan
   * @param {bigint} offset
   * @param {bigint} now
   */
  changePlan(plan, offset, now) {
    if (plan.jumpId !== this.plan.jumpId) return this.jumpTo(plan, offset);
    this.correctServerTime(offset, now);
    if (!plan.timeline.equals(this.plan.timeline)) {
      // A clock that waits or blends has not shown its timeline, so an earlier limit may still be the stricter.
      const aMomentAgo = this.plan.timeline.gameAt(this.serverTime(now) - LONGEST_SETTLED_BACK);
      this.#earliestAllowed = max(this.#earliestAllowed ?? aMomentAgo, aMomentAgo);
      const ease = this.#easeTowards(plan.timeline, this.#earliestAllowed, now);
      if (!ease) return this.jumpTo(plan, offset);
      this.#gameEase = ease;
    }
    this.plan = plan;
  }

  /**
   * Undefined if the new timeline is too far from what is shown.
   * @param {Timeline} next
   * @param {bigint} earliestAllowed
   * @param {bigint} now
   */
  #easeTowards(next, earliestAllowed, now) {
    const time = this.serverTime(now);
    const shown = this.gameTime(now);
    const exact = next.gameAt(time);
    if (shown < exact) {
      const old = this.plan.timeline;
      // A blend that is under way would have reached the old timeline, so its lag does not count.
      const reached = max(shown, old.gameAt(time));
      // Either timeline may stand still, so the distance is measured on both.
      const isNear = reached >= next.gameAt(time - LONGEST_EASED) || exact <= old.gameAt(time + LONGEST_EASED);
      return isNear ? blendFrom(shown, now) : undefined;
    }
    if (shown <= next.gameAt(time + LONGEST_EASED)) return waitAt(shown);
    return exact >= earliestAllowed ? blendFrom(shown, now) : undefined;
  }
}
