"""The console's page in Chromium, worked as an operator works it: mostly from the keyboard."""

import re
import signal
import socket
import unittest

from browser import DOWN, END, ENTER, ESCAPE, LACK, RIGHT, TAB, Browser
from console_harness import Console, file_with_a_gap, spike
from harness import BUILD, ORRERYD, ROOT, SANITIZED, SPEED, TORQUE, Daemon, SystemTest
from harness import compile_model, wheel

DEMO = ROOT / "config/scenarios/demo.yaml"
FLIGHT_SOFTWARE = BUILD / "examples/flight_software/pps_clock-erc32.elf"
ERC32 = BUILD / "libexec/orrery/orrery-erc32"
MARKUP = "<img src=x onerror=alert(1)>&amp;"

STATE, TIME = '[data-name="State"]', '[data-name="Time"]'
PANEL, VALUE = '[role="tabpanel"]', "#inspector output"

CLOCK = """
static void poll(void* context) {}

int SMIModelInit(const char* instance) {
  return SMIExtScheduleEvent(SMIPublishService("poll", poll, 0), 4000000000, 2500000000) < 0;
}
"""

# The page counts intervals to tell that an answer is overdue, and then disables its controls. On a
# busy host that could swallow a test's keys, so intervals pass only where a test says so.
HELD_CLOCK = """
const everyInterval = setInterval;
setInterval = (action, period) => everyInterval(() => window.intervalsPass && action(), period);
"""

OFFERED = """
return [...document.querySelector("#inject [name=value]").list.options].map(({value}) => value);
"""

# For each plot, its line's first, highest and last height, from 0 (bottom) to 1.
TRACES = """
return [...document.querySelectorAll(".chart canvas:first-of-type")].map((canvas) => {
  const {width, height} = canvas;
  const {data} = canvas.getContext("2d").getImageData(0, 0, width, height);
  const line = [];
  for (let x = 0; x < width; x++) {
    for (let y = 0; y < height; y++) {
      const [red, , blue, alpha] = data.subarray(4 * (y * width + x));
      if (alpha > 128 && blue - red > 60) line.push(1 - y / height);
    }
  }
  return line.length > width / 2 ? [line[0], Math.max(...line), line.at(-1)] : null;
});
"""


@unittest.skipIf(LACK, LACK)
@unittest.skipIf(SANITIZED, "the page is the same in every build, and test_console has the server")
class Page(SystemTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)
        cls.browser.devtools("Page.addScriptToEvaluateOnNewDocument", source=HELD_CLOCK)
        cls.see, cls.keys = cls.browser.see, cls.browser.keys

    def tearDown(self):
        errors = self.browser.errors()
        self.browser.open("about:blank")
        self.assertEqual(errors, [])

    def open(self, *arguments):
        self.console = Console(self, *arguments)
        self.browser.open(self.console.link)
        self.see("#matches", r"\d")

    def watch(self, scenario, *arguments, **options):
        daemon = self.daemon(scenario, **options)
        daemon.call("status")
        self.open("--socket", daemon.path, *arguments)
        return daemon

    def choose(self, name, then=""):
        self.keys(ESCAPE, "/", name, then, ESCAPE)
        self.see("#inspector h2", f"^{name}$")

    def run_until(self, time, clock):
        self.see("#start[aria-disabled=false]", "Start")
        self.keys(ESCAPE, "r", TAB * 4, time, ENTER)
        self.see(f"{STATE}, {TIME}", f"standby TIME {clock}")

    def see_trace(self, is_right):
        """Waits until the first plot's line fits."""

        def fits():
            traces = self.browser.run(TRACES)
            return traces and traces[0] and is_right(*traces[0])

        self.browser.until(fits, lambda: f"a line, not {self.browser.run(TRACES)}")

    def test_an_operator_detumbles_the_demo_silences_a_wheel_sees_safe_mode_and_clears_it(self):
        daemon = self.watch(DEMO)
        self.choose("dhs.obc.body_rate", then=ENTER)
        self.keys("6")
        self.see(PANEL, "No packet has come")
        self.run_until("40min", "00:40:00.0")
        self.see(VALUE, r"^(0\.0\d+|[\d.]+e-\d+) deg/s")
        self.see_trace(lambda first, peak, last: peak > 0.8 and last < 0.3)
        self.choose("dhs.obc.mode")
        self.see(VALUE, r"^pointing \(2\)$")

        self.choose("aocs.rw_y.speed")
        self.keys("f", "silent", TAB, ENTER)
        self.see(PANEL, "aocs.rw_y.speed silent 2400 s — in force")
        self.run_until("41min", "00:41:00.0")
        self.see("#list [aria-selected=true] [data-tone=caution]", "60 s$")
        self.choose("dhs.obc.mode")
        self.see("#inspector", r"^dhs.obc.mode safe \(0\) The mode")
        self.keys("6")
        self.see(PANEL, "wheel_silent")

        self.keys("1")
        self.see(PANEL, "in force")
        self.keys(TAB * 9, ENTER)
        self.see(PANEL, "No fault is in force")
        self.run_until("42min", "00:42:00.0")
        self.choose("dhs.obc.mode_cmd")
        self.keys("i", "2", ENTER)
        self.see("#outcome", r"dhs.obc.mode_cmd = pointing \(2\) at 2520 s")
        self.run_until("43min", "00:43:00.0")
        self.choose("dhs.obc.mode")
        self.see(VALUE, r"^pointing \(2\)$")
        kinds = [warning["kind"] for warning in daemon.call("status")["warnings"]]
        self.assertEqual([kind for kind in kinds if kind.endswith("dropped")], [])

    def test_labels_are_offered_taken_and_shown_as_text_live_and_from_a_run_file(self):
        mode = {"dtype": "int", "classification": "TC", "labels": {0: "off", 1: MARKUP}}
        heat = {"dtype": "float", "classification": "TC", "raw_type": "uint8"}
        heat["calibration"] = {"type": "polynomial", "coefficients": [-40, 0.5]}
        self.write("srdb.json", {"parameters": {"p.wide_in": mode, "p.real_in": heat}})
        equipment = [{"id": "p", "library": compile_model("probe.c")}]
        scenario = wheel(equipment=equipment, srdb={"baseline": "srdb.json"})
        daemon = self.daemon(scenario, "--record=a.orr")
        daemon.call("step", ticks=10)
        self.open("--socket", daemon.path)
        self.choose("p.real_in")
        self.see("#inspector p", "raw 80$")
        self.choose("p.wide_in", then=ENTER)
        self.assertEqual(self.browser.run(OFFERED), ["off", MARKUP])
        self.keys("i", MARKUP, ENTER)
        shown = re.escape(f"{MARKUP} (1)")
        self.see("#outcome", shown)
        daemon.call("step", ticks=10)
        self.see(f"#list [aria-selected=true], {VALUE}, figcaption", f"({shown}.*){{3}}")
        self.browser.open("about:blank")
        daemon.stop()

        self.open(self.folder / "a.orr")
        self.choose("p.wide_in", then=ENTER)
        self.see(VALUE, f"^{shown}$")
        self.see(".dygraph-axis-label-y", f"^off {re.escape(MARKUP)}$")

    def test_it_says_when_the_daemon_or_the_server_is_gone_and_recovers(self):
        daemon = self.watch(wheel())
        self.choose(SPEED, then=ENTER)
        daemon.call("step", ticks=10)
        self.see(TIME, "00:00:01.0")
        place_of_stop = "return document.querySelector('#stop').getBoundingClientRect().y"
        place = self.browser.run(place_of_stop)
        daemon.popen.send_signal(signal.SIGSTOP)
        try:
            self.browser.run("window.intervalsPass = true")
            self.see("#banner", "not answer")
            self.browser.run("window.intervalsPass = false")
            self.assertEqual(self.browser.run(place_of_stop), place)
        finally:
            daemon.stop(signal.SIGKILL)
        self.see("#banner", "The daemon is gone")
        self.see(f"body.is-stale {STATE}", "unknown")

        again = Daemon(self, [ORRERYD, "--socket", daemon.path], daemon.path)
        self.see("#banner", "No scenario is loaded")
        commands = [{"at": 0, "name": TORQUE, "value": 0.1}]
        again.call("load", path=str(self.scenario_file(wheel(name="second", commands=commands))))
        self.see("body:not(.is-stale) figcaption", SPEED)
        self.run_until("2", "00:00:02.0")
        self.see("figcaption output", "^19 ")
        self.see_trace(lambda first, peak, last: first < 0.3 and last > 0.8)
        self.see("#banner", "^$")

        again.call("reset")
        self.see("figcaption output", "^0 ")
        self.browser.until(lambda: self.browser.run(TRACES) == [None], lambda: "an empty plot")
        self.console.stop()
        self.see("#banner", "The console's server is gone")

    def test_the_controls_steer_a_paced_run_and_a_refusal_says_why(self):
        paced = {"tick": "realtime", "realtime": {"spin": "off"}}
        daemon = self.watch(wheel(bench=paced))
        self.keys("r", TAB * 2, "3", ENTER)
        self.see(f"{STATE}, {TIME}", "standby TIME 00:00:00.3")
        self.keys(TAB * 2, "soon", ENTER)
        self.see("#outcome", 'Refused: .*"soon"')
        self.keys(TAB * 2, "2.5", ENTER)
        self.see('[data-name="Speed"]', "×2.5")
        self.keys(ESCAPE, "r", ENTER)
        self.see(f"{STATE}, [data-name^=Lateness]", r"executing LATENESS P99 .* median")
        self.keys(TAB, ENTER)
        self.see(STATE, "standby")
        self.browser.click("#stop")
        self.keys(ENTER)  # The focus is on Cancel.
        self.assertEqual(daemon.call("status")["state"], "standby")
        self.keys(ENTER, TAB, ENTER)
        self.see(STATE, "finished stopped")
        self.keys(TAB, ENTER, TAB, ENTER)
        self.see(f"{STATE}, {TIME}", "standby TIME 00:00:00.0")

    def test_arming_takes_a_typed_word_and_disarming_nothing(self):
        card = {"type": "aim", "library": str(BUILD / "test/card/libaim_standin.so")}
        mapping = {"rt": 5, "sa": 1, "parameter": TORQUE, "direction": "BC_to_RT"}
        buses = [{"id": "platform", "type": "mil1553", "mappings": [mapping]}]
        bench = {"buses": {"platform": {"card": card, "timing": "wait", "timeout": 30}}}
        daemon = self.watch(wheel(buses=buses, bench=bench))
        self.browser.click("#arm")
        self.see("#confirm", "will transmit .*platform.* Type ARM")
        self.keys(ENTER, "a", ENTER)
        self.see("#confirm", "Type ARM")
        self.assertFalse(daemon.call("status")["armed"])
        self.keys("rm", ENTER)
        self.see('[data-name="Outputs"]', "ARMED")
        self.browser.click("#disarm")
        self.see('[data-name="Outputs"]', "safe")

    def test_the_panels_show_the_schedule_the_bus_and_the_bench(self):
        mapping = {"rt": 5, "sa": 1, "parameter": TORQUE, "direction": "BC_to_RT"}
        deaf = socket.socket()
        self.addCleanup(deaf.close)
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        scenario = wheel(
            buses=[{"id": "platform", "type": "mil1553", "mappings": [mapping]}],
            faults=[{"target": "platform.rt5", "kind": "no_response", "line": "A"}],
            peers=[{"id": "dynamics", "connect": port, "timing": "realtime", "send": [SPEED]}],
            bench={"tick": "realtime", "pps": {"input": "simulated"}},
        )
        scenario["equipment"] += [
            {"id": "clock", "library": compile_model(CLOCK)},
            {"id": "rw_y", "model": "ideal_wheel", "worker": "aside"},
        ]
        daemon = self.watch(scenario, "--read-only")
        self.see(PANEL, "platform.rt5 no_response on line A")
        self.assertEqual(self.browser.text("#controls, #new-fault, #fault, td button"), "")
        self.see("#origin", "Read-only")
        self.keys("5")

        def has_messages():
            return daemon.call("step") and "TIME-OUT" in self.browser.text(PANEL)

        self.browser.until(has_messages, lambda: self.browser.text(PANEL))
        self.see(PANEL, f"platform B BC → RT5 sa1 retry 1 2800 {TORQUE} = 0")
        daemon.call("reset")
        daemon.call("step", ticks=10)
        self.keys("2")
        self.see(PANEL, "REMAIN TIME .* 1.500 s 4 s clock.poll")
        self.keys("3")
        self.see(PANEL, "PPS .* (acquiring|locked) .* Peers .* dynamics realtime NOT connected")
        self.see(PANEL, "Workers .* aside 1")
        self.keys(RIGHT)
        self.see("#tabs [aria-selected=true]", "^Warnings$")
        self.see("#tabs", "^Faults Schedule Bench Warnings 1553$")

    def test_it_says_that_a_procedure_holds_the_bench(self):
        holder = self.watch(wheel()).connect()
        holder.call("bench.hold", name="wheel_spin")
        self.see("#banner", "A test procedure holds the bench. It is wheel_spin")
        self.see("#controls [aria-disabled=false]", "^Stop…$")
        holder.close()
        self.see("#start[aria-disabled=false]", "Start")
        self.see("#banner", "^$")

    @unittest.skipUnless(FLIGHT_SOFTWARE.exists() and ERC32.exists(), "no flight software is built")
    def test_it_shows_what_the_flight_software_prints(self):
        self.watch(wheel(emulator={"type": "erc32", "image": str(FLIGHT_SOFTWARE)}))
        self.keys("r", TAB * 3, ENTER, "3")
        self.see(PANEL, r"Flight computers .* emulator erc32 running 0.1 s")
        self.keys("5")
        self.see(PANEL, "console ERC32 flight software is up")

    @unittest.skipUnless(FLIGHT_SOFTWARE.exists() and ERC32.exists(), "no flight software is built")
    def test_an_operator_switches_one_of_two_computers_off(self):
        computers = [{"id": name, "type": "erc32", "image": str(FLIGHT_SOFTWARE)} for name in ("obc_a", "obc_b")]
        self.watch(wheel(emulator=computers))
        self.choose("aocs.rw_x.speed")
        self.browser.run('document.querySelector("#new-fault [name=target]").dispatchEvent(new Event("focus"))')
        self.browser.until(lambda: self.browser.run('return document.querySelector("#targets [value=obc_b]") !== null'), lambda: "the id")
        self.keys("f", "power_off")
        self.browser.run('document.querySelector("#new-fault [name=target]").value = "obc_b"')
        self.keys(TAB, ENTER)
        self.see(PANEL, "obc_b power_off 0 s — in force")
        self.run_until("0.1", "00:00:00.1")
        self.keys(ESCAPE, "3")
        self.see(PANEL, "obc_a erc32 running .* obc_b erc32 off")
        self.keys("5")
        self.see(PANEL, "console/obc_a ERC32 flight software is up")

    def test_an_operator_sends_a_telecommand_by_name_and_sees_the_packets(self):
        self.watch(ROOT / "examples/packets/wheel.yaml")
        self.keys("7")
        self.see(PANEL, "This page has sent no telecommand")
        self.browser.run('document.querySelector("#new-telecommand input").focus()')
        self.keys("SetTorque", TAB, "0.3", ENTER)
        self.see("#outcome", "0.2")
        self.browser.run('document.querySelector("#arguments input").select()')
        self.keys("-0.1", ENTER)
        self.see(PANEL, r"torque \(Nm\) .* line SetTorque torque = -0.1 sent")
        self.keys(ESCAPE, "5")
        self.see(PANEL, "No packet has come")
        self.run_until("0.7", "00:00:00.7")
        self.see(PANEL, r"telemetry Status whole KIND = 129, MODE = off \(0\), SPEED = -5 rpm")

    def test_a_run_file_is_read_about_a_cursor_and_zooms_into_detail(self):
        file = self.folder / "spike.orr"
        daemon = self.daemon(spike(), "--record", file)
        daemon.call("run_until", time=5)
        daemon.call("inject", name=TORQUE, value=0)
        daemon.call("run_until", time=1000)
        daemon.stop()
        self.open(file)
        self.see(f"{STATE}, {TIME}", "recorded completed TIME 00:16:40.0")
        self.assertEqual(self.browser.text("#controls, #fault"), "")
        self.choose(SPEED, then=ENTER)
        self.see_trace(lambda first, peak, last: first == last < 0.3 and peak > 0.8)
        self.see(PANEL, f"5 Go to uid .*{TORQUE}")
        self.keys("1", TAB * 2, ENTER)
        self.see('[data-name="Cursor"]', "00:00:05.0")
        self.keys("r", "700.1", ENTER)
        self.see(VALUE, "^1 rpm")
        self.keys(ESCAPE, "5")
        self.see(PANEL, r"DATA 700\.1\d+ bus/platform A RT5 sa2 → BC 2800")
        self.browser.drag(".frame", 0.6, 0.8)
        self.see("#sampling", r"^[56]\d\d\.?\d* to [78]\d\d\.?\d* s")
        self.keys(ESCAPE, "p", "+" * 10)
        self.see("#sampling", r"^(699|700)\.?\d* to 70[01]\.?\d* s$")
        self.see(".chart", r"11:40\.2")

    def test_a_run_file_shows_its_packets_and_a_reload_keeps_their_panel(self):
        file = self.folder / "demo.orr"
        self.summary(DEMO, "--record", file, "--set=simulation.stop_time=30")
        self.open(file)
        self.see("#tabs", "^Inputs Log Warnings Gaps 1553 Telemetry$")
        self.keys("6")
        self.browser.send("/refresh")
        self.see("#tabs [aria-selected=true]", "^Telemetry$")
        self.keys("r", "0", ENTER)
        self.see(PANEL, r"telemetry TM\(3,25\) housekeeping .*dhs.obc.mode = ")

    def test_a_gap_in_a_run_file_is_announced_listed_and_left_empty(self):
        file, first, last = file_with_a_gap(self)
        self.open(file)
        self.see("#banner", "The recording has gaps")
        self.keys("4")
        self.see(PANEL, f"CAUSE {first} {last} {last - first + 1:,} samples/1 slow_disk$")
        self.choose(SPEED, then=ENTER)
        self.keys("r", str(last), ENTER)
        self.see("#list [aria-selected=true]", "— .* missing$")
        self.keys(ESCAPE, "r", str(last + 1), ENTER)
        self.see(VALUE, "^0 rpm")
        file.unlink()
        self.see("#banner", "The file is gone")

    def test_names_and_messages_stay_text(self):
        definition = {"description": MARKUP, "unit": "rpm", "dtype": "float", "valid_range": [1, 2]}
        definition |= {"classification": "TM", "domain": "AOCS", "model_id": "rw_x"}
        srdb = self.write("srdb.yaml", {"parameters": {SPEED: definition}})
        self.watch(wheel(name=MARKUP, srdb={"baseline": str(srdb)})).call("step")
        self.choose(SPEED, then=ENTER)
        self.see("#list", "! 0 rpm 1 … 2")
        self.keys("4")
        self.see(PANEL, f"out_of_range {SPEED}")
        self.choose(TORQUE)
        self.keys("i", "<img src=x>", ENTER)
        self.see("#outcome", "<img src=x>")
        for place in ("h1", "figcaption"):
            self.assertIn(MARKUP, self.browser.text(place))
        self.assertEqual(self.browser.run("return document.querySelectorAll('img').length"), 1)

    def test_a_value_beyond_its_limits_is_sent_only_after_a_question(self):
        definition = {"dtype": "float", "classification": "TC", "valid_range": [0, 10]}
        srdb = self.write("srdb.yaml", {"parameters": {"eps.load.power": definition}})
        pcdus = [{"id": name, "model": "pcdu"} for name in "ab"]
        daemon = self.watch(wheel(equipment=pcdus, srdb={"baseline": str(srdb)}))
        self.choose("b.eps.load.power")
        self.keys("i", "500", ENTER)
        self.see("#confirm", "500 W for eps.load.power is beyond its limits, 0 to 10")
        self.keys(ESCAPE)
        self.see("#outcome", "Nothing was sent")
        self.assertFalse(daemon.call("peek", name="b.eps.load.power")["pending"])
        self.keys(ENTER)
        self.see("#confirm", "beyond its limits")
        self.keys(TAB, ENTER)
        self.see("#outcome", "b.eps.load.power = 500 at 0 s. .* beyond its limits")
        self.assertEqual([daemon.client.value(f"{name}.eps.load.power") for name in "ab"], [30, 500])

    def test_a_long_list_has_only_the_rows_in_sight(self):
        wheels = [{"id": f"w{index:04}", "model": "ideal_wheel"} for index in range(1000)]
        self.watch(wheel(equipment=wheels))
        self.keys("/", "w0 speed", ESCAPE, END)
        self.see("#matches", "1,000 of 2,001")
        self.see("#list [aria-selected=true]", "aocs.w0999.speed 0")
        self.assertLess(self.browser.run("return document.querySelectorAll('#list *').length"), 300)
        self.keys("/", "w012", DOWN)
        self.see("#inspector h2", "aocs.w0120.torque_cmd")

    def test_a_series_keeps_a_spike_and_a_break_in_bounded_memory(self):
        self.watch(wheel())
        length, points = self.browser.run(
            """return import("./series.js").then(({Series}) => {
              const series = new Series();
              const odd = {1234: 99, 5678: -99, 9999: NaN};
              for (let t = 0; t < 300000; t++) series.add(t, odd[t] ?? Math.sin(t));
              const points = series.points([0, 300000], 300);
              return [series.length, points.filter(([, value]) => !(Math.abs(value) <= 1))];
            })"""
        )
        self.assertLessEqual(length, 16384)
        self.assertEqual(points, [[1234, 99], [5678, -99], [9999, None]])
