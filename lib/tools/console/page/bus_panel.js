// The MIL-STD-1553 monitor.

import { fieldsOf, find } from "./dom.js";
import { FeedLog } from "./feed_log.js";
import { formatSeconds, formatValue } from "./format.js";
import { Table } from "./table.js";

/** @import { BusMessage, Panel } from "./types.js" */

const BROADCAST = 31;

/** @param {number} word */
const hex = (word) => word.toString(16).toUpperCase().padStart(4, "0");

/** @param {BusMessage["commands"]} commands */
function routeOf([first, second]) {
  /** @param {typeof first} command */
  const end = ({ rt, sa, mode_code }) =>
    `${rt === BROADCAST ? "all" : `RT${rt}`} ${mode_code === undefined ? `sa${sa}` : `mode ${mode_code}`}`;
  if (second) {
    return `${end(second)} → ${end(first)}`;
  }
  return first.transmit && first.mode_code === undefined
    ? `${end(first)} → BC`
    : `BC → ${end(first)}`;
}

/**
 * @param {BusMessage} message
 * @returns {import("./table.js").Row}
 */
export function describeMessage(message) {
  const { time, bus, line, attempt = 0, commands, statuses, errors, data } = message;
  const outcome = [
    attempt > 0 ? `retry ${attempt}` : "",
    ...errors.map((error) => (error === "timeout" ? "TIME-OUT" : `ERROR ${error}`)),
    ...statuses.flatMap(({ word, flags }) => [hex(word), ...flags]),
  ];
  const values = Object.entries(message.values ?? {}).map(([name, value]) =>
    `${name} = ${formatValue(value)} ${message.units?.[name] ?? ""}`.trim(),
  );
  const isOdd = attempt > 0 || statuses.some(({ flags }) => flags.length > 0);
  return {
    cells: [
      formatSeconds(time, 6),
      `${bus} ${line}`,
      routeOf(commands),
      outcome.filter(Boolean).join(" "),
      values.length > 0 ? values.join(", ") : data.map(hex).join(" "),
    ],
    tone: errors.length > 0 ? "alarm" : isOdd ? "caution" : "",
  };
}

/** What a daemon's monitor and a run file's have in common. */
export function busParts() {
  const element = find("#bus-panel");
  const filter = find("#bus-filter", HTMLFormElement);
  const table = new Table(["Time>", "Bus", "Route", "Status", "Data"]);
  element.append(table.element);
  filter.addEventListener("submit", (event) => event.preventDefault());
  return { element, filter, table };
}

/** @returns {Panel} */
export function busPanel() {
  const { element, filter, table } = busParts();
  const hold = find("#bus-hold", HTMLInputElement);
  const log = new FeedLog({
    method: "bus.watch",
    // A bus takes few watchers, and its traffic is heavy.
    params: () => (element.hidden || document.hidden || hold.checked ? null : fieldsOf(filter)),
    table,
    describe: describeMessage,
    ifEmpty: "No message has passed since the monitor was opened.",
  });
  filter.addEventListener("input", (event) => event.target === hold || log.clear());
  return { title: "1553", element, refresh: () => (hold.checked ? undefined : log.draw()) };
}
