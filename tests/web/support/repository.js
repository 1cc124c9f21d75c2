// Files of this repository that tests read.

import { readFileSync } from "node:fs";

/** `path` is from the repository's root. */
export const readRepositoryFile = (path) => readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8");
