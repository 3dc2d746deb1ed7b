#include "orrery/journal/diff.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <unordered_map>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/journal/diff_context.hpp"
#include "orrery/journal/message_cursor.hpp"
#include "orrery/journal/outputs.hpp"
#include "orrery/journal/sample_cursor.hpp"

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

double allowance_for(std::string_view name, const std::vector<DiffOptions::Allowance>& allowances) {
  double amount = 0;
  for (const auto& allowance : allowances) {
    amount = matches(allowance.pattern, name) ? allowance.amount : amount;
  }
  return amount;
}

/// One of the two runs, as the comparison walks it.
struct DiffSide {
  const RunReader& reader;
  std::vector<std::size_t> parameters{};  ///< Those that both have, in the same order.
  FinalValues finals{reader.info()};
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

class RunComparison {
 public:
  RunComparison(const RunReader& a, const RunReader& b, const DiffOptions& options)
      : a_{a}, b_{b}, options_(options) {
    for (const auto* run : {&a, &b}) {
      std::ranges::copy(recorded_buses(run->info()), std::inserter(buses_, buses_.end()));
    }
  }

  Result<Diff> run() {
    return check_patterns()
        .and_then([this] {
          pair_parameters();
          return walk();
        })
        .and_then([this] {
          note_what_is_lacking(a_, b_, diff_.only_in_a);
          note_what_is_lacking(b_, a_, diff_.only_in_b);
          compare_descriptions();
          compare_endings();
          return compare_buses();
        })
        .and_then([this] { return compare_digests(); })
        .map([this] { compare_final_values(); })
        .and_then([this] { return compare_context(a_.reader, b_.reader, options_.range); })
        .map([this](std::vector<std::string> context) { return conclude(std::move(context)); });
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
    // A bus is chosen or ignored by the name of its stream.
    auto choice = options_.choice;
    for (auto* patterns : {&choice.names, &choice.ignored}) {
      std::erase_if(*patterns, [&](const std::string& pattern) {
        return std::ranges::any_of(buses_, [&](const std::string& bus) {
          return matches(pattern, std::string(bus_stream_prefix) + bus);
        });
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
        diff_.only_in_a.push_back(parameter.name);
        continue;
      }
      a_.parameters.push_back(index);
      b_.parameters.push_back(partner.mapped());
      pairs_.push_back({parameter.type, b_.info().parameters[partner.mapped()].type,
                        tolerance_for(parameter.name)});
    }
    for (const auto index : in_b) {
      if (const auto& name = b_.info().parameters[index].name; unpaired.contains(name)) {
        diff_.only_in_b.push_back(name);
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

  void note_difference(std::string_view what, std::string_view in_a, std::string_view in_b) {
    if (in_a != in_b) {
      const auto shown = [](std::string_view text) {
        return text.empty() ? "none" : printable(text);
      };
      diff_.other_differences.push_back(fmt::format("{} is {} in {}, and {} in {}", printable(what),
                                                    shown(in_a), a_.title(), shown(in_b),
                                                    b_.title()));
    }
  }

  /// The names, types and units of the outputs and of all that was sampled.
  void compare_descriptions() {
    const auto in_a = described_ports(a_.info());
    const auto in_b = described_ports(b_.info());
    for (const auto& [name, port] : in_a) {
      if (const auto other = in_b.find(name);
          other != in_b.end() && options_.choice.includes(name)) {
        note_difference("the type of " + name, port.type, other->second.type);
        note_difference("the unit of " + name, port.unit, other->second.unit);
      }
    }
    const auto& outputs_of_a = a_.info().outputs;
    const auto& outputs_of_b = b_.info().outputs;
    has_one_layout_ =
        !outputs_of_a.empty() && !outputs_of_b.empty()
            ? std::ranges::equal(outputs_of_a, outputs_of_b, {}, &RecordedOutput::name,
                                 &RecordedOutput::name)
            : a_.finals.empty() || b_.finals.empty() || a_.finals.names() == b_.finals.names();
  }

  /// Who stopped a run is no difference, but why it failed is.
  void compare_endings() {
    const auto& a = a_.info();
    const auto& b = b_.info();
    if (a.has_its_end() && b.has_its_end() &&
        std::min(a.end.time, b.end.time) <= options_.range.to) {
      note_difference("the result", a.result, b.result);
      if (a.result == "failed" && b.result == "failed") {
        note_difference("the cause of the failure", quoted(a.reason), quoted(b.reason));
      }
    }
  }

  Result<> compare_buses() {
    for (const auto& bus : buses_) {
      const std::array stream{std::string(bus_stream_prefix) + bus};
      if (!options_.choice.includes(stream[0])) {
        continue;
      }
      auto range = options_.range;
      for (const auto* side : {&a_, &b_}) {
        if (std::ranges::count(side->info().streams, stream[0]) == 0) {
          diff_.not_compared.push_back(side->title() + " has no traffic of " + printable(bus));
          range.to = SimTime::min();
        }
        for (const auto& gap : side->info().gaps) {
          if (gap.stream == stream[0] && options_.range.meets(gap.first_time, gap.last_time)) {
            diff_.not_compared.push_back(fmt::format("{}: {}, so its traffic from there on",
                                                     side->title(), describe_gap(gap)));
            range.to = std::min(range.to, gap.first_time - Duration(1));
          }
        }
      }
      const auto unlike = compare_traffic(a_.reader, b_.reader, bus, range);
      if (!unlike) {
        return failure(unlike.error());
      }
      if (*unlike) {
        diff_.other_differences.push_back(**unlike);
      }
    }
    return {};
  }

  /// Whether all was asked for and nothing has told the runs apart, so that their digests can.
  [[nodiscard]] bool should_share_a_digest() const {
    return options_.choice.names.empty() && options_.choice.ignored.empty() &&
           options_.range.from == TimeRange().from && options_.range.to == TimeRange().to &&
           diff_.divergences.empty() && !has_tolerated_ && have_the_same_ticks();
  }

  [[nodiscard]] bool have_the_same_ticks() const {
    const auto& a = a_.info();
    const auto& b = b_.info();
    return a.dt == b.dt && a.end.ticks == b.end.ticks && a.end.ticks > 0;
  }

  Result<> compare_digests() {
    const bool are_equal = a_.info().end.digest == b_.info().end.digest;
    if (!has_one_layout_) {
      note_other_outputs();
    }
    if (!should_share_a_digest()) {
      if (!have_the_same_ticks() || !are_equal) {
        note_unsampled_outputs();
      }
      return {};
    }
    if (are_equal) {
      diff_.has_one_digest = has_one_layout_;
      return {};
    }
    diff_.has_other_digest = has_one_layout_;
    return where_digests_part(a_.reader, b_.reader).map([this](const std::string& place) {
      diff_.not_compared.push_back(fmt::format(
          "the digests differ{}, so the runs differ in something that was not compared; orrery "
          "replay FILE --record OUT records a run in full",
          place));
    });
  }

  /// Of what was asked for.
  [[nodiscard]] std::vector<std::string> output_names(const DiffSide& side) const {
    auto names = side.info().outputs.empty() ? side.finals.names() : std::vector<std::string>();
    for (const auto& output : side.info().outputs) {
      names.push_back(output.name);
    }
    std::erase_if(names, [this](const auto& name) { return !options_.choice.includes(name); });
    return names;
  }

  void note_other_outputs() {
    if (output_names(a_) != output_names(b_) && diff_.only_in_a.empty() &&
        diff_.only_in_b.empty()) {
      diff_.not_compared.emplace_back(
          "the digests, as the runs do not have the same outputs in the same order");
    }
  }

  /// With no digest to vouch for them, nothing is known of those.
  void note_unsampled_outputs() {
    std::set<std::string_view> sampled;
    for (const auto* side : {&a_, &b_}) {
      for (const auto& parameter : side->info().parameters) {
        sampled.insert(parameter.name);
      }
    }
    auto names = output_names(a_);
    std::erase_if(names, [&](const auto& name) { return sampled.contains(name); });
    if (!names.empty()) {
      diff_.not_compared.push_back("neither file has samples of " + some_of(names));
    }
  }

  /// They show what was set after the last tick, and which output is which in a file with no
  /// samples.
  void compare_final_values() {
    const auto& end = a_.info().end;
    if (end.time != b_.info().end.time || !options_.range.contains(end.time) ||
        diff_.has_other_digest) {
      return;
    }
    std::set<std::string> diverged;
    for (const auto& divergence : diff_.divergences) {
      diverged.insert(divergence.name);
    }
    const auto ports = described_ports(a_.info());
    for (const auto& name : output_names(a_)) {
      const auto port = ports.contains(name) ? ports.at(name) : RecordedOutput();
      const auto in_a = a_.finals.value(name, port.type);
      const auto in_b = b_.finals.value(name, port.type);
      if (in_a && in_b && !diverged.contains(name) && !agree(*in_a, *in_b, tolerance_for(name))) {
        diff_.divergences.push_back(
            {name, port.unit, *a_.finals.model_of(name), end.ticks, end.time, *in_a, *in_b, 1});
      }
    }
  }

  [[nodiscard]] Tolerance tolerance_for(std::string_view name) const {
    return {allowance_for(name, options_.absolute), allowance_for(name, options_.relative)};
  }

  Diff conclude(std::vector<std::string> context) {
    diff_.remarks = std::move(context);
    std::ranges::copy(diff_.other_differences, std::back_inserter(diff_.remarks));
    diff_.parameters =
        static_cast<std::size_t>(std::ranges::count(pairs_, true, &Pair::was_compared));
    const bool has_evidence = diff_.ticks > 0 || diff_.has_one_digest;
    if (!diff_.divergences.empty() || !diff_.other_differences.empty()) {
      diff_.verdict = Diff::Verdict::different;
    } else if (!has_evidence || diff_.has_other_digest ||
               (!diff_.not_compared.empty() && !options_.only_common)) {
      diff_.verdict = Diff::Verdict::incomplete;
    }
    return std::move(diff_);
  }

  DiffSide a_;
  DiffSide b_;
  const DiffOptions& options_;
  std::set<std::string> buses_;  ///< That either has recorded.
  std::vector<Pair> pairs_;
  bool has_one_layout_ =
      true;  ///< As far as the files tell, their digests are of the same outputs.
  bool has_tolerated_ = false;  ///< Two numbers have agreed that are not the same bits.
  Diff diff_;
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

Result<Diff> diff_runs(const RunReader& a, const RunReader& b, const DiffOptions& options) {
  return RunComparison(a, b, options).run();
}

}  // namespace orrery
