#include "orrery/campaign/shard_sources.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "orrery/campaign/provenance.hpp"
#include "orrery/core/text.hpp"
#include "orrery/run_file/run_reader.hpp"

namespace orrery::campaign {
namespace {

namespace fs = std::filesystem;

/// A report that records no build has no sources either, but its run files have the scenario's.
void take_sources_from_run_file(const fs::path& folder, CaseResult& result) {
  if (const auto run = RunReader::open(folder / result.run_file)) {
    for (const auto& file : run->info().files) {
      result.sources.push_back(
          {file.key.empty() ? std::string(source_key::document) : file.key, file.path, file.hash});
    }
  } else if (result.verdict == Verdict::pass) {
    result.verdict = Verdict::invalid;
    result.reasons = {"it passed, but without its run file nothing tells on which build"};
  }
}

/// Such as a host's name, which a script may well note.
bool is_about_the_host(const Source& source) {
  return (source.key == source_key::data || source.key == source_key::listing ||
          source.key == source_key::probe) &&
         std::ranges::any_of(std::array{"proc/*", "sys/*", "etc/*", "run/*"}, [&](auto* pattern) {
           const auto start = std::min(source.path.find_first_not_of("./"), source.path.size());
           return start > 0 && matches(pattern, source.path.substr(start));
         });
}

/// A folder's names, and whether a path exists, are compared apart from any content.
void add_hashes(std::map<std::string, std::string>& hashes, const std::string& name,
                const Source& source) {
  const auto presence = name + " (whether it exists)";
  if (source.key == source_key::probe) {
    hashes.try_emplace(presence, source.hash);
  } else if (source.key == source_key::listing) {
    hashes.try_emplace(presence, "folder");
    hashes.try_emplace(name + " (the names in it)", source.hash);
  } else {
    hashes.try_emplace(name, source.hash);
    if (source.key == source_key::data || source.key == source_key::script) {
      hashes.try_emplace(presence, "file");
    }
  }
}

/// Hashes by name. A file has two: its path, and its place beside the scenario, since each host may
/// have the project in another folder. What the passes had comes first.
std::map<std::string, std::string> hashes_in(const Report& shard) {
  std::map<std::string, std::string> hashes{{"Orrery", shard.orrery + shard.build}};
  const auto home = fs::path(shard.scenario).parent_path().lexically_normal();
  for (const bool of_passes : {true, false}) {
    for (const auto& result : shard.cases) {
      for (const auto& source : result.sources) {
        if ((result.verdict == Verdict::pass) == of_passes && !source.hash.empty() &&
            !is_about_the_host(source)) {
          const auto path = fs::path(source.path).lexically_normal();
          add_hashes(hashes, path, source);
          add_hashes(hashes, path.lexically_proximate(home).string() + " beside the scenario",
                     source);
        }
      }
    }
  }
  return hashes;
}

}  // namespace

Result<> compare_sources(Shards& shards) {
  std::map<std::string, std::pair<std::string, fs::path>> first_uses;  // A hash and its shard.
  for (auto& [index, shard] : shards) {
    if (shard.report.build.empty()) {
      for (auto& result : shard.report.cases) {
        take_sources_from_run_file(shard.folder, result);
      }
    }
    for (const auto& [name, hash] : hashes_in(shard.report)) {
      const auto& [first, folder] = first_uses.try_emplace(name, hash, shard.folder).first->second;
      if (first != hash) {
        return failure(
            fmt::format("{} and {} do not belong together: they ran with different builds of {}; "
                        "run all shards from the same files",
                        folder.string(), shard.folder.string(), printable(name)));
      }
    }
  }
  return {};
}

}  // namespace orrery::campaign
