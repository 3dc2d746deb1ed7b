#include "orrery/rpc/json_text.hpp"

namespace orrery {

void dump_string(std::string& text, std::string_view string) {
  const auto start = text.size();
  text.append(string.size() + 2, '"');
  auto* next = &text[start + 1];
  for (const char byte : string) {
    if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\') {
      text.replace(start, std::string::npos, dump(string, -1));
      return;
    }
    *next++ = byte;
  }
}

JsonText::JsonText() {
  text_.reserve(200);
  text_ = "{}";
}

void JsonText::begin_member(std::string_view key) {
  if (text_.size() == 2) {
    text_.pop_back();
  } else {
    text_.back() = ',';
  }
  dump_string(text_, key);
  text_ += ':';
}

JsonText entry_text(const ParameterEntry& entry) {
  JsonText text;
  text.add("value", value_json(entry.value)).add("t", entry.t).add("model_id", entry.model_id);
  return text;
}

}  // namespace orrery
