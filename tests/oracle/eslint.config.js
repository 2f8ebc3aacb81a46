// Run from the repository's root, so that it covers the scripts of both pages too.

import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["src/**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["src/ui/report/**/*.js"], languageOptions: { sourceType: "script" } },
  { files: [".github/**/*.cjs"], languageOptions: { globals: globals.node } },
  // Functions that are handed to the browser use its globals.
  { files: ["tests/**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
