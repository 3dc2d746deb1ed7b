#pragma once

#include <filesystem>
#include <map>

#include "orrery/campaign/report.hpp"

namespace orrery::campaign {

struct ShardReport {
  std::filesystem::path folder;
  Report report;
};

/// By their indices.
using Shards = std::map<std::size_t, ShardReport>;

/// Fails unless all were made from one build. A pass that cannot be compared becomes INVALID.
Result<> compare_sources(Shards& shards);

}  // namespace orrery::campaign
