"""`orreryd` as a service. Every socket that stands in for systemd's is the test's own."""

import grp
import json
import os
import shutil
import signal
import socket
import stat
import time
from pathlib import Path

from harness import (
    ORRERY,
    ORRERYD,
    PATIENCE,
    SANITIZED,
    SPEED,
    TORQUE,
    Daemon,
    Json,
    SystemTest,
    Words,
    compile_model,
    wait_until,
    wheel,
)

PACED = {"tick": "realtime"}


def stalling(*flags: str, sync_timeout: float = 5) -> Json:
    equipment = [{"id": "bad", "library": compile_model("stall.c", *flags)}]
    return {"simulation": {"dt": 0.1, "sync_timeout": sync_timeout}, "equipment": equipment}


class Mailbox:
    """A datagram socket. Its sender blocks once some ten messages are unread."""

    def __init__(self, test: SystemTest, path: Path) -> None:
        self.path = path
        self.socket = test.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        self.socket.bind(str(path))
        self.socket.settimeout(PATIENCE)

    def until(self, text: str) -> list[str]:
        """Every message up to the first that holds `text`."""
        deadline = time.monotonic() + PATIENCE
        messages = [self.socket.recv(65536).decode()]
        while text not in messages[-1]:
            if time.monotonic() > deadline:
                raise AssertionError(f"{text!r} never came, only {messages[-5:]}")
            messages.append(self.socket.recv(65536).decode())
        return messages


class Signals(SystemTest):
    def assert_ends(self, process: Daemon, number: int, status: int = 0) -> None:
        sent = time.monotonic()
        self.assertEqual(process.stop(number), status, process.stderr)
        if not SANITIZED:
            self.assertLess(time.monotonic() - sent, 2)
        self.assertEqual(list(self.folder.glob("*.sock")), [])

    def test_a_signal_stops_a_run_in_any_state(self) -> None:
        for is_daemon, number in [(True, signal.SIGTERM), (False, signal.SIGINT)]:
            for name, scenario, method in [
                ("flat out", wheel(), "start"),
                ("paced", wheel("1ms", bench=PACED), "start"),
                ("between distant ticks", wheel("1h", bench=PACED), "start"),
                ("paused", wheel(bench=PACED), "pause"),
            ]:
                with self.subTest(name, signal=number):
                    process = self.daemon(scenario) if is_daemon else self.foreground(scenario)
                    process.call(method)
                    self.assert_ends(process, number)
                    self.assertIn("stopped by " + number.name, process.stderr)
                    if not is_daemon:
                        self.assertEqual(process.json["result"], "stopped")
                        self.assertIn(SPEED, process.json["parameters"])

    def test_a_signal_ends_a_load_that_never_would(self) -> None:
        scenario = stalling("-DHANG_IN_INIT")
        file = self.scenario_file(scenario)
        daemon, run = self.daemon(file), self.foreground(file)
        for process in [daemon, run]:
            process.wait_for_log("hanging")
            self.assert_ends(process, signal.SIGTERM)
        self.assertEqual(run.json["result"], "stopped")

    def test_a_signal_ends_a_stuck_run_as_a_failure(self) -> None:
        scenario = stalling("-DHANG_AT=0", sync_timeout=1000)
        for is_daemon in [True, False]:
            process = self.daemon(scenario, "--start") if is_daemon else self.foreground(scenario)
            process.wait_for_log("hanging")
            process.client.wait_for(waiting_on="bad.hang")
            self.assert_ends(process, signal.SIGTERM, status=1)
            self.assertIn("bad.hang", process.stderr + process.stdout)

    def test_a_client_that_waits_for_the_run_is_answered_at_shutdown(self) -> None:
        daemon = self.daemon(wheel(bench=PACED))
        waiter = daemon.connect()
        waiter.send("run_until", time="1h")
        daemon.client.wait_for(state="executing")
        daemon.stop()
        self.assertEqual(waiter.result()["result"], "stopped")


class Access(SystemTest):
    def test_the_socket_has_the_mode_and_group_asked_for(self) -> None:
        group = grp.getgrgid(os.getegid()).gr_name
        narrowed = ["--socket-mode=600", "--socket-group", group]
        for arguments, mode in [(list[str](), 0o660), (narrowed, 0o600)]:
            daemon = self.daemon(None, *arguments, umask=0)
            daemon.call("status")
            self.assertEqual(stat.S_IMODE(daemon.path.stat().st_mode), mode)
        self.assertEqual(self.daemon(None, "--socket-mode", "rw").wait(), 2)
        self.assertEqual(self.daemon(None, "--socket-group", "no such group").wait(), 2)

    def test_changes_are_logged_with_the_callers_uid_and_reads_are_not(self) -> None:
        daemon = self.daemon(wheel())
        daemon.call("get", names=[SPEED])
        daemon.call("inject", name=TORQUE, value=0.25)
        self.refusal(daemon, "speed", factor=0)
        self.assertRegex(daemon.stderr, f"uid {os.geteuid()}: inject .*{TORQUE}.*0.25")
        self.assertRegex(daemon.stderr, f"uid {os.geteuid()}: speed .* was refused")
        self.assertNotIn(SPEED, daemon.stderr)

    def test_a_live_socket_or_a_file_is_never_taken_but_a_stale_socket_is(self) -> None:
        first = self.daemon(wheel())
        first.call("step")
        self.assertIn("in use", self.execute(ORRERYD, "--socket", first.path, status=3).stderr)
        self.assertEqual(first.connect().call("status")["ticks"], 1)
        first.stop(signal.SIGKILL)
        second = Daemon(self, [ORRERYD, "--socket", first.path], first.path)
        self.assertEqual(second.call("status")["state"], "empty")

        precious = self.write("precious", "data")
        self.execute(ORRERYD, "--socket", precious, status=2)
        self.assertEqual(precious.read_text(), "data")

    def test_the_state_folder_keeps_the_last_summary(self) -> None:
        self.daemon(wheel(stop_time=2), "--start", "--state-dir", "state/rack")
        kept = self.folder / "state/rack/last-run.json"
        wait_until(kept.exists)
        summary = json.loads(kept.read_text())
        self.assertEqual(summary | {"recording": None}, self.summary(self.folder / "scenario.yaml"))

    def test_the_last_summary_costs_neither_a_users_file_nor_that_of_a_real_run(self) -> None:
        kept = self.write("state/last-run.json", '{"mine": 1}')
        daemon = self.daemon(wheel(), "--state-dir", "state")
        for method in "step", "stop", "reset":
            daemon.call(method)
        daemon.stop()
        self.assertEqual(json.loads(kept.read_text())["ticks"], 1)
        self.assertEqual(kept.with_name("last-run.1.json").read_text(), '{"mine": 1}')


class Systemd(SystemTest):
    def notifying(self, scenario: Json, **env: int) -> tuple[Mailbox, Daemon]:
        manager = Mailbox(self, self.folder / "notify")
        daemon = self.daemon(scenario, env={"NOTIFY_SOCKET": manager.path, **env})
        self.addCleanup(manager.socket.close)
        return manager, daemon

    def test_the_manager_hears_of_readiness_progress_and_the_end(self) -> None:
        manager, daemon = self.notifying(wheel(stop_time=2, name="rack"))
        messages = manager.until("READY=1")
        self.assertTrue(daemon.path.is_socket())
        daemon.call("start")
        messages += manager.until("STATUS=rack: finished at 2 s, 20 ticks")
        self.assertEqual(daemon.stop(), 0)
        messages += manager.until("STOPPING=1")
        self.assertNotIn("WATCHDOG=1", messages)

    def test_a_bad_scenario_is_the_status_and_never_ready(self) -> None:
        manager, daemon = self.notifying("simulation: {dt: 0}")
        self.assertEqual(daemon.wait(), 2)
        self.assertNotIn("READY=1", manager.until("scenario.yaml:1:"))

    def test_the_watchdog_is_fed_until_a_model_never_returns(self) -> None:
        scenario = stalling("-DHANG_AT=0", sync_timeout=0.5)
        manager, daemon = self.notifying(scenario, WATCHDOG_USEC=400_000)
        for _ in range(3):
            manager.until("WATCHDOG=1")
        daemon.call("start")
        manager.until("bad.hang has not returned")
        # The status line is renewed each second, which is ten feeding times.
        self.assertNotIn("WATCHDOG=1", manager.until("bad.hang has not returned"))
        self.assertEqual(daemon.call("status")["waiting_on"], "bad.hang")
        self.assertIn("bad.hang", self.refusal(daemon, "pause").message)

    def activated(self, listener: socket.socket) -> Daemon:
        script = 'exec 3<&0 </dev/null; LISTEN_PID=$$ LISTEN_FDS=1 exec "$@"'
        command: Words = ["sh", "-c", script, "sh", ORRERYD, self.scenario_file(wheel())]
        return Daemon(self, command, listener.getsockname(), stdin=listener)

    def test_an_activated_socket_is_served_and_left_in_place(self) -> None:
        listener = self.enterContext(socket.socket(socket.AF_UNIX))
        path = self.socket_path()
        listener.bind(str(path))
        listener.listen()
        for _ in range(2):
            early = self.start(ORRERY, "step", "--json", "--socket", path)
            daemon = self.activated(listener)
            self.assertEqual((early.wait(), early.json["ticks"]), (0, 1))
            self.assertEqual(daemon.stop(), 0)
            self.assertEqual(list(self.folder.glob("*.sock")), [path])

    def test_an_activated_socket_of_the_wrong_kind_is_refused(self) -> None:
        daemon = self.activated(Mailbox(self, self.socket_path()).socket)
        self.assertEqual(daemon.wait(), 2)
        self.assertIn("ListenStream", daemon.stderr)

    def test_journal_entries_have_fields(self) -> None:
        # The journal's path is fixed, so the daemon gets a /run of its own that leads to ours.
        journal = Mailbox(self, self.folder / "journal")
        script = """set -e
            mount -t tmpfs tmpfs /run
            mkdir -p /run/systemd/journal
            ln -s "$0" /run/systemd/journal/socket
            JOURNAL_STREAM=$(stat -Lc %d:%i /proc/self/fd/2) exec "$@"
            """
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        prefix: Words = ["unshare", "--mount", *as_root, "sh", "-c", script, journal.path]
        if not shutil.which("unshare") or self.execute(*prefix, "true", status=None).wait() != 0:
            self.skipTest("a private mount namespace is not allowed here")

        torque = {"dtype": "float", "classification": "TC", "valid_range": [0, 1]}
        self.write("srdb.yaml", {"parameters": {TORQUE: torque}})
        daemon = self.daemon(wheel(srdb={"baseline": "srdb.yaml"}), prefix=prefix)
        self.addCleanup(journal.socket.close)
        daemon.call("step", ticks=3)
        step = journal.until("ORRERY_METHOD=step")[-1].splitlines()
        self.assertLessEqual({"ORRERY_CALLER_UID=0", "ORRERY_SIM_TIME=0.3"}, set(step))
        daemon.call("inject", name=TORQUE, value=2)
        warning = journal.until("ORRERY_WARNING=out_of_range")[-1].splitlines()
        self.assertLessEqual({"PRIORITY=4", f"ORRERY_SUBJECT={TORQUE}"}, set(warning))
