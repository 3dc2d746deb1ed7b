#include "orrery/chapter10/summary.hpp"

#include <algorithm>

namespace orrery::chapter10 {

void Summary::add(const Record& record) {
  const auto& message = record.message;
  for (auto* counts : {&total, &channels[record.channel][message.command().address()]}) {
    ++counts->messages;
    counts->errors += message.errors != 0 ? 1 : 0;
    counts->timeouts += (message.errors & mil1553::error_bit::timeout) != 0 ? 1 : 0;
  }
  ++formats[static_cast<std::size_t>(message.format())];
  ++lines[static_cast<std::size_t>(message.line)];
  from = std::min(from, message.time);
  to = std::max(to, message.end);
  if (record.date && (!date || record.date->time < date->time)) {
    date = record.date;
  }
}

}  // namespace orrery::chapter10
