// The on-board computer's packets, among them its events.

import { make } from "./dom.js";
import { FeedLog } from "./feed_log.js";
import { formatSeconds, formatValue } from "./format.js";
import { Table } from "./table.js";

/** @import { Panel, Value } from "./types.js" */

/**
 * @typedef {object} Packet
 * @property {string} time
 * @property {number} service
 * @property {number} subtype
 * @property {string} name
 * @property {Record<string, Value>} fields
 * @property {number} dropped
 */

const EVENT_SERVICE = 5;
const INFORMATIVE_EVENT = 1;

/**
 * @param {Packet} packet
 * @returns {import("./table.js").Row}
 */
function describe({ time, service, subtype, name, fields }) {
  const values = Object.entries(fields).map(([key, value]) => `${key} = ${formatValue(value)}`);
  return {
    cells: [formatSeconds(time, 3), `TM(${service},${subtype})`, name, values.join(", ")],
    tone: service !== EVENT_SERVICE ? "quiet" : subtype === INFORMATIVE_EVENT ? "" : "caution",
  };
}

/** @returns {Panel} */
export function telemetryPanel() {
  const table = new Table(["Time>", "Type", "Name", "Fields"]);
  const element = make("div", {}, table.element);
  // A run takes few listeners, so it begins when the panel is first shown, and then goes on.
  let isWanted = false;
  const log = new FeedLog({
    method: "packets.subscribe",
    params() {
      isWanted ||= !element.hidden;
      return isWanted ? {} : null;
    },
    table,
    describe,
    ifEmpty: "No packet has come since this panel was opened.",
  });
  return { title: "Telemetry", element, refresh: () => log.draw() };
}
