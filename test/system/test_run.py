"""`orrery run`: time and order, the summary, pacing, and hosts that deny real time."""

import os
import pty
import resource
import shutil
import time

from harness import (
    BUILD,
    ORRERY,
    PATIENCE,
    ROOT,
    SANITIZED,
    SPEED,
    TORQUE,
    Json,
    SystemTest,
    Time,
    compile_model,
    values,
    wait_until,
    warning_counts,
    wheel,
)

COMMAND = {"at": 1.0, "name": TORQUE, "value": 0.1}
TWO_WHEELS = [{"id": "rw_x", "model": "ideal_wheel"}, {"id": "rw_y", "model": "ideal_wheel"}]
Y_TORQUE, Y_SPEED = "aocs.rw_y.torque_cmd", "aocs.rw_y.speed"
WIRING = {"connections": [{"from": "rw_x." + SPEED, "to": "rw_y." + Y_TORQUE, "convert": False}]}


class TimeAndOrder(SystemTest):
    def test_a_torque_at_one_second_acts_on_nine_of_twenty_ticks(self) -> None:
        summary = self.summary(wheel(stop_time=2, commands=[COMMAND]))
        expected: Json = {"result": "completed", "reason": None, "ticks": 20, "time": "2"}
        expected |= {"realtime": False, "warnings": []}
        self.assertEqual({key: summary[key] for key in expected}, expected)
        self.assertRegex(summary["digest"], "^[0-9a-f]{16}$")
        zeros = {"p50": 0, "p99": 0, "p999": 0, "max": 0}
        timing = {"lateness_ns": zeros, "work_ns": zeros, "overruns": 0, "paused": "0"}
        self.assertEqual(summary["timing"], timing)
        self.assertEqual(summary["parameters"][SPEED], {"value": 9, "t": "1.9", "model_id": "rw_x"})
        self.assertEqual(summary["parameters"]["svf.sim_time"]["value"], 1.9)

    def test_ticks_are_counted_exactly(self) -> None:
        cases: list[tuple[Time, Time, int, str]] = [
            (0.04, 1000, 25_000, "1000"),
            (0.4, 1.0, 3, "1"),
            ("250 µs", "1ms", 4, "0.001"),
            ("40ns", "1 us", 25, "0.000001"),
            ("5min", "1h", 12, "3600"),
            ("1h", "200d", 4800, "17280000"),
        ]
        for dt, stop_time, ticks, time in cases:
            with self.subTest(dt=dt):
                summary = self.summary(wheel(dt, stop_time))
                self.assertEqual((summary["ticks"], summary["time"]), (ticks, time))

    def test_ticks_fall_on_a_grid_from_the_start_time(self) -> None:
        summary = self.summary(wheel(simulation={"dt": 0.1, "start_time": 5.03, "stop_time": 5.5}))
        self.assertEqual((summary["ticks"], summary["parameters"][SPEED]["t"]), (5, "5.43"))

    def test_impossible_times_are_refused_by_name(self) -> None:
        for key, simulation in [
            ("dt", {"dt": 0}),
            ("dt", {"dt": -0.1}),
            ("dt", {"dt": "0.5ns"}),
            ("stop_time", {"dt": 1, "start_time": 5, "stop_time": 4}),
            ("stop_time", {"dt": 1, "stop_time": "1e30"}),
        ]:
            with self.subTest(simulation):
                (error,) = self.summary({"simulation": simulation}, status=2)["errors"]
                self.assertIn(key, error["message"])

    def test_a_slower_model_gets_its_period_as_dt(self) -> None:
        equipment = [{"id": "rw_x", "model": "ideal_wheel", "period": 0.5}]
        summary = self.summary(wheel(stop_time=2, equipment=equipment, commands=[COMMAND]))
        self.assertEqual(summary["parameters"][SPEED], {"value": 5, "t": "1.5", "model_id": "rw_x"})

    def test_a_wire_reaches_its_model_at_the_next_step(self) -> None:
        scenario = wheel(stop_time=2, equipment=TWO_WHEELS, wiring=WIRING, commands=[COMMAND])
        self.assertEqual(values(self.summary(scenario)["parameters"])[Y_SPEED], 10 * sum(range(9)))

    def test_an_injection_beats_the_schedule_which_beats_a_wire(self) -> None:
        commands = [{"at": at, "name": Y_TORQUE, "value": 1} for at in (0, 0.1)]
        client = self.daemon(wheel(equipment=TWO_WHEELS, wiring=WIRING, commands=commands)).client
        client.call("step", ticks=2)
        self.assertEqual(client.value(Y_SPEED), 10)
        client.call("inject", name=Y_TORQUE, value=5)
        status = client.call("step", ticks=3)
        self.assertEqual(client.value(Y_SPEED), 10 + 50)
        self.assertEqual(warning_counts(status), {("command_conflict", Y_TORQUE): 3})

    def test_the_digest_covers_values_that_are_gone_by_the_end(self) -> None:
        def pulse(at: int) -> Json:
            steps = enumerate([1, -1, 0])
            commands = [{"at": at + k, "name": TORQUE, "value": value} for k, value in steps]
            return self.summary(wheel(1, 10, commands=commands))

        early, late = pulse(1), pulse(2)
        self.assertEqual(values(early["parameters"]), values(late["parameters"]))
        self.assertNotEqual(early["digest"], late["digest"])

    def test_overrides_apply_in_order(self) -> None:
        overrides = ["--set", "simulation.stop_time=9", "--set", "simulation.stop_time=300ms"]
        self.assertEqual(self.summary(wheel(), *overrides)["ticks"], 3)

    def test_the_readable_summary_has_units(self) -> None:
        run = self.orrery("run", self.scenario_file(wheel(stop_time=2, commands=[COMMAND])))
        self.assertRegex(run.stdout, SPEED + r" +9 +rpm")

    def test_a_report_that_cannot_be_written_is_not_a_success(self) -> None:
        with open("/dev/full", "wb") as full:
            run = self.orrery("run", self.scenario_file(wheel(stop_time=1)), stdout=full, status=3)
        self.assertIn("No space left", run.stderr)


class Pacing(SystemTest):
    def stalling(self, overrun: str) -> Json:
        library = compile_model("stall.c", "-DSLEEP_AT=0")
        bench = {"tick": "realtime", "overrun": overrun}
        return wheel("10ms", 0.2, bench=bench, equipment=[{"id": "slow", "library": library}])

    def test_the_demo_has_one_digest_paced_and_flat_out(self) -> None:
        demo = ROOT / "config/scenarios/wheels.yaml"
        shorter = ["--set", "simulation.stop_time=1.1"]
        paced = self.summary(demo, *shorter)
        flat_out = self.summary(demo, *shorter, "--set", "bench.tick=software")
        self.assertEqual((paced["ticks"], paced["digest"]), (1100, flat_out["digest"]))
        self.assertEqual(paced["parameters"], flat_out["parameters"])
        lateness = [paced["timing"]["lateness_ns"][key] for key in ("p50", "p99", "p999", "max")]
        self.assertEqual(lateness, sorted(lateness))
        self.assertGreater(lateness[-1], 0)

    def test_a_stall_is_counted_and_named_and_drops_no_tick(self) -> None:
        for policy in ["catch_up", "slip", "skip"]:
            with self.subTest(policy):
                # A crowded host may keep the thread away for longer still, and is then named.
                for _ in range(5):
                    summary = self.summary(self.stalling(policy))
                    if ("overrun", "slow.sleep") in warning_counts(summary):
                        break
                self.assertEqual((summary["result"], summary["ticks"]), ("completed", 20))
                self.assertGreater(summary["timing"]["overruns"], 0)
                self.assertIn(("overrun", "slow.sleep"), warning_counts(summary))

    def test_the_policy_stop_fails_the_run(self) -> None:
        summary = self.summary(self.stalling("stop"), status=1)
        self.assertEqual(summary["result"], "failed")
        self.assertEqual((summary["ticks"], summary["timing"]["overruns"]), (1, 1))
        self.assertIn("overrun at 0 s", summary["reason"])

    def test_a_model_that_never_returns_fails_the_run_by_name(self) -> None:
        equipment = [{"id": "bad", "library": compile_model("stall.c", "-DHANG_AT=500000000")}]
        simulation = {"dt": 0.1, "sync_timeout": 0.3}
        summary = self.summary({"simulation": simulation, "equipment": equipment}, status=1)
        self.assertEqual((summary["result"], summary["time"]), ("failed", "0.5"))
        self.assertIn("bad.hang has not returned", summary["reason"])

    def test_progress_is_shown_on_a_terminal_only(self) -> None:
        scenario = self.scenario_file(wheel("10ms", bench={"tick": "realtime"}, stop_time=1000))
        controller, terminal = pty.openpty()
        self.addCleanup(os.close, controller)
        run = self.start(ORRERY, "run", scenario, "--json", stderr=terminal)
        os.close(terminal)
        shown = b""
        while b" of 1000 s" not in shown:
            shown += os.read(controller, 4096)
        self.assertEqual((run.stop(), run.json["result"]), (0, "stopped"))
        piped = self.orrery("run", scenario, "--set", "simulation.stop_time=0.3")
        self.assertNotIn("\x1b", piped.stderr + piped.stdout)


class Host(SystemTest):
    def denying(self, capability: str, limit: str) -> list[str]:
        """A command prefix. Root passes over a limit for as long as it has the capability."""
        if not (shutil.which("prlimit") and shutil.which("setpriv")):
            self.skipTest("util-linux is not installed")
        drop = ["setpriv", f"--bounding-set=-{capability}", f"--inh-caps=-{capability}"]
        prefix = ["prlimit", limit, *(drop if os.geteuid() == 0 else [])]
        if self.execute(*prefix, "true", status=None).wait() != 0:
            self.skipTest("privileges cannot be dropped here")
        return prefix

    def paced(self, required: bool) -> Json:
        return wheel("10ms", 0.05, bench={"tick": "realtime", "realtime": {"required": required}})

    def require_real_time(self) -> None:
        if SANITIZED or not self.summary(self.paced(False))["realtime"]:
            self.skipTest("real time is not granted here")

    def test_without_fifo_the_run_completes_and_says_so(self) -> None:
        summary = self.summary(self.paced(False), prefix=self.denying("sys_nice", "--rtprio=0"))
        self.assertEqual((summary["result"], summary["realtime"]), ("completed", False))
        self.assertIn("not_realtime", [each["kind"] for each in summary["warnings"]])

    def test_steps_of_the_calendar_clock_neither_hurry_nor_stall_a_paced_run(self) -> None:
        options = {"prefix": self.denying("sys_nice", "--rtprio=0")}
        options["env"] = {"LD_PRELOAD": compile_model("leaping_calendar.c")}
        daemon = self.daemon(wheel("20ms", bench={"tick": "realtime"}), **options)
        days = {daemon.call("status")["zulu_time"][:10] for _ in range(3)}
        self.assertGreater(len(days), 1)
        began = time.monotonic()
        status = daemon.call("step", ticks=11)
        self.assertGreaterEqual(time.monotonic() - began, 0.2)
        self.assertLess(status["timing"]["lateness_ns"]["max"], PATIENCE * 1e9)

    def test_required_real_time_is_refused_with_the_fix(self) -> None:
        prefix = self.denying("sys_nice", "--rtprio=0")
        report = self.summary(self.paced(True), prefix=prefix, status=3)
        self.assertRegex(report["error"]["message"], "(?i)rtprio")
        self.assertEqual(self.daemon(self.paced(True), prefix=prefix).wait(), 3)
        self.assertTrue(self.check(self.paced(True), prefix=prefix)["ok"])

    def test_without_locked_memory_the_run_is_not_real_time(self) -> None:
        self.require_real_time()
        prefix = self.denying("ipc_lock", "--memlock=65536")
        self.assertFalse(self.summary(self.paced(False), prefix=prefix)["realtime"])
        report = self.summary(self.paced(True), prefix=prefix, status=3)
        self.assertRegex(report["error"]["message"], "(?i)memlock")

    def test_no_lock_limit_makes_a_run_fail(self) -> None:
        self.require_real_time()
        _, most = resource.getrlimit(resource.RLIMIT_MEMLOCK)
        for limit in [mebibytes << 20 for mebibytes in (1, 4, 8, 16, 32, 64, 128)]:
            if most == resource.RLIM_INFINITY or limit <= most:
                prefix = self.denying("ipc_lock", f"--memlock={limit}")
                self.assertEqual(self.summary(self.paced(False), prefix=prefix)["ticks"], 5)

    def test_real_time_is_a_pinned_fifo_thread_and_locked_memory_even_after_a_reset(self) -> None:
        self.require_real_time()
        daemon = self.daemon(self.paced(True))
        tasks = f"/proc/{daemon.pid}/task"
        daemon.call("status")
        count = len(os.listdir(tasks))
        status = daemon.call("reset")
        wait_until(lambda: len(os.listdir(tasks)) == count, "the first run's thread to end")
        threads = [int(name) for name in os.listdir(tasks)]
        (fifo,) = [each for each in threads if os.sched_getscheduler(each) & os.SCHED_FIFO]
        self.assertEqual(os.sched_getparam(fifo).sched_priority, 80)
        self.assertEqual(os.sched_getaffinity(fifo), {status["cpu"]})
        with open(f"/proc/{daemon.pid}/status", encoding="utf-8") as facts:
            self.assertRegex(facts.read(), r"VmLck:\s+[1-9]")

    def test_the_doctor_names_a_fix_for_each_fault(self) -> None:
        prefix = self.denying("sys_nice", "--rtprio=0")
        report = self.orrery("doctor", "--json", "--duration", "50ms", prefix=prefix, status=3).json
        self.assertEqual((report["ok"], report["realtime"]), (False, False))
        self.assertEqual(set(report["latency_ns"]), {"p50", "p99", "p999", "max"})
        self.assertIn("shortest_dt", report)
        self.assertGreaterEqual(len(report["findings"]), 7)
        for finding in report["findings"]:
            self.assertTrue(finding["grade"] == "ok" or finding["fix"], finding)

    def test_the_doctor_agrees_with_unshare_about_user_namespaces(self) -> None:
        # A user who has no id in a namespace may not make another inside it.
        for prefix in [], ["unshare", "--user"]:
            is_allowed = self.execute(*prefix, "unshare", "-rmni", "true", status=None).wait() == 0
            report = self.orrery("doctor", "--json", "--duration=10ms", prefix=prefix, status=None).json
            (finding,) = [each for each in report["findings"] if each["check"] == "namespaces"]
            self.assertEqual(finding["grade"], "ok" if is_allowed else "warning")
            if not is_allowed:
                self.assertIn("max_user_namespaces", finding["fix"])
                break


class Examples(SystemTest):
    def test_two_wheels_spin_up_as_commanded(self) -> None:
        printed = self.execute(BUILD / "examples/two_wheels").stdout
        speeds = dict(line.split(" = ") for line in printed.splitlines())
        self.assertEqual((float(speeds[SPEED]), float(speeds[Y_SPEED])), (9, -8))

    def test_each_thermostat_holds_its_own_set_point(self) -> None:
        final = values(self.summary(BUILD / "examples/thermostat.yaml")["parameters"])
        # One kelvin of hysteresis, and at most two more in the second between decisions.
        self.assertAlmostEqual(final["battery_panel.temperature"], 20, delta=3)
        self.assertAlmostEqual(final["tank_panel.temperature"], 30, delta=3)

    def test_the_installed_programs_run_the_installed_demo_and_a_model(self) -> None:
        if not os.access(BUILD, os.W_OK):
            self.skipTest("installing writes to the build folder, which is another user's")
        prefix = self.folder / "prefix"
        self.execute("cmake", "--install", BUILD, "--prefix", prefix)
        demo = prefix / "share/orrery/scenarios/wheels.yaml"
        run = self.execute(prefix / "bin/orrery", "run", demo, "--json", "--set", "bench={}")
        self.assertEqual(run.json["ticks"], 3000)

        source = ROOT / "examples/thermostat"
        flags = ["-shared", "-fPIC", f"-I{prefix}/include", "-o", "libthermostat.so"]
        self.execute("cc", *flags, source / "thermostat.c")
        scenario = shutil.copy(source / "thermostat.yaml", self.folder)
        daemon = self.start(prefix / "bin/orreryd", scenario, "--start", "--socket", "a.sock")
        daemon.wait_for_log("completed after 200 ticks")
        for page in ["man1/orrery.1", "man8/orreryd.8"]:
            self.assertTrue((prefix / "share/man" / page).is_file(), page)
