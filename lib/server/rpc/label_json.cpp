#include "orrery/rpc/label_json.hpp"

#include "orrery/core/text.hpp"
#include "orrery/data/calibration.hpp"
#include "orrery/data/labelled_value.hpp"

namespace orrery {
namespace {

Json label_or_null(const Value& value, const Labels& labels) {
  const auto* label = label_of(value, labels);
  return label != nullptr ? Json(*label) : Json();
}

}  // namespace

Json labels_json(const Labels& labels) {
  auto list = Json::array();
  for (const auto& [low, high, text] : labels) {
    list.push_back(
        object_of({{"low", exact_json(low)}, {"high", exact_json(high)}, {"text", text}}));
  }
  return list;
}

Labels labels_in(const Json& list) {
  const auto integer = [](const Json& end) {
    return parse_integer(scalar_text(end).value_or("")).value_or(0);
  };
  Labels labels;
  for (const auto& label : list) {
    (void)labels.add({integer(label.at("low")), integer(label.at("high")), label.at("text")});
  }
  return labels;
}

void add_label(Json& object, const Value& value, const Labels& labels) {
  if (!labels.empty()) {
    object["label"] = label_or_null(value, labels);
  }
}

void add_label(JsonText& object, const Value& value, const Labels& labels) {
  if (!labels.empty()) {
    object.add("label", label_or_null(value, labels));
  }
}

void add_label_and_raw(JsonText& object, const Slot& slot, const Value& value,
                       const std::optional<Value>& sent) {
  add_label(object, value, slot.labels());
  if (sent || (slot.definition != nullptr && slot.definition->calibration)) {
    const auto raw = sent ? sent : raw_value_of(slot, value);
    object.add("raw", raw ? value_json(*raw) : Json());
  }
}

}  // namespace orrery
