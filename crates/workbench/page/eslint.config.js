import js from "@eslint/js";
import globals from "globals";

// These would read text as markup.
const forbidden = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }));

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { "no-restricted-properties": ["error", ...forbidden] },
  },
];
