#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "orrery/compare/diff_digests.hpp"
#include "orrery/compare/diff_pair.hpp"
#include "orrery/core/text.hpp"
#include "orrery/run_file/outputs.hpp"

namespace orrery {
namespace {

bool have_the_same_names(const std::vector<RecordedOutput>& a,
                         const std::vector<RecordedOutput>& b) {
  return std::ranges::equal(a, b, {}, &RecordedOutput::name, &RecordedOutput::name);
}

/// Both ends belong to it.
struct TickRange {
  std::int64_t first;
  std::int64_t last;

  [[nodiscard]] bool empty() const { return last < first; }
};

/// Those that the run has had within `range`.
TickRange ticks_in(const RunInfo& run, TimeRange range) {
  const auto ticks_before = [&](SimTime time) -> std::int64_t {
    return time <= run.start_time ? 0 : (time - run.start_time - Duration(1)) / run.dt + 1;
  };
  const auto end = run.time_of_tick(run.end.ticks);
  return {ticks_before(std::min(std::max(range.from, run.first_time), end)),
          ticks_before(range.to < end ? range.to + Duration(1) : end) - 1};
}

/// Takes out of `names` those that have a sample at each of the ticks.
void erase_fully_sampled(std::set<std::string>& names, const RunInfo& run, TickRange ticks) {
  if (ticks.empty()) {
    names.clear();
  }
  for (const auto& parameter : run.parameters) {
    if (parameter.every == 1 || (ticks.first == ticks.last && ticks.first % parameter.every == 0)) {
      names.erase(parameter.name);
    }
  }
}

class OutputComparison {
 public:
  explicit OutputComparison(const RunPair& runs)
      : runs_(runs),
        a_(runs.a.info()),
        b_(runs.b.info()),
        options_(runs.options),
        diff_(runs.diff) {}

  Result<> run(bool has_tolerated) {
    compare_descriptions();
    note_own_models(runs_.a, b_);
    note_own_models(runs_.b, a_);
    note_other_layout();
    const bool have_like_digests =
        have_one_layout() && a_.dt == b_.dt && a_.start_time == b_.start_time;
    return (have_like_digests ? compare_digests(runs_.a, runs_.b) : DigestComparison())
        .map([&](const DigestComparison& digests) {
          weigh(digests, has_tolerated);
          compare_final_values();
        });
  }

 private:
  [[nodiscard]] bool is_wanted(const RecordedOutput& port) const {
    return options_.choice.includes(port.name, port.model_id);
  }

  /// A file of format 1 lists them only in its summary, with the inputs and by name.
  [[nodiscard]] std::vector<RecordedOutput> wanted_outputs(const RunInfo& run,
                                                           const FinalValues& finals) const {
    auto outputs = run.outputs.empty() ? finals.ports() : run.outputs;
    std::erase_if(outputs, [this](const auto& output) { return !is_wanted(output); });
    return outputs;
  }

  /// Whether, as far as the files tell, each word of their digests is the same output.
  [[nodiscard]] bool have_one_layout() const {
    if (!a_.outputs.empty() && !b_.outputs.empty()) {
      return have_the_same_names(a_.outputs, b_.outputs);
    }
    return finals_a_.empty() || finals_b_.empty() ||
           have_the_same_names(finals_a_.ports(), finals_b_.ports());
  }

  [[nodiscard]] bool have_the_same_ticks() const {
    return a_.dt == b_.dt && a_.end.ticks == b_.end.ticks && a_.end.ticks > 0;
  }

  [[nodiscard]] bool is_every_output_wanted() const {
    return (options_.choice.names.empty() && options_.choice.ignored.empty()) ||
           (!a_.outputs.empty() && wanted_outputs(a_, finals_a_).size() == a_.outputs.size());
  }

  void compare_descriptions() {
    const auto in_b = described_ports(b_);
    for (const auto& [name, port] : ports_of_a_) {
      if (const auto other = in_b.find(name); other != in_b.end() && is_wanted(port)) {
        runs_.note_difference("the type of " + name, port.type, other->second.type);
        runs_.note_difference("the unit of " + name, port.unit, other->second.unit);
      }
    }
  }

  void note_own_models(const RunReader& run, const RunInfo& other) {
    const auto ids = other.models();
    const std::set<std::string> shared(ids.begin(), ids.end());
    auto own = run.info().models();
    std::erase_if(own, [&](const auto& id) { return shared.contains(id); });
    if (!own.empty() && options_.choice.names.empty() && options_.choice.ignored.empty()) {
      diff_.not_compared.push_back(fmt::format("only {} has the model{} {}",
                                               printable(run.path().string()),
                                               own.size() > 1 ? "s" : "", some_of(own)));
    }
  }

  void note_other_layout() {
    if (!have_one_layout() && diff_.only_in_a.empty() && diff_.only_in_b.empty() &&
        !have_the_same_names(wanted_outputs(a_, finals_a_), wanted_outputs(b_, finals_b_))) {
      diff_.not_compared.emplace_back("the runs do not have the same outputs in the same order");
    }
  }

  /// At each tick in question, an output needs either the digests' word or a sample in both files.
  void weigh(const DigestComparison& digests, bool has_tolerated) {
    const auto asked = shared_part(options_.range, a_, b_);
    const auto doubtful_from = a_.time_of_tick(digests.equal_ticks);
    if (const auto ticks = ticks_in(a_, asked);
        !ticks.empty() && std::min(ticks.last + 1, b_.end.ticks) <= digests.equal_ticks &&
        a_.time_of_tick(ticks.first) < doubtful_from) {
      if (is_every_output_wanted() || !wanted_outputs(a_, finals_a_).empty()) {
        diff_.digests = Diff::Digests::agree;
      }
    } else if (digests.other_tick && options_.range.contains(doubtful_from) &&
               options_.range.contains(a_.time_of_tick(*digests.other_tick)) &&
               is_every_output_wanted() && diff_.divergences.empty() && !has_tolerated) {
      // Nothing that was left out, tolerated or found can account for it.
      diff_.digests = Diff::Digests::differ;
      diff_.not_compared.push_back(fmt::format(
          "the digests differ {}, so the runs differ in something that was not compared; orrery "
          "replay FILE --record OUT records a run in full",
          digests.place));
    } else {
      note_unsampled(
          {digests.equal_ticks > 0 ? std::max(asked.from, doubtful_from) : asked.from, asked.to},
          digests);
    }
  }

  void note_unsampled(TimeRange doubtful, const DigestComparison& digests) {
    std::set<std::string> wanted;
    for (const auto& output : wanted_outputs(a_, finals_a_)) {
      wanted.insert(output.name);
    }
    for (const auto index : options_.choice.in(a_)) {
      wanted.insert(a_.parameters[index].name);
    }
    for (const auto* already_named : {&diff_.only_in_a, &diff_.only_in_b}) {
      for (const auto& name : *already_named) {
        wanted.erase(name);
      }
    }
    std::set<std::string> unsampled;
    for (const auto* run : {&a_, &b_}) {
      auto names = wanted;
      erase_fully_sampled(names, *run, ticks_in(*run, doubtful));
      unsampled.merge(names);
    }
    if (!unsampled.empty()) {
      diff_.not_compared.push_back(fmt::format(
          "the ticks without samples of {}, as the digests {}; orrery replay FILE --record OUT "
          "records a run in full, and --common judges by the samples alone",
          some_of({unsampled.begin(), unsampled.end()}),
          digests.other_tick ? "differ " + digests.place : "cannot be compared there"));
    }
  }

  /// They show what was set after the last tick, and which output is which if none was sampled. A
  /// digest that differs has named an earlier tick.
  void compare_final_values() {
    if (!have_the_same_ticks() || a_.end.time != b_.end.time ||
        !options_.range.contains(a_.end.time) || diff_.digests == Diff::Digests::differ) {
      return;
    }
    std::set<std::string> diverged;
    for (const auto& divergence : diff_.divergences) {
      diverged.insert(divergence.name);
    }
    for (const auto& output : wanted_outputs(a_, finals_a_)) {
      const auto& name = output.name;
      const auto& port = ports_of_a_.contains(name) ? ports_of_a_.at(name) : output;
      const auto in_a = finals_a_.value(name, port.type);
      const auto in_b = finals_b_.value(name, port.type);
      if (in_a && in_b && !diverged.contains(name) &&
          (type_of(*in_a) != type_of(*in_b) ||
           !agree(*in_a, *in_b, options_.tolerance_for(name, port.model_id)))) {
        diff_.divergences.push_back(
            {name, port.unit, port.model_id, a_.end.ticks, a_.end.time, *in_a, *in_b, 1});
      }
    }
  }

  const RunPair& runs_;
  const RunInfo& a_;
  const RunInfo& b_;
  const DiffOptions& options_;
  Diff& diff_;
  const std::map<std::string, RecordedOutput> ports_of_a_ = described_ports(a_);
  const FinalValues finals_a_{a_};
  const FinalValues finals_b_{b_};
};

}  // namespace

Result<> compare_outputs(const RunPair& runs, bool has_tolerated) {
  return OutputComparison(runs).run(has_tolerated);
}

}  // namespace orrery
