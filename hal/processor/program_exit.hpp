#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "orrery/emulator/board.hpp"

struct FatalTrap;

namespace orrery {

/// A SPARC's trap table gives up in the entry itself, and then the first trap is the one to look
/// into.
bool is_in_table_entry(const FatalTrap& trap);

/// Completes "the processor ...".
std::string describe_trap(const FatalTrap& trap, Architecture architecture);

/// Tells how a flight program has ended, by the conventions of RTEMS.
class ProgramExit {
 public:
  /// Whether it is the SPARC's system call that ends a program: `ta 0`, with 1 in %g1.
  [[nodiscard]] static bool is_exit(const FatalTrap& trap);

  /// Whether that call has another source than exit().
  [[nodiscard]] static bool is_fatal_error(const FatalTrap& trap);

  /// Is shown each line of the console.
  void read(std::string_view line) noexcept;

  /// For an exit: nothing if it is a success, or what completes "the flight program ...".
  [[nodiscard]] std::optional<std::string> failure(const FatalTrap& trap) const;
  [[nodiscard]] std::optional<std::string> failure(std::uint32_t status) const;

 private:
  bool is_in_test_ = false;
};

}  // namespace orrery
