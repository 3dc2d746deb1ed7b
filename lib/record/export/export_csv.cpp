#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include "orrery/core/text.hpp"
#include "orrery/data/labelled_value.hpp"
#include "orrery/export/export.hpp"
#include "orrery/run_file/sample_cursor.hpp"

namespace orrery {
namespace {

/// What makes a cell a formula, in ASCII and at full width. The apostrophe that defuses these is
/// doubled in the same places, so that the text can be had back.
constexpr std::array<std::string_view, 9> formula_starts{"=",      "+",      "-",      "@",     "'",
                                                         "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};

/// Writes the cells of one parameter. Most values stay as they were, so it keeps the last number.
class CsvColumn {
 public:
  explicit CsvColumn(ValueType type) : type_(type) {}

  /// The room that put() needs.
  [[nodiscard]] std::size_t widest() const {
    return type_ == ValueType::text ? 2 * FixedText::capacity + 2 : sizeof digits_;
  }

  char* put(char* to, std::span<const Word> words) {
    if (type_ == ValueType::text) {
      return std::ranges::copy(csv_text(decode<FixedText>(words.data()).view()), to).out;
    }
    if (words[0] != word_ || size_ == 0) {
      word_ = words[0];
      size_ = static_cast<std::size_t>(spell() - digits_.data());
    }
    std::memcpy(to, digits_.data(), sizeof digits_);  // A fixed size is quicker than the right one.
    return to + size_;
  }

 private:
  char* spell() {
    char* const first = digits_.data();
    if (type_ == ValueType::integer) {
      return std::to_chars(first, first + digits_.size(), decode<std::int64_t>(&word_)).ptr;
    }
    if (const auto real = decode<double>(&word_); type_ == ValueType::real && std::isfinite(real)) {
      return std::to_chars(first, first + digits_.size(), real).ptr;
    }
    return std::ranges::copy(format_value(decode(type_, &word_)), first).out;
  }

  ValueType type_;
  Word word_ = 0;
  std::size_t size_ = 0;
  std::array<char, 32> digits_{};
};

/// Writes the labels of one parameter's values.
class CsvLabelColumn {
 public:
  explicit CsvLabelColumn(const RecordedParameter& parameter) : parameter_(parameter) {
    for (const auto& label : parameter.labels) {
      widest_ = std::max(widest_, (cells_[&label.text] = csv_text(printable(label.text))).size());
    }
  }

  [[nodiscard]] std::size_t widest() const { return widest_; }

  char* put(char* to, std::span<const Word> words) const {
    const auto* label = label_of(decode(parameter_.type, words.data()), parameter_.labels);
    return label != nullptr ? std::ranges::copy(cells_.at(label), to).out : to;
  }

 private:
  const RecordedParameter& parameter_;
  std::map<const std::string*, std::string> cells_;
  std::size_t widest_ = 0;
};

}  // namespace

std::string csv_text(std::string_view text) {
  std::string cell = "\"";
  // A spreadsheet that splits at semicolons or tabs ignores these quotes, and begins cells within.
  bool may_begin_a_cell = true;
  for (; !text.empty(); text.remove_prefix(1)) {
    const char c = text.front();
    if (may_begin_a_cell &&
        std::ranges::any_of(formula_starts, [&](auto start) { return text.starts_with(start); })) {
      cell += '\'';
    }
    cell.append(c == '"' ? 2 : 1, c);
    const bool is_skipped = static_cast<unsigned char>(c) <= ' ' || c == '"';
    may_begin_a_cell =
        c == ';' || c == '\t' || c == '\r' || c == '\n' || (may_begin_a_cell && is_skipped);
  }
  return cell + '"';
}

std::string csv_heading(std::string_view name) {
  const auto is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '.' || c == '[' || c == ']' || c == '-';
  };
  return !name.starts_with('-') && std::ranges::all_of(name, is_plain) ? std::string(name)
                                                                       : csv_text(name);
}

Result<Exported> export_csv(const RunReader& reader, const ExportOptions& options,
                            const ExportSink& sink) {
  const auto& info = reader.info();
  if (const auto checked = options.choice.check(std::array{&info}); !checked) {
    return failure(checked.error());
  }
  const auto chosen = options.choice.in(info);
  if (chosen.empty()) {
    return failure(info.parameters.empty() ? "the run file holds no parameters; orrery replay FILE "
                                             "--record OUT makes one that has them all"
                                           : "every parameter is ignored");
  }
  ExportBuffer buffer(sink);
  buffer.write("time");
  std::vector<CsvColumn> columns;
  std::vector<std::unique_ptr<CsvLabelColumn>> label_columns;  // Null where there is none.
  std::size_t widest_row = 32;                                 // For the time and the line's end.
  for (const auto index : chosen) {
    const auto& parameter = info.parameters[index];
    buffer.write(',' + csv_heading(parameter.name));
    widest_row += 1 + columns.emplace_back(parameter.type).widest();
    auto& labels = label_columns.emplace_back();
    if (options.has_labels && !parameter.labels.empty()) {
      buffer.write(',' + csv_heading(parameter.name + ".label"));
      labels = std::make_unique<CsvLabelColumn>(parameter);
      widest_row += 1 + labels->widest();
    }
  }
  Exported exported{.warnings = shortfalls(info, streams_of(info, chosen), options.range)};
  std::vector<char> row(widest_row);
  SampleCursor cursor(reader, chosen, options.range);
  for (bool is_taken = buffer.write("\n"); is_taken; ++exported.count) {
    const auto found = cursor.next();
    if (!found) {
      return failure(found.error());
    }
    if (!*found) {
      break;
    }
    char* to = std::ranges::copy(format_seconds(cursor.time()), row.data()).out;
    for (std::size_t item = 0; item < columns.size(); ++item) {
      *to++ = ',';
      const auto words = cursor.words(item);
      to = words.empty() ? to : columns[item].put(to, words);
      if (const auto& labels = label_columns[item]) {
        *to++ = ',';
        to = words.empty() ? to : labels->put(to, words);
      }
    }
    *to++ = '\n';
    is_taken = buffer.write({row.data(), to});
  }
  return buffer.flush().map([&] { return exported; });
}

}  // namespace orrery
