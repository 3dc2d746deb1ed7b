"""How much the soak does."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Size:
    ticks: int
    runs: int
    clients: int
    waves: int
    ticks_in_a_turn: int
    strikes: int
    spare_kibibytes: int  # What the allocator may keep of a busy moment


FULL = Size(100_000_000, 400, 200, 12, 1000, 1000, 2 << 10)
# These end before a daemon has warmed up, and a slow disk may then leave 32 MiB waiting in memory.
SHORT = Size(500_000, 6, 200, 2, 20, 11, 40 << 10)
SHORT_WITH_SANITIZERS = Size(10_000, 2, 24, 2, 20, 5, 40 << 10)
