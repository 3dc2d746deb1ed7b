// The searchable table. Only the rows in sight exist, and only their values are read, so 10,000
// parameters cost the page and the daemon no more than 30.

import { dispatchKey, find, make, write } from "./dom.js";
import { formatCount } from "./format.js";
import { inspect } from "./inspector.js";
import { togglePlot } from "./plots.js";
import { describeLimits, describeReading } from "./reading.js";
import { on, session, want } from "./session.js";

/** @import { Parameter } from "./types.js" */

const ROW_PX = 24;

const list = find("#list");
const sheet = find("#list > div");
const search = find("#search", HTMLInputElement);

/** @type {{parameter: Parameter, name: string, description: string}[]} In lower case. */
let searchable = [];
/** @type {Parameter[]} */
let matches = [];
let selected = 0;

/** Every word has to be in the name, or else every word in the description. Names come first. */
function filter() {
  const words = search.value.toLowerCase().split(/[\s*]+/);
  /** @param {string} text */
  const fits = (text) => words.every((word) => text.includes(word));
  const byDescription = [];
  matches = [];
  for (const { parameter, name, description } of searchable) {
    if (fits(name)) {
      matches.push(parameter);
    } else if (fits(description)) {
      byDescription.push(parameter);
    }
  }
  matches = matches.concat(byDescription);
  const share = matches.length < searchable.length ? `${formatCount(matches.length)} of ` : "";
  write(find("#matches"), share + formatCount(searchable.length));
  sheet.style.height = `${matches.length * ROW_PX}px`;
}

function inSight() {
  const first = Math.floor(list.scrollTop / ROW_PX);
  return { first, shown: matches.slice(first, first + Math.ceil(list.clientHeight / ROW_PX) + 1) };
}

function makeRow() {
  const cells = ["", "number", "", "", "number"].map((className) => make("span", { className }));
  return make("div", { className: "parameter", role: "option" }, ...cells);
}

function draw() {
  const { first, shown } = inSight();
  while (sheet.childElementCount !== shown.length) {
    if (sheet.childElementCount < shown.length) {
      sheet.append(makeRow());
    } else {
      sheet.lastElementChild?.remove();
    }
  }
  sheet.querySelectorAll("div").forEach((row, offset) => {
    const [parameter, index] = [shown[offset], first + offset];
    const { value, tone, age, isOld } = describeReading(parameter);
    const cells = row.querySelectorAll("span");
    write(cells[0], parameter.name);
    write(cells[1], value, tone);
    write(cells[2], parameter.unit, "quiet");
    write(cells[3], describeLimits(parameter), "quiet");
    write(cells[4], age, isOld ? "caution" : "quiet");
    cells[0].title = parameter.name; // A long one is cut.
    row.id = `parameter-${index}`;
    row.style.top = `${index * ROW_PX}px`;
    row.ariaSelected = String(index === selected);
    row.classList.toggle("is-plotted", session.plotted.includes(parameter.name));
  });
}

/** @param {number} index */
function select(index) {
  selected = Math.max(0, Math.min(index, matches.length - 1));
  inspect(matches[selected]); // First, since it takes its room from the list.
  const top = selected * ROW_PX;
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_PX - list.clientHeight));
  list.setAttribute("aria-activedescendant", `parameter-${selected}`);
  draw();
}

function plotSelected() {
  if (matches[selected]) {
    togglePlot(matches[selected].name);
  }
}

export function showParameterList() {
  want(() => inSight().shown.map(({ name }) => name));
  on("readings", draw);
  on("plotted", draw);
  on("run", () => {
    const before = matches[selected]?.name;
    searchable = Array.from(session.parameters.values(), (parameter) => ({
      parameter,
      name: parameter.name.toLowerCase(),
      description: parameter.description?.toLowerCase() ?? "",
    }));
    filter();
    select(matches.findIndex(({ name }) => name === before));
  });
  list.addEventListener("scroll", draw);
  new ResizeObserver(draw).observe(list);

  search.addEventListener("input", () => {
    filter();
    const exact = session.parameters.get(search.value.trim());
    select(exact ? matches.indexOf(exact) : 0);
  });
  const page = () => Math.floor(list.clientHeight / ROW_PX);
  const moves = {
    ArrowDown: () => select(selected + 1),
    ArrowUp: () => select(selected - 1),
    PageDown: () => select(selected + page()),
    PageUp: () => select(selected - page()),
    Enter: plotSelected,
  };
  const ends = { Home: () => select(0), End: () => select(matches.length) };
  search.addEventListener("keydown", (event) => dispatchKey(event, moves));
  list.addEventListener("keydown", (event) => dispatchKey(event, { ...moves, ...ends }));
  list.addEventListener("click", (event) =>
    select(Math.floor((event.clientY - sheet.getBoundingClientRect().top) / ROW_PX)),
  );
  list.addEventListener("dblclick", plotSelected);
}
