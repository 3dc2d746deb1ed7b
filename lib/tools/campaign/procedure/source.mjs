// Finds the line of the user's script that something came from.

import { fileURLToPath } from "./builtins.mjs";

/** @typedef {import("./events.js").Place} Place */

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

/** Where the script has called from. */
export function callingPlace() {
  return placeOf(new Error());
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
