#include "orrery/campaign/envelope.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "orrery/core/text.hpp"

namespace orrery::campaign {

void Envelope::add(double time, double value) {
  if (!(time >= from_ && time <= to_)) {
    return;
  }
  const auto share = to_ > from_ ? (time - from_) / (to_ - from_) : 0;
  auto& column = columns_.at(std::min(static_cast<std::size_t>(share * columns), columns - 1));
  last_ = {time, value};
  if (!std::isfinite(value)) {
    column.hole = column.hole.value_or(*last_);
    return;
  }
  if (!column.least || value < column.least->value) {
    column.least = last_;
  }
  // The later of equals, so that a level is drawn to its end.
  if (!column.greatest || value >= column.greatest->value) {
    column.greatest = last_;
  }
}

Json Envelope::samples() const {
  std::map<double, double> kept;
  for (const auto& column : columns_) {
    for (const auto& point : {column.least, column.greatest, column.hole, last_}) {
      if (point) {
        kept[point->time] = point->value;
      }
    }
  }
  Json list;
  for (const auto& [time, value] : kept) {
    list.push_back(Json::array({time, std::isfinite(value) ? Json(value) : Json()}));
  }
  return list;
}

double plotted(const Json& value) {
  if (value.is_string()) {
    return parse_real(value.get<std::string>()).value_or(NAN);
  }
  if (value.is_boolean()) {
    return value.get<bool>() ? 1 : 0;
  }
  return value.is_number() ? value.get<double>() : NAN;
}

}  // namespace orrery::campaign
