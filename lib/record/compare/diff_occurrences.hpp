#pragma once

#include <optional>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/run_file/run_reader.hpp"

// Walks what happened in two runs, side by side.
namespace orrery {

/// An action or a record: its time, and what it is to be compared and shown as.
struct Occurrence {
  SimTime time;
  std::string text;

  bool operator==(const Occurrence&) const = default;
};

using NextOccurrence = Result<std::optional<Occurrence>>;

/// The first two that are unlike. One is missing if its run has no more, and both if all are alike.
using UnlikePair = std::pair<std::optional<Occurrence>, std::optional<Occurrence>>;

/// Adds to `alike` the number of those before them.
Result<UnlikePair> find_first_unlike(auto&& next_in_a, auto&& next_in_b, std::int64_t& alike) {
  for (;;) {
    auto in_a = next_in_a();
    auto in_b = next_in_b();
    if (!in_a || !in_b) {
      return failure(in_a ? in_b.error() : in_a.error());
    }
    if (*in_a != *in_b || !*in_a) {
      return UnlikePair(std::move(*in_a), std::move(*in_b));
    }
    ++alike;
  }
}

inline std::string describe_unlike(std::string_view what, const RunReader& a, const RunReader& b,
                                   const UnlikePair& pair) {
  const auto describe = [](const RunReader& run, const std::optional<Occurrence>& found) {
    const auto title = printable(run.path().string());
    return found ? fmt::format("{} has \"{}\" at {} s", title, found->text,
                               format_seconds(found->time))
                 : title + " has no more";
  };
  return fmt::format("the {} first differ where {}, and {}", what, describe(a, pair.first),
                     describe(b, pair.second));
}

}  // namespace orrery
