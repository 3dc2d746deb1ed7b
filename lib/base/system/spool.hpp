#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

#include "orrery/core/result.hpp"
#include "orrery/system/background_thread.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {

/// Carries bytes from one thread to a file, which a thread of its own writes within milliseconds.
/// Only the constructors and close() allocate, and only await_room() and close() wait.
class Spool {
 public:
  static constexpr Duration default_timeout = std::chrono::seconds(1);

  /// Up to `capacity` bytes can be on their way. The spool's thread calls `open` after the first
  /// write(), even of no bytes, if one comes. It sets errno to fail.
  Spool(std::function<Descriptor()> open, std::size_t capacity);

  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  /// Takes all of `bytes`, or none: false if the spool is full, has failed or is closed.
  [[nodiscard]] bool write(std::string_view bytes) noexcept;

  /// How many bytes fit now.
  [[nodiscard]] std::size_t room() const noexcept;

  /// For Hal::wait(). True once `size` bytes fit, or the file has failed.
  bool await_room(std::size_t size, Duration budget) const noexcept;

  /// The errno that ended the writing, or zero. For any thread.
  [[nodiscard]] int error() const noexcept;

  /// Fails, with the cause alone, unless all that was taken is in the file within `timeout`.
  Result<> close(Duration timeout = default_timeout);

 private:
  struct Buffer;

  std::shared_ptr<Buffer> buffer_;
  BackgroundThread thread_;
  bool is_closed_ = false;
};

}  // namespace orrery
