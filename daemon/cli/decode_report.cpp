#include "daemon/cli/decode_report.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "daemon/cli/table.hpp"
#include "orrery/core/text.hpp"
#include "orrery/rpc/rpc_error.hpp"

namespace orrery {
namespace {

/// Of the database on the terminal, and of the file.
constexpr std::size_t max_listed_warnings = 100;

DecodeReport::Form form_of_report(const Arguments& arguments, const Output& output) {
  using enum DecodeReport::Form;
  if (arguments.has("--csv") && (output.as_json() || arguments.has("--summary"))) {
    throw rpc_error(Error{"--csv goes with neither --json nor --summary"});
  }
  return arguments.has("--summary") ? summary
         : arguments.has("--csv")   ? csv
         : output.as_json()         ? json
                                    : words;
}

std::string table_of_counts(const Json& counts) {
  Table table({"NAME", "OUTCOME", "COUNT"});
  for (const auto& row : counts) {
    table.add({row["name"].is_null() ? "(unknown)" : row["name"].get<std::string>(), row["outcome"],
               dump(row["count"])});
  }
  return table.text();
}

}  // namespace

DecodeReport::DecodeReport(const Arguments& arguments, const Output& output,
                           std::vector<Kind> kinds, std::span<const Mistake> flaws)
    : output_(output),
      file_(arguments.one("FILE")),
      form_(form_of_report(arguments, output)),
      wants_raw_(arguments.has("--raw")),
      kinds_(std::move(kinds)),
      warnings_(flaws.begin(), flaws.end()),
      max_warnings_(flaws.size() + max_listed_warnings) {
  kinds_.emplace_back();
  choose(arguments.all("--name"));
  std::error_code is_unknown;
  if (const auto size = std::filesystem::file_size(file_, is_unknown);
      !is_unknown && file_ != "-") {
    file_size_ = size;
  }
  for (const auto& flaw : flaws.first(std::min(flaws.size(), max_listed_warnings))) {
    log_.write({Severity::warning, flaw.describe()});
  }
  if (flaws.size() > max_listed_warnings) {
    log_.write({Severity::warning,
                fmt::format("the database has {} flaws; --json lists them all", flaws.size())});
  }
}

void DecodeReport::choose(const std::vector<std::string>& patterns) {
  for (auto& kind : kinds_) {
    kind.is_chosen = patterns.empty();
  }
  for (const auto& pattern : patterns) {
    Suggestion suggestion(pattern);
    bool is_found = false;
    for (auto& kind : kinds_) {
      if (!kind.name.empty() && (matches(pattern, kind.name) || pattern == kind.path)) {
        kind.is_chosen = is_found = true;
      }
      suggestion.consider(kind.name);
    }
    if (!is_found) {
      throw rpc_error(Error{"--name: the database has no " + quoted(pattern) + suggestion.hint()});
    }
  }
}

int DecodeReport::run(const std::function<Totals()>& read) {
  if (form_ == Form::csv) {
    choose_columns(read);
  }
  const auto totals = read();
  log_.show_progress("");
  if (!status_of_printing_) {
    conclude(totals);
  }
  return status_of_printing_.value_or(status_);
}

/// A pipe cannot be read twice, so it may hold any kind.
void DecodeReport::choose_columns(const std::function<Totals()>& read) {
  if (file_size_) {
    is_surveying_ = true;
    form_ = Form::summary;
    read();
    form_ = Form::csv;
    is_surveying_ = false;
    count_ = 0;
    bytes_ = 0;
  }
  for (auto& kind : kinds_) {
    const bool was_seen = std::exchange(kind.counts, {}) != decltype(kind.counts){};
    kind.has_columns = kind.is_chosen && !kind.name.empty() && (was_seen || !file_size_);
  }
}

std::int64_t DecodeReport::count(mission::Outcome outcome) const {
  std::int64_t sum = 0;
  for (const auto& kind : kinds_) {
    sum += kind.counts[index_of(outcome)];
  }
  return sum;
}

bool DecodeReport::begin_item(const Kind& kind) {
  if (form_ == Form::csv && !kind.has_columns && !kind.name.empty()) {
    stop("it has changed while it was read, and " + quoted(kind.name) + " has no columns");
    return false;
  }
  const bool is_first = !std::exchange(has_items_, true);
  if (form_ == Form::json) {
    text_.append(is_first ? "{\"messages\":[\n" : ",\n");
  }
  return true;
}

bool DecodeReport::advance(std::size_t bytes) {
  bytes_ += bytes;
  if (!output_.print(text_.take())) {
    status_of_printing_ = report_unprinted();
  }
  show_progress();
  return !status_of_printing_ && status_ == 0;
}

void DecodeReport::show_progress() {
  constexpr std::uint64_t long_file = 4'000'000;
  constexpr std::size_t width = 30;
  const auto now = std::chrono::steady_clock::now();
  if (bytes_ < long_file || now < next_progress_ ||
      (form_ != Form::summary && output_.is_terminal())) {
    return;
  }
  next_progress_ = now + std::chrono::milliseconds(100);
  auto line = fmt::format("{} {} MB", is_surveying_ ? "finding the columns" : "decoding",
                          bytes_ / 1'000'000);
  if (file_size_) {
    const auto size = std::max(*file_size_, bytes_);
    line = fmt::format("[{:<{}}] {:3}%  {}", std::string(width * bytes_ / size, '#'), width,
                       100 * bytes_ / size, line);
  }
  log_.show_progress(line);
}

void DecodeReport::warn(const Mistake& mistake) {
  warnings_.push_back(mistake);
  log_.write({Severity::warning, mistake.describe()});
}

void DecodeReport::stop(const std::string& why) {
  if (!has_items_) {
    log_.show_progress("");
    throw rpc_error(std::vector{Mistake{{file_}, why}});
  }
  if (std::exchange(status_, static_cast<int>(Blame::input)) == 0) {
    warn({{file_}, why});
  }
}

Json DecodeReport::counts_json() const {
  auto rows = Json::array();
  for (const auto& kind : kinds_) {
    for (std::size_t outcome = 0; kind.is_chosen && outcome < kind.counts.size(); ++outcome) {
      if (kind.counts[outcome] > 0) {
        rows.push_back(object_of({{"name", kind.name.empty() ? Json() : Json(kind.name)},
                                  {"outcome", mission::outcome_names[outcome]},
                                  {"count", kind.counts[outcome]}}));
      }
    }
  }
  return rows;
}

void DecodeReport::conclude(const Totals& totals) {
  Json rest{{"warnings", mistakes_json(warnings_)}};
  std::string line;
  for (const auto& [key, number] : totals) {
    rest[std::string(key)] = number;
    line += fmt::format("{}{}: {}", line.empty() ? "" : ", ", key, number);
  }
  std::ranges::replace(line, '_', ' ');
  if (form_ == Form::csv) {
    log_.write({.message = line});
  } else if (form_ == Form::json) {
    text_.append((has_items_ ? "\n]," : "{\"messages\":[],") + dump(rest).substr(1) + '\n');
  } else if (output_.as_json()) {
    rest["counts"] = counts_json();
    text_.append(dump(rest, 2) + '\n');
  } else {
    text_.append((form_ == Form::summary ? table_of_counts(counts_json()) : "") + line + '\n');
  }
  if (!output_.print(text_.take())) {
    status_of_printing_ = report_unprinted();
  }
}

}  // namespace orrery
