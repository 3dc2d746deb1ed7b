"""What a procedure's process reports of its files, its values and its places."""

from harness import wheel
from test_procedures import Case, ProcedureTest


class Inputs(ProcedureTest):
    def test_every_file_that_is_imported_or_read_is_named(self) -> None:
        used = {
            "static.mjs": "import './deep é.mjs'; import './common.cjs';",
            "deep é.mjs": "",
            "common.cjs": "require('./limits.json'); require('./inner.cjs'); require('limits');",
            "inner.cjs": "",
            "limits.json": "1",
            "dynamic.mjs": "",
            "sync.csv": "1",
            "promised.csv": "2",
            "streamed.csv": "3",
            "node_modules/limits/package.json": '{"main": "a.js"}',
            "node_modules/limits/a.js": "",
        }
        for name, text in {**used, "unused.mjs": ""}.items():
            self.write(name, text)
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

    def test_what_is_listed_or_looked_for_is_named_unless_it_is_the_scripts_output(self) -> None:
        for name in ("vec/deep/a", "there", "sized"):
            self.write(name, "")
        body = """
            process.chdir(new URL("..", import.meta.url).pathname);
            await fs.promises.readdir("vec", { recursive: true });
            fs.existsSync("there"), fs.statSync("sized"), fs.existsSync("exists");
            for (const call of ["access", "stat", "lstat", "readFile", "open", "readdir"]) {
              await fs.promises[call](call).catch(() => {});
            }
            const { createRequire } = await import("node:module");
            try { createRequire(import.meta.url)("../require"); } catch {}
            if (!fs.existsSync("made")) fs.mkdirSync("made/deep", { recursive: true });
            if (!fs.existsSync("vec/log")) fs.appendFileSync("vec/log", "1");
            fs.statSync("vec/log");
            const scratch = fs.mkdtempSync("scratch");
            fs.writeFileSync(`${scratch}/a`, ""), fs.readdirSync(scratch);
            fs.rmSync(scratch, { recursive: true });
        """
        done = self.judged(self.daemon(wheel()), body, head="import * as fs from 'node:fs';")
        (end,) = done.events("end")
        absent = ["exists", "access", "stat", "lstat", "readFile", "open", "readdir", "require"]
        for field, expected in {
            "listings": {"vec": ["deep", "log"], "vec/deep": ["a"]},
            "probes": {"there": "file"} | dict.fromkeys(absent, "absent"),
        }.items():
            self.assertEqual(end[field], {str(self.folder / k): v for k, v in expected.items()})
        self.assertCountEqual(end["files"], [str(done.file), str(self.folder / "sized")])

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


class Races(ProcedureTest):
    HEAD = (
        "const never = () => new Promise(() => {}); const soon = () => new Promise(setImmediate);"
        "const dog = async () => { await never(); throw new Error('late'); };"
    )

    def test_an_async_function_that_has_lost_is_no_error(self) -> None:
        body = """
            for (const loser of [
              dog,
              async () => { await dog(); },
              async () => dog(),
              async () => { await 1; await soon(); await dog(); },
              async () => { await soon(); return dog(); },
              () => soon().then(dog).catch(() => {}),
            ]) {
              await Promise.race([sim.wait(1), loser()]);
              const early = loser();
              await sim.wait(1);
              await Promise.any([early, loser(), soon()]);
            }
            sim.verify("v", true);
        """
        self.passes(self.daemon(wheel()), body, head=self.HEAD)

    def test_a_function_that_was_only_near_a_race_is_an_error(self) -> None:
        daemon = self.daemon(wheel())
        for body in [
            "const a = dog(); lost(); await Promise.race([a, soon()]);",
            "const a = never(); lost(); await Promise.race([a, soon()]);",
            "const [a] = [dog, lost].map((f) => f()); await Promise.race([a, soon()]);",
            "const [, b] = [lost, dog].map((f) => f()); await Promise.race([b, soon()]);",
            "await Promise.race([soon(), (async () => { lost(); await never(); })()]);",
            "await Promise.race([soon(), (async () => { await 1; lost(); await never(); })()]);",
            "await Promise.race([soon(), (async () => { await 1; lost(); return never(); })()]);",
            "await Promise.race([soon(), (async () => { await 1; lost(); })()]);",
            "Promise.race([lost(), never()]);",
        ]:
            with self.subTest(body):
                lost = "sim.verify('v', true);\nconst lost = async () => { await never(); };\n"
                done = Case(self, daemon, lost + body, head=self.HEAD).finish()
                self.assertEqual({error["line"] for error in done.events("error")} - {5}, {4})

    def test_the_error_of_a_timer_says_how_to_end_it(self) -> None:
        body = "sim.verify('v', true); setInterval(() => {}, 9e6).unref();"
        (error,) = Case(self, self.daemon(wheel()), body).finish().events("error")
        self.assertIn("clearTimeout or clearInterval", error["message"])
