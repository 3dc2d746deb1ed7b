#pragma once

#include "orrery/pus/messages.hpp"

namespace orrery::obc {

/// An event's id in service 5 is one more than its place here.
enum class Event : std::uint8_t {
  mode_changed,
  mode_refused,
  wheel_silent,
  wheel_recovered,
  watchdog_expired,
  restarted,
};

struct EventKind {
  std::string_view name;
  pus::MessageType report;
  std::string_view detail;  ///< What the number in its report is, if anything.
};

inline constexpr std::array<EventKind, 6> event_kinds{{
    {"mode_changed", pus::MessageType::informative_event, "mode"},
    {"mode_refused", pus::MessageType::low_severity_event, "mode"},
    {"wheel_silent", pus::MessageType::high_severity_event, "terminal"},
    {"wheel_recovered", pus::MessageType::informative_event, "terminal"},
    {"watchdog_expired", pus::MessageType::high_severity_event, ""},
    {"restarted", pus::MessageType::medium_severity_event, ""},
}};

}  // namespace orrery::obc
