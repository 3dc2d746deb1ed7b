// An FMU's modelDescription.xml.

#include "fuzz/targets/target.hpp"
#include "orrery/fmi/model_description.hpp"

namespace orrery::fuzz {
namespace {

bool read_description(std::string_view xml) {
  const auto description = parse_model_description(xml);
  if (!description) {
    require(!description.error().message.empty(), "a refusal has a cause");
    return false;
  }
  require(description->identifier.find('/') == std::string::npos,
          "the library's name stays in its folder");
  for (const auto& variable : description->variables) {
    require(!variable.name.empty(), "a variable has a name");
    for (const auto& dimension : variable.dimensions) {
      require(dimension.parameter.value_or(0) < description->variables.size(),
              "a size is given by a variable that is there");
    }
  }
  return true;
}

Inputs description_seeds() {
  return {content_of(in_tree("test/fmi/models/lag2.xml")),
          content_of(in_tree("test/fmi/models/lag3.xml")),
          content_of(in_tree("test/fmi/models/echo.xml"))};
}

}  // namespace

Target fmu_target() {
  return {"fmu", read_description, description_seeds};
}

}  // namespace orrery::fuzz
