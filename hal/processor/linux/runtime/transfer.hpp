#pragma once

#include <span>
#include <string_view>

#include <sys/socket.h>

#include "threads.hpp"

namespace orrery::hosted {

enum class Way : std::uint8_t { in, out };

/// Of a call that begins now, by SO_RCVTIMEO or SO_SNDTIMEO.
Time deadline_for(int descriptor, Way way);

/// A read or a write, by whichever of the calls. Each is a special case of recvmsg or sendmsg.
struct Transfer {
  int descriptor;
  msghdr& message;
  int flags = 0;
  Time deadline = never;  ///< By SO_RCVTIMEO or SO_SNDTIMEO.

  [[nodiscard]] std::span<const iovec> pieces() const {
    return {message.msg_iov, message.msg_iovlen};
  }
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] bool may_wait() const;

  /// The program's buffer that holds the byte at `offset`, from there on.
  [[nodiscard]] std::span<char> piece_at(std::size_t offset) const;

  // Each copies as much as fits, and says how much that is.
  std::size_t scatter(std::size_t offset, std::string_view bytes) const;
  [[nodiscard]] std::string_view gather(std::size_t offset, std::span<char> room) const;

  /// Waits once for `awaited` to be woken. Returns 0, or the call's error.
  [[nodiscard]] long wait_for(const void* awaited, Time until) const;
};

/// Serves accept or connect for a socket of the kernel's.
long connect_by_kernel(int descriptor);

/// An address or an option, for a call that has room for `*size` bytes of it.
void give(std::string_view bytes, void* room, socklen_t* size);

}  // namespace orrery::hosted
