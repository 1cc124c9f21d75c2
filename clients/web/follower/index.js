// A game's clock for every frame, in browsers and in Node. index.d.ts documents it.

export { follow } from "./follower.js";
