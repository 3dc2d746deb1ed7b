// JSON-RPC over the daemon's socket.

import { createConnection } from "./builtins.mjs";

/** The daemon has refused a request, or has gone. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {{time?: string, held_by?: string}} data
   */
  constructor(message, data = {}) {
    super(message);
    this.data = data;
  }
}

/** The notifications of one subscription, numbered from 0. The oldest make way for new ones. */
export class Inbox {
  static CAPACITY = 100_000;

  /** @type {any[]} */
  #items = [];
  oldest = 0;

  get count() {
    return this.oldest + this.#items.length;
  }

  /** @param {number} index */
  at(index) {
    return this.#items[index - this.oldest];
  }

  /** @param {unknown} item */
  add(item) {
    if (this.#items.push(item) >= 2 * Inbox.CAPACITY) {
      this.#items.splice(0, Inbox.CAPACITY);
      this.oldest += Inbox.CAPACITY;
    }
  }
}

/** It keeps the process alive only while something is awaited from it. */
export class Connection {
  #socket;
  #unfinishedLine = "";
  #lastId = 0;
  /** @type {{resolve: (result: any) => void, reject: (error: Error) => void}[]} In order. */
  #calls = [];
  /** @type {Map<number, Inbox>} */
  #inboxes = new Map();
  /** @type {(() => void) | null} */
  #onNews = null;
  /** @type {string | null} */
  #whyClosed = null;

  /** @param {string} path */
  constructor(path) {
    this.#socket = createConnection(path).setEncoding("utf8").unref();
    this.#socket.on("data", (text) => this.#receive(String(text)));
    this.#socket.on("error", (error) => this.#close(`the daemon is gone: ${error.message}`));
    this.#socket.on("close", () => this.#close("the daemon has closed the connection"));
  }

  get isBusy() {
    return this.#calls.length > 0;
  }

  /**
   * @param {string} method
   * @param {object} params
   * @returns {Promise<any>}
   */
  call(method, params = {}) {
    if (this.#whyClosed) {
      return Promise.reject(new Refusal(this.#whyClosed));
    }
    const request = { jsonrpc: "2.0", id: ++this.#lastId, method, params };
    this.#socket.ref().write(`${JSON.stringify(request)}\n`);
    return new Promise((resolve, reject) => this.#calls.push({ resolve, reject }));
  }

  /** @param {number} subscription */
  inbox(subscription) {
    const inbox = this.#inboxes.get(subscription) ?? new Inbox();
    this.#inboxes.set(subscription, inbox);
    return inbox;
  }

  /** @param {number} subscription */
  forget(subscription) {
    this.#inboxes.delete(subscription);
  }

  /**
   * Waits until so many notifications have come.
   * @param {Inbox} inbox
   * @param {number} count
   */
  async fill(inbox, count) {
    while (inbox.count < count) {
      if (this.#whyClosed) {
        throw new Refusal(this.#whyClosed);
      }
      this.#socket.ref();
      await new Promise((resolve) => (this.#onNews = () => resolve(null)));
    }
  }

  /** @param {string} text */
  #receive(text) {
    const lines = (this.#unfinishedLine + text).split("\n");
    this.#unfinishedLine = lines.pop() ?? "";
    for (const line of lines) {
      const { method, params, result, error } = JSON.parse(line);
      if (method) {
        this.inbox(params.subscription).add(params);
      } else if (error) {
        this.#calls.shift()?.reject(new Refusal(error.message, error.data));
      } else {
        this.#calls.shift()?.resolve(result);
      }
    }
    if (!this.isBusy) {
      this.#socket.unref();
    }
    this.#onNews?.();
  }

  /** @param {string} why */
  #close(why) {
    this.#whyClosed ??= why;
    for (const { reject } of this.#calls.splice(0)) {
      reject(new Refusal(this.#whyClosed));
    }
    this.#onNews?.();
  }
}
