// Finds out what a procedure's verdict depends on beside its own text: the files that it imports or
// reads, and the campaign's values that it looks at.

import { fileURLToPath, fs, require, resolve } from "./builtins.mjs";

const { readFileSync, statSync } = fs;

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
function isOrdinaryFile(path) {
  try {
    return !/^\/(proc|sys)\//.test(path) && statSync(path).isFile();
  } catch {
    return false;
  }
}

export class Inputs {
  #testCase;
  /** @type {Set<string>} */
  #files = new Set();
  /** @type {Set<string>} */
  #keys = new Set();

  /**
   * To be made before the script is imported.
   * @param {import("./events.js").Case} testCase
   */
  constructor(testCase) {
    this.#testCase = testCase;
    for (const name of ["open", "openSync", "readFile", "readFileSync"]) {
      this.#follow(fs, name);
    }
    for (const name of ["open", "readFile"]) {
      this.#follow(fs.promises, name);
    }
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
    this.#files.add(resolve(path));
  }

  /** Those in the case's own folder are its results, and are left out. */
  get files() {
    const procedure = resolve(this.#testCase.procedure);
    const results = `${resolve(this.#testCase.folder)}/`;
    // Asking V8 takes a third as long as a short case does.
    const text = isOrdinaryFile(procedure) ? readFileSync(procedure, "utf8") : "";
    const mayImport = /import|require|getBuiltinModule/.test(text);
    const modules = [...Object.keys(require.cache), ...(mayImport ? compiledFiles() : [])];
    const data = [...this.#files].filter((path) => !path.startsWith(results));
    return [...new Set([procedure, ...modules, ...data])].filter(isOrdinaryFile).sort();
  }

  /**
   * Notes the files that a function of node:fs opens to read.
   * @param {Record<string, any>} owner
   * @param {string} name
   */
  #follow(owner, name) {
    owner[name] = new Proxy(owner[name], {
      apply: (original, self, args) => {
        const [file, flags] = args;
        const isWritten = name.startsWith("open") && /^[wa]/.test(flags);
        if (file instanceof URL && file.protocol === "file:" && !isWritten) {
          this.addFile(fileURLToPath(file));
        } else if ((typeof file === "string" || Buffer.isBuffer(file)) && !isWritten) {
          this.addFile(String(file));
        }
        return Reflect.apply(original, self, args);
      },
    });
  }
}
