#include "orrery/campaign/campaign.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "orrery/campaign/procedure_files.hpp"
#include "orrery/config/documents.hpp"
#include "orrery/config/read_file.hpp"
#include "orrery/core/text.hpp"
#include "orrery/run_file/run_file.hpp"

namespace orrery::campaign {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t newest_campaign_version = 1;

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
      const auto text = config::read_file(file);
      procedures.push_back({stem, file, hash_of_file(file).value_or(""),
                            text ? declared_requirements(*text) : std::nullopt});
    } else if (!fs::equivalent(namesake->file, file, ignored)) {
      return failure(fmt::format("{} and {} would both be the case {}; rename one",
                                 printable(namesake->file.string()), printable(file.string()),
                                 quoted(stem)));
    }
  }
  return {};
}

bool Campaign::sets(std::string_view key) const {
  return std::ranges::count(overrides, key, key_of) > 0 || (monte_carlo && monte_carlo->sets(key));
}

std::string_view key_of(std::string_view assignment) {
  return trimmed(assignment.substr(0, assignment.find('=')));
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
