"""`orrery trace`. What is said of each cause is tested on a manual clock, in test/realtime."""

from harness import Json, SystemTest, compile_model, parse_json, wheel


def stalling() -> Json:
    """A service sleeps for 55 ms at 0.1 s, which is in tick 10."""
    library = compile_model("stall.c", "-DSLEEP_AT=100000000")
    equipment = [{"id": "slow", "library": library}]
    return wheel("10ms", bench={"tick": "realtime", "overrun": "slip"}, equipment=equipment)


def nanoseconds(event: Json) -> tuple[int, int]:
    """Truncated, as Perfetto does it."""
    return int(event["ts"] * 1000), int(event["ts"] * 1000) + int(event["dur"] * 1000)


class Trace(SystemTest):
    def assert_shows_the_stall(self, trace: Json) -> None:
        slices = [event for event in trace["traceEvents"] if event["ph"] == "X"]
        ticks = {event["name"]: event for event in slices if event["cat"] == "instant"}
        self.assertEqual(list(ticks), [f"tick {tick}" for tick in range(2, 15)])
        [sleep] = [event for event in slices if event["name"] == "slow.sleep"]
        self.assertGreaterEqual(sleep["dur"], 55000)
        (first, last), (began, ended) = nanoseconds(ticks["tick 10"]), nanoseconds(sleep)
        self.assertTrue(first <= began and ended <= last)

        # The format demands that the slices of a thread nest.
        open_ends: list[int] = []
        for began, ended in map(nanoseconds, slices):
            open_ends = [end for end in open_ends if end > began]
            self.assertLessEqual(ended, min(open_ends, default=ended))
            open_ends.append(ended)

        times = [event[key] * 1000 for event in slices for key in ("ts", "dur")]
        self.assertEqual([time for time in times if int(time) != round(time)], [])

        names = {(event["ph"], event["name"]) for event in trace["traceEvents"]}
        sentence = trace["otherData"]["overrun"]["message"]
        self.assertRegex(sentence, "^tick 10 was .* late: ")
        self.assertIn(("i", sentence), names)
        self.assertLessEqual({("C", "page faults"), ("C", "context switches")}, names)

    def test_a_daemon_and_its_run_file_give_the_same_frames(self) -> None:
        daemon = self.daemon(stalling(), "--record", "a.orr")
        self.assertIn("no frame has run", self.refusal(daemon, "overruns.trace").message)
        daemon.call("step", ticks=20)
        listed = daemon.verb("trace", "--json").json
        self.assertEqual(listed["count"], daemon.call("status")["timing"]["overruns"])
        self.assertIn(10, [overrun["tick"] for overrun in listed["overruns"]])
        daemon.verb("trace", "--tick", "10", "--out", "live.json")
        live = parse_json((self.folder / "live.json").read_text())
        self.assert_shows_the_stall(live)

        daemon.call("stop")
        self.assertEqual(self.orrery("trace", "a.orr", "--json").json, listed)
        self.assertEqual(self.orrery("trace", "a.orr", "--tick", "10", "--out", "-").json, live)
        sentence = live["otherData"]["overrun"]["message"]
        self.assertIn(sentence, self.orrery("trace", "a.orr").stdout)
        self.assertIn(sentence, self.orrery("export", "a.orr", "--log", "-").stdout)
        for options, words in [
            (["--out", "live.json"], "add --overwrite"),
            (["--out", "new.json", "--tick", "99"], "no overrun of tick 99"),
            (["--out", "new.json", "--tick", "soon"], "a whole number"),
        ]:
            self.assertIn(words, self.orrery("trace", "a.orr", *options, status=2).stderr)

    def test_a_run_that_is_flat_out_has_nothing_to_trace(self) -> None:
        daemon = self.daemon(wheel(stop_time=1), "--record", "a.orr")
        daemon.call("run_until", time=1)
        self.assertEqual(daemon.verb("trace").stdout, "no overruns\n")
        self.assertIn("flat out", daemon.verb("trace", "--out", "a.json", status=1).stderr)
        refused = self.orrery("trace", "a.orr", "--out", "a.json", status=1)
        self.assertIn("no overrun", refused.stderr)
        self.assertFalse((self.folder / "a.json").exists())
