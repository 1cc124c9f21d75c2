// The source of shichen.js, which the daemon serves: the follower, and the element with that daemon as its default.

import { defineClockElement } from "./clock-element.js";

export { follow } from "../follower/index.js";

defineClockElement(new URL(".", import.meta.url).href);
