#pragma once

#include "orrery/rpc/json.hpp"

namespace orrery {

class Run;

/// The reply to `sources`: the hash of this program, and the files that `run` was made from.
/// `run` may be null.
Json sources_json(const Run* run);

}  // namespace orrery
