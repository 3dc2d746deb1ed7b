#include "orrery/inputs/input_reader.hpp"

#include <fmt/core.h>

namespace orrery {

std::optional<InputRecord> InputReader::next() {
  while (has_more()) {
    InputRecord record{.block = block_};
    ++count_;
    if (!decode_input(rest_, record) || !take_names(record)) {
      error_ = blocks_.reader().damage(fmt::format("input {} cannot be read", count_));
      is_over_ = true;
    } else if (record.kind != input_kind::names) {
      return record;
    }
  }
  return std::nullopt;
}

bool InputReader::has_more() {
  while (!is_over_ && rest_.empty()) {
    auto block = blocks_.next();
    is_over_ = !block || !*block;
    if (!block) {
      error_ = block.error();
    } else if (*block) {
      block_ = std::make_shared<const std::string>(std::move((*block)->data));
      rest_ = *block_;
    }
  }
  return !is_over_;
}

/// Learns a list of names, or gives a record the list that it refers to. False if that does not
/// fit.
bool InputReader::take_names(InputRecord& record) {
  if (record.kind == input_kind::names) {
    std::vector<InputRecord::Name> names;
    for (std::size_t index = 1; index + 1 < record.fields.size(); index += 2) {
      names.push_back({std::string(record.text(index)), std::string(record.text(index + 1))});
    }
    lists_[record.integer(0)] = std::make_shared<const decltype(names)>(std::move(names));
  } else if (record.kind == input_kind::delivery || record.kind == input_kind::readings) {
    record.names = lists_[record.integer(0)];
    return record.names && record.names->size() + 1 == record.fields.size();
  }
  return true;
}

}  // namespace orrery
