#pragma once

#include "orrery/rpc/json.hpp"
#include "orrery/run/run.hpp"

namespace orrery {

/// What `orrery run` prints, for a run that has ended.
Json summary_json(const Run& run);

/// The summary of a run that had to be left behind: still loading (null), or stuck.
Json abandoned_summary_json(const Run* run, RunState result, const std::string& reason);

/// What the status and the summary share. `run` may be null.
Json outcome_json(const Run* run, const Progress& progress);

Json warnings_json(const std::vector<WarningCount>& warnings);
Json hardware_json(const Bench& bench);

template <class Histogram>
Json quantiles_json(const Histogram& histogram) {
  return {{"p50", histogram.quantile(0.5).count()},
          {"p99", histogram.quantile(0.99).count()},
          {"p999", histogram.quantile(0.999).count()},
          {"max", histogram.max().count()}};
}

}  // namespace orrery
