// What every back end has to do, tried on the real ones.

#include <fstream>
#include <sstream>

#include <fmt/core.h>

#include "emulator/probe_run.hpp"
#include "orrery/sim/stream_tap.hpp"
#include "support/temporary_folder.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

class Conformance : public ProbeTest {};

TEST_P(Conformance, ABusyProcessorStopsWithinOneInstructionOfEachEvent) {
  ProbeRun run(board, task_churn);
  run.pulse_every(77'777ns);
  run.run_to(100ms);
  const auto status = run.emulator().status();
  EXPECT_GE(status.stops, 100ms / 77'777ns);
  EXPECT_GT(status.worst_overshoot, 0ns);
  EXPECT_LT(status.worst_overshoot, longest_instruction());
  EXPECT_LT(status.processor_time - SimTime(100ms), longest_instruction());
}

TEST_P(Conformance, TheProgramsOwnClockDoesNotDriftInAnHour) {
  ProbeRun run(board, task_stamp_pulses, {.slice = 1h});
  run.pulse_every(1s);
  run.run_to(3600s + 1ms);
  ASSERT_EQ(run.stores.size(), 3600);
  const auto first = run.stores.front();
  EXPECT_NEAR(first.value, 1'000'000, 50);
  EXPECT_LT(first.time, SimTime(1s + 50us));
  for (std::uint32_t second = 0; second < 3600; ++second) {
    ASSERT_EQ(run.stores[second].time, first.time + std::chrono::seconds(second));
    ASSERT_EQ(run.stores[second].value, first.value + second * 1'000'000);
  }
}

TEST_P(Conformance, SlicingAndSteppingChangeNothing) {
  const auto stores_with = [&](Duration slice, Duration step) {
    ProbeRun run(board, task_churn, {.slice = slice});
    run.pulse_every(333'333ns);
    for (auto time = step; time < 10ms; time += step) {
      run.run_to(time);
    }
    run.run_to(10ms);
    return run.stores;
  };
  const auto whole = stores_with(1s, 1s);
  ASSERT_GT(whole.size(), 20);
  EXPECT_EQ(stores_with(1999ns, 1s), whole);
  EXPECT_EQ(stores_with(1s, 17'001ns), whole);
}

TEST_P(Conformance, NoTickOfTheBoardsTimerIsLostAsleepOrBusyWithAnySlice) {
  for (const auto& [is_busy, ticks] : {std::pair(false, 2999U), {true, 99U}}) {
    for (const Duration slice : {50'000us, 1000us, 337us}) {
      ProbeRun run(board, task_count_ticks, {.slice = slice});
      run.post(1, is_busy ? 1 : 0);
      run.pulse_every(ticks * 1ms + 500us);
      run.run_to((ticks + 1) * 1ms);
      EXPECT_THAT(run.values(), ElementsAre(ticks));
    }
  }
}

TEST_P(Conformance, EachInterruptComesOnceAndUnderItsOwnNumber) {
  ProbeRun run(board, task_count_interrupts);
  std::vector<std::uint32_t> raised;
  for (int level = 1; level <= std::min(board.last_interrupt - 1, 30); ++level) {
    run.run_to(level * 1ms);
    EXPECT_TRUE(run.emulator().interrupt(level));
    raised.push_back(level);
  }
  run.run_to(40ms);
  EXPECT_TRUE(run.emulator().interrupt(2));
  EXPECT_TRUE(run.emulator().interrupt(5));
  run.run_to(50ms);
  raised.insert(raised.end(), {5, 2});
  EXPECT_EQ(run.values(), raised);
}

TEST_P(Conformance, AnInterruptThatComesWhileItIsMaskedWaitsToBeUnmasked) {
  ProbeRun run(board, task_count_interrupts);
  const int last_unmasked = std::min(board.last_interrupt - 1, 30);
  run.run_to(1us);
  EXPECT_TRUE(run.emulator().interrupt(last_unmasked));
  run.run_to(1ms);
  EXPECT_THAT(run.values(), ElementsAre(last_unmasked));
}

TEST_P(Conformance, AStartTimeOnlyShiftsTheRun) {
  ProbeRun early(board, task_churn);
  ProbeRun late(board, task_churn, {}, {.dt = 1s, .start_time = SimTime(1000h + 1ns)});
  early.run_to(5ms);
  late.run_to(1000h + 1ns + 5ms);
  ASSERT_FALSE(early.stores.empty());
  for (auto& store : early.stores) {
    store.time += 1000h + 1ns;
  }
  EXPECT_EQ(late.stores, early.stores);
}

TEST_P(Conformance, TheProcessorsSpeedIsASetting) {
  const auto reaction = [&] {
    ProbeRun run(board, task_stamp_pulses);
    run.pulse_every(1s);
    run.run_to(1500ms);
    EXPECT_NEAR(run.stores.at(0).value, 1'000'000, 50);
    return run.stores.at(0).time - SimTime(1s);
  };
  const auto standard = reaction();
  board.megahertz *= 2;
  board.instruction_shift -= 1;
  EXPECT_EQ(reaction() * 2, standard);
}

TEST_P(Conformance, AWindowServesAccessesOfEveryWidth) {
  ProbeRun run(board, task_use_registers);
  run.run_to(1ms);
  std::vector<std::pair<std::uint32_t, std::uint32_t>> seen;
  for (const auto& store : run.stores) {
    seen.emplace_back(store.offset, store.value);
  }
  const bool is_big = board.is_big_endian();
  EXPECT_THAT(seen,
              ElementsAre(Pair(4, 0x1122'3309), Pair(4, is_big ? 0x22 : 0x33),
                          Pair(4, is_big ? 0x3308 : 0x1122), Pair(12, 0x5A5A'5A5A),
                          Pair(12, 0x1234'1234), Pair(16, 0x1122'3308), Pair(20, 0x1122'330C)));
}

TEST_P(Conformance, AnAccessCanScheduleAnEventBeforeTheNext) {
  for (const Duration delay : {0ns, 1ns, 20'000ns}) {
    ProbeRun run(board, task_churn);
    std::vector<SimTime> times;
    const auto note = run.service([&] { times.push_back(run.now()); });
    run.on_store = [&] { EXPECT_TRUE(run.master.simulation().timeline.schedule(note, {}, delay)); };
    run.run_to(3ms);
    ASSERT_GT(times.size(), 3);
    for (std::size_t index = 0; index < times.size(); ++index) {
      EXPECT_EQ(times[index], run.stores.at(index).time + delay);
    }
    EXPECT_LE(run.emulator().status().worst_overshoot, longest_instruction());
  }
}

TEST_P(Conformance, AnAccessCanUseMemoryAndRaiseAnInterrupt) {
  ProbeRun run(board, task_stamp_pulses);
  run.on_store = [&] {
    std::array<std::byte, 4> bytes{};
    EXPECT_TRUE(run.emulator().write(run.mailbox + 4, in_order_of(board, 7)));
    EXPECT_TRUE(run.emulator().read(run.mailbox + 4, bytes));
    EXPECT_EQ(bytes, in_order_of(board, 7));
    if (run.stores.size() < 3) {
      run.emulator().interrupt(probe_level);
    }
  };
  run.pulse_every(10ms);
  run.run_to(11ms);
  EXPECT_EQ(run.stores.size(), 3);
}

TEST_P(Conformance, AProgramThatPollsAWindowEndsItsSliceEarly) {
  ProbeRun run(board, task_poll);
  or_throw(run.master.initialise());
  EXPECT_TRUE(run.master.steering().start());
  run.master.advance();
  EXPECT_EQ(run.emulator().status().accesses, 256);
}

TEST_P(Conformance, MemoryIsSharedInTheProcessorsByteOrder) {
  ProbeRun run(board, task_echo_memory);
  run.run_to(1ms);
  EXPECT_TRUE(run.emulator().write(run.mailbox + 4, in_order_of(board, 0x0102'03FF)));
  EXPECT_TRUE(run.emulator().interrupt(probe_level));
  run.run_to(2ms);
  std::array<std::byte, 4> answer{};
  EXPECT_TRUE(run.emulator().read(run.mailbox + 8, answer));
  EXPECT_EQ(answer, in_order_of(board, 0x0102'0400));
}

TEST_P(Conformance, ALongUnalignedBlockReachesTheEndOfMemory) {
  ProbeRun run(board, task_echo_memory);
  run.run_to(1ms);
  std::vector<std::byte> written(10'001);
  std::ranges::generate(written, [count = 0]() mutable { return std::byte(++count % 251); });
  const auto address = static_cast<std::uint32_t>(board.ram.end() - written.size());
  auto read = std::vector<std::byte>(written.size());
  EXPECT_TRUE(run.emulator().write(address, written));
  EXPECT_TRUE(run.emulator().read(address, read));
  EXPECT_EQ(read, written);

  EXPECT_THAT(run.emulator().read(address + 1, read).error(), HasSubstr("outside"));
  EXPECT_THAT(run.emulator().write(address + 1, written).error(), HasSubstr("outside"));
  EXPECT_THAT(run.emulator().read(0xFFFF'FFFF, read).error(), HasSubstr("outside"));
  EXPECT_THAT(run.emulator().read(probe_window, read).error(), HasSubstr("outside"));
  if (board.rom.size > 0) {
    EXPECT_THAT(run.emulator().write(board.rom.address, written).error(), HasSubstr("ROM"));
  }
  EXPECT_FALSE(run.emulator().interrupt(board.first_interrupt - 1));
  EXPECT_FALSE(run.emulator().interrupt(board.last_interrupt + 1));
  run.run_to(2ms);
}

TEST_P(Conformance, MemoryReadsTheSameWhileLoadingAsAfterIt) {
  ProbeRun run(board, task_exit);
  std::vector<std::byte> before(mailbox_offset + 8);
  auto after = before;
  const auto ram = static_cast<std::uint32_t>(board.ram.address);
  EXPECT_TRUE(run.emulator().read(ram, before));
  or_throw(run.master.initialise());
  EXPECT_TRUE(run.emulator().read(ram, after));
  EXPECT_EQ(before[mailbox_offset + (board.is_big_endian() ? 3 : 0)], std::byte(task_exit));
  EXPECT_TRUE(before == after);
}

TEST_P(Conformance, AWindowNeedsAPlaceOfItsOwn) {
  ProbeRun run(board, task_exit);
  const auto refusal_at = [&](std::uint64_t address, std::uint32_t size) {
    return run.emulator().serve(static_cast<std::uint32_t>(address), size, run).error().message;
  };
  EXPECT_THAT(refusal_at(board.ram.address, 4), HasSubstr("has the RAM"));
  EXPECT_THAT(refusal_at(probe_window + 0x1C, 8), HasSubstr("overlaps another"));
  EXPECT_THAT(refusal_at(0x3100'0002, 4), HasSubstr("aligned"));
  EXPECT_THAT(refusal_at(0x3100'0000, 0), HasSubstr("aligned"));
  for (std::uint32_t index = 1; index < 16; ++index) {
    EXPECT_TRUE(run.emulator().serve(0x3200'0400 + 0x100 * index, 0x100, run));
  }
  EXPECT_THAT(refusal_at(0x3100'0000, 4), HasSubstr("at most 16"));
  EXPECT_TRUE(run.master.initialise());
}

TEST_P(Conformance, TheConsoleGivesItsFileEveryByteAndSubscribersEveryLine) {
  const TemporaryFolder folder;
  const auto file = folder.path() / "uart.txt";
  ProbeRun run(board, task_print, {.slice = 10us}, {.dt = 1s, .stop_time = SimTime(5ms)}, {file});
  auto& simulation = run.master.simulation();
  StreamTap tap({{or_throw(find_stream(simulation, "console"))}}, simulation.notices);
  EXPECT_TRUE(tap.attach());
  or_throw(run.master.run());

  const std::string odd("\xFF\0", 2);
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  EXPECT_EQ(text.str(), "one\r\n\n" + std::string(300, 'x') + '\n' + odd + "\nunfinished");
  std::vector<std::string> lines;
  SimTime last;
  while (const auto line = tap.next()) {
    lines.emplace_back(line->record.bytes);
    EXPECT_GT(line->record.time, std::exchange(last, line->record.time));
  }
  EXPECT_THAT(lines, ElementsAre("one", "", std::string(255, 'x'), std::string(45, 'x'), odd,
                                 "unfinished"));
}

TEST_P(Conformance, ATrapFailsTheRunWithItsTypeAndPlace) {
  ProbeRun run(board, task_go_astray);
  auto& simulation = run.master.simulation();
  StreamTap tap({{or_throw(find_stream(simulation, "console"))}}, simulation.notices);
  EXPECT_TRUE(tap.attach());
  const auto reason = run.master.run(SimTime(1s)).error().message;
  constexpr std::array causes{"trap 0x02 (illegal instruction)", "a fault (undefined instruction)",
                              "exception 2 (illegal instruction)"};
  EXPECT_THAT(reason, HasSubstr(fmt::format("{} at pc {:#010x}",
                                            causes.at(static_cast<std::size_t>(board.architecture)),
                                            run.mailbox + 16)));
  EXPECT_THAT(reason, testing::StartsWith("at 0.000"));
  EXPECT_EQ(tap.next()->record.bytes, "last words");
  std::array<std::byte, 4> bytes{};
  EXPECT_THAT(run.emulator().read(run.mailbox, bytes).error(), HasSubstr("no longer running"));
}

TEST_P(Conformance, AProgramThatReturnsZeroCompletesTheRunAtOneTimeHoweverItIsSliced) {
  const auto end_with = [&](Duration slice) {
    ProbeRun run(board, task_exit, {.slice = slice});
    EXPECT_TRUE(run.master.run(SimTime(1s)));
    EXPECT_EQ(run.master.state(), RunState::completed);
    return run.master.progress().time;
  };
  const auto end = end_with(1s);
  EXPECT_LT(end, SimTime(1ms));
  for (const auto slice : {7ns, 32ns, 100ns, end.time_since_epoch() - 1ns}) {
    EXPECT_EQ(end_with(slice), end);
  }
}

class Sparc : public ProbeTest {};

TEST_P(Sparc, AProgramCannotReachBeyondItsBoard) {
  ProbeRun run(board, task_stretch_sis);
  run.run_to(1s);
  ASSERT_EQ(run.stores.size(), 1);
  if (board.type == BoardType::erc32) {
    EXPECT_EQ(run.stores[0].value, 0x00FF'FFFC);
  }
}

INSTANTIATE_TEST_SUITE_P(Boards, Sparc, testing::Values(BoardType::leon3, BoardType::erc32),
                         board_test_name);
INSTANTIATE_TEST_SUITE_P(Boards, Conformance,
                         testing::Values(BoardType::leon3, BoardType::erc32, BoardType::cortex_m3,
                                         BoardType::riscv32),
                         board_test_name);

}  // namespace
}  // namespace orrery
