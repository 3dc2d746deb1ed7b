// The panels of a run file.

import { goTo } from "./cursor.js";
import { make } from "./dom.js";
import { asSentence, formatCount } from "./format.js";
import { call, callError } from "./rpc.js";
import { session } from "./session.js";
import { MAX_ROWS, Table } from "./table.js";

/** @import { Row } from "./table.js" */
/** @import { Panel } from "./types.js" */

/**
 * Keeps a table filled with what a method lists about the cursor.
 * @template Item
 * @param {Table} table
 * @param {string} method
 * @param {(item: Item) => Row} describe
 * @param {string} ifEmpty
 * @param {() => object} [filter]
 */
export function followCursor(table, method, describe, ifEmpty, filter = () => ({})) {
  let shown = "";
  return async () => {
    const params = { at: session.cursor?.toFixed(9), count: MAX_ROWS, ...filter() };
    if (session.cursor !== null && JSON.stringify(params) !== shown) {
      shown = JSON.stringify(params);
      try {
        table.show(await call(method, params), describe, ifEmpty);
      } catch (error) {
        table.show([], describe, asSentence(callError(error).message));
      }
    }
  };
}

/**
 * @param {string} title
 * @param {string} method
 * @param {string} ifEmpty
 * @returns {Panel}
 */
function logPanel(title, method, ifEmpty) {
  const table = new Table(["Time>", "", "From", "What"]);
  /**
   * @param {{index: number, time: string, source: string, text: string}} entry
   * @returns {Row}
   */
  const describe = ({ index, time, source, text }) => ({
    key: index,
    cells: [time, { label: "Go to", act: () => goTo(Number(time)) }, source, text],
  });
  const refresh = followCursor(table, method, describe, ifEmpty);
  return { title, element: make("div", {}, table.element), refresh };
}

export const inputsPanel = () => logPanel("Inputs", "inputs", "Nobody gave a command.");
export const eventsPanel = () => logPanel("Log", "events", "Nothing was logged.");

/** @returns {Panel} */
export function gapsPanel() {
  const table = new Table(["From>", "To>", "Records>", "Stream", "Cause"]);
  const refresh = () =>
    table.show(
      session.status.gaps ?? [],
      ({ from, to, count, stream, cause }) => ({
        cells: [from, to, formatCount(count), stream, cause],
      }),
      "Nothing is missing from the file.",
    );
  return { title: "Gaps", element: make("div", {}, table.element), refresh };
}
