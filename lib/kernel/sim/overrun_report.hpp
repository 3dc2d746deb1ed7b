#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "orrery/core/notices.hpp"

namespace orrery {

/// Why one frame ended late, as far as the evidence goes.
struct OverrunReport {
  enum class Cause : std::uint64_t {
    slow,          ///< The suspect took most of a frame.
    blocked,       ///< Likewise, and the thread slept or waited meanwhile.
    page_faults,   ///< Likewise, with enough page faults to matter.
    overload,      ///< Nothing did by itself.
    late_wake_up,  ///< The host ended the thread's sleep late.
    preempted,     ///< The host ran something else in its place.
    stolen,        ///< It lost the processor without a context switch.
    unknown,
  };

  std::int64_t tick = 0;  ///< Whose frame it was.
  SimTime time{};         ///< Of the instant that ended late.
  Duration excess{};
  Cause cause = Cause::unknown;
  std::int64_t origin = 0;  ///< The tick in which the cause lay: an earlier one, in a backlog.

  /// The longest thing measured, or the first and last of a group of models. It is empty for the
  /// time before an instant began. Names last as long as the run.
  std::string_view suspect{};
  std::string_view last_of_group{};
  Duration cost{};
  Duration usual{};        ///< Zero if not known.
  Duration absence{};      ///< The thread was off the processor for at least this long.
  std::int64_t count = 0;  ///< Of the page faults or the context switches that are the cause.

  /// What the warning is filed under: the suspect, or a word in parentheses.
  [[nodiscard]] std::string_view subject() const noexcept;
  [[nodiscard]] std::string_view cause_name() const noexcept;
  [[nodiscard]] std::string sentence() const;

  void warn(Notices& notices) const noexcept;
};

}  // namespace orrery
