#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <unordered_map>
#include <variant>

#include "orrery/core/time.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace orrery {

/// An SQLite connection, for one thread at a time. It holds no lock between two calls, but in a
/// transaction. SQL is given as literals, each of which is compiled once.
class Database {
 public:
  /// What every member throws. The message is the cause alone.
  class Failure : public std::runtime_error {
   public:
    enum class Kind {
      locked,           ///< By another connection.
      needs_roll_back,  ///< Its writer died within a transaction, and this one may not write.
      damaged,
      other,
    };

    Failure(const std::string& cause, Kind what) : std::runtime_error(cause), kind(what) {}

    Kind kind;
  };

  struct Blob {
    std::string_view bytes;
  };
  using Cell = std::variant<std::nullptr_t, std::int64_t, double, std::string_view, Blob, SimTime>;
  using Cells = std::initializer_list<Cell>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

    [[nodiscard]] bool is_null(int column) const;
    [[nodiscard]] std::int64_t integer(int column) const;
    [[nodiscard]] double real(int column) const;
    [[nodiscard]] SimTime time(int column) const { return SimTime(Duration(integer(column))); }
    /// Of a text or a blob.
    [[nodiscard]] std::string text(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  enum class Access { read, write };

  /// The file exists. `patience` is how long to wait for another connection's lock.
  Database(const std::filesystem::path& file, Access access, Duration patience);

  /// An empty one in memory.
  Database();

  /// The bytes that a file of it would have.
  std::string image();

  /// Any number of statements.
  void script(const std::string& sql);

  /// Returns how many rows it changed.
  std::int64_t run(const char* sql, Cells cells = {});
  void query(const char* sql, Cells cells, const std::function<void(const Row&)>& visit);
  /// The first column of the last row, or zero.
  std::int64_t number(const char* sql, Cells cells = {});

  /// Empties the cache. SQLite would keep it for another file that has had as many commits.
  void forget_pages() noexcept;

  /// Ends the transaction, if one is open.
  void roll_back() noexcept;

 private:
  struct Closer {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  void open(const char* name, int mode);
  void check(int code) const;

  std::unique_ptr<sqlite3, Closer> connection_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, Closer>> statements_;
};

}  // namespace orrery
