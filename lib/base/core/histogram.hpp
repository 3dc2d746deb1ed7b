#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "orrery/core/published.hpp"
#include "orrery/core/time.hpp"

namespace orrery {

/// Counts durations in buckets whose width is at most 2^-Precision of their value, up to 68 s.
/// One thread records and any may read.
template <unsigned Precision>
class Histogram {
 public:
  void record(Duration duration) noexcept {
    const auto nanoseconds = std::clamp<std::int64_t>(duration.count(), 0, (1LL << range_bits) - 1);
    ++buckets_[bucket_of(static_cast<std::uint64_t>(nanoseconds))];
    ++count_;
    if (duration > max_.get()) {
      max_.set(duration);
    }
  }

  [[nodiscard]] std::uint64_t count() const noexcept { return count_.get(); }
  [[nodiscard]] Duration max() const noexcept { return max_.get(); }

  /// A duration that at least this share of the records does not exceed. Never an underestimate.
  [[nodiscard]] Duration quantile(double share) const noexcept {
    const auto wanted = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(count())));
    std::uint64_t seen = 0;
    for (std::size_t bucket = 0; bucket + 1 < buckets_.size(); ++bucket) {
      seen += buckets_[bucket].get();
      if (seen >= wanted) {
        return std::min(top_of(bucket), max());
      }
    }
    return max();
  }

 private:
  static constexpr unsigned range_bits = 36;
  static constexpr std::uint64_t per_octave = 1U << Precision;

  static std::size_t bucket_of(std::uint64_t value) {
    const auto shift = std::bit_width(value | per_octave) - 1 - Precision;
    return shift * per_octave + (value >> shift);
  }

  static Duration top_of(std::size_t bucket) {
    const auto shift = std::max<std::size_t>(bucket / per_octave, 1) - 1;
    return Duration(((bucket - shift * per_octave + 1) << shift) - 1);
  }

  std::array<Published<std::uint64_t>, (range_bits - Precision + 1) * per_octave> buckets_;
  Published<std::uint64_t> count_;
  Published<Duration> max_;
};

}  // namespace orrery
