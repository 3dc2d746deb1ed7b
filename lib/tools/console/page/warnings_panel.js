// The run's warnings, each counted by kind and name.

import { make } from "./dom.js";
import { formatCount } from "./format.js";
import { session } from "./session.js";
import { Table } from "./table.js";

/** @returns {import("./types.js").Panel} */
export function warningsPanel() {
  const table = new Table(["Kind", "Name", "Count>", "The first time"]);
  const refresh = () =>
    table.show(
      session.status.warnings,
      ({ kind, name, count, message }) => ({ cells: [kind, name, formatCount(count), message] }),
      "The run has raised no warning.",
    );
  return { title: "Warnings", element: make("div", {}, table.element), refresh };
}
