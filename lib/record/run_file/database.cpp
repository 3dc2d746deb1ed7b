#include "orrery/run_file/database.hpp"

#include <cerrno>
#include <system_error>

#include <sqlite3.h>

namespace orrery {
namespace {

/// The cell outlives the statement's run, so SQLite need not copy it.
struct CellBinder {
  sqlite3_stmt* statement;
  int place;

  int operator()(std::nullptr_t) const { return sqlite3_bind_null(statement, place); }
  int operator()(std::int64_t number) const { return sqlite3_bind_int64(statement, place, number); }
  int operator()(double number) const { return sqlite3_bind_double(statement, place, number); }
  int operator()(SimTime time) const { return (*this)(time.time_since_epoch().count()); }
  int operator()(std::string_view text) const {
    return sqlite3_bind_text64(statement, place, text.empty() ? "" : text.data(), text.size(),
                               SQLITE_STATIC, SQLITE_UTF8);
  }
  int operator()(Database::Blob blob) const {
    return sqlite3_bind_blob64(statement, place, blob.bytes.empty() ? "" : blob.bytes.data(),
                               blob.bytes.size(), SQLITE_STATIC);
  }
};

}  // namespace

bool Database::Row::is_null(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL;
}

std::int64_t Database::Row::integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}

double Database::Row::real(int column) const {
  return sqlite3_column_double(statement_, column);
}

std::string Database::Row::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return bytes != nullptr ? std::string(bytes, sqlite3_column_bytes(statement_, column)) : "";
}

void Database::Closer::operator()(sqlite3* connection) const {
  sqlite3_close_v2(connection);
}

void Database::Closer::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

Database::Database(const std::filesystem::path& file, Access access, Duration patience) {
  // So that a name such as "file:x" or ":memory:" is only a name.
  open(("." / file).c_str(), access == Access::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE);
  auto* const connection = connection_.get();
  sqlite3_busy_timeout(connection, static_cast<int>(patience / std::chrono::milliseconds(1)));
  // A file from elsewhere is data: nothing in it may run, and its pages may be anything.
  for (const int feature : {SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER,
                            SQLITE_DBCONFIG_TRUSTED_SCHEMA}) {
    sqlite3_db_config(connection, feature, 0, nullptr);
  }
  sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  script("PRAGMA cell_size_check = ON");
}

Database::Database() {
  open(":memory:", SQLITE_OPEN_READWRITE);
}

void Database::open(const char* name, int mode) {
  sqlite3* connection = nullptr;
  errno = 0;
  const int code = sqlite3_open_v2(name, &connection,
                                   mode | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE, nullptr);
  connection_.reset(connection);
  check(code);
}

std::string Database::image() {
  sqlite3_int64 size = 0;
  const std::unique_ptr<void, decltype(&sqlite3_free)> bytes(
      sqlite3_serialize(connection_.get(), "main", &size, 0), sqlite3_free);
  check(bytes ? SQLITE_OK : SQLITE_NOMEM);
  return {static_cast<const char*>(bytes.get()), static_cast<std::size_t>(size)};
}

void Database::script(const std::string& sql) {
  errno = 0;
  check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Database::run(const char* sql, Cells cells) {
  query(sql, cells, [](const Row& /*row*/) {});
  return sqlite3_changes64(connection_.get());
}

void Database::query(const char* sql, Cells cells, const std::function<void(const Row&)>& visit) {
  errno = 0;
  auto& compiled = statements_[sql];
  if (!compiled) {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr));
    compiled.reset(statement);
  }
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_reset)> running(compiled.get(),
                                                                        sqlite3_reset);
  int place = 0;
  for (const auto& cell : cells) {
    check(std::visit(CellBinder{running.get(), ++place}, cell));
  }
  errno = 0;
  int code = SQLITE_OK;
  while ((code = sqlite3_step(running.get())) == SQLITE_ROW) {
    visit(Row(running.get()));
  }
  check(code);
}

std::int64_t Database::number(const char* sql, Cells cells) {
  std::int64_t value = 0;
  query(sql, cells, [&](const Row& row) { value = row.integer(0); });
  return value;
}

void Database::forget_pages() noexcept {
  sqlite3_db_release_memory(connection_.get());
}

void Database::roll_back() noexcept {
  if (sqlite3_get_autocommit(connection_.get()) == 0) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

void Database::check(int code) const {
  using enum Failure::Kind;
  const int cause = errno;
  if (code == SQLITE_READONLY_ROLLBACK) {
    throw Failure("its last transaction has to be rolled back", needs_roll_back);
  }
  if (code == SQLITE_READONLY_DIRECTORY) {
    throw Failure("its folder is not writable", other);
  }
  switch (code & 0xFF) {
    case SQLITE_OK:
    case SQLITE_DONE:
      return;
    case SQLITE_BUSY:
      throw Failure("another program keeps it locked", locked);
    case SQLITE_FULL:
      throw Failure("the disk is full", other);
    case SQLITE_READONLY:
      throw Failure("it has been moved, removed or made read-only", other);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_ERROR:
      throw Failure(sqlite3_errmsg(connection_.get()), damaged);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
      if (cause != 0) {
        throw Failure(std::generic_category().message(cause), other);
      }
      [[fallthrough]];
    default:
      throw Failure(sqlite3_errstr(code), other);
  }
}

}  // namespace orrery
