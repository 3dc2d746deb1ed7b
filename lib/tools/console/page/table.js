// A panel's table. It is changed in place, so the focus and a selection outlive a refresh.

import { make, write } from "./dom.js";
import { formatCount } from "./format.js";

/** @import { Tone } from "./types.js" */

/** @typedef {{label: string, act: () => unknown}} Button */

/**
 * @typedef {object} Row
 * @property {(string | Button)[]} cells A button stays the same for one key.
 * @property {unknown} [key] Its place in the list, by default.
 * @property {Tone} [tone]
 */

export const MAX_ROWS = 200;

export class Table {
  #body = make("tbody");
  #note = make("p", { className: "note" });
  #table;
  #classes;
  /** @type {Map<unknown, HTMLTableRowElement>} */
  #rows = new Map();

  /**
   * @param {string[]} columns One that ends in ">" is aligned to the right.
   * @param {string} [caption]
   */
  constructor(columns, caption = "") {
    this.#classes = columns.map((title) => (title.endsWith(">") ? "number" : ""));
    const heads = columns.map((title, index) =>
      make("th", { className: this.#classes[index] }, title.replace(/>$/, "")),
    );
    const head = make("thead", {}, make("tr", {}, ...heads));
    this.#table = make("table", { hidden: true }, head, this.#body);
    if (caption) {
      this.#table.createCaption().append(caption);
    }
    this.element = make("div", { className: "data" }, this.#table, this.#note);
  }

  /**
   * @template Item
   * @param {Item[]} items
   * @param {(item: Item) => Row} describe
   * @param {string} [ifEmpty]
   */
  show(items, describe, ifEmpty = "") {
    const rows = items.slice(0, MAX_ROWS).map(describe);
    const before = this.#rows;
    this.#rows = new Map();
    rows.forEach((row, index) => {
      const key = row.key ?? index;
      this.#rows.set(key, before.get(key) ?? this.#makeRow(row));
      before.delete(key);
    });
    before.forEach((element) => this.#remove(element));
    [...this.#rows.values()].forEach((element, index) => {
      const { cells, tone } = rows[index];
      cells.forEach(
        (cell, place) => typeof cell === "string" && write(element.cells[place], cell, tone),
      );
      if (this.#body.rows[index] !== element) {
        this.#body.insertBefore(element, this.#body.rows[index] ?? null);
      }
    });
    this.#table.hidden = rows.length === 0;
    const more = items.length - rows.length;
    write(this.#note, more > 0 ? `And ${formatCount(more)} more.` : rows.length > 0 ? "" : ifEmpty);
  }

  /** @param {Row} row */
  #makeRow({ cells }) {
    const row = make("tr", {}, ...this.#classes.map((className) => make("td", { className })));
    cells.forEach((cell, place) => {
      if (typeof cell !== "string") {
        row.cells[place].append(make("button", { onclick: cell.act }, cell.label));
      }
    });
    return row;
  }

  /** @param {HTMLElement} row */
  #remove(row) {
    if (row.contains(document.activeElement)) {
      /** @type {HTMLElement | null} */ (row.closest("[tabindex]"))?.focus();
    }
    row.remove();
  }
}
