// Light or dark: the system's choice, unless the operator makes another.

import { find, make } from "./dom.js";
import { recall, remember } from "./view_state.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;

/** @type {Map<string, string>} */
const colours = new Map();
/** @type {(() => void)[]} */
const listeners = [() => colours.clear()];

/**
 * One of theme.css, in a form that a canvas takes.
 * @param {string} name
 */
export function colourOf(name) {
  if (!colours.has(name)) {
    const probe = document.body.appendChild(make("span"));
    probe.style.color = `var(--${name})`;
    colours.set(name, getComputedStyle(probe).color);
    probe.remove();
  }
  return colours.get(name) ?? "";
}

/** @param {() => void} listener */
export function onThemeChange(listener) {
  listeners.push(listener);
}

export function showTheme() {
  const notify = () => listeners.forEach((listener) => listener());
  root.style.colorScheme = recall("theme")[0] ?? "";
  systemIsDark.addEventListener("change", notify);
  find("#theme").addEventListener("click", () => {
    const isDark = root.style.colorScheme
      ? root.style.colorScheme === "dark"
      : systemIsDark.matches;
    root.style.colorScheme = isDark ? "light" : "dark";
    remember("theme", [root.style.colorScheme]);
    notify();
  });
}
