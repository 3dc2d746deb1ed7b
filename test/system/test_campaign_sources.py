"""A campaign passes only on all of its procedures, and on one build of their sources."""

import os
import random
import shutil
import subprocess

from harness import ORRERY, TORQUE, compile_model, wheel
from test_campaign import PASSES, TRIVIAL, CampaignTest, verdicts

LEVEL = """
static double level = LEVEL;
int SMIModelInit(const char* id) {
  SMIPublishData("level", SMI_FLOAT64, &level, 1, SMI_OUT);
  return 0;
}
"""

SCRIPT = f"export default async function (sim) {{ {TRIVIAL} }}"


def srdb(name):
    entry = {"dtype": "float", "classification": "TM", "domain": "EPS", "unit": ""}
    return {"parameters": {name: entry | {"description": name}}}


class Search(CampaignTest):
    def setUp(self):
        super().setUp()
        self.procedure("first", TRIVIAL)

    def test_a_file_that_looks_like_a_procedure_is_refused_by_name(self):
        for name in ("b.js", "b.MJS", "b.cjs", "b.ts", "b.mjs.txt", "b.mjs ", "b", "deep/b.Mjs"):
            with self.subTest(name):
                file = self.write(f"p/{name}", SCRIPT)
                self.assertIn(f'p/{name}" looks like a procedure', self.refused())
                file.unlink()

    def test_shared_code_notes_and_what_is_named_to_be_passed_over_are_no_procedures(self):
        for name, text in {
            "limits.js": "exports.most = 3;",
            "README.md": SCRIPT,
            "_draft.js": SCRIPT,
            "first.mjs~": SCRIPT,
        }.items():
            self.write(f"p/{name}", text)
        self.assertEqual(verdicts(self.campaign()), {"first": "PASS"})

    def test_links_are_followed_and_each_folder_is_searched_once(self):
        self.write("elsewhere/second.mjs", SCRIPT)
        self.write("target.mjs", SCRIPT.replace("true", "false"))
        for link, target in {
            "p/one": "../elsewhere",
            "p/two": "../elsewhere",
            "elsewhere/back": "../p",
            "p/third.mjs": "../target.mjs",
        }.items():
            (self.folder / link).symlink_to(target)
        expected = {"first": "PASS", "second": "PASS", "third": "FAIL"}
        self.assertEqual(verdicts(self.campaign(status=1)), expected)

    def test_a_place_that_cannot_be_searched_is_refused_by_name(self):
        for name, target in {"gone": "nowhere", "gone.mjs": "nowhere", "loop": "loop"}.items():
            (self.folder / "p" / name).symlink_to(target)
            self.assertIn(f'p/{name}" may be a procedure', self.refused())
            (self.folder / "p" / name).unlink()
        (self.folder / "p/locked").mkdir(mode=0)
        rights = "-dac_override,-dac_read_search"
        as_user = ["setpriv", f"--inh-caps={rights}", f"--bounding-set={rights}"]
        refusal = self.execute(*(as_user if os.geteuid() == 0 else []), *self.command(), status=2)
        self.assertIn('p/locked" cannot be read', refusal.stderr)


class Project(CampaignTest):
    """Two procedures on a scenario that has a file of each kind."""

    def setUp(self):
        super().setUp()
        self.build_model(1)
        self.scenario = wheel(srdb={"baseline": "srdb"}, wiring="wiring.yaml")
        self.scenario["equipment"].append({"id": "m", "library": "level.so"})
        self.write("scenario.yaml", self.scenario)
        self.write("srdb/a.yaml", srdb("m.level"))
        self.write("wiring.yaml", {"connections": []})
        self.write("limits.json", "1")
        self.write("lib1/inner.mjs", "export const one = 1;")
        self.write("lib1/outer.mjs", 'export * from "./inner.mjs";')
        (self.folder / "p").mkdir()
        (self.folder / "p/_lib").symlink_to("../lib1")
        for name in "ab":
            self.procedure(
                name, 'await import("./_lib/outer.mjs"); fs.readFileSync("limits.json");' + TRIVIAL
            )

    def build_model(self, level):
        (self.folder / "level.so").unlink(missing_ok=True)
        shutil.copy(compile_model(LEVEL, f"-DLEVEL={level}"), self.folder / "level.so")

    def append(self, name):
        with (self.folder / name).open("ab") as file:
            file.write(b"\n")

    def edit_report(self, out, **fields):
        self.write(f"{out}/report.json", self.report(out) | fields)


class Reruns(Project):
    def relink(self):
        shutil.copytree(self.folder / "lib1", self.folder / "lib2")
        self.append("lib2/outer.mjs")
        (self.folder / "p/_lib").unlink()
        (self.folder / "p/_lib").symlink_to("../lib2")

    def test_a_pass_is_kept_until_anything_that_it_was_made_from_changes(self):
        files = ["scenario.yaml", "srdb/a.yaml", "wiring.yaml", "level.so", "limits.json"]
        changes = {name: lambda name=name: self.append(name) for name in files} | {
            "a.mjs": lambda: self.append("p/a.mjs"),
            "inner.mjs": lambda: self.append("p/_lib/inner.mjs"),
            "_lib/outer.mjs": self.relink,
            "srdb has": lambda: self.write("srdb/b.yaml", srdb("m.other")),
            "another build": lambda: self.edit_report("out", build="0"),
            "budget": lambda: self.edit_report("out", budget={"overruns": 1}),
            "does not say": lambda: self.edit_report("out", build=""),
        }
        keys = {"procedures": "p/a.mjs"}
        self.campaign(**keys)
        for cause, change in random.Random(1).sample(list(changes.items()), len(changes)):
            with self.subTest(cause):
                self.assertEqual(self.campaign("--rerun-failed", **keys)["kept"], ["a"])
                change()
                report = self.campaign("--rerun-failed", **keys)
                self.assertEqual(report["kept"], [])
                self.assertIn(cause, report["notes"][0])

    def test_a_link_to_helpers_counts_for_those_that_they_import(self):
        self.campaign()
        self.relink()
        shutil.copy(self.folder / "lib1/outer.mjs", self.folder / "lib2")
        self.append("lib2/inner.mjs")
        self.assertIn("_lib/inner.mjs has changed", self.campaign("--rerun-failed")["notes"][0])

    def test_a_listing_and_a_missing_file_are_sources_but_outputs_are_not(self):
        self.write("vec/1", "")
        self.write("flag", "")
        body = """
            fs.readdirSync("vec", { recursive: true }), fs.existsSync("flag");
            await import("./_site.mjs").catch(() => {});
            fs.existsSync("vec/out/cases/b/run.orr"), fs.existsSync("site");
            if (!fs.existsSync("vec/logs")) fs.mkdirSync("vec/logs");
            fs.appendFileSync("vec/log.csv", "1"), fs.statSync("vec/log.csv");
        """
        self.procedure("a", body + TRIVIAL)
        self.campaign("--jobs", 1, out="vec/out")
        self.campaign("--filter", "b", out="vec/elsewhere")
        for cause, change in {
            "vec has changed": lambda: self.write("vec/2", ""),
            "site has appeared": lambda: self.write("site", ""),
            "_site.mjs has appeared": lambda: self.write("p/_site.mjs", ""),
            "flag has changed": (self.folder / "flag").unlink,
        }.items():
            self.assertEqual(self.campaign("--rerun-failed", out="vec/out")["kept"], ["a", "b"])
            change()
            report = self.campaign("--rerun-failed", out="vec/out")
            self.assertEqual(report["kept"], ["b"])
            self.assertIn(cause, report["notes"][1])

    def test_a_failure_that_is_not_named_again_counts_until_its_file_is_gone(self):
        self.procedure("a", TRIVIAL, ["R1"])
        failing = self.procedure("c", 'sim.verify("it", false);', ["R1"])
        self.campaign(status=1)
        for _ in range(2):
            report = self.campaign("--rerun-failed", procedures="p/a.mjs", status=1)
            self.assertEqual(verdicts(report), {"a": "PASS", "c": "FAIL"})
            self.assertEqual(report["requirements"][0]["verdict"], "FAIL")
        failing.unlink()
        report = self.campaign("--rerun-failed", procedures="p/a.mjs")
        self.assertEqual(verdicts(report), {"a": "PASS"})
        for name in ("report.json", "report.html", "junit.xml"):
            self.assertIn("p/c.mjs (1 FAIL) is dropped", (self.folder / "out" / name).read_text())

    def test_a_library_that_a_model_links_counts_too(self):
        def build_helper(value):
            source = self.write("helper.c", f"int helper(void) {{ return {value}; }}")
            subprocess.run(["cc", "-shared", "-fPIC", "-o", helper, source], check=True)

        helper = self.folder / "libhelper.so"
        build_helper(0)
        model = "int helper(void); int SMIModelInit(const char* id) { return helper() > 1; }"
        shutil.copy(compile_model(model, str(helper)), self.folder / "level.so")
        self.campaign()
        self.assertEqual(self.campaign("--rerun-failed")["kept"], ["a", "b"])
        build_helper(1)
        self.assertIn("libhelper.so has changed", self.campaign("--rerun-failed")["notes"][0])

    def test_a_case_after_a_rebuild_in_mid_campaign_is_invalid(self):
        shutil.copy(compile_model(LEVEL, "-DLEVEL=2"), self.folder / "next.so")
        rebuild = 'if (fs.existsSync("next.so")) fs.renameSync("next.so", "level.so");'
        self.procedure("a", TRIVIAL + rebuild)
        report = self.campaign("--jobs", 1, status=1)
        self.assertEqual(verdicts(report), {"a": "PASS", "b": "INVALID"})
        self.assertIn("level.so has changed during the campaign", report["cases"][1]["reasons"][0])
        self.assertEqual(self.campaign("--rerun-failed")["kept"], [])

    def test_a_pass_during_which_its_import_was_edited_stands_beside_no_other(self):
        edit = 'if (!fs.existsSync("once")) fs.appendFileSync("lib1/inner.mjs", "\\n");'
        self.procedure("a", 'await import("./_lib/inner.mjs");' + TRIVIAL + edit)
        report = self.campaign("--jobs", 1, status=1)
        self.assertEqual(verdicts(report), {"a": "PASS", "b": "INVALID"})
        self.write("once", "")
        self.assertEqual(self.campaign("--rerun-failed")["kept"], [])


class Merges(Project):
    def merge(self, status):
        return self.orrery("merge", "one", "two", "--out", "all", "--json", status=status).json

    def test_shards_of_different_builds_are_refused(self):
        for name in ("level.so", "srdb/a.yaml", "lib1/inner.mjs", "limits.json"):
            with self.subTest(name):
                self.campaign("--shard", "1/2", out="one")
                self.append(name)
                self.campaign("--shard", "2/2", out="two")
                self.assertIn(name.split("/")[-1], self.merge(2)["error"]["message"])
        self.campaign("--shard", "1/2", out="one")
        self.merge(0)
        self.edit_report("two", build="0")
        self.assertIn("builds of Orrery", self.merge(2)["error"]["message"])

    def test_shards_that_saw_other_files_are_refused(self):
        for name in "ab":
            self.procedure(name, 'fs.readdirSync("lib1"), fs.existsSync("site");' + TRIVIAL)
        self.campaign("--shard", "1/2", out="one")
        for name, difference in {"site": "whether it exists", "lib1/2": "the names in it"}.items():
            self.campaign("--shard", "2/2", out="two")
            self.merge(0)
            file = self.write(name, "")
            self.campaign("--shard", "2/2", out="two")
            self.assertIn(difference, self.merge(2)["error"]["message"])
            file.unlink()

    def test_shards_from_two_copies_of_the_project_are_compared_file_by_file(self):
        self.campaign("--shard", "1/2", out="one")
        copy = self.folder / "copy"
        shutil.copytree(self.folder, copy, symlinks=True, ignore=shutil.ignore_patterns("copy"))
        second = [ORRERY, "campaign", copy / "campaign.yaml", "--shard", "2/2", "--out", "two"]
        self.execute(*second)
        self.merge(0)
        self.append("copy/level.so")
        self.execute(*second)
        self.assertIn("level.so", self.merge(2)["error"]["message"])

    def test_shards_that_record_no_sources_are_compared_by_their_run_files(self):
        def shard(part, out):
            cases = self.campaign("--shard", part, out=out)["cases"]
            self.edit_report(out, build="", cases=[case | {"sources": []} for case in cases])

        shard("1/2", "one")
        shard("2/2", "two")
        self.merge(0)
        self.build_model(2)
        shard("2/2", "two")
        self.assertIn("level.so", self.merge(2)["error"]["message"])
        (self.folder / "two/cases/b/run.orr").unlink()
        self.assertEqual(verdicts(self.merge(1)), {"a": "PASS", "b": "INVALID"})


class LiveScenario(Project):
    def test_a_daemon_with_another_scenario_is_refused_and_left_alone(self):
        daemon = self.daemon(self.write("rack.yaml", wheel()))
        daemon.call("step", ticks=3)
        for options in ([], ["--reset"]):
            refusal = self.refused("--socket", daemon.path, *options)
            self.assertRegex(refusal, r"another scenario, \S*rack.yaml, than \S*scenario.yaml")
        self.assertEqual(daemon.call("status")["ticks"], 3)

    def test_its_overrides_have_to_be_named(self):
        daemon = self.daemon(self.folder / "scenario.yaml", "--set", "simulation.dt=0.5")
        daemon.call("step")
        self.assertIn("add --set simulation.dt=0.5", self.refused("--socket", daemon.path))
        self.assertIn("--reset", self.refused("--socket", daemon.path, "--set", "simulation.dt=1"))
        options = ["--socket", daemon.path, "--set", "simulation.dt=0.5"]
        self.campaign(*options)
        self.assertEqual(self.campaign(*options, "--rerun-failed")["kept"], [])

    def test_a_copy_will_do_while_all_its_files_are_the_same(self):
        copy = self.folder / "copy"
        shutil.copytree(self.folder, copy, symlinks=True)
        daemon = self.daemon(copy / "scenario.yaml")
        daemon.call("status")
        self.campaign("--socket", daemon.path)
        rerun = self.campaign("--socket", daemon.path, "--rerun-failed")
        self.assertEqual(rerun["kept"], ["a", "b"])
        self.build_model(2)
        self.assertIn("level.so is not what the daemon", self.refused("--socket", daemon.path))

    def test_an_override_does_not_get_a_namesake_from_the_daemons_directory(self):
        (self.folder / "rack").mkdir()
        shutil.copy(self.folder / "level.so", self.folder / "rack/new.so")
        shutil.copy(compile_model(LEVEL, "-DLEVEL=2"), self.folder / "new.so")
        daemon = self.daemon(self.folder / "scenario.yaml", cwd=self.folder / "rack")
        daemon.call("status")
        report = self.campaign("--socket", daemon.path, set="equipment.m.library=new.so", status=1)
        self.assertIn("new.so is not what the daemon has", report["cases"][0]["reasons"][0])


class Draws(CampaignTest):
    DRAWS = {"cases": 2, "vary": {"torque": {"uniform": [1, 2]}}}
    READS = f'await sim.inject("{TORQUE}", sim.parameters.torque); await sim.wait(1);' + TRIVIAL

    def test_a_value_that_nothing_reads_is_an_error_in_the_whole_and_in_a_merge(self):
        self.procedure("spin", PASSES)
        for part in "12":
            self.campaign("--shard", f"{part}/2", out=part, monte_carlo=self.DRAWS)
        merged = self.orrery("merge", "1", "2", "--out", "all", "--json", status=1).json
        for report in (merged, self.campaign(monte_carlo=self.DRAWS, status=1)):
            self.assertEqual(report["totals"]["ERROR"], 2)
            self.assertIn("vary.torque is drawn, but nothing", report["cases"][0]["reasons"][0])

    def test_the_files_of_such_an_error_are_kept_and_its_reason_is_told_once(self):
        self.procedure("spin", PASSES)
        for _ in range(2):
            told = self.execute(*self.command(monte_carlo=self.DRAWS), status=1).stdout
        self.assertEqual(told.count("nothing reads it"), 1)
        self.assertRegex(told, r"for 2 of the cases\n.*nothing reads it.*\n\ncampaign: 2 ERROR")
        for part in "12":
            self.campaign("--shard", f"{part}/2", out=part, monte_carlo=self.DRAWS)
        for _ in range(2):
            self.orrery("merge", "1", "2", "--out", "all", status=1)
        self.campaign(monte_carlo=self.DRAWS, out="all", status=1)
        for out in ("out", "all"):
            (attempt,) = self.report(out)["cases"][0]["earlier_attempts"]
            self.assertEqual(attempt["verdict"], "ERROR")
            self.assertTrue((self.folder / out / attempt["folder"] / "run.orr").exists())

    def test_one_reader_is_enough_and_draws_that_are_one_run_are_named(self):
        self.procedure("deaf", PASSES)
        self.procedure("reads", self.READS)
        (note,) = self.campaign(monte_carlo=self.DRAWS)["notes"]
        self.assertIn("the 2 draws of deaf that passed are one run", note)
        self.assertIn(note, (self.folder / "out/junit.xml").read_text())
        notes = self.campaign("--filter", "deaf", monte_carlo=self.DRAWS)["notes"]
        self.assertIn("no case here read it", notes[0])

    def test_two_values_for_one_key_are_refused(self):
        self.procedure("spin", PASSES)
        vary = dict.fromkeys("ab", {"choice": ["x", "y"], "set": "name"})
        self.assertIn("set by another name", self.refused(monte_carlo={"cases": 2, "vary": vary}))
