#include "orrery/run_file/run_writer.hpp"

#include <cerrno>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

constexpr std::int64_t page_size = 4096;

constexpr std::string_view schema = R"(
CREATE TABLE facts(name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE overrides(assignment TEXT);
CREATE TABLE files(key TEXT, path TEXT, hash TEXT, text BLOB);
CREATE TABLE units(id TEXT, kind TEXT, is_real INTEGER, worker TEXT);
CREATE TABLE outputs(name TEXT, type TEXT, unit TEXT, model TEXT);
CREATE TABLE parameters(name TEXT, type TEXT, unit TEXT, model TEXT, stream TEXT,
  first_column INTEGER, every INTEGER, description TEXT, low REAL, high REAL);
CREATE TABLE labels(parameter TEXT, low INTEGER, high INTEGER, text TEXT);
CREATE TABLE streams(name TEXT, codec TEXT, version INTEGER, setup BLOB, header_size INTEGER,
  size_unit INTEGER, has_records INTEGER);
CREATE TABLE marks(ticks INTEGER, time INTEGER, digest TEXT, wall INTEGER, overruns INTEGER,
  lateness_p99 INTEGER, lateness_max INTEGER);
CREATE TABLE events(time INTEGER, wall INTEGER, kind TEXT, subject TEXT, message TEXT);
CREATE TABLE warnings(kind TEXT, name TEXT, count INTEGER, message TEXT);
CREATE TABLE gaps(stream TEXT, first_time INTEGER, last_time INTEGER, count INTEGER, cause TEXT);
CREATE TABLE blocks(id INTEGER PRIMARY KEY, stream TEXT, first_tick INTEGER, last_tick INTEGER,
  first_time INTEGER, last_time INTEGER, count INTEGER, is_vital INTEGER, data BLOB);
CREATE INDEX blocks_by_time ON blocks(stream, last_time);
CREATE INDEX blocks_to_trim ON blocks(id) WHERE is_vital = 0;
)";

Error cannot_write(const std::filesystem::path& file, std::string_view cause, Blame blame) {
  return {fmt::format("cannot write {}: {}", printable(file.string()), cause), blame};
}

Error cannot_create(const std::filesystem::path& file) {
  const bool is_disk = errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO;
  return cannot_write(file, errno_text(), is_disk ? Blame::host : Blame::input);
}

std::filesystem::path folder_of(const std::filesystem::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

/// Where the file system can, the file gets its name only when it is whole, so that a process that
/// is killed leaves none that does not open. Sets errno to fail.
Descriptor create_with(const std::filesystem::path& path, std::string_view content) {
  if (Descriptor nameless(::open(folder_of(path).c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, 0666));
      nameless && nameless.write_all(content) &&
      linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", nameless.get()).c_str(), AT_FDCWD,
             path.c_str(), AT_SYMLINK_FOLLOW) == 0) {
    return nameless;
  }
  Descriptor named(::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (named && !named.write_all(content)) {
    const int cause = errno;
    unlink(path.c_str());
    named = Descriptor();
    errno = cause;
  }
  return named;
}

Result<std::pair<std::filesystem::path, Descriptor>> create_new(const std::filesystem::path& file,
                                                                IfExists if_exists,
                                                                std::string_view content) {
  if (if_exists == IfExists::overwrite) {
    unlink(file.c_str());
  }
  auto path = file;
  for (int number = 2;; ++number) {
    if (struct stat taken{}; lstat(path.c_str(), &taken) == 0) {
      errno = EEXIST;
    } else {
      // Left by an earlier file of this name, it would be rolled back into the new one.
      unlink((path.string() + "-journal").c_str());
      if (auto made = create_with(path, content)) {
        return std::pair(path, std::move(made));
      }
    }
    if (errno != EEXIST || if_exists != IfExists::renumber) {
      return failure(cannot_create(path));
    }
    path.replace_filename(
        fmt::format("{}-{}{}", file.stem().string(), number, file.extension().string()));
  }
}

}  // namespace

Result<> check_can_create(const std::filesystem::path& file, IfExists if_exists) {
  const auto refuse = [&](std::string_view cause) {
    return failure(cannot_write(file, cause, Blame::input));
  };
  std::error_code unknown;
  if (file.empty() || file.native().find('\0') != std::string::npos) {
    return failure(quoted(file.string()) + " is not a path");
  }
  if (exists(symlink_status(file, unknown)) && if_exists != IfExists::renumber) {
    if (!is_regular_file(file, unknown)) {
      return refuse("something that is not a regular file has that name; choose another");
    }
    if (is_being_written(file)) {
      return refuse("another run is being recorded there; choose another name");
    }
    if (if_exists == IfExists::refuse) {
      return refuse("it exists; choose another name, or replace it with --overwrite");
    }
  }
  const auto folder = folder_of(file);
  if (!is_directory(folder, unknown)) {
    return refuse("there is no folder " + printable(folder.string()));
  }
  return access(folder.c_str(), W_OK) == 0 ? Result<>() : failure(cannot_create(file));
}

Result<RunWriter> RunWriter::create(const std::filesystem::path& file, FileKind kind,
                                    IfExists if_exists, const Batch& first) {
  if (const auto checked = check_can_create(file, if_exists); !checked) {
    return failure(checked.error());
  }
  std::filesystem::path made;
  try {
    RunWriter writer;
    writer.lay_out(kind, first);
    auto created = create_new(file, if_exists, writer.database_.image());
    if (!created) {
      return failure(created.error());
    }
    writer.path_ = made = created->first;
    writer.mark_ = mark_as_being_written(std::move(created->second));
    // No write-ahead log: it keeps the newest rows in a second file, which a copy leaves behind.
    writer.database_ = Database(made, Database::Access::write, std::chrono::milliseconds(100));
    writer.database_.script("PRAGMA synchronous = OFF; PRAGMA secure_delete = OFF");
    return writer;
  } catch (const Database::Failure& cause) {
    unlink(made.c_str());
    return failure(cannot_write(file, cause.what(), Blame::host));
  }
}

void RunWriter::lay_out(FileKind kind, const Batch& first) {
  database_.script(fmt::format(
      "PRAGMA page_size = {}; BEGIN; PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
      page_size, static_cast<std::uint32_t>(kind), run_file_format, schema));
  insert_description(first);
  insert_progress(first);
  std::vector<Gap> none;
  for (const auto& block : first.blocks) {
    insert(block, none);
  }
  database_.script("COMMIT");
}

tl::expected<std::vector<Gap>, RunWriter::Setback> RunWriter::commit(const Batch& batch) {
  try {
    if (wants_durability_) {
      // A commit is the removal of the journal, which no lower level syncs.
      database_.script("PRAGMA synchronous = EXTRA");
      wants_durability_ = false;
    }
    std::vector<Gap> gaps;
    database_.run("BEGIN EXCLUSIVE");
    insert_description(batch);
    insert_progress(batch);
    if (limit_) {
      trim_rows(*limit_ / 8, gaps);
      if (!make_room(0, gaps)) {  // Vital blocks have taken most of the rows' share.
        trim_rows(*limit_ / 32, gaps);
      }
    }
    for (const auto& block : batch.blocks) {
      insert(block, gaps);
    }
    for (const auto& gap : gaps) {
      insert(gap);
    }
    database_.run("COMMIT");
    return gaps;
  } catch (const Database::Failure& cause) {
    database_.roll_back();
    return tl::unexpected(Setback{cause.what(), cause.kind == Database::Failure::Kind::locked});
  }
}

bool RunWriter::commit_in_place(const Batch& batch) {
  try {
    database_.script("PRAGMA journal_mode = MEMORY");
    const bool is_written = commit(batch).has_value();
    database_.script("PRAGMA journal_mode = DELETE");
    return is_written;
  } catch (const Database::Failure&) {
    return false;
  }
}

std::uint64_t RunWriter::size() const {
  struct stat status {};
  return fstat(mark_->get(), &status) == 0 ? status.st_size : 0;
}

void RunWriter::insert_description(const Batch& batch) {
  for (const auto& [name, value] : batch.facts) {
    database_.run("REPLACE INTO facts VALUES (?, ?)", {name, value});
  }
  for (const auto& assignment : batch.overrides) {
    database_.run("INSERT INTO overrides VALUES (?)", {assignment});
  }
  for (const auto& [key, path, hash, text] : batch.files) {
    database_.run(
        "INSERT INTO files VALUES (?, ?, ?, ?)",
        {key, path.native(), hash, text ? Database::Cell(Database::Blob{*text}) : nullptr});
  }
  for (const auto& [id, kind, is_real, worker] : batch.units) {
    database_.run("INSERT INTO units VALUES (?, ?, ?, ?)", {id, kind, is_real ? 1 : 0, worker});
  }
  for (const auto& [name, type, unit, model_id] : batch.outputs) {
    database_.run("INSERT INTO outputs VALUES (?, ?, ?, ?)", {name, type, unit, model_id});
  }
  for (const auto& [name, type, unit, model_id, stream, column, every, description, range, labels] :
       batch.parameters) {
    database_.run("INSERT INTO parameters VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                  {name, name_of(type), unit, model_id, stream, static_cast<std::int64_t>(column),
                   every, description, range ? Database::Cell(range->low) : nullptr,
                   range ? Database::Cell(range->high) : nullptr});
    for (const auto& [low, high, text] : labels) {
      database_.run("INSERT INTO labels VALUES (?, ?, ?, ?)", {name, low, high, text});
    }
  }
  for (const auto& [info, has_records] : batch.streams) {
    database_.run("INSERT INTO streams VALUES (?, ?, ?, ?, ?, ?, ?)",
                  {info.name, info.codec, info.version, Database::Blob{info.setup},
                   static_cast<std::int64_t>(info.header_size),
                   static_cast<std::int64_t>(info.size_unit), has_records ? 1 : 0});
  }
}

void RunWriter::insert_progress(const Batch& batch) {
  constexpr std::int64_t bytes_of_a_row = 64;
  for (const auto& mark : batch.marks) {
    database_.run("INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?, ?)",
                  {mark.ticks, mark.time, fmt::format("{:016x}", mark.digest),
                   mark.wall.time_since_epoch().count(), mark.overruns, mark.lateness_p99.count(),
                   mark.lateness_max.count()});
    row_bytes_ += bytes_of_a_row;
  }
  for (const auto& [time, wall, kind, subject, message] : batch.events) {
    database_.run("INSERT INTO events VALUES (?, ?, ?, ?, ?)",
                  {time, wall.time_since_epoch().count(), kind, subject, message});
    row_bytes_ += bytes_of_a_row + static_cast<std::int64_t>(message.size());
  }
  if (!batch.warnings.empty()) {
    database_.run("DELETE FROM warnings");
  }
  for (const auto& [kind, name, count, message] : batch.warnings) {
    database_.run("INSERT INTO warnings VALUES (?, ?, ?, ?)",
                  {kind, name, static_cast<std::int64_t>(count), message});
  }
  for (const auto& gap : batch.gaps) {
    insert(gap);
  }
}

void RunWriter::insert(const Block& block, std::vector<Gap>& gaps) {
  if (limit_ && !make_room(static_cast<std::int64_t>(block.data.size()), gaps)) {
    merge_gap(gaps, gap_of(block, block.is_vital ? gap_cause::over_budget : gap_cause::trimmed));
    return;
  }
  database_.run("INSERT INTO blocks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                {block.stream, block.first_tick, block.last_tick, block.first_time, block.last_time,
                 block.count, block.is_vital ? 1 : 0, Database::Blob{block.data}});
}

/// A gap that goes on is one row, which needs no more of a full disk.
void RunWriter::insert(const Gap& gap) {
  const Database::Cells cells{gap.stream, gap.first_time, gap.last_time, gap.count, gap.cause};
  const auto widened = database_.run(
      "UPDATE gaps SET first_time = min(first_time, ?2), last_time = max(last_time, ?3),"
      " count = count + ?4"
      " WHERE rowid = (SELECT max(rowid) FROM gaps WHERE stream = ?1 AND cause = ?5)"
      " AND NOT EXISTS (SELECT 1 FROM blocks WHERE stream = ?1"
      "  AND blocks.last_time > gaps.last_time AND blocks.last_time < ?2)",
      cells);
  if (widened == 0) {
    database_.run("INSERT INTO gaps VALUES (?, ?, ?, ?, ?)", cells);
  }
}

/// False if the vital blocks leave no room for `size` bytes more.
bool RunWriter::make_room(std::int64_t size, std::vector<Gap>& gaps) {
  // For the pages that the block will share, and for the rows that end the run.
  const auto spare = size / 64 + *limit_ / 16;
  const auto used = [this] {
    return page_size *
           (database_.number("PRAGMA page_count") - database_.number("PRAGMA freelist_count"));
  };
  while (used() + size + spare > *limit_) {
    std::optional<std::int64_t> oldest;
    database_.query(
        "SELECT id, stream, first_time, last_time, count FROM blocks WHERE is_vital = 0"
        " ORDER BY id LIMIT 1",
        {}, [&](const Database::Row& row) {
          oldest = row.integer(0);
          merge_gap(gaps, {row.text(1), row.time(2), row.time(3), row.integer(4),
                           std::string(gap_cause::trimmed)});
        });
    if (!oldest) {
      return false;
    }
    database_.run("DELETE FROM blocks WHERE id = ?", {*oldest});
  }
  return true;
}

/// While events and marks take more than their share, the older half of each goes.
void RunWriter::trim_rows(std::int64_t share, std::vector<Gap>& gaps) {
  for (; row_bytes_ > share; row_bytes_ /= 2) {
    const auto middle = database_.number("SELECT (min(rowid) + max(rowid)) / 2 FROM events");
    database_.query("SELECT min(time), max(time), count(*) FROM events WHERE rowid < ?", {middle},
                    [&](const Database::Row& row) {
                      if (row.integer(2) > 0) {
                        merge_gap(gaps, {std::string(events_stream), row.time(0), row.time(1),
                                         row.integer(2), std::string(gap_cause::trimmed)});
                      }
                    });
    database_.run("DELETE FROM events WHERE rowid < ?", {middle});
    database_.run(
        "DELETE FROM marks WHERE rowid < (SELECT (min(rowid) + max(rowid)) / 2 FROM marks)");
  }
}

}  // namespace orrery
