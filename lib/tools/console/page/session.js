// What the page knows of the run. The loops in poll.js fill it in, and the views listen.

import { call } from "./rpc.js";

/** @import { About, Equipment, Fault, Parameter, Port, Reading } from "./types.js" */
/** @import { Status, Stream, Trouble } from "./types.js" */

/** @typedef {"status" | "run" | "readings" | "plotted"} Topic */

/** Written at each tick, so it says which tick the other readings are from. */
export const SIM_TIME = "svf.sim_time";

export const session = {
  /** @type {About} */
  about: { live: true, read_only: true, path: "" },
  /** @type {Status} */
  status: { state: "empty", time: "0", ticks: 0, warnings: [] },
  /** @type {Trouble | null} Why the status is not fresh. */
  trouble: null,
  /** Whether the readings have stopped coming. */
  isStale: false,
  /** @type {Map<string, Parameter>} */
  parameters: new Map(),
  /** @type {Map<string, Equipment>} */
  equipment: new Map(),
  /** @type {Stream[]} */
  streams: [],
  /** @type {Map<string, Reading>} Only those that a view wants. */
  readings: new Map(),
  /** The time that the readings are from. */
  readingTime: 0,
  /** @type {Fault[]} */
  faults: [],
  /** @type {string[]} */
  plotted: [],
  /** @type {number | null} In a run file, the time that is looked at. */
  cursor: null,
};

const topics = new EventTarget();

/** @type {(() => string[])[]} */
const wishes = [() => [SIM_TIME], () => session.plotted];

/**
 * @param {Topic} topic "run" is another run, or the same from its start.
 * @param {() => void} listener
 */
export function on(topic, listener) {
  topics.addEventListener(topic, listener);
}

/** @param {Topic} topic */
export function announce(topic) {
  topics.dispatchEvent(new Event(topic));
}

/** @param {() => string[]} names Those to keep reading. */
export function want(names) {
  wishes.push(names);
}

export function wantedNames() {
  const names = new Set(wishes.flatMap((wish) => wish()));
  return [...names].filter((name) => session.parameters.has(name));
}

export function isRunning() {
  return session.status.state === "executing" || session.status.state === "waiting";
}

/** Learns the names of the run that is loaded. */
export async function readCatalogue() {
  /** @type {Port[]} */
  const ports = await call("parameters.list");
  const { streams } = await call("streams.list");
  setCatalogue(ports, session.about.live ? await call("equipment.list") : [], streams);
}

/**
 * Each IN port that shares its name, under `EQUIPMENT.PORT`.
 * @param {Port[]} ports
 * @returns {Port[]}
 */
function namesakes(ports) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { name } of ports) {
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return ports
    .filter(({ name, direction }) => direction === "in" && counts.get(name) !== 1)
    .map((port) => ({ ...port, name: port.qualified_name ?? port.name }));
}

/**
 * @param {Port[]} ports Of one name, the OUT port comes first.
 * @param {Equipment[]} equipment
 * @param {Stream[]} streams
 */
export function setCatalogue(ports, equipment, streams) {
  session.parameters = new Map();
  const { compare } = new Intl.Collator("en", { numeric: true });
  for (const port of [...ports, ...namesakes(ports)].sort((a, b) => compare(a.name, b.name))) {
    const parameter = session.parameters.get(port.name) ?? { ...port, takesCommands: false };
    parameter.takesCommands ||= port.direction === "in";
    session.parameters.set(port.name, parameter);
  }
  session.equipment = new Map(equipment.map((model) => [model.id, model]));
  session.streams = streams;
  session.readings = new Map();
  session.faults = [];
  announce("run");
}
