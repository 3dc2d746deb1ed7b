#pragma once

#include <span>
#include <string>
#include <vector>

#include "orrery/run_file/run_reader.hpp"

namespace orrery {

/// Which of a run file's parameters a user wants. A pattern is a name, `EQUIPMENT.PORT`, or has `*`
/// in it.
struct ParameterChoice {
  std::vector<std::string> names;  ///< None means all.
  std::vector<std::string> ignored;

  /// Refuses a pattern that matches nothing in any of the runs.
  [[nodiscard]] Result<> check(std::span<const RunInfo* const> runs) const;

  [[nodiscard]] bool includes(const std::string& name, const std::string& model_id) const;

  /// Indexes into the run's parameters: in the order of `names`, and each once.
  [[nodiscard]] std::vector<std::size_t> in(const RunInfo& run) const;
};

bool is_meant_by(std::string_view pattern, const std::string& name, const std::string& model_id);

Result<> check_pattern(std::string_view pattern, std::span<const RunInfo* const> runs);

/// A sentence for each stretch of `range` of which the file lacks what `streams` should hold: its
/// gaps, and its end if that was never written.
std::vector<std::string> shortfalls(const RunInfo& run, std::span<const std::string> streams,
                                    TimeRange range);

/// The streams that hold those parameters.
std::vector<std::string> streams_of(const RunInfo& run, std::span<const std::size_t> parameters);

/// "12 records of samples/1 from 3 s to 4.1 s are missing (slow_disk)"
std::string describe_gap(const Gap& gap);

}  // namespace orrery
