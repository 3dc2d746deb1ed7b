#pragma once

#include "orrery/rpc/json_text.hpp"

namespace orrery {

/// `[{low, high, text}]`
Json labels_json(const Labels& labels);
Labels labels_in(const Json& list);

/// Adds `label` if there are any. It is null if this value has none.
void add_label(Json& object, const Value& value, const Labels& labels);
void add_label(JsonText& object, const Value& value, const Labels& labels);

/// Adds `label`, and `raw` if the port is calibrated. `sent` is the value of its port `NAME.raw`,
/// if it has one.
void add_label_and_raw(JsonText& object, const Slot& slot, const Value& value,
                       const std::optional<Value>& sent);

}  // namespace orrery
