// The two loops that keep the session fresh. They are apart because the daemon answers for its
// status even when it cannot read a value.

import { Feed, forgetFeeds, serveFeeds } from "./feed.js";
import { asSentence } from "./format.js";
import { call, callError } from "./rpc.js";
import {
  SIM_TIME,
  announce,
  readCatalogue,
  session,
  setCatalogue,
  wantedNames,
} from "./session.js";

/** @import { CallError } from "./rpc.js" */
/** @import { Trouble } from "./types.js" */

const PERIOD_MS = 200;
const IDLE_PERIOD_MS = 1000;

/** Time is counted in intervals, so that a pause of the page itself is not laid on the daemon. */
const INTERVAL_MS = 500;
const MAX_INTERVALS = 5;

/**
 * @param {() => Promise<void>} work
 * @param {() => void} onOverdue
 */
async function repeat(work, onOverdue) {
  for (;;) {
    let intervals = 0;
    const timer = setInterval(() => ++intervals === MAX_INTERVALS && onOverdue(), INTERVAL_MS);
    await work().catch(reportError);
    clearInterval(timer);
    const period = document.hidden || session.trouble ? IDLE_PERIOD_MS : PERIOD_MS;
    await new Promise((resolve) => setTimeout(resolve, period));
  }
}

/**
 * @param {CallError} error
 * @returns {[string, string]}
 */
function explain(error) {
  const again = "Start `orrery console` again, and open the link that it prints.";
  switch (error.kind) {
    case "unreachable":
      return ["The console's server is gone", `The run is not affected. ${again}`];
    case "forbidden":
      return ["This link is no longer valid", "Open the one that `orrery console` last printed."];
    default:
      return [`The ${session.about.live ? "daemon" : "file"} is gone`, asSentence(error.message)];
  }
}

let answeredAt = "";

/** @param {[string, string]} words */
function lose([title, detail]) {
  const since = answeredAt && ` What is shown is from ${answeredAt}.`;
  session.trouble = /** @type {Trouble} */ ({ tone: "alarm", title, detail: detail + since });
  session.isStale = true; // Also once the status is back, until the values have been read again.
  announce("status");
}

async function readStatus() {
  try {
    session.status = await call("status");
  } catch (error) {
    lose(explain(callError(error)));
    return;
  }
  answeredAt = `${new Date().toISOString().slice(11, 19)} UTC`;
  session.trouble = null;
  announce("status");
}

/** @param {boolean} isStale */
function setStale(isStale) {
  if (session.isStale !== isStale) {
    session.isStale = isStale;
    announce("status");
  }
}

/** Its samples are of no use. It is there to end, with a load, a reset or the daemon. */
const sentinel = new Feed({
  method: "subscribe",
  params: () => ({ names: [SIM_TIME], every: Number.MAX_SAFE_INTEGER }),
  room: 0,
  receive: () => {},
});

/** @type {string | null} The sentinel of the run whose names are known. */
let knownRun = null;

async function followRun() {
  if (session.status.state === "empty") {
    if (session.parameters.size > 0) {
      setCatalogue([], [], []);
    }
    return;
  }
  if (knownRun) {
    await serveFeeds();
  }
  if (!knownRun || sentinel.id !== knownRun) {
    knownRun = null;
    forgetFeeds();
    await sentinel.adjust();
    await readCatalogue();
    knownRun = sentinel.id;
  }
  session.faults = await call("faults.list");
  await readValues({});
}

/** @param {object} when */
async function readValues(when) {
  const readings = await call("get", { names: wantedNames(), ...when });
  session.readings = new Map(Object.entries(readings));
  session.readingTime = session.cursor ?? Number(session.readings.get(SIM_TIME)?.value ?? 0);
  announce("readings");
}

let lastQuery = "";

/** A file gives the same answer to the same query. */
async function followFile() {
  if (lastQuery === "") {
    await readCatalogue();
  }
  const query = JSON.stringify([session.cursor, wantedNames()]);
  if (query !== lastQuery) {
    await readValues({ at: session.cursor?.toFixed(9) });
    lastQuery = query;
  }
}

async function follow() {
  if (session.trouble || answeredAt === "") {
    return;
  }
  try {
    await (session.about.live ? followRun() : followFile());
    setStale(false);
  } catch (error) {
    setStale(true);
    callError(error);
  }
}

export function startPolling() {
  repeat(readStatus, () => {
    if (!session.trouble && session.about.live) {
      lose(["The daemon is not answering", "It may be suspended, or its host overloaded."]);
    }
  });
  repeat(follow, () => setStale(true));
}
