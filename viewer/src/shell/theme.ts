// Light or dark: as the system is, until the user chooses.

import { isDark } from "../base/colours";

const system = matchMedia("(prefers-color-scheme: dark)");

function apply(dark: boolean): void {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
}

/** Returns a function that switches to the other theme. */
export function startTheme(changed: () => void): () => void {
  const chosen = localStorage.getItem("theme");
  apply(chosen ? chosen === "dark" : system.matches);
  system.addEventListener("change", () => {
    if (!localStorage.getItem("theme")) apply(system.matches);
    changed();
  });
  return () => {
    apply(!isDark());
    localStorage.setItem("theme", isDark() ? "dark" : "light");
    changed();
  };
}
