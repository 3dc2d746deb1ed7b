// What the run is tied to: the PPS, peers, real devices, workers and the flight computers; and
// what its models cost.

import { make } from "./dom.js";
import { formatCount, formatDuration, formatNanoseconds, formatValue } from "./format.js";
import { call } from "./rpc.js";
import { session, want } from "./session.js";
import { Table } from "./table.js";

/** @import { Computer, Equipment, Panel } from "./types.js" */

const PPS = ["state", "offset", "drift", "pulses", "missed", "rejected", "sent"];

/** Listing models takes the daemon's time, so with many it is done seldom. */
const MS_A_MODEL = 2;

/** @param {Table} table */
function showPps(table) {
  const readings = PPS.map((field) => session.readings.get(`pps.${field}`)?.value);
  const [state, offset, drift, ...counts] = readings;
  table.show(readings.some((value) => value !== undefined) ? [state] : [], () => ({
    cells: [
      String(state ?? "no input"),
      offset === undefined ? "" : formatDuration(Number(offset)),
      drift === undefined ? "" : `${Number(drift).toFixed(2)} ppm`,
      ...counts.map((count) => formatValue(count ?? "")),
    ],
    tone: !state || state === "locked" ? "" : "caution",
  }));
}

/** @param {Table} table */
function showPeers(table) {
  table.show(session.status.links ?? [], ({ id, timing, connected, age }) => ({
    cells: [
      id,
      timing,
      connected ? "connected" : "NOT connected",
      age === null ? "none yet" : `${formatDuration(Number(age))} ago`,
    ],
    tone: connected ? "" : "caution",
  }));
}

/** @param {Table} table */
function showDevices(table) {
  const { hardware = [], armed } = session.status;
  table.show(hardware, ({ name, has_outputs }) => ({
    cells: [name, !has_outputs ? "none" : armed ? "ARMED" : "safe"],
    tone: has_outputs && armed ? "alarm" : "",
  }));
}

/** @param {Table} table */
function showWorkers(table) {
  /** @type {Map<string, number>} */
  const models = new Map();
  for (const { worker } of session.equipment.values()) {
    if (worker) {
      models.set(worker, (models.get(worker) ?? 0) + 1);
    }
  }
  const awaited = session.status.waiting_on?.split(/[\s,"]+/) ?? [];
  table.show([...models], ([name, count]) => ({
    cells: [name, formatCount(count), awaited.includes(name) ? "waited for" : ""],
    tone: awaited.includes(name) ? "caution" : "",
  }));
}

/** @param {Table} table */
async function showComputers(table) {
  /** @type {Computer[]} */
  const computers = session.status.dt ? await call("emulator.list") : [];
  table.show(computers, ({ id, type, state, processor_time, stops, accesses, ...rest }) => ({
    cells: [
      id,
      type,
      state,
      `${processor_time} s`,
      formatCount(stops),
      formatCount(accesses),
      formatNanoseconds(rest.worst_overshoot_ns),
    ],
    tone: state === "running" ? "" : "caution",
  }));
}

/** @param {Equipment} model */
function describeModel({ id, period, worker, cost_ns: cost }) {
  const costs = cost ? [cost.p50, cost.p99, cost.max].map(formatNanoseconds) : ["", "", ""];
  return { cells: [id, formatDuration(Number(period)), ...costs, worker ?? ""] };
}

/** @returns {Panel} */
export function benchPanel() {
  const pps = new Table(
    ["State", "Offset>", "Drift>", "Pulses>", "Missed>", "Rejected>", "Sent"],
    "PPS",
  );
  const peers = new Table(["Id", "Timing", "Link", "Latest data"], "Peers");
  const devices = new Table(["Device", "Outputs"], "Real devices");
  const workers = new Table(["Name", "Models>", ""], "Workers");
  const computers = new Table(
    ["Id", "Type", "State", "Time>", "Stops>", "Register accesses>", "Worst overshoot"],
    "Flight computers",
  );
  const models = new Table(["Id", "Period>", "Median cost>", "p99>", "Max>", "Worker"], "Models");
  const tables = [pps, peers, devices, workers, computers, models];
  const element = make("div", {}, ...tables.map((table) => table.element));
  want(() => (element.hidden ? [] : PPS.map((field) => `pps.${field}`)));
  let listedAt = -Infinity;

  async function refresh() {
    showPps(pps);
    showPeers(peers);
    showDevices(devices);
    showWorkers(workers);
    if (performance.now() - listedAt >= MS_A_MODEL * session.equipment.size) {
      listedAt = performance.now();
      models.show(session.status.dt ? await call("equipment.list") : [], describeModel);
    }
    await showComputers(computers);
  }

  return { title: "Bench", element, refresh };
}
