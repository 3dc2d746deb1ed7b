// What the flight software prints, and how its processor keeps up.

import { make, write } from "./dom.js";
import { FeedLog } from "./feed_log.js";
import { formatCount, formatNanoseconds, formatSeconds } from "./format.js";
import { call, callError } from "./rpc.js";
import { Table } from "./table.js";

/** @import { Panel } from "./types.js" */

/** @param {{time: string, text: string, dropped: number}} line */
const describe = ({ time, text }) => ({ cells: [formatSeconds(time, 6), text] });

async function describeProcessor() {
  const { type, processor_time, stops, accesses, worst_overshoot_ns } =
    await call("emulator.status");
  return [
    `${type} at ${processor_time} s`,
    `${formatCount(stops)} stops`,
    `${formatCount(accesses)} register accesses`,
    `worst overshoot ${formatNanoseconds(worst_overshoot_ns)}`,
  ].join(" · ");
}

/** @returns {Panel} */
export function emulatorPanel() {
  const table = new Table(["Time>", "Console"]);
  const processor = make("p", { className: "note data" });
  const ifEmpty = "The flight software has printed nothing since this page was opened.";
  const log = new FeedLog({
    method: "emulator.console",
    params: () => ({}),
    table,
    describe,
    ifEmpty,
  });

  async function refresh() {
    log.draw();
    // Without an emulator, the log says so.
    write(processor, await describeProcessor().catch((error) => callError(error) && ""));
  }

  return { title: "Emulator", element: make("div", {}, processor, table.element), refresh };
}
