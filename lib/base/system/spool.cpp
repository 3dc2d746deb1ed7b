#include "orrery/system/spool.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <vector>

#include <unistd.h>

namespace orrery {

/// The producer releases `taken` after copying bytes in, and the disk's thread acquires it before
/// writing them out; `written` hands the room back in the same way.
struct Spool::Buffer {
  /// Polling keeps system calls off the producer's thread.
  static constexpr Duration poll_interval = std::chrono::milliseconds(10);

  explicit Buffer(std::size_t capacity) : bytes(capacity) {}

  void drain(const std::atomic<bool>& is_ending) {
    for (;;) {
      const bool is_last_look = is_ending;
      const auto from = written.load(std::memory_order_relaxed);
      const auto place = from % bytes.size();
      const auto size =
          std::min(taken.load(std::memory_order_acquire) - from, bytes.size() - place);
      if (!file.write_all({&bytes[place], size})) {
        error = errno;
        return;
      }
      written.store(from + size, std::memory_order_release);
      if (size == 0 && is_last_look) {
        break;
      }
      if (place + size < bytes.size() && !is_ending) {
        std::this_thread::sleep_for(poll_interval);
      }
    }
    if (::close(file.release()) != 0) {  // A network file system may report a full disk only now.
      error = errno;
    }
  }

  Descriptor file;
  std::vector<char> bytes;
  std::atomic<int> error{0};
  std::atomic<bool> is_wanted{false};
  alignas(64) std::atomic<std::size_t> taken{0};
  alignas(64) std::atomic<std::size_t> written{0};
};

Spool::Spool(std::function<Descriptor()> open, std::size_t capacity)
    : buffer_(std::make_shared<Buffer>(capacity)),
      thread_("orrery-spool", [buffer = buffer_, open = std::move(open)](const auto& is_ending) {
        while (!is_ending && !buffer->is_wanted) {
          std::this_thread::sleep_for(Buffer::poll_interval);
        }
        if (!buffer->is_wanted) {
          return;
        }
        buffer->file = open();
        if (buffer->file) {
          buffer->drain(is_ending);
        } else {
          buffer->error = errno;
        }
      }) {}

Spool::~Spool() {
  thread_.end(default_timeout);
}

bool Spool::write(std::string_view bytes) noexcept {
  if (is_closed_ || error() != 0 || bytes.size() > room()) {
    return false;
  }
  buffer_->is_wanted.store(true, std::memory_order_relaxed);
  auto& ring = buffer_->bytes;
  const auto taken = buffer_->taken.load(std::memory_order_relaxed);
  const auto place = taken % ring.size();
  const auto before_wrap = bytes.copy(&ring[place], ring.size() - place);
  bytes.copy(ring.data(), bytes.size(), before_wrap);
  buffer_->taken.store(taken + bytes.size(), std::memory_order_release);
  return true;
}

std::size_t Spool::room() const noexcept {
  return buffer_->bytes.size() - (buffer_->taken.load(std::memory_order_relaxed) -
                                  buffer_->written.load(std::memory_order_acquire));
}

bool Spool::await_room(std::size_t size, Duration budget) const noexcept {
  return sleep_until_true([&] { return room() >= size || error() != 0; }, budget);
}

int Spool::error() const noexcept {
  return buffer_->error;
}

Result<> Spool::close(Duration timeout) {
  is_closed_ = true;
  if (!thread_.end(timeout)) {
    return failure("the disk did not take the last bytes within " + format_rounded(timeout),
                   Blame::host);
  }
  if (error() != 0) {
    return failure(std::generic_category().message(error()), Blame::host);
  }
  return {};
}

}  // namespace orrery
