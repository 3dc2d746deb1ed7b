#pragma once

#include <cstdint>
#include <string>

#include "orrery/core/result.hpp"

// What every protocol between processes says in the same words.

namespace orrery::sync {

inline tl::unexpected<Error> second_master(const std::string& session) {
  return failure("session \"" + session +
                     "\" already has a master; stop that one, or set another bench.session",
                 Blame::host);
}

inline tl::unexpected<Error> other_version(std::uint32_t masters, std::uint32_t ours) {
  return failure("the master has version " + std::to_string(masters) +
                     " of the sync protocol, and this program version " + std::to_string(ours) +
                     "; run one release of Orrery on both sides",
                 Blame::host);
}

}  // namespace orrery::sync
