// Subscriptions. The server holds them and keeps their news until the page asks, because a browser
// has only six connections to a server for all its tabs, too few to leave any open.

import { call, callError } from "./rpc.js";

const RETRY_MS = 3000;

/** @type {Feed<any>[]} */
const feeds = [];

/** @template Item */
export class Feed {
  /** @type {string | null} The server's name for it, while it is open. */
  id = null;
  /** Why it could not be opened. */
  problem = "";
  #asked = "null";
  #askedAt = 0;

  /**
   * @param {object} plan
   * @param {string} plan.method
   * @param {() => object | null} plan.params Null while it is not wanted.
   * @param {number} plan.room The most items that are of use at once.
   * @param {(items: Item[], missed: number) => void} plan.receive
   */
  constructor(plan) {
    this.plan = plan;
    feeds.push(this);
  }

  /** Subscribes anew if the wish has changed. The old one ends last, so nothing falls between. */
  async adjust() {
    const params = this.plan.params();
    const asked = JSON.stringify(params);
    const isDue = params && !this.id && performance.now() - this.#askedAt > RETRY_MS;
    if (asked === this.#asked && !isDue) {
      return;
    }
    [this.#asked, this.#askedAt] = [asked, performance.now()];
    let id = null;
    try {
      id = params && (await call(this.plan.method, params)).feed;
      this.problem = "";
    } catch (error) {
      this.problem = callError(error).message;
    }
    try {
      await take([this]);
    } finally {
      this.#close();
      this.id = id;
    }
  }

  /** The next adjustment begins afresh. */
  forget() {
    this.#close();
    this.#asked = "null";
  }

  #close() {
    if (this.id) {
      call("feeds.close", { feed: this.id }, { keepalive: true }).catch(callError);
      this.id = null;
    }
  }
}

/** @param {Feed<any>[]} some */
async function take(some) {
  const open = some.flatMap((feed) => (feed.id ? [{ feed, id: feed.id }] : []));
  if (open.length === 0) {
    return;
  }
  const rooms = Object.fromEntries(open.map(({ feed, id }) => [id, feed.plan.room]));
  const news = await call("feeds.take", rooms);
  for (const { feed, id } of open) {
    const { items, dropped, ended } = news[id];
    if (feed.id === id && (items.length > 0 || dropped > 0)) {
      feed.plan.receive(items, dropped);
    }
    if (ended) {
      feed.id = null;
    }
  }
}

/** @type {Promise<unknown>} */
let turn = Promise.resolve();

/** Brings all feeds up to date, one caller at a time. */
export function serveFeeds() {
  const served = turn.then(async () => {
    for (const feed of feeds) {
      await feed.adjust();
    }
    await take(feeds);
  });
  turn = served.catch(() => {}); // Its caller hears of it.
  return served;
}

export function forgetFeeds() {
  feeds.forEach((feed) => feed.forget());
}

addEventListener("pagehide", forgetFeeds);
