#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "orrery/core/notices.hpp"
#include "orrery/run_file/run_file.hpp"

namespace orrery {

class Database;

/// What is read when a file is opened: all but its blocks, events and earlier marks.
struct RunInfo {
  int format = run_file_format;
  std::string name;
  std::filesystem::path scenario;   ///< As the run was given it.
  std::filesystem::path directory;  ///< The run's current one, where relative paths start.
  std::vector<std::string> overrides;
  Duration dt{};  ///< Positive in a run file.
  SimTime start_time;
  SimTime first_time;  ///< Later than that if the run was restored.
  ZuluTime epoch;      ///< The date at simulation time zero.

  /// completed, stopped, failed or incomplete. Empty if the run is going on, or its process was
  /// killed.
  std::string result;
  std::string reason;
  ProgressMark end;  ///< The last one: how far the file goes.

  /// Those above among them, as text. `summary` is the JSON that `orrery run` printed.
  std::map<std::string, std::string, std::less<>> facts;
  std::vector<SourceFile> files;
  std::vector<RecordedUnit> units;
  std::vector<RecordedOutput> outputs;  ///< None in a file of format 1.
  std::vector<RecordedParameter> parameters;
  std::vector<WarningCount> warnings;
  std::vector<Gap> gaps;
  std::vector<RecordedStream> streams;
  /// Format 1 has none, and of the streams only those buses that have records.
  bool has_stream_hashes = false;
  std::vector<std::string>
      block_streams;  ///< All that has a block, by name: samples and inputs too.

  /// Empty if there is none of that name.
  [[nodiscard]] std::string fact(std::string_view wanted) const;
  [[nodiscard]] bool is_closed() const { return !result.empty(); }
  [[nodiscard]] bool has_its_end() const { return is_closed() && result != incomplete_result; }
  [[nodiscard]] bool is_empty() const { return end.time <= first_time; }
  /// Of the parameters that have samples. It points into this.
  [[nodiscard]] LabelSource label_source() const;
  [[nodiscard]] bool has_lost_anything() const;
  [[nodiscard]] bool has_blocks_of(std::string_view stream) const;
  /// Null if there is none.
  [[nodiscard]] const RecordedStream* find_stream(std::string_view wanted) const;
  [[nodiscard]] SimTime time_of_tick(std::int64_t tick) const;
  /// The ids of those that have records.
  [[nodiscard]] std::vector<std::string> buses() const;
  /// Their ids, in the order of execution.
  [[nodiscard]] std::vector<std::string> models() const;

  /// The index in `parameters`, by its name or as `EQUIPMENT.PORT`; or an error with a suggestion.
  [[nodiscard]] Result<std::size_t> find_parameter(std::string_view wanted) const;
};

class BlockCursor;

/// Reads a run file or a checkpoint, even while it is written: it holds no lock between two calls.
/// Copies and cursors share one connection, so they are for one thread at a time. Errors name the
/// file. If another run is copied over the file, every later reading fails.
///
/// SampleCursor and StreamCursor read the samples and the streams.
class RunReader {
 public:
  /// Refuses a file that is cut, damaged, foreign, newer or of the other kind, and says which.
  static Result<RunReader> open(const std::filesystem::path& file, FileKind kind = FileKind::run);

  /// A reader of the same run with a connection of its own. Any thread may ask for it.
  [[nodiscard]] Result<RunReader> open_again() const;

  /// Fails if the file has been given other contents since it was opened.
  [[nodiscard]] Result<> check_unreplaced() const;

  [[nodiscard]] const std::filesystem::path& path() const;
  [[nodiscard]] const RunInfo& info() const;

  /// Those that reach into `range`.
  [[nodiscard]] BlockCursor blocks(std::string stream, TimeRange range = {}) const;

  /// In the order in which they were logged, until `visit` returns false.
  Result<> each_event(const std::function<bool(const RecordedEvent&)>& visit,
                      TimeRange range = {}) const;
  Result<> each_mark(const std::function<bool(const ProgressMark&)>& visit) const;

  /// The error for something in this file that cannot be right.
  [[nodiscard]] Error damage(std::string_view what) const;

 private:
  friend class BlockCursor;
  struct File;

  explicit RunReader(std::shared_ptr<File> file) : file_(std::move(file)) {}

  Result<> read(const std::function<void(Database&)>& reading) const;

  std::shared_ptr<File> file_;
};

/// Gives the blocks of one stream, one at a time.
class BlockCursor {
 public:
  /// Nothing after the last.
  Result<std::optional<Block>> next();

  [[nodiscard]] const RunReader& reader() const { return reader_; }

 private:
  friend class RunReader;

  BlockCursor(RunReader reader, std::string stream, TimeRange range)
      : reader_(std::move(reader)), stream_(std::move(stream)), rest_(range) {}

  RunReader reader_;
  std::string stream_;
  TimeRange rest_;
  std::int64_t last_id_ = -1;  ///< Of the blocks that end at `rest_.from`.
};

}  // namespace orrery
