#pragma once

#include <string>

#include "orrery/core/result.hpp"

namespace orrery::mil1553 {

/// A card's shared library. It stays loaded until the process ends: a driver may leave threads
/// behind, and its messages are kept by reference.
class DriverLibrary {
 public:
  /// A name without a slash is looked for as the dynamic linker does. The error is only the cause.
  static Result<DriverLibrary> open(const std::string& name);

  /// Null if there is none.
  [[nodiscard]] void* symbol(const char* name) const;

  /// The same for each opening of one library.
  [[nodiscard]] const void* identity() const { return handle_; }

 private:
  explicit DriverLibrary(void* handle) : handle_(handle) {}

  void* handle_;
};

}  // namespace orrery::mil1553
