"""Starts `orrery console`, and talks to it as its page does."""

import contextlib
import http.client
import json
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from harness import (
    ORRERY,
    PATIENCE,
    SPEED,
    TORQUE,
    Json,
    Process,
    RpcError,
    SystemTest,
    Word,
    wait_until,
    wheel,
)


def spike() -> Json:
    """10,000 ticks, in which the wheel's speed is 0, but for 1 at 700.1 s. It is sent on a bus."""
    torques = {"700": 0.1, "700.1": -0.1, "700.2": 0}
    mapping = {"rt": 5, "sa": 2, "parameter": SPEED, "direction": "RT_to_BC"}
    return wheel(
        stop_time=1000,
        commands=[{"at": at, "name": TORQUE, "value": value} for at, value in torques.items()],
        buses=[{"id": "platform", "type": "mil1553", "mappings": [mapping]}],
        faults=[{"at": 900, "duration": 0.1, "target": "platform", "kind": "no_response"}],
    )


def file_with_a_gap(test: SystemTest) -> tuple[Path, int, int]:
    """200,000 ticks of 1 s, less the block of samples in the middle; and that block's two ends."""
    file = test.folder / "gap.orr"
    test.summary(wheel(1, 200_000), "--record", file)
    middle = "FROM blocks WHERE stream = 'samples/1' AND 100000 BETWEEN first_tick AND last_tick"
    with contextlib.closing(sqlite3.connect(file)) as database, database:
        first, last = database.execute(f"SELECT first_tick, last_tick {middle}").fetchone()
        database.execute(
            "INSERT INTO gaps (stream, first_time, last_time, count, cause)"
            f" SELECT stream, first_time, last_time, count, 'slow_disk' {middle}"
        )
        database.execute(f"DELETE {middle}")
    return file, first, last


class Console(Process):
    def __init__(
        self, test: SystemTest, *arguments: Word, orrery: Sequence[Word] = (ORRERY,)
    ) -> None:
        super().__init__(test, [*orrery, "console", *arguments])
        self.wait_for_log("Open that link")
        self.link = self.json["url"] if "--json" in arguments else self.stdout.strip()
        parts = urlsplit(self.link)
        self.port, self.root = parts.port, parts.path

    def request(
        self, path: str, body: str | None = None, **headers: str
    ) -> tuple[http.client.HTTPResponse, str]:
        """A POST if there is a body."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request("GET" if body is None else "POST", path, body, named)
            response = connection.getresponse()
            return response, response.read().decode()
        finally:
            connection.close()

    def call(self, method: str, **params: Json) -> Json:
        _, text = self.request(self.root + "call", json.dumps({"method": method, "params": params}))
        reply = json.loads(text)
        if "error" in reply:
            raise RpcError(reply["error"])
        return reply["result"]

    def take(self, feed: str, room: int = 1000) -> Json:
        """Waits for a feed's news."""

        def news() -> Json:
            taken = self.call("feeds.take", **{feed: room})[feed]
            return taken if taken["items"] or taken["ended"] else None

        return wait_until(news, "news of a feed")
