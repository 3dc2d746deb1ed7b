// The pending events, with their Remain Time.

import { make } from "./dom.js";
import { asSentence, decimalsOf, formatSeconds } from "./format.js";
import { call, callError } from "./rpc.js";
import { MAX_ROWS, Table } from "./table.js";

/** @import { Panel } from "./types.js" */

/** @typedef {{id: number, service: string, cycle: string, remain: string}} PendingEvent */

/** @returns {Panel} */
export function schedulePanel() {
  const table = new Table(["Id>", "Remain Time>", "Cycle>", "Service"]);

  async function refresh() {
    /** @type {PendingEvent[]} */
    let events = [];
    let note = "No event is pending, other than the tick.";
    try {
      events = await call("events.list");
    } catch (error) {
      note = asSentence(callError(error).message);
    }
    const decimals = Math.max(3, ...events.slice(0, MAX_ROWS).map((e) => decimalsOf(e.remain)));
    /** @param {PendingEvent} event */
    const describe = ({ id, service, cycle, remain }) => ({
      cells: [
        String(id),
        `${formatSeconds(remain, decimals)} s`,
        Number(cycle) > 0 ? `${cycle} s` : "once",
        service,
      ],
    });
    table.show(events, describe, note);
  }

  return { title: "Schedule", element: make("div", {}, table.element), refresh };
}
