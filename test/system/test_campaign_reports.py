"""The reports say no more than was tested, and all that qualifies a verdict."""

from xml.etree import ElementTree

from harness import SPEED, TORQUE, wheel
from test_campaign import TRIVIAL, CampaignTest, Page


def statuses(report):
    return {row["id"]: row["verdict"] for row in report["requirements"]}


class Requirements(CampaignTest):
    def setUp(self):
        super().setUp()
        self.procedure("a", TRIVIAL, ["A", "BOTH"])
        self.procedure("b", TRIVIAL, ["BOTH"])

    def test_one_whose_procedure_or_draw_was_left_out_is_partial(self):
        draws = {"monte_carlo": {"cases": 2}}
        for arguments, keys, of_a in [
            (["--filter", "a"], {}, "PASS"),
            (["--shard", "1/2"], {}, "PASS"),
            (["--filter", "a"], draws, "PASS"),
            (["--case", 1], draws, "PARTIAL"),
        ]:
            with self.subTest(arguments):
                report = self.campaign(*arguments, **keys)
                self.assertEqual(statuses(report), {"A": of_a, "BOTH": "PARTIAL"})
                self.assertIn("PARTIALBOTH", Page(self.folder / "out/report.html").text)
        self.assertEqual(statuses(self.campaign()), {"A": "PASS", "BOTH": "PASS"})

    def test_a_procedure_that_does_not_load_counts_for_what_its_text_says(self):
        self.procedure("b", "a syntax error", ["BOTH"])
        self.assertEqual(statuses(self.campaign(status=1)), {"A": "PASS", "BOTH": "ERROR"})

    def test_one_whose_text_does_not_tell_may_cover_any(self):
        self.write("p/b.mjs", 'export { requirements } from "./_missing.mjs";')
        for report in (self.campaign(status=1), self.campaign("--filter", "a")):
            self.assertEqual(statuses(report), {"A": "PARTIAL", "BOTH": "PARTIAL"})


class Junit(CampaignTest):
    def test_it_has_all_that_qualifies_a_verdict(self):
        self.procedure("kept", f'await sim.inject("{TORQUE}", 1);' + TRIVIAL, ["R-1"])
        self.procedure("lucky", 'sim.verify("luck", fs.existsSync("luck"));')
        self.procedure("spared", TRIVIAL, ["R-1"])
        options = ["--filter", "kept", "--filter", "lucky"]
        report = self.campaign(*options, requirements=["R-1", "R-2"], status=1)
        report["cases"][0]["notes"] = ["a note"]
        report["cases"][0]["warnings"] = [{"kind": "odd", "count": 1, "message": "a warning"}]
        self.write("out/report.json", report)
        self.write("luck", "")
        self.campaign(*options, "--rerun-failed", requirements=["R-1", "R-2"])

        suite = ElementTree.parse(self.folder / "out/junit.xml").find("testsuite")
        for path, remarks in {
            "testcase[@name='kept']": ["kept:", "note: a note", "warning: a warning"],
            "testcase[@name='lucky']": ["earlier verdicts: FAIL"],
            ".": ["only 2 of the", "left out: spared", "R-1: PARTIAL", "R-2: UNCOVERED"],
        }.items():
            for remark in remarks:
                self.assertIn(remark, suite.find(path).findtext("system-err"))


class Measurements(CampaignTest):
    def test_the_spread_of_a_during_check_has_all_its_ticks(self):
        # Ten steps of 1 rpm up, and the same down again.
        torques = {1: 0.1, 2: -0.1, 3: 0}
        commands = [{"at": at, "name": TORQUE, "value": value} for at, value in torques.items()]
        self.write("scenario.yaml", wheel(commands=commands))
        check = f'await sim.expect("{SPEED}", {{ below: 50, during: 4 }});'
        self.procedure("there", "await sim.wait(0.5);" + check)
        self.campaign(monte_carlo={"cases": 2})
        page = (self.folder / "out/report.html").read_text()
        self.assertRegex(page, r'"Mean">10</td><td class="n" data-label="Greatest"><a [^>]*>10<')

    def test_a_helpers_line_is_not_shown_as_the_procedures(self):
        helper = 'export function check(sim) {\n\n\nsim.note("here"); sim.verify("it", false); }'
        self.write("p/_lib/same.mjs", helper)
        self.procedure("same", TRIVIAL + 'await (await import("./_lib/same.mjs")).check(sim);')
        (case,) = self.campaign(status=1)["cases"]
        self.assertTrue(case["reasons"][0].startswith("_lib/same.mjs:4: "), case["reasons"])
        self.assertEqual([check["helper"] for check in case["checks"]], ["", "_lib/same.mjs"])
        page = (self.folder / "out/report.html").read_text()
        self.assertEqual(page.count(">_lib/same.mjs:4</td>"), 2)
