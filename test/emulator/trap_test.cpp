#include <gtest/gtest.h>

#include "orrery/emulator/program_exit.hpp"
#include "orrery/emulator/protocol.h"

namespace orrery {
namespace {

TEST(Trap, AnEmptyEntryOfTheTableIsNotBlamedForTheTrapThatLedThere) {
  EXPECT_EQ(describe_trap({.type = 2, .pc = 0x70, .tbr = 0x70, .saved_pc = 0x0200'0028},
                          Architecture::sparc),
            "entered error mode: trap 0x07 (memory address not aligned) at pc 0x02000028, which "
            "has no handler at 0x00000070");
}

TEST(Trap, AProgramWithoutATableIsToldHowToExit) {
  EXPECT_EQ(describe_trap({.type = 2, .pc = 0x800, .tbr = 0x800, .saved_pc = 0x0200'0028},
                          Architecture::sparc),
            "entered error mode: trap 0x80 (ta 0) at pc 0x02000028, which has no handler at "
            "0x00000800; to exit, a program gives ta 0 with %g1 = 1, %g2 = 5 and its status in "
            "%g3");
}

TEST(Trap, ATableThatGivesUpOnAnotherTrapIsNoExitWhateverTheRegistersHold) {
  FatalTrap trap{.type = 0x80, .pc = 0x4000'0070, .tbr = 0x4000'0070, .g1 = 1, .g2 = 5};
  EXPECT_FALSE(ProgramExit::is_exit(trap));
  trap.pc = 0x4000'2000;  // As when a handler of that trap calls exit().
  EXPECT_TRUE(ProgramExit::is_exit(trap));
}

}  // namespace
}  // namespace orrery
