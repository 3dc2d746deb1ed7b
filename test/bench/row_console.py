"""The console in Chromium: its page under load, and what open pages do to the ticks."""

import contextlib
import json
import os
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from browser import LACK, Browser
from harness import Bench, BenchError, Figure, Json, run
from scenarios import wheel_pairs

PARAMETERS = 10_000
PLOTS = 8
CONSOLES = 10
WARM_UP_SECONDS = 3
WATCHED_SECONDS_A_ROUND = 3
PACED_SECONDS_A_ROUND = 1.5

PLOTTED = "#" + "&".join(f"plot=aocs.w{index}.speed" for index in range(PLOTS))

# Milliseconds from when a key is due in the search field until its frame has been drawn. The keys
# fall at any phase of the page's own work, and wait for it.
TYPING = """
const search = document.querySelector("#search");
const delays = [];
for (let key = 0; key < 100; key++) {
  const due = performance.now() + 37;
  await new Promise((resolve) => setTimeout(resolve, 37));
  search.value = "aocs.w12".slice(0, key % 9);
  search.dispatchEvent(new Event("input"));
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  delays.push(performance.now() - due);
}
return delays;
"""


@contextlib.contextmanager
def started(*command: object) -> Iterator["subprocess.Popen[str]"]:
    words = [str(word) for word in command]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def suspended(processes: Sequence["subprocess.Popen[str]"]) -> Iterator[None]:
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for process in processes:
            process.send_signal(signal.SIGCONT)


@dataclass(frozen=True)
class Daemon:
    orrery: Path
    socket: Path

    @staticmethod
    @contextlib.contextmanager
    def of_wheels(bench: Bench, name: str, wheels: int, realtime: Json) -> Iterator["Daemon"]:
        """A paced run that has not begun."""
        file, socket = bench.scratch / f"{name}.yaml", bench.scratch / f"{name}.sock"
        paced = {"bench": {"tick": "realtime", "realtime": realtime}}
        file.write_text(json.dumps(wheel_pairs(wheels, 10**7) | paced))
        with started(bench.build / "bin/orreryd", file, "--socket", socket) as process:
            while not socket.exists():
                if process.poll() is not None:
                    raise BenchError(f"orreryd ended with status {process.returncode}")
                time.sleep(0.05)
            yield Daemon(bench.build / "bin/orrery", socket)

    def verb(self, *words: object) -> Json:
        return run(self.orrery, *words, "--socket", self.socket, "--json").json()

    @contextlib.contextmanager
    def console(self, browser: Browser) -> Iterator["subprocess.Popen[str]"]:
        """Its server, once the browser's window follows the run with all its plots."""
        with started(self.orrery, "console", "--socket", self.socket) as server:
            assert server.stdout
            browser.open(server.stdout.readline().strip() + PLOTTED)
            browser.see("body:not(.is-stale) figure:last-child", rf"w{PLOTS - 1}\.speed 0 ")
            yield server


def memory(browser: Browser) -> tuple[float, int]:
    """The MiB of its heap and buffers, and its nodes."""
    browser.devtools("HeapProfiler.collectGarbage")
    heap = browser.devtools("Runtime.getHeapUsage")
    size = sum(heap[part] for part in ("usedSize", "backingStorageSize", "embedderHeapUsedSize"))
    return size / 2**20, browser.devtools("Memory.getDOMCounters")["nodes"]


def busy_seconds(browser: Browser) -> float:
    """The processor time of the page's main thread so far."""
    metrics = browser.devtools("Performance.getMetrics")["metrics"]
    return float(next(each["value"] for each in metrics if each["name"] == "ThreadTime"))


def page_figures(bench: Bench, browser: Browser) -> list[Figure]:
    watched = WATCHED_SECONDS_A_ROUND * bench.rounds
    with (
        Daemon.of_wheels(bench, "page", PARAMETERS // 2, {"spin": "off"}) as daemon,
        daemon.console(browser),
    ):
        daemon.verb("start")
        browser.devtools("Performance.enable")
        time.sleep(WARM_UP_SECONDS)
        before, nodes_before = memory(browser)
        busy = -busy_seconds(browser)
        time.sleep(watched)
        busy += busy_seconds(browser)
        after, nodes_after = memory(browser)
        delays = sorted(browser.run(f"return (async () => {{{TYPING}}})()"))
        browser.see('body:not(.is-stale) [data-name="State"]', "executing")
    load = f"Console, {PARAMETERS:,} parameters, {PLOTS} live plots"
    earlier = f"{watched} s earlier"
    return [
        Figure(f"{load}: key to frame, p95", "ms", delays[94], limit=100),
        Figure(f"{load}: the page's thread is busy", "%", 100 * busy / watched),
        Figure(f"{load}: memory", "MiB", after, earlier, before, 1 / 1.1),
        Figure(f"{load}: nodes", "nodes", nodes_after, earlier, nodes_before, 1 / 1.1),
    ]


def lateness_figure(bench: Bench, browser: Browser) -> Figure:
    """Two runs go on by turns, and one of them is watched."""
    realtime = {"priority": 80, "cpu": max(os.sched_getaffinity(0)), "required": True}

    def go_on(daemon: Daemon) -> float:
        """The median lateness of its whole run so far."""
        status = daemon.verb("step", round(PACED_SECONDS_A_ROUND * 1000))
        return float(status["timing"]["lateness_ns"]["p50"]) / 1000

    def go_on_alone() -> float:
        with suspended(lively):  # Or their pages would still load the host.
            return go_on(alone)

    with contextlib.ExitStack() as stack:
        watched, alone = (
            stack.enter_context(Daemon.of_wheels(bench, name, 100, realtime))
            for name in ("watched", "alone")
        )
        lively = []
        for _ in range(CONSOLES):
            browser.send("/window", handle=browser.send("/window/new", type="window")["handle"])
            lively.append(stack.enter_context(watched.console(browser)))
        # Worse than a frozen page, whose server would go on reading. The first is sure to have
        # subscribed by now.
        stack.enter_context(suspended([lively.pop(0)]))
        ours, theirs = (side[-1] for side in bench.interleave(lambda: go_on(watched), go_on_alone))
        browser.see("body:not(.is-stale) figure:last-child output", "^[1-9]")
    work = f"Median tick lateness with {CONSOLES} consoles, one frozen"
    return Figure(work, "µs", ours, "no console", theirs, limit=theirs + 0.1)


def measure(bench: Bench) -> list[Figure]:
    if LACK:
        raise BenchError(f"it {LACK}")
    with contextlib.closing(Browser()) as browser:
        figures = page_figures(bench, browser)
        browser.open("about:blank")
        return [*figures, lateness_figure(bench, browser)]
