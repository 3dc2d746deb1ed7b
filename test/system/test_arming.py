"""However the process ends, an armed card has been silenced. It is a stand-in for AIM's library."""

import os
import signal
import socket
import unittest
from pathlib import Path

from harness import BUILD, SANITIZED, TORQUE, Client, SystemTest, compile_model, wait_until, wheel

STANDIN = BUILD / "test/card/libaim_standin.so"

# The harness takes a death by a signal for a defect, so a shell turns it into an exit status.
IN_A_SHELL = ("sh", "-c", 'ulimit -c 0; "$@"; exit $?', "sh")

# Hands over the standard input as systemd does a socket.
AS_IF_ACTIVATED = ("sh", "-c", 'exec 3<&0 </dev/null; LISTEN_PID=$$ LISTEN_FDS=1 exec "$@"', "sh")

FATAL_MODEL = """
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static int recurse(int depth) { return recurse(depth + 1) + 1; }

static void end(void* context) {
  DEED;
  for (;;) pause();
}

int SMIModelInit(const char* instance) {
  return SMIExtScheduleEvent(SMIPublishService("end", end, NULL), 0, NANOSECONDS) < 0;
}
"""

SLOW_TO_LOAD = """
#include <unistd.h>

int SMIModelInit(const char* instance) {
  for (;;) pause();
}
"""


def fatal_model(deed, nanoseconds):
    return compile_model(FATAL_MODEL, f"-DDEED={deed}", f"-DNANOSECONDS={nanoseconds}")


def rack(deed):
    """At 0.25 s a model does the deed, and never returns."""
    card = {"type": "aim", "library": str(STANDIN)}
    mapping = {"rt": 5, "sa": 1, "parameter": TORQUE, "direction": "BC_to_RT"}
    scenario = wheel(
        stop_time=1,
        buses=[{"id": "platform", "type": "mil1553", "mappings": [mapping]}],
        bench={"buses": {"platform": {"card": card, "timing": "wait", "timeout": 30}}},
    )
    scenario["equipment"].append({"id": "fatal", "library": fatal_model(deed, 250_000_000)})
    return scenario


class AProcessThatIsToldToEnd(SystemTest):
    def assert_is_silenced_by(self, number, prepare, *equipment):
        log = self.write("card.log", "")
        scenario = rack("(void)context")
        scenario["equipment"] += equipment
        daemon = self.daemon(scenario, env={"AIM_STANDIN_LOG": log})
        daemon.call("arm")
        daemon.call("step")
        prepare(daemon.client)
        before = log.read_text()
        daemon.stop(number)
        self.assertIn("halt terminals", log.read_text().removeprefix(before))

    def test_while_it_is_paused(self):
        self.assert_is_silenced_by(signal.SIGINT, lambda client: None)

    def test_while_a_model_is_stuck(self):
        def get_stuck(client):
            client.call("start")
            client.wait_for(waiting_on="fatal.end")

        self.assert_is_silenced_by(signal.SIGTERM, get_stuck)

    def test_while_it_waits_for_a_worker(self):
        def wait(client):
            client.call("start")
            client.wait_for(state="waiting", waiting_on="worker w")

        slow = {"id": "slow", "library": fatal_model("(void)0", 150_000_000), "worker": "w"}
        self.assert_is_silenced_by(signal.SIGTERM, wait, slow)

    def test_while_it_loads_another_scenario(self):
        def load(client):
            slow = wheel(equipment=[{"id": "slow", "library": compile_model(SLOW_TO_LOAD)}])
            other = Client(Path(client.socket.getpeername()))
            self.addCleanup(other.close)
            other.send("load", path=str(self.scenario_file(slow)))
            client.wait_for(loading=True)

        self.assert_is_silenced_by(signal.SIGTERM, load)


class ASuspendedProcess(SystemTest):
    def test_ctrl_z_silences_the_card_and_the_run_stays_disarmed(self):
        log = self.write("card.log", "")
        # The kernel does not suspend a group whose parent is in another session.
        daemon = self.daemon(rack("(void)0"), env={"AIM_STANDIN_LOG": log}, process_group=0)
        daemon.call("arm")
        daemon.call("step")
        before = log.read_text()
        os.kill(daemon.pid, signal.SIGTSTP)
        wait_until(lambda: os.waitid(os.P_PID, daemon.pid, os.WSTOPPED | os.WNOHANG), "its stop")
        during = log.read_text()
        os.kill(daemon.pid, signal.SIGCONT)
        self.assertIn("halt terminals", during.removeprefix(before))
        self.assertIn("not armed", self.refusal(daemon, "start").message)


class ARestart(SystemTest):
    """Each daemon has --start --arm, and no state folder."""

    arguments: tuple[str, ...] = ()

    def restart(self, listener=None, **env):
        scenario = rack("(void)0")
        del scenario["equipment"][-1], scenario["simulation"]["stop_time"]
        env = {"XDG_STATE_HOME": self.folder / "home"} | env
        activated = {"prefix": AS_IF_ACTIVATED, "stdin": listener} if listener else {}
        daemon = self.daemon(scenario, "--start", "--arm", *self.arguments, env=env, **activated)
        daemon.path = listener.getsockname() if listener else daemon.path
        return daemon

    def assert_arms(self):
        daemon = self.restart()
        wait_until(lambda: daemon.call("status")["ticks"], "a tick")
        return daemon

    def assert_stands_by(self, daemon, cause="did not end cleanly"):
        (warning,) = daemon.call("status")["warnings"]
        self.assertRegex(warning["message"], f"{cause}.*orrery arm")
        self.assertIn("not armed", self.refusal(daemon, "step").message)
        self.assertEqual(daemon.call("status")["ticks"], 0)
        return daemon

    def test_after_a_clean_stop_it_arms(self):
        self.assert_arms().stop()
        self.assert_arms()

    def test_after_a_crash_nothing_arms_until_a_person_has(self):
        self.assert_arms().stop(signal.SIGKILL)
        for end in signal.SIGKILL, signal.SIGTERM:
            self.assert_stands_by(self.restart()).stop(end)
        daemon = self.assert_stands_by(self.restart())
        daemon.call("arm")
        daemon.stop()
        self.assert_arms()

    def test_a_start_by_a_clients_connection_does_not_arm_and_the_next_without_one_does(self):
        listener = self.enterContext(socket.socket(socket.AF_UNIX))
        listener.bind(str(self.socket_path()))
        listener.listen()
        self.addCleanup(Client(listener.getsockname()).close)
        self.assert_stands_by(self.restart(listener), "a client's connection").stop()
        daemon = self.restart(listener)
        daemon.wait_for_log("loaded")
        daemon.client.wait_for(armed=True)

    def test_it_does_not_arm_where_a_crash_would_leave_no_mark(self):
        self.arguments = ()
        daemon = self.restart(XDG_STATE_HOME=self.write("a file", ""))
        self.assert_stands_by(daemon, "--state-dir")


class ARestartWithAStateFolder(ARestart):
    arguments = ("--state-dir", "state")


@unittest.skipIf(SANITIZED, "a sanitizer reports these ends as defects")
class ADyingProcess(SystemTest):
    def assert_is_silenced_by(self, deed, number):
        scenario = rack(deed)
        log = self.write("card.log", "")
        self.orrery(
            *("run", self.scenario_file(scenario), "--arm"),
            prefix=IN_A_SHELL,
            env={"AIM_STANDIN_LOG": log},
            status=128 + number,
        )
        self.assertEqual(log.read_text().splitlines()[-2:], ["halt controller", "halt terminals"])

    def test_when_a_model_crashes(self):
        self.assert_is_silenced_by("*(volatile int*)context = 1", signal.SIGSEGV)
        self.assert_is_silenced_by("abort()", signal.SIGABRT)

    def test_when_a_model_overflows_the_stack(self):
        self.assert_is_silenced_by("recurse(0)", signal.SIGSEGV)

    def test_on_a_signal_that_nothing_listens_for(self):
        for number in (signal.SIGUSR1, signal.SIGALRM):
            with self.subTest(number.name):
                self.assert_is_silenced_by(f"kill(getpid(), {number.name})", number)
