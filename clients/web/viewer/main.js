// Joins the follower to the page.

import { moonOf } from "../render/moon.js";
import { follow } from "../shichen.js";
import { showAlmanac } from "./almanac.js";
import { showDaylightRing } from "./daylight-ring.js";
import { clearDial, showDial } from "./dial.js";
import { showEvents } from "./events.js";
import { drawWhileVisible } from "./frames.js";
import { showChanges, showNow } from "./panels.js";
import { currentChoice, refreshPickers, startPickers } from "./pickers.js";
import { showScene } from "./scene.js";
import { drawScenery } from "./scenery.js";
import { showStatus } from "./status.js";

/** @import { Clock } from "../shichen.js" */

let follower = followChoice();
let wasLost = false;
/** It tells a world that is gone from one that never was. @type {string | undefined} */
let shownWorld;

function followChoice() {
  const { world, locale } = currentChoice();
  const chosen = follow({ addresses: ["./"], world, locales: locale ? [locale] : [] });
  chosen.subscribe(onUpdate);
  return chosen;
}

function show() {
  const clock = follower.hasClock ? follower.now() : undefined;
  if (clock) shownWorld = clock.world;
  showStatus(follower.connection, clock, shownWorld);
  document.body.classList.toggle("waiting", !clock);
  if (clock) showClock(clock);
  else clearDial();
}

/** @param {Clock} clock */
function showClock(clock) {
  const daylight = follower.daylightOn(clock.day);
  const moon = moonOf(clock.cycles, follower.cycles);
  showScene(clock, daylight, moon.age);
  showDaylightRing(daylight);
  showDial(clock, follower.branchNames);
  showNow(clock);
  showAlmanac(clock, moon);
  showChanges(clock, follower);
  showEvents(clock, follower);
}

function onUpdate() {
  // A daemon that comes back may have other worlds and locales.
  const isConnected = follower.connection.state === "connected";
  if (wasLost && isConnected) refreshPickers();
  wasLost = !isConnected;
  show();
}

drawScenery();
startPickers(() => {
  follower.close();
  follower = followChoice();
  shownWorld = undefined;
  show();
});
drawWhileVisible(show);
