// The latest items of a feed as a table, the newest first.

import { Feed } from "./feed.js";
import { asSentence, formatCount } from "./format.js";
import { on } from "./session.js";
import { MAX_ROWS } from "./table.js";

/** @import { Row, Table } from "./table.js" */

/** @template {{dropped?: number}} Item */
export class FeedLog {
  /** @type {{key: number, item?: Item, missed?: number}[]} */
  #entries = [];
  #count = 0;
  #plan;
  #feed;

  /**
   * @param {object} plan
   * @param {string} plan.method
   * @param {() => object | null} plan.params Null while it is not wanted.
   * @param {Table} plan.table
   * @param {(item: Item) => Row} plan.describe
   * @param {string} plan.ifEmpty
   */
  constructor(plan) {
    this.#plan = plan;
    this.#feed = new Feed({
      ...plan,
      room: MAX_ROWS,
      receive: (/** @type {Item[]} */ items, missed) => this.#receive(items, missed),
    });
    on("run", () => this.clear());
  }

  clear() {
    this.#entries = [];
    this.draw();
  }

  draw() {
    const { table, describe, ifEmpty } = this.#plan;
    table.show(
      this.#entries,
      ({ key, item, missed = 0 }) =>
        item
          ? { key, ...describe(item) }
          : { key, cells: [`${formatCount(missed)} missed`], tone: "quiet" },
      this.#feed.problem ? asSentence(this.#feed.problem) : ifEmpty,
    );
  }

  /**
   * @param {Item[]} items
   * @param {number} missed Before the first.
   */
  #receive(items, missed) {
    items.forEach((item, index) => {
      const before = (item.dropped ?? 0) + (index === 0 ? missed : 0);
      if (before > 0) {
        this.#entries.unshift({ key: ++this.#count, missed: before });
      }
      this.#entries.unshift({ key: ++this.#count, item });
    });
    this.#entries.splice(MAX_ROWS);
  }
}
