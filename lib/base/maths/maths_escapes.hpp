#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "orrery/core/notices.hpp"
#include "orrery/maths/maths.hpp"

namespace orrery {

/// Warns of each model's library that gets past portable maths, as far as its symbols tell.
class MathsEscapes {
 public:
  MathsEscapes(Maths maths, Notices& notices) : maths_(maths), notices_(notices) {}

  /// For loading only, once for each instance, when the libraries that `library` needs are loaded.
  /// `source` is the file that the scenario names, if the library has come out of another.
  void examine(const std::filesystem::path& library, const std::filesystem::path& source = {});

 private:
  struct Finding {
    std::string name;
    std::string escapes;  ///< Empty if there are none.
  };

  Maths maths_;
  Notices& notices_;
  std::map<std::filesystem::path, Finding> findings_;
};

}  // namespace orrery
