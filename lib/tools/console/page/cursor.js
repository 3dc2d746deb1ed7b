// The time that is looked at in a run file. The values and the lists follow it.

import { tell } from "./command.js";
import { find, onSubmit } from "./dom.js";
import { decimalsOf, parseTime } from "./format.js";
import { on, session } from "./session.js";

const field = find("#cursor [name=time]", HTMLInputElement);
const slider = find("#cursor [type=range]", HTMLInputElement);

/** @param {number} tick It is kept within the run. */
function goToTick(tick) {
  const { dt = "1", start_time = "0", ticks } = session.status;
  const last = Math.max(0, ticks - 1);
  const within = Math.max(0, Math.min(tick, last));
  const decimals = Math.max(decimalsOf(dt), decimalsOf(start_time));
  field.value = (Number(start_time) + within * Number(dt)).toFixed(decimals);
  slider.max = String(last);
  slider.value = String(within);
  slider.ariaValueText = `${field.value} s`;
  session.cursor = Number(field.value);
}

/** @param {number} time The cursor goes to the tick at or before it. */
export function goTo(time) {
  const { dt, start_time } = session.status;
  goToTick(Math.floor((time - Number(start_time)) / Number(dt) + 1e-6));
}

export function showCursor() {
  on("run", () => goToTick(Infinity));
  slider.addEventListener("input", () => goToTick(slider.valueAsNumber));
  onSubmit(find("#cursor form", HTMLFormElement), ({ time = "" }) => {
    const seconds = parseTime(time);
    if (Number.isNaN(seconds)) {
      tell(`"${time}" is no time. Give seconds, or a unit as in 20min.`, "alarm");
    } else {
      tell("");
      goTo(seconds);
    }
  });
}
