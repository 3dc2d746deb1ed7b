"""Nothing in --out is lost: not people's own files, not a failure's, and not a scenario's."""

import re
from pathlib import Path

from harness import BUILD, SPEED, TORQUE, wheel
from test_campaign import PASSES, TRIVIAL, CampaignTest, Page

FLAKY = 'console.log(Date.now()); await sim.wait(1); sim.verify("luck", fs.existsSync("lucky"));'


class FilesTest(CampaignTest):
    def contents(self, folder):
        files = (self.folder / folder).iterdir()
        return {file.name: file.read_bytes() for file in files if file.is_file()}


class ReportFiles(FilesTest):
    def setUp(self):
        super().setUp()
        self.procedure("good", TRIVIAL)

    def test_somebody_elses_report_is_not_replaced_by_a_campaign_or_a_merge(self):
        self.campaign("--shard", "1/1", out="shard")
        for name in ("report.html", "report.json", "junit.xml"):
            self.write(f"{name}.d/{name}", "{}")
            for process in (
                self.execute(*self.command(out=f"{name}.d"), status=2),
                self.orrery("merge", "shard", "--out", f"{name}.d", status=2),
            ):
                self.assertIn(f"{name} is not a report as Orrery wrote it", process.stderr)
            self.assertEqual(self.contents(f"{name}.d"), {name: b"{}"})

    def test_nor_is_a_page_that_was_annotated_or_a_file_named_like_a_draft(self):
        draft = self.write("out/report.json.new", "mine")
        self.campaign()
        page = self.folder / "out/report.html"
        page.write_bytes(page.read_bytes().replace(b"<h1>", b"<h1>Witnessed: "))
        self.campaign(status=2)
        self.assertIn(b"Witnessed", page.read_bytes())
        self.assertEqual(draft.read_text(), "mine")

    def test_reports_from_before_there_were_seals_are_known_as_our_own(self):
        self.write("out/report.json", self.campaign() | {"build": ""})
        for name in ("report.html", "junit.xml"):
            file = self.folder / "out" / name
            file.write_bytes(re.sub(b"<!-- Orrery .*\n", b"", file.read_bytes()))
        self.campaign()


class CaseFiles(FilesTest):
    def test_each_failure_is_kept_and_linked_and_notes_stay_where_they_are(self):
        self.procedure("flaky", FLAKY)
        failures = []
        for _ in range(2):
            self.campaign(status=1)
            failures.append(self.contents("out/cases/flaky"))
        notes = self.write("out/cases/flaky/analysis.txt", "mine")
        self.write("lucky", "")
        self.campaign("--rerun-failed")
        again = self.execute(*self.command("--json"))

        self.assertRegex(again.stderr, "removed .* out/cases/flaky: procedure.log, run.orr, simul")
        self.assertEqual(notes.read_text(), "mine")
        attempts = again.json["cases"][0]["earlier_attempts"]
        self.assertEqual([attempt["verdict"] for attempt in attempts], ["FAIL", "FAIL"])
        links = [link.replace("%2D", "-") for link in Page(self.folder / "out/report.html").links]
        for attempt, files in zip(attempts, failures, strict=True):
            self.assertEqual(self.contents(Path("out", attempt["folder"])), files)
            self.assertIn(f"./{attempt['folder']}/", links)
            self.assertIn(attempt["folder"], (self.folder / "out/junit.xml").read_text())

    def test_a_pass_whose_files_were_touched_is_kept_too(self):
        self.procedure("good", TRIVIAL)
        self.campaign()
        self.write("out/cases/good/procedure.log", "my remarks")
        (attempt,) = self.campaign()["cases"][0]["earlier_attempts"]
        kept = self.contents(Path("out", attempt["folder"]))
        self.assertEqual(kept["procedure.log"], b"my remarks")

    def test_a_merge_keeps_each_failure_once(self):
        def merged(status):
            report = self.orrery("merge", "shard", "--out", "all", "--json", status=status).json
            return [attempt["folder"] for attempt in report["cases"][0]["earlier_attempts"]]

        self.procedure("flaky", FLAKY)
        self.campaign("--shard", "1/1", out="shard", status=1)
        failure = self.contents("shard/cases/flaky")
        self.assertEqual(merged(1) + merged(1), [])
        notes = self.write("all/cases/flaky/analysis.txt", "mine")
        self.write("lucky", "")
        self.campaign("--shard", "1/1", "--rerun-failed", out="shard")
        self.assertEqual(merged(0), ["cases/flaky/earlier-1"])
        self.assertEqual(self.contents("all/cases/flaky/earlier-1"), failure)
        self.assertEqual(notes.read_text(), "mine")


class ScenarioOutputs(FilesTest):
    def test_each_case_has_its_own_recording_and_checkpoints(self):
        mappings = [
            {"rt": 5, "sa": 1, "parameter": TORQUE, "direction": "BC_to_RT"},
            {"rt": 5, "sa": 2, "parameter": SPEED, "direction": "RT_to_BC"},
        ]
        (self.folder / "late").mkdir()
        scenario = wheel(
            buses=[{"id": "platform", "type": "mil1553", "mappings": mappings}],
            bench={"buses": {"platform": {"record": "bus.c10"}}},
            checkpoints=[{"at": 0.5, "file": "at.ckpt"}, {"at": 0.7, "file": "late/at.ckpt"}],
        )
        self.write("scenario.yaml", scenario)
        self.procedure("long", "await sim.wait(20);" + TRIVIAL)
        self.procedure("short", "await sim.wait(1);" + TRIVIAL)
        daemon = self.daemon()
        daemon.call("status")
        for out, options in {"desk": ["--jobs", 2], "rack": ["--socket", daemon.path]}.items():
            self.campaign(*options, out=out)
            long = self.contents(f"{out}/cases/long/outputs")
            short = self.contents(f"{out}/cases/short/outputs")
            for files in (long, short):
                self.assertEqual(set(files), {"bus.c10", "at.ckpt", "2-at.ckpt"})
            self.assertGreater(len(long["bus.c10"]), 5 * len(short["bus.c10"]))
            self.assertEqual([*self.folder.glob("*.c10"), *self.folder.glob("*.ckpt")], [])

    def test_each_case_has_its_own_console(self):
        image = BUILD / "examples/flight_software/pps_clock-erc32.elf"
        if not (image.exists() and (BUILD / "libexec/orrery/orrery-erc32").exists()):
            self.skipTest("the ERC32 emulator or its flight software was not built")
        emulator = {"type": "erc32", "image": str(image), "console": "uart.txt"}
        self.write("scenario.yaml", wheel(emulator=emulator))
        own = self.write("uart.txt", "mine")
        for name in "ab":
            self.procedure(name, PASSES)
        self.campaign("--jobs", 2)
        first, second = (self.contents(f"out/cases/{name}/outputs")["uart.txt"] for name in "ab")
        self.assertTrue(first)
        self.assertEqual((second, own.read_text()), (first, "mine"))
