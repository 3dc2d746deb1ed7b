#include "orrery/sim/overrun_report.hpp"

#include <array>

#include <fmt/core.h>

#include "orrery/core/handle.hpp"

namespace orrery {
namespace {

using Cause = OverrunReport::Cause;

// Warnings are told apart by the address of their subject.
constexpr std::string_view host_subject = "(host)";
constexpr std::string_view overload_subject = "(overload)";
constexpr std::string_view group_subject = "(several models)";
constexpr std::string_view unknown_subject = "(unknown)";

std::string suspect_of(const OverrunReport& report) {
  if (!report.last_of_group.empty()) {
    return fmt::format("the models from {} to {}", report.suspect, report.last_of_group);
  }
  return std::string(report.suspect.empty() ? "the delay before it began" : report.suspect);
}

std::string how_long_it_took(const OverrunReport& report) {
  return fmt::format("{} took {}{}{}", suspect_of(report), format_rounded(report.cost),
                     report.last_of_group.empty() ? "" : " together",
                     report.usual.count() > 0 ? ", usually " + format_rounded(report.usual) : "");
}

std::string cause_in_words(const OverrunReport& report) {
  const auto absence = format_rounded(report.absence);
  const auto times = report.count == 1 ? "once" : fmt::format("{} times", report.count);
  const auto when =
      report.suspect.empty() ? "before the work began" : "during " + suspect_of(report);
  switch (report.cause) {
    case Cause::slow:
      return how_long_it_took(report);
    case Cause::blocked:
      return fmt::format("{}; the scheduler blocked {}, and was off the processor for at least {}",
                         how_long_it_took(report), times, absence);
    case Cause::page_faults:
      return fmt::format("{}; the scheduler had {} page fault{}", how_long_it_took(report),
                         report.count, report.count == 1 ? "" : "s");
    case Cause::overload:
      return fmt::format("there is too much work for a frame; the longest part, {}, took {}",
                         suspect_of(report), format_rounded(report.cost));
    case Cause::late_wake_up:
      return fmt::format("the host woke the scheduler {} late; see orrery doctor",
                         format_rounded(report.cost));
    case Cause::preempted:
      return fmt::format(
          "the host preempted the scheduler {}, for at least {}, {}; see orrery doctor", times,
          absence, when);
    case Cause::stolen:
      return fmt::format(
          "the scheduler lost the processor for at least {} {}, with no context switch "
          "(a hypervisor, or interrupts); see orrery doctor",
          absence, when);
    case Cause::unknown:
      break;
  }
  return fmt::format("the cause is unknown; it began {} late, but not for a late wake-up",
                     format_rounded(report.cost));
}

std::string explain_overrun(std::string_view /*subject*/, const Evidence& evidence) {
  const auto [tick, excess, cause, origin, count] = evidence.integers;
  const auto duration = [&](std::size_t index) {
    return Duration(static_cast<std::int64_t>(evidence.numbers.at(index)));
  };
  return OverrunReport{.tick = tick,
                       .excess = Duration(excess),
                       .cause = static_cast<Cause>(cause),
                       .origin = origin,
                       .suspect = evidence.words[0],
                       .last_of_group = evidence.words[1],
                       .cost = duration(0),
                       .usual = duration(1),
                       .absence = duration(2),
                       .count = count}
      .sentence();
}

constexpr WarningKind overrun_warning{"overrun", explain_overrun};

}  // namespace

std::string_view OverrunReport::subject() const noexcept {
  switch (cause) {
    case Cause::slow:
    case Cause::blocked:
    case Cause::page_faults:
      return last_of_group.empty() ? suspect : group_subject;
    case Cause::overload:
      return overload_subject;
    case Cause::late_wake_up:
    case Cause::preempted:
    case Cause::stolen:
      return host_subject;
    case Cause::unknown:
      break;
  }
  return unknown_subject;
}

std::string_view OverrunReport::cause_name() const noexcept {
  constexpr std::array<std::string_view, 8> names{"slow",     "blocked",      "page_faults",
                                                  "overload", "late_wake_up", "preempted",
                                                  "stolen",   "unknown"};
  return names[index_of(cause)];
}

std::string OverrunReport::sentence() const {
  return fmt::format("tick {} was {} late{}: {}", tick, format_rounded(excess),
                     origin == tick ? "" : fmt::format(", catching up after tick {}", origin),
                     cause_in_words(*this));
}

void OverrunReport::warn(Notices& notices) const noexcept {
  const auto real = [](Duration duration) { return static_cast<double>(duration.count()); };
  notices.warn(
      overrun_warning, subject(),
      {.numbers = {real(cost), real(usual), real(absence)},
       .words = {suspect, last_of_group},
       .integers = {tick, excess.count(), static_cast<std::int64_t>(cause), origin, count}});
}

}  // namespace orrery
