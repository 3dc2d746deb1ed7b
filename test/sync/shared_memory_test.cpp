#include <filesystem>
#include <fstream>

#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "orrery/sync/segment.hpp"
#include "orrery/sync/shared_memory_sync_protocol.hpp"
#include "realtime/privileges.hpp"
#include "sync/forked.hpp"
#include "sync/sync_fixture.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

fs::path file_of(const Session& session) {
  return "/dev/shm/orrery-" + session.name;
}

/// Whether a child process can do it, which leaves this one as it was.
bool is_allowed(bool (*attempt)()) {
  const pid_t child = fork();
  if (child == 0) {
    _exit(attempt() ? 0 : 1);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

bool keep_to_one_cpu() {
  cpu_set_t cpus{};
  CPU_SET(sched_getcpu(), &cpus);
  return sched_setaffinity(0, sizeof cpus, &cpus) == 0;
}

/// The priority has to be inherited, which FifoPriority forbids. The kernel kills whichever of the
/// processes has had two seconds of processor time, so a defect cannot keep the CPU.
bool become_fifo() {
  const sched_param lowest{.sched_priority = 1};
  const rlimit seconds{.rlim_cur = 2, .rlim_max = 2};
  return setrlimit(RLIMIT_CPU, &seconds) == 0 && sched_setscheduler(0, SCHED_FIFO, &lowest) == 0;
}

/// Only the calling process sees it.
bool mount_tiny_shm() {
  return unshare(CLONE_NEWNS) == 0 &&
         mount("none", "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
         mount("tmpfs", "/dev/shm", "tmpfs", 0, "size=64k") == 0;
}

class SharedMemoryTest : public testing::Test {
 protected:
  ~SharedMemoryTest() override { fs::remove(file); }

  void expect_a_round_trip(SyncParticipant& member) {
    master->publish_tick(first, {3}, bytes("ping"));
    ASSERT_EQ(told(member.wait_for_tick(patience)), "3: ping");
    member.publish_ready(bytes("pong"));
    EXPECT_EQ(told(master->wait_for_ready(first, patience)), "3: pong");
  }

  void expect_a_crowd_to_keep_up() {
    const auto participants = crowd(8);
    std::vector<Forked> workers;
    workers.reserve(participants.size());
    for (const auto& participant : participants) {
      workers.emplace_back([&] { echo(*join(side, participant)); });
    }
    open(*master, participants);
    expect_echoes(*master, participants.size(), 200);
  }

  const Session session = unique_session();
  const fs::path file = file_of(session);
  std::optional<SharedMemorySyncProtocol> master{session};
  SharedMemorySyncProtocol side{session};
};

TEST_F(SharedMemoryTest, TheSegmentIsTheOwnersAloneAndEndsWithTheMaster) {
  EXPECT_FALSE(fs::exists(file));
  const auto mask = umask(0277);
  open(*master, {aocs});
  umask(mask);
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  master.reset();
  EXPECT_FALSE(fs::exists(file));
}

TEST_F(SharedMemoryTest, ReplacesADamagedSegment) {
  for (const auto& damage : {std::string(), std::string("ORRERYSM"), std::string(1 << 20, 'x')}) {
    master.emplace(session);
    std::ofstream(file) << damage;
    EXPECT_EQ(or_throw(side.join(aocs, Duration::zero())), nullptr);
    open(*master, {aocs});
    expect_a_round_trip(*join(side, aocs));
  }
}

TEST_F(SharedMemoryTest, RefusesAnotherUsersSegment) {
  std::ofstream(file) << "theirs";
  if (chown(file.c_str(), geteuid() + 1, getegid()) != 0) {
    GTEST_SKIP() << "only root can give a file away";
  }
  EXPECT_THAT(error_of(master->open(std::vector{aocs})), HasSubstr("not this user's"));
  EXPECT_THAT(error_of(side.join(aocs, a_moment)), HasSubstr("not this user's"));
  EXPECT_EQ(fs::file_size(file), 6);
}

TEST_F(SharedMemoryTest, TheRunGoesOnWhenItsSegmentIsUnlinkedAndSparesTheNextOfThatName) {
  open(*master, {aocs});
  const auto member = join(side, aocs);
  ASSERT_TRUE(fs::remove(file));
  SharedMemorySyncProtocol next(session);
  open(next, {aocs});
  EXPECT_EQ(told(member->wait_for_tick(a_moment)), "pending");
  expect_a_round_trip(*member);
  master.reset();
  EXPECT_TRUE(fs::exists(file));
}

TEST_F(SharedMemoryTest, OnlyAMadeUpNameGoesOnceAllHaveJoined) {
  open(*master, {aocs});
  master->seal();
  EXPECT_TRUE(fs::exists(file));
  master.emplace(Session{.name = session.name, .is_made_up = true});
  open(*master, {aocs});
  const auto member = join(side, aocs);
  master->seal();
  EXPECT_FALSE(fs::exists(file));
  expect_a_round_trip(*member);
}

TEST_F(SharedMemoryTest, OpeningSweepsUpAfterDeadMastersAndNothingElse) {
  const auto dead = unique_session();
  in_child([&] {
    SharedMemorySyncProtocol never_ended(dead);
    open(never_ended, {aocs});
    _exit(0);
  });
  const auto live = unique_session();
  SharedMemorySyncProtocol live_master(live);
  const auto notes = file_of(unique_session());
  std::ofstream(notes) << "not a segment at all";
  open(live_master, {aocs});
  open(*master, {aocs});
  EXPECT_FALSE(fs::exists(file_of(dead)));
  EXPECT_TRUE(fs::exists(file_of(live)));
  EXPECT_TRUE(fs::remove(notes));
}

TEST_F(SharedMemoryTest, NamesBothVersionsWhenTheyDiffer) {
  open(*master, {aocs});
  or_throw(shm::Segment::attach(session.name))->header().label.version = 99;
  EXPECT_THAT(error_of(side.join(aocs, patience)),
              HasSubstr("version 99 of the sync protocol, and this program version 2"));
}

TEST_F(SharedMemoryTest, AFullFolderIsAnErrorAtOpen) {
  if (!is_allowed(mount_tiny_shm)) {
    GTEST_SKIP() << "mounting is not allowed here";
  }
  in_child([&] {
    ASSERT_TRUE(mount_tiny_shm());
    EXPECT_THAT(error_of(master->open(std::vector{aocs})), HasSubstr("No space left"));
    EXPECT_FALSE(fs::exists(file));
  });
}

TEST_F(SharedMemoryTest, MoreParticipantsThanCoresMakeProgress) {
  expect_a_crowd_to_keep_up();
}

TEST_F(SharedMemoryTest, EvenAtOneRealTimePriorityOnOneCore) {
  if (!is_allowed(become_fifo)) {
    GTEST_SKIP() << "SCHED_FIFO is not allowed here";
  }
  in_child([&] {
    ASSERT_TRUE(keep_to_one_cpu() && become_fifo());
    expect_a_crowd_to_keep_up();
    master.reset();
  });
}

}  // namespace
}  // namespace orrery
