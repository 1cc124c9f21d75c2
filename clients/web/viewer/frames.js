// Redraws the page while it can be seen. A hidden tab has no timer and no animation frame.

const REDUCED_MOTION_FRAME_MS = 1000;
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

/** @param {() => void} draw */
export function drawWhileVisible(draw) {
  let timer = 0;
  let animationFrame = 0;

  function drawFrame() {
    if (document.hidden) return;
    if (reducedMotion.matches) timer = setTimeout(drawFrame, REDUCED_MOTION_FRAME_MS);
    else animationFrame = requestAnimationFrame(drawFrame);
    draw();
  }

  document.addEventListener("visibilitychange", () => {
    clearTimeout(timer);
    cancelAnimationFrame(animationFrame);
    drawFrame();
  });
  drawFrame();
}
