// Joins the follower to the page.

import { showDial } from "./dial.js";
import { Follower } from "./follower.js";
import { showChanges, showConnection, showNow } from "./panels.js";
import { currentChoice, refreshPickers, startPickers } from "./pickers.js";
import { showScene } from "./scene.js";
import { drawScenery } from "./scenery.js";

const CALM_FRAME_MS = 1000;
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

let follower = new Follower(currentChoice(), onUpdate);
let wasLost = false;

function show() {
  showConnection(follower);
  const reading = follower.read();
  document.body.classList.toggle("waiting", !reading);
  if (!reading) return;
  showScene(reading);
  showDial(reading);
  showNow(reading);
  showChanges(reading);
}

function onUpdate() {
  // A daemon that comes back may have other worlds and locales.
  if (wasLost && follower.connection === "live") refreshPickers();
  wasLost = follower.connection === "reconnecting";
  show();
}

function animate() {
  if (reducedMotion.matches) setTimeout(animate, CALM_FRAME_MS);
  else requestAnimationFrame(animate);
  show();
}

drawScenery();
startPickers(() => {
  follower.stop();
  follower = new Follower(currentChoice(), onUpdate);
  show();
});
animate();
