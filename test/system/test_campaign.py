"""orrery test, orrery campaign and orrery merge: every case is accounted for."""

import json
import os
import re
import shlex
import shutil
import signal
import sqlite3
from contextlib import closing, contextmanager
from csv import DictReader
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

from harness import (
    BUILD,
    ORRERY,
    ROOT,
    SPEED,
    TORQUE,
    SystemTest,
    compile_model,
    parse_json,
    wait_until,
    wheel,
)

# 0.1 Nm for 2 s gives 20 rpm, and only from rest.
SPIN = f'await sim.inject("{TORQUE}", 0.1); await sim.wait(2);'
PASSES = SPIN + f'await sim.expect("{SPEED}", {{ near: 20, tolerance: 1e-9 }});'
FAILS = SPIN + f'\nawait sim.expect("{SPEED}", {{ below: 25.5, during: 1 }});'
TRIVIAL = 'sim.verify("it", true);'
ENDLESS = 'fs.writeFileSync("looping", ""); for (;;) {}'

CRASHING_MODEL = """
#include <signal.h>
static void crash(void* context) { raise(SIGKILL); }
int SMIModelInit(const char* id) { SMIPublishService("crash", crash, 0); return 0; }
"""

UNREPEATABLE_MODEL = """
#include <unistd.h>
static double process;
static void step(void* context) { process = getpid(); }
int SMIModelInit(const char* id) {
  SMIPublishData("process", SMI_FLOAT64, &process, 1, SMI_OUT);
  return SMIExtScheduleEvent(SMIPublishService("step", step, 0), 100000000, 0) < 0;
}
"""


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.links, self.ids, self.text = [], [], set(), ""
        self.feed(file.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]
        self.ids |= {value for name, value in attributes if name == "id"}

    def handle_data(self, data):
        self.text += data


def verdicts(report):
    return {case["name"]: case["verdict"] for case in report["cases"]}


class CampaignTest(SystemTest):
    def setUp(self):
        super().setUp()
        self.write("scenario.yaml", wheel())

    def procedure(self, name, body, requirements=()):
        return self.write(
            f"p/{name}.mjs",
            f'import fs from "node:fs"; export const requirements = {json.dumps(requirements)};\n'
            f"export default async function (sim) {{ {body} }}",
        )

    def command(self, *arguments, out="out", **keys):
        keys = {"scenario": "scenario.yaml", "procedures": ["p"], **keys}
        return [ORRERY, "campaign", self.write("campaign.yaml", keys), "--out", out, *arguments]

    def campaign(self, *arguments, status=0, **keys):
        return self.execute(*self.command("--json", *arguments, **keys), status=status).json

    def refused(self, *arguments, status=2, **keys):
        """What a campaign says when it will not begin."""
        process = self.execute(*self.command(*arguments, out="unwritten", **keys), status=status)
        self.assertFalse((self.folder / "unwritten").exists())
        return process.stderr

    def report(self, out="out"):
        return parse_json((self.folder / out / "report.json").read_bytes())

    @contextmanager
    def case_under_way(self, status, *arguments, **keys):
        """Holds a case back from its end, after a check that has passed."""
        self.procedure(
            "held",
            "await sim.wait(0.2);" + TRIVIAL + 'fs.writeFileSync("held", "");'
            'while (fs.existsSync("held")) await new Promise((go) => setTimeout(go, 10));',
        )
        runner = self.start(*self.command(*arguments, **keys))
        wait_until((self.folder / "held").exists, "the script")
        yield
        (self.folder / "held").unlink()
        self.assertEqual(runner.wait(), status, runner.stdout)

    def survivors(self):
        """The processes whose working directory is this test's folder."""
        found = []
        for link in Path("/proc").glob("[0-9]*/cwd"):
            try:
                found += [link.parent.name] if link.readlink() == self.folder else []
            except OSError:
                continue
        return found


class Verdicts(CampaignTest):
    def test_each_way_to_go_wrong_has_its_verdict_and_its_reason_in_all_three_reports(self):
        library = compile_model(CRASHING_MODEL)
        scenario = wheel()
        scenario["equipment"].append({"id": "bad", "library": library})
        self.write("scenario.yaml", scenario)
        expected = {
            "a_pass": (PASSES, "PASS", ""),
            "caught": (f"try {{ {FAILS} }} catch {{}}", "FAIL", "caught.mjs:3"),
            "crash": (TRIVIAL + 'await sim.call("bad.crash");', "ERROR", "simulator was killed"),
            "dies": (TRIVIAL + 'process.kill(process.pid, "SIGKILL");', "ERROR", "Node.js was"),
            "exits": (TRIVIAL + "process.exit(0);", "ERROR", "process.exit"),
            "idle": ("await sim.wait(1);", "ERROR", "checked nothing"),
            "misspelt": ('await sim.expect("aocs.rw_x.sped", {above: 0});', "ERROR", "sped"),
            "throws": (TRIVIAL + 'throw new Error("oops");', "ERROR", "oops"),
            "z_pass": (PASSES, "PASS", ""),
        }
        for name, (body, _, _) in expected.items():
            self.procedure(name, body)
        report = self.campaign("--jobs", 2, status=1)

        self.assertEqual(report, self.report())
        self.assertEqual(verdicts(report), {name: row[1] for name, row in expected.items()})
        self.assertEqual(report["totals"], {"PASS": 2, "FAIL": 1, "ERROR": 6, "INVALID": 0})
        suite = ElementTree.parse(self.folder / "out/junit.xml").find("testsuite")
        self.assertEqual([suite.get(key) for key in ("tests", "failures", "errors")], list("916"))
        page = Page(self.folder / "out/report.html")
        for case, element in zip(report["cases"], suite, strict=True):
            self.assertEqual(element.get("name"), case["name"])
            self.assertEqual(
                [child.get("type") for child in element if child.tag in ("failure", "error")],
                [] if case["verdict"] == "PASS" else [case["verdict"]],
            )
            reason = "".join(case["reasons"][:1])
            self.assertIn(expected[case["name"]][2], reason)
            self.assertIn(reason, page.text)
        self.assertEqual(self.survivors(), [])

    def test_a_failure_is_plotted_from_its_run_file_which_replays(self):
        file = self.procedure("too fast", FAILS)
        told = self.orrery("test", "scenario.yaml", file, "--out", "the out", status=1).stdout
        (check,) = self.report("the out")["cases"][0]["checks"]
        self.assertTrue(check["is_parameter"])
        self.assertEqual((check["high"], round(check["actual"], 6)), (25.5, 26))
        # The tick at 0 s takes the first step, and each adds 1 rpm.
        self.assertEqual(
            [(round(time, 6), round(value, 6)) for time, value in check["samples"]],
            [(tick / 10, tick + 1) for tick in range(26)],
        )
        self.assertIn("svg", Page(self.folder / "the out/report.html").tags)
        replay = shlex.split(re.search("replay: orrery (.*)", told)[1])
        self.assertTrue(self.orrery(*replay, "--json").json["identical"])

    def test_an_endless_loop_ends_at_the_timeout_with_all_that_it_started(self):
        spawn = '(await import("node:child_process")).spawn("sleep", ["1000"]);'
        self.procedure("endless", spawn + ENDLESS)
        (case,) = self.campaign(timeout="700ms", status=1)["cases"]
        self.assertEqual(case["verdict"], "ERROR")
        self.assertIn("timeout of 0.7 s", " ".join(case["reasons"]))
        wait_until(lambda: not self.survivors(), "the script's child to end")

    def test_a_case_whose_simulator_is_ended_from_outside_does_not_pass(self):
        with self.case_under_way(status=1):
            names = {Path("/proc", pid, "comm").read_text(): pid for pid in self.survivors()}
            daemon = names["orreryd\n"]
            os.kill(int(daemon), signal.SIGTERM)
            wait_until(lambda: daemon not in self.survivors(), "the simulator to end")
        self.assertIn("stopped from outside", self.report()["cases"][0]["reasons"][0])

    def test_a_gap_in_the_run_file_is_excused_only_by_a_budget_which_the_report_shows(self):
        gap = "INSERT INTO gaps VALUES ('samples/1', 0, 0, 1, 'slow_disk')"
        for gaps, status, verdict in [(0, 1, "INVALID"), (1, 0, "PASS")]:
            with self.case_under_way(status, budget={"gaps": gaps}):
                file = self.folder / "out/cases/held/run.orr"
                with closing(sqlite3.connect(file, timeout=60, isolation_level=None)) as run:
                    run.execute(gap)
            self.assertEqual(verdicts(self.report()), {"held": verdict})
            self.assertIn(f"Bench budgetgaps = {gaps}", Page(self.folder / "out/report.html").text)

    def test_a_case_whose_recording_is_lost_does_not_pass(self):
        self.procedure("loses", PASSES + 'fs.unlinkSync("out/cases/loses/run.orr");')
        (case,) = self.campaign(status=1)["cases"]
        self.assertEqual((case["verdict"], case["checks"][0]["verdict"]), ("INVALID", "PASS"))
        self.assertIn("the recording", case["reasons"][0])

    def test_an_interrupted_campaign_reports_what_it_has_and_goes_on_from_there(self):
        for number in (signal.SIGINT, signal.SIGKILL):
            with self.subTest(number.name):
                out = number.name
                (self.folder / "looping").unlink(missing_ok=True)
                for name, body in {"a": TRIVIAL, "b": ENDLESS, "c": TRIVIAL}.items():
                    self.procedure(name, body)
                runner = self.start(*self.command("--jobs", 1, out=out))
                wait_until((self.folder / "looping").exists, "the loop")
                if number == signal.SIGKILL:
                    wait_until(lambda out=out: self.report(out)["totals"]["PASS"], "an update")
                    second = self.execute(*self.command(out=out), status=2)
                    self.assertIn("another campaign", second.stderr)
                self.assertEqual(runner.stop(number), 1 if number == signal.SIGINT else -number)
                wait_until(lambda: not self.survivors(), "the children to end")
                report = self.report(out)
                self.assertEqual(verdicts(report), {"a": "PASS", "b": "ERROR", "c": "ERROR"})
                self.assertIn("not run", report["cases"][2]["reasons"][0])

        self.procedure("b", TRIVIAL)
        kept = self.report("SIGINT")["cases"][0]
        report = self.campaign("--rerun-failed", out="SIGINT")
        self.assertEqual(report["cases"][0], kept)
        earlier = [case["earlier_verdicts"] for case in report["cases"]]
        self.assertEqual(earlier, [[], ["ERROR"], []])
        self.assertIn("1 of the 3 cases are kept from an earlier run", report["notes"][0])

    def test_a_pass_is_not_kept_for_another_procedure_or_another_scenario(self):
        self.procedure("edited", TRIVIAL)
        self.campaign()
        rack = self.write("rack.yaml", wheel())
        refusal = self.campaign("--rerun-failed", "--scenario", rack, status=2)
        self.assertIn("is of ", refusal["error"]["message"])
        self.write("scenario.yaml", wheel(dt=0.5))
        self.assertIn("scenario.yaml has changed", self.campaign("--rerun-failed")["notes"][0])
        self.procedure("edited", FAILS)
        (case,) = self.campaign("--rerun-failed", status=1)["cases"]
        self.assertEqual((case["earlier_verdicts"], case["verdict"]), (["PASS", "PASS"], "FAIL"))

    def test_a_rerun_of_some_cases_leaves_the_others_in_the_report(self):
        for name, body in {"a": TRIVIAL, "b": "", "c": "", "d": TRIVIAL}.items():
            self.procedure(name, body)
        before = self.campaign(status=1)["cases"]
        for name in "bd":
            self.procedure(name, TRIVIAL * 2)
        after = self.campaign("--rerun-failed", "--filter", "b.mjs", status=1)
        self.assertEqual(verdicts(after), {"a": "PASS", "b": "PASS", "c": "ERROR", "d": "ERROR"})
        self.assertEqual(after["cases"][::2], before[::2])
        self.assertIn("has changed since", after["cases"][3]["reasons"][0])


class Refusals(CampaignTest):
    def test_what_would_leave_a_case_out_is_refused_before_any_is_run(self):
        self.procedure("spin_up", PASSES)
        self.write("other/spin_up.mjs", "")
        self.write("empty/_shared.mjs", "")
        draws = {"monte_carlo": {"cases": 3}}
        for arguments, keys, message in [
            (["--filter", "spin_up", "--filter", "spinup"], {}, 'did you mean "spin_up"?'),
            ([], {"procedures": ["p/spinup.mjs"]}, 'did you mean "spin_up.mjs"?'),
            ([], {"procedures": ["p", "other"]}, 'both be the case "spin_up"'),
            ([], {"procedures": ["p", "empty"]}, "has no .mjs file"),
            ([], {"procedures": []}, "one or more"),
            ([], {"timout": 1}, 'campaign.yaml:6:2: unknown key "timout"; did you mean "timeout"?'),
            (["--set", "simulation.dt=0"], {}, "simulation.dt"),
            (["--shard", "0/2"], {}, "from 1 to N"),
            (["--shard", "1/2"], {}, "more shards"),
            (["--jobs", 0], {}, "from 1 to 256"),
            (["--rerun-failed"], {}, "cannot read unwritten/report.json"),
            (["--case", 4], draws, "1 to 3"),
            (["--set", "simulation.seed=1"], draws, "draws it for each case"),
        ]:
            with self.subTest(message):
                self.assertIn(message, self.refused(*arguments, **keys))

    def test_a_missing_node_names_its_package(self):
        self.procedure("spin_up", PASSES)
        process = self.execute(*self.command(), env={"PATH": self.folder}, status=3)
        self.assertIn("apt install nodejs", process.stderr)

    def test_a_folder_that_cannot_be_made_or_written_to_is_refused(self):
        self.procedure("spin_up", PASSES)
        process = self.execute(*self.command(out="scenario.yaml/out"), status=2)
        self.assertIn("Not a directory; choose another --out", process.stderr)
        (self.folder / "out/junit.xml").mkdir(parents=True)
        process = self.execute(*self.command(), status=3)
        self.assertIn("cannot write out/junit.xml: Is a directory", process.stderr)
        self.assertFalse((self.folder / "out/cases").exists())

    def test_files_that_are_not_a_cases_are_never_removed(self):
        self.procedure("spin_up", PASSES)
        own = self.write("out/cases/spin_up/notes.txt", "mine")
        (case,) = self.campaign(status=1)["cases"]
        self.assertIn("choose another --out", case["reasons"][0])
        self.assertTrue(own.exists())


class Reports(CampaignTest):
    def test_names_and_messages_stay_text(self):
        text = '<script>&"]]></td>'
        name = '<b>&"{}\x01 é'
        body = f"""const text = {json.dumps(text)} + "\\0\\x1b\\uffff\\ud800";
            sim.step(text); sim.note(text); fs.writeSync(1, Buffer.from([0xff, 0, 0x3c, 0x61]));
            sim.verify(text, text, {{ equals: "" }});"""
        self.procedure(name, body, [text])
        self.write(os.fsdecode(b"p/\xff.mjs"), "")
        report = self.campaign(campaign=text, status=1)
        self.assertEqual(verdicts(report), {'<b>&"{}\\x01 é': "FAIL", "\\xff": "ERROR"})

        case = ElementTree.parse(self.folder / "out/junit.xml").find("testsuite/testcase")
        self.assertEqual((case.get("classname"), case.get("name")), (text, '<b>&"{}\\x01 é'))
        self.assertIn(text, case.find("failure").get("message"))
        self.assertEqual(case.find("system-out").text, r"\xff\x00<a")
        page = Page(self.folder / "out/report.html")
        self.assertNotIn("script", page.tags)
        self.assertIn(text + r"\x00\x1b", page.text)
        for link in page.links:
            self.assertTrue(link[1:] in page.ids or link.startswith("./cases/"), link)

    def test_the_matrix_has_uncovered_requirements_and_the_gravest_verdict_of_the_others(self):
        self.procedure("good", TRIVIAL, ["R-1", "R-2", "R-9"])
        self.procedure("bad", FAILS, ["R-2"])
        self.write("list.yaml", "R-3: Nobody tests this.\nR-2:\nR-1: It spins.")
        report = self.campaign(requirements="list.yaml", status=1)
        keys = ("id", "listed", "verdict", "cases")
        self.assertEqual(
            [[row[key] for key in keys] for row in report["requirements"]],
            [
                ["R-3", True, "UNCOVERED", []],
                ["R-2", True, "FAIL", ["bad", "good"]],
                ["R-1", True, "PASS", ["good"]],
                ["R-9", False, "PASS", ["good"]],
            ],
        )
        self.assertIn("UNCOVEREDR-3Nobody tests this.", Page(self.folder / "out/report.html").text)

    def test_the_manual_describes_every_field(self):
        self.procedure("good", TRIVIAL)
        report = self.campaign()
        (case,) = report["cases"]
        manual = (ROOT / "docs/reports.md").read_text(encoding="utf-8")
        words = set(re.findall(r"\w+", " ".join(re.findall("`([^`]+)`", manual))))
        self.assertLessEqual({*report, *case, *case["bench"], *case["checks"][0]}, words)


class MonteCarlo(CampaignTest):
    DRAWS = {
        "cases": 3,
        "seed": 7,
        "vary": {"torque": {"uniform": [1, 2], "set": "commands.0.value"}},
    }

    def setUp(self):
        super().setUp()
        self.write("scenario.yaml", wheel(commands=[{"at": 0, "name": TORQUE, "value": 0}]))
        # The command acts on nine steps of 0.1 s.
        limits = "{ near: 90 * sim.parameters.torque, tolerance: 1e-9 }"
        self.procedure("spin", f'await sim.wait(1); await sim.expect("{SPEED}", {limits});')

    def shard(self, part, out, **keys):
        return self.campaign("--shard", part, out=out, **{"monte_carlo": self.DRAWS, **keys})

    def merge(self, *folders, status):
        return self.orrery("merge", *folders, "--out", "all", "--json", status=status).json

    def test_a_draw_is_the_same_alone_in_a_shard_and_in_the_whole(self):
        def essence(report):
            return [(case["name"], case["parameters"], case["digest"]) for case in report["cases"]]

        whole = self.campaign(monte_carlo=self.DRAWS)
        self.assertEqual(len({case["digest"] for case in whole["cases"]}), 3)
        repeat = shlex.split(whole["cases"][1]["repeat"])
        self.assertEqual(essence(self.orrery(*repeat[1:], "--json").json), essence(whole)[1:2])

        self.assertEqual(list(verdicts(self.shard("1/2", "one"))), ["spin#1", "spin#3"])
        self.shard("2/2", "two")
        merged = self.merge("two", "one", status=0)
        self.assertEqual(essence(merged), essence(whole))
        shutil.rmtree(self.folder / "two")
        self.orrery("replay", Path("all", merged["cases"][1]["run_file"]))

    def test_a_shard_that_is_missing_doubled_or_foreign_is_noticed(self):
        self.shard("2/3", "two")
        merged = self.merge("two/report.json", status=1)
        self.assertEqual(verdicts(merged), {"spin#1": "ERROR", "spin#2": "PASS", "spin#3": "ERROR"})
        self.assertIn("shard 3/3", merged["cases"][2]["reasons"][0])
        told = self.orrery("merge", "two", "--out", "all", status=1).stdout
        self.assertIn("no result from shard 1/3\n\nIn all, 2 cases were not run.", told)

        shutil.copytree(self.folder / "two", self.folder / "again")
        self.procedure("spin", TRIVIAL)
        self.shard("1/3", "edited")
        self.write("cut/report.json", (self.folder / "two/report.json").read_bytes()[:200])
        for other, message in [
            ("again", "both shard 2/3"),
            ("edited", "do not belong together"),
            ("cut", "it is damaged"),
            ("all", "not the report of a shard"),
        ]:
            self.assertIn(message, self.merge("two", other, status=2)["error"]["message"])


class RunFiles(CampaignTest):
    def exported(self, case):
        """The wheel's speeds in a case's run file."""
        csv = self.folder / "speeds.csv"
        csv.unlink(missing_ok=True)
        self.orrery("export", Path("out", case["run_file"]), "--csv", csv)
        with csv.open() as lines:
            return [round(float(row[SPEED]), 6) for row in DictReader(lines)]

    def test_a_pass_is_lean_unless_all_is_asked_for_and_a_failure_is_filled_in(self):
        self.procedure("fails", FAILS)
        self.procedure("passes", PASSES)
        fails, passes = self.campaign(status=1)["cases"]
        self.assertEqual((fails["is_lean"], passes["is_lean"]), (False, True))
        self.assertEqual(self.exported(fails), list(range(1, 27)))
        self.orrery("replay", Path("out", fails["folder"], "run.lean.orr"))
        self.orrery("replay", Path("out", passes["run_file"]), "--record", "out/whole.orr")
        self.assertEqual(self.exported({"run_file": "whole.orr"}), list(range(1, 21)))

        narrowed = {"procedures": "p/passes.mjs", "set": "record.period=1s"}
        for arguments, speeds in (((), [1, 11]), (["--record-all"], list(range(1, 21)))):
            (case,) = self.campaign(*arguments, **narrowed)["cases"]
            self.assertEqual((case["is_lean"], self.exported(case)), (False, speeds))

    def test_a_failure_that_does_not_repeat_keeps_its_own_file_and_says_so(self):
        scenario = wheel()
        scenario["equipment"].append({"id": "odd", "library": compile_model(UNREPEATABLE_MODEL)})
        self.write("scenario.yaml", scenario)
        self.procedure("fails", FAILS)
        (case,) = self.campaign(status=1)["cases"]
        self.assertEqual((case["verdict"], case["is_lean"]), ("FAIL", True))
        self.assertIn("differs at tick", case["notes"][0])
        files = [file.name for file in (self.folder / "out" / case["folder"]).glob("run*")]
        self.assertEqual(files, ["run.orr"])

    def test_each_failure_is_shown_in_the_run_that_it_was_made_in(self):
        restore = 'await sim.checkpoint.restore("rest");'
        self.procedure(
            "thrice",
            f'await sim.checkpoint.save("rest"); await sim.wait(3); {restore}'
            f"try {{ {FAILS} }} catch {{}} {restore} {FAILS.replace('25.5', '22.5')}",
        )
        (case,) = self.campaign(status=1)["cases"]
        self.assertEqual(case["run_file"], "cases/thrice/run-2.orr")
        self.assertEqual([round(check["samples"][-1][1]) for check in case["checks"]], [26, 23])
        self.assertEqual(self.exported(case), list(range(1, 27)))
        for name in ("run.orr", "run-2.orr", "run-3.orr"):
            self.orrery("replay", Path("out/cases/thrice", name))


class LiveDaemon(CampaignTest):
    def setUp(self):
        super().setUp()
        self.procedure("first", PASSES)
        self.procedure("second", PASSES)

    def test_each_case_begins_clean_and_the_daemon_is_left_as_it_was(self):
        daemon = self.daemon(wheel(dt=1), "--set", "simulation.dt=0.5")
        before = daemon.call("status")
        report = self.campaign("--socket", daemon.path, set=["simulation.dt=0.5", "name=other"])
        for case in report["cases"]:
            self.assertEqual(case["bench"]["ticks"], 4)
            self.orrery("replay", Path("out", case["run_file"]))
        after = daemon.call("status")
        for key in ("state", "ticks", "name", "set"):
            self.assertEqual(after[key], before[key])

    def test_a_run_that_is_under_way_is_joined_and_only_reset_on_request(self):
        daemon = self.daemon(wheel())
        daemon.call("step", ticks=10)
        report = self.campaign("--socket", daemon.path, status=1)
        self.assertEqual(verdicts(report), {"first": "PASS", "second": "FAIL"})
        self.assertEqual([case["bench"]["joined_at"] for case in report["cases"]], ["1", "3"])
        self.assertEqual(daemon.call("status")["time"], "5")
        self.assertIn("--reset", self.refused("--socket", daemon.path, "--set", "name=x"))
        self.campaign("--socket", daemon.path, "--reset")

    def test_a_daemon_that_is_not_there_is_the_hosts_fault(self):
        self.assertIn("no daemon", self.refused("--socket", self.socket_path(), status=3))


class OneBench(CampaignTest):
    def test_cases_that_would_share_a_session_run_one_at_a_time(self):
        scenario = wheel(bench={"session": f"campaign-{os.getpid()}"})
        scenario["equipment"][0]["worker"] = "aocs"
        self.write("scenario.yaml", scenario)
        self.procedure("first", PASSES)
        self.procedure("second", PASSES)
        report = self.campaign("--jobs", 2)
        self.assertEqual(report["jobs"], 1)
        self.assertIn("one at a time", report["notes"][0])

    def use_real_card(self):
        card = {"type": "aim", "library": str(BUILD / "test/card/libaim_standin.so")}
        mapping = {"rt": 5, "sa": 1, "parameter": TORQUE, "direction": "BC_to_RT"}
        scenario = wheel(
            buses=[{"id": "platform", "type": "mil1553", "mappings": [mapping]}],
            bench={"buses": {"platform": {"card": card, "timing": "wait", "timeout": 30}}},
        )
        self.write("scenario.yaml", scenario)

    def test_a_bench_that_somebody_has_disarmed_is_not_armed_by_the_next_case(self):
        self.use_real_card()
        daemon = self.daemon(self.folder / "scenario.yaml")
        daemon.call("status")
        self.procedure("later", TRIVIAL)
        options = ["--socket", daemon.path, "--arm"]
        self.campaign(*options)
        with self.case_under_way(1, *options):
            daemon.call("disarm")
        self.assertIn("it is not armed again", self.report()["cases"][1]["reasons"][0])

    def test_real_outputs_need_arming_and_are_made_safe_even_if_the_campaign_is_killed(self):
        self.use_real_card()
        self.procedure("first", "await sim.wait(0.2);" + TRIVIAL)
        self.procedure("second", "await sim.wait(0.2);" + ENDLESS)
        self.assertIn("add --arm", self.refused(status=3))

        log = self.write("card.log", "")
        runner = self.start(*self.command("--arm", "--jobs", 2), env={"AIM_STANDIN_LOG": log})
        wait_until((self.folder / "looping").exists, "the second case")
        wait_until(lambda: self.report()["totals"]["PASS"], "the first case's result")
        runner.stop(signal.SIGKILL)
        wait_until(lambda: not self.survivors(), "the children to end")
        self.assertIn("aim card", self.report()["cases"][0]["bench"]["real"][0])
        claims = [line for line in log.read_text().splitlines() if line in ("open", "close")]
        self.assertEqual(claims, ["open", "close"] * 2)
