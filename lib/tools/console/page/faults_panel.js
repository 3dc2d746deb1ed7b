// Beginning, listing and clearing faults.

import { callWithinLimits, command } from "./command.js";
import { isUnderWay, onCommand } from "./controls.js";
import { find, make } from "./dom.js";
import { offerLabels } from "./labels.js";
import { call, callError } from "./rpc.js";
import { on, session } from "./session.js";
import { Table } from "./table.js";
import { showPanel } from "./tabs.js";

/** @import { Computer, Fault, Panel } from "./types.js" */

const MAX_SUGGESTIONS = 40;

const element = find("#faults-panel");
const target = find("#new-fault [name=target]", HTMLInputElement);
const kind = find("#new-fault [name=kind]", HTMLSelectElement);

/** @param {string} name */
export function prepareFault(name) {
  showPanel(element);
  target.value = name;
  kind.focus();
}

/** A terminal is known by its parameter BUS.rtN.healthy. */
async function suggestTargets() {
  /** @type {Computer[]} */
  const computers = await call("emulator.list").catch((error) => callError(error) && []);
  const names = [...session.parameters.keys()];
  const terminals = names.flatMap((name) => /^.+\.rt\d+(?=\.healthy$)/.exec(name) ?? []);
  const all = [...computers.map(({ id }) => id), ...terminals, ...names];
  const fitting = all.filter((name) => name.includes(target.value));
  const options = fitting.slice(0, MAX_SUGGESTIONS).map((value) => make("option", { value }));
  find("#targets").replaceChildren(...options);
}

/**
 * @param {Fault} fault
 * @returns {import("./table.js").Row}
 */
function describe({ id, target, kind, line, value, at, until, active }) {
  const act = () =>
    command("faults.clear", { id }, ({ time }) => `Cleared fault ${id} at ${time} s.`);
  const effect = [kind, value, line && `on line ${line}`].filter(Boolean).join(" ");
  const state = active ? "in force" : "to come";
  const clear = session.about.read_only ? "" : { label: "Clear", act };
  return {
    key: id,
    cells: [String(id), target, effect, `${at} s`, until ? `${until} s` : "—", state, clear],
    tone: active ? "caution" : "",
  };
}

/** @returns {Panel} */
export function faultsPanel() {
  const table = new Table(["Id>", "Target", "Fault", "From>", "Until>", "State", ""]);
  element.append(table.element);
  on("readings", () => table.show(session.faults, describe, "No fault is in force or to come."));
  on("run", () => table.show([], describe));
  target.addEventListener("input", suggestTargets);
  target.addEventListener("focus", suggestTargets);
  find("#new-fault [name=value]").addEventListener("focus", () => {
    const port = kind.value === "stuck" ? session.parameters.get(target.value.trim()) : undefined;
    offerLabels(find("#fault-labels"), port);
  });
  onCommand("new-fault", isUnderWay, (fields) =>
    command(
      "faults.inject",
      fields,
      ({ id, at }) => `Fault ${id} begins at ${at} s.`,
      callWithinLimits,
    ),
  );
  return { title: "Faults", element };
}
