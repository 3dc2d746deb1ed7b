"""Drives the built programs from outside. A system test derives from SystemTest.

ORRERY_BUILD names the build folder. ORRERY_SANITIZE is not empty if that build has sanitizers.
"""

import collections
import functools
import json
import os
import re
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

Json: TypeAlias = Any
Time = str | float
Word = str | Path | int
Words = Sequence[Word]
T = TypeVar("T")

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ORRERY_BUILD", ROOT / "build")).resolve()
ORRERY = BUILD / "bin/orrery"
ORRERYD = BUILD / "bin/orreryd"
SANITIZED = bool(os.environ.get("ORRERY_SANITIZE"))

# Seconds. Only a test that is failing waits this long.
PATIENCE = 120 if SANITIZED else 60

SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|SUMMARY): \w+Sanitizer|: runtime error: ")

# Inherited, these would point a program under test at a real daemon or service manager.
SERVICE_VARIABLES = ("ORRERY_SOCKET", "NOTIFY_", "LISTEN_", "WATCHDOG_", "JOURNAL_", "STATE_DIR")

TORQUE = "aocs.rw_x.torque_cmd"
SPEED = "aocs.rw_x.speed"


def wheel(dt: Time = "0.1", stop_time: Time | None = None, **sections: Json) -> dict[str, Json]:
    """A scenario with one ideal wheel, rw_x. Each keyword adds or replaces a section."""
    simulation = {"dt": dt} if stop_time is None else {"dt": dt, "stop_time": stop_time}
    equipment = [{"id": "rw_x", "model": "ideal_wheel"}]
    return {"simulation": simulation, "equipment": equipment, **sections}


def wait_until(predicate: Callable[[], T | None], what: str = "the condition") -> T:
    """Returns the first true value of predicate()."""
    deadline = time.monotonic() + PATIENCE
    while not (value := predicate()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.01)
    return value


def parse_json(text: str | bytes) -> Json:
    """Like json.loads, but without Python's tolerance of bare NaN and Infinity."""

    def refuse(word: str) -> None:
        raise AssertionError(f"{word} is not JSON")

    return json.loads(text, parse_constant=refuse)


def warning_counts(summary: Json) -> dict[tuple[str, str], int]:
    return {(each["kind"], each["name"]): each["count"] for each in summary["warnings"]}


def values(parameters: Json) -> dict[str, Json]:
    return {name: entry["value"] for name, entry in parameters.items()}


@functools.cache
def _library_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="orrery-models-")


@functools.cache
def compile_model(source: str, *flags: str, language: str = "c") -> str:
    """Builds an SMI library from source text, or from a file named in models/. Returns its path."""
    folder = Path(tempfile.mkdtemp(dir=_library_folder().name))
    if source.endswith((".c", ".cpp")):
        file = Path(__file__).parent / "models" / source
    else:
        file = folder / ("model.c" if language == "c" else "model.cpp")
        file.write_text("#include <orrery/smi.h>\n" + source, encoding="utf-8")
    library = folder / f"lib{file.stem}.so"
    compiler = "cc" if file.suffix == ".c" else "c++"
    include = ROOT / "lib/smi/include"
    subprocess.run(
        [compiler, "-shared", "-fPIC", "-I", include, "-o", library, file, *flags], check=True
    )
    return str(library)


@functools.cache
def compile_program(source: str, *flags: str) -> str:
    """Builds a Linux program from C text, or from a file named in programs/. Returns its path."""
    folder = Path(tempfile.mkdtemp(dir=_library_folder().name))
    if source.endswith((".c", ".cpp")):
        file = Path(__file__).parent / "programs" / source
    else:
        file = folder / "flight.c"
        file.write_text(source, encoding="utf-8")
    program = folder / file.stem
    compiler = "cc" if file.suffix == ".c" else "c++"
    subprocess.run([compiler, "-g", "-D_GNU_SOURCE", "-o", program, file, *flags], check=True)
    return str(program)


class RpcError(Exception):
    def __init__(self, error: Json) -> None:
        super().__init__(f"{error['code']}: {error['message']}")
        self.code, self.message, self.data = error["code"], error["message"], error.get("data")


class Client:
    """One connection to the control socket."""

    def __init__(self, path: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        try:
            self.socket.connect(str(path))
        except OSError:
            self.socket.close()
            raise
        self.notifications: collections.deque[Json] = collections.deque()
        self._lines = self.socket.makefile("rb")
        self._last_id = 0

    def close(self) -> None:
        self._lines.close()
        self.socket.close()

    def send_text(self, text: str | bytes) -> None:
        self.socket.sendall(text.encode() if isinstance(text, str) else text)

    def send(self, method: str, **params: Json) -> None:
        """Sends a request without waiting for its reply."""
        self._last_id += 1
        request = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
        self.send_text(json.dumps(request) + "\n")

    def receive(self) -> Json:
        """The next document, or None at the end of the connection."""
        line = self._lines.readline()
        return parse_json(line) if line else None

    def result(self) -> Json:
        """The result of the next reply, or RpcError. Notifications before it are kept."""
        while (document := self.receive()) is not None and "method" in document:
            self.notifications.append(document)
        if document is None:
            raise ConnectionError("the daemon closed the connection")
        if "error" in document:
            raise RpcError(document["error"])
        return document["result"]

    def call(self, method: str, **params: Json) -> Json:
        self.send(method, **params)
        return self.result()

    def notification(self) -> Json:
        return self.notifications.popleft() if self.notifications else self.receive()

    def value(self, name: str) -> Json:
        return self.call("get", names=[name])[name]["value"]

    def wait_for(self, **fields: Json) -> Json:
        """Waits until the status has these fields, and returns it."""

        def matching() -> Json:
            status = self.call("status")
            return status if fields.items() <= status.items() else None

        return wait_until(matching, f"a status with {fields}")


class Process:
    """A program in the background, with its output in files. It does not outlive its test."""

    def __init__(
        self, test: "SystemTest", command: Words, env: dict[str, Any] | None = None, **options: Any
    ) -> None:
        folder = Path(tempfile.mkdtemp(dir=test.folder))
        self._stdout, self._stderr = folder / "stdout", folder / "stderr"
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(SERVICE_VARIABLES)}
        own = {"ORRERY_SOCKET": test.folder / "nobody.sock", **(env or {})}
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
            options = {"cwd": test.folder, **streams, **options}
            self.popen = subprocess.Popen(
                [str(word) for word in command],
                env=inherited | {name: str(value) for name, value in own.items()},
                **options,
            )
        self.pid = self.popen.pid
        test.addCleanup(self._clean_up)

    @property
    def stdout(self) -> str:
        return self._stdout.read_text(encoding="utf-8", errors="replace")

    @property
    def stderr(self) -> str:
        return self._stderr.read_text(encoding="utf-8", errors="replace")

    @property
    def json(self) -> Json:
        return parse_json(self.stdout)

    def wait(self) -> int:
        """Returns the exit status."""
        return self.popen.wait(PATIENCE)

    def stop(self, number: int = signal.SIGTERM) -> int:
        """Returns the exit status."""
        self.popen.send_signal(number)
        return self.wait()

    def wait_for_log(self, text: str) -> None:
        def is_logged() -> bool:
            has_ended = self.popen.poll() is not None
            if has_ended and text not in self.stderr:
                raise AssertionError(f"it ended without logging {text!r}:\n{self.stderr}")
            return text in self.stderr

        wait_until(is_logged, f"{text!r} in the log")

    def _clean_up(self) -> None:
        was_running = self.popen.poll() is None
        try:
            status = self.stop()
        finally:
            self.popen.kill()
        if SANITIZER_REPORT.search(self.stderr):
            raise AssertionError(f"a sanitizer reported:\n{self.stderr}")
        if status < 0 and -status not in (signal.SIGKILL, signal.SIGTERM if was_running else 0):
            raise AssertionError(f"it died of {signal.Signals(-status).name}:\n{self.stderr}")


class Daemon(Process):
    """A program that serves the control socket at `path`."""

    def __init__(self, test: "SystemTest", command: Words, path: Path, **options: Any) -> None:
        super().__init__(test, command, **options)
        self.path = path
        self._test = test

    def connect(self) -> Client:
        """A new connection, as soon as the daemon listens."""

        def attempt() -> Client | None:
            if self.popen.poll() is not None:
                raise AssertionError(f"the daemon has ended:\n{self.stderr}")
            try:
                return Client(self.path)
            except (FileNotFoundError, ConnectionRefusedError, PermissionError, BlockingIOError):
                return None

        client = wait_until(attempt, "the socket")
        self._test.addCleanup(client.close)
        return client

    @functools.cached_property
    def client(self) -> Client:
        return self.connect()

    def call(self, method: str, **params: Json) -> Json:
        return self.client.call(method, **params)

    def verb(self, *arguments: Word, **options: Any) -> Process:
        """Runs `orrery` against this daemon, to its end."""
        self.call("status")
        return self._test.orrery(*arguments, "--socket", self.path, **options)


class SystemTest(unittest.TestCase):
    """Gives each test a folder, which is also the working directory of what it starts.

    A `scenario` is a Path, YAML text, or a dict. A `prefix` is a command such as prlimit.
    """

    maxDiff = None
    programs = ORRERY.parent

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="orrery-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self._sockets = 0

    def write(self, name: str, content: Json) -> Path:
        """Writes bytes, text, or anything else as JSON. Returns the path."""
        if not isinstance(content, (bytes, str)):
            content = json.dumps(content, indent=1)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def scenario_file(self, scenario: Json) -> Path:
        return scenario if isinstance(scenario, Path) else self.write("scenario.yaml", scenario)

    def socket_path(self) -> Path:
        self._sockets += 1
        return self.folder / f"{self._sockets}.sock"

    def start(self, *command: Word, **options: Any) -> Process:
        return Process(self, command, **options)

    def execute(self, *command: Word, status: int | None = 0, **options: Any) -> Process:
        """Runs a command to its end, and checks its exit status unless that is None."""
        process = self.start(*command, **options)
        actual = process.wait()
        if status is not None:
            self.assertEqual(actual, status, process.stderr + process.stdout[:2000])
        return process

    def orrery(self, *arguments: Word, prefix: Words = (), **options: Any) -> Process:
        return self.execute(*prefix, self.programs / "orrery", *arguments, **options)

    def summary(self, scenario: Json, *arguments: Word, **options: Any) -> Json:
        """The document of `orrery run --json`."""
        file = self.scenario_file(scenario)
        return self.orrery("run", file, "--json", *arguments, **options).json

    def check(self, scenario: Json, *arguments: Word, **options: Any) -> Json:
        """The document of `orrery check --json`."""
        file = self.scenario_file(scenario)
        return self.orrery("check", file, "--json", *arguments, **options).json

    def daemon(
        self, scenario: Json = None, *arguments: Word, prefix: Words = (), **options: Any
    ) -> Daemon:
        """Starts `orreryd`. Its first use waits for the socket."""
        path = self.socket_path()
        file = [] if scenario is None else [self.scenario_file(scenario)]
        command = [*prefix, self.programs / "orreryd", *file, "--socket", path]
        return Daemon(self, [*command, *arguments], path, **options)

    def foreground(
        self, scenario: Json, *arguments: Word, prefix: Words = (), **options: Any
    ) -> Daemon:
        """Starts `orrery run --json` with a socket."""
        path = self.socket_path()
        command = [*prefix, ORRERY, "run", self.scenario_file(scenario), "--json", "--socket", path]
        return Daemon(self, [*command, *arguments], path, **options)

    def refusal(self, caller: Client | Daemon, method: str, **params: Json) -> RpcError:
        """The RpcError of a call that has to fail."""
        with self.assertRaises(RpcError, msg=f"{method} {params}") as caught:
            caller.call(method, **params)
        return caught.exception
