#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "orrery/campaign/report.hpp"

namespace orrery::campaign {

/// Compares what the shards of a campaign were made from.
class ShardSources {
 public:
  /// Fails if the shard in `folder` is of another build than one that was added before. A pass that
  /// cannot be compared becomes INVALID.
  Result<> add(const std::filesystem::path& folder, Report& shard);

 private:
  struct FirstUse {
    std::string hash;
    std::filesystem::path folder;
  };

  std::map<std::string, FirstUse> first_seen_;
};

}  // namespace orrery::campaign
