#include "orrery/writer/journal.hpp"

#include <future>

#include <gmock/gmock.h>

#include "orrery/models/ideal_wheel.hpp"
#include "orrery/realtime/realtime_tick_source.hpp"
#include "orrery/run_file/database.hpp"
#include "orrery/run_file/fingerprint.hpp"
#include "orrery/run_file/run_description.hpp"
#include "orrery/run_file/sample_cursor.hpp"
#include "orrery/sim/software_tick_source.hpp"
#include "orrery/writer/track_queue.hpp"
#include "support/manual_clock.hpp"
#include "support/temporary_folder.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

const Registry& wheels_and_a_manual_clock() {
  using Source = std::unique_ptr<TickSource>;
  static const Registry registry{
      .models = {{"ideal_wheel",
                  [](const std::string& id, Mapping&, const LabelSource&)
                      -> std::unique_ptr<ModelAdapter> { return make_ideal_wheel(id); }}},
      .tick_sources = {{"software",
                        [](Mapping&) -> Source { return std::make_unique<SoftwareTickSource>(); }},
                       {"manual",
                        [](Mapping&) -> Source {
                          return std::make_unique<RealtimeTickSource>(
                              RealtimeOptions{.speed = 1000, .spin = 0ns, .request = std::nullopt},
                              std::make_unique<ManualClock>());
                        }}},
      .sync_protocols = {{"none",
                          [](Mapping&, const Session&) -> std::unique_ptr<SyncProtocol> {
                            return std::make_unique<InProcessSyncProtocol>();
                          }}},
      .parts = {{"record", read_record, false}}};
  return registry;
}

/// A wheel whose speed after tick k is 100 k.
class RecordedWheel : public testing::Test {
 protected:
  void load(std::vector<std::string> overrides) {
    source = {folder.write("s.yaml",
                           "simulation: {dt: 1, stop_time: 20000}\n"
                           "equipment: [{id: w, model: ideal_wheel}]\n"
                           "commands: [{at: 0, name: aocs.w.torque_cmd, value: 1}]\n"),
              std::move(overrides)};
    scenario = build_scenario(source, wheels_and_a_manual_clock());
    ASSERT_TRUE(scenario.is_sound());
    journal.emplace(scenario, RecordingTarget{folder.path() / "a.orr"});
    or_throw(scenario.master->initialise().and_then([&] { return journal->start([] {}); }));
  }

  /// Keeps the journal thread from its queues, until `release` is set.
  void hold_the_journal() {
    const auto is_held = std::make_shared<std::promise<void>>();
    journal->post([is_held, released = release.get_future().share()](Batch&) {
      is_held->set_value();
      released.wait();
    });
    is_held->get_future().wait();
  }

  RunReader close() {
    journal->finish({"completed"});
    sleep_until_true([&] { return journal->is_closed(); }, 60s);
    return or_throw(RunReader::open(folder.path() / "a.orr"));
  }

  /// The ticks that have a sample of the speed, each of which has to be right.
  static std::vector<std::int64_t> sampled_ticks(const RunReader& reader, TimeRange range = {}) {
    const std::vector speed{or_throw(reader.info().find_parameter("aocs.w.speed"))};
    std::vector<std::int64_t> ticks;
    for (SampleCursor cursor(reader, speed, range); or_throw(cursor.next());) {
      EXPECT_EQ(cursor.value(0), Value(100.0 * static_cast<double>(cursor.tick())));
      ticks.push_back(cursor.tick());
    }
    return ticks;
  }

  TemporaryFolder folder;
  ScenarioSource source;
  Scenario scenario;
  std::optional<Journal> journal;
  std::promise<void> release;
};

TEST_F(RecordedWheel, APacedRunGoesOnWithoutTheJournalAndMarksExactlyWhatIsLost) {
  load({"bench.tick=manual"});
  hold_the_journal();
  ASSERT_TRUE(scenario.master->run());
  release.set_value();

  const auto reader = close();
  const auto kept = static_cast<std::int64_t>(sampled_ticks(reader).size());
  EXPECT_THAT(reader.info().gaps,
              testing::Contains(testing::FieldsAre("samples/1", SimTime(kept * 1s),
                                                   SimTime(19'999s), 20'000 - kept, "overflow")));
  EXPECT_THAT(journal->warnings(), testing::Contains(testing::FieldsAre(
                                       "recording_gap", "samples/1", 20'000 - kept, testing::_)));
}

TEST(TrackQueue, RowsThatAreTakenTogetherHaveNoGapBetweenThem) {
  const std::vector<Word> rows{0, 9, 5, 9, 10, 9, 15, 9, 25, 9, 30, 9};
  EXPECT_EQ(rows_without_a_gap(std::span(rows).first(8), 2, 5, 100), 4);
  EXPECT_EQ(rows_without_a_gap(rows, 2, 5, 2), 2);
  EXPECT_THAT(rows_without_a_gap(rows, 2, 5, 100), testing::AnyOf(1, 2, 3, 4));
  EXPECT_EQ(rows_without_a_gap(std::span(rows).subspan(6), 2, 5, 100), 1);
}

/// As docs/replay.md has it, for the wheel's one output.
Fingerprint fingerprint_at(std::int64_t tick) {
  const auto word = std::bit_cast<Word>(100.0 * static_cast<double>(tick));
  return static_cast<Fingerprint>((word ^ word >> 32U) * 0x9E37'79B9'7F4A'7C15 >> 48U);
}

class RecordedFingerprints : public RecordedWheel,
                             public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(Samples, RecordedFingerprints,
                         testing::Values("period=1", "period=2", "parameters=[]"));

TEST_P(RecordedFingerprints, AreTheSameWhetherTheyAreStoredOrFollowFromTheSamples) {
  load({"record." + GetParam(), "simulation.stop_time=9"});
  ASSERT_TRUE(scenario.master->run());
  const auto reader = close();
  for (std::int64_t tick = 0; tick < 9; ++tick) {
    EXPECT_THAT(or_throw(read_fingerprints(reader, tick, SimTime(tick * 1s))),
                testing::Contains(testing::Pair("w", fingerprint_at(tick))));
  }
}

TEST_F(RecordedWheel, WithoutItsSamplesABlockHasTheFingerprintsOfItsFirstAndLastTicks) {
  load({"simulation.stop_time=9"});
  hold_the_journal();
  ASSERT_TRUE(scenario.master->run());
  release.set_value();
  const auto reader = close();
  Database(reader.path(), Database::Access::write, 1s)
      .script("DELETE FROM blocks WHERE stream = 'samples/1'");
  EXPECT_EQ(or_throw(read_fingerprints(reader, 0, SimTime(0s))).at("w"), fingerprint_at(0));
  EXPECT_EQ(or_throw(read_fingerprints(reader, 8, SimTime(8s))).at("w"), fingerprint_at(8));
  EXPECT_THAT(or_throw(read_fingerprints(reader, 4, SimTime(4s))), testing::IsEmpty());
}

TEST_F(RecordedWheel, ARunThatIsFlatOutWaitsForTheJournalAndSaysSo) {
  load({});
  hold_the_journal();
  std::string waited_on;
  scenario.master->while_waiting([&] {
    if (waited_on.empty()) {
      waited_on = scenario.master->timeline().waiting_on().view();
      release.set_value();
    }
    return true;
  });
  ASSERT_TRUE(scenario.master->run());

  const auto reader = close();
  EXPECT_EQ(waited_on, "the recording's disk");
  EXPECT_EQ(sampled_ticks(reader).size(), 20'000);
  EXPECT_THAT(reader.info().gaps, testing::IsEmpty());
  EXPECT_THAT(sampled_ticks(reader, {SimTime(19'997s), SimTime(19'998s)}),
              testing::ElementsAre(19'997, 19'998));
}

TEST_F(RecordedWheel, ParametersOfTwoRatesAreReadSideBySide) {
  load({"simulation.stop_time=7",
        "record.parameters=[{name: aocs.w.speed, period: 3}, {name: svf.*, period: 2}]"});
  ASSERT_TRUE(scenario.master->run());

  const auto reader = close();
  const std::vector both{or_throw(reader.info().find_parameter("svf.sim_time")),
                         or_throw(reader.info().find_parameter("aocs.w.speed"))};
  std::string rows;
  for (SampleCursor cursor(reader, both); or_throw(cursor.next());) {
    for (const auto& value : {cursor.value(0), cursor.value(1)}) {
      rows +=
          value ? format_value(Value(static_cast<std::int64_t>(std::get<double>(*value)))) : "-";
      rows += ' ';
    }
    rows += "| ";
  }
  EXPECT_EQ(rows, "0 0 | 2 - | - 300 | 4 - | 6 600 | ");
}

TEST_F(RecordedWheel, TheFileAloneBuildsTheSameRunAgain) {
  folder.write("srdb/a.yaml", "parameters: {aocs.w.speed: {dtype: float, classification: TM}}");
  load({"simulation.stop_time=5", "srdb.baseline=" + (folder.path() / "srdb/").string()});
  ASSERT_TRUE(scenario.master->run());
  const auto reader = close();
  std::filesystem::remove(source.file);
  std::filesystem::remove_all(folder.path() / "srdb");

  const auto again = build_scenario(source_of(reader.info()), wheels_and_a_manual_clock());
  ASSERT_TRUE(again.is_sound());
  ASSERT_TRUE(again.master->run());
  EXPECT_NE(again.master->simulation().srdb.find("aocs.w.speed"), nullptr);
  EXPECT_EQ(again.master->progress().digest, reader.info().end.digest);
  EXPECT_EQ(reader.info().end.ticks, 5);
}

}  // namespace
}  // namespace orrery
