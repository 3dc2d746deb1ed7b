#pragma once

#include "orrery/core/state_archive.hpp"

namespace orrery {

/// A model that can also be restored from what an earlier release has saved. That spares a replay,
/// which would differ wherever the model has been corrected since.
class ReadsEarlierState {
 public:
  virtual ~ReadsEarlierState() = default;

  /// `version` is below the model's state_version().
  virtual void restore_earlier(std::uint32_t version, StateArchive& archive) = 0;
};

}  // namespace orrery
