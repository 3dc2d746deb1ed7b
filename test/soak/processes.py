"""The processes that this one has started, directly or not, and no others."""

import contextlib
import ctypes
import os
import select
import signal
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36

# What reading /proc raises when the process ends meanwhile.
GONE = (FileNotFoundError, ProcessLookupError)


def adopt_orphans() -> None:
    """From now on, a process whose parent dies is still among the descendants."""
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "cannot adopt orphans")


def children(parent: int) -> list[int]:
    found: list[int] = []
    with contextlib.suppress(*GONE):
        for thread in Path(f"/proc/{parent}/task").iterdir():
            with contextlib.suppress(*GONE):
                found += map(int, (thread / "children").read_text().split())
    return found


def descendants(parent: int | None = None) -> Iterator[int]:
    for child in children(parent or os.getpid()):
        yield child
        yield from descendants(child)


def command_of(pid: int) -> list[str]:
    """Empty if it has ended."""
    with contextlib.suppress(*GONE):
        return Path(f"/proc/{pid}/cmdline").read_text(errors="replace").split("\0")[:-1]
    return []


def reap_orphans() -> None:
    """Only for when the exit status of every child that matters has been taken."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0] != 0:
            pass


class Descendant:
    """One process, held by a descriptor, so that a signal never reaches an heir to its id."""

    def __init__(self, pid: int) -> None:
        self._handle = os.pidfd_open(pid)
        if pid not in descendants():
            self.close()
            raise ProcessLookupError(pid)

    def close(self) -> None:
        os.close(self._handle)

    def ends_within(self, seconds: float) -> bool:
        watch = select.poll()
        watch.register(self._handle, select.POLLIN)
        return bool(watch.poll(1000 * seconds))

    def send(self, number: signal.Signals) -> bool:
        """False if it had ended."""
        if self.ends_within(0):
            return False
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._handle, number)
            return True
        return False


def kill(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError), contextlib.closing(Descendant(pid)) as victim:
        victim.send(signal.SIGKILL)
        victim.ends_within(1)


def kill_descendants() -> None:
    while pids := list(descendants()):
        for pid in pids:
            kill(pid)
        reap_orphans()


@dataclass(frozen=True)
class Usage:
    kibibytes: int  # Anonymous and resident. The kernel brings pages of files in and out at will.
    descriptors: int
    threads: int

    @staticmethod
    def of(pid: int) -> "Usage":
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        (memory,) = (int(line.split()[1]) for line in lines if line.startswith("RssAnon:"))
        return Usage(memory, *(len(os.listdir(f"/proc/{pid}/{what}")) for what in ("fd", "task")))
