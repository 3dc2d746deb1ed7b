// What the Cortex-M3 and the RISC-V have beyond the SPARCs, tried on the real back ends.

#include <fstream>
#include <sstream>

#include "emulator/probe_run.hpp"
#include "support/temporary_folder.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

class Semihosted : public ProbeTest {};
class CortexM3 : public ProbeTest {};
class RiscV : public ProbeTest {};

TEST_P(Semihosted, EachTickSwitchesBetweenTwoTasksThatNeverYield) {
  const auto stores_with = [&](Duration slice) {
    ProbeRun run(board, task_switch_tasks, {.slice = slice});
    run.run_to(50ms);
    return run.stores;
  };
  const auto stores = stores_with(1s);
  ASSERT_EQ(stores.size(), 50);
  for (std::uint32_t tick = 0; tick < stores.size(); ++tick) {
    EXPECT_EQ(stores[tick].value, 1 + tick % 2);
    EXPECT_GT(stores[tick].time, SimTime(tick * 1ms));
    EXPECT_LT(stores[tick].time, SimTime(tick * 1ms + 400us));
  }
  EXPECT_EQ(stores_with(33'333ns), stores);
}

TEST_P(Semihosted, ItPrintsAndTellsSimulationTimeButReachesNoFileOrShell) {
  const TemporaryFolder folder;
  const auto file = folder.path() / "console.txt";
  ProbeRun run(board, task_semihost, {}, {.dt = 1s, .stop_time = SimTime(3s)}, {file});
  run.pulse_every(2500ms);
  or_throw(run.master.run());
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  EXPECT_EQ(text.str(), "abc\ndef\n");
  constexpr std::uint32_t magic = 0x4246'4853;  // "SHFB"
  constexpr std::uint32_t refused = UINT32_MAX;
  constexpr std::uint32_t year_2000 = 946'684'800;
  EXPECT_THAT(run.values(),
              ElementsAre(0, 5, 3, magic, 1, refused, refused, refused, 250, year_2000 + 2));
}

TEST_P(Semihosted, OnlyAnApplicationsExitWithStatus0IsASuccess) {
  const auto failure_of = [&](std::uint32_t call, std::uint32_t reason, std::uint32_t status) {
    ProbeRun run(board, task_exit_as_told);
    run.post(1, call);
    run.post(2, reason);
    run.post(3, status);
    auto failure = run.failure();
    EXPECT_EQ(run.master.state() == RunState::completed, failure.empty());
    return failure;
  };
  EXPECT_EQ(failure_of(0x18, 0x20026, 0), "");
  EXPECT_THAT(failure_of(0x18, 0x20023, 0), HasSubstr("exited with status 1; backtrace: "));
  EXPECT_THAT(failure_of(0x20, 0x20026, 42), HasSubstr("exited with status 42; backtrace: "));
  EXPECT_THAT(failure_of(0x20, 0x20023, 0), HasSubstr("exited with status 1; backtrace: "));
}

TEST_P(Semihosted, AnAccessToNothingIsACrashWithItsAddressAtOneTimeHoweverItIsSliced) {
  const auto failure_with = [&](Duration slice) {
    return ProbeRun(board, task_store_to_nothing, {.slice = slice}).failure();
  };
  const auto failure = failure_with(1s);
  EXPECT_THAT(failure, HasSubstr(board.type == BoardType::cortex_m3
                                     ? "(data bus error, address 0x60000000) at pc 0x0000"
                                     : "(store access fault, address 0x0f000000) at pc 0x8000"));
  EXPECT_THAT(failure, HasSubstr("which has no handler at 0x00000000"));
  EXPECT_EQ(failure_with(31ns), failure);
}

TEST_P(Semihosted, AProgramThatAsksForAResetBootsAgainAndFindsItsOtherRamAsItWas) {
  const auto stores_with = [&](Duration slice) {
    ProbeRun run(board, task_reset, {.slice = slice});
    run.pulse_every(2ms);
    run.run_to(5ms);
    EXPECT_THAT(run.values(), ElementsAre(0x701, 0x702, 0x703));
    return run.stores;
  };
  EXPECT_EQ(stores_with(999ns), stores_with(1s));
}

TEST_P(Semihosted, AProgramThatDoesNothingButResetFailsTheRun) {
  ProbeRun run(board, task_reset);
  run.post(2, 1);
  EXPECT_THAT(run.failure(), HasSubstr("does nothing but reset"));
}

TEST_P(CortexM3, AWatchdogThatIsNotServedResetsTheBoard) {
  ProbeRun run(board, task_starve_watchdog);
  run.run_to(7ms);
  ASSERT_THAT(run.values(), ElementsAre(1, 2, 3));
  EXPECT_GT(run.stores[1].time - run.stores[0].time, 2ms);
  EXPECT_LT(run.stores[1].time - run.stores[0].time, 2500us);
}

TEST_P(CortexM3, AFaultInAFaultsHandlerIsALockUpThatNamesBoth) {
  EXPECT_THAT(ProbeRun(board, task_fault_twice).failure(),
              ContainsRegex("locked up: a fault \\(data bus error, address 0x60000000\\) at pc "
                            "0x0000...., and another in its handler, at pc 0x0000...."));
}

TEST_P(RiscV, ItsClocksAndItsDeviceTreeAreTheSameInEachRun) {
  const auto tree_of_a_run = [&] {
    ProbeRun run(board, task_read_clocks);
    run.run_to(1ms);
    const auto values = run.values();
    EXPECT_LT(abs(run.stores[0].time - SimTime(Duration(values.at(0)))), 200ns);
    const Duration date(std::int64_t{values.at(2)} << 32U | values.at(1));
    EXPECT_LT(abs(date - 946'684'800s - run.stores[1].time.time_since_epoch()), 200ns);
    std::string tree(8192, '\0');
    EXPECT_TRUE(
        run.emulator().read(board.device_tree().address, std::as_writable_bytes(std::span(tree))));
    return tree;
  };
  const auto tree = tree_of_a_run();
  EXPECT_THAT(tree, HasSubstr("rng-seed"));
  EXPECT_TRUE(tree_of_a_run() == tree);
}

TEST_P(RiscV, TheTestDevicePassesOrFailsTheRun) {
  const auto failure_of = [&](std::uint32_t command) {
    ProbeRun run(board, task_use_test_device);
    run.post(1, command);
    auto failure = run.failure();
    EXPECT_EQ(run.master.state() == RunState::completed, failure.empty());
    return failure;
  };
  EXPECT_EQ(failure_of(0x5555), "");
  EXPECT_THAT(failure_of(0x7'3333), HasSubstr("exited with status 7; backtrace: "));
  EXPECT_THAT(failure_of(0x3333), HasSubstr("exited with status 1; backtrace: "));
}

INSTANTIATE_TEST_SUITE_P(Boards, Semihosted,
                         testing::Values(BoardType::cortex_m3, BoardType::riscv32),
                         board_test_name);
INSTANTIATE_TEST_SUITE_P(Boards, CortexM3, testing::Values(BoardType::cortex_m3), board_test_name);
INSTANTIATE_TEST_SUITE_P(Boards, RiscV, testing::Values(BoardType::riscv32), board_test_name);

}  // namespace
}  // namespace orrery
