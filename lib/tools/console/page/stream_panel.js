// The records of the run's streams, live or from a file. Streams of one codec share a panel, whose
// columns and filters are those that the codec describes.

import { fieldsOf, make } from "./dom.js";
import { Feed } from "./feed.js";
import { asSentence, formatCount, formatSeconds } from "./format.js";
import { followCursor } from "./recorded_panels.js";
import { on, session } from "./session.js";
import { MAX_ROWS, Table } from "./table.js";

/** @import { Row } from "./table.js" */
/** @import { Panel, Stream, StreamField, StreamRecord, Tone } from "./types.js" */

/** @type {Record<StreamRecord["severity"], Tone>} */
const TONES = { routine: "quiet", normal: "", caution: "caution", alarm: "alarm" };

/** @param {StreamRecord} record */
const describe = ({ time, stream, cells, severity }) => ({
  cells: [formatSeconds(time, 6), stream, ...cells],
  tone: TONES[severity],
});

/** @param {string[]} choices */
const optionsOf = (choices) => [
  new Option("all", ""),
  ...choices.map((choice) => new Option(choice, choice)),
];

/** @param {StreamField} field */
function filterFor({ name, title, type, labels }) {
  if (type === "flag") {
    const box = make("input", { name, type: "checkbox", value: "true" });
    return make("label", { className: "check" }, box, title);
  }
  const input =
    labels.length > 0
      ? make("select", { name }, ...optionsOf(labels))
      : make("input", { name, size: 5, placeholder: "all" });
  return make("label", {}, title, input);
}

/**
 * Keeps a table filled with the latest records, the newest first.
 * @param {Stream} stream
 * @param {{element: HTMLElement, form: HTMLFormElement, table: Table}} parts
 * @param {() => {streams: string[]}} wanted
 */
function followLive({ noun, volume }, { element, form, table }, wanted) {
  const opened = volume === "low" ? "page" : "panel";
  const ifEmpty = `No ${noun} has come since this ${opened} was opened.`;
  const hold = make("input", { type: "checkbox" });
  form.append(make("label", { className: "check" }, hold, "Hold"));
  /** @type {Row[]} */
  const rows = [];
  let key = 0;
  // A stream takes few listeners, and one that falls behind makes the run warn.
  let isFollowed = volume === "low";

  const feed = new Feed({
    method: "streams.subscribe",
    params() {
      const isRead = !element.hidden && !document.hidden && !hold.checked;
      isFollowed = isRead || (isFollowed && volume !== "high");
      return isFollowed && wanted().streams.length > 0 ? { ...wanted(), rows: true } : null;
    },
    room: MAX_ROWS,
    receive(/** @type {StreamRecord[]} */ records, missed) {
      records.forEach((record, index) => {
        const before = (record.dropped ?? 0) + (index === 0 ? missed : 0);
        if (before > 0) {
          rows.unshift({ key: ++key, cells: [`${formatCount(before)} missed`], tone: "quiet" });
        }
        rows.unshift({ key: ++key, ...describe(record) });
      });
      rows.splice(MAX_ROWS);
    },
  });

  const draw = () => table.show(rows, (row) => row, asSentence(feed.problem) || ifEmpty);
  function restart() {
    feed.forget();
    rows.length = 0;
    draw();
  }
  on("run", restart);
  form.addEventListener("input", (event) => event.target === hold || restart());
  return () => (hold.checked ? undefined : draw());
}

/**
 * @param {Stream} stream Any of its codec.
 * @returns {Panel}
 */
function streamPanel(stream) {
  const { codec, title, noun, columns, fields } = stream;
  const names = () => session.streams.flatMap((each) => (each.codec === codec ? each.name : []));
  const chooser = make("select");
  const form = make(
    "form",
    { className: "fields", autocomplete: "off", onsubmit: () => false },
    make("label", {}, "Stream", chooser),
    ...fields.filter(({ filter }) => filter).map(filterFor),
  );
  const table = new Table(["Time>", "Stream", ...columns]);
  const element = make("div", { hidden: true }, form, table.element);

  function listStreams() {
    const chosen = chooser.value;
    chooser.replaceChildren(...optionsOf(names()));
    chooser.value = names().includes(chosen) ? chosen : "";
  }
  listStreams();
  on("run", listStreams);
  const wanted = () => ({
    streams: chooser.value ? [chooser.value] : names(),
    where: fieldsOf(form),
  });

  if (!session.about.live) {
    const ifEmpty = `No such ${noun} follows the cursor.`;
    const refresh = followCursor(table, "streams.read", describe, ifEmpty, wanted);
    return { title, element, refresh };
  }
  return { title, element, refresh: followLive(stream, { element, form, table }, wanted) };
}

/** @type {Map<string, Panel>} By codec. A panel outlives its run, so a reset keeps its filter. */
const panels = new Map();

/** Those of the present run. */
export function streamPanels() {
  const ofStreams = session.streams.map((stream) => {
    const panel = panels.get(stream.codec) ?? streamPanel(stream);
    panels.set(stream.codec, panel);
    return panel;
  });
  return [...new Set(ofStreams)].sort((a, b) => a.title.localeCompare(b.title));
}
