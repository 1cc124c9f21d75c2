// Joins the follower to the page.

import { moonOf } from "../render/moon.js";
import { follow } from "../shichen.js";
import { showAlmanac } from "./almanac.js";
import { showDaylightRing } from "./daylight-ring.js";
import { showDial } from "./dial.js";
import { showEvents } from "./events.js";
import { showChanges, showConnection, showNow } from "./panels.js";
import { currentChoice, refreshPickers, startPickers } from "./pickers.js";
import { showScene } from "./scene.js";
import { drawScenery } from "./scenery.js";

const REDUCED_MOTION_FRAME_MS = 1000;
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

let follower = followChoice();
let wasLost = false;

function followChoice() {
  const { world, locale } = currentChoice();
  const chosen = follow({ addresses: [new URL(".", location.href).href], world, locales: locale ? [locale] : [] });
  chosen.subscribe(onUpdate);
  return chosen;
}

function show() {
  showConnection(follower.connection);
  const clock = follower.now();
  const hasContact = clock.revision !== "";
  document.body.classList.toggle("waiting", !hasContact);
  if (!hasContact) return;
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

function animate() {
  if (reducedMotion.matches) setTimeout(animate, REDUCED_MOTION_FRAME_MS);
  else requestAnimationFrame(animate);
  show();
}

drawScenery();
startPickers(() => {
  follower.close();
  follower = followChoice();
  show();
});
animate();
