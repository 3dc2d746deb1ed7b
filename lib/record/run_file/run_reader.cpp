#include "orrery/run_file/run_reader.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>
#include <sys/stat.h>

#include "orrery/core/calendar.hpp"
#include "orrery/core/text.hpp"
#include "orrery/run_file/compression.hpp"
#include "orrery/run_file/database.hpp"
#include "orrery/run_file/stream_hash.hpp"
#include "orrery/system/scratch_folder.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;
using DatabaseFault = Database::Failure::Kind;

/// A writer's commit takes milliseconds, unless its disk is very slow.
constexpr Duration writer_patience = std::chrono::seconds(10);

/// How many rows are read under one lock.
constexpr std::int64_t rows_at_a_time = 1000;

Error error_about(const fs::path& file, std::string_view what) {
  return {fmt::format("{} {}", printable(file.string()), what)};
}

Error error_about(const fs::path& file, const Database::Failure& cause) {
  const auto* what = cause.kind == DatabaseFault::damaged ? "is damaged" : "cannot be read";
  return error_about(file, fmt::format("{}: {}", what, printable(cause.what())));
}

/// Reading the first page is what finds, and rolls back, a transaction that was cut off.
Database connect_to(const fs::path& file, Database::Access access) {
  Database database(file, access, writer_patience);
  database.script("PRAGMA user_version");
  return database;
}

/// The connection outlives the copy's name.
Database connect_to_copy(const fs::path& file) {
  const auto refuse = [](const std::string& cause) {
    throw Database::Failure("it cannot be copied to be recovered: " + cause, DatabaseFault::other);
  };
  const auto folder = ScratchFolder::create();
  if (!folder) {
    refuse(folder.error().message);
  }
  const auto copy = (folder->path() / "run").string();
  for (const auto* ending : {"", "-journal"}) {
    std::error_code error;
    if (!fs::copy_file(fs::canonical(file, error).string() + ending, copy + ending, error)) {
      refuse(error.message());
    }
    fs::permissions(copy + ending, fs::perms::owner_write, fs::perm_options::add, error);
  }
  return connect_to(copy, Database::Access::write);
}

/// A writer that was killed within a commit has left SQLite's journal, which undoes that commit.
Database connect_recovering(const fs::path& file) {
  try {
    return connect_to(file, Database::Access::read);
  } catch (const Database::Failure& cause) {
    if (cause.kind != DatabaseFault::needs_roll_back) {
      throw;
    }
  }
  try {
    return connect_to(file, Database::Access::write);
  } catch (const Database::Failure&) {
    return connect_to_copy(file);
  }
}

ProgressMark mark_in(const Database::Row& row) {
  const auto digest = row.text(2);
  ProgressMark mark{row.integer(0),
                    row.time(1),
                    0,
                    ZuluTime(Duration(row.integer(3))),
                    row.integer(4),
                    Duration(row.integer(5)),
                    Duration(row.integer(6))};
  std::from_chars(digest.data(), digest.data() + digest.size(), mark.digest, 16);
  return mark;
}

RecordedParameter parameter_in(const Database::Row& row) {
  const auto* type = std::find(value_type_names.begin(), value_type_names.end(), row.text(1));
  const auto column = static_cast<std::size_t>(row.integer(5));
  if (type == value_type_names.end() || column > max_block_size || row.integer(6) < 1) {
    throw Database::Failure("the row of the parameter " + quoted(row.text(0)) + " is not valid",
                            DatabaseFault::damaged);
  }
  return {row.text(0),
          static_cast<ValueType>(type - value_type_names.begin()),
          row.text(2),
          row.text(3),
          row.text(4),
          column,
          row.integer(6),
          row.text(7),
          row.is_null(8) ? std::nullopt : std::optional(ValidRange{row.real(8), row.real(9)})};
}

void read_parameter_labels(Database& database, RunInfo& info) {
  if (database.number("SELECT count(*) FROM sqlite_schema WHERE name = 'labels'") == 0) {
    return;
  }
  std::map<std::string, Labels> by_name;
  database.query("SELECT parameter, low, high, text FROM labels ORDER BY parameter, low", {},
                 [&](const Database::Row& row) {
                   if (!by_name[row.text(0)].add({row.integer(1), row.integer(2), row.text(3)})) {
                     throw Database::Failure(
                         "the labels of " + quoted(row.text(0)) + " are not valid",
                         DatabaseFault::damaged);
                   }
                 });
  for (auto& parameter : info.parameters) {
    if (auto found = by_name.extract(parameter.name)) {
      parameter.labels = std::move(found.mapped());
    }
  }
}

void read_streams(Database& database, RunInfo& info) {
  info.has_stream_hashes =
      database.number("SELECT count(*) FROM sqlite_schema WHERE name = 'streams'") > 0;
  if (!info.has_stream_hashes) {  // The rows that format 1 implies.
    for (const auto& bus : info.buses()) {
      info.streams.push_back({{.name = std::string(bus_stream_prefix) + bus,
                               .codec = "mil1553",
                               .header_size = 17,
                               .size_unit = 2}});
    }
    return;
  }
  database.query(
      "SELECT name, codec, version, setup, header_size, size_unit, has_records FROM streams ORDER "
      "BY rowid",
      {}, [&](const Database::Row& row) {
        info.streams.push_back(
            {{row.text(0), row.text(1), row.integer(2), row.text(3),
              static_cast<std::size_t>(row.integer(4)), static_cast<std::size_t>(row.integer(5))},
             row.integer(6) != 0});
      });
}

/// The hashes of a stream begin with a row of their own, and end with at most one.
void check_stream(Database& database, const RunInfo& run, const RecordedStream& stream) {
  const auto& name = stream.info.name;
  const auto lacks = [&](const std::string& blocks) {
    return !run.has_blocks_of(blocks) && std::ranges::count(run.gaps, blocks, &Gap::stream) == 0;
  };
  std::string flaw;
  if (stream.info.size_unit != 0 && stream.info.header_size == 0) {
    flaw = "the row of the stream {} is not valid";
  } else if (run.end.time > run.first_time && lacks(hashes_of(name))) {
    flaw = "the hashes of the stream {} are missing";
  } else if (stream.has_records && lacks(name)) {
    database.query("SELECT sum(count) FROM blocks WHERE stream = ?", {hashes_of(name)},
                   [&](const Database::Row& row) {
                     flaw = row.integer(0) > 2 ? "the records of the stream {} are missing" : "";
                   });
  }
  if (!flaw.empty()) {
    throw Database::Failure(fmt::format(fmt::runtime(flaw), name), DatabaseFault::damaged);
  }
}

void read_tables(Database& database, RunInfo& info) {
  using Row = const Database::Row&;
  database.query("SELECT name, value FROM facts", {},
                 [&](Row row) { info.facts[row.text(0)] = row.text(1); });
  database.query("SELECT assignment FROM overrides ORDER BY rowid", {},
                 [&](Row row) { info.overrides.push_back(row.text(0)); });
  database.query("SELECT key, path, hash, text FROM files ORDER BY rowid", {}, [&](Row row) {
    info.files.push_back({row.text(0), row.text(1), row.text(2),
                          row.is_null(3) ? std::nullopt : std::optional(row.text(3))});
  });
  database.query("SELECT id, kind, is_real, worker FROM units ORDER BY rowid", {}, [&](Row row) {
    info.units.push_back({row.text(0), row.text(1), row.integer(2) != 0, row.text(3)});
  });
  if (database.number("SELECT count(*) FROM sqlite_schema WHERE name = 'outputs'") > 0) {
    database.query("SELECT name, type, unit, model FROM outputs ORDER BY rowid", {}, [&](Row row) {
      info.outputs.push_back({row.text(0), row.text(1), row.text(2), row.text(3)});
    });
  }
  database.query(
      "SELECT name, type, unit, model, stream, first_column, every, description, low, high"
      " FROM parameters ORDER BY rowid",
      {}, [&](Row row) { info.parameters.push_back(parameter_in(row)); });
  read_parameter_labels(database, info);
  database.query(
      "SELECT kind, name, count, message FROM warnings ORDER BY rowid", {}, [&](Row row) {
        info.warnings.push_back(
            {row.text(0), row.text(1), static_cast<std::uint64_t>(row.integer(2)), row.text(3)});
      });
  database.query(
      "SELECT stream, first_time, last_time, count, cause FROM gaps ORDER BY first_time", {},
      [&](Row row) {
        info.gaps.push_back({row.text(0), row.time(1), row.time(2), row.integer(3), row.text(4)});
      });
  database.query("SELECT DISTINCT stream FROM blocks ORDER BY stream", {},
                 [&](Row row) { info.block_streams.push_back(row.text(0)); });
  read_streams(database, info);
  database.query(
      "SELECT ticks, time, digest, wall, overruns, lateness_p99, lateness_max"
      " FROM marks ORDER BY rowid DESC LIMIT 1",
      {}, [&](Row row) { info.end = mark_in(row); });
}

void interpret_facts(RunInfo& info) {
  if (info.format == 1) {
    info.facts["maths"] = "host";
  }
  info.name = info.fact("name");
  info.scenario = info.fact("scenario");
  info.directory = info.fact("directory");
  info.dt = parse_duration(info.fact("dt")).value_or(Duration());
  info.start_time = SimTime(parse_duration(info.fact("start_time")).value_or(Duration()));
  info.epoch = parse_date(info.fact("epoch")).value_or(epoch_origin);
  info.first_time = SimTime(
      parse_duration(info.fact("restored_at")).value_or(info.start_time.time_since_epoch()));
  // A file of format 1 has the run's result even if the end's event and mark were lost.
  if (!info.fact("result").empty() && std::ranges::any_of(info.gaps, [&](const Gap& gap) {
        return gap.stream == events_stream && gap.is_loss() && gap.last_time >= info.end.time;
      })) {
    declare_incomplete(info.facts["result"], info.facts["reason"]);
  }
  info.result = info.fact("result");
  info.reason = info.fact("reason");
}

/// What changes whenever a file is written. All zero if there is no such file.
struct FileStamp {
  ino_t inode = 0;
  off_t size = 0;
  std::pair<time_t, long> changed{};

  static FileStamp of(const fs::path& file) {
    struct stat status {};
    return stat(file.c_str(), &status) == 0
               ? FileStamp{status.st_ino,
                           status.st_size,
                           {status.st_ctim.tv_sec, status.st_ctim.tv_nsec}}
               : FileStamp();
  }

  bool operator==(const FileStamp&) const = default;
};

/// A run's file only grows, and the time of its making is given to the nanosecond.
bool holds_the_run(Database& database, const RunInfo& run) {
  std::string created;
  database.forget_pages();
  database.query("SELECT value FROM facts WHERE name = 'created'", {},
                 [&](const Database::Row& row) { created = row.text(0); });
  return created == run.fact("created") &&
         database.number("SELECT ticks FROM marks ORDER BY rowid DESC LIMIT 1") >= run.end.ticks;
}

Error replaced(const fs::path& file) {
  return error_about(file, "has been replaced since it was opened; open it again");
}

/// Why the file is not worth opening, or nothing.
std::string find_unfitness(const fs::path& file, FileKind kind) {
  const auto header = read_file_header(file);
  if (!header) {
    return header.error().message;
  }
  if (header->kind != kind) {
    return fmt::format("is a {}, not a {}", name_of(header->kind), name_of(kind));
  }
  if (header->format > run_file_format) {
    return fmt::format("is a {} of format {}, and this Orrery reads up to {}; use a newer Orrery",
                       name_of(kind), header->format, run_file_format);
  }
  // Within a commit the header runs ahead of the file.
  std::error_code unknown;
  const bool may_be_in_a_commit =
      is_being_written(file) || fs::exists(fs::canonical(file, unknown) += "-journal", unknown);
  if (const auto size = fs::file_size(file, unknown); size < header->size && !may_be_in_a_commit) {
    return fmt::format("is cut short: it has {} of its {} bytes; copy it again", size,
                       header->size);
  }
  return header->format == 0 ? "is damaged: it has no format number" : "";
}

}  // namespace

std::string RunInfo::fact(std::string_view wanted) const {
  const auto found = facts.find(wanted);
  return found != facts.end() ? found->second : "";
}

LabelSource RunInfo::label_source() const {
  std::map<std::string_view, const Labels*> by_name;
  for (const auto& parameter : parameters) {
    if (!parameter.labels.empty()) {
      by_name[parameter.name] = &parameter.labels;
    }
  }
  return [by_name = std::move(by_name)](const std::string& wanted) {
    const auto found = by_name.find(wanted);
    return found != by_name.end() ? found->second : nullptr;
  };
}

bool RunInfo::has_lost_anything() const {
  return std::any_of(gaps.begin(), gaps.end(), [](const Gap& gap) { return gap.is_loss(); });
}

bool RunInfo::has_blocks_of(std::string_view stream) const {
  return std::ranges::find(block_streams, stream) != block_streams.end();
}

const RecordedStream* RunInfo::find_stream(std::string_view wanted) const {
  const auto found =
      std::ranges::find_if(streams, [&](const auto& stream) { return stream.info.name == wanted; });
  return found != streams.end() ? &*found : nullptr;
}

SimTime RunInfo::time_of_tick(std::int64_t tick) const {
  return after(start_time, std::clamp<std::int64_t>(tick, 0, Duration::max() / dt) * dt);
}

std::vector<std::string> RunInfo::buses() const {
  std::vector<std::string> ids;
  for (const auto& stream : block_streams) {
    if (stream.starts_with(bus_stream_prefix)) {
      ids.push_back(stream.substr(bus_stream_prefix.size()));
    }
  }
  return ids;
}

std::vector<std::string> RunInfo::models() const {
  std::vector<std::string> ids;
  for (const auto& unit : units) {
    if (unit.kind == "model") {
      ids.push_back(unit.id);
    }
  }
  return ids;
}

Result<std::size_t> RunInfo::find_parameter(std::string_view wanted) const {
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (parameters[index].name == wanted) {
      return index;
    }
  }
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (parameters[index].model_id + '.' + parameters[index].name == wanted) {
      return index;
    }
  }
  Suggestion suggestion(wanted);
  for (const auto& parameter : parameters) {
    suggestion.consider(parameter.name);
  }
  return failure("no parameter " + quoted(wanted) + " was recorded" + suggestion.hint());
}

struct RunReader::File {
  fs::path path;
  FileStamp stamp;  ///< From when it was last known to hold the run.
  Database database;
  RunInfo info{};
  bool is_replaced = false;
};

Result<RunReader> RunReader::open(const fs::path& file, FileKind kind) {
  if (const auto unfitness = find_unfitness(file, kind); !unfitness.empty()) {
    return failure(error_about(file, unfitness));
  }
  try {
    auto opened = std::make_shared<File>(File{file, FileStamp::of(file), connect_recovering(file)});
    auto& database = opened->database;
    auto& info = opened->info;
    database.script("BEGIN");
    read_tables(database, info);
    info.format = static_cast<int>(database.number("PRAGMA user_version"));
    interpret_facts(info);
    for (const auto& stream :
         std::span(info.streams).first(info.has_stream_hashes ? info.streams.size() : 0)) {
      check_stream(database, info, stream);
    }
    database.roll_back();
    if (kind == FileKind::run && info.dt <= Duration::zero()) {
      return failure(error_about(file, "is damaged: it does not give the run's dt"));
    }
    if (!info.fact("seed").empty() && info.fact("maths").empty()) {
      return failure(error_about(file, "is of a draft of format 2, which no release reads"));
    }
    RunReader reader(std::move(opened));
    return reader.check_unreplaced().map([&] { return reader; });
  } catch (const Database::Failure& cause) {
    return failure(error_about(file, cause));
  }
}

Result<RunReader> RunReader::open_again() const {
  auto again = open(path());
  if (again && (again->info().fact("created") != info().fact("created") ||
                again->info().end.ticks < info().end.ticks)) {
    return failure(replaced(path()));
  }
  return again;
}

Result<> RunReader::check_unreplaced() const {
  // A file that has only lost its name is still the one that is open.
  if (const auto stamp = FileStamp::of(path());
      !file_->is_replaced && stamp.inode == file_->stamp.inode && stamp != file_->stamp) {
    try {
      file_->is_replaced = !holds_the_run(file_->database, info());
      file_->stamp = stamp;
    } catch (const Database::Failure& cause) {
      return failure(cause.kind == DatabaseFault::damaged ? replaced(path())
                                                          : error_about(path(), cause));
    }
  }
  return file_->is_replaced ? failure(replaced(path())) : Result<>();
}

const fs::path& RunReader::path() const {
  return file_->path;
}

const RunInfo& RunReader::info() const {
  return file_->info;
}

BlockCursor RunReader::blocks(std::string stream, TimeRange range) const {
  return {*this, std::move(stream), range};
}

Result<> RunReader::each_event(const std::function<bool(const RecordedEvent&)>& visit,
                               TimeRange range) const {
  for (std::int64_t last = 0;;) {
    std::vector<RecordedEvent> events;
    auto outcome = read([&](Database& database) {
      database.query(
          "SELECT time, wall, kind, subject, message, rowid FROM events"
          " WHERE rowid > ? AND time BETWEEN ? AND ? ORDER BY rowid LIMIT ?",
          {last, range.from, range.to, rows_at_a_time}, [&](const Database::Row& row) {
            events.push_back({row.time(0), ZuluTime(Duration(row.integer(1))), row.text(2),
                              row.text(3), row.text(4)});
            last = row.integer(5);
          });
    });
    if (!outcome || events.empty() || !std::all_of(events.begin(), events.end(), std::ref(visit))) {
      return outcome;
    }
  }
}

Result<> RunReader::each_mark(const std::function<bool(const ProgressMark&)>& visit) const {
  for (std::int64_t last = 0;;) {
    std::vector<ProgressMark> marks;
    auto outcome = read([&](Database& database) {
      database.query(
          "SELECT ticks, time, digest, wall, overruns, lateness_p99, lateness_max, rowid"
          " FROM marks WHERE rowid > ? ORDER BY rowid LIMIT ?",
          {last, rows_at_a_time}, [&](const Database::Row& row) {
            marks.push_back(mark_in(row));
            last = row.integer(7);
          });
    });
    if (!outcome || marks.empty() || !std::all_of(marks.begin(), marks.end(), std::ref(visit))) {
      return outcome;
    }
  }
}

Error RunReader::damage(std::string_view what) const {
  return error_about(path(), fmt::format("is damaged: {}", what));
}

Result<> RunReader::read(const std::function<void(Database&)>& reading) const {
  Result<> outcome;
  try {
    reading(file_->database);
  } catch (const Database::Failure& cause) {
    outcome = failure(error_about(path(), cause));
  }
  // Afterwards, as a copy may begin at any moment: cp takes no lock.
  return check_unreplaced().and_then([&] { return outcome; });
}

Result<std::optional<Block>> BlockCursor::next() {
  std::optional<Block> block;
  const auto outcome = reader_.read([&](Database& database) {
    database.query(
        "SELECT id, first_tick, last_tick, first_time, last_time, count, is_vital, data FROM blocks"
        " WHERE stream = ?1 AND last_time >= ?2 AND (last_time > ?2 OR id > ?3)"
        " ORDER BY last_time, id LIMIT 1",
        {stream_, rest_.from, last_id_}, [&](const Database::Row& row) {
          block = {stream_,     row.integer(1), row.integer(2),      row.time(3),
                   row.time(4), row.integer(5), row.integer(6) != 0, row.text(7)};
          // Only a damaged file can give a block that does not move this on.
          if (std::pair(block->last_time, row.integer(0)) <= std::pair(rest_.from, last_id_)) {
            throw Database::Failure("its blocks are out of order", DatabaseFault::damaged);
          }
          last_id_ = row.integer(0);
          rest_.from = block->last_time;
        });
  });
  if (!outcome) {
    return failure(outcome.error());
  }
  if (!block || block->first_time > rest_.to) {
    return std::nullopt;
  }
  auto plain = expand_block(block->data);
  if (!plain) {
    return failure(
        reader_.damage(fmt::format("the block of {} at {} s: {}", printable(stream_),
                                   format_seconds(block->first_time), plain.error().message)));
  }
  block->data = std::move(*plain);
  return block;
}

}  // namespace orrery
