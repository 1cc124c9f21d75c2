// Numbers as the page writes them.

const pad = (/** @type {number} */ value) => `${value}`.padStart(2, "0");

/** @param {{hour: number, minute: number}} time */
export function formatTime({ hour, minute }) {
  return `${pad(hour)}:${pad(minute)}`;
}

/** @param {number} ms */
export function formatCountdown(ms) {
  const seconds = Math.ceil(ms / 1000);
  const hours = Math.floor(seconds / 3600);
  const minutes = Math.floor(seconds / 60) % 60;
  if (hours >= 48) return `${Math.floor(hours / 24)}d ${pad(hours % 24)}h`;
  if (hours > 0) return `${hours}h ${pad(minutes)}m`;
  return minutes > 0 ? `${minutes}m ${pad(seconds % 60)}s` : `${seconds}s`;
}

/** @param {number} timeScale */
export function formatSpeed(timeScale) {
  return timeScale === 0 ? "Paused" : `×${Number(timeScale.toPrecision(5))}`;
}
