// Finds the line of the user's script that something came from.

import { fileURLToPath } from "./builtins.mjs";

/** @typedef {import("./events.js").Place} Place */
/** @typedef {{stack?: string}} Trace V8 spells it out only when it is read. */

const OWN_FOLDER = new URL(".", import.meta.url).href;

// A script's own frames have to be among those that are kept.
Error.stackTraceLimit = 50;

/**
 * The first place in a stack trace that is neither Node.js's nor this folder's.
 * @param {string} trace
 * @returns {Place | null}
 */
function firstPlaceIn(trace) {
  for (const [, url, path, line] of trace.matchAll(
    /(?:(file:\/\/\S+?)|(?:^|\(|at )(\/.+?)):(\d+)(?::\d+\)?)?$/gm,
  )) {
    if (!url?.startsWith(OWN_FOLDER)) {
      return { file: url ? fileURLToPath(url) : path, line: Number(line) };
    }
  }
  return null;
}

/** @param {unknown} error */
export function placeOf(error) {
  return error instanceof Error
    ? firstPlaceIn(String(error.stack).replace(error.message, ""))
    : null;
}

/**
 * @param {Function} callee The frame below which it begins.
 * @param {number} frames
 */
export function traceBelow(callee, frames) {
  /** @type {Trace} */
  const trace = {};
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = frames;
  Error.captureStackTrace(trace, callee);
  Error.stackTraceLimit = limit;
  return trace;
}

/** @type {Map<string, Place | null>} */
const placesOfFrames = new Map();

/**
 * Where the script has called from. Each frame of a trace is dear, and so is spelling it out: this
 * takes only the first, and gives a function that reads it.
 * @param {Function} callee
 * @returns {() => Place | null} Null if a built-in function has made the call.
 */
export function callingPlace(callee) {
  const trace = traceBelow(callee, 1);
  return () => {
    const frame = String(trace.stack);
    if (!placesOfFrames.has(frame)) {
      placesOfFrames.set(frame, firstPlaceIn(frame));
    }
    return placesOfFrames.get(frame) ?? null;
  };
}

/**
 * Node.js says where a module's syntax error is only when it dies of it. So another one is left to
 * do that; none of the script runs, since it cannot be parsed.
 * @param {string} file
 */
export async function placeOfSyntaxError(file) {
  const { spawnSync } = await import("node:child_process");
  const { stderr } = spawnSync(process.execPath, [file], { encoding: "utf8", timeout: 10_000 });
  return firstPlaceIn(stderr ?? "");
}
