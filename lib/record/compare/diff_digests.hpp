#pragma once

#include <optional>
#include <string>

#include "orrery/run_file/run_reader.hpp"

namespace orrery {

/// How far the digests of two runs agree. A digest covers all earlier ticks too.
struct DigestComparison {
  std::int64_t equal_ticks = 0;  ///< Before this one, every output had the same bits in both.
  std::optional<std::int64_t> other_tick{};  ///< The first whose digests are known to differ.
  std::string place{};  ///< "from tick 12, in rw_x"; with "by" if the files lack the tick before.
};

/// The runs have the same outputs in the same order, and their ticks fall at the same times.
Result<DigestComparison> compare_digests(const RunReader& a, const RunReader& b);

}  // namespace orrery
