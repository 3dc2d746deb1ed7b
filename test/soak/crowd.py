"""Clients that come, stall and go, in waves, while the run goes on."""

import contextlib
import itertools
import json
from collections.abc import Callable, Iterator

from system.harness import SPEED, TORQUE, Client, Json, wait_until, wheel

from .processes import Usage
from .size import Size
from .trial import Trial

TURNS = 10  # In a wave

# A visit is a generator: the run and the other clients go on wherever it yields.
Visit = Iterator[None]


def request(method: str, **params: Json) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "id": 0, "method": method, "params": params}).encode()


class Crowd(Trial):
    def __init__(self, seed: int, size: Size) -> None:
        super().__init__("crowd", seed)
        self.size = size

    def runTest(self) -> None:
        scenario = wheel(1, commands=[{"at": 0, "name": TORQUE, "value": 0.25}])
        self.served = self.daemon(scenario, env=self.environment)
        self.served.call("status")
        alone = Usage.of(self.served.pid)
        usages = []
        for _ in range(self.size.waves):
            self.wave()
            usages.append(self.usage_with(alone.descriptors))
        self.check_flat(self.served.pid, usages, self.size.spare_kibibytes)
        status = self.served.call("status")
        self.assertEqual(self.served.stop(), 0)
        self.figures["ticks"] = status["ticks"]
        undisturbed = self.summary(scenario, f"--set=simulation.stop_time={status['time']}")
        self.check_digest(status["digest"], undisturbed["digest"])
        self.check_nothing_is_left()

    def usage_with(self, descriptors: int) -> Usage:
        def settled() -> Usage | None:
            usage = Usage.of(self.served.pid)
            return usage if usage.descriptors <= descriptors else None

        return wait_until(settled, "the daemon to close the connections of those who have gone")

    def wave(self) -> None:
        """All are there at once in the middle of it."""
        manners = itertools.cycle(
            [self.ask, self.read_late, self.never_read, self.flood, self.trail_off, self.babble]
        )
        visits = [self.visit(next(manners)) for _ in range(self.size.clients)]
        for _ in range(TURNS + 1):
            self.served.client.send("step", ticks=self.size.ticks_in_a_turn)
            self.random.shuffle(visits)
            for visit in visits:
                next(visit, None)
            self.served.client.result()

    def visit(self, manner: Callable[[Client, int], Visit]) -> Visit:
        arrival = self.random.randrange(TURNS // 2)
        departure = self.random.randrange(TURNS // 2, TURNS) + 1
        yield from [None] * arrival
        with contextlib.closing(Client(self.served.path)) as client:
            yield from manner(client, departure - arrival)
        self.figures["visits"] += 1

    def check_wheel(self, tick: float, speed: float) -> None:
        """The torque acts from the second tick, and adds 25 rpm in each."""
        if speed != 25 * tick:
            self.fail(f"wrong values: the speed at tick {tick} is {speed}")

    def ask(self, client: Client, turns: int) -> Visit:
        for _ in range(turns):
            read = client.call("get", names=["svf.sim_time", SPEED])
            self.check_wheel(read["svf.sim_time"]["value"], read[SPEED]["value"])
            yield
        client.send("rpc.discover")  # It leaves before the reply.

    def read_late(self, client: Client, turns: int) -> Visit:
        """Every sample has to be either there or counted as dropped."""
        client.call("subscribe")
        yield from [None] * turns
        last = None
        client.call("unsubscribe")
        for sample in (notification["params"] for notification in client.notifications):
            self.check_wheel(sample["tick"], sample["values"][SPEED])
            if last is not None and sample["tick"] != last + 1 + sample["dropped"]:
                self.fail(f"samples are lost uncounted between tick {last} and {sample}")
            last = sample["tick"]
            self.figures["samples checked"] += 1

    def never_read(self, client: Client, turns: int) -> Visit:
        client.send("subscribe")
        yield from [None] * turns

    def flood(self, client: Client, turns: int) -> Visit:
        client.socket.setblocking(False)
        for _ in range(turns):
            with contextlib.suppress(BlockingIOError):
                client.socket.send((request("get") + b"\n") * (self.size.ticks_in_a_turn // 4))
            yield

    def trail_off(self, client: Client, turns: int) -> Visit:
        """The request is never whole, so it must not be carried out."""
        line = request("inject", name=TORQUE, value=1)
        client.send_text(line[: self.random.randrange(len(line))])
        yield from [None] * turns

    def babble(self, client: Client, turns: int) -> Visit:
        for _ in range(turns):
            client.send_text(b"?" + self.random.randbytes(200).replace(b"\n", b"") + b"\n")
            self.assertEqual(client.receive()["error"]["code"], -32700)
            yield
