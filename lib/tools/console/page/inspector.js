// The selected parameter in full, and what can be done to it.

import { callWithinLimits, command } from "./command.js";
import { isUnderWay, onCommand } from "./controls.js";
import { find, write } from "./dom.js";
import { prepareFault } from "./faults_panel.js";
import { formatLabelled, offerLabels } from "./labels.js";
import { togglePlot } from "./plots.js";
import { describeLimits, describeReading } from "./reading.js";
import { on, session, want } from "./session.js";

/** @import { Parameter, Value } from "./types.js" */

/** @type {Parameter | undefined} */
let inspected;

function draw() {
  find("#inspector").hidden = !inspected;
  if (!inspected) {
    return;
  }
  const { name, unit, description, direction, type, model_id, takesCommands } = inspected;
  const { value = null, raw = null } = session.readings.get(name) ?? {};
  const exact = value === null ? "" : formatLabelled(inspected, value, String(value));
  const limits = describeLimits(inspected);
  const port = [
    `${type} ${direction.toUpperCase()}${model_id && ` of ${model_id}`}`,
    limits && `limits ${limits}`,
    raw !== null && `raw ${raw}`,
  ];
  write(find("#inspector h2"), name);
  write(find("#inspector output"), `${exact} ${unit}`, describeReading(inspected).tone);
  write(find("#inspector p"), [description, ...port].filter(Boolean).join(" · "));
  write(find("#plot"), session.plotted.includes(name) ? "Remove plot" : "Plot");
  find("#inject").hidden = !takesCommands;
}

/** @param {Parameter | undefined} parameter */
export function inspect(parameter) {
  if (parameter?.name !== inspected?.name) {
    find("#inject", HTMLFormElement).reset(); // A value meant for one port must not reach another.
  }
  inspected = parameter;
  offerLabels(find("#inject-labels"), parameter);
  draw();
}

export function showInspector() {
  find("#inspector output").ariaLive = "off";
  want(() => (inspected ? [inspected.name] : []));
  on("readings", draw);
  on("plotted", draw);
  find("#plot").addEventListener("click", () => inspected && togglePlot(inspected.name));
  find("#fault").addEventListener("click", () => inspected && prepareFault(inspected.name));
  onCommand("inject", isUnderWay, (fields) => {
    const [port, name] = [inspected, inspected?.name];
    /** @param {{value: Value, time: string, at: string | null, heard: boolean}} result */
    const describe = ({ value, time, at, heard }) => {
      const unheard = heard ? "" : " No model takes it.";
      const given = port ? formatLabelled(port, value, String(value)) : value;
      return `${name} = ${given} ${at ? `is scheduled for ${at}` : `at ${time}`} s.${unheard}`;
    };
    return command("inject", { name, value: "", ...fields }, describe, callWithinLimits);
  });
}
