"""Chromium, driven through chromedriver's WebDriver protocol as a person would drive it."""

import base64
import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")
LACK = None if CHROMIUM and DRIVER else "needs the packages chromium and chromium-driver"

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-renderer-backgrounding",
    "--remote-debugging-pipe",
    "--window-size=1440,1000",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]

# As root, Chromium gives itself nice -8, and would starve whatever runs beside it.
MODEST = ["setpriv", "--inh-caps=-sys_nice", "--bounding-set=-sys_nice"]

# WebDriver's codes for keys that are no characters.
TAB, ENTER, ESCAPE = "\ue004", "\ue007", "\ue00c"
END, RIGHT, DOWN = "\ue010", "\ue014", "\ue015"

# Seconds. Only what is failing waits this long.
PATIENCE = 120


class Browser:
    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="orrery-", ignore_cleanup_errors=True)
        log = Path(self._folder.name) / "log"
        homes = dict.fromkeys(["HOME", "TMPDIR", "XDG_CONFIG_HOME"], self._folder.name)
        is_privileged = subprocess.run([*MODEST, "true"], capture_output=True).returncode == 0
        with log.open("wb") as output:
            self._driver = subprocess.Popen(
                [*(MODEST if is_privileged else []), str(DRIVER), "--port=0"],
                stdout=output,
                stderr=output,
                env=os.environ | homes,
                process_group=0,
            )
        try:
            started = self.until(
                lambda: re.search(r"successfully on port (\d+)", log.read_text()), log.read_text
            )
            self._port, self._session = int(started[1]), "/session"
            wishes = {
                "goog:chromeOptions": {"binary": CHROMIUM, "args": FLAGS},
                "goog:loggingPrefs": {"browser": "SEVERE"},
                "timeouts": {"script": PATIENCE * 1000},
            }
            session = self.send("", capabilities={"alwaysMatch": wishes})
            self._session += "/" + session["sessionId"]
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        os.killpg(self._driver.pid, signal.SIGKILL)
        self._driver.wait()
        self._folder.cleanup()

    def send(self, path: str, **body: Any) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=2 * PATIENCE)
        try:
            connection.request("POST", self._session + path, json.dumps(body))
            response = connection.getresponse()
            value = json.load(response)["value"]
        finally:
            connection.close()
        if response.status != 200:
            raise AssertionError(f"{path} {body}: {value['message']}")
        return value

    @staticmethod
    def until(condition: Callable[[], Any], complaint: Callable[[], str]) -> Any:
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            if time.monotonic() > deadline:
                raise AssertionError("gave up waiting: " + complaint())
            time.sleep(0.1)
        return value

    def open(self, url: str) -> None:
        self.send("/url", url=url)

    def devtools(self, command: str, **params: Any) -> Any:
        return self.send("/goog/cdp/execute", cmd=command, params=params)

    def run(self, script: str, *arguments: Any) -> Any:
        """What the body of a function returns, or promises."""
        return self.send("/execute/sync", script=script, args=arguments)

    def text(self, selector: str) -> str:
        """What can be read in the elements that are on show, with single spaces."""
        texts = self.run(
            "return [...document.querySelectorAll(arguments[0])]"
            ".filter((each) => each.checkVisibility()).map((each) => each.innerText)",
            selector,
        )
        return " ".join(" ".join(texts).split())

    def see(self, selector: str, pattern: str) -> "re.Match[str]":
        """Waits until that text fits a regular expression."""
        found: re.Match[str] = self.until(
            lambda: re.search(pattern, self.text(selector)),
            lambda: f"{pattern!r} in {selector}, which shows {self.text(selector)!r}\n"
            f"The page: {self.text('body')!r}\nIts errors: {self.errors()}",
        )
        return found

    def keys(self, *texts: str) -> None:
        """Types into whatever has the focus."""
        strokes = [
            {"type": kind, "value": key} for key in "".join(texts) for kind in ("keyDown", "keyUp")
        ]
        self.send("/actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def drag(self, selector: str, left: float, right: float) -> None:
        """Across an element, from one share of its width to another."""
        box = self.run(
            "return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()", selector
        )
        y = round(box["y"] + box["height"] / 2)
        start, end = (
            {"type": "pointerMove", "x": round(box["x"] + share * box["width"]), "y": y}
            for share in (left, right)
        )
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        moves = [start, down, end, up]
        self.send("/actions", actions=[{"type": "pointer", "id": "mouse", "actions": moves}])

    def click(self, selector: str) -> None:
        self.drag(selector, 0.5, 0.5)

    def errors(self) -> list[str]:
        """Exceptions and breaches of the content policy since the last call."""
        entries = self.send("/se/log", type="browser")
        return [entry["message"] for entry in entries if entry["source"] != "network"]

    def screenshot(self, file: Path) -> None:
        file.write_bytes(base64.b64decode(self.devtools("Page.captureScreenshot")["data"]))
