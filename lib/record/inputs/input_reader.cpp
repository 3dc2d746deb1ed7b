#include "orrery/inputs/input_reader.hpp"

#include "orrery/inputs/input_kinds.hpp"

namespace orrery {

std::optional<InputRecord> InputReader::next() {
  while (has_more()) {
    InputRecord record{.block = block_};
    ++count_;
    if (!decode_input(rest_, record) || !take_names(record)) {
      error_ = blocks_.reader().damage(fmt::format("input {} cannot be read", count_));
      is_over_ = true;
    } else if (record.kind != name_list_kind) {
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
  const bool is_list = record.kind == name_list_kind;
  if (!is_list && !traits_of(record).has_list) {
    return true;
  }
  FieldDecoder fields(record.fields);
  std::int64_t list = 0;
  fields(list);
  if (!is_list) {
    record.names = lists_[list];
    return record.names && record.names->size() == fields.skip_to_end();
  }
  std::vector<InputRecord::Name> names;
  for (std::string_view model_id, name; fields(model_id, name);) {
    names.push_back({std::string(model_id), std::string(name)});
  }
  lists_[list] = std::make_shared<const decltype(names)>(std::move(names));
  return true;
}

}  // namespace orrery
