import js from "@eslint/js";
import typescript from "typescript-eslint";

// Names from a capture must stay text, so nothing may be parsed as markup.
const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc"];

export default typescript.config({
  files: ["src/**/*.ts"],
  extends: [js.configs.recommended, typescript.configs.recommendedTypeChecked],
  languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  rules: {
    "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
    "no-restricted-properties": ["error", ...markup.map((property) => ({ property }))],
  },
});
