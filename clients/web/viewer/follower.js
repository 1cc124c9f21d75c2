// Follows one world in one locale, and answers "what does the clock show now" without waiting for the daemon.

import { BRANCH_GLYPHS, DAY_SECONDS, lightAt, orbAt } from "./daylight.js";
import { CHANGES_FETCHED, fetchPlan } from "./plan.js";
import { ServerTime } from "./server-time.js";
import { subscribe } from "./stream.js";

/** @import { Choice, Clock } from "./api.js" */
/** @typedef {NonNullable<ReturnType<Follower["read"]>>} Reading */

/** Keeps rounding from putting the first instant of a minute into the minute before. */
const PHASE_NUDGE = 1e-10;
/** How long a text may outlast its time while the next one is on its way. */
const TEXT_GRACE_MS = 2000;

const timeOf = (/** @type {Clock} */ clock) => Date.parse(clock.serverTime);

export class Follower {
  /** @type {"connecting" | "live" | "reconnecting"} */
  connection = "connecting";
  /** Why the stream ended or was refused, if the daemon said. */
  problem = "";

  #choice;
  #onUpdate;
  #serverTime = new ServerTime();
  /** @type {Clock | undefined} */
  #latest;
  /** @type {import("./daylight.js").Daylight | undefined} */
  #daylight;
  /** @type {Clock[]} */
  #changes = [];
  /** @type {string[]} */
  #branchNames = [];
  #plannedRevision = "";
  #isFetching = false;

  /**
   * @param {Choice} choice
   * @param {() => void} onUpdate
   */
  constructor(choice, onUpdate) {
    this.#choice = choice;
    this.#onUpdate = onUpdate;
    this.stop = subscribe(choice, (clock) => this.#receive(clock), (reason) => this.#lose(reason));
  }

  /** Undefined until the first clock and its world's settings have come. */
  read() {
    const daylight = this.#daylight;
    if (!this.#latest || !daylight) return undefined;
    const now = this.#serverTime.now();
    // A change carries the rate from then on, so this holds past the end of an eased set too.
    const clock = this.#changes.findLast((change) => timeOf(change) <= now) ?? this.#latest;
    const elapsedDays = (Math.max(0, now - timeOf(clock)) * clock.timeScale) / 1000 / DAY_SECONDS;
    const phase = (clock.phase + elapsedDays + PHASE_NUDGE) % 1;
    const [hour, minute] = [Math.floor(phase * 24), Math.floor(phase * 1440) % 60];
    const branchIndex = Math.floor(12 * phase + 0.5) % 12;
    const isOutdated = clock.nextChangeTime && now > Date.parse(clock.nextChangeTime) + TEXT_GRACE_MS;
    const coming = this.#changes.map((change) => ({ clock: change, inMs: timeOf(change) - now }));
    return {
      ...lightAt(daylight, phase),
      orb: orbAt(daylight, phase),
      daylight,
      phase,
      hour,
      minute,
      branchIndex,
      branchNames: this.#branchNames,
      // Once the prefetched texts run out, the built-in table is better than a wrong hour.
      text: isOutdated ? `${BRANCH_GLYPHS[branchIndex]}（${hour}时）` : clock.text,
      locale: clock.locale,
      timeScale: clock.timeScale,
      syncState: this.#latest.syncState,
      coming: coming.filter(({ inMs }) => inMs > 0),
    };
  }

  /** @param {Clock} clock */
  #receive(clock) {
    this.#serverTime.observe(timeOf(clock), clock.jumpId !== this.#latest?.jumpId);
    if (clock.locale !== this.#latest?.locale) this.#branchNames = [];
    this.#branchNames[clock.branchIndex] = clock.branchName;
    this.#latest = clock;
    this.#keepChanges(this.#changes, clock);
    this.connection = "live";
    this.problem = "";
    const isRunningLow = clock.nextChangeTime && this.#changes.length < CHANGES_FETCHED / 2;
    if (clock.revision !== this.#plannedRevision || isRunningLow) this.#prefetch(clock);
    this.#onUpdate();
  }

  /** @param {string} reason */
  #lose(reason) {
    this.connection = "reconnecting";
    this.problem = reason || this.problem;
    this.#onUpdate();
  }

  /**
   * @param {Clock[]} changes
   * @param {Clock} latest
   */
  #keepChanges(changes, latest) {
    this.#changes = changes.filter((change) => change.revision === latest.revision && timeOf(change) > timeOf(latest));
  }

  /** @param {Clock} clock */
  async #prefetch(clock) {
    if (this.#isFetching) return;
    this.#isFetching = true;
    // After a failure the plan is still wanted, so the next clock tries again.
    const plan = await fetchPlan(this.#choice, clock).catch(() => undefined);
    this.#isFetching = false;
    const latest = this.#latest ?? clock;
    if (plan) {
      this.#plannedRevision = clock.revision;
      this.#daylight = plan.daylight;
      this.#keepChanges(plan.changes, latest);
      for (const { locale, branchIndex, branchName } of plan.samples) {
        if (locale === latest.locale) this.#branchNames[branchIndex] = branchName;
      }
      this.#onUpdate();
    }
    if (latest.revision !== clock.revision) this.#prefetch(latest);
  }
}
