import js from "@eslint/js";
import globals from "globals";

const inBrowser = ["lib/tools/console/**", "lib/tools/campaign/report/**"];

export default [
  { ignores: ["build/", "build-*/"] },
  js.configs.recommended,
  {
    // What Node.js 18 understands.
    languageOptions: { ecmaVersion: 2023, sourceType: "module" },
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { ignores: inBrowser, languageOptions: { globals: globals.nodeBuiltin } },
  {
    files: inBrowser.map((folder) => `${folder}/*.{js,mjs}`),
    languageOptions: { globals: { ...globals.browser, Dygraph: "readonly" } },
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names and messages must stay text: use textContent or append().",
        })),
      ],
    },
  },
];
