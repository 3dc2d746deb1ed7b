#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>

namespace orrery {

/// Seeded random numbers (SplitMix64). Unlike the standard library's distributions, they are the
/// same with every compiler, and the whole state is one word that a StateArchive can take.
class RandomStream {
 public:
  RandomStream() = default;

  /// Streams of one seed and different names are unrelated, so adding one changes no other.
  RandomStream(std::uint64_t seed, std::string_view name) noexcept : state_(seed) {
    for (const char letter : name) {
      stir(static_cast<unsigned char>(letter));
    }
  }

  /// Makes this an unrelated stream, a different one for each number.
  void stir(std::uint64_t number) noexcept { state_ = next() ^ number; }

  std::uint64_t next() noexcept {
    auto bits = state_ += 0x9E37'79B9'7F4A'7C15U;
    bits = (bits ^ bits >> 30U) * 0xBF58'476D'1CE4'E5B9U;
    bits = (bits ^ bits >> 27U) * 0x94D0'49BB'1331'11EBU;
    return bits ^ bits >> 31U;
  }

  /// From 0 up to, but not including, 1.
  double uniform() noexcept { return static_cast<double>(next() >> 11U) * 0x1p-53; }

  /// With a mean of 0 and a standard deviation of 1, by Marsaglia's polar method.
  double normal() noexcept {
    for (;;) {
      const double x = 2 * uniform() - 1;
      const double y = 2 * uniform() - 1;
      if (const double square = x * x + y * y; square > 0 && square < 1) {
        return x * std::sqrt(-2 * std::log(square) / square);
      }
    }
  }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace orrery
