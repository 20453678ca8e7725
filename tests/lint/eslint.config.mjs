import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["**/target/"] },
  js.configs.recommended,
  { rules: { "no-unused-vars": ["error", { ignoreRestSiblings: true }] } },

  // These scripts have no extension, so ESLint would skip them.
  {
    files: [
      "tests/interop/parity/bin/parity-http",
      "tests/interop/parity/bin/parity-stdio",
    ],
    languageOptions: { sourceType: "module" },
  },

  // Everything but the pages' own scripts runs in Node.
  {
    ignores: ["cli/web/assets/**"],
    languageOptions: { globals: globals.node },
  },

  // The browser suite has functions that run in the page too.
  {
    files: ["cli/web/assets/**/*.js", "tests/interop/browser/*.mjs"],
    languageOptions: { globals: globals.browser },
  },

  ...typescript.configs.recommended.map((config) => ({
    ...config,
    files: ["**/*.ts"],
  })),
];
