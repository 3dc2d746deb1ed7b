"""The scenario that several rows run."""

from harness import Finished, Json

TORQUE = 0.001


def wheel_name(index: int, library: str | None = None) -> str:
    """What the names of that wheel's ports begin with."""
    return f"w{index}" if library else f"aocs.w{index}"


def wheel_pairs(wheels: int, ticks: int, library: str | None = None) -> Json:
    """Wheels at 1 kHz: a library's, or else the built-in one.

    The first of each pair is commanded, and drives the second.
    """
    names = [wheel_name(index, library) for index in range(wheels)]
    kind = {"library": library} if library else {"model": "ideal_wheel"}
    return {
        "simulation": {"dt": "1ms", "stop_time": f"{ticks}ms"},
        "equipment": [{"id": f"w{index}"} | kind for index in range(wheels)],
        "wiring": {
            "connections": [
                {"from": f"{first}.speed", "to": f"{second}.torque_cmd", "convert": False}
                for first, second in zip(names[::2], names[1::2])
            ]
        },
        "commands": [
            {"at": 0, "name": f"{first}.torque_cmd", "value": TORQUE} for first in names[::2]
        ],
    }


def unlike_wheel_pairs(wheels: int, ticks: int, library: str | None = None) -> Json:
    """Each pair has its own torque, since equal values would compress to nothing."""
    scenario = wheel_pairs(wheels, ticks, library)
    for number, command in enumerate(scenario["commands"]):
        command["value"] *= (number + 1) ** 0.5
    return scenario


def final_speeds(finished: Finished, wheels: int, library: str | None = None) -> list[float]:
    parameters = finished.json()["parameters"]
    return [parameters[f"{wheel_name(index, library)}.speed"]["value"] for index in range(wheels)]
