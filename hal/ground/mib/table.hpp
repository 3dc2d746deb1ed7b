#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "orrery/config/mistakes.hpp"
#include "orrery/layout/encoding.hpp"

namespace orrery::mib {

class Table;

/// Ends the reading, where a Mistake only spoils one definition.
struct Refusal {
  Mistake mistake;
};

/// One line of a table. A column is named without its table's prefix, and is empty if the line ends
/// before it. A cell that is wrong is thrown as a Mistake.
class Row {
 public:
  Row(const Table& table, int line, std::string_view text);

  /// With its spaces, for a text that is sent.
  [[nodiscard]] std::string whole_text(std::string_view column) const;
  [[nodiscard]] std::string_view text(std::string_view column) const;
  [[nodiscard]] bool has(std::string_view column) const { return !text(column).empty(); }

  /// One of `letters`. An empty cell gives the first.
  [[nodiscard]] char letter(std::string_view column, std::string_view letters) const;

  [[nodiscard]] std::int64_t whole(std::string_view column, std::int64_t low, std::int64_t high,
                                   std::optional<std::int64_t> otherwise = {}) const;

  /// The radix is D, H or O. Only a decimal number can have a sign or a fraction.
  [[nodiscard]] Number number(std::string_view column, char radix = 'D') const;
  [[nodiscard]] double real(std::string_view column, char radix = 'D') const;

  [[nodiscard]] Place place() const;

  /// `PCF_CURTX "CVOLT" ` and then the words.
  [[nodiscard]] Mistake mistake(std::string_view column, std::string_view words) const;

 private:
  [[nodiscard]] std::string_view verbatim(std::string_view column) const;

  const Table* table_;
  int line_;
  std::vector<std::string_view> cells_;
};

/// One file of a MIB: cells between tabs, and no headings.
class Table {
 public:
  struct Form {
    std::string_view name;
    std::string_view columns;  ///< As far as they are read, between spaces.
    std::string_view key;      ///< The column that finds rows.
  };

  using Rows = std::span<const Row* const>;

  /// A line without tabs is a flaw. Its first word is kept, so that what it belongs to is not taken
  /// for whole.
  Table(const Form& form, std::string file, std::string utf8, std::vector<Mistake>& flaws);
  Table(const Table&) = delete;

  [[nodiscard]] std::string_view name() const { return form_.name; }
  [[nodiscard]] std::string_view key() const { return form_.key; }
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

  /// In the order of the file.
  [[nodiscard]] Rows rows_of(std::string_view key) const;

  /// Null if there is none. A second one is thrown as a Mistake.
  [[nodiscard]] const Row* find(std::string_view key) const;

  /// The row that a cell of another table names.
  [[nodiscard]] const Row& named_by(const Row& row, std::string_view column) const;

 private:
  friend class Row;

  [[nodiscard]] std::string_view plain_key(std::string_view key) const;

  Form form_;
  std::string prefix_;
  std::vector<std::string_view> columns_;
  std::string file_;
  std::string text_;
  std::vector<Row> rows_;
  std::unordered_map<std::string_view, std::vector<const Row*>> by_key_;
};

/// By the whole number in a column. Equal ones keep their order.
std::vector<const Row*> sorted_by(std::string_view column, Table::Rows rows);

}  // namespace orrery::mib
