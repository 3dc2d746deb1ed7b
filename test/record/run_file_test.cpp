#include <random>

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "orrery/core/calendar.hpp"
#include "orrery/run_file/run_reader.hpp"
#include "orrery/run_file/sample_cursor.hpp"
#include "orrery/writer/background_writer.hpp"
#include "support/temporary_folder.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

class RunFile : public testing::Test {
 protected:
  static SimTime at(std::int64_t second) { return SimTime(second * 1s); }
  static Batch beginning() { return {.facts = {{"dt", "1"}}}; }

  /// One record that does not compress.
  static Batch block_of(const std::string& stream, std::int64_t second, std::size_t size = 16) {
    std::string noise(size, 0);
    std::generate(noise.begin(), noise.end(),
                  [bits = std::mt19937(second)]() mutable { return static_cast<char>(bits()); });
    Batch batch;
    batch.add_block({stream, second, second, at(second), at(second), 1, stream == "inputs"}, noise);
    return batch;
  }

  RunWriter create(const Batch& first = beginning()) {
    return or_throw(RunWriter::create(file, FileKind::run, IfExists::overwrite, first));
  }

  [[nodiscard]] RunReader reader() const { return or_throw(RunReader::open(file)); }
  [[nodiscard]] std::string why_refused() const {
    const auto opened = RunReader::open(file);
    return opened ? "it opens" : opened.error().message;
  }

  [[nodiscard]] std::vector<std::int64_t> ticks_of(const char* stream, TimeRange range = {}) const {
    std::vector<std::int64_t> ticks;
    for (auto blocks = reader().blocks(stream, range);
         const auto block = or_throw(blocks.next());) {
      ticks.push_back(block->first_tick);
    }
    return ticks;
  }

  Database connect() { return {file, Database::Access::write, 60s}; }

  TemporaryFolder folder;
  fs::path file = folder.path() / "a.orr";
};

TEST_F(RunFile, GivesTheBlocksOfOneStreamThatReachIntoARange) {
  auto writer = create();
  for (const int second : {1, 2, 2, 3, 4}) {
    ASSERT_TRUE(writer.commit(block_of("a", second)));
    ASSERT_TRUE(writer.commit(block_of("b", second)));
  }
  EXPECT_THAT(ticks_of("a"), ElementsAre(1, 2, 2, 3, 4));
  EXPECT_THAT(ticks_of("a", {at(2), at(3)}), ElementsAre(2, 2, 3));
}

TEST_F(RunFile, IsRefusedAsCutWhereverItIsCut) {
  ASSERT_TRUE(create().commit(block_of("a", 1, 20'000)));
  for (const auto size : {fs::file_size(file) - 1, fs::file_size(file) - 4096, 4096UL, 99UL, 5UL}) {
    fs::resize_file(file, size);
    EXPECT_THAT(why_refused(), HasSubstr("a.orr is cut short")) << size;
  }
  fs::resize_file(file, 0);
  EXPECT_THAT(why_refused(), HasSubstr("a.orr is empty"));
}

TEST_F(RunFile, IsRefusedByCauseWhenItIsSomethingElse) {
  EXPECT_THAT(why_refused(), HasSubstr("No such file"));
  folder.write("a.orr", "time,speed\n0,1\n");
  EXPECT_THAT(why_refused(), HasSubstr("not an SQLite database"));
  create();
  connect().script("PRAGMA user_version = 3");
  EXPECT_THAT(why_refused(), HasSubstr("of format 3, and this Orrery reads up to 2"));
  connect().script("PRAGMA application_id = 0");
  EXPECT_THAT(why_refused(), HasSubstr("another program's SQLite database"));
  ASSERT_TRUE(RunWriter::create(file, FileKind::checkpoint, IfExists::overwrite, {}));
  EXPECT_THAT(why_refused(), HasSubstr("is a checkpoint, not a run file"));
}

TEST_F(RunFile, RunsNoQueryThatItBringsAlong) {
  create();
  connect().script(
      "DROP TABLE overrides; CREATE VIEW overrides(rowid, assignment) AS"
      " WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i, i FROM n");
  EXPECT_THAT(why_refused(), HasSubstr("is damaged"));
}

TEST_F(RunFile, NoticesOneChangedBitOfABlock) {
  auto batch = block_of("a", 3, 100);
  batch.blocks.front().data[50] ^= 1;
  ASSERT_TRUE(create().commit(batch));
  EXPECT_THAT(reader().blocks("a").next().error().message,
              HasSubstr("is damaged: the block of a at 3 s"));
}

TEST_F(RunFile, NoticesSamplesThatDoNotFitTheirParameters) {
  auto first = beginning();
  first.parameters.push_back({.name = "x", .stream = "samples/1", .column = 2});
  ASSERT_TRUE(create(first).commit(block_of("samples/1", 0, 2 * sizeof(Word))));
  const std::vector<std::size_t> all{0};
  EXPECT_THAT(SampleCursor(reader(), all).next().error().message, HasSubstr("do not fit"));
}

TEST_F(RunFile, OpensInAReadOnlyFolderAfterItsWriterDiedWithinACommit) {
  ASSERT_TRUE(create().commit(block_of("a", 1)));
  auto dying = connect();
  dying.script(
      "PRAGMA synchronous = OFF; PRAGMA cache_size = 1; BEGIN; DELETE FROM blocks;"
      "INSERT INTO blocks(data) VALUES (zeroblob(200000))");
  const auto left = folder.path() / "left";
  fs::create_directory(left);
  for (const auto* name : {"a.orr", "a.orr-journal"}) {
    fs::copy_file(folder.path() / name, left / name);
    fs::permissions(left / name, fs::perms(0444));
  }
  fs::permissions(left, fs::perms(0555));
  fs::permissions(folder.path(), fs::perms(0755));
  file = left / "a.orr";

  std::ignore = seteuid(65'534);  // Root may write anywhere.
  const auto opened = RunReader::open(file);
  ASSERT_EQ(seteuid(getuid()), 0);
  fs::permissions(left, fs::perms(0755));

  ASSERT_TRUE(opened) << opened.error().message;
  EXPECT_EQ(or_throw(opened->blocks("a").next()).value().first_tick, 1);
  EXPECT_TRUE(fs::exists(left / "a.orr-journal"));
}

TEST_F(RunFile, StaysWithinItsLimitByGivingUpTheOldestOfWhatIsNotVital) {
  auto writer = create();
  writer.keep_within(1'000'000);
  for (int second = 0; second < 60; ++second) {
    ASSERT_TRUE(writer.commit(block_of("samples", second, 50'000)));
    ASSERT_TRUE(writer.commit(block_of("inputs", second)));
    ASSERT_LE(fs::file_size(file), 1'000'000);
  }
  const auto kept = ticks_of("samples");
  EXPECT_EQ(ticks_of("inputs").size(), 60);
  EXPECT_GE(kept.size(), 15);
  EXPECT_EQ(kept.back(), 59);
  const auto info = reader().info();
  EXPECT_THAT(info.gaps, ElementsAre(FieldsAre("samples", at(0), at(kept.front() - 1),
                                               60 - kept.size(), "trimmed")));
  EXPECT_FALSE(info.has_lost_anything());
}

TEST_F(RunFile, StaysWithinItsLimitWhenInputsAndEventsAloneWouldNot) {
  auto writer = create();
  writer.keep_within(1'000'000);
  for (int second = 0; second < 40; ++second) {
    auto batch = block_of("inputs", second, 50'000);
    batch.events.assign(100, {at(second), {}, "message", "", std::string(200, 'x')});
    ASSERT_TRUE(writer.commit(batch));
    ASSERT_LE(fs::file_size(file), 1'000'000);
  }
  EXPECT_EQ(ticks_of("inputs").front(), 0);
  EXPECT_TRUE(reader().info().has_lost_anything());
}

TEST_F(RunFile, KeepsWhatIsVitalAndMarksTheRestWhileTheDiskStandsStill) {
  const auto writer = or_throw(BackgroundWriter::start({file}, beginning(), false, 25'000));
  auto obstacle = connect();
  obstacle.script("BEGIN; SELECT count(*) FROM facts");
  for (int second = 0; second < 10; ++second) {
    writer->write(block_of("samples", second, 10'000));
    writer->write(block_of("inputs", second));
  }
  EXPECT_FALSE(writer->await_room(0s));
  obstacle.roll_back();
  ASSERT_TRUE(writer->await_room(60s));
  writer->write_last(block_of("samples", 10));
  ASSERT_TRUE(writer->await_close(60s));

  EXPECT_EQ(ticks_of("inputs").size(), 10);
  EXPECT_THAT(ticks_of("samples"), ElementsAre(0, 1, 2, 10));
  const auto is_the_gap = ElementsAre(FieldsAre("samples", at(3), at(9), 7, "slow_disk"));
  EXPECT_THAT(reader().info().gaps, is_the_gap);
  EXPECT_THAT(writer->status().gaps, is_the_gap);
}

TEST_F(RunFile, KeepsItsLockWhenTheWritersOwnProcessLooksAtIt) {
  const auto writer = create();
  const Descriptor probe(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  auto committing = connect();
  committing.script("BEGIN EXCLUSIVE");

  EXPECT_TRUE(is_being_written(file));
  EXPECT_TRUE(read_file_header(file));

  struct flock lock {
    .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = 1
  };
  ASSERT_EQ(fcntl(probe.get(), F_OFD_GETLK, &lock), 0);
  EXPECT_EQ(lock.l_type, F_WRLCK);
}

TEST_F(RunFile, MakesWayInAFolderOnlyIfItIsOursOldAndAtRest) {
  const RunFolder runs{folder.path()};
  const auto make = [&](const fs::path& path, int age) {
    file = path;
    auto writer = create({.facts = {{"dt", "1"}, {RunFolder::name_fact, path.filename()}}});
    fs::last_write_time(path, fs::file_time_type::clock::now() - age * 1h);
    return writer;
  };
  const auto dated = [&](const char* name) { return runs.file_for(name, epoch_origin); };
  const auto live = make(dated("live"), 9);
  make(folder.path() / "kept.orr", 8);
  folder.write(dated("notes"), "not a run file");
  fs::create_symlink("kept.orr", dated("link"));
  make(dated("old"), 2);
  make(dated("a/../new"), 1);

  runs.make_room(dated("own"), runs.budget - 2 * live.size());

  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder.path())) {
    names.push_back(entry.path().filename());
  }
  EXPECT_THAT(names, testing::UnorderedElementsAre(
                         "20000101T120000Z-live.orr", "kept.orr", "20000101T120000Z-notes.orr",
                         "20000101T120000Z-link.orr", "20000101T120000Z-a____new.orr"));
}

TEST(Budget, IsASizeWithAnyUsualUnit) {
  EXPECT_EQ(parse_budget("0"), 0);
  EXPECT_EQ(parse_budget("500MB"), 500'000'000);
  EXPECT_EQ(parse_budget("1.5 GiB"), 3ULL << 29U);
  EXPECT_EQ(parse_budget("2G"), 1ULL << 31U);
  for (const auto* text : {"", "lots", "-1GB", "10", "5kB", "1GBit", "9999999TB"}) {
    EXPECT_FALSE(parse_budget(text)) << text;
  }
}

}  // namespace
}  // namespace orrery
