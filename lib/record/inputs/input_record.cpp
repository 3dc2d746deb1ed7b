#include "orrery/inputs/input_record.hpp"

#include "orrery/core/text.hpp"
#include "orrery/inputs/input_kinds.hpp"

namespace orrery {

bool InputRecord::is_action() const {
  bool is_action = true;
  with_kind_of(*this, [&]<class Kind>() {
    if constexpr (requires { &Kind::is_action; }) {
      is_action = fields_of<Kind>(*this).is_action(*this);
    } else {
      is_action = !Kind::traits.has_list;
    }
  });
  return is_action;
}

std::string_view InputRecord::method() const {
  return is_requested() ? traits_of(*this).method : "";
}

std::string InputRecord::describe(const LabelSource& labels) const {
  std::string text(kind);
  with_kind_of(*this, [&]<class Kind>() {
    if constexpr (std::same_as<Kind, StoredInput<Injection>>) {
      text = fields_of<Kind>(*this).describe(labels);
    } else {
      text = fields_of<Kind>(*this).describe();
    }
  });
  return printable(text);
}

bool decode_input(std::string_view& bytes, InputRecord& record) {
  FieldDecoder decoder(bytes);
  const bool has_head = decoder(record.time, record.ticks, record.source, record.kind);
  const auto fields = decoder.rest();
  decoder.skip_to_end();
  if (!has_head || decoder.rest().empty()) {
    return false;
  }
  record.fields = fields.substr(0, fields.size() - decoder.rest().size());
  bytes = decoder.rest().substr(1);
  return true;
}

}  // namespace orrery
