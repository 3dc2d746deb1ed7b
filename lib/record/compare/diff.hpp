#pragma once

#include <optional>
#include <string>
#include <vector>

#include "orrery/run_file/parameter_choice.hpp"

namespace orrery {

/// Two numbers agree if they are at most `absolute + relative * max(|a|, |b|)` apart.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

/// NaN agrees only with NaN, an infinity only with itself, and 0 with -0 only given a tolerance.
/// Texts and booleans have to be equal.
bool agree(const Value& a, const Value& b, const Tolerance& tolerance);

struct DiffOptions {
  struct Allowance {
    std::string pattern;
    double amount;
  };

  ParameterChoice choice;
  TimeRange range;
  /// A parameter goes by the last that it matches.
  std::vector<Allowance> absolute;
  std::vector<Allowance> relative;
  StreamCodecs codecs{};  ///< To show records by.

  [[nodiscard]] Tolerance tolerance_for(const std::string& name, const std::string& model_id) const;
};

/// How one parameter differs.
struct Divergence {
  std::string name;
  std::string unit;
  std::string model_id;
  // The first time.
  std::int64_t tick = 0;  ///< In the first run.
  SimTime time;
  Value a;
  Value b;

  std::int64_t samples = 0;         ///< That differ.
  std::optional<double> largest{};  ///< Of the differences between finite numbers.
};

/// Where one stream first differs.
struct StreamDifference {
  std::string name;
  SimTime time;
  std::string sentence;
};

struct Diff {
  enum class Verdict {
    same,
    different,
    incomplete,  ///< What could be compared agrees, but that was not all, or was nothing.
  };

  /// What they say of the outputs and the ticks that were asked for.
  enum class Digests {
    silent,
    agree,
    differ,  ///< In something that has no samples.
  };

  /// The comparisons only gather findings, and this alone judges them. With `only_common`, what was
  /// not compared does not keep the runs from being the same.
  [[nodiscard]] Verdict verdict(bool only_common) const;

  std::size_t parameters = 0;  ///< That were compared at least once.
  std::int64_t ticks = 0;      ///< Likewise.
  std::int64_t records = 0;    ///< Of the streams, that were found alike.
  std::int64_t messages = 0;   ///< Those of the buses among them.
  Digests digests = Digests::silent;
  std::vector<Divergence> divergences;  ///< The earliest first; within a tick, in the run's order.
  std::vector<StreamDifference> streams;  ///< The earliest first.
  /// A sentence for each difference that is not one of values: types, units, streams, the ending.
  std::vector<std::string> other_differences;
  std::vector<std::string> only_in_a;
  std::vector<std::string> only_in_b;
  std::vector<std::string> not_compared;     ///< A sentence for each thing, those names among them.
  std::vector<std::string> possible_causes;  ///< They decide nothing.
};

/// Compares the samples that have the same name and simulation time, the outputs, the streams and
/// the endings, in flat memory.
Result<Diff> diff_runs(const RunReader& a, const RunReader& b, const DiffOptions& options);

}  // namespace orrery
