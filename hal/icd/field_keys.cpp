#include "orrery/icd/field_keys.hpp"

#include <cctype>

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/data/encoding_keys.hpp"

namespace orrery::icd {

std::optional<std::endian> read_byte_order(const Node& node) {
  static constexpr std::array<std::string_view, 2> names{"big", "little"};
  const auto chosen = node.choice(names);
  return chosen ? std::optional(*chosen == 0 ? std::endian::big : std::endian::little)
                : std::nullopt;
}

std::optional<Encoding> read_encoding(Mapping& field) {
  const auto type = read_number_type(field.required("type"));
  auto encoding = type.value_or(Encoding());
  encoding.scale = field.optional("scale").real().value_or(1);
  encoding.offset = field.optional("offset").real().value_or(0);
  encoding.polynomial = read_coefficients(field.optional("polynomial"));
  encoding.points = read_calibration_points(field.optional("points"));
  return type && accept_for_sending(encoding, field.node()) ? std::optional(encoding)
                                                            : std::nullopt;
}

std::map<std::int64_t, std::string> read_labels(const Node& node) {
  std::map<std::int64_t, std::string> labels;
  for (const auto& [key, value] : Mapping(node).entries()) {
    if (const auto number = value.accept(parse_integer(key))) {
      labels[*number] = printable(value.text().value_or(""));
    }
  }
  return labels;
}

std::optional<Number> read_number(const Node& node) {
  const auto integer = parse_integer(node.is_scalar() ? node.text().value_or("") : "");
  return integer ? std::optional<Number>(*integer) : std::optional<Number>(node.real());
}

std::optional<std::string> read_name(const Node& node) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) || letter == '_';
  };
  auto text = node.text();
  if (text && (text->empty() || text->size() > 64 || !std::ranges::all_of(*text, is_allowed))) {
    node.reject(quoted(*text) + " cannot be a name; use 1 to 64 of A-Z, a-z, 0-9 and _");
    return std::nullopt;
  }
  return text;
}

std::optional<std::string> find_model(const Simulation& simulation, const std::string& bus_id,
                                      const std::string& unit_id, const std::optional<Node>& key) {
  auto wanted = key ? key->text().value_or("") : unit_id;
  Suggestion suggestion(wanted);
  for (const auto* slots : {&simulation.parameters.slots(), &simulation.commands.slots()}) {
    for (const auto& slot : *slots) {
      if (slot.model_id == wanted && wanted != bus_id) {
        return wanted;
      }
      suggestion.consider(slot.model_id);
    }
  }
  if (key) {
    key->reject_unless_mistaken("no equipment with ports is called " + quoted(wanted) +
                                suggestion.hint());
  }
  return std::nullopt;
}

Result<> bind_port(SignalPlan& plan, const Simulation& simulation, const std::string& model_id,
                   const std::string& name, PortDirection direction) {
  const bool is_input = direction == PortDirection::in;
  const auto& slots = is_input ? simulation.commands.slots() : simulation.parameters.slots();
  std::vector<std::string> others;
  std::vector<std::size_t> found;
  for (std::size_t index = 0; index < slots.size(); ++index) {
    const auto& port = slots[index].port;
    if (slots[index].model_id != model_id || port.direction != direction) {
      continue;
    }
    others.push_back(port.name);
    if (port.name == name || port.name.ends_with('.' + name)) {
      found.push_back(index);
    }
  }
  if (found.size() != 1) {
    return failure(fmt::format("{} has {} {} port {}; it has {}", model_id,
                               found.empty() ? "no" : "more than one", is_input ? "IN" : "OUT",
                               quoted(name), others.empty() ? "none" : some_of(others)));
  }
  if (is_input) {
    plan.destinations = {static_cast<InputId>(found.front())};
  } else {
    plan.source = static_cast<ParameterId>(found.front());
  }
  return {};
}

Result<> bind_field(SignalPlan& plan, const Simulation& simulation, const std::string& model_id,
                    const std::string& name, const std::string& port, Side from, bool has_initial) {
  auto bound = bind_port(plan, simulation, model_id, port.empty() ? name : port,
                         from == Side::unit ? PortDirection::out : PortDirection::in);
  if (bound || !port.empty()) {
    return bound;
  }
  return has_initial ? Result<>()
                     : failure(bound.error().message +
                               "; give the field its `port`, or an `initial` value if the model "
                               "has none for it");
}

}  // namespace orrery::icd
