import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["**/target/"] },
  js.configs.recommended,
  { rules: { "no-unused-vars": ["error", { ignoreRestSiblings: true }] } },
  {
    files: [
      "tests/interop/parity/bin/parity-http",
      "tests/interop/parity/bin/parity-stdio",
    ],
    languageOptions: { sourceType: "module" },
  },
  {
    ignores: ["cli/web/assets/**"],
    languageOptions: { globals: globals.node },
  },
  // The browser suite has functions that run in the page.
  {
    files: ["cli/web/assets/**/*.js", "tests/interop/browser/*.mjs"],
    languageOptions: { globals: globals.browser },
  },
  ...typescript.configs.recommended.map((config) => ({
    ...config,
    files: ["**/*.ts"],
  })),
];
