#pragma once

#include <string>
#include <utility>

#include <tl/expected.hpp>

namespace orrery {

/// Something that the host would not give. The doctor shows the two halves apart.
struct Denial {
  std::string cause;
  std::string fix;
};

using Granted = tl::expected<void, Denial>;

inline tl::unexpected<Denial> denial(std::string cause, std::string fix) {
  return tl::unexpected<Denial>(Denial{std::move(cause), std::move(fix)});
}

}  // namespace orrery
