#include "orrery/journal/diff_outputs.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/journal/outputs.hpp"

namespace orrery {
namespace {

bool have_the_same_names(const std::vector<RecordedOutput>& a,
                         const std::vector<RecordedOutput>& b) {
  return std::ranges::equal(a, b, {}, &RecordedOutput::name, &RecordedOutput::name);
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
    return compare_digests(has_tolerated).map([this] { compare_final_values(); });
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

  [[nodiscard]] bool is_all_wanted() const {
    return options_.choice.names.empty() && options_.choice.ignored.empty() &&
           options_.range.from == TimeRange().from && options_.range.to == TimeRange().to;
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

  Result<> compare_digests(bool has_tolerated) {
    const bool has_one_layout = have_one_layout();
    const bool are_equal = have_the_same_ticks() && a_.end.digest == b_.end.digest;
    if (!has_one_layout && diff_.only_in_a.empty() && diff_.only_in_b.empty() &&
        !have_the_same_names(wanted_outputs(a_, finals_a_), wanted_outputs(b_, finals_b_))) {
      diff_.not_compared.emplace_back("the runs do not have the same outputs in the same order");
    }
    // Only if all was asked for, and nothing has told the runs apart, should they share a digest.
    if (!is_all_wanted() || !diff_.divergences.empty() || has_tolerated || !have_the_same_ticks()) {
      if (!are_equal) {
        note_unsampled_outputs();
      }
      return {};
    }
    if (are_equal) {
      diff_.has_one_digest = has_one_layout;
      return {};
    }
    diff_.has_other_digest = has_one_layout;
    return where_digests_part(runs_.a, runs_.b).map([this](const std::string& place) {
      diff_.not_compared.push_back(fmt::format(
          "the digests differ{}, so the runs differ in something that was not compared; orrery "
          "replay FILE --record OUT records a run in full",
          place));
    });
  }

  /// With no digest to vouch for them, nothing is known of those.
  void note_unsampled_outputs() {
    std::set<std::string_view> sampled;
    for (const auto* run : {&a_, &b_}) {
      for (const auto& parameter : run->parameters) {
        sampled.insert(parameter.name);
      }
    }
    std::vector<std::string> names;
    for (const auto& output : wanted_outputs(a_, finals_a_)) {
      if (!sampled.contains(output.name)) {
        names.push_back(output.name);
      }
    }
    if (!names.empty()) {
      diff_.not_compared.push_back("neither file has samples of " + some_of(names));
    }
  }

  /// They show what was set after the last tick, and which output is which if none was sampled. A
  /// digest that differs has named an earlier tick.
  void compare_final_values() {
    if (!have_the_same_ticks() || a_.end.time != b_.end.time ||
        !options_.range.contains(a_.end.time) || diff_.has_other_digest) {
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
