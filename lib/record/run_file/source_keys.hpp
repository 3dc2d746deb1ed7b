#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "orrery/run_file/run_file.hpp"

namespace orrery {

/// The keys of the files that no key of the scenario names.
namespace source_key {
inline constexpr std::string_view scenario = "scenario";
inline constexpr std::string_view document = "document";  ///< An SRDB or a wiring file.
inline constexpr std::string_view folder = "folder";      ///< Of documents.
inline constexpr std::string_view linked = "linked";      ///< Any other library that was loaded.
}  // namespace source_key

/// Stands for a folder of documents: it changes when one is added, removed or renamed.
inline std::string hash_of_listing(std::span<const std::filesystem::path> files) {
  std::string names;
  for (const auto& file : files) {
    names += file.filename().string() + '/';
  }
  return hash_of_bytes(names);
}

}  // namespace orrery
