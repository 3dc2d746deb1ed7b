// Sending a database's telecommands by name.

import { command, tell } from "./command.js";
import { isUnderWay, onCommand } from "./controls.js";
import { find, make, write } from "./dom.js";
import { formatSeconds } from "./format.js";
import { call } from "./rpc.js";
import { on } from "./session.js";
import { MAX_ROWS, Table } from "./table.js";

/** @import { Row } from "./table.js" */
/** @import { Panel, Telecommand, TelecommandArgument } from "./types.js" */

const MAX_SUGGESTIONS = 100;
/** Keeps an argument's field apart from the form's own. */
const PREFIX = "argument:";

const element = find("#telecommand-panel");
const name = find("#new-telecommand [name=name]", HTMLInputElement);

/** @type {Map<string, Telecommand> | null} By what the user types. Null until it is needed. */
let commands = null;

/** @param {Telecommand[]} list */
function byTitle(list) {
  const titled = new Map();
  for (const each of list) {
    titled.set(titled.has(each.name) ? `${each.name} on ${each.link}` : each.name, each);
  }
  return titled;
}

/** @param {TelecommandArgument} argument */
function fieldFor({ name, description, takes, choices, unit, list, default: initial }) {
  const options = choices.map((word) => new Option(word));
  const input =
    choices.length > 0 && !list
      ? make("select", {}, new Option(initial ?? "", ""), ...options)
      : make("input", { size: 10, placeholder: initial ?? (list ? "a, b, c" : "") });
  input.name = PREFIX + name;
  const title = `${description}\n${takes}`.trim();
  return make("label", { title }, unit ? `${name} (${unit})` : name, input);
}

function showArguments() {
  const fitting = [...(commands?.keys() ?? [])].filter((title) =>
    title.toLowerCase().includes(name.value.toLowerCase()),
  );
  const options = fitting.slice(0, MAX_SUGGESTIONS).map((value) => make("option", { value }));
  find("#telecommands").replaceChildren(...options);
  const chosen = commands?.get(name.value.trim());
  find("#arguments").replaceChildren(...(chosen?.arguments.map(fieldFor) ?? []));
  write(find("#telecommand-about"), chosen?.description ?? "");
}

/** @returns {Panel} */
export function telecommandPanel() {
  const table = new Table(["Time>", "Link", "Telecommand", "Arguments", "Fate"]);
  /** @type {Row[]} */
  const rows = [];
  let key = 0;
  const draw = () => {
    const ifEmpty = commands?.size
      ? "This page has sent no telecommand."
      : "The scenario has no database with telecommands.";
    table.show(rows, (row) => row, ifEmpty);
  };
  element.append(table.element);
  name.addEventListener("input", showArguments);
  on("run", () => {
    commands = null;
    rows.length = 0;
  });
  onCommand("new-telecommand", isUnderWay, (fields) => {
    const chosen = commands?.get(fields.name);
    if (!chosen) {
      return tell(`The database has no telecommand ${fields.name}.`, "alarm");
    }
    const given = Object.fromEntries(
      chosen.arguments.flatMap(({ name }) =>
        PREFIX + name in fields ? [[name, fields[PREFIX + name]]] : [],
      ),
    );
    const words = Object.entries(given).map(([name, value]) => `${name} = ${value}`);
    /** @type {typeof call} */
    const send = async (method, params) => {
      const sent = await call(method, params);
      const fate = sent.lost ? `lost: ${sent.lost}` : "sent";
      const cells = [formatSeconds(sent.time, 6), chosen.link, chosen.name, words.join(", "), fate];
      rows.unshift({ key: ++key, cells, tone: sent.lost ? "alarm" : "" });
      rows.splice(MAX_ROWS);
      draw();
      return sent;
    };
    return command(
      "packets.command",
      { name: chosen.name, link: chosen.link, arguments: given },
      ({ time, lost }) =>
        lost ? `${chosen.name} was lost, as ${lost}.` : `Sent ${chosen.name} at ${time} s.`,
      send,
    );
  });
  async function refresh() {
    if (!commands) {
      commands = byTitle((await call("packets.commands")).commands);
      showArguments();
      draw();
    }
  }
  return { title: "Telecommands", element, refresh };
}
