#pragma once

#include <filesystem>

#include "orrery/checkpoint/checkpoint.hpp"
#include "orrery/rpc/json.hpp"

namespace orrery {

/// What `checkpoint.save` and `orrery checkpoint show` say of a checkpoint.
Json checkpoint_json(const std::filesystem::path& file, const Checkpoint& checkpoint);

}  // namespace orrery
