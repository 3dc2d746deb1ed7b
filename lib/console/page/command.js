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

let commandsGiven = 0;

/**
 * A success is told unless a later command has overtaken it, and a failure always.
 * @param {string} method
 * @param {object} params
 * @param {(result: any) => string} describe
 */
export async function command(method, params, describe) {
  const number = ++commandsGiven;
  tell("…");
  try {
    const result = await call(method, params);
    if (number === commandsGiven) {
      tell(describe(result));
    }
  } catch (error) {
    const { kind, message } = callError(error);
    tell(`${kind === "refused" ? "Refused" : "Failed"}: ${asSentence(message)}`, "alarm");
  }
}
