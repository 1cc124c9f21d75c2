// Where a daemon is.

/** @typedef {{name: string, url: URL}} Address `name` is as the user wrote it. */

/** @param {string} name */
export function parseAddress(name) {
  const refusal = new TypeError(`the address is "${name}": want HOST:PORT, or an http:// or https:// URL`);
  let url;
  try {
    url = new URL(name.includes("://") ? name : `http://${name}`);
  } catch {
    throw refusal;
  }
  if (!["http:", "https:"].includes(url.protocol)) throw refusal;
  // Routes are relative to it, so that it may have a proxy's prefix.
  if (!url.pathname.endsWith("/")) url.pathname += "/";
  return { name, url };
}
