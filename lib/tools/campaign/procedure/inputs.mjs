// Finds out what a procedure's verdict depends on beside its own text: the files that it imports,
// reads or looks for, the folders that it lists, and the campaign's values that it looks at.

import { dirname, fileURLToPath, fs, require, resolve } from "./builtins.mjs";

const { readFileSync, readdirSync, statSync } = fs;

const PACKAGE_FOLDER = /^.*\/node_modules\/(@[^/]+\/)?[^/]+\//;

/** @typedef {"read" | "open" | "measure" | "probe" | "list" | "write"} Use */

/**
 * What the functions of node:fs, in all their forms, do with their first arguments.
 * @type {Record<string, (Use | null)[]>}
 */
const USES = {
  access: ["probe"],
  appendFile: ["write"],
  copyFile: ["read", "write"],
  exists: ["probe"],
  link: ["read", "write"],
  lstat: ["measure"],
  mkdir: ["write"],
  open: ["open"],
  openAsBlob: ["read"],
  opendir: ["list"],
  readFile: ["read"],
  readdir: ["list"],
  rename: ["write", "write"],
  rm: ["write"],
  rmdir: ["write"],
  stat: ["measure"],
  symlink: [null, "write"],
  unlink: ["write"],
  writeFile: ["write"],
};

/**
 * Every module that V8 has compiled. Node.js 18 has no other way to learn of an `import` but a
 * loader, whose thread would slow the start of every case.
 */
function compiledFiles() {
  /** @type {typeof import("node:inspector")} */
  const inspector = require("node:inspector");
  const session = new inspector.Session();
  /** @type {string[]} */
  const urls = [];
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => urls.push(params.url));
  session.post("Debugger.enable");
  session.disconnect();
  return urls
    .filter((url) => url.startsWith("file:") && url !== import.meta.url)
    .map((url) => fileURLToPath(url));
}

/** @param {string} path */
function isOfKernel(path) {
  return /^\/(proc|sys)(\/|$)/.test(path);
}

/** @param {string} path */
function statusOf(path) {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** @param {string} path */
function isOrdinaryFile(path) {
  return !isOfKernel(path) && Boolean(statusOf(path)?.isFile());
}

/** @param {string} path */
function kindAt(path) {
  const status = statusOf(path);
  return !status ? "absent" : status.isDirectory() ? "folder" : "file";
}

/**
 * Null if it cannot be listed.
 * @param {string} folder
 */
function entriesOf(folder) {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return null;
  }
}

/**
 * Null for a descriptor, and for what node:fs will refuse.
 * @param {unknown} file
 */
function pathOf(file) {
  if (file instanceof URL) {
    return file.protocol === "file:" ? fileURLToPath(file) : null;
  }
  return typeof file === "string" || Buffer.isBuffer(file) ? String(file) : null;
}

/** Follows the script's calls of node:fs. What it writes is its output, and no input. */
class FileUse {
  /** @type {Set<string>} */
  #read = new Set();
  /** @type {Set<string>} The size or the date of each may have counted. */
  #measured = new Set();
  /** @type {Map<string, import("./events.js").Kind>} As first seen. */
  #probes = new Map();
  /** @type {Map<string, string[]>} Likewise. */
  #listings = new Map();
  /** @type {Set<string>} Made, changed or removed. */
  #written = new Set();

  constructor() {
    for (const [name, uses] of Object.entries(USES)) {
      this.#follow(fs, name, uses);
      this.#follow(fs, `${name}Sync`, uses);
      this.#follow(fs.promises, name, uses);
    }
    this.#follow(process, "loadEnvFile", ["read"]);
    this.#followRequire();
  }

  get files() {
    return [...this.#read, ...[...this.#measured].filter((path) => !this.#isOutput(path))];
  }

  get probes() {
    return Object.fromEntries([...this.#probes].filter(([path]) => !this.#isOutput(path)));
  }

  /** The script's outputs are in them as it has left them, which is how a rerun finds them. */
  get listings() {
    const listings = [...this.#listings].filter(([folder]) => !this.#isRemoved(folder));
    return Object.fromEntries(
      listings.map(([folder, seen]) => {
        const isOwn = (/** @type {string} */ name) => this.#written.has(resolve(folder, name));
        const left = (entriesOf(folder) ?? []).map(({ name }) => name).filter(isOwn);
        return [folder, [...seen.filter((name) => !isOwn(name)), ...left].sort()];
      }),
    );
  }

  /**
   * To be called before it is done.
   * @param {Use} use
   * @param {string} path Absolute.
   * @param {any} [options] The argument after the path.
   */
  note(use, path, options) {
    if (isOfKernel(path)) {
      return;
    }
    const flags = use === "open" && typeof options === "string" ? options : "r";
    if (use === "write" || /^[wa]/.test(flags)) {
      this.#noteWritten(path);
      return;
    }
    const kind = kindAt(path);
    if (use === "list" && kind === "folder") {
      this.#noteListed(path, Boolean(options?.recursive));
    } else if (use !== "list" && use !== "probe" && kind === "file") {
      (use === "measure" ? this.#measured : this.#read).add(path);
    } else if (!this.#probes.has(path)) {
      this.#probes.set(path, kind);
    }
  }

  /** @param {string} path With the folders that will be made for it. */
  #noteWritten(path) {
    do {
      this.#written.add(path);
      path = dirname(path);
    } while (kindAt(path) === "absent");
  }

  /**
   * @param {string} folder
   * @param {boolean} isRecursive
   */
  #noteListed(folder, isRecursive) {
    const entries = entriesOf(folder);
    if (entries && !this.#listings.has(folder)) {
      this.#listings.set(
        folder,
        entries.map(({ name }) => name),
      );
    }
    for (const entry of entries ?? []) {
      if (isRecursive && entry.isDirectory()) {
        this.#noteListed(resolve(folder, entry.name), true);
      }
    }
  }

  /** @param {string} path */
  #isOutput(path) {
    return this.#written.has(path) || this.#isRemoved(path);
  }

  /**
   * Whether the script has removed it, or a folder above it.
   * @param {string} path
   */
  #isRemoved(path) {
    for (; path !== "/"; path = dirname(path)) {
      if (this.#written.has(path) && kindAt(path) === "absent") {
        return true;
      }
    }
    return false;
  }

  /** A file that `require` does not find leaves no other trace. */
  #followRequire() {
    const { prototype } = require("node:module");
    prototype.require = new Proxy(prototype.require, {
      apply: (original, self, args) => {
        if (typeof args[0] === "string" && /^\.{0,2}\//.test(args[0])) {
          this.note("probe", resolve(dirname(self.filename ?? self.id), args[0]));
        }
        return Reflect.apply(original, self, args);
      },
    });
  }

  /**
   * @param {Record<string, any>} owner
   * @param {string} name
   * @param {(Use | null)[]} uses
   */
  #follow(owner, name, uses) {
    owner[name] &&= new Proxy(owner[name], {
      apply: (original, self, args) => {
        uses.forEach((use, index) => {
          const path = pathOf(args[index]);
          if (use && path !== null) {
            this.note(use, resolve(path), args[index + 1]);
          }
        });
        return Reflect.apply(original, self, args);
      },
    });
  }
}

export class Inputs {
  #testCase;
  #fileUse = new FileUse();
  /** @type {Set<string>} */
  #keys = new Set();

  /**
   * To be made before the script is imported.
   * @param {import("./events.js").Case} testCase
   */
  constructor(testCase) {
    this.#testCase = testCase;
  }

  /** The campaign's values, as the script is given them. */
  get parameters() {
    const values = Object.freeze({ ...this.#testCase.parameters });
    const note = (/** @type {string | symbol} */ key) =>
      typeof key === "string" && Object.hasOwn(values, key) && this.#keys.add(key);
    return new Proxy(values, {
      get: (target, key) => (note(key), Reflect.get(target, key)),
      ownKeys: (target) => Object.keys(target).filter(note),
    });
  }

  get parametersRead() {
    return [...this.#keys].sort();
  }

  /** @param {string} path Of a file that has been read. */
  addFile(path) {
    this.#fileUse.note("read", resolve(path));
  }

  get listings() {
    return this.#fileUse.listings;
  }

  get probes() {
    return this.#fileUse.probes;
  }

  /** Those in the case's own folder are its results, and are left out. */
  get files() {
    const procedure = resolve(this.#testCase.procedure);
    const results = `${resolve(this.#testCase.folder)}/`;
    // Asking V8 takes a third as long as a short case does.
    const text = isOrdinaryFile(procedure) ? readFileSync(procedure, "utf8") : "";
    const mayImport = /import|require|getBuiltinModule/.test(text);
    const modules = [...Object.keys(require.cache), ...(mayImport ? compiledFiles() : [])];
    // A package's manifest says which of its files is imported.
    const packages = modules.flatMap((file) => PACKAGE_FOLDER.exec(file)?.[0] ?? []);
    modules.push(...packages.map((folder) => `${folder}package.json`));
    const data = this.#fileUse.files.filter((path) => !path.startsWith(results));
    return [...new Set([procedure, ...modules, ...data])].filter(isOrdinaryFile).sort();
  }
}
