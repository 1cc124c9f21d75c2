// What a follower knows of the page that it runs in. In Node there is none.

/** @type {Location | undefined} */
export const pageLocation = globalThis.location;

export const isPageHidden = () => globalThis.document?.visibilityState === "hidden";

/**
 * Calls `listener` each time that the page is hidden or shown, until the signal.
 * @type {(listener: () => void, signal: AbortSignal) => void}
 */
export function onVisibilityChange(listener, signal) {
  globalThis.document?.addEventListener("visibilitychange", listener, { signal });
}
