// Calls to the console's server.

/** @typedef {"unreachable" | "forbidden" | "unfit" | "refused"} Cause */

const HOST_UNFIT = -32002;

export class CallError extends Error {
  /**
   * @param {Cause} kind The first two are about the console's server, the others about its source.
   * @param {string} message
   * @param {any} [data] What the daemon says beside the message.
   */
  constructor(kind, message, data) {
    super(message);
    this.kind = kind;
    this.data = data;
  }
}

/**
 * @param {string} method
 * @param {object} [params]
 * @param {RequestInit} [options]
 * @returns {Promise<any>}
 */
export async function call(method, params = {}, options = {}) {
  const body = JSON.stringify({ method, params });
  let response, text;
  try {
    response = await fetch("call", { method: "POST", body, ...options });
    text = await response.text();
  } catch {
    throw new CallError("unreachable", "the console's server does not answer");
  }
  if (!response.ok) {
    const kind = response.status === 403 ? "forbidden" : "refused";
    throw new CallError(kind, text.trim() || `the request was refused (HTTP ${response.status})`);
  }
  const { result, error } = JSON.parse(text);
  if (error) {
    throw new CallError(error.code === HOST_UNFIT ? "unfit" : "refused", error.message, error.data);
  }
  return result;
}

/**
 * For a catch clause: anything but a failed call is a defect, and is thrown on.
 * @param {unknown} error
 */
export function callError(error) {
  if (error instanceof CallError) {
    return error;
  }
  throw error;
}
