#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "orrery/sync/mailbox.hpp"

// A segment is a Header, then one Seat for each participant. It starts as all zeros.

namespace orrery::shm {

/// Raise this with any change to the Header, the Seat or the Mailbox.
inline constexpr std::uint32_t layout_version = 2;

/// The start of a segment of any version.
struct Label {
  std::array<char, 8> magic{'O', 'R', 'R', 'E', 'R', 'Y', 'S', 'M'};
  std::uint32_t version = layout_version;
};

struct alignas(sync::cache_line) Header {
  Label label;
  std::uint32_t seat_count;
  std::atomic<bool> is_open;  ///< Set with release, once the count and the names are written.
};

struct Seat {
  std::array<char, 255> name;  ///< Padded with zeros.
  std::atomic<bool> is_taken;  ///< Set for good, by a participant that holds the seat's lock.
  sync::Mailbox tick;
  sync::Mailbox ready;
};

constexpr std::size_t segment_size(std::size_t seat_count) {
  return sizeof(Header) + seat_count * sizeof(Seat);
}

/// A byte of the segment to lock. The kernel drops a lock when its holder dies, however it dies.
/// The first two mean the same in every version.
enum class Lock : std::uint32_t {
  name,    ///< The right to unlink: held by the master, or for a moment by whoever clears up.
  master,  ///< The master lives.
  first_seat,
};

constexpr Lock seat_lock(std::size_t seat) {
  return static_cast<Lock>(static_cast<std::size_t>(Lock::first_seat) + seat);
}

}  // namespace orrery::shm
