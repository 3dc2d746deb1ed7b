"""Start parameters, element types, changing events, calls between models, and teardown."""

from harness import Json, SystemTest, compile_model, values, warning_counts, wheel
from test_smi import ERROR_ARGUMENT, ERROR_ID, ERROR_TIME, ERROR_TOO_LATE, model, out

ERROR_NOT_NOW, ERROR_DEPTH, ERROR_ABSENT, ERROR_FAILED = range(-10, -14, -1)

MARK = "static void mark(void* c) { out[0] = 10 * out[0] + SMIGetSimulationTime() / SECOND; }"


def scenario(library: str, **entries: Json) -> Json:
    equipment = [{"id": id, "library": library, **more} for id, more in entries.items()]
    return wheel(1, 10, equipment=equipment)


def typed() -> str:
    return model(
        """double gain = 0;
        SMIGetStartReal("limits.gain", &gain);
        SMIPublishData("small", SMI_INT8, small, 2, SMI_OUT);
        SMIPublishData("word", SMI_UINT32, &word, 1, SMI_IN);
        SMIPublishData("single", SMI_FLOAT32, &single, 1, SMI_OUT);
        SMIPublishData("mode_in", SMI_TEXT, mode, sizeof mode, SMI_IN);
        SMISetUnit(SMIPublishData("mode", SMI_TEXT, mode, sizeof mode, SMI_OUT), "furlong");
        out[0] = word, out[1] = gain;""",
        'int8_t small[2]; uint32_t word; float single = 0.5f; char mode[6] = "off";',
    )


def relay() -> str:
    """At 1 s, if it leads, and whenever it is called: counts, and calls `next`."""
    return model(
        """const char* name = 0;
        int leads = 0;
        SMIGetStartText("next", &name), SMIGetStartBool("leads", &leads);
        SMIId own = SMIPublishService("pass", pass, 0);
        next = name ? SMIFindService(name) : 0;
        out[2] = SMICallService(own);
        SMIOnTeardown(bye, 0);
        if (leads) SMIExtScheduleEvent(own, 0, SECOND);""",
        """static SMIId next;
        static void bye(void* c) { SMILog("bye"); }
        static void pass(void* c) {
          ++out[0];
          if (!next) SMIFail("dropped it");
          int status = SMICallService(next);
          if (status) out[1] = status;
          if (status == SMI_ERROR_FAILED) SMILog("came back");
        }""",
    )


class Start(SystemTest):
    def test_values_reach_getters_and_data_of_each_type(self) -> None:
        start = {"small": [-128, 127], "word": "0xFFFFFFFF", "mode": "safe", "limits": {"gain": 4}}
        client = self.daemon(scenario(typed(), m={"start": start}, n={})).client
        client.call("step")
        got = values(client.call("get", names=["*"]))
        names = ["small[0]", "small[1]", "out[0]", "out[1]", "single", "mode"]
        self.assertEqual([got["m." + n] for n in names], [-128, 127, 2**32 - 1, 4, 0.5, "safe"])
        self.assertEqual([got["n." + n] for n in names], [0, 0, 0, 0, 0.5, "off"])
        self.refusal(client, "inject", name="m.word", value=-1)
        self.refusal(client, "inject", name="m.mode_in", value="nominal")
        client.call("inject", name="m.mode_in", value="point")
        client.call("step")
        self.assertEqual(client.value("m.mode"), "point")

    def test_each_mistake_is_placed_at_its_line(self) -> None:
        text = f"""simulation: {{dt: 1}}
equipment:
  - id: m
    library: {typed()}
    start:
      singel: 1
      small: [0, 128]
      limits: {{gain: high}}
      mode: nominal
"""
        causes = {6: 'did you mean "single"', 7: "from -128 to 127", 8: '"high"', 9: "5 bytes"}
        errors = self.check(text, status=2)["errors"]
        self.assertEqual([error["line"] for error in errors], list(causes))
        (hosted,) = self.check(text + "    worker: w\n", status=2)["errors"]
        for error in errors:
            self.assertIn(causes[error["line"]], error["message"])
            self.assertRegex(hosted["message"], f"yaml:{error['line']}:.*{causes[error['line']]}")


class Events(SystemTest):
    def results(self, library: str) -> list[int]:
        here, there = (self.summary(scenario(library, m=more)) for more in ({}, {"worker": "w"}))
        self.assertEqual((here["digest"], out(here)), (there["digest"], out(there)))
        return out(here)

    def test_an_event_changes_itself_from_the_run_that_is_under_way(self) -> None:
        above = MARK + """static SMIId event;
            static void run(void* c) {
              mark(c);
              if (out[0] == 12) SMISetEventCycle(event, 3 * SECOND), SMISetEventRepeats(event, 1);
              if (out[0] == 125) out[1] = SMISetEventTime(event, 9 * SECOND);
            }"""
        init = 'event = SMIExtScheduleEvent(SMIPublishService("run", run, 0), SECOND, SECOND);'
        self.assertEqual(self.results(model(init, above))[:2], [125, ERROR_ID])

    def test_immediate_events_follow_their_caller_and_precede_the_timed(self) -> None:
        library = model(
            """SMIExtScheduleEvent(SMIPublishService("first", first, 0), 0, SECOND);
            SMIExtScheduleEvent(SMIPublishService("timed", note, (void*)4), 0, SECOND);
            two = SMIPublishService("two", note, (void*)2);
            three = SMIPublishService("three", note, (void*)3);""",
            """static SMIId two, three;
            static void note(void* digit) { out[0] = 10 * out[0] + (intptr_t)digit; }
            static void first(void* c) {
              SMIScheduleImmediate(two), SMIScheduleImmediate(three), note((void*)1);
            }""",
        )
        self.assertEqual(self.results(library)[0], 1234)

    def test_a_refused_call_changes_nothing(self) -> None:
        library = model(
            """SMIId service = SMIPublishService("mark", mark, 0);
            once = SMIExtScheduleEvent(service, 0, 5 * SECOND);
            SMIScheduleRepeats(service, SECOND, SECOND, 2);
            SMIExtScheduleEvent(SMIPublishService("run", run, 0), 0, SECOND);
            out[1] = SMIScheduleRepeats(service, 0, 0, 1);""",
            MARK + """static SMIId once;
            static void run(void* c) {
              double value;
              out[2] = SMISetEventTime(once, SECOND - 1);
              out[3] = SMISetEventRepeats(once, 1);
              out[4] = SMISetEventCycle(once, -1);
              out[5] = SMISetEventCycle(1, SECOND);  /* The tick's. */
              out[6] = SMIGetStartReal("late", &value);
              out[7] = SMIRaiseInterrupt(1);
            }""",
        )
        expected = [1235, *[ERROR_TIME] * 4, ERROR_ID, ERROR_TOO_LATE, ERROR_ABSENT]
        self.assertEqual(self.results(library), expected)


class Calls(SystemTest):
    PLACEMENTS = [("", ""), ("w", ""), ("", "w"), ("w", "w"), ("w", "x")]

    def pair(self, workers: tuple[str, str], second: Json) -> Json:
        a, b = ({"worker": name} if name else {} for name in workers)
        first = {"next": "b.pass", "leads": True}
        return scenario(relay(), a={"start": first, **a}, b={"start": second, **b})

    def test_recursion_ends_at_one_depth_wherever_the_models_are(self) -> None:
        digests = set()
        for workers in self.PLACEMENTS:
            with self.subTest(workers):
                summary = self.summary(self.pair(workers, {"next": "a.pass"}))
                self.assertEqual(out(summary, "a")[:3], [17, ERROR_DEPTH, ERROR_NOT_NOW])
                self.assertEqual(out(summary, "b")[:2], [16, 0])
                self.assertEqual(warning_counts(summary)["smi_error", "a"], 2)
                digests.add(summary["digest"])
        self.assertEqual(len(digests), 1)

    def test_a_failure_names_the_callee_and_the_caller_returns_and_is_torn_down(self) -> None:
        for workers in self.PLACEMENTS:
            with self.subTest(workers):
                file = self.scenario_file(self.pair(workers, {}))
                run = self.orrery("run", file, "--json", status=1)
                self.assertRegex(run.json["reason"], "at 1 s, b.pass failed: dropped it$")
                for line in "a: came back", "a: bye", "b: bye":
                    self.assertEqual(run.stderr.count(line), 1, run.stderr)

    def test_a_service_that_nobody_publishes_refuses_the_scenario(self) -> None:
        for workers in ("", ""), ("", "w"):
            file = self.scenario_file(self.pair(workers, {"next": "a.pas"}))
            run = self.orrery("run", file, status=2)
            self.assertIn('no service "a.pas"; did you mean "a.pass"?', run.stderr + run.stdout)


class Step(SystemTest):
    def test_it_sees_the_inputs_of_its_tick_and_its_outputs_are_read_in_that_tick(self):
        library = model(
            'SMIPublishData("in", SMI_INT64, &in, 1, SMI_IN); SMIOnStep(step, out);',
            """static int64_t in;
            static void step(void* c, SMITime time, SMITime dt) {
              int64_t* to = c;
              to[0] = 2 * in, to[1] = time, to[2] = dt, to[3] = SMIGetSimulationTime();
            }""",
        )
        for place in {}, {"worker": "w"}:
            client = self.daemon(scenario(library, m=place)).client
            for tick, value in enumerate((3, 5)):
                client.call("inject", name="m.in", value=value)
                client.call("step")
                got = [client.value(f"m.out[{index}]") for index in range(4)]
                self.assertEqual(got, [2 * value, tick * 10**9, 10**9, tick * 10**9])

    def test_a_null_a_second_and_a_late_one_are_refused_and_the_first_stays(self):
        library = model(
            "out[0] = SMIOnStep(0, 0), out[1] = SMIOnStep(first, 0), out[2] = SMIOnStep(other, 0);",
            """static void other(void* c, SMITime time, SMITime dt) { ++out[6]; }
            static void first(void* c, SMITime time, SMITime dt) {
              out[3] = SMIOnStep(other, 0), out[4] = SMIDeclareReentrant(), ++out[5];
            }""",
        )
        expected = [ERROR_ARGUMENT, 0, ERROR_ARGUMENT, ERROR_TOO_LATE, ERROR_TOO_LATE, 10, 0]
        self.assertEqual(out(self.summary(scenario(library, m={})))[:7], expected)

    def test_it_schedules_events_which_run_after_it(self):
        library = model(
            'service = SMIPublishService("mark", mark, 0), SMIOnStep(step, 0);',
            MARK + """static SMIId service;
            static void step(void* c, SMITime time, SMITime dt) {
              if (time != 2 * SECOND) return;
              SMIExtScheduleEvent(service, 0, 3 * SECOND), SMIScheduleImmediate(service);
              out[0] = 10 * out[0] + 9;
            }""",
        )
        for place in {}, {"worker": "w"}:
            self.assertEqual(out(self.summary(scenario(library, m=place)))[0], 925)

    def test_arrays_of_every_type_go_in_and_come_out(self):
        numbers = {
            "FLOAT64": ("double", -1e300, 0.1),
            "FLOAT32": ("float", -(2.0**100), 0.375),
            "BOOL": ("_Bool", False, True),
            "INT64": ("int64_t", str(-(2**63)), str(2**63 - 1)),
            **{f"INT{n}": (f"int{n}_t", -(2 ** (n - 1)), 2 ** (n - 1) - 1) for n in (8, 16, 32)},
            **{f"UINT{n}": (f"uint{n}_t", 1, 2**n - 1) for n in (8, 16, 32)},
        }
        texts = {"TEXT": "seven b", "PADDED_TEXT": "pad"}
        types = {kind: c for kind, (c, _, _) in numbers.items()} | dict.fromkeys(texts, "char")
        library = model(
            "".join(
                f'SMIPublishData("in_{kind}", SMI_{kind}, given.{kind}, 8, SMI_IN);'
                f'SMIPublishData("out_{kind}", SMI_{kind}, echoed.{kind}, 8, SMI_OUT);'
                for kind in types
            )
            + "SMIOnStep(step, 0);",
            "static struct {"
            + "".join(f"{c} {kind}[8];" for kind, c in types.items())
            + "} given, echoed; static void step(void* c, SMITime t, SMITime dt) { echoed = given; }",
        )
        sent = texts | {
            f"{kind}[{index}]": high if index in (0, 3, 7) else low
            for kind, (_, low, high) in numbers.items()
            for index in range(8)
        }
        client = self.daemon(scenario(library, m={})).client
        for name, value in sent.items():
            client.call("inject", name="m.in_" + name, value=value)
        client.call("step")
        got = values(client.call("get", names=["*"]))
        self.assertEqual({name: got["m.out_" + name] for name in sent}, sent)


class Reentrant(SystemTest):
    def counter(self):
        """Adds `rate` in each step and 100 at 9.5 s. The id may ask for a mistake."""
        return compile_model(
            """#include <stdlib.h>
            #include <string.h>
            typedef struct { int64_t rate, count; } Own;
            static int64_t common;
            static void step(void* c, SMITime t, SMITime dt) { ((Own*)c)->count += ((Own*)c)->rate; }
            static void add(void* c) { ((Own*)c)->count += 100; }
            static void release(void* c) { ((volatile Own*)c)->count = -1; free(c); }
            int SMIModelInit(const char* id) {
              Own* own = calloc(1, sizeof *own);
              SMIOnTeardown(release, own), SMIOnStep(step, own), SMIDeclareStatePublished();
              if (strcmp(id, "dissenter")) SMIDeclareReentrant();
              if (strstr(id, "global")) SMIPublishData("common", SMI_INT64, &common, 1, SMI_OUT);
              SMIPublishData("rate", SMI_INT64, &own->rate, 1, SMI_IN);
              SMIPublishData("count", SMI_INT64, &own->count, 1, SMI_OUT);
              SMIExtScheduleEvent(SMIPublishService("add", add, own), 0, 9500000000);
              return 0;
            }"""
        )

    def pair(self):
        return scenario(self.counter(), a={"start": {"rate": 1}}, b={"start": {"rate": 3}})

    def counts(self, summary):
        return [summary["parameters"][f"{id}.count"]["value"] for id in "ab"]

    def test_data_are_read_for_the_last_time_before_a_hook_frees_them(self):
        self.assertEqual(self.counts(self.summary(self.pair())), [110, 130])

    def test_a_later_instance_that_does_not_declare_it_is_refused(self):
        (error,) = self.check(scenario(self.counter(), a={}, dissenter={}), status=2)["errors"]
        self.assertIn("and this one has not", error["message"])

    def test_a_variable_that_two_instances_publish_is_refused(self):
        plan = scenario(self.counter(), global_a={}, global_b={})
        (error,) = self.check(plan, status=2)["errors"]
        self.assertIn('"common" is the same variable as one of global_a', error["message"])

    def test_a_checkpoint_gives_each_instance_its_own_state_back(self):
        whole = self.summary(self.pair(), "--set=checkpoints=[{at: 4.5, file: a.ckpt}]")
        run = self.orrery("run", self.scenario_file(self.pair()), "--json", "--restore=a.ckpt")
        self.assertRegex(run.stderr, r"restored \S+\n")  # And not by replay.
        self.assertEqual((self.counts(run.json), run.json["digest"]), ([110, 130], whole["digest"]))


class Teardown(SystemTest):
    def test_hooks_run_once_last_first_even_if_the_run_never_begins(self) -> None:
        library = model(
            'SMIOnTeardown(say, "[1]"), SMIOnTeardown(say, "[2]");',
            "#include <stdio.h>\nstatic void say(void* text) { fputs(text, stderr); }",
        )
        for command in "check", "run":
            done = self.orrery(command, self.scenario_file(scenario(library, m={})))
            self.assertEqual((done.stderr.count("[2][1]"), done.stderr.count("[1]")), (1, 1))
