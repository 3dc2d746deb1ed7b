#include "orrery/campaign/report.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery::campaign {
namespace {

constexpr std::string_view report_format = "orrery-report";
constexpr int report_version = 1;
constexpr int max_report_depth = 64;

/// Copying JSON recurses, though parsing it does not.
bool is_nested_within(const Json& json, int depth) {
  return !json.is_structured() ||
         (depth > 0 && std::all_of(json.begin(), json.end(), [depth](const Json& part) {
            return is_nested_within(part, depth - 1);
          }));
}

/// What a procedure covers.
struct Claim {
  const std::vector<std::string>* ids = nullptr;  ///< Null if nothing tells.
  std::size_t listed = 0;                         ///< Of its cases, in the report.
};

/// A case that has begun tells what its procedure covers; or else the procedure's text may.
std::map<std::string_view, Claim> claims_of(const Report& report) {
  std::map<std::string_view, Claim> claims;
  for (const auto& procedure : report.procedures) {
    claims[procedure.name].ids =
        procedure.are_requirements_known ? &procedure.requirements : nullptr;
  }
  for (const auto& result : report.cases) {
    auto& claim = claims[result.procedure];
    claim.ids = result.has_begun ? &result.requirements : claim.ids;
    ++claim.listed;
  }
  return claims;
}

}  // namespace

// A field that is missing has its default, so later releases can add fields and read these reports.

void to_json(Json& json, Verdict verdict) {
  json = name_of(verdict);
}

void from_json(const Json& json, Verdict& verdict) {
  const auto* known =
      std::ranges::find(verdicts, json.get<std::string>(), [](Verdict v) { return name_of(v); });
  verdict = known != verdicts.end() ? *known : Verdict::error;
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Check, verdict, raw, name, is_parameter, expected,
                                                low, high, actual, least, most, unit, from, time,
                                                file, line, step, message, invalid_because, samples,
                                                run, span, helper, label)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Entry, event, text, time, line, helper)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Source, key, path, hash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(EarlierAttempt, folder, verdict, started, reasons)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ListedProcedure, name, requirements,
                                                are_requirements_known)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Warning, kind, name, count, message)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(BenchRecord, host, scenario, dt, joined_at, paced,
                                                realtime, ticks, overruns, lateness_p99_ns,
                                                lateness_max_ns, real, peers, models)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CaseResult, name, verdict, reasons,
                                                earlier_verdicts, procedure, file, file_hash,
                                                scenario_hash, description, requirements, budget,
                                                has_begun, number, parameters, set, started,
                                                wall_seconds, time, digest, checks, log, output,
                                                notes, warnings, bench, folder, run_file, is_lean,
                                                repeat, earlier_attempts, sources, parameters_read)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Shard, index, count, fingerprint, names)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Report, campaign, orrery, started, scenario, socket,
                                                wall_seconds, jobs, cases_in_campaign, notes, build,
                                                budget, procedures, script_parameters, kept)

std::string_view name_of(Verdict verdict) {
  constexpr std::array<std::string_view, verdicts.size()> names{"FAIL", "ERROR", "INVALID", "PASS"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string EarlierAttempt::describe() const {
  if (verdict.empty()) {
    return "its verdict is not known";
  }
  return verdict + " of " + started + (reasons.empty() ? "" : ": " + reasons.front());
}

std::size_t Totals::all() const {
  return std::accumulate(counts_.begin(), counts_.end(), std::size_t{0});
}

std::optional<Verdict> Totals::gravest() const {
  const auto* first = std::ranges::find_if(counts_, [](std::size_t count) { return count > 0; });
  return first != counts_.end() ? std::optional(static_cast<Verdict>(first - counts_.begin()))
                                : std::nullopt;
}

std::string Totals::describe() const {
  std::string text;
  for (const auto verdict : verdicts) {
    if ((*this)[verdict] > 0) {
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", (*this)[verdict], name_of(verdict));
    }
  }
  return text;
}

std::string_view Coverage::status() const {
  const auto gravest = totals.gravest();
  if (gravest == Verdict::pass && !left_out.empty()) {
    return "PARTIAL";
  }
  return gravest ? name_of(*gravest) : "UNCOVERED";
}

Totals Report::totals() const {
  Totals sum;
  for (const auto& result : cases) {
    sum.add(result.verdict);
  }
  return sum;
}

std::vector<std::string> Report::all_notes() const {
  auto all = notes;
  if (cases.size() < cases_in_campaign) {
    all.insert(
        all.begin(),
        fmt::format("this is {}{} of the campaign's {} cases",
                    shard ? fmt::format("shard {}/{}, with ", shard->index, shard->count) : "only ",
                    cases.size(), cases_in_campaign));
  }
  return all;
}

std::vector<Coverage> Report::matrix() const {
  auto claims = claims_of(*this);
  std::vector<Coverage> rows;
  std::map<std::string_view, std::size_t> row_of;
  for (const auto& requirement : listed_requirements) {
    row_of[requirement.id] = rows.size();
    rows.push_back({requirement, true});
  }
  for (const auto& result : cases) {
    const auto* ids = result.has_begun ? &result.requirements : claims[result.procedure].ids;
    for (const auto& id : ids != nullptr ? *ids : result.requirements) {
      if (row_of.try_emplace(id, rows.size()).second) {
        rows.push_back({{id}, false});
      }
      if (auto& row = rows[row_of[id]]; row.cases.empty() || row.cases.back() != &result) {
        row.cases.push_back(&result);
        row.totals.add(result.verdict);
      }
    }
  }
  for (const auto& procedure : procedures) {
    const auto& [ids, listed] = claims[procedure.name];
    const bool is_whole = listed * procedures.size() >= cases_in_campaign;
    for (auto& row : rows) {
      if (ids == nullptr || (!is_whole && std::ranges::count(*ids, row.requirement.id) > 0)) {
        row.left_out.push_back(procedure.name);
      }
    }
  }
  std::sort(rows.begin() + std::ssize(listed_requirements), rows.end(),
            [](const auto& a, const auto& b) { return a.requirement.id < b.requirement.id; });
  return rows;
}

namespace {

Json all_but_the_cases(const Report& report) {
  Json json = report;
  json["format"] = report_format;
  json["version"] = report_version;
  json["ok"] = report.has_passed();
  json["shard"] = report.shard ? Json(*report.shard) : Json();
  const auto totals = report.totals();
  for (const auto verdict : verdicts) {
    json["totals"][std::string(name_of(verdict))] = totals[verdict];
  }
  auto& rows = json["requirements"] = Json::array();
  for (const auto& row : report.matrix()) {
    auto names = Json::array();
    for (const auto* result : row.cases) {
      names.push_back(result->name);
    }
    rows.push_back({{"id", row.requirement.id},
                    {"text", row.requirement.text},
                    {"listed", row.is_listed},
                    {"verdict", row.status()},
                    {"left_out", row.left_out},
                    {"cases", std::move(names)}});
  }
  return json;
}

}  // namespace

Json report_json(const Report& report) {
  auto json = all_but_the_cases(report);
  json["cases"] = report.cases;
  return json;
}

std::string report_text(const Report& report) {
  auto text = dump(all_but_the_cases(report), 1);
  text.resize(text.rfind('\n'));
  text += ",\n \"cases\": [";
  for (const auto& result : report.cases) {
    text.append(&result == report.cases.data() ? "\n  " : ",\n  ").append(dump(Json(result)));
  }
  text += "\n ]\n}\n";
  return text;
}

Result<Report> parse_report(std::string_view text) try {
  const auto json = Json::parse(text);
  if (!is_nested_within(json, max_report_depth)) {
    return failure(fmt::format("it is nested more than {} deep", max_report_depth));
  }
  if (!json.is_object() || json.value("format", "") != report_format) {
    return failure("it is not a report of Orrery's");
  }
  if (json.at("version").get<int>() > report_version) {
    return failure(
        fmt::format("this Orrery reads reports up to version {}; upgrade it", report_version));
  }
  auto report = json.get<Report>();
  json.at("cases").get_to(report.cases);
  if (!json.at("shard").is_null()) {
    report.shard = json.at("shard").get<Shard>();
  }
  for (const auto& row : json.at("requirements")) {
    if (row.at("listed").get<bool>()) {
      report.listed_requirements.push_back({row.at("id"), row.at("text")});
    }
  }
  return report;
} catch (const Json::exception& exception) {
  return failure("it is damaged: " + printable(fitted(exception.what(), 200)));
}

Check parse_check(const Json& json) {
  return json.get<Check>();
}

Json without_nulls(Json object) {
  for (auto field = object.begin(); object.is_object() && field != object.end();) {
    field = field->is_null() ? object.erase(field) : std::next(field);
  }
  return object;
}

std::string value_text(const Json& value) {
  if (value.is_string()) {
    return value;
  }
  return value.is_number_float() ? format_real(value) : value.is_null() ? "" : dump(value);
}

std::string verdicts_text(const std::vector<Verdict>& list) {
  std::string text;
  for (const auto verdict : list) {
    text.append(text.empty() ? "" : ", ").append(name_of(verdict));
  }
  return text;
}

std::string place_text(const std::string& file, int line, const std::string& time) {
  auto text = file;
  text += text.empty() || line == 0 ? "" : ':' + std::to_string(line);
  text += time.empty() ? "" : fmt::format("{}at {} s", text.empty() ? "" : " ", time);
  return text.empty() ? text : text + ": ";
}

std::string replay_command(const CaseResult& result, const std::filesystem::path& folder) {
  return "orrery replay " + shell_word((folder / result.run_file).string());
}

std::string shell_word(std::string_view word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+=.,/:@").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) {
    return std::string(word);
  }
  std::string text = "'";
  for (const char letter : word) {
    text += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
  }
  return text + '\'';
}

}  // namespace orrery::campaign
