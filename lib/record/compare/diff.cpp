#include "orrery/compare/diff.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include <fmt/core.h>

#include "orrery/compare/diff_streams.hpp"
#include "orrery/core/text.hpp"
#include "orrery/run_file/outputs.hpp"
#include "orrery/run_file/sample_cursor.hpp"

namespace orrery {
namespace {

/// Wide enough for every integer and every double. Nothing for a text or a boolean.
std::optional<long double> magnitude_of(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    return static_cast<long double>(*integer);
  }
  const auto* real = std::get_if<double>(&value);
  return real != nullptr ? std::optional<long double>(*real) : std::nullopt;
}

/// Whether it is a second name of an input, which the other file's format could not list.
bool is_only_by_format(const RecordedParameter& parameter, const RunInfo& other) {
  return other.format == 1 &&
         other.find_parameter(port_in_qualified(parameter.name, parameter.model_id)).has_value();
}

/// One of the two runs, as the comparison walks it.
struct DiffSide {
  const RunReader& reader;
  std::vector<std::size_t> parameters{};  ///< Those that both have, in the same order.
  std::optional<SampleCursor> cursor{};
  bool has_sample = false;
  // Its samples that have no partner.
  std::int64_t unmatched = 0;
  TimeRange unmatched_range{};

  [[nodiscard]] const RunInfo& info() const { return reader.info(); }
  [[nodiscard]] std::string title() const { return printable(reader.path().string()); }
  [[nodiscard]] const RecordedParameter& parameter(std::size_t item) const {
    return info().parameters[parameters[item]];
  }
  [[nodiscard]] SimTime time() const { return has_sample ? cursor->time() : never; }
  [[nodiscard]] std::span<const Word> words(std::size_t item, SimTime now) const {
    return time() == now ? cursor->words(item) : std::span<const Word>();
  }

  Result<> advance() {
    return cursor->next().map([this](bool found) { has_sample = found; });
  }

  void count_unmatched(SimTime now) {
    unmatched_range = {unmatched++ == 0 ? now : unmatched_range.from, now};
  }
};

/// Who stopped a run is no difference, but why it failed is.
void compare_endings(const RunPair& runs) {
  const auto& a = runs.a.info();
  const auto& b = runs.b.info();
  if (a.has_its_end() && b.has_its_end() &&
      std::min(a.end.time, b.end.time) <= runs.options.range.to) {
    runs.note_difference("the result", a.result, b.result);
    if (a.result == "failed" && b.result == "failed") {
      runs.note_difference("the cause of the failure", '"' + a.reason + '"', '"' + b.reason + '"');
    }
  }
}

class RunComparison {
 public:
  RunComparison(const RunReader& a, const RunReader& b, const DiffOptions& options)
      : a_{a}, b_{b}, options_(options) {}

  Result<Diff> run() {
    return check_patterns()
        .and_then([this] {
          pair_parameters();
          return walk();
        })
        .and_then([this] {
          note_what_is_lacking(a_, b_, diff_.only_in_a);
          note_what_is_lacking(b_, a_, diff_.only_in_b);
          compare_endings(runs_);
          return compare_streams(runs_);
        })
        .and_then([this] { return compare_outputs(runs_, has_tolerated_); })
        .and_then([this] { return possible_causes(a_.reader, b_.reader, options_.range); })
        .map([this](std::vector<std::string> causes) {
          diff_.possible_causes = std::move(causes);
          diff_.parameters =
              static_cast<std::size_t>(std::ranges::count(pairs_, true, &Pair::was_compared));
          return std::move(diff_);
        });
  }

 private:
  struct Pair {
    ValueType type_in_a;
    ValueType type_in_b;
    Tolerance tolerance;
    bool was_compared = false;
    std::optional<std::size_t> divergence{};
  };

  [[nodiscard]] Result<> check_patterns() const {
    const std::array runs{&a_.info(), &b_.info()};
    const auto streams = runs_.streams();
    auto choice = options_.choice;
    for (auto* patterns : {&choice.names, &choice.ignored}) {
      std::erase_if(*patterns, [&](const std::string& pattern) {
        return std::ranges::any_of(streams,
                                   [&](const auto& name) { return matches(pattern, name); });
      });
    }
    auto checked = choice.check(runs);
    for (const auto* allowances : {&options_.absolute, &options_.relative}) {
      for (const auto& allowance : *allowances) {
        checked = checked.and_then([&] { return check_pattern(allowance.pattern, runs); });
      }
    }
    return checked;
  }

  void pair_parameters() {
    auto in_a = options_.choice.in(a_.info());
    const auto in_b = options_.choice.in(b_.info());
    std::ranges::sort(in_a);
    std::unordered_map<std::string_view, std::size_t> unpaired;
    for (const auto index : in_b) {
      unpaired[b_.info().parameters[index].name] = index;
    }
    for (const auto index : in_a) {
      const auto& parameter = a_.info().parameters[index];
      const auto partner = unpaired.extract(parameter.name);
      if (partner.empty()) {
        if (!is_only_by_format(parameter, b_.info())) {
          diff_.only_in_a.push_back(parameter.name);
        }
        continue;
      }
      a_.parameters.push_back(index);
      b_.parameters.push_back(partner.mapped());
      pairs_.push_back({parameter.type, b_.info().parameters[partner.mapped()].type,
                        options_.tolerance_for(parameter.name, parameter.model_id)});
    }
    for (const auto index : in_b) {
      const auto& parameter = b_.info().parameters[index];
      if (unpaired.contains(parameter.name) && !is_only_by_format(parameter, a_.info())) {
        diff_.only_in_b.push_back(parameter.name);
      }
    }
  }

  Result<> walk() {
    a_.cursor.emplace(a_.reader, a_.parameters, options_.range);
    b_.cursor.emplace(b_.reader, b_.parameters, options_.range);
    auto read = a_.advance().and_then([this] { return b_.advance(); });
    while (read && (a_.has_sample || b_.has_sample)) {
      const auto now = std::min(a_.time(), b_.time());
      compare_at(now);
      for (auto* side : {&a_, &b_}) {
        if (read && side->time() == now) {
          read = side->advance();
        }
      }
    }
    return read;
  }

  void compare_at(SimTime now) {
    bool has_compared = false;
    for (std::size_t item = 0; item < pairs_.size(); ++item) {
      const auto in_a = a_.words(item, now);
      const auto in_b = b_.words(item, now);
      if (in_a.empty() != in_b.empty()) {
        (in_a.empty() ? b_ : a_).count_unmatched(now);
      } else if (!in_a.empty()) {
        auto& pair = pairs_[item];
        has_compared = pair.was_compared = true;
        if (pair.type_in_a != pair.type_in_b || in_a.size() > 1 || in_a[0] != in_b[0]) {
          compare_values(item, decode(pair.type_in_a, in_a.data()),
                         decode(pair.type_in_b, in_b.data()));
        }
      }
    }
    diff_.ticks += has_compared ? 1 : 0;
  }

  void compare_values(std::size_t item, const Value& a, const Value& b) {
    auto& pair = pairs_[item];
    if (agree(a, b, pair.tolerance)) {
      has_tolerated_ = has_tolerated_ || type_of(a) != ValueType::text;
      return;
    }
    if (!pair.divergence) {
      const auto& parameter = a_.parameter(item);
      pair.divergence = diff_.divergences.size();
      diff_.divergences.push_back(
          {parameter.name, parameter.unit, parameter.model_id, a_.cursor->tick(), a_.time(), a, b});
    }
    auto& divergence = diff_.divergences[*pair.divergence];
    ++divergence.samples;
    const auto x = magnitude_of(a);
    const auto y = magnitude_of(b);
    if (x && y && std::isfinite(*x) && std::isfinite(*y)) {
      divergence.largest =
          std::max(divergence.largest.value_or(0), static_cast<double>(std::abs(*x - *y)));
    }
  }

  void note_what_is_lacking(const DiffSide& side, const DiffSide& other,
                            const std::vector<std::string>& own_names) {
    auto& sentences = diff_.not_compared;
    if (!own_names.empty()) {
      sentences.push_back(fmt::format("only {} has {}", side.title(), some_of(own_names)));
    }
    if (side.unmatched > 0) {
      sentences.push_back(fmt::format(
          "only {} has {} of its samples from {} s to {} s", side.title(), side.unmatched,
          format_seconds(side.unmatched_range.from), format_seconds(side.unmatched_range.to)));
    }
    const auto end = side.info().end.time;
    if (end < other.info().end.time && end <= options_.range.to) {
      sentences.push_back(fmt::format("{} ends at {} s, and {} goes on to {} s", side.title(),
                                      format_seconds(end), other.title(),
                                      format_seconds(other.info().end.time)));
    }
    for (const auto& shortfall :
         shortfalls(side.info(), streams_of(side.info(), side.parameters), options_.range)) {
      sentences.push_back(side.title() + ": " + shortfall);
    }
  }

  DiffSide a_;
  DiffSide b_;
  const DiffOptions& options_;
  std::vector<Pair> pairs_;
  bool has_tolerated_ = false;  ///< Two numbers have agreed that are not the same bits.
  Diff diff_;
  const RunPair runs_{a_.reader, b_.reader, options_, diff_};
};

}  // namespace

bool agree(const Value& a, const Value& b, const Tolerance& tolerance) {
  const auto x = magnitude_of(a);
  const auto y = magnitude_of(b);
  if (!x || !y) {
    return a == b;
  }
  if (!std::isfinite(*x) || !std::isfinite(*y)) {
    return *x == *y || (std::isnan(*x) && std::isnan(*y));
  }
  if (tolerance.absolute == 0 && tolerance.relative == 0) {
    return *x == *y && std::signbit(*x) == std::signbit(*y);
  }
  return std::abs(*x - *y) <=
         tolerance.absolute + tolerance.relative * std::max(std::abs(*x), std::abs(*y));
}

Tolerance DiffOptions::tolerance_for(const std::string& name, const std::string& model_id) const {
  const auto last_among = [&](const std::vector<Allowance>& allowances) {
    double amount = 0;
    for (const auto& allowance : allowances) {
      amount = is_meant_by(allowance.pattern, name, model_id) ? allowance.amount : amount;
    }
    return amount;
  };
  return {last_among(absolute), last_among(relative)};
}

Diff::Verdict Diff::verdict(bool only_common) const {
  if (!divergences.empty() || !other_differences.empty()) {
    return Verdict::different;
  }
  const bool has_evidence = ticks > 0 || records > 0 || digests == Digests::agree;
  const bool is_enough = digests != Digests::differ && (only_common || not_compared.empty());
  return has_evidence && is_enough ? Verdict::same : Verdict::incomplete;
}

Result<Diff> diff_runs(const RunReader& a, const RunReader& b, const DiffOptions& options) {
  return RunComparison(a, b, options).run();
}

}  // namespace orrery
