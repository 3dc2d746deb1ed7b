// The one thing that the operator most needs to know, if there is any.

import { find, write } from "./dom.js";
import { asSentence, formatDuration } from "./format.js";
import { on, session } from "./session.js";

/** @import { Trouble } from "./types.js" */

/** @returns {Trouble | null} */
function mostPressing() {
  const { status, trouble, isStale } = session;
  if (trouble) {
    return trouble;
  }
  if (status.state === "failed" || status.result === "failed") {
    return { tone: "alarm", title: "The run has failed", detail: asSentence(status.reason ?? "") };
  }
  if (status.result === "incomplete") {
    const detail = asSentence(status.reason ?? "");
    return { tone: "alarm", title: "The recording is incomplete", detail };
  }
  if (status.gaps?.some(({ cause }) => cause !== "trimmed")) {
    return { tone: "caution", title: "The recording has gaps", detail: "See the panel Gaps." };
  }
  if (status.state === "recorded" && !status.result) {
    const detail = "The run was killed, or was still going on when the console opened its file.";
    return { tone: "caution", title: "The recording has no end", detail };
  }
  if (status.gaps?.length) {
    const detail = "`orrery replay FILE --record OUT` records the whole run again.";
    return { tone: "quiet", title: "The oldest samples were trimmed", detail };
  }
  if (status.stalled_for) {
    const detail = `${status.waiting_on} has not returned for ${formatDuration(Number(status.stalled_for))}.`;
    return { tone: "alarm", title: "The run is stuck", detail };
  }
  if (status.loading) {
    return { tone: "caution", title: "A scenario is being loaded", detail: "" };
  }
  if (status.held_by) {
    const detail = `It is ${status.held_by}. Until it ends, the run can only be stopped or disarmed.`;
    return { tone: "caution", title: "A test procedure holds the bench", detail };
  }
  if (status.state === "empty") {
    const detail = "Load one with `orrery load SCENARIO`, and it will appear here.";
    return { tone: "quiet", title: "No scenario is loaded", detail };
  }
  if (isStale) {
    const cause = status.waiting_on ? `The run is waiting for ${status.waiting_on}. ` : "";
    const detail = `${cause}What is greyed is the last that could be read.`;
    return { tone: "caution", title: "The values are old", detail };
  }
  return null;
}

export function showBanner() {
  const banner = find("#banner");
  on("status", () => {
    const news = mostPressing();
    banner.hidden = !news;
    banner.dataset.tone = news?.tone ?? "";
    write(find("#banner strong"), news ? `${news.title}.` : "");
    write(find("#banner span"), news?.detail ?? "");
    document.body.classList.toggle("is-lost", session.trouble !== null);
    document.body.classList.toggle("is-stale", session.trouble !== null || session.isStale);
  });
}
