#include "orrery/system/spool.hpp"

#include <array>
#include <sstream>

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "support/temporary_folder.hpp"

namespace orrery {
namespace {

constexpr Duration ample = std::chrono::seconds(30);

TEST(Spool, KeepsBytesInOrderThroughManyWraps) {
  TemporaryFolder folder;
  const auto path = folder.write("out", "");
  Spool spool([=] { return Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC)); }, 257);
  std::string expected;
  for (int number = 0; number < 1000; ++number) {
    const auto line = std::to_string(number) + "\n";
    ASSERT_TRUE(spool.await_room(line.size(), ample));
    ASSERT_TRUE(spool.write(line));
    expected += line;
  }
  ASSERT_TRUE(spool.close(ample));
  EXPECT_FALSE(spool.write("late"));
  std::ostringstream content;
  content << std::ifstream(path).rdbuf();
  EXPECT_EQ(content.str(), expected);
}

TEST(Spool, ShowsAFullDiskToTheWriter) {
  Spool spool([=] { return Descriptor(open("/dev/full", O_WRONLY | O_CLOEXEC)); }, 8);
  ASSERT_TRUE(spool.write("12345678"));
  ASSERT_TRUE(spool.await_room(8, ample));
  EXPECT_EQ(spool.error(), ENOSPC);
  EXPECT_FALSE(spool.write(""));
  EXPECT_EQ(spool.close(ample).error().message, "No space left on device");
}

TEST(Spool, RefusesWhatDoesNotFitAndGivesUpOnAFileThatHangs) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
  const Descriptor never_read(ends[0]);
  const std::string more_than_a_pipe_holds(std::size_t{2} << 20U, 'x');
  Spool spool([=] { return Descriptor{ends[1]}; }, more_than_a_pipe_holds.size() + 3);
  ASSERT_TRUE(spool.write(more_than_a_pipe_holds));
  EXPECT_FALSE(spool.write("four"));
  EXPECT_EQ(spool.room(), 3);
  EXPECT_THAT(spool.close(std::chrono::milliseconds(1)).error().message,
              testing::HasSubstr("did not take the last bytes"));
}

}  // namespace
}  // namespace orrery
