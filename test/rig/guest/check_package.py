"""Our part of the Debian package's scripts, under a real systemd. The guest has no dpkg."""

import json
from pathlib import Path

from guest_system import run, write
from installed_service import ORRERY, Service, ServiceCheck


class MaintainerScripts(ServiceCheck):
    def setUp(self) -> None:
        super().setUp()
        # Debian's is in Perl. To stop a unit it does just this.
        invoke = Path("/usr/bin/deb-systemd-invoke")
        write(invoke, '#!/bin/busybox sh\nexec systemctl "$@"\n')
        invoke.chmod(0o755)
        self.benches = [self.service, self.listening(Service("rack2"))]
        for bench in self.benches:
            bench.load(bench={"tick": "realtime"})
            bench.call("start")
            bench.run_until(0.5)

    def script(self, name: str, *arguments: str) -> str:
        return run("busybox", "sh", f"/rig/{name}", *arguments)

    def test_an_upgrade_names_each_bench_and_lets_its_run_go_on(self) -> None:
        self.script("prerm", "upgrade", "2.0.0")
        said = self.script("postinst", "configure", "1.0.0")
        for bench in self.benches:
            self.assertIn(f"systemctl restart {bench.unit}\n", said)
            self.assertEqual(bench.call("status")["state"], "executing")

    def test_a_removal_ends_each_run_in_good_order_and_leaves_no_socket(self) -> None:
        idle = self.listening(Service("rack3"))
        files = [bench.call("status")["recording"]["file"] for bench in self.benches]
        self.script("prerm", "remove")
        for bench in [*self.benches, idle]:
            self.assertEqual(bench.show("ActiveState"), "inactive", bench.unit)
            self.assertFalse(Path(bench.socket).exists(), bench.socket)
        for file in files:
            self.assertEqual(json.loads(run(ORRERY, "info", file, "--json"))["result"], "stopped")
