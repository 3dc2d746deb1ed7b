"""Labels and calibrations, from each of their sources to where values are typed and shown."""

import csv
import io
import sqlite3
from contextlib import closing

from harness import BUILD, Json, SystemTest, compile_model, wheel
from test_procedures import DEMO, ECHO, ProcedureTest

MODE, COMMAND, HEAT = "echo.whole_out", "echo.whole", "echo.real_out"
LONG = "a label of more than thirty-one bytes"
FORMULA = '=1+1,"<b>'
LABELS = {0: "off", 1: "standby", 2: "imaging", "4..6": "fault", 7: LONG, 8: FORMULA, 9: "fault"}
LINE = {"type": "polynomial", "coefficients": [-40, 0.5]}


def payload(model: Json = None, **sections: Json) -> Json:
    """A model whose OUT ports repeat its IN ports. It needs the file of write_srdb()."""
    equipment = [{"id": "echo", "library": compile_model(ECHO), **(model or {})}]
    return wheel(stop_time=10, equipment=equipment, srdb={"baseline": "srdb.json"}, **sections)


def write_srdb(test: SystemTest, **heat: Json) -> None:
    parameters = {
        MODE: {"dtype": "int", "classification": "TM", "labels": LABELS},
        COMMAND: {"dtype": "int", "classification": "TC", "labels": LABELS},
        HEAT: {"dtype": "float", "classification": "TM", **heat},
    }
    test.write("srdb.json", {"parameters": parameters})


def reading(entry: Json) -> tuple[Json, Json]:
    return entry["value"], entry["label"]


class LabelTest(ProcedureTest):
    def setUp(self) -> None:
        super().setUp()
        write_srdb(self)

    def mistakes(self, scenario: Json) -> str:
        return "\n".join(each["message"] for each in self.check(scenario, status=2)["errors"])


class InTheSrdb(LabelTest):
    def raw_of(self, *values: float, **heat: Json) -> list[Json]:
        write_srdb(self, **heat)
        daemon = self.daemon(payload())
        found = []
        for value in values:
            daemon.call("inject", name="echo.real", value=value)
            daemon.call("step")
            found.append(daemon.call("get", names=[HEAT])[HEAT]["raw"])
        return found

    def test_a_raw_value_is_the_nearest_of_its_type_and_null_beyond_that(self) -> None:
        self.assertEqual(self.raw_of(10.1, 88, raw_type="uint8", calibration=LINE), [100, None])

    def test_a_calibration_of_opensvf_needs_no_raw_type(self) -> None:
        self.assertEqual(self.raw_of(10.25, calibration=LINE), [100.5])
        square = {"type": "polynomial", "coefficients": [1, 2, 1]}  # (raw + 1)²
        self.assertAlmostEqual(self.raw_of(121, calibration=square)[0], 10)

    def test_a_table_may_be_in_any_order_and_is_level_beyond_its_ends(self) -> None:
        table = {"type": "table", "table": [[200, 50], [10, -10], [100, 20]]}
        self.assertEqual(self.raw_of(35, 51, calibration=table), [150, None])
        self.assertEqual(self.raw_of(5, 51, raw_type="uint8", calibration=table), [55, None])

    def test_a_mission_replaces_labels_and_gives_a_raw_type_to_a_calibration(self) -> None:
        write_srdb(self, calibration=LINE)
        changes = {MODE: {"labels": {0: "dark"}}, COMMAND: {"labels": None}}
        self.write("mission.json", {"parameters": {**changes, HEAT: {"raw_type": "uint6"}}})
        daemon = self.daemon(payload(), "--set=srdb.mission=mission.json")
        entries = daemon.call("get", names=[MODE, COMMAND, HEAT])
        self.assertEqual(reading(entries[MODE]), (0, "dark"))
        self.assertNotIn("label", entries[COMMAND])
        self.assertIsNone(entries[HEAT]["raw"])  # 0 is raw 80, which has seven bits.

    def test_each_mistake_is_named(self) -> None:
        turning = {"type": "polynomial", "coefficients": [0, -10, 1]}
        wrong = {
            "expected a whole number or a range": {"labels": {"off": 0}},
            '1 has the label "a" already': {"labels": {"0..2": "a", 1: "b"}},
            "would be read as a number": {"labels": {0: "9600"}},
            "a label needs a text": {"labels": {0: " "}},
            "not both": {"labels": {0: "a"}, "calibration": LINE},
            "a string has no labels": {"dtype": "string", "labels": {0: "a"}},
            "expected uint1 to uint64": {"raw_type": "uint65"},
            "rises or falls": {"raw_type": "uint8", "calibration": turning},
            "two points or more": {"calibration": {"type": "table", "table": [[0, 1]]}},
            "the list is empty": {"calibration": {"type": "polynomial", "coefficients": []}},
        }
        parameters = {
            f"p{number}": {"dtype": "int", "classification": "TM", **fields}
            for number, fields in enumerate(wrong.values())
        }
        self.write("srdb.json", {"parameters": parameters})
        said = self.mistakes(payload())
        for number, words in enumerate(wrong):
            self.assertRegex(said, rf"p{number}\b.*{words}")


class FromOtherSources(LabelTest):
    def test_a_dbc_value_table_labels_the_signal_and_a_port_without_labels(self) -> None:
        self.write(
            "a.dbc",
            'BU_: Host Unit\nBO_ 1 Set: 2 Host\n SG_ Mode : 0|8@1+ (1,0) [0|0] "" Unit\n'
            ' SG_ Gain : 8|8@1+ (1,0) [0|0] "" Unit\n'
            'VAL_ 1 Mode 0 "Idle" 3 "Spin" ;\nVAL_ 1 Gain 0 "1" 1 "2" 2 "4" ;\n',
        )
        bus = {"id": "can", "type": "can", "bitrate": 500000, "database": "a.dbc"}
        commands = [
            {"at": 0, "name": COMMAND, "value": "spin"},
            {"at": 0, "name": "can.Set.Gain", "value": 2},
        ]
        scenario = payload(buses=[{**bus, "ports": {"Set.Mode": COMMAND}}], commands=commands)
        del scenario["srdb"]
        found = self.summary(scenario)["parameters"]
        self.assertEqual(reading(found["can.Set.Mode"]), (3, "Spin"))
        self.assertEqual(reading(found[COMMAND]), (3, "Spin"))
        self.assertEqual(reading(found["can.Set.Gain"]), (2, "4"))

    def test_a_field_of_a_unit_starts_from_its_label_and_a_copy_has_its_ports(self) -> None:
        fields = [
            {"name": "whole_out", "type": "uint8"},
            {"name": "door", "type": "uint8", "labels": {0: "shut", 5: "ajar"}, "initial": "ajar"},
        ]
        icd = {"messages": [{"name": "state", "from": "unit", "every": 1, "fields": fields}]}
        mapping = {"rt": 1, "sa": 1, "parameter": MODE, "direction": "RT_to_BC"}
        buses = [
            {"id": "lan", "type": "datagram", "units": [{"id": "echo", "icd": icd}]},
            {"id": "b", "type": "mil1553", "rt_count": 1, "mappings": [mapping]},
        ]
        scenario = payload(buses=buses, commands=[{"at": 0, "name": COMMAND, "value": "imaging"}])
        found = self.summary(scenario)["parameters"]
        self.assertEqual(reading(found["lan.echo.door"]), (5, "ajar"))
        self.assertEqual(reading(found["lan.echo.whole_out"]), (2, "imaging"))
        self.assertEqual(reading(found[f"b.rt1.{MODE}"]), (2, "imaging"))

    def test_a_worker_has_the_labels_of_an_fmu_and_starts_from_those_of_the_srdb(self) -> None:
        hold = {"dtype": "bool", "classification": "TC", "labels": {0: "free", 1: "held"}}
        self.write("mission.json", {"parameters": {"lag.hold": hold}})
        lag = {"id": "lag", "fmu": str(BUILD / "test/fmi/Lag3.fmu"), "start": {"hold": "held"}}
        for place in [{}, {"worker": "w"}]:
            with self.subTest(place):
                scenario = payload(model={"start": {"whole": "standby"}, **place})
                scenario["equipment"].append({**lag, **place})
                scenario["srdb"]["mission"] = "mission.json"
                found = self.summary(scenario)["parameters"]
                self.assertEqual(reading(found[MODE]), (1, "standby"))
                self.assertEqual(reading(found["lag.mishap"]), (0, "none"))
                self.assertEqual(reading(found["lag.hold"]), (True, "held"))


class TypedAndShown(LabelTest):
    def test_a_misspelt_label_in_a_scenario_is_a_mistake_with_the_list(self) -> None:
        said = self.mistakes(
            payload(
                model={"start": {"whole": "stanby"}},
                commands=[{"at": 1, "name": COMMAND, "value": "imagin"}],
                faults=[{"at": 1, "target": MODE, "kind": "stuck", "value": "of"}],
            )
        )
        for meant in ["standby", "imaging", "off"]:
            self.assertRegex(said, rf'\(off, standby, imaging, fault, .*did you mean "{meant}"')

    def test_the_command_line_takes_and_shows_labels_and_json_keeps_the_number(self) -> None:
        write_srdb(self, raw_type="uint8", calibration=LINE)
        daemon = self.daemon(payload())
        self.assertIn("set to imaging (2)", daemon.verb("set", COMMAND, "IMAGING").stdout)
        self.assertIn("imaging (2)", daemon.verb("peek", COMMAND).stdout)
        daemon.call("subscribe", names=[MODE])
        daemon.call("step")
        sample = daemon.client.notification()["params"]
        self.assertEqual((sample["values"], sample["labels"]), ({MODE: 2}, {MODE: "imaging"}))
        table = daemon.verb("get", MODE, HEAT).stdout
        self.assertRegex(table, rf"{MODE} +imaging \(2\)")
        self.assertRegex(table, rf"RAW\n{HEAT} +0 .* echo +80\n")
        self.assertIn("2 imaging, 4..6 fault", daemon.verb("parameters", MODE).stdout)
        daemon.call("inject", name=COMMAND, value=3)
        daemon.call("step")
        self.assertEqual(reading(daemon.call("get", names=[MODE])[MODE]), (3, None))

    def test_a_warning_has_the_label(self) -> None:
        self.write("mission.json", {"parameters": {MODE: {"valid_range": [0, 2]}}})
        scenario = payload(commands=[{"at": 0, "name": COMMAND, "value": 5}])
        (warning,) = self.summary(scenario, "--set=srdb.mission=mission.json")["warnings"]
        self.assertIn(f"{MODE} is fault (5), outside", warning["message"])

    def test_a_fault_with_a_long_label_replays_and_is_restored(self) -> None:
        daemon = self.daemon(payload(), "--record", "a.orr")
        daemon.call("faults.inject", target=MODE, kind="stuck", value=LONG)
        daemon.call("step")
        daemon.call("checkpoint.save", path=str(self.folder / "a.ckpt"))
        daemon.stop()
        self.orrery("replay", "a.orr")
        found = self.summary(payload(), "--restore", "a.ckpt")["parameters"]
        self.assertEqual(reading(found[MODE]), (7, LONG))

    def test_a_run_file_has_the_labels_for_export_and_diff(self) -> None:
        commands = [{"at": 0, "name": COMMAND, "value": 3}]
        commands.append({"at": 0.1, "name": COMMAND, "value": FORMULA})
        self.summary(payload(commands=commands), "--record", "a.orr")
        self.summary(payload(commands=commands), "--record=b.orr", "--set=commands.0.value=standby")
        (self.folder / "srdb.json").unlink()

        def rows(*options: str) -> list[list[str]]:
            names = ["--name", MODE, "--name", HEAT, "--to", "0.2"]
            text = self.orrery("export", "a.orr", "--csv", "-", *names, *options).stdout
            return [row[1:] for row in csv.reader(io.StringIO(text))]

        self.assertEqual(rows(), [[MODE, HEAT], ["0", "0"], ["3", "0"], ["8", "0"]])
        self.assertEqual(
            rows("--labels"),
            [
                [MODE, f"{MODE}.label", HEAT],
                ["0", "off", "0"],
                ["3", "", "0"],
                ["8", f"'{FORMULA}", "0"],
            ],
        )
        difference = self.orrery("diff", "a.orr", "b.orr", status=1).stdout
        self.assertIn("3 against standby (1)", difference)
        with closing(sqlite3.connect(self.folder / "a.orr")) as file:
            file.executescript("DROP TABLE labels")
        self.assertEqual(rows("--labels"), rows())


class InProcedures(LabelTest):
    def test_a_label_stands_for_each_of_its_values_and_for_no_other(self) -> None:
        write_srdb(self, raw_type="uint8", calibration=LINE)
        body = f"""
            for (const value of [4, 6, 9, "fault"]) {{
              await sim.inject("{COMMAND}", value);
              await sim.expect("{MODE}", {{ equals: "fault" }});
            }}
            await sim.expect("{MODE}", {{ between: ["imaging", "fault"] }});
            await sim.expect("{MODE}", {{ above: "imaging" }});
            const {{ label }} = await sim.read("{MODE}");
            sim.verify("label", label, {{ equals: "fault" }});
            sim.verify("number", await sim.get("{MODE}"), {{ equals: 4 }});
            sim.verify("raw", (await sim.read("{HEAT}")).raw, {{ equals: 80 }});
        """
        daemon = self.daemon(payload())
        self.passes(daemon, body)
        equal, below = self.failures(
            daemon,
            f'await sim.fault("{MODE}", "stuck", {{ value: "{LONG}" }});',
            f'sim.expect("{MODE}", {{ equals: "fault" }})',
            f'sim.expect("{MODE}", {{ below: "imaging" }})',
        )
        self.assertEqual((equal["actual"], equal["label"]), (7, LONG))
        self.assertRegex(below["message"], rf"is {LONG} \(7\) at .*; expected below imaging \(2\)")

    def test_a_misspelt_label_is_an_error_and_no_verdict(self) -> None:
        listed = "(safe, detumble, pointing, idle), not"
        self.errors(
            self.daemon(DEMO),
            "",
            {
                'sim.inject("dhs.obc.mode_cmd", "point")': listed,
                'sim.setOnBoard("dhs.obc.mode_cmd", "point")': listed,
                'sim.fault("dhs.obc.mode", "stuck", {value: "point"})': listed,
                'sim.expect("dhs.obc.mode", {equals: "idel", during: 1})': 'did you mean "idle"',
                'sim.expect("dhs.obc.mode", {above: "save", during: 1})': listed,
                'sim.telemetry.expectNone({fields: {"dhs.obc.mode": "save"}}, {during: 1})': listed,
            },
        )

    def test_the_demo_is_commanded_and_its_packets_are_checked_by_label(self) -> None:
        body = """
            await sim.expect("ttc.ttc.has_lock", { equals: "locked", within: "3s" });
            await sim.setOnBoard("dhs.obc.mode_cmd", "detumble");
            await sim.telemetry.expect({ fields: { "dhs.obc.mode": "detumble" } }, { within: 30 });
            await sim.telemetry.expectNone({ fields: { "dhs.obc.mode": "safe" } }, { during: 30 });
        """
        done = self.passes(self.daemon(DEMO), body)
        self.assertIn("dhs.obc.mode: detumble (1)", done.events("check")[1]["message"])
