#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "orrery/core/time.hpp"
#include "orrery/data/srdb.hpp"
#include "orrery/data/value.hpp"
#include "orrery/sim/stream_codec.hpp"
#include "orrery/system/descriptor.hpp"

// What a run file holds, row by row. docs/run-file.md is the format's definition.
namespace orrery {

/// Raised only by a change that an older reader would misread. New tables, facts and streams are
/// no such change.
inline constexpr int run_file_format = 2;

/// The migration of a stored scenario: each key that its format lacked, with the value that gives
/// the run as it was made.
inline std::map<std::string, std::string> settings_implied_by(int format) {
  if (format == 1) {
    return {{"simulation.convert", "false"}, {"simulation.maths", "host"}};
  }
  return {};
}

/// The values are SQLite application ids: "ORRN" and "ORCP".
enum class FileKind : std::uint32_t { run = 0x4F52'524E, checkpoint = 0x4F52'4350 };

/// "run file" or "checkpoint".
std::string_view name_of(FileKind kind);

/// What the first bytes of a file say.
struct FileHeader {
  FileKind kind;
  std::uint32_t format;
  std::uint64_t size;  ///< That the file should have.
};

/// The error says what else the file is, without its path: "is empty".
Result<FileHeader> read_file_header(const std::filesystem::path& file);

/// Says to every process that the file is being written, for as long as the result is kept.
[[nodiscard]] std::shared_ptr<const Descriptor> mark_as_being_written(Descriptor file);
bool is_being_written(const std::filesystem::path& file);

/// XXH3-128 in hexadecimal, as `xxhsum -H2` prints it.
std::string hash_of_bytes(std::string_view bytes);
Result<std::string> hash_of_file(const std::filesystem::path& file);

/// As hash_of_file(), but it also takes a folder, such as an unpacked FMU. The hash is then that of
/// its files' paths and hashes. Empty if it cannot be read.
std::string hash_of_ingredient(const std::filesystem::path& path);

/// The result of a run whose end could not be written.
inline constexpr std::string_view incomplete_result = "incomplete";

/// Makes that the result among a run's facts. The reason keeps how the run did end.
void declare_incomplete(std::string& result, std::string& reason);

/// Both ends belong to it.
struct TimeRange {
  SimTime from = SimTime::min();
  SimTime to = never;

  [[nodiscard]] bool contains(SimTime time) const { return from <= time && time <= to; }
  [[nodiscard]] bool meets(SimTime first, SimTime last) const {
    return first <= to && from <= last;
  }
};

/// A file that the run was made from.
struct SourceFile {
  std::string key;  ///< That names it in the scenario: "equipment[2].library". Empty for YAML.
  std::filesystem::path path;  ///< As the run opened it, so perhaps relative to its directory.
  std::string hash;            ///< Empty if it could not be read.
  std::optional<std::string> text{};  ///< Of a YAML document.
};

/// A model, or something real that the run was attached to.
struct RecordedUnit {
  std::string id;
  std::string kind;  ///< model, device, link, or the hardware behind a device
  bool is_real = false;
  std::string worker{};
};

/// One of the values that the digest covers. The digest is of their bits alone, in this order.
struct RecordedOutput {
  std::string name;
  std::string type{};  ///< As value_type_names spells it.
  std::string unit{};
  std::string model_id;

  bool operator==(const RecordedOutput&) const = default;
};

struct RecordedParameter {
  std::string name;
  ValueType type = ValueType::real;
  std::string unit;
  std::string model_id;
  std::string stream;      ///< That holds its samples.
  std::size_t column = 0;  ///< Of its first word there.
  std::int64_t every = 1;  ///< It is sampled at the ticks whose numbers this divides.
  // From the SRDB.
  std::string description{};
  std::optional<ValidRange> valid_range{};
  Labels labels{};
};

struct RecordedStream {
  StreamInfo info;
  bool has_records = true;  ///< Otherwise the file has only its hashes.
};

/// Where the run stood at some moment. All inputs before that are in the file.
struct ProgressMark {
  std::int64_t ticks = 0;
  SimTime time;
  std::uint64_t digest = 0;
  ZuluTime wall;
  // Of the whole run so far.
  std::int64_t overruns = 0;
  Duration lateness_p99{};
  Duration lateness_max{};
};

/// A line of the run's log.
struct RecordedEvent {
  SimTime time;
  ZuluTime wall;
  std::string kind;     ///< request, message, warning, error or end
  std::string subject;  ///< A model, a parameter or a method. It may be empty.
  std::string message;
};

namespace gap_cause {
inline constexpr std::string_view overflow = "overflow";  ///< The journal thread fell behind.
inline constexpr std::string_view slow_disk = "slow_disk";
inline constexpr std::string_view write_failed = "write_failed";
inline constexpr std::string_view over_budget = "over_budget";
inline constexpr std::string_view trimmed = "trimmed";  ///< Old, and taken out to stay in budget.
}  // namespace gap_cause

/// What a gap in the table `events` has as its stream.
inline constexpr std::string_view events_stream = "events";

/// `count` records of a stream, from `first_time` to `last_time`, are not in the file.
struct Gap {
  std::string stream;
  SimTime first_time;
  SimTime last_time;
  std::int64_t count = 0;
  std::string cause;

  [[nodiscard]] bool is_loss() const { return cause != gap_cause::trimmed; }
};

/// Some records of one stream. Blocks are read back in the order of `last_time`, and where that is
/// equal, in the order of writing.
struct Block {
  std::string stream;
  std::int64_t first_tick = 0;
  std::int64_t last_tick = 0;
  SimTime first_time;
  SimTime last_time;
  std::int64_t count = 0;  ///< Of records.
  /// A replay cannot do without it. It is never trimmed, and waits in memory for a disk that is
  /// slow or full.
  bool is_vital = false;
  std::string data{};  ///< Compressed in a Batch, and plain from a reader.
};

}  // namespace orrery
