import { recall, remember } from "../session/storage.js";

export const THEMES = ["system", "light", "dark"] as const;
export type Theme = (typeof THEMES)[number];

export const storedTheme = (): Theme => THEMES.find((theme) => theme === recall("theme")) ?? "system";

export function applyTheme(theme: Theme): void {
  document.documentElement.dataset.theme = theme;
  remember("theme", theme === "system" ? null : theme);
}
