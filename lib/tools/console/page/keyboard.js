// Keys that work anywhere outside a field. One table drives both them and their help.

import { dispatchKey, find, make } from "./dom.js";
import { isRunning, session } from "./session.js";
import { goToTab } from "./tabs.js";

/** @param {string} selector */
function focus(selector) {
  const element = find(selector);
  element.focus();
  if (element instanceof HTMLInputElement) {
    element.select();
  }
}

function goToControls() {
  focus(!session.about.live ? "#cursor input" : isRunning() ? "#pause" : "#start");
}

const openHelp = () => find("#help", HTMLDialogElement).showModal();

/** @type {[keys: string, help: string, action?: () => void][]} */
const KEYS = [
  ["/", "Search the parameters", () => focus("#search")],
  ["↑ ↓ Enter", "Choose one; plot it, or remove its plot"],
  ["Esc", "Leave a field, for the parameters"],
  ["i", "Inject into the chosen parameter", () => focus("#inject input")],
  ["f", "Prepare a fault on it", () => find("#fault").offsetParent && find("#fault").click()],
  ["r", "Go to the run's controls", goToControls],
  ["p", "Go to the plots", () => focus("#charts")],
  ["+ - ← → 0", "There: zoom, pan, and show all"],
  ["1 to 9", "Open a panel"],
  ["t", "Light or dark", () => find("#theme").click()],
  ["?", "Show these keys", openHelp],
];

export function listenToKeys() {
  find("#help dl").append(
    ...KEYS.flatMap(([keys, help]) => [make("dt", {}, keys), make("dd", {}, help)]),
  );
  find("#keys").addEventListener("click", openHelp);
  const actions = Object.fromEntries([
    ...KEYS.map(([key, , action]) => [key, action]),
    ...Array.from({ length: 9 }, (_, index) => [index + 1, () => goToTab(index)]),
  ]);
  addEventListener("keydown", (event) => {
    if (!document.querySelector("dialog[open]")) {
      const field = "input:not([type=checkbox], [type=range]), select";
      const isTyping = document.activeElement?.matches(field);
      dispatchKey(event, { Escape: () => focus("#list"), ...(isTyping ? {} : actions) });
    }
  });
}
