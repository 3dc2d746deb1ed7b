#pragma once

#include "orrery/rpc/json_text.hpp"
#include "orrery/run/run.hpp"

namespace orrery {

/// What `orrery run` prints, for a run that has ended.
Json summary_json(const Run& run);

/// The summary of a run that had to be left behind: still loading (null), or stuck.
Json abandoned_summary_json(const Run* run, RunState result, const std::string& reason);

/// What the status and the summary share. `run` may be null.
JsonText outcome_text(const Run* run, const Progress& progress);

Json warnings_json(const std::vector<WarningCount>& warnings);
Json hardware_json(const Bench& bench);

template <class Histogram>
JsonText quantiles_text(const Histogram& histogram) {
  JsonText text;
  text.add("p50", histogram.quantile(0.5).count())
      .add("p99", histogram.quantile(0.99).count())
      .add("p999", histogram.quantile(0.999).count())
      .add("max", histogram.max().count());
  return text;
}

}  // namespace orrery
