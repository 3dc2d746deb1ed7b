// The panels below the plots, one at a time. Only the one on show asks the daemon for anything.

import { dispatchKey, find, make } from "./dom.js";
import { callError } from "./rpc.js";
import { on, session } from "./session.js";
import { recall, remember } from "./view_state.js";

/** @import { Panel } from "./types.js" */

const REFRESH_MS = 500;

/** @type {{panel: Panel, tab: HTMLElement}[]} */
const entries = [];
let shown = 0;
let refreshedAt = -Infinity;

async function refresh() {
  if (session.trouble || document.hidden) {
    return;
  }
  refreshedAt = Infinity; // None other begins meanwhile.
  try {
    await entries[shown].panel.refresh?.();
  } catch (error) {
    callError(error); // The banner says why.
  } finally {
    refreshedAt = performance.now();
  }
}

/** @param {number} index */
function show(index) {
  shown = index;
  entries.forEach(({ panel, tab }, each) => {
    panel.element.hidden = each !== index;
    tab.ariaSelected = String(each === index);
    tab.tabIndex = each === index ? 0 : -1;
  });
  refresh();
}

/** @param {number} index */
function choose(index) {
  remember("tab", [entries[index].panel.title]);
  show(index);
}

/** @param {number} index */
export function goToTab(index) {
  if (entries[index]) {
    choose(index);
    entries[index].tab.focus();
  }
}

/** @param {HTMLElement} element */
export function showPanel(element) {
  choose(entries.findIndex(({ panel }) => panel.element === element));
}

/**
 * Leaves alone the tabs that stay in their place, which keeps the focus.
 * @param {Panel[]} panels
 */
function arrange(panels) {
  const changed = entries.findIndex(({ panel }, index) => panel !== panels[index]);
  for (const { panel, tab } of changed < 0 ? [] : entries.splice(changed)) {
    panel.element.remove();
    tab.remove();
  }
  for (const panel of panels.slice(entries.length)) {
    const onclick = () => showPanel(panel.element);
    const tab = make("button", { role: "tab", onclick }, panel.title);
    Object.assign(panel.element, { role: "tabpanel", ariaLabel: panel.title, tabIndex: 0 });
    find("#tabs").append(tab);
    find("#details").append(panel.element);
    entries.push({ panel, tab });
  }
  const recalled = panels.findIndex(({ title }) => title === recall("tab")[0]);
  show(Math.max(0, recalled));
}

/**
 * @param {Panel[]} panels
 * @param {() => Panel[]} ofRun Those that follow them, which depend on the run.
 */
export function showTabs(panels, ofRun) {
  find("#tabs").addEventListener("keydown", (event) =>
    dispatchKey(event, {
      ArrowLeft: () => goToTab((shown + entries.length - 1) % entries.length),
      ArrowRight: () => goToTab((shown + 1) % entries.length),
    }),
  );
  on("status", () => performance.now() - refreshedAt >= REFRESH_MS && refresh());
  on("run", () => arrange([...panels, ...ofRun()]));
  arrange(panels);
}
