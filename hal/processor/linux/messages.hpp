// What Orrery and the runtime of a Linux program say to each other, beyond protocol.h.
#pragma once

#include <array>
#include <cstdint>

#include "../protocol.h"

namespace orrery::hosted {

/// The runtime reads this from its standard input.
struct Setup {
  std::int64_t date_of_boot;   ///< In nanoseconds since 1970.
  std::int64_t date_of_files;  ///< Likewise.
  std::uint64_t seed;
  std::array<char, 65> host_name;
};

enum : std::uint32_t {
  message_failed = message_of_back_end,  ///< `sent` holds a Failure.
  message_unjoined,    ///< The program has asked for a port that no bus has: `sent` holds it.
  message_wrong_baud,  ///< It has set `port` to `value` baud, which is not the rate of its bus.
};

struct Failure {
  enum class Cause : std::uint32_t {
    signal,     ///< `number` is the signal, and `address` what a fault was about.
    uncovered,  ///< `number` is a system call that cannot be served, and `detail` says how so.
    waits,      ///< The kernel holds the thread in the system call `number`.
    spins,      ///< `number` is the thread's last system call, or negative.
  };

  Cause cause;
  std::int32_t number;
  bool has_address;
  std::uint64_t address;
  std::array<char, 64> detail;
  std::array<char, 16> thread_name;
  std::int32_t thread_number;  ///< In the order of creation, from 1.
  std::uint32_t frame_count;
  /// Innermost first. Each lies inside its instruction, so it is not a return address.
  std::array<std::uint64_t, 32> frames;
};

}  // namespace orrery::hosted
