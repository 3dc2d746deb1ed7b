#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace orrery {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const noexcept { return number_ >= 0; }
  [[nodiscard]] int get() const noexcept { return number_; }
  int release() noexcept { return std::exchange(number_, -1); }

  /// Blocks until all is written. False, with errno set, if it cannot be.
  [[nodiscard]] bool write_all(std::string_view bytes) const noexcept;

 private:
  int number_ = -1;
};

/// Each SMI instance and each client holds a descriptor, and the usual soft limit is 1024.
void allow_many_descriptors();

/// What errno now says.
std::string errno_text();

}  // namespace orrery
