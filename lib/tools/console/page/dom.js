// Making and finding elements. Text only ever goes in as text.

/** @import { Tone } from "./types.js" */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {(Node | string)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (element);
}

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} selector
 * @param {new () => T} [type]
 * @returns {T}
 */
export function find(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof (type ?? HTMLElement))) {
    throw new Error(`the page has no ${selector}`);
  }
  return /** @type {T} */ (element);
}

/**
 * Leaves alone what has not changed, which keeps a selection and spares the layout.
 * @param {HTMLElement} element
 * @param {string} text
 * @param {Tone} [tone]
 */
export function write(element, text, tone = "") {
  if (element.textContent !== text) {
    element.textContent = text;
  }
  if ((element.dataset.tone ?? "") !== tone) {
    element.dataset.tone = tone;
  }
}

/**
 * The fields that are filled in, as typed: the daemon reads times and values exactly.
 * @param {HTMLFormElement} form
 */
export function fieldsOf(form) {
  const fields = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]);
  return Object.fromEntries(fields.filter(([, value]) => value !== ""));
}

/**
 * @param {HTMLFormElement} form
 * @param {(fields: Record<string, string>) => unknown} action
 */
export function onSubmit(form, action) {
  form.autocomplete = "off";
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (form.querySelector("button")?.ariaDisabled !== "true") {
      action(fieldsOf(form));
    }
  });
}

/**
 * Runs the action for the key that was pressed, if there is one.
 * @param {KeyboardEvent} event
 * @param {Record<string, (() => unknown) | undefined>} actions
 */
export function dispatchKey(event, actions) {
  const action = actions[event.key];
  if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    action();
  }
}
