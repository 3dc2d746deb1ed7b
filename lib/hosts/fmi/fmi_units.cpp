#include "orrery/fmi/fmi_units.hpp"

#include <cmath>

#include <fmt/core.h>
#include <pugixml.hpp>

#include "orrery/core/text.hpp"

namespace orrery {

FmiUnits::FmiUnits(const pugi::xml_node& definitions) {
  for (const auto unit : definitions.children("Unit")) {
    const auto base = unit.child("BaseUnit");
    const auto number = [&](const char* name, double otherwise) {
      return parse_real(trimmed(base.attribute(name).value())).value_or(otherwise);
    };
    Meaning meaning{"", number("factor", 1), number("offset", 0)};
    for (const auto* name : {"kg", "m", "s", "A", "K", "mol", "cd", "rad"}) {
      if (const int power = base.attribute(name).as_int(); power != 0) {
        meaning.powers += fmt::format(" {}{}", name, power == 1 ? "" : std::to_string(power));
      }
    }
    // Tools write a bare <BaseUnit/> for a unit that they do not know.
    if (base.first_attribute() && std::isnormal(meaning.factor)) {
      meanings_.emplace(unit.attribute("name").value(), std::move(meaning));
    }
  }
}

std::string FmiUnits::definition(std::string_view unit) const {
  const auto found = meanings_.find(unit);
  if (found == meanings_.end()) {
    return "";
  }
  const auto& [powers, factor, offset] = found->second;
  return fmt::format("{}{}{}", factor, powers,
                     offset == 0 ? "" : fmt::format(" @ {}", offset / factor));
}

std::optional<double> FmiUnits::seconds_in(std::string_view unit) const {
  if (const auto found = meanings_.find(unit); found != meanings_.end()) {
    const auto& [powers, factor, offset] = found->second;
    return powers == " s" && factor > 0 && offset == 0 ? std::optional(factor) : std::nullopt;
  }
  const std::map<std::string_view, double> usual{
      {"", 1},      {"s", 1},     {"sec", 1},  {"second", 1}, {"seconds", 1}, {"ms", 1e-3},
      {"us", 1e-6}, {"ns", 1e-9}, {"min", 60}, {"h", 3600},   {"d", 86'400}};
  return usual.contains(unit) ? std::optional(usual.at(unit)) : std::nullopt;
}

}  // namespace orrery
