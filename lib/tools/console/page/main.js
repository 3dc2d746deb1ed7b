// Puts the page together, for a daemon or for a run file.

import { showBanner } from "./banner.js";
import { benchPanel } from "./bench_panel.js";
import { showControls } from "./controls.js";
import { goTo, showCursor } from "./cursor.js";
import { find, write } from "./dom.js";
import { faultsPanel } from "./faults_panel.js";
import { showInspector } from "./inspector.js";
import { listenToKeys } from "./keyboard.js";
import { liveHistory } from "./live_history.js";
import { showParameterList } from "./parameter_list.js";
import { Plots } from "./plots.js";
import { startPolling } from "./poll.js";
import { showReadouts } from "./readouts.js";
import { recordedHistory } from "./recorded_history.js";
import { eventsPanel, gapsPanel, inputsPanel } from "./recorded_panels.js";
import { call } from "./rpc.js";
import { schedulePanel } from "./schedule_panel.js";
import { session } from "./session.js";
import { streamPanels } from "./stream_panel.js";
import { showTabs } from "./tabs.js";
import { telecommandPanel } from "./telecommand_panel.js";
import { showTheme } from "./theme.js";
import { warningsPanel } from "./warnings_panel.js";

session.about = await call("about");
const { live, read_only, path } = session.about;
document.body.classList.toggle("is-recorded", !live);
document.body.classList.toggle("can-operate", !read_only);
write(find("#origin"), live && read_only ? `Read-only · ${path}` : path);

showTheme();
showBanner();
showReadouts();
showParameterList();
showInspector();
listenToKeys();
if (live) {
  showControls();
  new Plots(liveHistory(), () => {});
  const telecommands = telecommandPanel();
  const hasPackets = () => session.streams.some(({ noun }) => noun === "packet");
  showTabs([faultsPanel(), schedulePanel(), benchPanel(), warningsPanel()], () =>
    streamPanels().concat(hasPackets() ? telecommands : []),
  );
} else {
  showCursor();
  new Plots(recordedHistory(), goTo);
  showTabs([inputsPanel(), eventsPanel(), warningsPanel(), gapsPanel()], streamPanels);
}
startPolling();
