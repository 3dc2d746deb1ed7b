#include "orrery/data/calibration.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "orrery/data/encoding_keys.hpp"

namespace orrery {
namespace {

std::shared_ptr<const Encoding> read_curve(const Node& node) {
  static constexpr std::array<std::string_view, 2> types{"polynomial", "table"};
  Mapping keys(node);
  const auto type = keys.required("type").choice(types);
  if (!type) {
    keys.ignore_rest();
    return nullptr;
  }
  const auto list = keys.required(*type == 0 ? "coefficients" : "table");
  Encoding curve{Encoding::Kind::floating, 64};
  if (*type == 1) {
    curve.points = read_calibration_points(list);
    std::ranges::sort(curve.points);
    curve.extrapolates = false;
  } else if (auto terms = read_coefficients(list); terms.size() == 2 && terms[1] != 0) {
    curve.offset = terms[0];
    curve.scale = terms[1];
  } else {
    curve.polynomial = std::move(terms);
  }
  if (list && list.items().empty()) {
    list.reject("the list is empty");
  }
  return node.accept(curve.check()) ? std::make_shared<Encoding>(std::move(curve)) : nullptr;
}

/// The curve, for raw values of that type. As in OpenSVF, a table is level beyond its ends.
Encoding with_raw_type(Encoding curve, const Encoding& type) {
  curve.kind = type.kind;
  curve.width = type.width;
  if (auto& points = curve.points; !points.empty()) {
    const auto [least, most] = type.raw_range();
    if (least < points.front().first) {
      points.insert(points.begin(), {least, points.front().second});
    }
    if (most > points.back().first) {
      points.emplace_back(most, points.back().second);
    }
  }
  return curve;
}

}  // namespace

void read_raw_form(Mapping& fields, ParameterDefinition& definition) {
  const auto type_node = fields.optional("raw_type");
  const auto curve_node = fields.optional("calibration");
  if (curve_node) {
    definition.calibration = curve_node.is_null() ? nullptr : read_curve(curve_node);
  }
  auto type = definition.encoding ? std::optional(*definition.encoding) : std::nullopt;
  if (type_node) {
    type = type_node.is_null() ? std::nullopt : read_number_type(type_node);
  }
  definition.encoding = nullptr;
  if (type) {
    auto encoding =
        with_raw_type(definition.calibration ? *definition.calibration : Encoding(), *type);
    if (accept_for_sending(encoding, curve_node ? curve_node : type_node)) {
      definition.encoding = std::make_shared<Encoding>(std::move(encoding));
    }
  }
}

std::optional<Value> raw_value_of(const Slot& slot, const Value& value) {
  const auto* definition = slot.definition;
  const auto number = number_of(value);
  if (definition == nullptr || !definition->calibration || !number || !std::isfinite(*number)) {
    return std::nullopt;
  }
  const auto conversion = find_conversion(slot.measure(), {definition->unit});
  const auto& encoding = definition->encoding ? *definition->encoding : *definition->calibration;
  const auto [bits, fits] = encoding.encode(conversion.value_or(UnitConversion()).apply(*number));
  const auto as_value = [](auto raw) { return Value(raw); };
  return fits ? std::optional(std::visit(as_value, encoding.raw_number(bits))) : std::nullopt;
}

std::optional<ParameterId> find_raw_port(const ParameterStore& parameters, const Slot& slot) {
  const bool may_have_one = slot.definition != nullptr && slot.port.direction == PortDirection::out;
  const auto id = may_have_one ? parameters.find(slot.port.name + ".raw") : std::nullopt;
  return id && parameters.slots()[index_of(*id)].model_id == slot.model_id ? id : std::nullopt;
}

}  // namespace orrery
