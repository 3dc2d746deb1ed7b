#include "orrery/bus/bus_faults.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "orrery/core/text.hpp"

namespace orrery::mil1553 {
namespace {

using namespace std::chrono_literals;

enum class FaultKind : std::uint16_t {
  no_response,
  late_response,
  bad_parity,
  wrong_word_count,
  busy,
  bus_error,
};

constexpr std::array<std::string_view, 6> fault_kind_names{
    "no_response", "late_response", "bad_parity", "wrong_word_count", "busy", "bus_error"};

/// The digits of `.rtN`, or nothing.
std::string_view address_in(std::string_view suffix) {
  const bool is_address = suffix.starts_with(".rt") && suffix.size() <= 5 &&
                          suffix.find_first_not_of("0123456789", 3) == std::string_view::npos;
  return is_address ? suffix.substr(3) : "";
}

Result<TerminalSet> faulted_terminals(std::string_view target, const BusPlan& plan,
                                      TerminalSet real) {
  const auto digits = address_in(target.substr(plan.id.size()));
  if (digits.empty()) {
    const auto simulated = plan.terminals & ~real;
    return simulated != 0 ? Result<TerminalSet>(simulated)
                          : failure(plan.id + " has no simulated terminal to give a fault");
  }
  const auto address = static_cast<unsigned>(*parse_integer(digits));
  if (const auto checked = check_address("", address, plan.terminals, false); !checked) {
    return failure(checked.error().message);
  }
  if (holds(real, address)) {
    return failure(fmt::format(
        "{} is real on this bench, and only a simulated terminal can be given a fault", target));
  }
  return 1U << address;
}

Result<std::uint16_t> faulted_lines(const std::optional<std::string>& line) {
  if (!line || line == "both") {
    return 0b11;
  }
  if (line == "A" || line == "B") {
    return line == "A" ? 0b01 : 0b10;
  }
  return failure("the line is A, B or both, not " + quoted(*line));
}

Result<double> fault_value(FaultKind kind, const std::optional<std::string>& text,
                           const Timing& timing) {
  if (kind == FaultKind::late_response) {
    const auto response = text ? parse_duration(*text) : timing.timeout + 6us;
    if (!response || *response < 4us || *response > 1s) {
      return failure("the value of late_response is a response time from 4us to 1s, not " +
                     quoted(text.value_or("")));
    }
    return static_cast<double>(response->count());
  }
  if (kind == FaultKind::wrong_word_count) {
    const auto extra = text ? parse_integer(*text) : 1;
    if (!extra || *extra < -32 || *extra > 4 || *extra == 0) {
      return failure(
          "the value of wrong_word_count is how many words too many, from -32 to 4 but "
          "not 0, not " +
          quoted(text.value_or("")));
    }
    return static_cast<double>(*extra);
  }
  if (text) {
    return failure("only late_response and wrong_word_count take a value");
  }
  return 0;
}

void add_effect(const FaultEffect& effect, TerminalFault& fault) {
  switch (static_cast<FaultKind>(effect.kind)) {
    case FaultKind::no_response:
      fault.is_silent = true;
      break;
    case FaultKind::late_response:
      fault.response = Duration(static_cast<Duration::rep>(effect.value));
      break;
    case FaultKind::bad_parity:
      fault.has_bad_parity = true;
      break;
    case FaultKind::wrong_word_count:
      fault.extra_words = static_cast<std::int8_t>(effect.value);
      break;
    case FaultKind::busy:
      fault.is_busy = true;
      break;
    case FaultKind::bus_error:
      fault.is_garbled = true;
      break;
  }
}

}  // namespace

bool is_fault_target(std::string_view bus_id, std::string_view target) {
  if (!target.starts_with(bus_id)) {
    return false;
  }
  const auto suffix = target.substr(bus_id.size());
  return suffix.empty() || suffix == ".all" || !address_in(suffix).empty();
}

std::vector<std::string> fault_targets(const BusPlan& plan) {
  std::vector<std::string> targets{plan.id};
  for_each_address(plan.terminals, [&](unsigned address) {
    targets.push_back(fmt::format("{}.rt{}", plan.id, address));
  });
  return targets;
}

Result<FaultEffect> resolve_fault(const FaultRequest& request, const BusPlan& plan,
                                  TerminalSet real_terminals) {
  const auto* const name = std::ranges::find(fault_kind_names, request.kind);
  if (name == fault_kind_names.end()) {
    return failure(fmt::format("{} is not a fault of a bus, which are {}{}", quoted(request.kind),
                               fmt::join(fault_kind_names, ", "),
                               did_you_mean(request.kind, fault_kind_names)));
  }
  const auto kind = static_cast<std::uint16_t>(name - fault_kind_names.begin());
  const auto terminals = faulted_terminals(request.target, plan, real_terminals);
  const auto lines = faulted_lines(request.line);
  if (!terminals || !lines) {
    return failure(terminals ? lines.error() : terminals.error());
  }
  return fault_value(static_cast<FaultKind>(kind), request.value, plan.timing)
      .map([&](double value) {
        return FaultEffect{*terminals, kind, *lines, value};
      });
}

BusFaults combine_faults(std::span<const FaultEffect> in_force) noexcept {
  BusFaults faults{};
  for (const auto& effect : in_force) {
    for_each_address(effect.subject, [&](unsigned address) {
      for (unsigned line = 0; line < 2; ++line) {
        if ((effect.scope >> line & 1U) != 0) {
          add_effect(effect, faults[address][line]);
        }
      }
    });
  }
  return faults;
}

}  // namespace orrery::mil1553
