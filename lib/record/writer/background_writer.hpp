#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "orrery/run_file/run_folder.hpp"
#include "orrery/run_file/run_writer.hpp"
#include "orrery/system/background_thread.hpp"

namespace orrery {

/// Where a run is to be recorded.
struct RecordingTarget {
  std::filesystem::path file;
  IfExists if_exists = IfExists::refuse;
  /// If the file is in one. Then nobody asked for it, and a run goes on without it.
  std::optional<RunFolder> folder{};
  /// Everything at every tick, whatever the scenario's `record` says.
  bool is_whole = false;
};

struct RecordingStatus {
  std::filesystem::path file;
  std::uint64_t size = 0;
  bool is_closed = false;
  std::vector<Gap> gaps{};  ///< One for each stream and cause.
  std::string error{};      ///< About the first write that failed.
};

/// Writes batches to a run file on a thread of its own, so that nobody else waits for the disk.
/// Any thread may call it.
class BackgroundWriter {
 public:
  /// How many bytes may wait for the disk. Beyond that, blocks that are not vital become gaps; and
  /// beyond four times that, all do.
  static constexpr std::size_t default_max_backlog = 32 * 1024 * 1024;

  /// Returns once the file is there with `first` in it. A file that `is_precious`, because its run
  /// cannot simply be run again, is synced to the disk once it is more than a moment old.
  static Result<std::unique_ptr<BackgroundWriter>> start(
      const RecordingTarget& target, Batch first, bool is_precious,
      std::size_t max_backlog = default_max_backlog);

  void write(Batch batch);

  /// The file is closed after this one.
  void write_last(Batch batch);

  /// Waits until the backlog is small, or until the file is closed. False if `patience` runs out.
  [[nodiscard]] bool await_room(Duration patience) const;
  [[nodiscard]] bool await_close(Duration patience) const;

  [[nodiscard]] RecordingStatus status() const;

  class Shared;
  explicit BackgroundWriter(std::shared_ptr<Shared> shared);
  BackgroundWriter(const BackgroundWriter&) = delete;
  BackgroundWriter& operator=(const BackgroundWriter&) = delete;
  ~BackgroundWriter();

 private:
  std::shared_ptr<Shared> shared_;
  BackgroundThread thread_;
};

}  // namespace orrery
