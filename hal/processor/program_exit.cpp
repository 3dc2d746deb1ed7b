#include "orrery/emulator/program_exit.hpp"

#include <array>
#include <cstdint>

#include <fmt/core.h>

#include "orrery/emulator/protocol.h"
#include "orrery/emulator/trap.hpp"

namespace orrery {
namespace {

constexpr std::uint32_t exit_call = 1;
constexpr std::uint32_t source_exit = 5;

/// Internal_errors_Source, in RTEMS's rtems/score/interr.h.
constexpr std::array<std::string_view, 11> fatal_sources{"INTERNAL_ERROR_CORE",
                                                         "INTERNAL_ERROR_RTEMS_API",
                                                         "INTERNAL_ERROR_POSIX_API",
                                                         "RTEMS_FATAL_SOURCE_BDBUF",
                                                         "RTEMS_FATAL_SOURCE_APPLICATION",
                                                         "RTEMS_FATAL_SOURCE_EXIT",
                                                         "RTEMS_FATAL_SOURCE_BSP",
                                                         "RTEMS_FATAL_SOURCE_ASSERT",
                                                         "RTEMS_FATAL_SOURCE_STACK_CHECKER",
                                                         "RTEMS_FATAL_SOURCE_EXCEPTION",
                                                         "RTEMS_FATAL_SOURCE_SMP"};

}  // namespace

bool ProgramExit::is_exit(const FatalTrap& trap) {
  return began_with_ta_0(trap) && trap.g1 == exit_call;
}

// A test of RTEMS exits with 0 even when rtems_test_assert() fails. Only its last line tells.
void ProgramExit::read(std::string_view line) noexcept {
  if (line.find("*** BEGIN OF TEST ") != std::string_view::npos) {
    is_in_test_ = true;
  } else if (line.find("*** END OF TEST ") != std::string_view::npos) {
    is_in_test_ = false;
  }
}

std::optional<std::string> ProgramExit::failure(const FatalTrap& trap) const {
  const auto source = trap.g2;
  const auto code = trap.g3;
  if (source != source_exit) {
    return fmt::format(
        "ended with a fatal error: source {}{} in %g2, code {} ({:#x}) in %g3", source,
        source < fatal_sources.size() ? fmt::format(" ({})", fatal_sources.at(source)) : "", code,
        code);
  }
  if (code != 0) {
    return fmt::format("exited with status {}", static_cast<std::int32_t>(code));
  }
  if (is_in_test_) {
    return "exited without printing \"*** END OF TEST\", so its RTEMS test has failed; see its "
           "console";
  }
  return std::nullopt;
}

}  // namespace orrery
