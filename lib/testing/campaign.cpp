#include "orrery/testing/campaign.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "orrery/config/documents.hpp"
#include "orrery/core/text.hpp"
#include "orrery/journal/run_file.hpp"

namespace orrery::campaign {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t newest_campaign_version = 1;
constexpr std::string_view procedure_extension = ".mjs";

/// What procedures import is kept under such names.
bool is_passed_over(const std::string& name) {
  return name.starts_with('.') || name.starts_with('_') || name == "node_modules";
}

Result<std::vector<fs::path>> procedures_below(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (is_passed_over(entry->path().filename())) {
      entry.disable_recursion_pending();
    } else if (entry->path().extension() == procedure_extension) {
      files.push_back(entry->path());
    }
  }
  if (error || files.empty()) {
    return failure(fmt::format("the folder \"{}\" {}", printable(folder.string()),
                               error ? "cannot be read: " + error.message() : "has no .mjs file"));
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::string nearest_neighbour(const fs::path& missing) {
  const auto name = missing.filename().string();
  Suggestion suggestion(missing.has_extension() ? name : name + std::string(procedure_extension));
  std::error_code error;
  for (fs::directory_iterator entry(fs::absolute(missing, error).parent_path(), error), end;
       !error && entry != end; entry.increment(error)) {
    suggestion.consider(entry->path().filename().string());
  }
  return suggestion.hint();
}

Result<std::vector<fs::path>> procedures_at(const fs::path& path) {
  std::error_code error;
  const auto status = fs::status(path, error);
  if (fs::is_directory(status)) {
    return procedures_below(path);
  }
  if (error) {
    return failure(fmt::format("the procedure \"{}\" cannot be read: {}{}",
                               printable(path.string()), error.message(), nearest_neighbour(path)));
  }
  if (path.extension() != procedure_extension || path.filename().string().starts_with('.')) {
    return failure(fmt::format("\"{}\" is not a procedure, which is a file called NAME.mjs",
                               printable(path.string())));
  }
  return std::vector{path};
}

void read_requirement_list(const Node& node, std::vector<Requirement>& requirements) {
  if (node.is_mapping()) {
    for (const auto& [id, text] : Mapping(node).entries()) {
      requirements.push_back({id, text.is_null() ? "" : text.text().value_or("")});
    }
    return;
  }
  std::set<std::string> seen;
  for (const auto& item : node.items()) {
    if (const auto id = item.text(); id && seen.insert(*id).second) {
      requirements.push_back({*id});
    } else if (id) {
      item.reject(quoted(*id) + " is listed twice");
    }
  }
}

std::vector<Requirement> read_requirements(const Node& node, Documents& documents) {
  std::vector<Requirement> requirements;
  if (!node.is_scalar()) {
    read_requirement_list(node, requirements);
  } else if (const auto file = node.file()) {
    if (const auto root = documents.open(*file, node)) {
      read_requirement_list(*root, requirements);
    }
  }
  return requirements;
}

Json read_budget(const Node& node) {
  Mapping keys(node);
  auto budget = Json::object();
  for (const auto* count : {"overruns", "gaps", "foreign_commands"}) {
    if (const auto most = keys.optional(count).integer(0)) {
      budget[count] = *most;
    }
  }
  const auto holdover = keys.optional("holdover");
  if (const auto most = holdover.time(); most && *most < Duration::zero()) {
    holdover.reject("expected 0 or more");
  } else if (most) {
    budget["holdover"] = format_seconds(*most);
  }
  return budget;
}

void read_procedures(const Node& node, Campaign& campaign) {
  const auto items = node.one_or_more();
  if (node && !node.is_mapping() && items.empty()) {
    node.reject("expected one or more files or folders");
  }
  for (const auto& item : items) {
    if (const auto path = item.file()) {
      item.accept(campaign.add_procedures(*path));
    }
  }
}

void read_campaign_keys(const Node& root, Documents& documents, Campaign& campaign) {
  Mapping keys(root);
  const auto version = keys.optional("version");
  if (version.integer(1) > newest_campaign_version) {
    version.reject(fmt::format("this Orrery reads campaigns up to version {}; upgrade it",
                               newest_campaign_version));
  }
  campaign.name = keys.optional("campaign").text().value_or(campaign.name);
  campaign.scenario = keys.required("scenario").file().value_or("");
  read_procedures(keys.required("procedures"), campaign);
  campaign.timeout = keys.optional("timeout").positive_time().value_or(campaign.timeout);
  for (const auto& item : keys.optional("set").one_or_more()) {
    campaign.overrides.push_back(item.text().value_or(""));
  }
  campaign.records_all = keys.optional("record_all").boolean().value_or(false);
  campaign.requirements = read_requirements(keys.optional("requirements"), documents);
  campaign.budget = read_budget(keys.optional("budget"));
  if (const auto monte_carlo = keys.optional("monte_carlo")) {
    campaign.monte_carlo = read_monte_carlo(monte_carlo);
    if (const auto cases = campaign.monte_carlo->cases * std::ssize(campaign.procedures);
        cases > max_cases) {
      monte_carlo.reject(fmt::format("with {} procedures that is {} cases, and the limit is {}",
                                     campaign.procedures.size(), cases, max_cases));
    }
  }
}

}  // namespace

Result<> Campaign::add_procedures(const fs::path& path) {
  const auto files = procedures_at(path);
  if (!files) {
    return failure(files.error());
  }
  for (const auto& file : *files) {
    const auto stem = printable(file.stem().string());
    const auto namesake = std::ranges::find(procedures, stem, &Procedure::name);
    if (std::error_code ignored; namesake == procedures.end()) {
      procedures.push_back({stem, file, hash_of_file(file).value_or("")});
    } else if (!fs::equivalent(namesake->file, file, ignored)) {
      return failure(fmt::format("{} and {} would both be the case {}; rename one",
                                 printable(namesake->file.string()), printable(file.string()),
                                 quoted(stem)));
    }
  }
  return {};
}

std::optional<Campaign> read_campaign(const fs::path& file, Mistakes& mistakes) {
  Documents documents;
  Campaign campaign{file.stem().string()};
  if (const auto root = documents.open(file, mistakes)) {
    read_campaign_keys(*root, documents, campaign);
  }
  return mistakes.empty() ? std::optional(std::move(campaign)) : std::nullopt;
}

}  // namespace orrery::campaign
