// Joins the follower to the page.

import { moonOf } from "../render/moon.js";
import { follow } from "../shichen.js";
import { showAlmanac } from "./almanac.js";
import { clearDial, showDaylightRing, showDial } from "./dial.js";
import { showEvents } from "./events.js";
import { drawWhileVisible } from "./frames.js";
import { showLanguageNote } from "./language.js";
import { showChanges, showNow } from "./panels.js";
import { chosenLocale, chosenLocales, chosenWorld, startLocalePicker, startWorldPicker } from "./pickers.js";
import { showScene } from "./scene.js";
import { drawScenery } from "./scenery.js";
import { showStatus } from "./status.js";

/** @import { Clock } from "../shichen.js" */

let follower = followChoice();
/**
 * It tells a world that is gone from one that never was.
 * @type {string | undefined}
 */
let shownWorld;

function followChoice() {
  const chosen = follow({ addresses: ["./"], world: chosenWorld(), locales: chosenLocales() });
  chosen.subscribe(show);
  chosen.subscribeToConnection(show);
  return chosen;
}

function switchWorld() {
  follower.close();
  follower = followChoice();
  shownWorld = undefined;
}

function switchLocale() {
  follower.setLocales(chosenLocales());
}

function show() {
  const clock = follower.hasClock ? follower.now() : undefined;
  if (clock) shownWorld = clock.world;
  showStatus(follower.connection, clock, shownWorld);
  showLanguageNote(chosenLocale(), clock, follower.connection);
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

drawScenery();
startWorldPicker(switchWorld);
startLocalePicker(switchLocale);
drawWhileVisible(show);
