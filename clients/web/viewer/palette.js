// The landscape's colours at each DN factor. Dawn passes through rose on its way, and dusk through amber.

const PARTS = ["zenith", "haze", "glow", "far", "near", "water"];

const DAY = ["#2468b4", "#74b6e6", "#e2f1f1", "#6b9fba", "#1f5a62", "#0d3347"];
const NIGHT = ["#050919", "#0e1a3c", "#27406e", "#1c2f58", "#091229", "#070d20"];

/** Evenly spaced from DN factor 0 to 1. */
const DAWN = [
  DAY,
  ["#3563a8", "#a3b4dc", "#ffe3c0", "#8c95bd", "#33506e", "#152c48"],
  ["#2c3b7e", "#b787b4", "#ffc29c", "#80699f", "#2f3060", "#171c3e"],
  ["#141c4c", "#4d4585", "#d3838f", "#463f78", "#191b42", "#0e122e"],
  NIGHT,
];
const DUSK = [
  DAY,
  ["#33589a", "#c2a6ac", "#ffd48e", "#96819c", "#3c4260", "#182640"],
  ["#2a2a68", "#b85c7c", "#ffa455", "#7d4470", "#2e1c42", "#1a1430"],
  ["#121440", "#4f2f6b", "#c9595a", "#422a5c", "#181232", "#0f0d26"],
  NIGHT,
];

/**
 * CSS colours, as custom properties.
 * @param {number} dnFactor
 * @param {boolean} isBeforeDusk
 */
export function paletteAt(dnFactor, isBeforeDusk) {
  const stops = isBeforeDusk ? DAWN : DUSK;
  const position = dnFactor * (stops.length - 1);
  const from = stops[Math.floor(position)];
  const to = stops[Math.ceil(position)];
  const share = Math.round((position % 1) * 100);
  const mix = (/** @type {number} */ i) => `color-mix(in oklab, ${from[i]}, ${to[i]} ${share}%)`;
  return Object.fromEntries(PARTS.map((part, i) => [`--${part}`, mix(i)]));
}
