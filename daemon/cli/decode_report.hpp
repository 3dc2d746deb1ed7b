#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <optional>
#include <span>

#include "daemon/cli/output.hpp"
#include "daemon/cli/subcommand.hpp"
#include "daemon/cli/text_buffer.hpp"
#include "daemon/console_log.hpp"
#include "orrery/mission/decoder.hpp"
#include "orrery/rpc/json.hpp"

namespace orrery {

/// What `orrery decode` does alike for frames and for packets: it chooses them, counts them, prints
/// as it goes, and lists what was wrong.
class DecodeReport {
 public:
  enum class Form { words, json, csv, summary };

  /// A message or a container of the database. The last one stands for all that are unknown.
  struct Kind {
    std::string name;
    std::string path{};
    bool is_chosen = true;
    bool has_columns = false;
    std::array<std::int64_t, mission::outcome_names.size()> counts{};
  };

  /// Counts for the end, under their keys in JSON.
  using Totals = std::vector<std::pair<std::string_view, std::int64_t>>;

  DecodeReport(const Arguments& arguments, const Output& output, std::vector<Kind> kinds,
               std::span<const Mistake> flaws);

  /// Returns the exit status. `read` goes through the file: twice for CSV, whose heading has to
  /// know which kinds there are.
  int run(const std::function<Totals()>& read);

  // For `read`.

  [[nodiscard]] Form form() const { return form_; }
  [[nodiscard]] bool wants_raw() const { return wants_raw_; }
  [[nodiscard]] const std::string& file() const { return file_; }
  /// Nothing for a pipe.
  [[nodiscard]] std::optional<std::uint64_t> file_size() const { return file_size_; }
  [[nodiscard]] const std::vector<Kind>& kinds() const { return kinds_; }
  [[nodiscard]] std::size_t unknown_kind() const { return kinds_.size() - 1; }
  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] std::int64_t count(mission::Outcome outcome) const;
  [[nodiscard]] TextBuffer& text() { return text_; }

  /// Counts one. If that returns true, its item is to be appended to text().
  bool add(std::size_t kind, mission::Outcome outcome) {
    ++count_;
    ++kinds_[kind].counts[index_of(outcome)];
    return form_ != Form::summary && kinds_[kind].is_chosen && begin_item(kinds_[kind]);
  }

  /// Prints the items of that many more bytes of the file. False if reading on is of no use.
  bool advance(std::size_t bytes);

  [[nodiscard]] bool takes_warnings() const {
    return !is_surveying_ && warnings_.size() < max_warnings_;
  }
  void warn(const Mistake& mistake);

  /// Once an item has been printed, the document is finished rather than replaced by an error.
  void stop(const std::string& why);

 private:
  void choose(const std::vector<std::string>& patterns);
  void choose_columns(const std::function<Totals()>& read);
  bool begin_item(const Kind& kind);
  void show_progress();
  void conclude(const Totals& totals);
  [[nodiscard]] Json counts_json() const;

  const Output& output_;
  ConsoleLog log_;
  std::string file_;
  std::optional<std::uint64_t> file_size_;
  Form form_;
  bool wants_raw_;
  std::vector<Kind> kinds_;
  TextBuffer text_;

  bool is_surveying_ = false;
  bool has_items_ = false;
  std::int64_t count_ = 0;
  std::uint64_t bytes_ = 0;
  std::chrono::steady_clock::time_point next_progress_;
  std::vector<Mistake> warnings_;
  std::size_t max_warnings_;
  int status_ = 0;
  std::optional<int> status_of_printing_;
};

int decode_log(const Arguments& arguments, const Output& output);
int decode_packets(const Arguments& arguments, const Output& output);

}  // namespace orrery
