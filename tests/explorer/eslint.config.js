import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-var": "error",
      "no-shadow": "error",
      curly: ["error", "multi-line"],
    },
  },
  {
    // The page joins these into one script. Each names what it takes from the others in a `global`
    // comment, and what it offers them in an `exported` one.
    files: ["src/explorer/**/*.js"],
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "A run's text must stay text.",
        })),
      ],
    },
  },
  {
    files: ["tests/explorer/*.js", "benches/*.mjs"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
