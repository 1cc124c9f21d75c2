// A follower without its network: plans and round trips go in, and clocks come out. It reads no clock of its own.
// The Rust and C# followers have the same rules, and all three run the same traces.

import { builtinPlan, clockAt, daylightOn, forecastAt } from "./clock.js";
import { boundsOfRoundTrip, Measurement } from "./measurement.js";
import { fromMilliseconds, max, MILLISECOND, scaled, SECOND, toMilliseconds } from "./nanos.js";

/** @import { Plan, PlanTime } from "./clock.js" */
/** @import { DeviceTime } from "./device.js" */
/** @import { Timeline } from "./timeline.js" */

/** A correction worth more real time than this is a jump. */
const LONGEST_EASED = 2n * SECOND;
/** Late news may take back what this much real time had brought. More is a jump. */
const LONGEST_SETTLED_BACK = SECOND;
export const EASE_DURATION = 250n * MILLISECOND;

export class Tracker {
  #display;
  #hasContact = false;
  /** @type {Measurement | undefined} */
  #measurement;
  /** The device's, at the last round trip. */
  #assumedSleep = 0n;

  /**
   * Until the first plan it runs the default clock, on the device's wall clock.
   * @param {bigint} wallTime
   * @param {DeviceTime} now
   */
  constructor(wallTime, now) {
    this.#display = new DisplayState(builtinPlan(), wallTime - now.at);
  }

  get plan() {
    return this.#display.plan;
  }

  /**
   * @param {Plan} plan
   * @param {PlanTime} time
   * @param {DeviceTime} now
   */
  takePlan(plan, time, now) {
    const isHeartbeat = plan.revision === this.plan.revision;
    const agrees = this.#measurementUnder(plan.stepId)?.addPlan({ ...time, isHeartbeat }, now.at);
    if (!agrees) this.#measurement = undefined;
    const offset = this.#measurement?.offsetAt(now.at) ?? time.sent - now.at;
    if (this.#hasContact) this.#display.changePlan(plan, offset, now.at);
    else this.#display.jumpTo(plan, offset);
    this.#hasContact = true;
  }

  /** The next plan may be that of another world with the same name, so nothing is eased from this one. */
  takeRefusal() {
    this.#hasContact = false;
  }

  /**
   * @param {{sent: bigint, serverTime: bigint, stepId: string}} roundTrip `sent` is by the device's clock.
   * @param {DeviceTime} now
   */
  takeRoundTrip({ sent, serverTime, stepId }, now) {
    const fresh = boundsOfRoundTrip(sent, serverTime, now.at);
    const earlier = this.#measurementUnder(stepId);
    earlier?.addRoundTrip(fresh);
    this.#measurement = earlier ?? new Measurement(stepId, fresh);
    this.#assumedSleep = now.assumedSleep;
    // After a step, the time waits for the plan that is on its way, so that there is one jump and not two.
    if (this.#hasContact && stepId === this.plan.stepId) {
      this.#display.correctServerTime(this.#measurement.offsetAt(now.at), now.at);
    }
  }

  /**
   * How long the next round trip can wait after the last: 0 if it is needed at once, and undefined if none is needed.
   * @param {DeviceTime} now
   */
  roundTripGap(now) {
    if (!this.#measurement || this.#assumedSleep !== now.assumedSleep) return 0n;
    return this.#measurement.roundTripGap;
  }

  /** @param {DeviceTime} now */
  clock(now) {
    const { serverTime, gameTime } = this.#display.moment(now.at);
    return clockAt(this.plan, serverTime, gameTime, this.#jumpId(now));
  }

  /**
   * With no easing. Undefined before the plan's start.
   * @param {bigint} serverTime
   * @param {DeviceTime} now
   */
  clockAt(serverTime, now) {
    const moment = this.#momentAt(serverTime);
    return moment && clockAt(this.plan, serverTime, moment.gameTime, this.#jumpId(now));
  }

  /**
   * @param {string} region A name. Empty: the first.
   * @param {bigint | undefined} serverTime Undefined: the time that is shown.
   * @param {DeviceTime} now
   */
  weatherIn(region, serverTime, now) {
    const moment = serverTime === undefined ? this.#display.moment(now.at) : this.#momentAt(serverTime);
    return moment && forecastAt(this.plan, moment)?.weatherIn(region, moment, this.plan.timeline);
  }

  /**
   * @param {bigint} day
   * @param {string} region A name. Empty: the first.
   * @param {DeviceTime} now
   */
  forecastOn(day, region, now) {
    const { plan } = this;
    const shown = this.#display.moment(now.at);
    const context = { now: shown, timeline: plan.timeline, nightfall: daylightOn(plan, day).duskEnd };
    return forecastAt(plan, shown)?.on(day, region, context);
  }

  /**
   * The first occurrences that start after the time that is shown.
   * @param {string} event A name. Empty: all.
   * @param {number} count
   * @param {DeviceTime} now
   */
  comingOccurrences(event, count, now) {
    if (!this.plan.forecast) return [];
    const shown = this.#display.moment(now.at);
    return forecastAt(this.plan, shown)?.comingAfter(shown, this.plan.timeline, event, count) ?? [];
  }

  /**
   * In milliseconds, and never negative: an eased clock may show an edge after its time.
   * @param {number | undefined} serverTime In Unix milliseconds.
   * @param {DeviceTime} now
   */
  timeUntil(serverTime, now) {
    if (serverTime === undefined) return undefined;
    const left = fromMilliseconds(serverTime) - this.#display.serverTime(now.at);
    return Math.max(0, Number(left) / Number(MILLISECOND));
  }

  /**
   * Undefined before the plan's start.
   * @param {bigint} serverTime
   */
  #momentAt(serverTime) {
    const { start, timeline } = this.plan;
    if (start !== undefined && serverTime < start) return undefined;
    return { serverTime, gameTime: timeline.gameAt(serverTime) };
  }

  /**
   * An assumed sleep is a jump too. Both terms only grow, so the sum differs whenever either does.
   * @param {DeviceTime} now
   */
  #jumpId(now) {
    return this.#display.jumps + toMilliseconds(now.assumedSleep);
  }

  /** @param {string} stepId */
  #measurementUnder(stepId) {
    return this.#measurement?.stepId === stepId ? this.#measurement : undefined;
  }
}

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

class DisplayState {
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
  moment(now) {
    const serverTime = this.serverTime(now);
    return { serverTime, gameTime: this.#gameEase(this.plan.timeline.gameAt(serverTime), now) };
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
    } else if (this.plan.timeline.gameAt(now + offset) === this.moment(now).gameTime) {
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
    const { serverTime: time, gameTime: shown } = this.moment(now);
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
