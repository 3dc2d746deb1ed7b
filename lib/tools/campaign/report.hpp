#pragma once

// What a campaign found. report.json is these structures, field by field, and the other reports are
// views of them. Times of the simulation are decimal seconds, as everywhere in JSON.

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/rpc/json.hpp"

namespace orrery::campaign {

/// The gravest comes first.
enum class Verdict : std::uint8_t { fail, error, invalid, pass };

inline constexpr std::array verdicts{Verdict::pass, Verdict::fail, Verdict::error,
                                     Verdict::invalid};

/// "PASS"
std::string_view name_of(Verdict verdict);

struct Check {
  Verdict verdict = Verdict::error;
  Verdict raw = Verdict::error;  ///< What the values alone said.
  std::string name;
  bool is_parameter = false;  ///< Or else `name` is a stream, or a label of the script's.
  std::string expected;       ///< In words.
  Json low;
  Json high;
  Json actual;
  std::string label;  ///< Of `actual`, if it has one.
  std::string span;   ///< "within", "during", or empty for an instant.
  Json least;         ///< With `most`, the extremes of a check that took time.
  Json most;
  std::string unit;
  std::string from;
  std::string time;
  std::string file;
  std::string helper;  ///< That file, from the procedure's folder. Empty if it is the procedure.
  int line = 0;
  std::string step;
  std::string message;
  std::vector<std::string> invalid_because;
  Json samples;  ///< `[[seconds, value]...]` around it. A value that is not a number is null.
  std::size_t run = 0;  ///< How many checkpoints had been restored, each of which begins a run.
};

/// A line of the as-run log.
struct Entry {
  std::string event;  ///< step, note, action or error
  std::string text;
  std::string time;
  int line = 0;
  std::string helper{};  ///< As a check's.
};

/// A file that a case was made from.
struct Source {
  std::string key;   ///< That names it in the scenario, or else a `source_key`.
  std::string path;  ///< From the directory that the campaign was started in.
  std::string hash;  ///< Empty if it is not known what the case got.

  bool operator==(const Source&) const = default;
};

/// The files of an earlier run of a case, which are kept.
struct EarlierAttempt {
  std::string folder;     ///< Relative to the report.
  std::string verdict{};  ///< Empty if it is not known.
  std::string started{};
  std::vector<std::string> reasons{};

  /// "FAIL of 2030-01-02T03:04:05Z: " and its first reason.
  [[nodiscard]] std::string describe() const;
};

struct Warning {
  std::string kind;
  std::string name;
  std::uint64_t count = 0;
  std::string message;
};

/// What a case ran on, and how well that kept time.
struct BenchRecord {
  std::string host;
  std::string scenario;  ///< Empty if none was ever loaded.
  std::string dt;
  std::string joined_at;  ///< Unless it is empty, the run was under way already.
  bool paced = false;
  bool realtime = false;
  std::uint64_t ticks = 0;
  std::uint64_t overruns = 0;
  std::int64_t lateness_p99_ns = 0;
  std::int64_t lateness_max_ns = 0;
  std::vector<std::string> real;
  std::vector<std::string> peers;
  std::vector<std::string> models;
};

struct CaseResult {
  std::string name;
  Verdict verdict = Verdict::error;
  std::vector<std::string> reasons;       ///< Why it is not PASS, the decisive one first.
  std::vector<Verdict> earlier_verdicts;  ///< Of the attempts that were rerun.
  std::vector<EarlierAttempt> earlier_attempts;
  std::string procedure;
  std::string file;
  std::string file_hash;
  std::string scenario_hash;
  std::vector<Source> sources;
  std::string description;
  std::vector<std::string> requirements;
  Json budget = Json::object();  ///< What its checks allowed the bench.
  bool has_begun = false;        ///< Until it has, its requirements are unknown.
  std::int64_t number = 0;
  Json parameters = Json::object();
  std::vector<std::string> parameters_read;  ///< By the script.
  std::vector<std::string> set;
  std::string started;  ///< A date. Empty if it was not run.
  double wall_seconds = 0;
  std::string time;
  std::string digest;
  std::vector<Check> checks;
  std::vector<Entry> log;
  std::string output;  ///< The end of what the script printed.
  std::vector<std::string> notes;
  std::vector<Warning> warnings;
  BenchRecord bench;
  std::string folder;    ///< Relative to the report. Empty if there is none.
  std::string run_file;  ///< Likewise.
  bool is_lean = false;  ///< That file lacks samples, until a replay records it again.
  std::string repeat;    ///< The command that runs this case alone.
};

struct Requirement {
  std::string id;
  std::string text{};
};

/// One of a campaign's procedures, whether or not a case of it was run.
struct ListedProcedure {
  std::string name;
  std::vector<std::string> requirements{};
  bool are_requirements_known = false;  ///< From its text alone.
};

struct Shard {
  std::size_t index = 1;
  std::size_t count = 1;
  std::string fingerprint{};         ///< The same in shards that belong together.
  std::vector<std::string> names{};  ///< Of the cases of all shards, in order.

  /// The index of the shard that runs the case at this position in `names`.
  [[nodiscard]] std::size_t owner_of(std::size_t position) const { return position % count + 1; }
};

class Totals {
 public:
  void add(Verdict verdict) { ++counts_.at(static_cast<std::size_t>(verdict)); }

  [[nodiscard]] std::size_t operator[](Verdict verdict) const {
    return counts_.at(static_cast<std::size_t>(verdict));
  }
  [[nodiscard]] std::size_t all() const;

  /// Nothing if there are no cases.
  [[nodiscard]] std::optional<Verdict> gravest() const;

  /// "10 PASS, 2 FAIL"
  [[nodiscard]] std::string describe() const;

 private:
  std::array<std::size_t, verdicts.size()> counts_{};
};

/// A row of the requirement matrix.
struct Coverage {
  Requirement requirement;
  bool is_listed;  ///< By the campaign, and not only by a procedure.
  std::vector<const CaseResult*> cases{};
  Totals totals{};
  /// The procedures that cover it, or may, and have cases that are not among `cases`.
  std::vector<std::string> left_out{};

  /// The gravest verdict of its cases, or "UNCOVERED". "PARTIAL" if they passed, but are not all.
  [[nodiscard]] std::string_view status() const;
};

struct Report {
  std::string campaign;
  std::string orrery;  ///< The release that ran it.
  std::string started;
  std::string scenario;  ///< As it was asked for.
  std::string socket;    ///< Of a live daemon, or empty.
  double wall_seconds = 0;
  std::size_t jobs = 1;
  std::size_t cases_in_campaign = 0;
  std::optional<Shard> shard;
  std::vector<std::string> notes;
  std::vector<Requirement> listed_requirements;
  std::vector<CaseResult> cases;
  std::string build;  ///< Of the Orrery that made each pass. Empty if it was not recorded.
  Json budget = Json::object();  ///< The campaign's.
  std::vector<ListedProcedure> procedures;
  std::vector<std::string> script_parameters;  ///< Drawn, and put at no key of the scenario.
  std::vector<std::string> kept;               ///< The cases that a rerun did not run again.

  [[nodiscard]] Totals totals() const;
  [[nodiscard]] bool has_passed() const { return totals().gravest() == Verdict::pass; }

  /// "this is only 3 of the campaign's 5 cases" if it is, and then `notes`.
  [[nodiscard]] std::vector<std::string> all_notes() const;

  /// It points into `cases`.
  [[nodiscard]] std::vector<Coverage> matrix() const;
};

Json report_json(const Report& report);

/// The same, with a line for each case. It takes a fraction of the memory.
std::string report_text(const Report& report);

Result<Report> parse_report(std::string_view text);

/// Throws Json::exception if a field has the wrong type.
Check parse_check(const Json& json);

/// A field that is null is one that is not known, and has its default.
Json without_nulls(Json object);

/// A value as people read it: a text without quotes, a number in full.
std::string value_text(const Json& value);

/// "FAIL, ERROR"
std::string verdicts_text(const std::vector<Verdict>& list);

/// "slew.mjs:12 at 3.5 s: ", or as much of it as is known.
std::string place_text(const std::string& file, int line, const std::string& time);

/// For a case that has a run file, in the report's `folder`.
std::string replay_command(const CaseResult& result, const std::filesystem::path& folder);

/// What a shell reads back as this one word.
std::string shell_word(std::string_view word);

}  // namespace orrery::campaign
