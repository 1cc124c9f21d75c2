// Places on the dial, in the units of its viewBox. Midnight is at the bottom, so that the hand rises and sets on the
// same sides as the sun.

/** @type {(phase: number, radius: number) => [number, number]} */
export function point(phase, radius) {
  const angle = phase * 2 * Math.PI;
  return [-Math.sin(angle) * radius, Math.cos(angle) * radius];
}

/**
 * Path data that follows an `M` or an `L`. The phases may be at most half a day apart.
 * @type {(from: number, to: number, radius: number) => string}
 */
export function arc(from, to, radius) {
  const sweep = to > from ? 1 : 0;
  return `${point(from, radius)}A${radius} ${radius} 0 0 ${sweep} ${point(to, radius)}`;
}
