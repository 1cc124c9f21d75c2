// Where a daemon is.

import { pageLocation } from "./page.js";

/** @typedef {{name: string, url: URL}} Address `name` is as the user wrote it. */

/** @param {string | URL} address */
export function parseAddress(address) {
  const name = String(address);
  const refusal = new TypeError(`the address is "${name}": want HOST:PORT, or an http:// or https:// URL`);
  let url;
  try {
    const isPath = name.startsWith("/") || name.startsWith(".");
    url = new URL(isPath || name.includes("://") ? name : `http://${name}`, pageLocation?.href);
  } catch {
    throw refusal;
  }
  if (!["http:", "https:"].includes(url.protocol)) throw refusal;
  // Routes are relative to it, so that it may have a proxy's prefix.
  if (!url.pathname.endsWith("/")) url.pathname += "/";
  return { name, url };
}
