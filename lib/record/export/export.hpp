#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/run_file/parameter_choice.hpp"

// A run file in other formats. Each export streams, with one block of each stream in memory.
namespace orrery {

/// Takes the bytes of an export, in pieces of some tens of kilobytes.
using ExportSink = std::function<Result<>(std::string_view)>;

struct ExportOptions {
  TimeRange range;
  ParameterChoice choice;  ///< For CSV.
  std::string bus;         ///< For a bus's traffic. Empty for all that the format takes.
  std::string stream{};    ///< For records. It may be empty if the run has one.
  StreamCodecs codecs{};
  bool has_labels = false;  ///< For CSV: a column `NAME.label` follows each parameter that has any.
};

struct Exported {
  std::int64_t count = 0;               ///< Of rows, messages or entries.
  std::vector<std::string> warnings{};  ///< What was asked for, and the file lacks.
};

/// A `time` column, then one for each parameter; and a row for each tick that has a sample.
Result<Exported> export_csv(const RunReader& reader, const ExportOptions& options,
                            const ExportSink& sink);

/// The stream of that name, if the file has its records.
Result<const RecordedStream*> stream_to_export(const RunInfo& run, const std::string& wanted);

/// Shows `write` each record of a stream within the range, until it returns false.
Result<Exported> export_records(const RunReader& reader, const RecordedStream& stream,
                                TimeRange range,
                                const std::function<bool(const StreamRecord&)>& write);

/// The as-run log: what the run was, what was done to it and by whom, and how it ended.
Result<Exported> export_log(const RunReader& reader, const ExportOptions& options,
                            const ExportSink& sink);

/// A cell in double quotes, in which no spreadsheet finds a formula.
std::string csv_text(std::string_view text);

/// The same, but a plain name goes without quotes.
std::string csv_heading(std::string_view name);

/// Gathers small pieces for a sink. After an error it takes nothing more.
class ExportBuffer {
 public:
  explicit ExportBuffer(const ExportSink& sink) : sink_(sink) {}

  /// False once the sink has failed.
  bool write(std::string_view bytes) {
    bytes_ += bytes;
    return bytes_.size() < capacity ? outcome_.has_value() : flush().has_value();
  }

  const Result<>& flush() {
    outcome_ = outcome_.and_then([this] { return sink_(bytes_); });
    bytes_.clear();
    return outcome_;
  }

 private:
  static constexpr std::size_t capacity = std::size_t{64} << 10U;

  const ExportSink& sink_;
  std::string bytes_;
  Result<> outcome_;
};

}  // namespace orrery
