"""Runs the soak. scripts/soak builds what this needs."""

import argparse
import itertools
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from system.harness import SANITIZED

from .crowd import Crowd
from .endurance import LongRun, ManyRuns
from .processes import adopt_orphans, kill_descendants
from .racks import DdsWorkers, Leon3, Rack
from .size import FULL, SHORT, SHORT_WITH_SANITIZERS
from .strikes import TARGETS, Reference, Strike, Target, Undisturbed, plan
from .trial import Outcome, Trial

SINGLE_TRIALS = {"ticks": LongRun, "runs": ManyRuns, "clients": Crowd}
PARTS = [*SINGLE_TRIALS, "strikes"]

# A trial is made in the process that conducts it.
Recipe = Callable[[], Trial]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/soak")
    parser.add_argument("parts", nargs="*", metavar="PART", default=PARTS)
    parser.add_argument("--short", action="store_true")
    parser.add_argument("--seed", type=int, default=random.randrange(1_000_000), metavar="N")
    parser.add_argument("--jobs", type=int, default=1, metavar="N")
    parser.add_argument("--strike", type=int, action="append", metavar="N")
    arguments = parser.parse_args()
    for part in arguments.parts:
        if part not in PARTS:
            parser.error(f"there is no part {part!r}; choose from {', '.join(PARTS)}")
    if min([arguments.jobs, *(arguments.strike or [])]) < 1:
        parser.error("--jobs and --strike are at least 1")
    return arguments


def possible_targets(is_short: bool) -> Iterator[Target]:
    for target in TARGETS:
        if issubclass(target.rack, Leon3) and not target.rack.is_installed():
            print(f"{target.name} ... skipped 'its emulator is not installed'", file=sys.stderr)
        # A busy host can outlast the lease of DDS, which is fixed.
        elif not (is_short and target.rack is DdsWorkers):
            yield target


def strikes(arguments: argparse.Namespace, count: int, folder: Path) -> Iterator[Recipe]:
    numbers = arguments.strike or range(1, count + 1)
    targets = list(possible_targets(arguments.short))
    planned = list(itertools.islice(plan(targets, arguments.seed), max(numbers)))
    references: dict[type[Rack], Reference] = {}
    for number in numbers:
        target, blow = planned[number - 1]
        if target.rack not in references:
            run = Undisturbed(target.rack, folder / target.rack.__name__)
            if problems := run.conduct().problems:
                sys.exit("\n".join([f"FAILED {run.title}", *problems]))
            references[target.rack] = run.reference
        yield partial(Strike, arguments.seed, number, target, blow, references[target.rack])


def recipes(arguments: argparse.Namespace, folder: Path) -> Iterator[Recipe]:
    size = (SHORT_WITH_SANITIZERS if SANITIZED else SHORT) if arguments.short else FULL
    parts = ["strikes"] if arguments.strike else arguments.parts
    for part, trial in SINGLE_TRIALS.items():
        if part in parts:
            yield partial(trial, arguments.seed, size)
    if "strikes" in parts:
        yield from strikes(arguments, size.strikes, folder)


def leave_signals_to_the_parent() -> None:
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def conduct(recipe: Recipe) -> Outcome:
    return recipe().conduct()


def soak(work: list[Recipe], job_count: int) -> int:
    """Returns how many trials failed."""
    figures: defaultdict[str, Counter[str]] = defaultdict(Counter)
    failures = 0
    # Processes, so that each job has descendants of its own.
    with multiprocessing.get_context("fork").Pool(job_count, leave_signals_to_the_parent) as jobs:
        for done, outcome in enumerate(jobs.imap_unordered(conduct, work), 1):
            figures[outcome.part].update(outcome.figures)
            if outcome.problems:
                failures += 1
                print(f"FAILED {outcome.title}", *outcome.problems, sep="\n", flush=True)
            if done % 100 == 0:
                print(f"{done} of {len(work)} trials", file=sys.stderr)
    for part, counts in figures.items():
        print(part, *(f"{count:>13,}  {what}" for what, count in sorted(counts.items())), sep="\n")
    return failures


def main() -> int:
    arguments = parse_arguments()
    print(f"Seed {arguments.seed}", flush=True)
    began = time.monotonic()
    adopt_orphans()
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="soak-") as folder:
        tempfile.tempdir = folder
        try:
            work = list(recipes(arguments, Path(folder)))
            failures = soak(work, arguments.jobs)
        except KeyboardInterrupt:
            sys.exit("The soak was interrupted")
        finally:
            kill_descendants()
    print(f"{failures} of {len(work)} trials failed, in {time.monotonic() - began:.0f} s")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
