#include "orrery/campaign/merge.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "orrery/campaign/case_folder.hpp"
#include "orrery/campaign/draws.hpp"
#include "orrery/campaign/report_folder.hpp"
#include "orrery/campaign/shard_sources.hpp"

namespace orrery::campaign {
namespace {

namespace fs = std::filesystem;

using FileLog = std::function<void(const std::string&)>;

Result<> add_shard(Shards& shards, const fs::path& given, Report report) {
  if (!report.shard || report.shard->index < 1 || report.shard->index > report.shard->count) {
    return failure(given.string() + " is not the report of a shard; run each with --shard I/N");
  }
  const auto& shard = *report.shard;
  if (!shards.empty()) {
    const auto& other = shards.begin()->second;
    if (other.report.shard->count != shard.count) {
      return failure(fmt::format("{} is one of {} shards, but {} is one of {}", given.string(),
                                 shard.count, other.folder.string(), other.report.shard->count));
    }
    if (other.report.shard->fingerprint != shard.fingerprint) {
      return failure(fmt::format(
          "{} and {} do not belong together: their campaigns, scenarios, procedures, filters or "
          "overrides differ; run all shards from the same files, with the same options",
          other.folder.string(), given.string()));
    }
  }
  const auto index = shard.index;
  if (shards.contains(index)) {
    return failure(fmt::format("{} and {} are both shard {}/{}; give each shard once",
                               shards[index].folder.string(), given.string(), index, shard.count));
  }
  std::error_code ignored;
  shards[index] = {fs::is_directory(given, ignored) ? given : given.parent_path(),
                   std::move(report)};
  return {};
}

Result<Shards> read_shards(std::span<const fs::path> folders, const fs::path& out) {
  if (folders.empty()) {
    return failure("name the folder of each shard");
  }
  Shards shards;
  for (const auto& folder : folders) {
    const auto added = ReportFolder::read(folder).and_then(
        [&](Report report) { return add_shard(shards, folder, std::move(report)); });
    if (!added) {
      return failure(added.error());
    }
  }
  for (const auto& [index, shard] : shards) {
    if (std::error_code ignored; fs::equivalent(shard.folder / ".", out, ignored)) {
      return failure(fmt::format("{} holds shard {}; choose another --out", out.string(), index));
    }
  }
  return compare_sources(shards).map([&] { return std::move(shards); });
}

/// A report is a file that anyone may have changed, so it is not left to say where to write.
bool is_case_folder(const fs::path& folder) {
  const auto name = folder.filename();
  return folder.parent_path() == "cases" && !name.empty() && !name.string().starts_with('.');
}

Result<> adopt_files(CaseResult& result, const fs::path& shard_folder, const ReportFolder& out,
                     const FileLog& file_log) {
  const auto from = shard_folder / result.folder;
  if (std::error_code ignored; is_case_folder(result.folder) && fs::is_directory(from, ignored)) {
    const CaseFolder folder(out.path(), result.folder);
    return folder.adopt(from).map([&](const std::string& line) {
      if (!line.empty()) {
        file_log(line);
      }
      result.earlier_attempts = folder.earlier_attempts();
    });
  }
  if (!result.folder.empty()) {
    result.notes.push_back("its files were not in " + shard_folder.string() + " to be merged");
  }
  result.folder.clear();
  result.run_file.clear();
  result.earlier_attempts.clear();
  return {};
}

Report merged_heading(Shards& shards) {
  const auto& first = shards.begin()->second.report;
  Report merged{first.campaign, first.orrery, first.started, first.scenario, first.socket};
  merged.jobs = 0;
  merged.cases_in_campaign = first.cases_in_campaign;
  merged.listed_requirements = first.listed_requirements;
  merged.build = first.build;
  merged.budget = first.budget;
  merged.procedures = first.procedures;
  merged.script_parameters = first.script_parameters;
  if (first.build.empty()) {
    merged.notes.emplace_back(
        "the shards are of an earlier release, and do not say what their procedures imported");
  }
  if (shards.size() < first.shard->count) {
    merged.notes.push_back(fmt::format("only {} of the {} shards were there to be merged",
                                       shards.size(), first.shard->count));
  }
  for (auto& [index, shard] : shards) {
    merged.started = std::min(merged.started, shard.report.started);
    merged.wall_seconds = std::max(merged.wall_seconds, shard.report.wall_seconds);
    merged.jobs += shard.report.jobs;
    // What a shard has said of its own draws is judged again, of all.
    const auto of_draws = judge_draws(shard.report);
    for (const auto& note : shard.report.notes) {
      if (std::ranges::count(of_draws, note) == 0) {
        merged.notes.push_back(fmt::format("shard {}: {}", index, note));
      }
    }
    std::ranges::copy(shard.report.kept, std::back_inserter(merged.kept));
  }
  return merged;
}

CaseResult missing_case(const std::string& name, std::size_t index, std::size_t count) {
  CaseResult result;
  result.name = name;
  result.procedure = name.substr(0, name.rfind('#'));
  result.reasons = {fmt::format("not run: there is no result from shard {}/{}", index, count)};
  return result;
}

Result<Report> merge_into(const ReportFolder& out, Shards& shards, const FileLog& file_log) {
  if (const auto line = out.replacement(); !line.empty()) {
    file_log(line);
  }
  auto merged = merged_heading(shards);
  std::map<std::pair<std::size_t, std::string>, CaseResult*> results;
  for (auto& [index, shard] : shards) {
    for (auto& result : shard.report.cases) {
      results[{index, result.name}] = &result;
    }
  }
  const auto& whole = *shards.begin()->second.report.shard;
  for (std::size_t position = 0; position < whole.names.size(); ++position) {
    const auto& name = whole.names[position];
    const auto owner = whole.owner_of(position);
    auto* result = results[{owner, name}];
    if (result == nullptr) {
      merged.cases.push_back(missing_case(name, owner, whole.count));
      continue;
    }
    if (const auto adopted = adopt_files(*result, shards[owner].folder, out, file_log); !adopted) {
      return failure(adopted.error());
    }
    merged.cases.push_back(std::move(*result));
  }
  std::ranges::copy(judge_draws(merged), std::back_inserter(merged.notes));
  for (const auto& result : merged.cases) {
    if (!result.folder.empty()) {
      CaseFolder(out.path(), result.folder).overrule(result);
    }
  }
  return out.write(merged).map([&] { return std::move(merged); });
}

}  // namespace

Result<Report> merge(std::span<const fs::path> folders, const fs::path& out,
                     const FileLog& file_log) {
  return read_shards(folders, out).and_then([&](Shards shards) {
    return ReportFolder::open(out).and_then(
        [&](const ReportFolder& folder) { return merge_into(folder, shards, file_log); });
  });
}

}  // namespace orrery::campaign
