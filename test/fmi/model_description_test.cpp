#include "orrery/fmi/model_description.hpp"

#include <gmock/gmock.h>

#include "orrery/fmi/fmu_plan.hpp"

namespace orrery {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// The variables begin on line 2.
std::string with_variables(const std::string& variables) {
  return R"(<fmiModelDescription fmiVersion="3.0" instantiationToken="t"><TypeDefinitions>)"
         R"(<Int16Type name="Count" min="1" max="9"/><Float64Type name="Length" unit="m"/>)"
         "</TypeDefinitions><ModelVariables>\n" +
         variables + "</ModelVariables></fmiModelDescription>";
}

std::string flaw_of(const std::string& xml) {
  const auto model = parse_model_description(xml);
  return model ? "no flaw" : model.error().message;
}

TEST(ModelDescriptionTest, AVariableOverridesWhatItsDeclaredTypeSays) {
  const auto model = or_throw(parse_model_description(with_variables(R"(
    <Int16 name="n" valueReference="0" declaredType="Count" max="5"/>
    <Float64 name="a" valueReference="1" declaredType="Length"/>
    <Float64 name="b" valueReference="2" declaredType="Length" unit="km"/>)")));
  EXPECT_THAT(model.variables[0].integer_range(), testing::Pair(1, 5));
  EXPECT_EQ(model.variables[1].unit, "m");
  EXPECT_EQ(model.variables[2].unit, "km");
}

TEST(ModelDescriptionTest, ReadsNumbersAsXmlSchemaSpellsThem) {
  const auto model = or_throw(parse_model_description(with_variables(R"(
    <Float64 name="a" valueReference="0" start=" 1.5E2
      -INF +.5 INF"><Dimension start="4"/></Float64>)")));
  constexpr auto infinity = std::numeric_limits<double>::infinity();
  EXPECT_EQ(model.variables[0].start, (std::vector<FmiValue>{150.0, -infinity, 0.5, infinity}));
}

TEST(ModelDescriptionTest, AFlawIsNamedWithItsLine) {
  for (const auto& [variables, flaw] : std::vector<std::pair<std::string, std::string>>{
           {R"(<Float64 name="a"/>)", "<Float64> lacks valueReference"},
           {R"(<Float64 name="a" valueReference="-1"/>)", "valueReference cannot be \"-1\""},
           {R"(<Float64 name="" valueReference="0"/>)", "name is empty"},
           {R"(<Float46 name="a" valueReference="0"/>)", "did you mean \"Float64\"?"},
           {R"(<Int8 name="a" valueReference="0" causality="in"/>)", "\"in\" is not a word"},
           {R"(<Int8 name="a" valueReference="0" start="x"/>)", "the start of \"a\""},
           {R"(<Int8 name="a" valueReference="0" declaredType="T"/>)", "no type called \"T\""},
           {R"(<Int8 name="a" valueReference="0"/><Int8 name="a" valueReference="1"/>)",
            "two variables"},
           {R"(<Int8 name="a" valueReference="0"><Dimension valueReference="7"/></Int8>)",
            "a dimension"},
           {R"(<Int8 name="a" valueReference="0">)", "not XML"}}) {
    EXPECT_THAT(flaw_of(with_variables(variables)),
                testing::AllOf(HasSubstr("modelDescription.xml:2: "), HasSubstr(flaw)));
  }
}

TEST(ModelDescriptionTest, RefusesOtherVersionsOfTheStandard) {
  for (const std::string version : {"1.0", "3.0-beta.2", "4.0", ""}) {
    EXPECT_THAT(flaw_of("<fmiModelDescription fmiVersion='" + version + "'/>"),
                HasSubstr("export it for FMI 2.0 or 3.0"));
  }
}

TEST(FmuPlanTest, RefusesArraysWhoseSizeWouldOverflow) {
  const auto model = or_throw(parse_model_description(with_variables(R"(
    <Float64 name="a" valueReference="0" start="0">
      <Dimension start="4294967296"/><Dimension start="4294967296"/></Float64>)")));
  const auto mistakes = plan_fmu("m", model, {}).mistakes;
  ASSERT_EQ(mistakes.size(), 1U);
  EXPECT_THAT(mistakes[0].message, HasSubstr("limit of 1000000 values"));
}

TEST(FmuPlanTest, AnArrayAndOneOfItsElementsCanBothBeMapped) {
  const auto model = or_throw(parse_model_description(with_variables(R"(
    <Float64 name="a" valueReference="0"><Dimension start="3"/></Float64>
    <Float64 name="b[1]" valueReference="1"/>
    <Float64 name="empty" valueReference="2"><Dimension start="0"/></Float64>)")));
  const auto plan =
      plan_fmu("m", model, {.parameter_map = {{"a", "p"}, {"a[1]", "q"}, {"b[1]", "r"}}});
  EXPECT_TRUE(plan.mistakes.empty());
  EXPECT_THAT(plan.variables[0].ports, ElementsAre("p[0]", "q", "p[2]"));
  EXPECT_THAT(plan.variables[1].ports, ElementsAre("r"));
  EXPECT_THAT(plan.variables[2].ports, ElementsAre());
}

}  // namespace
}  // namespace orrery
