// JSON-RPC over the daemon's socket.

import { StringDecoder, createConnection, fs } from "./builtins.mjs";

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
 * @param {number | undefined} id
 * @param {string} method
 * @param {object} params
 */
function requestLine(id, method, params) {
  const whole = (/** @type {string} */ escape) => escape.replace("\\u", "\uFFFD");
  const text = JSON.stringify({ jsonrpc: "2.0", id, method, params });
  const line = Buffer.from(`${text.replace(/\\\\|\\ud[89a-f]../g, whole)}\n`);
  if (line.length > 2 ** 20) {
    throw new Refusal("the arguments of a call are over the limit of 1 MiB");
  }
  return line;
}

/**
 * It keeps the process alive only while something is awaited from it.
 *
 * Node.js documents no way to wait for a socket in place, and its streams take longer over a call
 * than the daemon does. So this uses the handle behind the socket.
 */
export class Connection {
  #socket;
  #chunk = Buffer.allocUnsafeSlow(65_536);
  #decoder = new StringDecoder();
  #unfinishedLine = "";
  #lastId = 0;
  /** @type {{resolve: (result: any) => void, reject: (error: Error) => void}[]} In order. */
  #calls = [];
  /** @type {string | null} */
  #whyClosed = null;

  /** @param {string} path */
  constructor(path) {
    const callback = (/** @type {number} */ size) => (this.#receive(size), true);
    this.#socket = createConnection({ path, onread: { buffer: this.#chunk, callback } }).unref();
    this.#socket.on("error", (error) => this.#close(`the daemon is gone: ${error.message}`));
    this.#socket.on("close", () => this.#close("the daemon has closed the connection"));
  }

  get isBusy() {
    return this.#calls.length > 0;
  }

  get #handle() {
    return /** @type {any} */ (this.#socket)._handle;
  }

  /**
   * @param {string} method
   * @param {object} params
   * @returns {Promise<any>}
   */
  call(method, params = {}) {
    return new Promise((resolve, reject) => {
      if (this.#whyClosed) {
        throw new Refusal(this.#whyClosed);
      }
      this.#send(requestLine(++this.#lastId, method, params));
      this.#socket.ref();
      this.#calls.push({ resolve, reject });
    });
  }

  /**
   * For a function of the API that is not awaited: it holds up the process until the reply.
   * @param {string} method
   * @param {object} params
   * @returns {any}
   */
  callNow(method, params) {
    if (this.#whyClosed || this.isBusy) {
      throw new Refusal(this.#whyClosed ?? "another call is under way; an await is missing");
    }
    let result, refusal;
    this.#whileBlocking(requestLine(++this.#lastId, method, params), (descriptor) => {
      this.#calls.push({ resolve: (it) => (result = it), reject: (it) => (refusal = it) });
      while (this.isBusy) {
        const size = fs.readSync(descriptor, this.#chunk, 0, this.#chunk.length, null);
        if (size === 0) {
          throw new Error("it has closed the connection");
        }
        this.#receive(size);
      }
    });
    if (refusal) {
      throw refusal;
    }
    return result;
  }

  /**
   * A request that has no reply.
   * @param {string} method
   * @param {object} params
   */
  notify(method, params) {
    if (!this.#whyClosed) {
      this.#whileBlocking(requestLine(undefined, method, params), () => {});
    }
  }

  /** @param {Buffer} line */
  #send(line) {
    let written = 0;
    if (!this.#socket.connecting && this.#socket.writableLength === 0) {
      try {
        written = fs.writeSync(this.#handle.fd, line);
      } catch {
        // The stream waits for room, or meets the same error and reports it.
      }
    }
    if (written < line.length) {
      this.#socket.write(line.subarray(written));
    }
  }

  /**
   * @param {Buffer} line
   * @param {(descriptor: number) => void} then
   */
  #whileBlocking(line, then) {
    const handle = this.#handle;
    try {
      handle.setBlocking(true);
      for (let written = 0; written < line.length;) {
        written += fs.writeSync(handle.fd, line, written);
      }
      then(handle.fd);
      handle.setBlocking(false);
    } catch (error) {
      this.#socket.destroy();
      this.#close(`the daemon is gone: ${/** @type {Error} */ (error).message}`);
      throw new Refusal(String(this.#whyClosed));
    }
  }

  /** @param {number} size Of what has been read into the chunk. */
  #receive(size) {
    const text = this.#decoder.write(this.#chunk.subarray(0, size));
    const lines = (this.#unfinishedLine + text).split("\n");
    this.#unfinishedLine = lines.pop() ?? "";
    for (const line of lines) {
      const { result, error } = JSON.parse(line);
      const call = this.#calls.shift();
      if (error) {
        call?.reject(new Refusal(error.message, error.data));
      } else {
        call?.resolve(result);
      }
    }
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
