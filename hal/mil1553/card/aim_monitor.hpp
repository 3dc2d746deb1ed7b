#pragma once

#include <optional>
#include <vector>

#include "orrery/card/aim_channel.hpp"
#include "orrery/mil1553/card.hpp"

namespace orrery::mil1553::aim {

/// The card's monitor, and its clock, which counts from the start of its year.
class Monitor {
 public:
  struct Seen {
    Duration time{};
    Duration duration{};
    Message message{};  ///< Without its times.
  };

  Monitor(Channel& channel, Duration timeout);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor();

  Duration read_clock() noexcept;

  /// The next whole message, if there is one.
  std::optional<Seen> next() noexcept;

  /// Whether the card's queue has overflowed since the last call.
  bool take_overflow() noexcept;

 private:
  /// Whether there are entries to decode afterwards.
  bool fetch() noexcept;
  void decode(U32 entry) noexcept;
  void decode_word(U32 entry) noexcept;
  std::optional<Seen> finish() noexcept;

  Channel& channel_;
  Duration timeout_;
  std::vector<U32> entries_;
  std::size_t fetched_ = 0;
  std::size_t decoded_ = 0;
  bool has_overflowed_ = false;
  std::optional<Seen> begun_;
};

}  // namespace orrery::mil1553::aim
