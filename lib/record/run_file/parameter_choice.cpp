#include "orrery/run_file/parameter_choice.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery {

bool is_meant_by(std::string_view pattern, const std::string& name, const std::string& model_id) {
  return matches(pattern, name) || (pattern.ends_with(name) && pattern == model_id + '.' + name);
}

Result<> check_pattern(std::string_view pattern, std::span<const RunInfo* const> runs) {
  Suggestion suggestion(pattern);
  for (const auto* run : runs) {
    for (const auto& parameter : run->parameters) {
      if (is_meant_by(pattern, parameter.name, parameter.model_id)) {
        return {};
      }
    }
  }
  for (const auto* run : runs) {
    for (const auto& parameter : run->parameters) {
      suggestion.consider(parameter.name);
    }
  }
  const auto hint = suggestion.hint();
  return failure("no recorded parameter matches " + quoted(pattern) +
                 (hint.empty() ? "; orrery info FILE --parameters lists them" : hint));
}

Result<> ParameterChoice::check(std::span<const RunInfo* const> runs) const {
  for (const auto* patterns : {&names, &ignored}) {
    for (const auto& pattern : *patterns) {
      if (auto checked = check_pattern(pattern, runs); !checked) {
        return checked;
      }
    }
  }
  return {};
}

bool ParameterChoice::includes(const std::string& name, const std::string& model_id) const {
  const auto is_met = [&](const std::string& pattern) {
    return is_meant_by(pattern, name, model_id);
  };
  return (names.empty() || std::ranges::any_of(names, is_met)) &&
         std::ranges::none_of(ignored, is_met);
}

std::vector<std::size_t> ParameterChoice::in(const RunInfo& run) const {
  std::vector<std::size_t> chosen;
  std::vector<bool> is_decided(run.parameters.size());
  const auto decide = [&](std::string_view pattern, bool is_wanted) {
    for (std::size_t index = 0; index < is_decided.size(); ++index) {
      const auto& parameter = run.parameters[index];
      if (!is_decided[index] && is_meant_by(pattern, parameter.name, parameter.model_id)) {
        is_decided[index] = true;
        if (is_wanted) {
          chosen.push_back(index);
        }
      }
    }
  };
  for (const auto& pattern : ignored) {
    decide(pattern, false);
  }
  for (const auto& pattern : names.empty() ? std::vector<std::string>{"*"} : names) {
    decide(pattern, true);
  }
  return chosen;
}

std::vector<std::string> shortfalls(const RunInfo& run, std::span<const std::string> streams,
                                    TimeRange range) {
  std::vector<std::string> sentences;
  for (const auto& gap : run.gaps) {
    if (range.meets(gap.first_time, gap.last_time) &&
        std::ranges::find(streams, gap.stream) != streams.end()) {
      sentences.push_back(describe_gap(gap));
    }
  }
  if (!run.is_closed() && run.end.time <= range.to) {
    sentences.push_back(fmt::format(
        "the file stops at about {} s without an end: the run is going on, or was killed",
        format_seconds(run.end.time)));
  } else if (!run.has_its_end() && run.end.time <= range.to) {
    sentences.push_back(fmt::format("incomplete from {} s on: {}", format_seconds(run.end.time),
                                    printable(run.reason)));
  }
  return sentences;
}

std::vector<std::string> streams_of(const RunInfo& run, std::span<const std::size_t> parameters) {
  std::set<std::string> streams;
  for (const auto index : parameters) {
    streams.insert(run.parameters[index].stream);
  }
  return {streams.begin(), streams.end()};
}

std::string describe_gap(const Gap& gap) {
  return fmt::format("{} records of {} from {} s to {} s are missing ({})", gap.count,
                     printable(gap.stream), format_seconds(gap.first_time),
                     format_seconds(gap.last_time), printable(gap.cause));
}

}  // namespace orrery
