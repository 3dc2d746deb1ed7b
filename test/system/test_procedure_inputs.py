"""What a procedure's process reports of its files, its values and its places."""

from harness import wheel
from test_procedures import ProcedureTest


class Inputs(ProcedureTest):
    def test_every_file_that_is_imported_or_read_is_named(self) -> None:
        used = {
            "static.mjs": "import './deep é.mjs'; import './common.cjs';",
            "deep é.mjs": "",
            "common.cjs": "require('./limits.json'); require('./inner.cjs');",
            "inner.cjs": "",
            "limits.json": "1",
            "dynamic.mjs": "",
            "sync.csv": "1",
            "promised.csv": "2",
            "streamed.csv": "3",
        }
        for name, text in {**used, "unused.mjs": ""}.items():
            (self.folder / name).write_text(text)
        head = "import '../static.mjs'; import * as fs from 'node:fs';"
        body = """
            const beside = (name) => new URL(`../${name}`, import.meta.url);
            await import("../" + "dynamic.mjs");
            fs.readFileSync(beside("sync.csv"));
            await (await import("node:fs/promises")).readFile(beside("promised.csv"));
            for await (const chunk of fs.createReadStream(beside("streamed.csv")));
            fs.writeFileSync(beside("written.csv"), "4");
            await sim.checkpoint.save("own");
            await sim.checkpoint.restore("own");
        """
        done = self.judged(self.daemon(wheel()), body, head=head)
        expected = [done.file, *(self.folder / name for name in used)]
        self.assertCountEqual(done.events("end")[0]["files"], map(str, expected))

    def test_the_parameters_that_are_looked_at_are_named(self) -> None:
        daemon = self.daemon(wheel())
        for body, keys in {
            "sim.parameters;": [],
            "const { b, absent } = sim.parameters;": ["b"],
            "const copy = { ...sim.parameters };": ["a", "b"],
            "JSON.stringify(sim.parameters);": ["a", "b"],
        }.items():
            done = self.judged(daemon, body, parameters={"a": 1, "b": 0})
            self.assertEqual(done.events("end")[0]["parameters_read"], keys, body)

    def test_what_a_helper_does_is_placed_in_the_helper(self) -> None:
        helper = self.folder / "a helper.mjs"
        helper.write_text(
            """export async function spin(sim) {
                sim.step("spin");
                sim.note("up");
                await sim.inject("aocs.rw_x.torque_cmd", 0.1);
                await sim.expect("aocs.rw_x.speed", { below: 99, during: 1 });
            }"""
        )
        head = "import { spin } from '../a helper.mjs';"
        done = self.passes(self.daemon(wheel()), "await spin(sim);", head=head)
        for line, kind in enumerate(["step", "note", "action", "check"], 2):
            (event,) = done.events(kind)
            self.assertEqual((event["file"], event["line"]), (str(helper), line))

    def test_the_extremes_of_a_check_cover_its_whole_span(self) -> None:
        glitches = [
            {"at": at, "duration": 0.1, "target": "aocs.rw_x.speed", "kind": "bias", "value": value}
            for at, value in [(0.3, 7), (0.6, -2)]
        ]
        body = "await sim.expect(SPEED, { below: 99, during: 1 });"
        done = self.passes(self.daemon(wheel(faults=glitches)), body)
        self.assertEqual(done.checks("span", "least", "most", "actual"), [("during", -2, 7, 0)])
