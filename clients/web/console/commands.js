// Each command: what it asks for, the request that it makes of that, and its preview in words.

import { capitalize, formatChange, formatGameTime, formatHoldGoal, formatRealTime } from "./format.js";
import { formatSpeed, formatTime, formatWait, instantsOf, msBetween } from "./format.js";
import { isPaused } from "./view.js";

/** @import { Phrase } from "./format.js" */
/** @import { CommandMethod, Hold, Move, Preview, World } from "./messages.js" */

/** @typedef {Record<string, string>} Values The form's, by name. A box that is not ticked has none. */

/**
 * @typedef {object} Command
 * @property {CommandMethod} method
 * @property {string} title
 * @property {string[]} fields The parts of the form that it uses.
 * @property {(values: Values) => object} read
 * @property {(preview: Preview & {move: Move}, values: Values, world: World) => Phrase} describe
 */

const MOST_EVENTS_COUNTED = 1000;

/** @type {(amount: string, unitSeconds: string) => string} */
const duration = (amount, unitSeconds) => `${(Number(amount) * Number(unitSeconds)).toFixed(3)}s`;

/** @param {Values} values */
function readGoal({ period, time }) {
  if (period) return { period };
  const [hour, minute] = time.split(":").map(Number);
  return { hour, minute };
}

/** @param {Move} move */
function describeEvents({ eventsPassed }) {
  if (eventsPassed === 0) return "";
  if (eventsPassed === 1) return ", and 1 event is passed";
  return `, and ${eventsPassed}${eventsPassed >= MOST_EVENTS_COUNTED ? " or more" : ""} events are passed`;
}

/** The game days by which a move takes the world forward. */
export function daysMoved(/** @type {Move} */ { before, after }) {
  return Number(after.day) - Number(before.day) + (after.phase - before.phase);
}

/** @type {(move: Move) => string} */
function describeWay(move) {
  const { before, after } = move;
  const over = before.serverTime === after.serverTime ? "" : ` over ${formatWait(before.serverTime, after.serverTime)}`;
  const verb = daysMoved(move) < 0 ? "goes back to" : "becomes";
  return `${formatChange(before, verb, after)}${over}${describeEvents(move)}.`;
}

/** @type {(preview: {move: Move}) => Phrase} */
function describeMove({ move }) {
  const { before, after } = move;
  const date = after.date && after.date.text !== before.date?.text ? [" The date becomes ", after.date, "."] : [];
  return [capitalize(describeWay(move)), ...date];
}

/** @param {Move} move */
const describeRate = ({ after }) => (after.timeScale ? `runs at ${formatSpeed(after.timeScale)}` : "stands still");

/** @satisfies {Record<string, Command>} */
export const COMMANDS = {
  set: {
    method: "SetTimeOfDay",
    title: "Set the time",
    fields: ["goal", "transition", "end-hold"],
    read: (values) => ({ ...readGoal(values), transition: values.transition }),
    describe: describeMove,
  },
  advance: {
    method: "Advance",
    title: "Advance",
    fields: ["by", "transition", "end-hold"],
    read: ({ sign, by, byUnit, transition }) => ({ by: sign + duration(by, byUnit), transition }),
    describe: describeMove,
  },
  pause: {
    method: "Pause",
    title: "Pause",
    fields: ["end-hold"],
    read: () => ({}),
    describe: ({ move }) => [`The clock stops at ${formatGameTime(move.after)}, until someone resumes it.`],
  },
  resume: {
    method: "Resume",
    title: "Resume",
    fields: [],
    read: () => ({}),
    describe: ({ move }) => [`From ${formatGameTime(move.after)}, the clock ${describeRate(move)}.`],
  },
  speed: {
    method: "SetTimeScale",
    title: "Change the speed",
    fields: ["speed", "end-hold"],
    read: ({ speed }) => ({ timeScale: Number(speed) }),
    describe({ move }, { speed }) {
      if (move.after.timeScale > 0) return [`From ${formatGameTime(move.after)}, the clock ${describeRate(move)}.`];
      return [`The clock stays paused. Once resumed, it runs at ${formatSpeed(Number(speed))}.`];
    },
  },
  reset: {
    method: "ResetWorld",
    title: "Reset",
    fields: ["transition", "to-formula", "end-hold"],
    read: ({ transition, toFormula }) => ({ transition, toFormula: Boolean(toFormula) }),
    describe: ({ move }) => [...describeMove({ move }), ` Then the clock ${describeRate(move)}.`],
  },
  hold: {
    method: "Hold",
    title: "Hold",
    fields: ["goal", "start", "lasts", "glide", "no-rejoin"],
    read: (values) => ({
      ...readGoal(values),
      startTime: values.start && instantsOf(values.start)[Number(values.repeat ?? 0)],
      duration: duration(values.lasts, values.lastsUnit),
      transition: values.glide,
      noRejoin: Boolean(values.noRejoin),
    }),
    describe({ move, rejoin }, values, world) {
      const now = world.status.clock.serverTime;
      const start = values.start ? `At ${formatRealTime(move.before.serverTime, now)}` : "Now";
      if (isPaused(world)) return [`${start}, the hold begins only if someone has resumed the clock by then.`];
      const wayIn = `${start}, ${describeWay(move)}`;
      if (!rejoin) return [wayIn, " At the end, the clock runs on from there."];
      const wayOut = values.noRejoin ? "it runs on from there." : describeWay(rejoin);
      return [wayIn, ` The clock stands until ${formatRealTime(rejoin.before.serverTime, now)}. Then ${wayOut}`];
    },
  },
  weather: {
    method: "SetWeather",
    title: "Set the weather",
    fields: ["weather", "lasts"],
    read({ region, kind, lasts, lastsUnit }) {
      return kind ? { region, kind, duration: duration(lasts, lastsUnit) } : { region };
    },
    describe({ move }, { region, kind, lasts, lastsUnit }, world) {
      if (!kind) return ["The forecast takes over in ", region ? { text: region } : "all regions", "."];
      const name = world.regions.flatMap(({ kinds }) => kinds).find(({ name }) => name === kind) ?? { text: kind };
      const now = move.before.serverTime;
      const end = new Date(Date.parse(now) + Number(lasts) * Number(lastsUnit) * 1000).toISOString();
      const where = region ? { text: region } : "all regions that can have it";
      return [name, " in ", where, ` until ${formatRealTime(end, now)}. Then the forecast takes over.`];
    },
  },
};

/** @type {(hold: Hold) => Command} */
export const cancelHold = (hold) => ({
  method: "CancelHold",
  title: "Cancel the hold",
  fields: [],
  read: () => ({ holdId: hold.holdId }),
  describe({ move }) {
    const now = move.before.serverTime;
    if (msBetween(now, hold.startTime) > 0) {
      return [`The hold at ${formatHoldGoal(hold)} from ${formatRealTime(hold.startTime, now)} is dropped.`];
    }
    const next = daysMoved(move) === 0 ? [`The clock runs on from ${formatTime(move.after)}.`] : describeMove({ move });
    return [`The hold at ${formatHoldGoal(hold)} ends now. `, ...next];
  },
});
