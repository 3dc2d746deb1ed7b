"""The scenario that several rows run."""

from harness import Finished, Json

TORQUE = 0.001


def wheel_pairs(wheels: int, ticks: int) -> Json:
    """Ideal wheels at 1 kHz. The first of each pair is commanded, and drives the second."""
    firsts = range(0, wheels, 2)
    return {
        "simulation": {"dt": "1ms", "stop_time": f"{ticks}ms"},
        "equipment": [{"id": f"w{index}", "model": "ideal_wheel"} for index in range(wheels)],
        "wiring": {
            "connections": [
                {
                    "from": f"aocs.w{first}.speed",
                    "to": f"aocs.w{first + 1}.torque_cmd",
                    "convert": False,
                }
                for first in firsts
            ]
        },
        "commands": [
            {"at": 0, "name": f"aocs.w{first}.torque_cmd", "value": TORQUE} for first in firsts
        ],
    }


def unlike_wheel_pairs(wheels: int, ticks: int) -> Json:
    """Each pair has its own torque, since equal values would compress to nothing."""
    scenario = wheel_pairs(wheels, ticks)
    for number, command in enumerate(scenario["commands"]):
        command["value"] *= (number + 1) ** 0.5
    return scenario


def final_speeds(finished: Finished, wheels: int) -> list[float]:
    parameters = finished.json()["parameters"]
    return [parameters[f"aocs.w{index}.speed"]["value"] for index in range(wheels)]
