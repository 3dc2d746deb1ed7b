// What the other modules use of Node.js. Imported, each of these would load all of its own lazy
// parts, at a cost to every case.

import { createRequire } from "node:module";

export const require = createRequire(import.meta.url);

/** @type {typeof import("node:fs")} */
export const fs = require("node:fs");
/** @type {typeof import("node:net")} */
export const { createConnection } = require("node:net");
/** @type {typeof import("node:path")} */
export const { dirname, resolve } = require("node:path");
/** @type {typeof import("node:string_decoder")} */
export const { StringDecoder } = require("node:string_decoder");
/** @type {typeof import("node:url")} */
export const { fileURLToPath, pathToFileURL } = require("node:url");
