#pragma once

#include "orrery/layout/encoding.hpp"

namespace orrery {

/// As Encoding::encode_raw(), without a variant that would go through memory.
Fit<std::uint64_t> bits_of_raw(const Encoding& encoding, double raw) noexcept;

}  // namespace orrery
