// What a follower knows of the page that it runs in. In Node there is none.

/** @type {Location | undefined} */
export const pageLocation = globalThis.location;
