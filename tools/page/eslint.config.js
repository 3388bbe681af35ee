import js from "@eslint/js";
import globals from "globals";

// Names from a scenario are text, so nothing may turn a string into markup.
const MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML", "createContextualFragment"];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-eval": "error",
      "no-restricted-properties": ["error", ...MARKUP.map((property) => ({ property }))],
    },
  },
  { files: ["test/**"], languageOptions: { globals: globals.node } },
];
