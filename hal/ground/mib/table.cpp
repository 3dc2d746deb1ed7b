#include "orrery/mib/table.hpp"

#include <algorithm>
#include <cassert>
#include <charconv>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/system/text_file.hpp"

namespace orrery::mib {
namespace {

std::vector<std::string_view> split_at(char separator, std::string_view text, std::size_t most) {
  std::vector<std::string_view> parts;
  parts.reserve(std::min<std::size_t>(most, std::ranges::count(text, separator) + 1));
  while (!text.empty() && parts.size() < most) {
    parts.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(text.size(), parts.back().size() + 1));
  }
  return parts;
}

/// A spreadsheet puts quotes around some cells, and doubles those inside them.
bool is_quoted(std::string_view cell) {
  return cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"');
}

}  // namespace

Row::Row(const Table& table, int line, std::string_view text)
    : table_(&table), line_(line), cells_(split_at('\t', text, table.columns_.size())) {}

std::string_view Row::verbatim(std::string_view column) const {
  const auto& columns = table_->columns_;
  const std::size_t index = std::ranges::find(columns, column) - columns.begin();
  assert(index < columns.size());
  return index < cells_.size() ? cells_[index] : std::string_view();
}

std::string_view Row::text(std::string_view column) const {
  const auto cell = trimmed(verbatim(column));
  return is_quoted(cell) ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

std::string Row::whole_text(std::string_view column) const {
  const auto cell = verbatim(column);
  if (!is_quoted(cell)) {
    return std::string(cell);
  }
  std::string inner;
  for (std::size_t at = 1; at + 1 < cell.size(); ++at) {
    inner += cell[at];
    at += cell.substr(at).starts_with(R"("")") ? 1 : 0;
  }
  return inner;
}

char Row::letter(std::string_view column, std::string_view letters) const {
  const auto cell = text(column);
  if (cell.empty()) {
    return letters.front();
  }
  const auto found = letters.find(static_cast<char>(std::toupper(cell.front() & 0xFF)));
  if (cell.size() > 1 || found == std::string_view::npos) {
    throw mistake(column, fmt::format("is none of {}", fmt::join(letters, ", ")));
  }
  return letters[found];
}

std::int64_t Row::whole(std::string_view column, std::int64_t low, std::int64_t high,
                        std::optional<std::int64_t> otherwise) const {
  const auto cell = text(column);
  if (cell.empty() && otherwise) {
    return *otherwise;
  }
  const auto number = parse_integer(cell);
  if (!number || *number < low || *number > high) {
    throw mistake(column, fmt::format("is no whole number from {} to {}", low, high));
  }
  return *number;
}

Number Row::number(std::string_view column, char radix) const {
  auto cell = text(column);
  if (radix == 'D') {
    if (const auto number = parse_integer(cell)) {
      return *number;
    }
    if (const auto number = parse_real(cell); number && std::isfinite(*number)) {
      return *number;
    }
    throw mistake(column, "is no number");
  }
  cell.remove_prefix(radix == 'H' && (cell.starts_with("0x") || cell.starts_with("0X")) ? 2 : 0);
  std::int64_t number = 0;
  const auto [end, error] =
      std::from_chars(cell.begin(), cell.end(), number, radix == 'H' ? 16 : 8);
  if (error != std::errc() || end != cell.end() || number < 0) {
    throw mistake(
        column, fmt::format("is no {} number below 2^63", radix == 'H' ? "hexadecimal" : "octal"));
  }
  return number;
}

double Row::real(std::string_view column, char radix) const {
  return real_of(number(column, radix));
}

Place Row::place() const {
  return {table_->file_, line_};
}

Mistake Row::mistake(std::string_view column, std::string_view words) const {
  return {place(), fmt::format("{}{} {} {}", table_->prefix_, column, quoted(text(column)), words)};
}

Table::Table(const Form& form, std::string file, std::string utf8, std::vector<Mistake>& flaws)
    : form_(form),
      prefix_(std::string(form.name) + '_'),
      columns_(split_at(' ', form.columns, form.columns.size())),
      file_(std::move(file)),
      text_(std::move(utf8)) {
  std::ranges::transform(prefix_, prefix_.begin(), [](char c) { return std::toupper(c); });
  const auto heading = prefix_ + std::string(columns_.front());
  int line = 0;
  const bool has_tabs = text_.find('\t') != std::string::npos;
  for (std::string_view rest = text_; !rest.empty();) {
    const auto text = take_line(rest);
    const auto content = trimmed(text);
    ++line;
    if (content.empty() || content.starts_with('#') || (line == 1 && text.starts_with(heading))) {
      continue;
    }
    const auto first_word = content.substr(0, content.find_first_of(" ,;|"));
    if (text.find('\t') != std::string_view::npos || first_word == content) {
      rows_.emplace_back(*this, line, text);
      continue;
    }
    const Mistake mistake{{file_, line}, "expected tabs between the cells; save it with tabs"};
    if (!has_tabs) {
      throw Refusal{mistake};
    }
    flaws.push_back(mistake);
    rows_.emplace_back(*this, line, first_word);
  }
  for (const auto& row : rows_) {
    by_key_[plain_key(row.text(form.key))].push_back(&row);
  }
}

/// These keys are numbers, and the others are names.
std::string_view Table::plain_key(std::string_view key) const {
  while ((form_.key == "SPID" || form_.key == "TPSD") && key.size() > 1 && key.starts_with('0')) {
    key.remove_prefix(1);
  }
  return key;
}

Table::Rows Table::rows_of(std::string_view key) const {
  const auto found = by_key_.find(plain_key(key));
  return found != by_key_.end() ? found->second : Rows();
}

const Row* Table::find(std::string_view key) const {
  const auto found = rows_of(key);
  if (found.size() > 1) {
    throw found[1]->mistake(
        form_.key, fmt::format("is defined twice, here and on line {}", found[0]->place().line));
  }
  return found.empty() ? nullptr : found.front();
}

const Row& Table::named_by(const Row& row, std::string_view column) const {
  const auto* found = find(row.text(column));
  if (found == nullptr) {
    throw row.mistake(column, fmt::format("is not in {}.dat", form_.name));
  }
  return *found;
}

std::vector<const Row*> sorted_by(std::string_view column, Table::Rows rows) {
  std::vector<std::pair<std::int64_t, const Row*>> numbered;
  for (const auto* row : rows) {
    numbered.emplace_back(row->whole(column, 0, std::numeric_limits<std::int32_t>::max()), row);
  }
  std::ranges::sort(numbered);  // The rows of a table lie in the order of its file.
  std::vector<const Row*> sorted;
  sorted.reserve(rows.size());
  for (const auto& [number, row] : numbered) {
    sorted.push_back(row);
  }
  return sorted;
}

}  // namespace orrery::mib
