"""Each model's own seed for its random numbers."""

from harness import SystemTest, compile_model, values

DICE = """
static int64_t first, latest;
static void draw(void* unused) { latest = (int64_t)SMIGetSeed(); }
int SMIModelInit(const char* instance) {
  first = (int64_t)SMIGetSeed();
  SMIPublishData("first", SMI_INT64, &first, 1, SMI_OUT);
  SMIPublishData("latest", SMI_INT64, &latest, 1, SMI_OUT);
  SMIDeclareStatePublished();
  return SMIExtScheduleEvent(SMIPublishService("draw", draw, 0), 100000000, 0) < 0;
}
"""


def dice(*ids, seed=0, **keys):
    equipment = [{"id": id, "library": compile_model(DICE), **keys} for id in ids]
    return {"simulation": {"dt": 0.1, "stop_time": 1, "seed": seed}, "equipment": equipment}


class SmiSeeds(SystemTest):
    def seeds(self, plan, *arguments):
        got = values(self.summary(plan, *arguments)["parameters"])
        ids = [item["id"] for item in plan["equipment"]]
        self.assertEqual([got[f"{id}.first"] for id in ids], [got[f"{id}.latest"] for id in ids])
        return {id: got[f"{id}.first"] for id in ids}

    def test_each_instance_has_another_for_each_seed_of_the_simulation(self):
        drawn = [each for n in range(3) for each in self.seeds(dice("a", "b", seed=n)).values()]
        self.assertEqual(len(set(drawn)), 6)

    def test_neither_the_other_models_nor_a_worker_changes_it(self):
        alone = self.seeds(dice("a", seed=7))["a"]
        self.assertEqual(self.seeds(dice("b", "a", seed=7, worker="w"))["a"], alone)

    def test_a_restored_run_and_a_replay_keep_it(self):
        plan = dice("a", seed=7) | {"checkpoints": [{"at": 0.5, "file": "half.ckpt"}]}
        unbroken = self.seeds(plan, "--record", "whole.orr")
        self.orrery("replay", "whole.orr")
        self.assertEqual(self.seeds(dice("a", seed=8, worker="w"), "--restore", "half.ckpt"), unbroken)
