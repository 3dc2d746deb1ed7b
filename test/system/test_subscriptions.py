"""The one subscription that serves every stream."""

from harness import ROOT, Json, SystemTest, wheel

DEMO = ROOT / "config/scenarios/demo.yaml"
BUS = "bus/platform"


class Streams(SystemTest):
    def setUp(self) -> None:
        super().setUp()
        self.spacecraft = self.daemon(DEMO)

    def heard(self, *requests: tuple[str, Json]) -> list[list[Json]]:
        """What each of these subscriptions is given in the next four seconds."""
        client = self.spacecraft.connect()
        ids = [client.call(method, **params)["subscription"] for method, params in requests]
        client.send("run_until", time=float(client.call("status")["time"]) + 4)
        given: dict[int, list[Json]] = {id: [] for id in ids}
        while "method" in (message := client.receive()):
            given[message["params"].pop("subscription")].append(message["params"])
        return list(given.values())

    def test_the_list_says_which_fields_a_filter_can_use(self) -> None:
        streams = {each["name"]: each for each in self.spacecraft.call("streams.list")["streams"]}
        self.assertEqual(set(streams), {BUS, "telemetry"})
        filters = {field["name"] for field in streams[BUS]["fields"] if field["filter"]}
        self.assertEqual(filters, {"rt", "sa", "line", "trouble"})

    def test_a_list_of_values_passes_what_a_watch_of_each_sees(self) -> None:
        both, one, two = self.heard(
            ("streams.subscribe", {"streams": [BUS, BUS], "where": {"rt": [1, "0x2"]}}),
            ("bus.watch", {"rt": 1}),
            ("bus.watch", {"rt": 2}),
        )
        self.assertTrue(one and two)
        self.assertEqual({record.pop("stream") for record in both}, {BUS})
        self.assertEqual(both, sorted(one + two, key=lambda record: float(record["time"])))

    def test_a_row_has_a_cell_for_each_column(self) -> None:
        streams = self.spacecraft.call("streams.list")["streams"]
        [rows] = self.heard(("streams.subscribe", {"rows": True}))
        self.assertEqual(
            {(row["stream"], len(row["cells"])) for row in rows},
            {(stream["name"], len(stream["columns"])) for stream in streams},
        )

    def test_a_mistake_is_named(self) -> None:
        mistakes: list[tuple[Json, str]] = [
            ({"streams": ["telemetri"]}, 'did you mean "telemetry"'),
            ({"streams": []}, "there is no stream to follow"),
            ({"streams": [BUS], "where": {"tr": 1}}, "a filter can use rt, sa"),
            ({"streams": [BUS], "where": {"rt": 32}}, "rt: expected a number from 0 to 31"),
            ({"streams": [BUS], "where": {"rt": []}}, "rt: give 1 to 64 values"),
            ({"streams": [BUS], "where": {"rt": None}}, "rt: expected a string"),
            ({"streams": [BUS], "where": [1]}, "where: expected an object"),
        ]
        for params, words in mistakes:
            with self.subTest(params):
                error = self.refusal(self.spacecraft, "streams.subscribe", **params)
                self.assertIn(words, str(error))

    def test_a_procedure_cannot_follow_a_terminal_that_is_not_there(self) -> None:
        self.spacecraft.call("bench.hold")
        error = self.refusal(self.spacecraft, "streams.subscribe", streams=[BUS], where={"rt": 30})
        self.assertIn("could see nothing", str(error))


class NoStreams(SystemTest):
    def test_a_run_without_streams_lists_none(self) -> None:
        self.assertEqual(self.daemon(wheel()).call("streams.list"), {"streams": []})
