// A game's clock for every frame, in browsers and in Node. Nothing in this folder touches the DOM.

export { follow } from "./follower.js";

/** @typedef {import("./clock.js").Clock} Clock */
/** @typedef {import("./clock.js").CycleState} CycleState */
/** @typedef {import("./clock.js").GameDate} GameDate */
/** @typedef {import("./clock.js").Named} Named */
/** @typedef {import("./occurrence.js").Occurrence} Occurrence */
/** @typedef {import("./session.js").Connection} Connection */
/** @typedef {import("./follower.js").Follower} Follower */
