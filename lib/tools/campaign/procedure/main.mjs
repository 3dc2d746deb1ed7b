// Runs one procedure against one daemon: `node main.mjs CASE_JSON`. What happens goes to descriptor
// 3 as the events of events.d.ts, and whoever started this gives the verdict. However the script
// ends, it ends with an `error` event unless it returned, or a check of its own failed.

import { Misuse, checkOptions, nearest } from "./arguments.mjs";
import { fs, pathToFileURL } from "./builtins.mjs";
import { Connection } from "./connection.mjs";
import { Inputs } from "./inputs.mjs";
import { Session, emit } from "./session.mjs";
import { makeSim } from "./sim.mjs";
import { placeOf, placeOfSyntaxError } from "./source.mjs";
import { TIMER, UnawaitedWork } from "./unawaited.mjs";
import { show } from "./values.mjs";

const EXPORTS = ["default", "requirements", "description", "budget"];
const BUDGET_KEYS = ["overruns", "holdover", "gaps", "foreign_commands"];

/** How long what a script has left under way is given to show that it was not awaited. */
const GRACE_MS = 1000;
const MOST_UNAWAITED = 10;

/** @type {import("./events.js").Case} */
const testCase = JSON.parse(process.argv[2]);
const unawaited = new UnawaitedWork();
const session = new Session(new Connection(testCase.socket), testCase, unawaited);
const inputs = new Inputs(testCase);
let hasEnded = false;
/** @type {boolean | undefined} */
let returned;

/** Imports the script, and checks what it exports. */
async function load() {
  let script;
  try {
    script = await import(pathToFileURL(testCase.procedure).href);
  } catch (error) {
    if (error instanceof SyntaxError && !placeOf(error)) {
      session.report(error, await placeOfSyntaxError(testCase.procedure));
    }
    throw error;
  }
  const { default: run, requirements = [], description = "" } = script;
  if (!Array.isArray(requirements) || !requirements.every((id) => typeof id === "string")) {
    throw new Misuse('requirements is a list of strings, such as ["AOCS-12"]');
  }
  const budget = { ...testCase.budget, ...script.budget };
  emit({ event: "begin", requirements, description: String(description), budget });
  checkOptions(script.budget, BUDGET_KEYS, "budget");
  for (const name of Object.keys(script)) {
    const meant = nearest(name, EXPORTS);
    if (meant && !(meant in script)) {
      throw new Misuse(`the procedure exports "${name}"; did you mean "${meant}"?`);
    }
  }
  if (typeof run !== "function") {
    throw new Misuse("a procedure begins with: export default async function (sim) {");
  }
  checkFunctionsAreUsed(script);
  return { run, budget };
}

/**
 * Other test frameworks would run each exported function.
 * @param {Record<string, unknown>} script
 */
function checkFunctionsAreUsed(script) {
  const names = Object.keys(script).filter(
    (name) => name !== "default" && typeof script[name] === "function",
  );
  if (names.length === 0) {
    return;
  }
  const words = fs.readFileSync(testCase.procedure, "utf8").split(/[^\p{ID_Continue}$]/u);
  const unused = names.find((name) => words.filter((word) => word === name).length === 1);
  if (unused) {
    throw new Misuse(
      `the procedure exports ${unused}, but only the default function is run; call it from ` +
        "there, or move it to a file of its own",
    );
  }
}

async function runProcedure() {
  const { run, budget } = await load();
  await unawaited.exempt(() => session.holdBench(budget));
  const result = await run(makeSim(session, testCase, inputs));
  session.checkNothingIsPending("the procedure ended");
  if (result instanceof Error) {
    throw result;
  }
  returned = result !== false;
}

/** Lets the script's timers, reads and children finish, and reports those that do not. */
async function reportUnawaitedWork() {
  const hasFinished = await new Promise((resolve) => {
    // Each time that nothing referenced is left, as what has run may have set new timers.
    process.on("beforeExit", () => unawaited.keepAlive().length > 0 || resolve(true));
    setTimeout(resolve, GRACE_MS, false).unref();
  });
  const work = unawaited.find();
  if (!hasFinished && work.length === 0) {
    work.push({ what: "a connection, a process or a package's timer", place: null });
  }
  for (const { what, place } of work.slice(0, MOST_UNAWAITED)) {
    const how = what === TIMER ? " with clearTimeout or clearInterval" : "";
    const message =
      `the procedure ended before ${what} had finished, so checks may be missing; ` +
      `await it, or end it${how} before returning`;
    session.report(new Misuse(message), place);
  }
}

/** @param {unknown[]} errors What has ended the script, if it did not return. */
async function end(...errors) {
  errors.forEach((error) => session.report(error));
  if (hasEnded) {
    return;
  }
  hasEnded = true;
  session.hasReturned = errors.length === 0;
  const digest = await session.releaseBench(returned);
  if (!session.hasReturned) {
    // A promise that was rejected in the script's last moment is reported only in the next turn.
    await new Promise((resolve) => setImmediate(resolve));
  } else {
    await reportUnawaitedWork();
  }
  if (process.exitCode) {
    session.report(new Misuse(`the procedure set process.exitCode to ${process.exitCode}`));
  }
  const { files, listings, probes, parametersRead: parameters_read } = inputs;
  emit({ event: "end", time: session.time, digest, files, listings, probes, parameters_read });
  process.exit(0);
}

// Node.js's own only prints.
console.assert = (isTrue, ...data) => {
  if (!isTrue) {
    session.report(new Misuse(["console.assert has failed", ...data.map(show)].join(": ")));
  }
};

process.on("uncaughtException", (error) => end(error));
process.on("unhandledRejection", (error) => end(error));
process.on("beforeExit", () => {
  if (!hasEnded) {
    const error = new Misuse("the procedure awaits a promise that nothing is left to settle");
    session.report(error, session.lastPlace);
    end(error);
  }
});
process.on("exit", (status) => {
  if (!hasEnded) {
    session.report(new Misuse(`the procedure called process.exit(${status}); return instead`));
  }
});

runProcedure().then(() => end(), end);
