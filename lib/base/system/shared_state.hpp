#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace orrery {

/// How the code in a shared library may depend on which thread runs it, or on when other libraries'
/// code runs, as far as its tables tell. One serves all the copies of a library.
class SharedState {
 public:
  /// "it has thread-local variables", or empty if they tell of no way. Only the first call reads.
  const std::string& find_in(const std::filesystem::path& copy);

 private:
  std::optional<std::string> found_;
};

}  // namespace orrery
