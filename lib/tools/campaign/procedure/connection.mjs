// JSON-RPC over the daemon's socket.

import { createConnection, fs } from "./builtins.mjs";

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

/**
 * A string may hold half a character, which no UTF-8 can. Its number keeps it apart from others.
 * @param {object} request
 */
function requestLine(request) {
  const whole = (/** @type {string} */ escape) => escape.replace("\\u", "\uFFFD");
  const line = JSON.stringify({ jsonrpc: "2.0", ...request }).replace(/\\\\|\\ud[89a-f]../g, whole);
  if (Buffer.byteLength(line) >= 2 ** 20) {
    throw new Refusal("the arguments of a call are over the limit of 1 MiB");
  }
  return `${line}\n`;
}

/** @param {string} line */
function resultOf(line) {
  const { result, error } = JSON.parse(line);
  if (error) {
    throw new Refusal(error.message, error.data);
  }
  return result;
}

/** It keeps the process alive only while something is awaited from it. */
export class Connection {
  #socket;
  #unfinishedLine = "";
  #chunk = Buffer.allocUnsafeSlow(65_536);
  #lastId = 0;
  /** @type {{resolve: (line: string) => void, reject: (error: Error) => void}[]} In order. */
  #calls = [];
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
    this.#socket.ref().write(requestLine({ id: ++this.#lastId, method, params }));
    return new Promise((resolve, reject) => this.#calls.push({ resolve, reject })).then(resultOf);
  }

  /**
   * For a function of the API that is not awaited: it holds up the process until the reply.
   * @param {string} method
   * @param {object} params
   */
  callNow(method, params) {
    if (this.#whyClosed || this.isBusy) {
      throw new Refusal(this.#whyClosed ?? "another call is under way; an await is missing");
    }
    /** @type {Buffer[]} */
    const chunks = [];
    this.#whileBlocking({ id: ++this.#lastId, method, params }, (descriptor) => {
      do {
        const size = fs.readSync(descriptor, this.#chunk);
        if (size === 0) {
          throw new Error("it has closed the connection");
        }
        chunks.push(Buffer.from(this.#chunk.subarray(0, size)));
      } while (chunks.at(-1)?.at(-1) !== "\n".charCodeAt(0));
    });
    return resultOf(String(Buffer.concat(chunks)));
  }

  /**
   * A request that has no reply.
   * @param {string} method
   * @param {object} params
   */
  notify(method, params) {
    if (!this.#whyClosed) {
      this.#whileBlocking({ method, params }, () => {});
    }
  }

  /**
   * Node.js documents no way to wait for a socket in place, so this uses the handle behind it.
   * @param {object} request
   * @param {(descriptor: number) => void} then
   */
  #whileBlocking(request, then) {
    const line = requestLine(request);
    const handle = /** @type {any} */ (this.#socket)._handle;
    try {
      handle.setBlocking(true);
      fs.writeFileSync(handle.fd, line);
      then(handle.fd);
      handle.setBlocking(false);
    } catch (error) {
      this.#socket.destroy();
      this.#close(`the daemon is gone: ${/** @type {Error} */ (error).message}`);
      throw new Refusal(String(this.#whyClosed));
    }
  }

  /** @param {string} text */
  #receive(text) {
    const lines = (this.#unfinishedLine + text).split("\n");
    this.#unfinishedLine = lines.pop() ?? "";
    lines.forEach((line) => this.#calls.shift()?.resolve(line));
    if (!this.isBusy) {
      this.#socket.unref();
    }
  }

  /** @param {string} why */
  #close(why) {
    this.#whyClosed ??= why;
    for (const { reject } of this.#calls.splice(0)) {
      reject(new Refusal(this.#whyClosed));
    }
  }
}
