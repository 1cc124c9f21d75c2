// Defines <shichen-clock>. index.d.ts documents it.

import { defineClockElement } from "./clock-element.js";

defineClockElement();
