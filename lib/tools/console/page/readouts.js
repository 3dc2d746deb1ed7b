// The run at a glance, along the top.

import { find, make, write } from "./dom.js";
import { decimalsOf, formatClock, formatCount, formatNanoseconds } from "./format.js";
import { formatDuration, formatSeconds, toNumber } from "./format.js";
import { isRunning, on, session, want } from "./session.js";

/** @import { Status, Tone } from "./types.js" */

/** @typedef {{text: string, note?: string, tone?: Tone} | null} Readout Null hides it. */

/** @type {Record<Status["state"], Tone>} */
const STATE_TONES = {
  empty: "quiet",
  standby: "",
  executing: "well",
  waiting: "caution",
  finished: "",
  failed: "alarm",
  recorded: "",
};

/** @type {{wall: number, time: number}[]} The last two seconds of an executing run. */
let progress = [];

function achievedSpeed() {
  const latest = { wall: performance.now() / 1000, time: Number(session.status.time) };
  progress = isRunning() ? [...progress.filter(({ wall }) => latest.wall - wall < 2), latest] : [];
  const [first] = progress;
  return first && latest.wall - first.wall > 1
    ? (latest.time - first.time) / (latest.wall - first.wall)
    : null;
}

/** @type {Record<string, (status: Status) => Readout>} */
const READOUTS = {
  State({ state, result, waiting_on }) {
    if (session.trouble) {
      return { text: "unknown", note: "no contact", tone: "alarm" };
    }
    const note = waiting_on ? `for ${waiting_on}` : result;
    return { text: state, note: note && note !== state ? note : "", tone: STATE_TONES[state] };
  },

  Time({ time, dt, ticks, stop_time }) {
    const decimals = decimalsOf(dt ?? "");
    const end = stop_time ? ` of ${stop_time}` : "";
    const note = `${formatSeconds(time, decimals)}${end} s · ${formatCount(ticks)} ticks`;
    return dt ? { text: formatClock(time, decimals), note } : null;
  },

  Cursor({ dt = "" }) {
    const decimals = decimalsOf(dt);
    const time = session.cursor?.toFixed(decimals);
    return time ? { text: formatClock(time, decimals), note: `${time} s` } : null;
  },

  Speed({ speed, realtime, cpu }) {
    const achieved = achievedSpeed();
    if (speed === null) {
      const note = achieved ? `×${formatCount(Number(achieved.toPrecision(2)))}` : "not paced";
      return { text: "flat out", note };
    }
    const note = realtime ? `real time, CPU ${cpu}` : "NOT real time";
    return speed ? { text: `×${speed}`, note, tone: realtime ? "" : "caution" } : null;
  },

  "Lateness p99"({ speed, timing }) {
    if (!speed || !timing) {
      return null;
    }
    const [p50, p99, max] = [
      timing.lateness_ns.p50,
      timing.lateness_ns.p99,
      timing.lateness_ns.max,
    ];
    const note = `median ${formatNanoseconds(p50)} · max ${formatNanoseconds(max)}`;
    return { text: formatNanoseconds(p99), note };
  },

  Overruns({ speed, timing }) {
    return speed && timing
      ? { text: formatCount(timing.overruns), tone: timing.overruns > 0 ? "caution" : "" }
      : null;
  },

  PPS() {
    const state = session.readings.get("pps.state")?.value;
    const offset = toNumber(session.readings.get("pps.offset")?.value ?? 0);
    const tone = state === "locked" ? "well" : "caution";
    return state ? { text: String(state), note: `offset ${formatDuration(offset)}`, tone } : null;
  },

  Peers({ links = [] }) {
    const connected = links.filter((link) => link.connected).length;
    const tone = connected < links.length ? "caution" : "";
    return links.length > 0 ? { text: `${connected} of ${links.length}`, tone } : null;
  },

  Outputs({ armed, hardware = [] }) {
    if (armed) {
      return { text: "ARMED", tone: "alarm" };
    }
    return armed === false && hardware.some((each) => each.has_outputs) ? { text: "safe" } : null;
  },

  Recording({ recording }) {
    if (!recording) {
      return null;
    }
    const { bytes, closed, error, gaps } = recording;
    const text = error ? "FAILED" : closed ? "closed" : "on";
    const note = `${(bytes / 1e6).toFixed(1)} MB${gaps.length > 0 ? ", with gaps" : ""}`;
    return { text, note, tone: error ? "alarm" : gaps.length > 0 ? "caution" : "" };
  },

  Faults({ dt }) {
    const active = session.faults.filter((fault) => fault.active).length;
    const coming = session.faults.length - active;
    const note = coming > 0 ? `${coming} to come` : "";
    return dt && session.about.live
      ? { text: formatCount(active), note, tone: active > 0 ? "caution" : "" }
      : null;
  },

  Warnings({ dt, warnings }) {
    const tone = warnings.length > 0 ? "caution" : "";
    return dt ? { text: formatCount(warnings.length), tone } : null;
  },
};

export function showReadouts() {
  want(() => ["pps.state", "pps.offset"]);
  for (const [name, read] of Object.entries(READOUTS)) {
    const [text, note] = [make("output", { ariaLive: "off" }), make("small")];
    const element = make("div", { hidden: true }, make("dt", {}, name), make("dd", {}, text, note));
    element.dataset.name = name;
    find("#readouts").append(element);
    on("status", () => {
      const readout = read(session.status);
      element.hidden = !readout;
      write(text, readout?.text ?? "", readout?.tone);
      write(note, readout?.note ?? "");
    });
  }
  on("status", () => {
    const { name, state } = session.status;
    write(find("#scenario"), name || "Console");
    document.title = [session.trouble ? "NO CONTACT" : state, name, "Orrery"]
      .filter(Boolean)
      .join(" · ");
  });
}
