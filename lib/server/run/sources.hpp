#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "orrery/rpc/json.hpp"

namespace orrery {

class Run;

/// The keys of the files that no key of the scenario names.
namespace source_key {
inline constexpr std::string_view scenario = "scenario";
inline constexpr std::string_view document = "document";  ///< An SRDB or a wiring file.
inline constexpr std::string_view folder = "folder";      ///< Of documents.
inline constexpr std::string_view linked = "linked";      ///< Any other library that was loaded.
}  // namespace source_key

/// Stands for a folder of documents: it changes when one is added, removed or renamed.
std::string hash_of_listing(std::span<const std::filesystem::path> files);

/// The reply to `sources`: the hash of this program, and the files that `run` was made from.
/// `run` may be null.
Json sources_json(const Run* run);

}  // namespace orrery
