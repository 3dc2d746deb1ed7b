// Giving a command, asking first where that is due, and saying what came of it.

import { find, write } from "./dom.js";
import { asSentence } from "./format.js";
import { call, callError } from "./rpc.js";

/** @import { Tone } from "./types.js" */

/**
 * @param {string} text
 * @param {Tone} [tone]
 */
export function tell(text, tone = "") {
  write(find("#outcome"), text, tone);
}

/**
 * @param {object} ask
 * @param {string} ask.question
 * @param {string} ask.detail
 * @param {string} ask.verb
 * @param {string} [ask.word] Has to be typed, so that no stray key or click can agree.
 * @returns {Promise<boolean>}
 */
export function confirm({ question, detail, verb, word = "" }) {
  const dialog = find("#confirm", HTMLDialogElement);
  const input = find("#confirm input", HTMLInputElement);
  const [no, yes] = dialog.querySelectorAll("button");
  write(find("#question"), question);
  write(find("#confirm p"), detail);
  write(find("#confirm label span"), `Type ${word} to confirm.`);
  write(yes, verb);
  find("#confirm label").hidden = !word;
  input.value = dialog.returnValue = "";
  yes.disabled = word !== "";
  input.oninput = () => (yes.disabled = input.value.trim().toUpperCase() !== word);
  no.onclick = () => dialog.close();
  dialog.showModal();
  return new Promise((resolve) => {
    // The event of an earlier question may come late.
    dialog.onclose = () => dialog.open || resolve(dialog.returnValue === "yes");
  });
}

/**
 * Gives a port a value, and asks first if the daemon finds that beyond the limits.
 * @param {string} method
 * @param {object} params
 * @returns {Promise<any>} Nothing if the answer is no.
 */
export async function callWithinLimits(method, params) {
  try {
    return await call(method, { ...params, strict: true });
  } catch (error) {
    const { beyond_limits, real_unit } = callError(error).data ?? {};
    if (!beyond_limits) {
      throw error;
    }
    const isMeant = await confirm({
      question: "Go beyond the limits?",
      detail: `${beyond_limits}.${real_unit ? `\nIt will reach the real ${real_unit}.` : ""}`,
      verb: "Send",
      word: real_unit ? "FORCE" : "",
    });
    return isMeant ? call(method, { ...params, force: Boolean(real_unit) }) : undefined;
  }
}

let commandsGiven = 0;

/**
 * A success is told unless a later command has overtaken it, and a failure or an excess always.
 * @param {string} method
 * @param {object} params
 * @param {(result: any) => string} describe
 * @param {typeof callWithinLimits} [send]
 */
export async function command(method, params, describe, send = call) {
  const number = ++commandsGiven;
  tell("…");
  try {
    const result = await send(method, params);
    if (result?.beyond_limits) {
      tell(`${describe(result)} ${result.beyond_limits}.`, "caution");
    } else if (number === commandsGiven) {
      tell(result === undefined ? "Nothing was sent." : describe(result));
    }
  } catch (error) {
    const { kind, message } = callError(error);
    tell(`${kind === "refused" ? "Refused" : "Failed"}: ${asSentence(message)}`, "alarm");
  }
}
