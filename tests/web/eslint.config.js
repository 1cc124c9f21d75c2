// Paths are relative to the repository's root, where `npm run lint` runs ESLint so that it reaches clients/web.

import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["clients/web/shichen.js", "tests/web/connect-web/gen/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error" } },
  // The follower may use only what browsers and Node both have, so no DOM.
  { files: ["clients/web/follower/**"], languageOptions: { globals: globals["shared-node-browser"] } },
  { files: ["clients/web/{console,element,render,viewer,widget}/**"], languageOptions: { globals: globals.browser } },
  { files: ["examples/react/*.jsx"], languageOptions: { parserOptions: { ecmaFeatures: { jsx: true } } } },
  // Tests hold functions that run in the page, so they see the browser's globals too.
  { files: ["tests/web/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
