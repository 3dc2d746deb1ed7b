#include "orrery/data/encoding_keys.hpp"

#include <algorithm>
#include <array>

#include "orrery/core/text.hpp"

namespace orrery {

std::optional<Encoding> read_number_type(const Node& node) {
  static constexpr std::array<std::string_view, 3> kinds{"uint", "int", "float"};
  const auto text = node.text();
  if (!text) {
    return std::nullopt;
  }
  const auto digits = std::min(text->find_first_of("123456789"), text->size());
  const auto* const kind = std::ranges::find(kinds, text->substr(0, digits));
  const auto width =
      std::clamp<std::int64_t>(parse_integer(text->substr(digits)).value_or(0), 0, 65);
  Encoding encoding{static_cast<Encoding::Kind>(kind - kinds.begin()),
                    static_cast<unsigned>(width)};
  if (kind == kinds.end() || !encoding.check() || (encoding.is_float() && width < 32)) {
    node.reject("expected uint1 to uint64, int1 to int64, float32 or float64, not " +
                quoted(*text));
    return std::nullopt;
  }
  return encoding;
}

std::vector<double> read_coefficients(const Node& node) {
  std::vector<double> coefficients;
  for (const auto& item : node.items()) {
    coefficients.push_back(item.real().value_or(0));
  }
  return coefficients;
}

std::vector<std::pair<double, double>> read_calibration_points(const Node& node) {
  std::vector<std::pair<double, double>> points;
  for (const auto& item : node.items()) {
    if (const auto pair = item.items(); pair.size() == 2) {
      points.emplace_back(pair[0].real().value_or(0), pair[1].real().value_or(0));
    } else {
      item.reject("expected a raw value and its value, such as [0, -40]");
    }
  }
  return points;
}

bool accept_for_sending(const Encoding& encoding, const Node& node) {
  if (!node.accept(encoding.check())) {
    return false;
  }
  const bool is_invertible = encoding.is_invertible();
  if (!is_invertible) {
    node.reject(
        "a value could not be sent: a calibration rises or falls over all of its raw values");
  }
  return is_invertible;
}

}  // namespace orrery
