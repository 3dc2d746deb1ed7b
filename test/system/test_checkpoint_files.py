"""What a checkpoint may replace, and what is said when a saved run does not come out again."""

import re
import shutil
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

from harness import wheel
from test_checkpoints import FIXTURES, LAG2, RESTORE, SAVE, CheckpointTest, busy, counter
from test_fmu_start import ProbeTest, scenario
from test_monitor import on_bus
from test_recording import READER

SRDB = "parameters: {a.b: {dtype: float, classification: TC}}"


def edit_manifest(file: Path, pattern: bytes, replacement: bytes) -> None:
    with closing(sqlite3.connect(file)) as database, database:
        [[frame]] = database.execute("SELECT data FROM blocks WHERE stream = 'checkpoint'")
        plain, edits = re.subn(pattern, replacement, READER["expand"](frame), flags=re.DOTALL)
        assert edits == 1
        # A zstd frame of one raw block: magic, "the size has 4 bytes", the size, the block's header.
        frame = struct.pack("<IBI", 0xFD2FB528, 0xA0, len(plain))
        frame += (len(plain) << 3 | 1).to_bytes(3, "little") + plain
        database.execute("UPDATE blocks SET data = ? WHERE stream = 'checkpoint'", [frame])


class FilesInUse(CheckpointTest):
    def test_none_is_replaced_by_the_scenario_or_by_an_operator(self) -> None:
        shutil.unpack_archive(LAG2, self.folder / "lag", "zip")
        model = counter()
        shutil.copy(model["library"], self.folder / "libm.so")
        plan = on_bus("bus.c10")
        plan["equipment"] += [model | {"library": "libm.so"}, {"id": "lag", "fmu": "lag"}]
        file = self.write("s.yaml", plan)
        (self.folder / "here").symlink_to(".")
        sources = ["s.yaml", "here/s.yaml", "libm.so", "lag/modelDescription.xml"]
        before = [(self.folder / name).read_bytes() for name in sources]
        causes = dict.fromkeys(sources, "made from") | dict.fromkeys(["bus.c10", "a.orr"], "both")
        for name, cause in causes.items():
            planned = f"--set=checkpoints=[{{at: 1, file: {name}, overwrite: true}}]"
            self.assertIn(cause, self.orrery("run", file, planned, "--record=a.orr", status=2).stderr)
        daemon = self.daemon(file, "--record=a.orr")
        for name, cause in causes.items():
            refusal = self.refusal(daemon, "checkpoint.save", path=name, overwrite=True)
            self.assertIn(cause, refusal.message)
        self.assertEqual([(self.folder / name).read_bytes() for name in sources], before)


class LaterStopTime(ProbeTest):
    LATER = "--restore=a.ckpt", "--set=simulation.stop_time=2"

    def setUp(self) -> None:
        super().setUp()
        # The probe shows its stop time in a port, so no replay with another gives the saved run.
        self.plan = scenario(self.probe())
        self.summary(self.plan, "--set=checkpoints=[{at: 0.5, file: a.ckpt}]")

    def log(self, *arguments: str, status: int) -> str:
        return self.orrery("run", self.scenario_file(self.plan), *arguments, status=status).stderr

    def test_the_log_says_that_the_state_stands_in_for_a_refused_replay(self) -> None:
        self.assertRegex(self.log(*self.LATER, status=1), "from its state.*stop time.*refused.*digest")

    def test_it_does_not_if_there_is_another_reason_to_replay(self) -> None:
        srdb = self.write("srdb.yaml", SRDB)
        self.assertIn("by replay (the names", self.log(*self.LATER, f"--set=srdb.mission={srdb}", status=2))
        self.write("m/resources/more.txt", "")
        self.assertIn("m has changed", self.log(*self.LATER, status=2))


class EarlierRelease(CheckpointTest):
    def test_a_replay_points_to_the_changelog_only_if_format_1_differs(self) -> None:
        self.summary(wheel(stop_time=1), "--record=new.orr")
        old, shorter = FIXTURES / "format-1.orr", "--set=simulation.stop_time=0.5"
        self.assertIn("CHANGELOG.md", self.orrery("replay", old, shorter, status=1).stdout)
        self.assertNotIn("CHANGELOG.md", self.orrery("replay", old).stdout)
        self.assertNotIn("CHANGELOG.md", self.orrery("replay", "new.orr", shorter, status=1).stdout)

    def test_so_does_a_checkpoint_that_is_refused_after_a_replay(self) -> None:
        self.summary(busy(counter(gain=2)), SAVE)
        self.assertRegex(refusal := self.refused(busy(counter())), "by replay.*digest")
        self.assertNotIn("CHANGELOG.md", refusal)
        shutil.copy(FIXTURES / "format-1.ckpt", self.folder / "early.ckpt")
        edit_manifest(self.folder / "early.ckpt", rb"(?<=^.{16}).{8}", bytes(8))  # The digest.
        other_names = f"--set=srdb.mission={self.write('srdb.yaml', SRDB)}"
        refusal = self.refused(FIXTURES / "format-1-checkpoint.yaml", RESTORE, other_names)
        self.assertRegex(refusal, "by replay.*digest.*CHANGELOG.md")

    def test_an_unpacked_fmu_of_which_it_has_no_hash_is_not_taken_for_changed(self) -> None:
        shutil.unpack_archive(LAG2, self.folder / "lag", "zip")
        plan = wheel(stop_time=2, equipment=[{"id": "lag", "fmu": "lag", "locals": False}])
        digest = self.summary(plan, SAVE)["digest"]
        edit_manifest(self.folder / "early.ckpt", rb"(?<=\.fmu)\x20\0\0\0[0-9a-f]{32}", bytes(4))
        self.assertEqual(self.restored(plan)["digest"], digest)
