import js from "@eslint/js";
import typescript from "typescript-eslint";

// Names from a capture must stay text, so nothing may be parsed as markup.
const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc"];

// A folder imports only from those in earlier rows.
const layers = [["api"], ["base"], ["timeline", "calls", "stacks"], ["shell"]];
const layering = layers.flatMap((row, level) =>
  row.map((folder) => {
    const later = layers
      .slice(level)
      .flat()
      .filter((other) => other !== folder);
    const regex = `^(\\.\\./)+(${[...later, "viewer"].join("|")})\\b`;
    const message = `${folder}/ may not import from there`;
    return {
      files: [`src/${folder}/**/*.ts`],
      rules: { "no-restricted-imports": ["error", { patterns: [{ regex, message }] }] },
    };
  }),
);

export default typescript.config(...layering, {
  files: ["src/**/*.ts"],
  extends: [js.configs.recommended, typescript.configs.recommendedTypeChecked],
  languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  rules: {
    "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
    "no-restricted-properties": ["error", ...markup.map((property) => ({ property }))],
  },
});
