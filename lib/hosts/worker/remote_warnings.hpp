#pragma once

#include <array>

#include "orrery/core/notices.hpp"

namespace orrery {

/// Raises a worker's warnings in the master. They come as text, so this gives the text a lasting
/// place without allocating.
class RemoteWarnings {
 public:
  void raise(std::string_view kind, std::string_view subject, std::string_view message,
             std::uint64_t times, Notices& notices) noexcept;

 private:
  struct Entry {
    FixedText name;
    FixedText subject;
    std::array<FixedText, 2> message;
    WarningKind kind{};
  };

  std::array<Entry, 64> entries_;
  std::size_t used_ = 0;
};

}  // namespace orrery
