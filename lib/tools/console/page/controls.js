// Steering the run.

import { command, confirm } from "./command.js";
import { find, onSubmit } from "./dom.js";
import { parseTime } from "./format.js";
import { sampleFor } from "./live_history.js";
import { isRunning, on, session } from "./session.js";

/** @import { Status } from "./types.js" */

/**
 * It stays in the order of the Tab key, so the focus is not lost when the run changes state.
 * @param {HTMLElement} button
 * @param {() => boolean} isPossible
 */
function enableIf(button, isPossible) {
  on("status", () => (button.ariaDisabled = String(!isPossible())));
}

/**
 * @param {string} id
 * @param {() => boolean} isPossible
 * @param {() => unknown} action
 */
function onPress(id, isPossible, action) {
  const button = find(`#${id}`);
  enableIf(button, isPossible);
  button.addEventListener("click", () => button.ariaDisabled === "true" || action());
}

/**
 * @param {string} id
 * @param {() => boolean} isPossible
 * @param {(fields: Record<string, string>) => unknown} action
 */
export function onCommand(id, isPossible, action) {
  enableIf(find(`#${id} button`), isPossible);
  onSubmit(find(`#${id}`, HTMLFormElement), action);
}

const isAlive = () => !session.trouble && (isRunning() || session.status.state === "standby");
const isFree = () => !session.trouble && !session.status.held_by;
const standsBy = () => isFree() && session.status.state === "standby";
const canReset = () => isFree() && !isRunning() && session.status.state !== "empty";
export const isUnderWay = () => isAlive() && isFree();

/** @param {string} verb */
const at = (verb) => (/** @type {Status} */ status) => `${verb} at ${status.time} s.`;

/**
 * @param {string} method
 * @param {object} params
 * @param {number} ticks How far it goes.
 */
function advance(method, params, ticks) {
  const begun = at("Set out")(session.status);
  /** @param {Status | null} end Null if it takes a while. */
  const describe = (end) => (end ? at("Halted")(end) : begun);
  return sampleFor(ticks, () => command(method, params, describe));
}

async function arm() {
  const outputs = (session.status.hardware ?? []).filter((device) => device.has_outputs);
  const names = outputs.map((device) => device.name).join("\n");
  const detail = `These real devices will transmit and drive their lines:\n\n${names}`;
  // The answer must not arm another run, which was loaded while the question stood.
  const asked = session.parameters;
  if (await confirm({ question: "Arm the bench?", detail, verb: "Arm", word: "ARM" })) {
    if (session.parameters === asked) {
      await command("arm", {}, at("Armed"));
    } else {
      await arm();
    }
  }
}

async function stop() {
  const detail = "It cannot be resumed. To hold it for a while, pause it instead.";
  if (await confirm({ question: "End the run?", detail, verb: "Stop" })) {
    await command("stop", {}, at("Stopped"));
  }
}

async function reset() {
  const detail = "This run, its injections and its faults are given up.";
  if (await confirm({ question: "Go back to the start?", detail, verb: "Reset" })) {
    await command("reset", {}, () => "Back at the start.");
  }
}

export function showControls() {
  onPress("start", standsBy, () => sampleFor(NaN, () => command("start", {}, at("Started"))));
  onPress(
    "pause",
    () => isFree() && isRunning(),
    () => command("pause", {}, at("Paused")),
  );
  onCommand("step", standsBy, (fields) => advance("step", fields, Number(fields.ticks)));
  onCommand("run-until", isUnderWay, (fields) => {
    const { time, dt } = session.status;
    return advance("run_until", fields, (parseTime(fields.time) - Number(time)) / Number(dt));
  });
  onCommand(
    "speed",
    () => isUnderWay() && Boolean(session.status.speed),
    (fields) => command("speed", fields, (status) => `The speed is ×${status.speed}.`),
  );
  onPress("stop", isAlive, stop);
  onPress("reset", canReset, reset);
  onPress("arm", () => isUnderWay() && !session.status.armed, arm);
  // Whatever the page believes, it is worth trying.
  onPress(
    "disarm",
    () => true,
    () => command("disarm", {}, at("Disarmed")),
  );

  on("status", () => {
    const { armed, hardware = [], speed } = session.status;
    const hasOutputs = hardware.some((device) => device.has_outputs);
    find("#arm").hidden = !hasOutputs;
    find("#disarm").hidden = !hasOutputs && !armed;
    find("#speed").title = speed ? "" : "Only a paced run has a speed: set bench.tick to realtime.";
  });
}
