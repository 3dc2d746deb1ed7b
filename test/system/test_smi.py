"""SMI models, compiled here against the public header alone."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from harness import Json, SystemTest, compile_model, values, warning_counts, wheel

ERROR_ARGUMENT, ERROR_NAME, ERROR_TIME, ERROR_ID, ERROR_THREAD, ERROR_TOO_LATE = range(-1, -7, -1)
ERROR_FULL = -7


def model(init: str, above: str = "", *flags: str, language: str = "c") -> str:
    """A library that publishes `int64_t out[8]`, and then runs `init`."""
    source = f"""
        #define SECOND INT64_C(1000000000)
        int64_t out[8];
        {above}
        int SMIModelInit(const char* instance) {{
          SMIPublishData("out", SMI_INT64, out, 8, SMI_OUT);
          {init}
          return 0;
        }}"""
    return compile_model(source, *flags, language=language)


def scenario(library: str | Path, ids: Iterable[str] = ("m",), **sections: Json) -> Json:
    return wheel(1, 10, equipment=[{"id": id, "library": str(library)} for id in ids], **sections)


def out(summary: Json, id: str = "m") -> list[int]:
    return [summary["parameters"][f"{id}.out[{index}]"]["value"] for index in range(8)]


EVERY_SECOND = 'SMIExtScheduleEvent(SMIPublishService("run", step, 0), SECOND, 0);'


class Models(SystemTest):
    def test_a_library_built_with_fast_math_changes_no_other_models_arithmetic(self) -> None:
        library = compile_model("int SMIModelInit(const char* id) { return 0; }", "-ffast-math")
        tiny = wheel(1, 2, commands=[{"at": 0, "name": "aocs.rw_x.torque_cmd", "value": 1e-300}])
        tiny["faults"] = [{"target": "aocs.rw_x.speed", "kind": "scale", "value": 1e-15}]
        tiny["equipment"].append({"id": "hasty", "library": library})
        self.assertGreater(values(self.summary(tiny)["parameters"])["aocs.rw_x.speed"], 0)

    def test_an_event_at_4_1_seconds_runs_at_that_nanosecond(self) -> None:
        library = model(
            'SMIExtScheduleEvent(SMIPublishService("run", run, 0), 0, 4100000000);',
            "static void run(void* c) { out[0] = SMIGetSimulationTime(); ++out[1]; }",
        )
        self.assertEqual(out(self.summary(scenario(library)))[:2], [4_100_000_000, 1])

    def test_events_due_together_keep_their_order_and_none_runs_after_its_deletion(self) -> None:
        library = model(
            """SMIExtScheduleEvent(SMIPublishService("a", note, (void*)1), 4 * SECOND, 0);
            own = SMIExtScheduleEvent(SMIPublishService("b", leave, (void*)2), 2 * SECOND, 0);
            SMIExtScheduleEvent(SMIPublishService("c", note, (void*)3), 2 * SECOND, 0);""",
            """static SMIId own;
            static void note(void* digit) { out[0] = 10 * out[0] + (intptr_t)digit; }
            static void leave(void* digit) {
              note(digit);
              if (SMIGetSimulationTime() == 4 * SECOND) SMIExtDeleteEvent(own);
            }""",
        )
        self.assertEqual(out(self.summary(scenario(library)))[0], 123_23_123_3_13)

    def test_instances_share_no_globals_and_a_global_step_is_their_own(self) -> None:
        library = model(EVERY_SECOND, "int count; void step(void* c) { out[0] = ++count; }")
        summary = self.summary(scenario(library, "ab"))
        # The tenth event comes after the last tick: the summary has the data as it ends.
        self.assertEqual((out(summary, "a")[0], out(summary, "b")[0]), (10, 10))

    def test_instances_share_no_cpp_inline_statics(self) -> None:
        above = """inline int& counter() { static int count; return count; }
            template <class T> struct Box { static inline T count; };
            void step(void*) { out[0] = ++counter(); out[1] = ++Box<int>::count; }"""
        library = model(EVERY_SECOND, above, "-std=c++17", language="c++")
        daemon = self.daemon(scenario(library, "ab"))
        for _ in range(2):
            daemon.call("run_until", time=10)
            counts = daemon.call("get", names=["*.out[0]", "*.out[1]"])
            self.assertEqual(list(values(counts).values()), [10] * 4)
            daemon.call("reset")

    def test_a_dependency_beside_the_model_is_found_through_origin(self) -> None:
        helper = Path(compile_model("int answer(void) { return 42; }"))
        flags = [f"-L{helper.parent}", "-lmodel", "-Wl,-rpath,$ORIGIN"]
        library = model("out[0] = answer();", "int answer(void);", *flags)
        moved = shutil.copy(library, self.folder / "libuser.so")
        (error,) = self.check(scenario(moved), status=2)["errors"]
        self.assertIn("libmodel.so", error["message"])
        shutil.copy(helper, self.folder)
        summary = self.summary(scenario("libuser.so", "ab"))
        self.assertEqual((out(summary, "a")[0], out(summary, "b")[0]), (42, 42))

    def test_array_elements_are_ports_and_wires_carry_initial_values(self) -> None:
        wiring = {"connections": [{"from": "a.vector[2]", "to": "b.real_in"}]}
        client = self.daemon(scenario(compile_model("probe.c"), "ab", wiring=wiring)).client
        client.call("inject", name="a.vector_in[1]", value=7)
        client.call("step")
        vector = values(client.call("get", names=["a.vector[*]"]))
        self.assertEqual(vector, {"a.vector[0]": 1, "a.vector[1]": 7, "a.vector[2]": 3})
        self.assertEqual(client.value("b.real"), 3)

    def test_no_text_is_cut_in_silence(self) -> None:
        library = compile_model(
            "static char mode[5], note[300] = {[0 ... 255] = 'x'};\n"
            "int SMIModelInit(const char* id) {\n"
            '  return SMIPublishData("mode", SMI_TEXT, mode, sizeof mode, SMI_IN) < 0 ||\n'
            '         SMIPublishData("note", SMI_TEXT, note, sizeof note, SMI_OUT) < 0;\n'
            "}\n"
        )
        equipment = [{"id": "m", "library": library, "worker": "w"}]
        plan = {"simulation": {"dt": 1, "stop_time": 1}, "equipment": equipment}
        self.assertIn(("smi_text_cut", "m"), warning_counts(self.summary(plan)))
        refused = self.refusal(self.daemon(plan), "inject", name="m.mode", value="SAFER")
        self.assertIn("holds 4 bytes", refused.message)

    def test_what_a_model_prints_stays_out_of_the_json(self) -> None:
        above = '#include <stdio.h>\nvoid step(void* c) { printf("chatter"); SMILog("logged"); }'
        file = self.scenario_file(scenario(model('puts("hello");' + EVERY_SECOND, above)))
        self.assertTrue(self.check(file)["ok"])
        run = self.orrery("run", file, "--json")
        self.assertEqual(run.json["result"], "completed")
        self.assertEqual((run.stderr.count("chatter"), run.stderr.count("m: logged")), (10, 10))


class BadModels(SystemTest):
    def test_a_library_that_cannot_be_used_is_a_mistake_with_its_cause(self) -> None:
        whole = Path(compile_model("probe.c")).read_bytes()
        cases: list[tuple[str | Path, str]] = [
            ("absent.so", "absent.so"),
            (self.write("text.so", "not a library"), "not a 64-bit Linux shared library"),
            (self.write("cut.so", whole[: len(whole) // 2]), "cut short"),
            (compile_model("int other;"), "does not export SMIModelInit"),
            (model("nowhere();", "void nowhere(void);"), "undefined symbol: nowhere"),
            (model("return 7;"), "returned 7"),
            (model("throw 1;", language="c++"), "threw"),
        ]
        for library, cause in cases:
            with self.subTest(cause):
                (error,) = self.summary(scenario(library), status=2)["errors"]
                self.assertIn(cause, error["message"])
                self.assertGreater(error["line"], 1)

    def test_a_bad_call_returns_an_error_and_is_logged(self) -> None:
        library = model(
            """SMIId service = SMIPublishService("run", run, 0);
            out[0] = SMIPublishService("run", run, 0);
            out[1] = SMIPublishData("out", SMI_INT64, out, 1, SMI_OUT);
            out[2] = SMIExtScheduleEvent(service, 0, -1);
            out[3] = SMIExtScheduleEvent(service, -1, 0);
            out[4] = SMIExtScheduleEvent(999, 0, 0);
            out[5] = SMIExtDeleteEvent(999);
            out[6] = SMIPublishData("null", SMI_INT64, 0, 1, SMI_OUT);
            SMIExtScheduleEvent(service, 0, 0);""",
            'static void run(void* c) { out[7] = SMIPublishService("late", run, 0); }',
        )
        run = self.orrery("run", self.scenario_file(scenario(library)), "--json")
        in_pairs = [ERROR_NAME] * 2 + [ERROR_TIME] * 2 + [ERROR_ID] * 2
        self.assertEqual(out(run.json), [*in_pairs, ERROR_ARGUMENT, ERROR_TOO_LATE])
        self.assertEqual(warning_counts(run.json), {("smi_error", "m"): 8})
        for cause in ['"run" is already published', "negative", "no service with that id"]:
            self.assertIn(cause, run.stderr)

    def test_a_call_from_another_thread_is_refused_and_blamed(self) -> None:
        above = """#include <pthread.h>
            static void* stray(void* c) { out[0] = SMIGetSimulationTime(); return 0; }
            void step(void* c) { pthread_t t; pthread_create(&t, 0, stray, 0); pthread_join(t, 0); }
            """
        summary = self.summary(scenario(model(EVERY_SECOND, above, "-pthread")))
        self.assertEqual(out(summary)[0], ERROR_THREAD)
        self.assertEqual(warning_counts(summary), {("smi_error", "m"): 10})
        self.assertIn("another thread", summary["warnings"][0]["message"])

    def test_an_exception_out_of_a_service_fails_the_run_but_not_the_daemon(self) -> None:
        above = '#include <stdexcept>\nvoid step(void*) { throw std::runtime_error("seized"); }'
        throwing = scenario(model(EVERY_SECOND, above, language="c++"))
        summary = self.summary(throwing, status=1)
        self.assertEqual(summary["result"], "failed")
        self.assertRegex(summary["reason"], "m.run threw .*seized")
        daemon = self.daemon(throwing)
        self.assertEqual(daemon.verb("step", "--json", status=1).json["state"], "failed")
        self.assertEqual(daemon.call("reset")["state"], "standby")

    def test_a_service_that_keeps_time_from_passing_fails_the_run(self) -> None:
        library = model(
            'SMIExtScheduleEvent(self = SMIPublishService("run", run, 0), 0, 0);',
            "static SMIId self; static void run(void* c) { SMIExtScheduleEvent(self, 0, 0); }",
        )
        patient = "--set=simulation.sync_timeout=100"
        self.assertIn("m.run", self.summary(scenario(library), patient, status=1)["reason"])

    def test_a_full_pool_of_events_refuses_more(self) -> None:
        library = model(
            'SMIExtScheduleEvent(self = SMIPublishService("run", run, 0), 0, 0);',
            """static SMIId self;
            static void run(void* c) {
              while ((out[0] = SMIExtScheduleEvent(self, 0, 99 * SECOND)) > 0) {}
            }""",
        )
        self.assertEqual(out(self.summary(scenario(library)))[0], ERROR_FULL)
