"""A load, a reset or a restore that is refused leaves the daemon's run as it was."""

import socket

from harness import ORRERY, SystemTest, compile_model, wheel

FAILS_TO_LOAD = "int SMIModelInit(const char* instance) { return 1; }"

HANGS_AT_THE_END = """
#include <unistd.h>

static void hang(void* context) { for (;;) pause(); }

int SMIModelInit(const char* instance) { return SMIOnTeardown(hang, NULL); }
"""


def listening(*ports, **bench):
    """The run holds these ports, and does not wait for its peers."""
    peers = [{"id": f"p{port}", "listen": port, "timing": "realtime"} for port in ports]
    return wheel("1ms", bench={"tick": "realtime", **bench}, peers=peers)


class RefusedLoads(SystemTest):
    def port(self, is_taken=False):
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        port = server.getsockname()[1]
        if not is_taken:
            server.close()
        return port

    def assert_goes_on(self, daemon):
        before = daemon.call("status")
        self.assertEqual(before["state"], "standby")
        self.assertGreater(before["ticks"], 0)
        self.assertEqual(daemon.call("step")["ticks"], before["ticks"] + 1)

    def test_over_a_run_that_holds_a_port(self):
        own = self.port()
        daemon = self.daemon(listening(own))
        daemon.call("step")
        broken = [{"id": "bad", "library": compile_model(FAILS_TO_LOAD)}]
        for cause, scenario in {
            "Address already in use": listening(own, self.port(is_taken=True)),
            "CPU 1023": listening(own, realtime={"required": True, "cpu": 1023}),
            "no-such-pps": listening(own, pps={"input": {"device": "no-such-pps"}}),
            "SMIModelInit": listening(own) | {"equipment": broken},
        }.items():
            with self.subTest(cause):
                file = str(self.write("other.yaml", scenario))
                self.assertIn(cause, self.refusal(daemon, "load", path=file).message)
                self.assert_goes_on(daemon)
        self.assertEqual(daemon.call("reset")["ticks"], 0)

    def test_a_teardown_that_never_returns_does_not_keep_the_port_from_the_next_run(self):
        scenario = listening(self.port())
        sound = str(self.write("sound.yaml", scenario))
        scenario["simulation"]["sync_timeout"] = 0.3
        scenario["equipment"] = [{"id": "bad", "library": compile_model(HANGS_AT_THE_END)}]
        daemon = self.daemon(scenario)
        daemon.call("load", path=sound)
        self.assertEqual(daemon.call("step")["ticks"], 1)
        daemon.popen.kill()

    def attached(self, sync="shm"):
        """A daemon after five ticks, with a checkpoint at the second, and its worker."""
        bench = {"sync": sync, "session": self.folder.name, "workers": {"w": {"attach": True}}}
        scenario = wheel(bench=bench | {"join_timeout": 3})
        scenario["equipment"][0]["worker"] = "w"
        daemon, worker = self.daemon(scenario), self.worker()
        daemon.call("step", ticks=2)
        daemon.call("checkpoint.save", path=f"{sync}.ckpt")
        daemon.call("step", ticks=3)
        return daemon, worker

    def worker(self):
        return self.start(ORRERY, "worker", "scenario.yaml", "--name=w")

    def test_a_restore_keeps_the_run_and_its_worker_until_another_has_attached(self):
        for sync in "shm", "dds":
            with self.subTest(sync):
                daemon, first = self.attached(sync)
                refusal = self.refusal(daemon, "checkpoint.restore", path=f"{sync}.ckpt")
                self.assertIn("join_timeout", refusal.message)
                self.assert_goes_on(daemon)
                self.worker()
                self.assertEqual(daemon.call("checkpoint.restore", path=f"{sync}.ckpt")["ticks"], 2)
                self.assertEqual(first.wait(), 0)
                self.assert_goes_on(daemon)
                daemon.stop()

    def test_a_reset_lets_the_worker_go_first_and_keeps_the_stopped_run_if_none_comes(self):
        daemon, first = self.attached()
        self.assertIn("had to be stopped", self.refusal(daemon, "reset").message)
        self.assertEqual(first.wait(), 0)
        status = daemon.call("status")
        self.assertEqual((status["result"], status["ticks"]), ("stopped", 5))
        self.worker()
        self.assertEqual(daemon.call("reset")["state"], "standby")
