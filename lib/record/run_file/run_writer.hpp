#pragma once

#include <filesystem>
#include <optional>

#include "orrery/run_file/batch.hpp"
#include "orrery/run_file/database.hpp"

namespace orrery {

enum class IfExists {
  refuse,
  overwrite,
  renumber,  ///< a.orr becomes a-2.orr, or the next that is free.
};

/// Whether RunWriter::create() is likely to succeed. It changes nothing.
Result<> check_can_create(const std::filesystem::path& file, IfExists if_exists);

/// Writes a run file or a checkpoint, and waits for the disk as it does. Between two commits the
/// one file is complete, so closing it is nothing but letting go.
class RunWriter {
 public:
  struct Setback {
    std::string cause;
    bool is_locked;  ///< By a reader, so that trying again is all it needs.
  };

  /// Makes the file, with `first` in it. After a failure there is no file.
  static Result<RunWriter> create(const std::filesystem::path& file, FileKind kind,
                                  IfExists if_exists, const Batch& first);

  /// From now on the oldest blocks that are not vital make way, so that the file stays this small.
  void keep_within(std::uint64_t bytes) { limit_ = static_cast<std::int64_t>(bytes); }

  /// From now on a commit waits until it would outlast a power cut.
  void make_durable() { wants_durability_ = true; }

  /// Writes all of it or none. Returns the gaps that the limit has made.
  tl::expected<std::vector<Gap>, Setback> commit(const Batch& batch);

  /// As commit(), for a few short rows on a full disk: it needs no second file.
  bool commit_in_place(const Batch& batch);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const;

 private:
  RunWriter() = default;

  void lay_out(FileKind kind, const Batch& first);
  void insert_description(const Batch& batch);
  void insert_progress(const Batch& batch);
  void insert(const Block& block, std::vector<Gap>& gaps);
  void insert(const Gap& gap);
  bool make_room(std::int64_t size, std::vector<Gap>& gaps);
  void trim_rows(std::int64_t share, std::vector<Gap>& gaps);

  std::filesystem::path path_;
  std::shared_ptr<const Descriptor> mark_;  ///< Closed after the database.
  Database database_;                       ///< In memory until there is a file.
  std::optional<std::int64_t> limit_;
  std::int64_t row_bytes_ = 0;  ///< Roughly what events and marks take.
  bool wants_durability_ = false;
};

}  // namespace orrery
