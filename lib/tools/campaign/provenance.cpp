#include "orrery/campaign/provenance.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>
#include <sys/stat.h>

#include "orrery/campaign/report_folder.hpp"
#include "orrery/config/documents.hpp"
#include "orrery/config/read_file.hpp"
#include "orrery/run_file/needed_libraries.hpp"
#include "orrery/run_file/run_file.hpp"
#include "orrery/system/installed_file.hpp"

namespace orrery::campaign {
namespace {

namespace fs = std::filesystem;

/// A path, made relative if `model` is: then the project can be moved with its reports.
std::string spelt_like(const fs::path& model, const fs::path& path) {
  std::error_code unknown;
  return model.is_absolute() || path.is_relative()
             ? path
             : path.lexically_proximate(fs::current_path(unknown));
}

/// By the time of its inode, which unlike that of its content no program can set back.
bool has_changed_since(Provenance::Date date, const fs::path& file) {
  struct stat status {};
  return stat(file.c_str(), &status) != 0 ||
         std::chrono::seconds(status.st_ctim.tv_sec) + Duration(status.st_ctim.tv_nsec) >=
             date.time_since_epoch();
}

bool is_module(const fs::path& file) {
  return file.extension() == ".mjs" || file.extension() == ".js" || file.extension() == ".cjs";
}

/// The relative paths that the texts of the modules among `files` have in quotes.
std::set<fs::path> paths_in_modules(const std::vector<std::string>& files) {
  std::set<fs::path> paths;
  for (const fs::path module : files) {
    const auto text = is_module(module) ? config::read_file(module).value_or("") : "";
    for (auto at = text.find("./"); at != std::string::npos; at = text.find("./", at + 2)) {
      const auto start = text.find_last_of("\"'`\n", at) + 1;
      const auto written = text.substr(start, text.find_first_of("\"'`\n", at) - start);
      if (written.starts_with('.')) {
        paths.insert((module.parent_path() / written).lexically_normal());
      }
    }
  }
  return paths;
}

/// Node.js names a module by its real path, which stays the same when a link on the way to it is
/// pointed elsewhere. So each file behind a link in `written` gets its path through that link too.
std::set<fs::path> with_linked_paths(const std::vector<std::string>& real,
                                     const std::set<fs::path>& written) {
  std::set<fs::path> files(real.begin(), real.end());
  for (const auto& path : written) {
    for (auto link = path; link.has_relative_path(); link = link.parent_path()) {
      std::error_code absent;
      const auto target = fs::is_symlink(link, absent) ? fs::canonical(link, absent).string() : "";
      for (const auto& file : real) {
        if (!target.empty() && (file + '/').starts_with(target + '/')) {
          files.insert(link.string() + file.substr(target.size()));
        }
      }
    }
  }
  return files;
}

/// In the words of inputs.mjs.
std::string kind_at(const fs::path& path) {
  std::error_code absent;
  const auto status = fs::status(path, absent);
  return !fs::exists(status) ? "absent" : fs::is_directory(status) ? "folder" : "file";
}

/// Campaigns' results come and go beside a project's files, and are left out.
std::string hash_of_names(const fs::path& folder, const std::set<std::string>& names) {
  std::string text;
  for (const auto& name : names) {
    if (name != draft_name && !ReportFolder::is_at(folder / name)) {
      text += name + '/';
    }
  }
  return hash_of_bytes(text);
}

std::string hash_of_present_names(const fs::path& folder) {
  std::set<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    names.insert(entry->path().filename());
  }
  return error ? "" : hash_of_names(folder, names);
}

bool is_among_cases_folders(fs::path path) {
  for (; path.has_relative_path(); path = path.parent_path()) {
    if (path.filename() == "cases" && ReportFolder::is_at(path.parent_path())) {
      return true;
    }
  }
  return false;
}

/// What the script has seen of folders, and of paths that it did not read.
void record_listings_and_probes(const std::set<fs::path>& written, Findings& findings) {
  const auto add = [&](std::string_view key, const fs::path& path, std::string hash) {
    if (!is_among_cases_folders(path)) {
      findings.result.sources.push_back(
          {std::string(key), spelt_like(findings.result.file, path), std::move(hash)});
    }
  };
  for (const auto& [folder, names] : findings.script_listings) {
    add(source_key::listing, folder, hash_of_names(folder, names));
  }
  for (const auto& [path, kind] : findings.script_probes) {
    add(source_key::probe, path, kind);
  }
  // Node.js does not tell of an import that has failed, which a script may catch.
  for (const auto& path : written) {
    if (is_module(path) && kind_at(path) == "absent") {
      add(source_key::probe, path, "absent");
    }
  }
}

std::string hash_of_build(const std::string& daemon) {
  std::set<fs::path> files{sibling_program("orrery"),
                           installed_file("share/orrery/procedure/main.mjs")};
  std::error_code absent;
  for (fs::directory_iterator entry(installed_file("libexec/orrery"), absent), end;
       !absent && entry != end; entry.increment(absent)) {
    files.insert(entry->path());
  }
  auto hashes = daemon;
  for (const auto& file : files) {
    hashes += hash_of_file(file).value_or("");
  }
  return hash_of_bytes(hashes);
}

}  // namespace

std::vector<Source> sources_from(const Json& reply, const fs::path& named) {
  std::vector<Source> sources;
  for (const auto& file : reply.at("files")) {
    sources.push_back({file.at("key"), file.at("path"), file.at("hash")});
  }
  const auto scenario = std::ranges::find(sources, source_key::scenario, &Source::key);
  const auto folder = scenario == sources.end() ? "" : fs::path(scenario->path).parent_path();
  for (auto& source : sources) {
    // Not normalised: "link/.." need not be the folder that holds the link.
    const fs::path path = source.path;
    const auto [unmatched, rest] =
        std::mismatch(folder.begin(), folder.end(), path.begin(), path.end());
    if (source.key == source_key::scenario) {
      source.path = named;
    } else if (source.key != source_key::linked && unmatched == folder.end() &&
               path.is_absolute() == folder.is_absolute()) {
      auto moved = named.parent_path();
      std::for_each(rest, path.end(), [&](const fs::path& part) { moved /= part; });
      source.path = moved;
    } else if (source.key == source_key::linked || is_key_of_needed_library(source.key)) {
      source.path = spelt_like(named, path);
    }
  }
  return sources;
}

std::string present_hash(const Source& source) {
  if (source.key == source_key::listing) {
    return hash_of_present_names(source.path);
  }
  if (source.key == source_key::probe) {
    return kind_at(source.path);
  }
  return source.key == source_key::folder
             ? Documents().files_at(source.path).map(hash_of_listing).value_or("")
             : hash_of_ingredient(source.path);
}

Source procedure_source(const fs::path& file, std::string hash) {
  std::error_code unknown;
  return {std::string(source_key::script), spelt_like(file, fs::canonical(file, unknown)),
          std::move(hash)};
}

Provenance::Provenance(fs::path scenario, std::string daemon)
    : scenario_(std::move(scenario)), daemon_(std::move(daemon)), build_(hash_of_build(daemon_)) {}

std::vector<Source> Provenance::expect(std::span<const Source> sources) {
  const std::scoped_lock lock(mutex_);
  std::vector<Source> changed;
  for (const auto& source : sources) {
    if (!source.hash.empty() && source.key != source_key::listing &&
        source.key != source_key::probe &&
        hashes_.try_emplace(source.path, source.hash).first->second != source.hash &&
        std::ranges::count(changed, source.path, &Source::path) == 0) {
      changed.push_back(source);
    }
  }
  return changed;
}

void Provenance::record(Date began, Findings& findings) {
  auto& result = findings.result;
  const auto doubt = [&](const std::string& what) {
    findings.evidence_is_lost(fmt::format(
        "{} has changed during the campaign, so the cases are not of one build; run them again, "
        "as with --rerun-failed",
        what));
  };
  if (findings.daemon_sources.is_object()) {
    result.sources = sources_from(findings.daemon_sources, scenario_);
    if (findings.daemon_sources.at("program") != daemon_) {
      doubt("orreryd");
    }
  }
  for (const auto& source : result.sources) {
    if (source.key == source_key::linked && source.hash.empty() && !present_hash(source).empty()) {
      doubt(source.path);
    }
  }
  const auto written = paths_in_modules(findings.script_files);
  for (const auto& file : with_linked_paths(findings.script_files, written)) {
    // It is hashed only now, so one that has changed may not be what the script read. Data may
    // change between cases too, as an instrument's log does.
    const bool is_code = is_module(file);
    auto hash = hash_of_file(file).value_or("");
    const auto path = spelt_like(result.file, file);
    if (has_changed_since(is_code ? began : began_, file)) {
      hash.clear();
      result.notes.push_back(path + ", which the script uses, was written during the campaign");
      // Unless an earlier case has seen it, no later one is known to get what this one got.
      expect(std::array{Source{"", path, "unknown"}});
    }
    result.sources.push_back(
        {std::string(is_code ? source_key::script : source_key::data), path, std::move(hash)});
  }
  record_listings_and_probes(written, findings);
  for (const auto& source : expect(result.sources)) {
    if (source.key != source_key::data) {
      doubt(source.path);
    }
  }
}

}  // namespace orrery::campaign
